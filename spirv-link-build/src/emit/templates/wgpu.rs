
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

/// What the stages of a pipeline have in common.
#[derive(Clone, Debug)]
pub(super) struct WgpuProgram {
    pub(super) device: ::wgpu::Device,
    pub(super) label: &'static str,
    pub(super) module: ::wgpu::ShaderModule,
    pub(super) layout: ::wgpu::PipelineLayout,
    pub(super) constants: Vec<(&'static str, f64)>,
}

impl WgpuProgram {
    fn options(&self) -> ::wgpu::PipelineCompilationOptions<'_> {
        ::wgpu::PipelineCompilationOptions { constants: &self.constants, ..Default::default() }
    }

    pub(super) fn compute(&self, entry: EntryPoint) -> ::wgpu::ComputePipeline {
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
        RenderPipelineBuilder {
            program: self,
            vertex,
            buffers,
            fragment: None,
            targets: Vec::new(),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        }
    }
}

type VertexBuffers = &'static [Option<::wgpu::VertexBufferLayout<'static>>];

/// A render pipeline that lacks only what its shader cannot know. The defaults are wgpu's.
#[derive(Clone, Debug)]
#[must_use = "call `create` for the pipeline"]
pub struct RenderPipelineBuilder {
    program: WgpuProgram,
    vertex: EntryPoint,
    buffers: VertexBuffers,
    fragment: Option<EntryPoint>,
    targets: Vec<Option<::wgpu::ColorTargetState>>,
    primitive: ::wgpu::PrimitiveState,
    depth_stencil: Option<::wgpu::DepthStencilState>,
    multisample: ::wgpu::MultisampleState,
    multiview_mask: Option<::core::num::NonZeroU32>,
    cache: Option<::wgpu::PipelineCache>,
}

impl RenderPipelineBuilder {
    /// `locations` ascend, and each has one of `targets`.
    pub(super) fn fragment<T: Into<::wgpu::ColorTargetState>>(mut self, entry: EntryPoint, locations: &[usize], targets: impl IntoIterator<Item = T>) -> Self {
        for (&location, target) in locations.iter().zip(targets) {
            self.targets.resize(location, None);
            self.targets.push(Some(target.into()));
        }
        Self { fragment: Some(entry), ..self }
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
            depth_write_enabled: Some(true),
            depth_compare: Some(compare),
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

    /// The layers that it draws to at once.
    pub fn multiview_mask(self, mask: u32) -> Self {
        Self { multiview_mask: ::core::num::NonZeroU32::new(mask), ..self }
    }

    /// The cache for the driver's work.
    pub fn cache(self, cache: &::wgpu::PipelineCache) -> Self {
        Self { cache: Some(cache.clone()), ..self }
    }

    /// Makes the pipeline.
    pub fn create(&self) -> ::wgpu::RenderPipeline {
        let WgpuProgram { device, label, module, layout, .. } = &self.program;
        device.create_render_pipeline(&::wgpu::RenderPipelineDescriptor {
            label: Some(label),
            layout: Some(layout),
            vertex: ::wgpu::VertexState {
                module,
                entry_point: Some(self.vertex.name),
                compilation_options: self.program.options(),
                buffers: self.buffers,
            },
            fragment: self.fragment.map(|entry| ::wgpu::FragmentState {
                module,
                entry_point: Some(entry.name),
                compilation_options: self.program.options(),
                targets: &self.targets,
            }),
            primitive: self.primitive,
            depth_stencil: self.depth_stencil.clone(),
            multisample: self.multisample,
            multiview_mask: self.multiview_mask,
            cache: self.cache.as_ref(),
        })
    }
}
