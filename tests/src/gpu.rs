//! Runs a module on the first Vulkan adapter, since a valid module can still compute nonsense.
//!
//! `WGPU_ADAPTER_NAME` picks another adapter.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;
use serde_json::Value;
use wgpu::util::DeviceExt;

use crate::project::Project;

/// The one texel of every image that [`Run::described`] binds: 1.0, 0.2, 0.4, 1.0.
pub const TEXEL: [u8; 4] = [255, 51, 102, 255];
/// The length of the buffers that are not given contents.
const BUFFER_FLOATS: usize = 256;

/// How the module reaches the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    /// Through naga, as wgpu loads any blob.
    Wgpu,
    /// With its code unchanged. The module must be valid.
    Vulkan,
}

/// What a binding holds.
#[derive(Clone, Debug)]
pub enum Resource {
    Uniform(Vec<f32>),
    /// Writable; [`Run::floats`] reads the first of these back.
    Storage(Vec<f32>),
    ReadOnlyStorage(Vec<f32>),
    /// One row of texels.
    Image(Vec<[u8; 4]>),
    /// One texel in each layer.
    LayeredImage(Vec<[u8; 4]>),
    /// An array of images, of one texel each.
    Images(Vec<[u8; 4]>),
    /// One texel of depth, from 0 to 1.
    DepthImage(f32),
    /// One row of `r32f` texels that can be read and written.
    StorageImage(Vec<f32>),
    Sampler,
    /// Passes where the reference is less than the depth.
    ComparisonSampler,
    /// An array of this many samplers.
    Samplers(u32),
}

/// One workgroup, or one triangle drawn over a single pixel.
pub struct Run {
    module: Vec<u8>,
    /// Entry-point names by stage, as `report.json` spells stages.
    entries: BTreeMap<String, String>,
    resources: BTreeMap<(u32, u32), Resource>,
    slots: BTreeMap<String, (u32, u32)>,
    push_constants: Vec<f32>,
    constants: Vec<(String, f64)>,
}

impl Run {
    /// The compute entry point `main`, with nothing bound.
    pub fn compute(module: &[u8]) -> Self {
        Self {
            module: module.to_vec(),
            entries: [("compute".into(), "main".into())].into(),
            resources: BTreeMap::new(),
            slots: BTreeMap::new(),
            push_constants: Vec::new(),
            constants: Vec::new(),
        }
    }

    /// The first entry point of each stage and every resource of a value of `report.json`'s
    /// `outputs`. Buffers hold zeros and images [`TEXEL`].
    #[track_caller]
    pub fn described(module: &[u8], described: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let number = |value: &Value| value.as_u64().unwrap() as u32;
        let mut run = Self::compute(module);
        let entries = described["entry_points"].as_array().unwrap().iter().rev();
        run.entries = entries
            .map(|entry| (text(&entry["stage"]), text(&entry["name"])))
            .collect();
        for binding in described["bindings"].as_array().unwrap() {
            let zeros = vec![0.0; BUFFER_FLOATS];
            let count = number(&binding["count"]);
            let compares = binding["sampling"] == "comparison";
            let resource = match (text(&binding["kind"]).as_str(), binding["array"] == true) {
                ("uniform-buffer", false) => Resource::Uniform(zeros),
                ("storage-buffer", false) if binding["access"] == "read" => {
                    Resource::ReadOnlyStorage(zeros)
                }
                ("storage-buffer", false) => Resource::Storage(zeros),
                ("sampled-image", false) if compares => Resource::DepthImage(0.5),
                ("sampler", false) if compares => Resource::ComparisonSampler,
                ("storage-image", false) => Resource::StorageImage(vec![0.0; 4]),
                ("sampled-image", false) => Resource::Image(vec![TEXEL]),
                ("sampled-image", true) => Resource::Images(vec![TEXEL; count as usize]),
                ("sampler", false) => Resource::Sampler,
                ("sampler", true) => Resource::Samplers(count),
                _ => panic!("cannot bind {binding}"),
            };
            let slot = (number(&binding["set"]), number(&binding["binding"]));
            run.slots.insert(text(&binding["name"]), slot);
            run.resources.insert(slot, resource);
        }
        run
    }

    /// [`Self::described`] for an output of the project's last build.
    #[track_caller]
    pub fn built(project: &Project, output: &str) -> Self {
        Self::described(
            &project.output(output),
            &project.report()["outputs"][output],
        )
    }

    /// Runs only this compute entry point.
    pub fn entry(mut self, name: &str) -> Self {
        self.entries = [("compute".into(), name.into())].into();
        self
    }

