
impl EntryPoint {
    /// Dispatches enough workgroups to cover this many invocations.
    pub fn dispatch(&self, pass: &mut ::wgpu::ComputePass<'_>, invocations: [u32; 3]) {
        let [x, y, z] = self.workgroups(invocations);
        pass.dispatch_workgroups(x, y, z);
    }
}

/// An output's `Overrides::values`, as wgpu's `constants`.
pub fn wgpu_constants(values: &[SpecValue]) -> Vec<(&'static str, f64)> {
    values.iter().map(|it| (it.key, it.to_f64())).collect()
}

/// A render pass, a compute pass or a render bundle.
pub trait WgpuPass {
    #[doc(hidden)]
    // if immediates {
    fn write_immediates(&mut self, offset: u32, bytes: &[u8]);
    // }
    // unless immediates {
    fn write_immediates(&mut self, stages: ::wgpu::ShaderStages, offset: u32, bytes: &[u8]);
    // }
    // unless optional-bind-groups {
    #[doc(hidden)]
    // }
    // unless optional-bind-groups {
    fn bind(&mut self, index: u32, group: &::wgpu::BindGroup);
    // }
}

macro_rules! passes {
    ($($pass:ident $(with $stages:ident)?),*) => {$(
        impl WgpuPass for ::wgpu::$pass<'_> {
            // if immediates {
            fn write_immediates(&mut self, offset: u32, bytes: &[u8]) {
                self.set_immediates(offset, bytes);
            }
            // }
            // unless immediates {
            fn write_immediates(&mut self, _stages: ::wgpu::ShaderStages, offset: u32, bytes: &[u8]) {
                $(let $stages = _stages;)?
                self.set_push_constants($($stages,)? offset, bytes);
            }
            // }
            // unless optional-bind-groups {

            fn bind(&mut self, index: u32, group: &::wgpu::BindGroup) {
                self.set_bind_group(index, group, &[]);
            }
            // }
        }
    )*};
}

passes!(RenderPass with stages, RenderBundleEncoder with stages, ComputePass);
// unless immediates {

pub(super) fn wgpu_push_range(stages: ::wgpu::ShaderStages, size: u32) -> Vec<::wgpu::PushConstantRange> {
    Vec::from_iter((size > 0).then_some(::wgpu::PushConstantRange { stages, range: 0..size }))
}
// }
// unless optional-bind-groups {

fn empty_layout(device: &::wgpu::Device) -> ::wgpu::BindGroupLayout {
    device.create_bind_group_layout(&::wgpu::BindGroupLayoutDescriptor { label: Some("empty group"), entries: &[] })
}

/// Puts an empty layout in the place of each that is missing before the last.
pub(super) fn wgpu_fill_gaps(device: &::wgpu::Device, layouts: &[Option<&::wgpu::BindGroupLayout>]) -> Vec<::wgpu::BindGroupLayout> {
    let count = layouts.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    layouts[..count].iter().map(|it| it.cloned().unwrap_or_else(|| empty_layout(device))).collect()
}

pub(super) fn wgpu_bind_empty(device: &::wgpu::Device, pass: &mut impl WgpuPass, indices: &[u32]) {
    let layout = &empty_layout(device);
    let group = device.create_bind_group(&::wgpu::BindGroupDescriptor { label: Some("empty group"), layout, entries: &[] });
    indices.iter().for_each(|&index| pass.bind(index, &group));
}
// }

// unless live {
#[allow(unused_imports)]
pub use ::wgpu::{ComputePipeline, RenderPipeline};
// }
// if live {
/// A compute pipeline that follows the edits of its shader.
pub type ComputePipeline = LIVE::Pipeline<::wgpu::ComputePipeline>;
/// A render pipeline that follows the edits of its shader.
pub type RenderPipeline = LIVE::Pipeline<::wgpu::RenderPipeline>;
// }

