//! Makes images, and textures of one colour.

use ash::vk;
use example_app::Result;

use crate::gpu::Gpu;

pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

pub fn square(
    gpu: &Gpu,
    side: u32,
    usage: vk::ImageUsageFlags,
) -> Result<(vk::Image, vk::ImageView)> {
    let info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(FORMAT)
        .extent(vk::Extent2D::default().width(side).height(side).into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(usage);
    let image = create!(gpu, create_image(&info), destroy_image)?;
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
    Ok((
        image,
        create!(gpu, create_image_view(&info), destroy_image_view)?,
    ))
}

pub fn texture(gpu: &Gpu, color: [f32; 4]) -> Result<vk::DescriptorImageInfo> {
    let (image, image_view) = square(
        gpu,
        1,
        vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST,
    )?;
    let (image_layout, transfer) = (vk::ImageLayout::GENERAL, vk::PipelineStageFlags::TRANSFER);
    let barrier = vk::ImageMemoryBarrier::default()
        .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
        .new_layout(image_layout)
        .image(image)
        .subresource_range(WHOLE);
    // SAFETY: the image is new, and gets its layout before it is cleared.
    gpu.submit(|commands| unsafe {
        gpu.device.cmd_pipeline_barrier(
            commands,
            transfer,
            transfer,
            Default::default(),
            &[],
            &[],
            &[barrier],
        );
        gpu.device.cmd_clear_color_image(
            commands,
            image,
            image_layout,
            &vk::ClearColorValue { float32: color },
            &[WHOLE],
        );
    })?;
    let sampler = create!(gpu, create_sampler(&Default::default()), destroy_sampler)?;
    Ok(vk::DescriptorImageInfo {
        sampler,
        image_view,
        image_layout,
    })
}
