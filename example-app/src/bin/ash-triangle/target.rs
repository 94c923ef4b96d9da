//! A square image to draw into, and its way back to memory.

use ash::vk;
use example_app::Result;

use crate::gpu::Gpu;

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const DRAWN: vk::ImageLayout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

pub struct Target<'a> {
    gpu: &'a Gpu,
    extent: vk::Extent2D,
    image: vk::Image,
    view: vk::ImageView,
}

impl<'a> Target<'a> {
    pub fn new(gpu: &'a Gpu, side: u32) -> Result<Self> {
        let extent = vk::Extent2D::default().width(side).height(side);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
        let image = create!(gpu, create_image(&info), destroy_image);
        // SAFETY: the memory is new, and made for this image.
        unsafe {
            let needs = gpu.device.get_image_memory_requirements(image);
            let memory = gpu.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
            gpu.device.bind_image_memory(image, memory, 0)?;
        }
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(FORMAT)
            .subresource_range(WHOLE);
        let view = create!(gpu, create_image_view(&info), destroy_image_view);
        Ok(Self {
            gpu,
            extent,
            image,
            view,
        })
    }

    /// A pipeline that draws triangles on a target.
    pub fn pipeline(
        gpu: &Gpu,
        layout: vk::PipelineLayout,
        stages: &[vk::PipelineShaderStageCreateInfo],
        vertex_input: &vk::PipelineVertexInputStateCreateInfo,
    ) -> Result<vk::Pipeline> {
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewport_count(1)
            .scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let attachments = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let mut rendering =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .layout(layout)
            .stages(stages)
            .vertex_input_state(vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .dynamic_state(&dynamic)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .color_blend_state(&blend)
            .push_next(&mut rendering);
        let cache = vk::PipelineCache::null();
        // SAFETY: the info is complete, and the pipeline is destroyed once, when the device is idle.
        let made = unsafe { gpu.device.create_graphics_pipelines(cache, &[info], None) };
        let pipeline = made.map_err(|(_, cause)| cause)?[0];
        gpu.on_close(move |device| unsafe { device.destroy_pipeline(pipeline, None) });
        Ok(pipeline)
    }

    /// Clears the image, runs the commands of `record` on it, and returns its RGBA bytes.
    pub fn draw(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<Vec<u8>> {
        let (gpu, device) = (self.gpu, &self.gpu.device);
        let mut pixels = vec![0; (self.extent.width * self.extent.height * 4) as usize];
        let readback = gpu.buffer(vk::BufferUsageFlags::TRANSFER_DST, &pixels)?;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.family);
        let pool = create!(gpu, create_command_pool(&info), destroy_command_pool);
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(WHOLE.aspect_mask)
            .layer_count(1);
        let region = vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_extent(self.extent.into());
        let source = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;

        // SAFETY: barriers part the steps, and the buffer is read once the queue is idle.
        unsafe {
            let commands = device.allocate_command_buffers(&info)?[0];
            device.begin_command_buffer(commands, &Default::default())?;
            self.barrier(commands, vk::ImageLayout::UNDEFINED, DRAWN);
            self.begin_rendering(commands);
            record(commands);
            device.cmd_end_rendering(commands);
            self.barrier(commands, DRAWN, source);
            device.cmd_copy_image_to_buffer(
                commands,
                self.image,
                source,
                readback.handle,
                &[region],
            );
            self.barrier(commands, source, source);
            device.end_command_buffer(commands)?;

            let (queue, commands) = (device.get_device_queue(gpu.family, 0), [commands]);
            let submit = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(queue, &[submit], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            readback
                .mapped
                .copy_to_nonoverlapping(pixels.as_mut_ptr(), pixels.len());
        }
        Ok(pixels)
    }

    /// Makes all that follows, on the host too, wait for all that came before.
    unsafe fn barrier(
        &self,
        commands: vk::CommandBuffer,
        old: vk::ImageLayout,
        new: vk::ImageLayout,
    ) {
        let all = vk::PipelineStageFlags2::ALL_COMMANDS;
        let (read, write) = (
            vk::AccessFlags2::MEMORY_READ,
            vk::AccessFlags2::MEMORY_WRITE,
        );
        let memory = [vk::MemoryBarrier2::default()
            .src_stage_mask(all)
            .src_access_mask(write)
            .dst_stage_mask(vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::HOST_READ)];
        let image = [vk::ImageMemoryBarrier2::default()
            .src_stage_mask(all)
            .src_access_mask(write)
            .dst_stage_mask(all)
            .dst_access_mask(read | write)
            .old_layout(old)
            .new_layout(new)
            .image(self.image)
            .subresource_range(WHOLE)];
        let info = vk::DependencyInfo::default()
            .memory_barriers(&memory)
            .image_memory_barriers(&image);
        unsafe { self.gpu.device.cmd_pipeline_barrier2(commands, &info) };
    }

    unsafe fn begin_rendering(&self, commands: vk::CommandBuffer) {
        let attachments = [vk::RenderingAttachmentInfo::default()
            .image_view(self.view)
            .image_layout(DRAWN)
            .load_op(vk::AttachmentLoadOp::CLEAR)];
        let info = vk::RenderingInfo::default()
            .render_area(self.extent.into())
            .layer_count(1)
            .color_attachments(&attachments);
        let viewport = vk::Viewport::default()
            .width(self.extent.width as f32)
            .height(self.extent.height as f32)
            .max_depth(1.0);
        let device = &self.gpu.device;
        unsafe {
            device.cmd_begin_rendering(commands, &info);
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[self.extent.into()]);
        }
    }
}
