//! Draws a triangle with GLSL shaders through ash, without a window: `ash-triangle [OUT.png]`.
//!
//! No binding number, layout or buffer struct is written here. All come from `shaders`.

#[macro_use]
mod gpu;
mod target;

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/triangle/shaders.rs"));
}

use std::process::ExitCode;

use ash::vk;
use example_app::{Picture, Result};
use gpu::Gpu;
use shaders::triangle::types::{Fade, Grading, Placement};
use shaders::triangle::vertex::Vertex;
use shaders::triangle::{self, bindings, spec_constants};
use target::Target;

const SIDE: u32 = 256;
const GAMMA: f32 = 2.0;

fn main() -> ExitCode {
    example_app::finish(run())
}

fn run() -> Result<()> {
    let gpu = Gpu::open()?;
    let pixels = draw(&gpu)?;
    gpu.close()?;
    let picture = Picture {
        width: SIDE,
        height: SIDE,
        pixels,
    };
    picture.save("triangle.png")
}

fn draw(gpu: &Gpu) -> Result<Vec<u8>> {
    let vertices = [
        ([0.8, 0.0], [1.0, 0.0, 0.0]),
        ([-0.8, 0.8], [0.0, 1.0, 0.0]),
        ([-0.8, -0.8], [0.0, 0.0, 1.0]),
    ]
    .map(|(position, color)| Vertex { position, color });
    let placement = Placement {
        // A quarter turn. std140 pads each column to four floats.
        turn: [[0.0, -1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0]],
        shift: [0.1, 0.0],
    };
    let grading = Grading {
        gain: [0.9, 0.7, 0.5],
        lift: 0.05,
    };
    let fade = Fade { opacity: 0.8 };

    let (layout, set_layout) = create_layouts(gpu)?;
    let pipeline = create_pipeline(gpu, layout)?;
    let uniforms = [
        (bindings::PLACEMENT, placement.to_bytes()),
        (bindings::GRADING, grading.to_bytes()),
    ];
    let set = create_set(gpu, set_layout, &uniforms)?;
    let vertex_bytes = shaders::slice_to_bytes(&vertices);
    let vertex_buffer = gpu.buffer(vk::BufferUsageFlags::VERTEX_BUFFER, &vertex_bytes)?;

    let (device, graphics) = (&gpu.device, vk::PipelineBindPoint::GRAPHICS);
    // SAFETY: the handles are this device's, and the commands are recorded within a rendering.
    Target::new(gpu, SIDE)?.draw(|commands| unsafe {
        device.cmd_bind_pipeline(commands, graphics, pipeline);
        device.cmd_bind_descriptor_sets(
            commands,
            graphics,
            layout,
            bindings::PLACEMENT.set,
            &[set],
            &[],
        );
        device.cmd_bind_vertex_buffers(commands, 0, &[vertex_buffer.handle], &[0]);
        for range in triangle::PUSH_CONSTANT_RANGES {
            let stages = vk::ShaderStageFlags::from_raw(range.stages.bits());
            let block = fade.to_bytes();
            device.cmd_push_constants(commands, layout, stages, range.offset, range.slice(&block));
        }
        device.cmd_draw(commands, vertices.len() as u32, 1, 0, 0);
    })
}

fn create_layouts(gpu: &Gpu) -> Result<(vk::PipelineLayout, vk::DescriptorSetLayout)> {
    let [bindings] = triangle::ash::set_layout_bindings();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let sets = [create!(
        gpu,
        create_descriptor_set_layout(&info),
        destroy_descriptor_set_layout
    )];
    let ranges = triangle::ash::push_constant_ranges();
    let info = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(&sets)
        .push_constant_ranges(&ranges);
    let layout = create!(gpu, create_pipeline_layout(&info), destroy_pipeline_layout);
    Ok((layout, sets[0]))
}

fn create_set(
    gpu: &Gpu,
    layout: vk::DescriptorSetLayout,
    uniforms: &[(shaders::Binding, Vec<u8>)],
) -> Result<vk::DescriptorSet> {
    let sizes = triangle::ash::set0_bindings().map(|binding| vk::DescriptorPoolSize {
        ty: binding.descriptor_type,
        descriptor_count: binding.descriptor_count,
    });
    let info = vk::DescriptorPoolCreateInfo::default()
        .max_sets(1)
        .pool_sizes(&sizes);
    let pool = create!(gpu, create_descriptor_pool(&info), destroy_descriptor_pool);
    let layouts = [layout];
    let info = vk::DescriptorSetAllocateInfo::default()
        .descriptor_pool(pool)
        .set_layouts(&layouts);
    // SAFETY: the pool has room for exactly this set.
    let set = unsafe { gpu.device.allocate_descriptor_sets(&info)?[0] };
    for (resource, bytes) in uniforms {
        let buffer = gpu.buffer(vk::BufferUsageFlags::UNIFORM_BUFFER, bytes)?;
        let buffers = [vk::DescriptorBufferInfo::default()
            .buffer(buffer.handle)
            .range(vk::WHOLE_SIZE)];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(resource.binding)
            .descriptor_type(vk::DescriptorType::UNIFORM_BUFFER)
            .buffer_info(&buffers);
        // SAFETY: no command uses the set yet.
        unsafe { gpu.device.update_descriptor_sets(&[write], &[]) };
    }
    Ok(set)
}

fn create_pipeline(gpu: &Gpu, layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
    let info = triangle::ash::shader_module_info();
    let module = create!(gpu, create_shader_module(&info), destroy_shader_module);
    let gamma = GAMMA.to_ne_bytes();
    let entries = [vk::SpecializationMapEntry::default()
        .constant_id(spec_constants::GAMMA.id)
        .size(gamma.len())];
    let constants = vk::SpecializationInfo::default()
        .map_entries(&entries)
        .data(&gamma);
    let stages = triangle::ash::stage_infos(module).map(|it| it.specialization_info(&constants));

    let buffers = [triangle::ash::vertex_binding(0)];
    let attributes = triangle::ash::vertex_attributes(0);
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    Target::pipeline(gpu, layout, &stages, &vertex_input)
}
