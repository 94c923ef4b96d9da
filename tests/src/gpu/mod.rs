//! Runs a module on the first Vulkan adapter, since a valid module can still compute nonsense.
//!
//! `WGPU_ADAPTER_NAME` picks another adapter.

mod device;

use std::collections::BTreeMap;
use std::sync::PoisonError;

pub use device::supports;
use device::{GPU, Gpu, Object, bind_group, bytes, open, texture};
use serde::Deserialize;
use serde_json::Value;

use crate::project::Project;

/// The one texel of every image that [`Run::described`] binds: 1.0, 0.2, 0.4, 1.0.
pub const TEXEL: [u8; 4] = [255, 51, 102, 255];
/// The length of the buffers that are not given contents.
const BUFFER_FLOATS: usize = 256;

/// How the module reaches the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    /// Through naga's SPIR-V reader, as wgpu loads any blob.
    Spirv,
    /// As the WGSL that was built beside it.
    Wgsl,
    /// Each way in which wgpu may be given it. They must compute the same.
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
    wgsl: Option<String>,
    /// The output's value in `report.json`.
    described: Value,
    /// Entry-point names by stage, as `report.json` spells stages.
    entries: BTreeMap<String, String>,
    resources: BTreeMap<(u32, u32), Resource>,
    slots: BTreeMap<String, (u32, u32)>,
    push_constants: Vec<f32>,
    constants: Vec<(u32, f64)>,
}

impl Run {
    /// The compute entry point `main`, with nothing bound.
    pub fn compute(module: &[u8]) -> Self {
        Self {
            module: module.to_vec(),
            wgsl: None,
            described: Value::Null,
            entries: [("compute".into(), "main".into())].into(),
            resources: BTreeMap::new(),
            slots: BTreeMap::new(),
            push_constants: Vec::new(),
            constants: Vec::new(),
        }
    }

    /// The same for a WGSL text, which runs with [`Via::Wgsl`].
    pub fn wgsl(text: &str) -> Self {
        Self {
            wgsl: Some(text.into()),
            ..Self::compute(&[])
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
        let described = project.report()["outputs"][output].take();
        let module = match described["forms"]["spirv"] == false {
            true => Vec::new(),
            false => project.output(output),
        };
        let run = Self::described(&module, &described);
        let wgsl = (described["forms"]["wgsl"] == true).then(|| project.wgsl(output));
        Self {
            wgsl,
            described,
            ..run
        }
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

    /// Sets a specialization constant.
    pub fn specialize(mut self, id: u32, value: f64) -> Self {
        self.constants.push((id, value));
        self
    }

    /// wgpu passes no constants with unchanged code, so this sets them as a driver would.
    fn specialized_module(&self) -> Vec<u8> {
        if self.constants.is_empty() {
            return self.module.clone();
        }
        let listed = self.described["spec_constants"].as_array().unwrap();
        let values = self.constants.iter().map(|&(id, value)| {
            match listed.iter().find(|it| it["id"] == id).unwrap()["scalar"] == "bool" {
                true => format!("{id}:{} ", value != 0.0),
                false => format!("{id}:{value} "),
            }
        });
        let values = String::from_iter(values);
        let arguments = [
            "--skip-validation",
            "--set-spec-const-default-value",
            &values,
            "-",
            "-o",
            "-",
        ];
        crate::tools::tool("spirv-opt", &arguments, &self.module)
            .ok()
            .stdout
    }

    /// Asserts how [`Self::floats`] starts, to within 0.001 or one part in a million.
    #[track_caller]
    pub fn expect(&self, via: Via, expected: &[f32]) {
        let floats = self.floats(via);
        let got = &floats[..expected.len()];
        let same = are_close(got, expected);
        assert!(same, "{via:?} computed {got:?}, expected {expected:?}");
    }

    /// The whole first writable storage buffer after a dispatch, or the pixel after a draw.
    pub fn floats(&self, via: Via) -> Vec<f32> {
        if via == Via::Wgpu {
            // With WGSL beside it, `because` says that wgpu would refuse or misread the SPIR-V.
            if self.wgsl.is_some() && self.described["forms"]["because"].is_string() {
                return self.floats(Via::Wgsl);
            }
            let floats = self.floats(Via::Spirv);
            if self.wgsl.is_some() {
                let other = self.floats(Via::Wgsl);
                assert!(
                    are_close(&floats, &other),
                    "SPIR-V computed {floats:?}, and WGSL {other:?}"
                );
            }
            return floats;
        }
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
        let key = |id: u32| {
            self.wgsl_name(via, "spec_constants", |it| it["id"] == id)
                .map_or(id.to_string(), String::from)
        };
        let passed = self.constants.iter().filter(|_| via != Via::Vulkan);
        let keys = Vec::from_iter(passed.map(|it| key(it.0)));
        let constants = Vec::from_iter(
            keys.iter()
                .zip(&self.constants)
                .map(|(key, it)| (&**key, it.1)),
        );
        let entry = |stage: &str| {
            let name = self.entries[stage].as_str();
            self.wgsl_name(via, "entry_points", |it| {
                it["stage"] == stage && it["name"] == name
            })
            .or(Some(name))
        };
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
        if compute.is_some() {
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&layout),
                module: &module,
                entry_point: entry("compute"),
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
                entry_point: entry("vertex"),
                compilation_options: compilation_options.clone(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: entry("fragment"),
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

    /// What WGSL calls an item of one of the report's lists, if it is what runs and has its own name.
    fn wgsl_name(&self, via: Via, list: &str, is_it: impl Fn(&Value) -> bool) -> Option<&str> {
        let list = self.described[list]
            .as_array()
            .filter(|_| via == Via::Wgsl)?;
        list.iter().find(|it| is_it(it))?["wgsl_name"].as_str()
    }

    fn load(&self, device: &wgpu::Device, via: Via) -> wgpu::ShaderModule {
        let mut words = crate::tools::words(&match via {
            Via::Vulkan => self.specialized_module(),
            _ => self.module.clone(),
        });
        if via != Via::Vulkan {
            let source = match via {
                Via::Wgsl => wgpu::ShaderSource::Wgsl(
                    self.wgsl.as_deref().expect("the output has no WGSL").into(),
                ),
                _ => wgpu::ShaderSource::SpirV(words.into()),
            };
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

fn are_close(got: &[f32], expected: &[f32]) -> bool {
    let close = |(a, b): (&f32, &f32)| {
        a.to_bits() == b.to_bits() || (a - b).abs() <= f32::max(1e-3, b.abs() * 1e-6)
    };
    got.iter().zip(expected).all(close)
}
