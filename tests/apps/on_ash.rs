//! Runs on a device that has only what the generated code asks for, under the validation layers.

use ash::vk;

use crate::ash_gpu::Gpu;
use crate::vulkan::{DeviceNeeds, ShaderData, Specialization, count, draw, rays, shared, types};

impl Gpu {
    unsafe fn layouts(
        &self,
        sets: &[Vec<vk::DescriptorSetLayoutBinding>],
        ranges: &[vk::PushConstantRange],
    ) -> (Vec<vk::DescriptorSetLayout>, vk::PipelineLayout) {
        unsafe {
            let make = |it: &Vec<_>| {
                self.device
                    .create_descriptor_set_layout(
                        &vk::DescriptorSetLayoutCreateInfo::default().bindings(it),
                        None,
                    )
                    .unwrap()
            };
            let sets = Vec::from_iter(sets.iter().map(make));
            let layout = self.pipeline_layout(&sets, ranges);
            (sets, layout)
        }
    }

    unsafe fn count(&self, key: count::Key) -> [f32; 4] {
        unsafe {
            let device = &self.device;
            let (set_layouts, layout) = self.layouts(
                &count::ash::set_layout_bindings(key),
                &count::ash::push_constant_ranges(key),
            );
            let sizes = count::ash::pool_sizes(key, 1);
            let pool = device
                .create_descriptor_pool(
                    &vk::DescriptorPoolCreateInfo::default()
                        .max_sets(2)
                        .pool_sizes(&sizes),
                    None,
                )
                .unwrap();
            let sets = device
                .allocate_descriptor_sets(
                    &vk::DescriptorSetAllocateInfo::default()
                        .descriptor_pool(pool)
                        .set_layouts(&set_layouts),
                )
                .unwrap();

            let mut frame = types::Frame::default();
            frame.gains[1].value.factor = 4.0;
            let totals = self.buffer(&types::Totals::default().to_bytes());
            let common = shared::FrameSet {
                frame: self.buffer(&frame.to_bytes()).info,
                totals: totals.info,
            };
            let extras = [1.0, 9.0].map(|more| self.buffer(&types::Extra { more }.to_bytes()).info);
            let points = self
                .buffer(&types::Points::default().to_bytes_with(&[[0.0; 3], [3.0; 3]]))
                .info;
            let own = count::ash::OwnSet {
                points,
                extras: key.extra.then_some(&extras),
            };
            device.update_descriptor_sets(
                &common.writes(sets[shared::FrameSet::INDEX as usize]),
                &[],
            );
            device.update_descriptor_sets(
                &own.writes(key, sets[count::ash::OwnSet::INDEX as usize]),
                &[],
            );

            let module = device
                .create_shader_module(&count::ash::shader_module_info(key), None)
                .unwrap();
            let constants = Specialization::new(
                &count::Overrides {
                    step: Some(-7),
                    flip: Some(true),
                }
                .values(key),
            );
            let constants = constants.info();
            let stage = count::ash::stages::main(module).specialization_info(&constants);
            self.dispatch(stage, layout, |commands| {
                device.cmd_bind_descriptor_sets(
                    commands,
                    vk::PipelineBindPoint::COMPUTE,
                    layout,
                    0,
                    &sets,
                    &[],
                );
                let pushed = count::types::Push { large: 5 << 32 }.to_bytes();
                device.cmd_push_constants(
                    commands,
                    layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &pushed,
                );
            });
            ShaderData::read_from(totals.mapped)
        }
    }

