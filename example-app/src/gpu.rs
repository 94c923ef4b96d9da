//! The little that wgpu needs and no shader knows: images, buffers, passes, and the way back to memory.

use example_app::{Picture, Result};
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureFormat, TextureUsages, TextureView};

#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Gpu {
    pub fn buffer<T: bytemuck::Pod>(&self, usage: BufferUsages, items: &[T]) -> wgpu::Buffer {
        let (label, contents) = (None, bytemuck::cast_slice(items));
        self.device
            .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label,
                contents,
                usage,
            })
    }

    pub fn uniform(&self, value: impl bytemuck::Pod) -> wgpu::Buffer {
        self.buffer(BufferUsages::UNIFORM, &[value])
    }

    /// One that shaders can read too.
    pub fn image(
        &self,
        [width, height]: [u32; 2],
        format: TextureFormat,
        sample_count: u32,
        usage: TextureUsages,
    ) -> TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        texture.create_view(&Default::default())
    }

    pub fn linear_sampler(&self, compare: Option<wgpu::CompareFunction>) -> wgpu::Sampler {
        let filter = wgpu::FilterMode::Linear;
        self.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            compare,
            ..Default::default()
        })
    }

    /// Runs the commands, and waits for what they draw. The width must be a multiple of 64.
    pub fn read(&self, mut encoder: wgpu::CommandEncoder, image: &TextureView) -> Result<Picture> {
        let texture = image.texture();
        let (width, height) = (texture.width(), texture.height());
        let buffer = &self.buffer(
            BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            &vec![0_u32; (width * height) as usize],
        );
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(width * 4),
            ..Default::default()
        };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            texture.size(),
        );
        // If mapping fails, so does `get_mapped_range`.
        encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., drop);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        let pixels = buffer.get_mapped_range(..)?.to_vec();
        Ok(Picture {
            width,
            height,
            pixels,
        })
    }
}

/// `color` is an image and the one that its samples are resolved into; `depth` has its first value.
pub fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color: Option<(&TextureView, Option<&TextureView>)>,
    depth: Option<(&TextureView, f32)>,
) -> wgpu::RenderPass<'a> {
    let color = color.map(|(view, resolve_target)| {
        Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target,
            ops: Default::default(),
        })
    });
    let depth = depth.map(|(view, first)| wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(wgpu::Operations {
            load: wgpu::LoadOp::Clear(first),
            store: wgpu::StoreOp::Store,
        }),
        stencil_ops: None,
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: color.as_slice(),
        depth_stencil_attachment: depth,
        ..Default::default()
    })
}