/// What the stages of a pipeline have in common.
#[derive(Clone, Debug)]
pub(super) struct WgpuProgram {
    pub(super) device: ::wgpu::Device,
    pub(super) label: &'static str,
    pub(super) module: ::wgpu::ShaderModule,
    pub(super) layout: ::wgpu::PipelineLayout,
    pub(super) constants: Vec<(&'static str, f64)>,
    // if live {
    pub(super) output: usize,
    // }
}

impl WgpuProgram {
    fn options(&self) -> ::wgpu::PipelineCompilationOptions<'_> {
        ::wgpu::PipelineCompilationOptions { constants: &self.constants, ..Default::default() }
    }

    pub(super) fn compute(&self, entry: EntryPoint) -> ComputePipeline {
        // unless live {
        self.make_compute(entry)
        // }
        // if live {
        LIVE::track(self, move |program| program.make_compute(entry))
        // }
    }

    fn make_compute(&self, entry: EntryPoint) -> ::wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&::wgpu::ComputePipelineDescriptor {
            label: Some(self.label),
            layout: Some(&self.layout),
            module: &self.module,
            entry_point: Some(entry.name),
            compilation_options: self.options(),
            cache: None,
        })
    }

    pub(super) fn render(self, vertex: EntryPoint, buffers: VertexBuffers) -> RenderPipelineBuilder {
        self.draw(Geometry::Vertex(vertex, buffers))
    }

    pub(super) fn mesh(self, task: Option<EntryPoint>, mesh: EntryPoint) -> RenderPipelineBuilder {
        self.draw(Geometry::Mesh(task, mesh))
    }

    fn draw(self, geometry: Geometry) -> RenderPipelineBuilder {
        RenderPipelineBuilder {
            program: self,
            geometry,
            fragment: None,
            targets: Vec::new(),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview: None,
            cache: None,
        }
    }
}

// if optional-vertex-buffers {
type VertexBuffers = &'static [Option<::wgpu::VertexBufferLayout<'static>>];
// }
// unless optional-vertex-buffers {
type VertexBuffers = &'static [::wgpu::VertexBufferLayout<'static>];
// }

/// The stages that make the primitives.
#[derive(Clone, Copy, Debug)]
enum Geometry {
    Vertex(EntryPoint, VertexBuffers),
    /// A task stage, and a mesh stage.
    Mesh(Option<EntryPoint>, EntryPoint),
}

/// A render pipeline that lacks only what its shader cannot know. The defaults are wgpu's.
#[derive(Clone, Debug)]
#[must_use = "call `create` for the pipeline"]
pub struct RenderPipelineBuilder {
    program: WgpuProgram,
    geometry: Geometry,
    fragment: Option<EntryPoint>,
    targets: Vec<Option<::wgpu::ColorTargetState>>,
    primitive: ::wgpu::PrimitiveState,
    depth_stencil: Option<::wgpu::DepthStencilState>,
    multisample: ::wgpu::MultisampleState,
    multiview: Option<::core::num::NonZeroU32>,
    cache: Option<::wgpu::PipelineCache>,
}

impl RenderPipelineBuilder {
    /// `locations` ascend, and each has one of `targets`. `written` has a bit for each that is used.
    pub(super) fn fragment<T: Into<::wgpu::ColorTargetState>>(mut self, entry: impl Into<Option<EntryPoint>>, locations: &[usize], written: u64, targets: impl IntoIterator<Item = T>) -> Self {
        for (&location, target) in locations.iter().zip(targets).filter(|it| (written >> it.0) & 1 == 1) {
            self.targets.resize(location, None);
            self.targets.push(Some(target.into()));
        }
        Self { fragment: entry.into(), ..self }
    }

    /// Blends every target like this.
    pub fn blend(mut self, blend: ::wgpu::BlendState) -> Self {
        self.targets.iter_mut().flatten().for_each(|it| it.blend = Some(blend));
        self
    }