    /// Draws with these entry points.
    pub fn draw(mut self, vertex: &str, fragment: &str) -> Self {
        let entries = [("vertex", vertex), ("fragment", fragment)];
        self.entries = entries.map(|(s, name)| (s.into(), name.into())).into();
        self
    }

    pub fn bind(mut self, set: u32, binding: u32, resource: Resource) -> Self {
        self.resources.insert((set, binding), resource);
        self
    }

    /// Binds a zeroed storage buffer.
    pub fn results(self, set: u32, binding: u32) -> Self {
        self.bind(set, binding, Resource::Storage(vec![0.0; BUFFER_FLOATS]))
    }

    /// Replaces a resource that the description names.
    #[track_caller]
    pub fn named(self, name: &str, resource: Resource) -> Self {
        let Some(&(set, binding)) = self.slots.get(name) else {
            panic!("no `{name}` among {:?}", self.slots);
        };
        self.bind(set, binding, resource)
    }

    /// Sets every float of a uniform buffer that the description names.
    #[track_caller]
    pub fn uniform(self, name: &str, fill: f32) -> Self {
        self.named(name, Resource::Uniform(vec![fill; BUFFER_FLOATS]))
    }

    pub fn push_constants(mut self, floats: &[f32]) -> Self {
        self.push_constants = floats.to_vec();
        self
    }

    /// Sets a specialization constant. Only [`Via::Wgpu`] can.
    pub fn specialize(mut self, id: u32, value: f64) -> Self {
        self.constants.push((id.to_string(), value));
        self
    }

    /// Asserts how [`Self::floats`] starts, to within 0.001 or one part in a million.
    #[track_caller]
    pub fn expect(&self, via: Via, expected: &[f32]) {
        let floats = self.floats(via);
        let got = &floats[..expected.len()];
        let close = |(a, b): (&f32, &f32)| (a - b).abs() <= f32::max(1e-3, b.abs() * 1e-6);
        let same = got.iter().zip(expected).all(close);
        assert!(same, "{via:?} computed {got:?}, expected {expected:?}");
    }

    /// The whole first writable storage buffer after a dispatch, or the pixel after a draw.
    pub fn floats(&self, via: Via) -> Vec<f32> {
        assert!(via == Via::Wgpu || self.constants.is_empty());
        let mut kept = GPU.lock().unwrap_or_else(PoisonError::into_inner);
        let gpu = kept.take().unwrap_or_else(open);
        let floats = self.floats_on(&gpu, via);
        *kept = Some(gpu);
        floats
    }

