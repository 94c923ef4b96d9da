//! Draws three triangles from one bindless table through ash, without a window: `ash-triangle [OUT.png]`.
//!
//! No binding number, flag, offset or device feature is written here. All come from `shaders`.

#[macro_use]
mod gpu;
mod image;
mod target;

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/triangle/shaders.rs"));
}

use std::process::ExitCode;

use ash::vk;
use example_app::{Picture, Result};
use gpu::Gpu;
use shaders::triangle::ash::{self as triangle, OwnSet};
use shaders::triangle::{Overrides, types::Fade, vertex::Vertex};
use target::{SIDE, Target};

/// The place of each texture in the table, and its colour. All other places stay empty.
const MATERIALS: [(u32, [f32; 4]); 3] = [
    (3, [0.64, 0.04, 0.04, 1.0]),
    (200, [0.04, 0.64, 0.04, 1.0]),
    (1000, [0.04, 0.16, 1.0, 1.0]),
];

fn main() -> ExitCode {
    example_app::finish(run())
}

fn run() -> Result<()> {
    let mut needs = shaders::DeviceNeeds::default();
    triangle::require(&mut needs);
    let gpu = Gpu::open(needs.device_info())?;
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
    let device = &gpu.device;
    let [table] = triangle::set_layouts();
    let set_layout = table.with_create_info(|info| {
        create!(
            gpu,
            create_descriptor_set_layout(info),
            destroy_descriptor_set_layout
        )
    })?;
    let pool = table.with_pool_info(1, |info| {
        create!(gpu, create_descriptor_pool(info), destroy_descriptor_pool)
    })?;
    // SAFETY: the pool has room for exactly this set.
    let sets = table.with_allocate_info(pool, set_layout, |info| unsafe {
        device.allocate_descriptor_sets(info)
    })?;

    let mut vertices = Vec::new();
    for ((material, color), x) in MATERIALS.into_iter().zip([-0.6, 0.0, 0.6]) {
        let texture = [image::texture(gpu, color)?];
        // SAFETY: no command uses this element of the table yet.
        unsafe {
            device
                .update_descriptor_sets(&[OwnSet::write_textures(sets[0], material, &texture)], &[])
        };
        let corners = [[x, -0.8], [x + 0.3, 0.8], [x - 0.3, 0.8]];
        vertices.extend(corners.map(|position| Vertex { position, material }));
    }
    let vertex_buffer = gpu.buffer(
        vk::BufferUsageFlags::VERTEX_BUFFER,
        &shaders::slice_to_bytes(&vertices),
    )?;

    let (set_layouts, ranges) = ([set_layout], triangle::push_constant_ranges());
    let info = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(&set_layouts)
        .push_constant_ranges(&ranges);
    let layout = create!(gpu, create_pipeline_layout(&info), destroy_pipeline_layout)?;
    let target = Target::new(gpu)?;
    let pipeline = create_pipeline(gpu, &target, layout)?;

    let (graphics, [range], fade) = (
        vk::PipelineBindPoint::GRAPHICS,
        ranges,
        Fade { opacity: 0.8 },
    );
    // SAFETY: the handles are this device's, and the commands are recorded within a render pass.
    target.draw(|commands| unsafe {
        device.cmd_bind_pipeline(commands, graphics, pipeline);
        device.cmd_bind_descriptor_sets(commands, graphics, layout, OwnSet::INDEX, &sets, &[]);
        device.cmd_bind_vertex_buffers(
            commands,
            shaders::triangle::vertex::slots::VERTEX,
            &[vertex_buffer.handle],
            &[0],
        );
        device.cmd_push_constants(
            commands,
            layout,
            range.stage_flags,
            range.offset,
            &fade.to_bytes(),
        );
        device.cmd_draw(commands, vertices.len() as u32, 1, 0, 0);
    })
}

fn create_pipeline(gpu: &Gpu, target: &Target, layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
    let module = create!(
        gpu,
        create_shader_module(&triangle::shader_module_info()),
        destroy_shader_module
    )?;
    let constants = shaders::Specialization::new(&Overrides { gamma: Some(2.0) }.values());
    let constants = constants.info();
    let stages = triangle::stage_infos(module).map(|it| it.specialization_info(&constants));
    let (buffers, attributes) = (
        triangle::vertex_buffers(),
        triangle::vertex_buffer_attributes(),
    );
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    target.pipeline(layout, &stages, &vertex_input)
}