    unsafe fn create_drawing_pipeline(&self) {
        unsafe {
            let device = &self.device;
            let (_, layout) = self.layouts(
                &draw::ash::set_layout_bindings(),
                &draw::ash::push_constant_ranges(),
            );
            let stages = draw::ash::stage_infos(
                device
                    .create_shader_module(&draw::ash::shader_module_info(), None)
                    .unwrap(),
            );
            let pass = device
                .create_render_pass(
                    &vk::RenderPassCreateInfo::default().subpasses(&[Default::default()]),
                    None,
                )
                .unwrap();
            let (buffers, attributes) = (
                draw::ash::vertex_buffers(),
                draw::ash::vertex_buffer_attributes(),
            );
            let input = vk::PipelineVertexInputStateCreateInfo::default()
                .vertex_binding_descriptions(&buffers)
                .vertex_attribute_descriptions(&attributes);
            let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
                .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
            let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
            let samples = vk::PipelineMultisampleStateCreateInfo::default()
                .rasterization_samples(vk::SampleCountFlags::TYPE_1);
            let viewport = vk::PipelineViewportStateCreateInfo::default()
                .viewport_count(1)
                .scissor_count(1);
            let dynamic = vk::PipelineDynamicStateCreateInfo::default()
                .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
            let info = vk::GraphicsPipelineCreateInfo::default()
                .stages(&stages)
                .layout(layout)
                .render_pass(pass)
                .vertex_input_state(&input)
                .input_assembly_state(&assembly)
                .rasterization_state(&raster)
                .multisample_state(&samples)
                .viewport_state(&viewport)
                .dynamic_state(&dynamic);
            device
                .create_graphics_pipelines(Default::default(), &[info], None)
                .unwrap();
        }
    }
}

#[test]
fn the_validation_layers_find_nothing_amiss_unless_the_needs_are_left_out() {
    let mut needs = DeviceNeeds::default();
    count::ash::require(&mut needs);
    draw::ash::require(&mut needs);
    // SAFETY: the validation layers check each call.
    unsafe {
        let gpu = Gpu::open(2, needs.device_info()).unwrap();
        let totals = Vec::from_iter(count::Key::all().map(|key| gpu.count(key)));
        assert_eq!(totals, [[6.0, -7.0, 5.0, 0.0], [6.0, -7.0, 5.0, 9.0]]);
        gpu.create_drawing_pipeline();
        assert_eq!(gpu.take_complaints(), [""; 0]);

        let bare = Gpu::open(2, Default::default()).unwrap();
        bare.create_drawing_pipeline();
        assert_ne!(bare.take_complaints(), [""; 0]);
    }
}

#[test]
fn a_librarys_set_has_one_layout_though_one_pass_never_writes_to_it() {
    let shown = |bindings: &[vk::DescriptorSetLayoutBinding]| format!("{bindings:?}");
    let (index, layout) = (
        shared::FrameSet::INDEX as usize,
        shown(&shared::FrameSet::bindings()),
    );
    assert_eq!(shown(&draw::ash::set_layout_bindings()[index]), layout);
    assert_eq!(
        shown(&count::ash::set_layout_bindings(Default::default())[index]),
        layout
    );
    assert_eq!(count::constants::HALF, 0.5);
}

#[test]
fn ray_tracing_needs_its_extensions_and_writes_its_structure() {
    let mut needs = DeviceNeeds::default();
    rays::ash::require(&mut needs);
    assert!(
        needs
            .extensions()
            .contains(&ash::khr::deferred_host_operations::NAME)
    );
    assert_eq!(
        needs.ray_tracing_pipeline.unwrap().ray_tracing_pipeline,
        vk::TRUE
    );
    let handles = [vk::AccelerationStructureKHR::null()];
    let world = &vk::WriteDescriptorSetAccelerationStructureKHR::default()
        .acceleration_structures(&handles);
    let set = rays::ash::OwnSet {
        world,
        texels: vk::BufferView::null(),
    };
    let [first, second] = set.writes(vk::DescriptorSet::null());
    assert_eq!(
        (first.p_next, first.descriptor_count),
        (std::ptr::from_ref(world).cast(), 1)
    );
    assert_eq!(
        second.descriptor_type,
        vk::DescriptorType::UNIFORM_TEXEL_BUFFER
    );
}