    fn floats_on(&self, gpu: &Gpu, via: Via) -> Vec<f32> {
        let device = &gpu.device;
        let module = self.load(device, via);
        let compute = self.entries.get("compute");
        let visibility = match compute {
            Some(_) => wgpu::ShaderStages::COMPUTE,
            None => wgpu::ShaderStages::VERTEX_FRAGMENT,
        };
        let made: Vec<_> = self.resources.values().map(|r| gpu.make(r)).collect();
        let sets = self.resources.keys().last().map_or(0, |slot| slot.0 + 1);
        let groups: Vec<_> = (0..sets)
            .map(|set| {
                let members = self.resources.keys().zip(&made);
                let members = members.filter(|(slot, _)| slot.0 == set);
                let members: Vec<_> = members.map(|(slot, made)| (slot.1, made)).collect();
                bind_group(device, visibility, &members)
            })
            .collect();
        let layouts: Vec<_> = groups.iter().map(|(layout, _)| Some(layout)).collect();
        let immediates = bytes(&self.push_constants);
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &layouts,
            immediate_size: immediates.len() as u32,
        });
        let constants: Vec<_> = self.constants.iter().map(|(k, v)| (&**k, *v)).collect();
        let compilation_options = wgpu::PipelineCompilationOptions {
            constants: &constants,
            ..Default::default()
        };

        // Compute and render passes have these methods alike, but no trait for them.
        macro_rules! bind {
            ($pass:ident, $pipeline:ident) => {
                $pass.set_pipeline(&$pipeline);
                for (set, (_, group)) in (0..).zip(&groups) {
                    $pass.set_bind_group(set, group, &[]);
                }
                if !immediates.is_empty() {
                    $pass.set_immediates(0, &immediates);
                }
            };
        }

        let mut encoder = device.create_command_encoder(&Default::default());
        if let Some(entry) = compute {
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&layout),
                module: &module,
                entry_point: Some(entry),
                compilation_options,
                cache: None,
            });
            let mut pass = encoder.begin_compute_pass(&Default::default());
            bind!(pass, pipeline);
            pass.dispatch_workgroups(1, 1, 1);
            drop(pass);
            let writable = (self.resources.values().zip(&made)).find_map(|pair| match pair {
                (Resource::Storage(_), (_, Object::Buffer(buffer))) => Some(buffer),
                _ => None,
            });
            let results = writable.expect("a dispatch needs a storage buffer for its results");
            let readback = gpu.readback(results.size());
            encoder.copy_buffer_to_buffer(results, 0, &readback, 0, None);
            return gpu.finish(encoder, &readback);
        }

        let format = wgpu::TextureFormat::Rgba32Float;
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: Some(&self.entries["vertex"]),
                compilation_options: compilation_options.clone(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: Some(&self.entries["fragment"]),
                compilation_options,
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let pixel = device.create_texture(&texture(1, 1, format, usage));
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &pixel.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        bind!(pass, pipeline);
        pass.draw(0..3, 0..1);
        drop(pass);
        let readback = gpu.readback(16);
        let copy = wgpu::TexelCopyBufferInfo {
            buffer: &readback,
            layout: Default::default(),
        };
        encoder.copy_texture_to_buffer(pixel.as_image_copy(), copy, pixel.size());
        gpu.finish(encoder, &readback)
    }

    fn load(&self, device: &wgpu::Device, via: Via) -> wgpu::ShaderModule {
        let mut words = crate::tools::words(&self.module);
        if via == Via::Wgpu {
            let source = wgpu::ShaderSource::SpirV(words.into());
            let label = None;
            return device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        }
        crate::tools::assert_valid(&self.module, "vulkan1.3");
        self.close_gaps(&mut words);
        let mut names: Vec<_> = self.entries.values().collect();
        names.dedup();
        let entry = |name: &String| wgpu::PassthroughShaderEntryPoint {
            name: name.clone().into(),
            workgroup_size: (1, 1, 1),
        };
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            spirv: Some(words.into()),
            entry_points: names.into_iter().map(entry).collect(),
            ..Default::default()
        };
        // SAFETY: spirv-val has just passed the module.
        unsafe { device.create_shader_module_passthrough(descriptor) }
    }

    /// wgpu gives Vulkan the bindings of a group as 0, 1, 2 and so on, whatever their numbers.
    fn close_gaps(&self, words: &mut [u32]) {
        const DECORATE: u32 = 4 << 16 | 71;
        const BINDING: u32 = 33;
        const SET: u32 = 34;
        let (mut sets, mut bindings, mut at) = (BTreeMap::new(), Vec::new(), 5);
        while at < words.len() {
            match words[at..] {
                [DECORATE, id, SET, set, ..] => drop(sets.insert(id, set)),
                [DECORATE, id, BINDING, ..] => bindings.push((id, at + 3)),
                _ => {}
            }
            at += words[at] as usize >> 16;
        }
        for (id, at) in bindings {
            let slot = (sets[&id], words[at]);
            if self.resources.contains_key(&slot) {
                words[at] = self.resources.range((slot.0, 0)..slot).count() as u32;
            }
        }
    }
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

/// Opening a device takes longer than most tests. A test that fails drops it, since it may be lost.
static GPU: Mutex<Option<Gpu>> = Mutex::new(None);

/// Whether the adapter has `features`. Debian 12's lavapipe has no arrays of images.
pub fn supports(features: wgpu::Features) -> bool {
    let mut kept = GPU.lock().unwrap_or_else(PoisonError::into_inner);
    kept.get_or_insert_with(open)
        .device
        .features()
        .contains(features)
}

fn open() -> Gpu {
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

enum Object {
    Buffer(wgpu::Buffer),
    View(wgpu::TextureView),
    Views(Vec<wgpu::TextureView>),
    Sampler(wgpu::Sampler),
    Samplers(Vec<wgpu::Sampler>),
}

type Made = (wgpu::BindingType, Object);

impl Gpu {
    fn make(&self, resource: &Resource) -> Made {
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

    fn readback(&self, size: u64) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    fn finish(&self, encoder: wgpu::CommandEncoder, readback: &wgpu::Buffer) -> Vec<f32> {
        self.queue.submit([encoder.finish()]);
        readback.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        (self.device.poll(wgpu::PollType::wait_indefinitely())).unwrap();
        let words = crate::tools::words(&readback.get_mapped_range(..).unwrap());
        words.into_iter().map(f32::from_bits).collect()
    }
}

fn bind_group(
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

fn texture(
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

fn bytes(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|f| f.to_le_bytes()).collect()
}
