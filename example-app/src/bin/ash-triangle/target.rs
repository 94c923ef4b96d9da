//! A square image to draw into, and its way back to memory.

use ash::vk;
use example_app::Result;

use crate::gpu::Gpu;
use crate::image;

pub const SIDE: u32 = 256;
const EXTENT: vk::Extent2D = vk::Extent2D {
    width: SIDE,
    height: SIDE,
};
const FINISHED: vk::ImageLayout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;

pub struct Target<'a> {
    gpu: &'a Gpu,
    image: vk::Image,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
}

impl<'a> Target<'a> {
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
        let (image, view) = image::square(gpu, SIDE, usage)?;
        let attachments = [vk::AttachmentDescription::default()
            .format(image::FORMAT)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .final_layout(FINISHED)];
        let colors = [
            vk::AttachmentReference::default().layout(vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)
        ];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses);
        let (pass, views) = (
            create!(gpu, create_render_pass(&info), destroy_render_pass)?,
            [view],
        );
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views)
            .width(SIDE)
            .height(SIDE)
            .layers(1);
        let framebuffer = create!(gpu, create_framebuffer(&info), destroy_framebuffer)?;
        Ok(Self {
            gpu,
            image,
            pass,
            framebuffer,
        })
    }

    /// A pipeline that draws triangles on this target.
    pub fn pipeline(
        &self,
        layout: vk::PipelineLayout,
        stages: &[vk::PipelineShaderStageCreateInfo],
        vertex_input: &vk::PipelineVertexInputStateCreateInfo,
    ) -> Result<vk::Pipeline> {
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let (viewports, scissors) = (
            [vk::Viewport::default()
                .width(SIDE as f32)
                .height(SIDE as f32)],
            [EXTENT.into()],
        );
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let attachments = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .layout(layout)
            .render_pass(self.pass)
            .stages(stages)
            .vertex_input_state(vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .color_blend_state(&blend);
        let (gpu, cache) = (self.gpu, vk::PipelineCache::null());
        // SAFETY: the info is complete, and the pipeline is destroyed once, when the device is idle.
        let made = unsafe { gpu.device.create_graphics_pipelines(cache, &[info], None) };
        let pipeline = made.map_err(|(_, cause)| cause)?[0];
        gpu.on_close(move |device| unsafe { device.destroy_pipeline(pipeline, None) });
        Ok(pipeline)
    }

    /// Clears the image, runs the commands of `record` on it, and returns its RGBA bytes.
    pub fn draw(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<Vec<u8>> {
        let (gpu, device, clear) = (self.gpu, &self.gpu.device, [Default::default()]);
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(self.pass)
            .framebuffer(self.framebuffer)
            .render_area(EXTENT.into())
            .clear_values(&clear);
        let mut pixels = vec![0; (SIDE * SIDE * 4) as usize];
        let readback = gpu.buffer(vk::BufferUsageFlags::TRANSFER_DST, &pixels)?;
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let region = vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_extent(EXTENT.into());
        // SAFETY: each submission has ended before the next step begins.
        unsafe {
            gpu.submit(|commands| {
                device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                record(commands);
                device.cmd_end_render_pass(commands);
            })?;
            gpu.submit(|commands| {
                device.cmd_copy_image_to_buffer(
                    commands,
                    self.image,
                    FINISHED,
                    readback.handle,
                    &[region],
                )
            })?;
            readback
                .mapped
                .copy_to_nonoverlapping(pixels.as_mut_ptr(), pixels.len());
        }
        Ok(pixels)
    }
}
