//! The device, and the objects that a run binds.

use std::sync::{Mutex, PoisonError};

use wgpu::util::DeviceExt;

use super::Resource;

pub(super) struct Gpu {
    pub device: wgpu::Device,
    queue: wgpu::Queue,
}

/// Opening a device takes longer than most tests. A test that fails drops it, since it may be lost.
pub(super) static GPU: Mutex<Option<Gpu>> = Mutex::new(None);

/// Whether the adapter has `features`. Debian 12's lavapipe has no arrays of images.
pub fn supports(features: wgpu::Features) -> bool {
    let mut kept = GPU.lock().unwrap_or_else(PoisonError::into_inner);
    kept.get_or_insert_with(open)
        .device
        .features()
        .contains(features)
}

pub(super) fn open() -> Gpu {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapter = wgpu::util::initialize_adapter_from_env_or_default(&instance, None);
    let adapter = pollster::block_on(adapter).expect(
        "no Vulkan adapter; tests/run.sh installs a software one, \
         on Debian: apt-get install mesa-vulkan-drivers libvulkan1",
    );
    let descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features() - wgpu::Features::all_experimental_mask(),
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Gpu { device, queue }
}

pub(super) enum Object {
    Buffer(wgpu::Buffer),
    View(wgpu::TextureView),
    Views(Vec<wgpu::TextureView>),
    Sampler(wgpu::Sampler),
    Samplers(Vec<wgpu::Sampler>),
}

type Made = (wgpu::BindingType, Object);

impl Gpu {
    pub fn make(&self, resource: &Resource) -> Made {
        use wgpu::{BufferBindingType as Buffer, BufferUsages, TextureViewDimension as View};
        let buffer = |floats: &[f32], ty| {
            let descriptor = wgpu::util::BufferInitDescriptor {
                label: None,
                contents: &bytes(floats),
                usage: BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            };
            let ty = wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: false,
                min_binding_size: None,
            };
            let buffer = self.device.create_buffer_init(&descriptor);
            (ty, Object::Buffer(buffer))
        };
        let image = |view_dimension| wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension,
            multisampled: false,
        };
        let filtering = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let sampler = || self.device.create_sampler(&Default::default());
        match resource {
            Resource::Uniform(floats) => buffer(floats, Buffer::Uniform),
            Resource::Storage(floats) => buffer(floats, Buffer::Storage { read_only: false }),
            Resource::ReadOnlyStorage(floats) => {
                buffer(floats, Buffer::Storage { read_only: true })
            }
            Resource::Image(row) => (image(View::D2), Object::View(self.view(row, 1))),
            Resource::LayeredImage(layers) => {
                let view = self.view(layers, layers.len());
                (image(View::D2Array), Object::View(view))
            }
            Resource::Images(texels) => {
                let views = texels.chunks(1).map(|texel| self.view(texel, 1));
                (image(View::D2), Object::Views(views.collect()))
            }
            &Resource::DepthImage(depth) => {
                let ty = wgpu::BindingType::Texture {
                    sample_type: wgpu::TextureSampleType::Depth,
                    view_dimension: View::D2,
                    multisampled: false,
                };
                let usage = wgpu::TextureUsages::TEXTURE_BINDING;
                let descriptor = texture(1, 1, wgpu::TextureFormat::Depth16Unorm, usage);
                let texel = ((depth * f32::from(u16::MAX)) as u16).to_le_bytes();
                (ty, Object::View(self.upload(&descriptor, &texel)))
            }
            Resource::StorageImage(row) => {
                let format = wgpu::TextureFormat::R32Float;
                let ty = wgpu::BindingType::StorageTexture {
                    access: wgpu::StorageTextureAccess::ReadWrite,
                    format,
                    view_dimension: View::D2,
                };
                let usage = wgpu::TextureUsages::STORAGE_BINDING;
                let descriptor = texture(row.len(), 1, format, usage);
                (ty, Object::View(self.upload(&descriptor, &bytes(row))))
            }
            Resource::ComparisonSampler => {
                let sampler = self.device.create_sampler(&wgpu::SamplerDescriptor {
                    compare: Some(wgpu::CompareFunction::Less),
                    ..Default::default()
                });
                let ty = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
                (ty, Object::Sampler(sampler))
            }
            Resource::Sampler => (filtering, Object::Sampler(sampler())),
            &Resource::Samplers(count) => {
                (filtering, Object::Samplers(vec![sampler(); count as usize]))
            }
        }
    }

    fn view(&self, texels: &[[u8; 4]], layers: usize) -> wgpu::TextureView {
        let format = wgpu::TextureFormat::Rgba8Unorm;
        let usage = wgpu::TextureUsages::TEXTURE_BINDING;
        let descriptor = texture(texels.len() / layers, layers, format, usage);
        self.upload(&descriptor, texels.as_flattened())
    }

    fn upload(&self, descriptor: &wgpu::TextureDescriptor, data: &[u8]) -> wgpu::TextureView {
        let order = Default::default();
        let texture = (self.device).create_texture_with_data(&self.queue, descriptor, order, data);
        texture.create_view(&Default::default())
    }

    pub fn readback(&self, size: u64) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    pub fn finish(&self, encoder: wgpu::CommandEncoder, readback: &wgpu::Buffer) -> Vec<f32> {
        self.queue.submit([encoder.finish()]);
        readback.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        (self.device.poll(wgpu::PollType::wait_indefinitely())).unwrap();
        let words = crate::tools::words(&readback.get_mapped_range(..).unwrap());
        words.into_iter().map(f32::from_bits).collect()
    }
}

pub(super) fn bind_group(
    device: &wgpu::Device,
    visibility: wgpu::ShaderStages,
    members: &[(u32, &Made)],
) -> (wgpu::BindGroupLayout, wgpu::BindGroup) {
    use wgpu::BindingResource as Bound;
    let arrays: Vec<(Vec<_>, Vec<_>)> = (members.iter())
        .map(|(_, (_, object))| match object {
            Object::Views(views) => (views.iter().collect(), Vec::new()),
            Object::Samplers(samplers) => (Vec::new(), samplers.iter().collect()),
            _ => Default::default(),
        })
        .collect();
    let (mut layout_entries, mut entries) = (Vec::new(), Vec::new());
    for (&(binding, (ty, object)), (views, samplers)) in members.iter().zip(&arrays) {
        layout_entries.push(wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty: *ty,
            count: std::num::NonZero::new((views.len() + samplers.len()) as u32),
        });
        let resource = match object {
            Object::Buffer(buffer) => buffer.as_entire_binding(),
            Object::View(view) => Bound::TextureView(view),
            Object::Views(_) => Bound::TextureViewArray(views),
            Object::Sampler(sampler) => Bound::Sampler(sampler),
            Object::Samplers(_) => Bound::SamplerArray(samplers),
        };
        entries.push(wgpu::BindGroupEntry { binding, resource });
    }
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &layout_entries,
    });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout,
        entries: &entries,
    });
    (layout, group)
}

pub(super) fn texture(
    width: usize,
    layers: usize,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: width as u32,
            height: 1,
            depth_or_array_layers: layers as u32,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

pub(super) fn bytes(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|f| f.to_le_bytes()).collect()
}
