//! The same shaders through vulkano, which checks them too, under the validation layers.

use std::sync::{Arc, Mutex};

use vulkano::buffer::{Buffer, BufferContents, BufferCreateInfo, BufferUsage, Subbuffer};
use vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use vulkano::command_buffer::{
    AutoCommandBufferBuilder, CommandBufferUsage, PrimaryCommandBufferAbstract,
};
use vulkano::descriptor_set::DescriptorSet;
use vulkano::descriptor_set::allocator::StandardDescriptorSetAllocator;
use vulkano::device::{Device, DeviceCreateInfo, Queue};
use vulkano::instance::debug::{
    DebugUtilsMessageSeverity, DebugUtilsMessageType, DebugUtilsMessenger,
    DebugUtilsMessengerCallback, DebugUtilsMessengerCreateInfo,
};
use vulkano::instance::{Instance, InstanceCreateInfo, InstanceExtensions};
use vulkano::memory::allocator::{AllocationCreateInfo, MemoryTypeFilter, StandardMemoryAllocator};
use vulkano::pipeline::compute::ComputePipelineCreateInfo;
use vulkano::pipeline::graphics::GraphicsPipelineCreateInfo;
use vulkano::pipeline::{ComputePipeline, DynamicState, GraphicsPipeline, PipelineBindPoint};
use vulkano::render_pass::{RenderPass, RenderPassCreateInfo, Subpass};
use vulkano::sync::GpuFuture;

use crate::vulkan::{count, draw, types};

static COMPLAINTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn open() -> (Arc<Queue>, DebugUtilsMessenger) {
    let info = InstanceCreateInfo {
        enabled_layers: vec!["VK_LAYER_KHRONOS_validation".into()],
        enabled_extensions: InstanceExtensions {
            ext_debug_utils: true,
            ..Default::default()
        },
        ..Default::default()
    };
    let instance = Instance::new(vulkano::VulkanLibrary::new().unwrap(), info).unwrap();
    // SAFETY: it calls nothing of Vulkan's.
    let callback = unsafe {
        DebugUtilsMessengerCallback::new(|_, _, data| {
            COMPLAINTS.lock().unwrap().push(data.message.into())
        })
    };
    let messenger = DebugUtilsMessengerCreateInfo {
        message_severity: DebugUtilsMessageSeverity::ERROR,
        message_type: DebugUtilsMessageType::VALIDATION,
        ..DebugUtilsMessengerCreateInfo::user_callback(callback)
    };
    let info = DeviceCreateInfo {
        queue_create_infos: vec![Default::default()],
        enabled_features: count::vulkano::FEATURES | draw::vulkano::FEATURES,
        enabled_extensions: count::vulkano::EXTENSIONS | draw::vulkano::EXTENSIONS,
        ..Default::default()
    };
    let (_, mut queues) = Device::new(
        instance
            .enumerate_physical_devices()
            .unwrap()
            .next()
            .unwrap(),
        info,
    )
    .unwrap();
    (
        queues.next().unwrap(),
        DebugUtilsMessenger::new(instance, messenger).unwrap(),
    )
}

fn buffer<T: BufferContents>(device: &Arc<Device>, value: T) -> Subbuffer<T> {
    let info = BufferCreateInfo {
        usage: BufferUsage::UNIFORM_BUFFER | BufferUsage::STORAGE_BUFFER,
        ..Default::default()
    };
    let place = AllocationCreateInfo {
        memory_type_filter: MemoryTypeFilter::HOST_RANDOM_ACCESS,
        ..Default::default()
    };
    Buffer::from_data(
        Arc::new(StandardMemoryAllocator::new_default(device.clone())),
        info,
        place,
        value,
    )
    .unwrap()
}