    /// How vertices make triangles, lines or points.
    pub fn topology(mut self, topology: ::wgpu::PrimitiveTopology) -> Self {
        self.primitive.topology = topology;
        self
    }

    /// The topology, culling and the rest.
    pub fn primitive(self, primitive: ::wgpu::PrimitiveState) -> Self {
        Self { primitive, ..self }
    }

    /// Tests and writes depth.
    pub fn depth(self, format: ::wgpu::TextureFormat, compare: ::wgpu::CompareFunction) -> Self {
        self.depth_stencil(::wgpu::DepthStencilState {
            format,
            // if optional-depth-test {
            depth_write_enabled: Some(true),
            depth_compare: Some(compare),
            // }
            // unless optional-depth-test {
            depth_write_enabled: true,
            depth_compare: compare,
            // }
            stencil: Default::default(),
            bias: Default::default(),
        })
    }

    /// Depth with a bias, a stencil or no writing.
    pub fn depth_stencil(self, state: ::wgpu::DepthStencilState) -> Self {
        Self { depth_stencil: Some(state), ..self }
    }

    /// The samples of each pixel.
    pub fn samples(mut self, count: u32) -> Self {
        self.multisample.count = count;
        self
    }

    /// The samples, their mask, and alpha to coverage.
    pub fn multisample(self, multisample: ::wgpu::MultisampleState) -> Self {
        Self { multisample, ..self }
    }

    // if multiview-mask {
    /// The layers that it draws to at once.
    pub fn multiview_mask(self, mask: u32) -> Self {
        Self { multiview: ::core::num::NonZeroU32::new(mask), ..self }
    }
    // }
    // unless multiview-mask {
    /// How many layers it draws to at once.
    pub fn multiview(self, layers: u32) -> Self {
        Self { multiview: ::core::num::NonZeroU32::new(layers), ..self }
    }
    // }

    /// The cache for the driver's work.
    pub fn cache(self, cache: &::wgpu::PipelineCache) -> Self {
        Self { cache: Some(cache.clone()), ..self }
    }

    /// Makes the pipeline.
    pub fn create(&self) -> RenderPipeline {
        // unless live {
        self.make(&self.program)
        // }
        // if live {
        let builder = self.clone();
        LIVE::track(&self.program, move |program| builder.make(program))
        // }
    }

    fn make(&self, program: &WgpuProgram) -> ::wgpu::RenderPipeline {
        let WgpuProgram { device, label, module, layout, .. } = program;
        let (label, layout, options) = (Some(*label), Some(layout), || program.options());
        let fragment = self.fragment.map(|entry| ::wgpu::FragmentState {
            module,
            entry_point: Some(entry.name),
            compilation_options: options(),
            targets: &self.targets,
        });
        let (primitive, multisample, multiview) = (self.primitive, self.multisample, self.multiview);
        let (depth_stencil, cache) = (self.depth_stencil.clone(), self.cache.as_ref());
        match self.geometry {
            Geometry::Vertex(entry, buffers) => device.create_render_pipeline(&::wgpu::RenderPipelineDescriptor {
                vertex: ::wgpu::VertexState { module, entry_point: Some(entry.name), compilation_options: options(), buffers },
                // if multiview-mask {
                multiview_mask: multiview,
                // }
                // unless multiview-mask {
                multiview,
                // }
                label, layout, fragment, primitive, depth_stencil, multisample, cache,
            }),
            Geometry::Mesh(task, mesh) => device.create_mesh_pipeline(&::wgpu::MeshPipelineDescriptor {
                task: task.map(|it| ::wgpu::TaskState { module, entry_point: Some(it.name), compilation_options: options() }),
                mesh: ::wgpu::MeshState { module, entry_point: Some(mesh.name), compilation_options: options() },
                label, layout, fragment, primitive, depth_stencil, multisample, multiview, cache,
            }),
        }
    }
}