fn count(queue: &Arc<Queue>) -> [f32; 4] {
    use crate::vulkan::shared::vulkano::FrameSet;
    use count::vulkano::OwnSet;
    let (device, key) = (queue.device(), count::Key { extra: true });
    let module = count::vulkano::load(device.clone(), key).unwrap();
    let stage = count::vulkano::stages::main(
        &module,
        key,
        &count::Overrides {
            step: Some(-7),
            flip: None,
        },
    )
    .unwrap();
    let layout = count::vulkano::create_pipeline_layout(device.clone(), key).unwrap();
    let pipeline = ComputePipeline::new(
        device.clone(),
        None,
        ComputePipelineCreateInfo::stage_layout(stage, layout.clone()),
    )
    .unwrap();

    let mut frame = types::Frame::default();
    frame.gains[1].value.factor = 4.0;
    let totals = buffer(device, types::Totals::default());
    let common = FrameSet {
        frame: buffer(device, frame).into_bytes(),
        totals: totals.clone().into_bytes(),
    };
    let extra = |more| buffer(device, types::Extra { more }).into_bytes();
    let own = OwnSet {
        points: buffer(device, [[0_f32; 3], [3.0; 3]]).into_bytes(),
        extras: Some(vec![extra(1.0), extra(2.0)]),
    };
    let mut own = own.writes(key);
    own.push(OwnSet::write_extras(1, [extra(9.0)]));
    let allocator = Arc::new(StandardCommandBufferAllocator::new(
        device.clone(),
        Default::default(),
    ));
    let mut commands = AutoCommandBufferBuilder::primary(
        allocator,
        queue.queue_family_index(),
        CommandBufferUsage::OneTimeSubmit,
    )
    .unwrap();
    commands.bind_pipeline_compute(pipeline).unwrap();
    for (index, writes) in [
        (FrameSet::INDEX, common.writes().into()),
        (OwnSet::INDEX, own),
    ] {
        let allocator = Arc::new(StandardDescriptorSetAllocator::new(
            device.clone(),
            Default::default(),
        ));
        let set = DescriptorSet::new(
            allocator,
            layout.set_layouts()[index as usize].clone(),
            writes,
            [],
        )
        .unwrap();
        commands
            .bind_descriptor_sets(PipelineBindPoint::Compute, layout.clone(), index, set)
            .unwrap();
    }
    commands
        .push_constants(layout, 0, count::types::Push { large: 5 << 32 })
        .unwrap();
    // SAFETY: the shader stays within its buffers.
    unsafe { commands.dispatch([1; 3]) }.unwrap();
    let done = commands.build().unwrap().execute(queue.clone()).unwrap();
    done.then_signal_fence_and_flush()
        .unwrap()
        .wait(None)
        .unwrap();
    totals.read().unwrap().totals
}

fn create_drawing_pipeline(device: &Arc<Device>) {
    use draw::vulkano::stages::{main_fragment, main_vertex};
    let module = draw::vulkano::load(device.clone()).unwrap();
    let pass = RenderPass::new(
        device.clone(),
        RenderPassCreateInfo {
            subpasses: vec![Default::default()],
            ..Default::default()
        },
    )
    .unwrap();
    let info = GraphicsPipelineCreateInfo {
        stages: [main_vertex(&module), main_fragment(&module)]
            .into_iter()
            .map(Result::unwrap)
            .collect(),
        vertex_input_state: Some(draw::vulkano::vertex_input_state()),
        input_assembly_state: Some(Default::default()),
        viewport_state: Some(Default::default()),
        rasterization_state: Some(Default::default()),
        multisample_state: Some(Default::default()),
        dynamic_state: [DynamicState::Viewport].into_iter().collect(),
        subpass: Subpass::from(pass, 0).map(Into::into),
        ..GraphicsPipelineCreateInfo::layout(
            draw::vulkano::create_pipeline_layout(device.clone()).unwrap(),
        )
    };
    GraphicsPipeline::new(device.clone(), None, info).unwrap();
}

#[test]
fn it_computes_and_makes_a_drawing_pipeline() {
    let (queue, _messenger) = open();
    assert_eq!(count(&queue), [6.0, 7.0, 5.0, 9.0]);
    create_drawing_pipeline(queue.device());
    assert_eq!(*COMPLAINTS.lock().unwrap(), [""; 0]);
}

#[test]
fn the_table_of_features_has_the_names_of_ash_and_vulkano() {
    let (features, extensions) = (
        count::vulkano::FEATURES,
        crate::vulkan::rays::vulkano::EXTENSIONS,
    );
    include!(concat!(env!("OUT_DIR"), "/registry.rs"));
    assert!(features.shader_int64 && extensions.khr_ray_tracing_pipeline);
    assert_eq!(crate::vulkan::rays::vulkano::shader_groups().len(), 1);
}
