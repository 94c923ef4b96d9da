
use super::ShaderData;
use ::std::collections::HashMap;
use ::std::sync::{Arc, Mutex, OnceLock};
use ::wgpu::util::DeviceExt;

/// The WGSL that calls each function, with a zero byte after each.
static SHADERS: &str = include_str!(".spirv-link/tests.txt");

/// The workgroup size of each of those shaders.
const WORKGROUP_SIZE: usize = 64;

/// Runs shader functions. Any of wgpu's adapters serves, even a software one such as lavapipe.
#[derive(Clone, Debug)]
pub struct Device {
    /// With this a test makes the textures and the samplers that a function reads.
    pub device: ::wgpu::Device,
    /// The queue of that device.
    pub queue: ::wgpu::Queue,
    overrides: HashMap<String, f64>,
    /// These are keyed by the position of the shader.
    pipelines: Arc<Mutex<HashMap<usize, ::wgpu::ComputePipeline>>>,
}

impl Device {
    /// Opens the default adapter once for all tests. Panics if the machine has none.
    pub fn new() -> Self {
        static SHARED: OnceLock<Result<Device, String>> = OnceLock::new();
        let open = || {
            let adapter = block_on(::wgpu::Instance::default().request_adapter(&Default::default())).map_err(|it| it.to_string())?;
            let wanted = ::wgpu::DeviceDescriptor { required_features: FEATURES & adapter.features(), required_limits: adapter.limits(), ..Default::default() };
            let (device, queue) = block_on(adapter.request_device(&wanted)).map_err(|it| it.to_string())?;
            Ok(Self::on(device, queue))
        };
        SHARED.get_or_init(open).clone().unwrap_or_else(|cause| {
            panic!("there is no device to run shader functions on: {cause}\nA software driver is enough. On Debian and Ubuntu, install mesa-vulkan-drivers and libvulkan1.")
        })
    }

    /// Uses a device that the test has opened itself.
    pub fn on(device: ::wgpu::Device, queue: ::wgpu::Queue) -> Self {
        Self { device, queue, overrides: HashMap::new(), pipelines: Arc::default() }
    }

    /// Gives a value to an override or a specialization constant, for each function that reads it.
    #[must_use]
    pub fn with_override(mut self, name: &str, value: f64) -> Self {
        assert!(OVERRIDES.contains(&name), "no tested function reads an override named `{name}`; they read {OVERRIDES:?}");
        self.overrides.insert(name.into(), value);
        Self { pipelines: Arc::default(), ..self }
    }

    fn pipeline(&self, function: &Function) -> ::wgpu::ComputePipeline {
        if let Some(made) = self.pipelines.lock().unwrap().get(&function.shader) {
            return made.clone();
        }
        let constants = Vec::from_iter(function.overrides.iter().filter_map(|&(name, key, is_required)| {
            let value = self.overrides.get(name);
            assert!(value.is_some() || !is_required, "`{}` reads `{name}`, which has no default; give it one with `with_override`", function.name);
            Some((key, *value?))
        }));
        let (label, text) = (Some(function.name), SHADERS.split('\0').nth(function.shader).unwrap());
        let module = &self.device.create_shader_module(::wgpu::ShaderModuleDescriptor { label, source: ::wgpu::ShaderSource::Wgsl(text.into()) });
        let compilation_options = ::wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let made = self.device.create_compute_pipeline(&::wgpu::ComputePipelineDescriptor { label, layout: None, module, entry_point: None, compilation_options, cache: None });
        self.pipelines.lock().unwrap().insert(function.shader, made.clone());
        made
    }

    fn upload(&self, contents: &[u8]) -> ::wgpu::Buffer {
        let usage = ::wgpu::BufferUsages::STORAGE | ::wgpu::BufferUsages::UNIFORM | ::wgpu::BufferUsages::COPY_SRC;
        self.device.create_buffer_init(&::wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    fn download(&self, buffer: &::wgpu::Buffer) -> Vec<u8> {
        let (sender, receiver) = ::std::sync::mpsc::channel();
        ::wgpu::util::DownloadBuffer::read_buffer(&self.device, &self.queue, &buffer.slice(..), move |read| _ = sender.send(read.map(|it| it.to_vec())));
        self.device.poll(::wgpu::PollType::wait_indefinitely()).expect("the device did not finish");
        receiver.recv().expect("the device was lost").expect("the results cannot be read")
    }

    /// `write` puts an input into the bytes of its call, and `read` takes the output from there.
    fn run<I, O>(&self, function: &Function, inputs: &[I], write: impl Fn(&I, &mut [u8]), read: impl Fn(&[u8]) -> O, resources: Vec<(u32, Resource<'_>)>) -> Vec<O> {
        let (pipeline, limits) = (self.pipeline(function), self.device.limits());
        let room = (limits.max_storage_buffer_binding_size as u64).min(limits.max_buffer_size) as usize / function.stride;
        let most = room.min(limits.max_compute_workgroups_per_dimension as usize * WORKGROUP_SIZE);
        let buffers = HashMap::<u32, _>::from_iter(resources.iter().filter_map(|(binding, resource)| match resource {
            Resource::Buffer(bytes, _) => Some((*binding, self.upload(bytes))),
            _ => None,
        }));
        let mut outputs = Vec::with_capacity(inputs.len());
        for inputs in inputs.chunks(most.max(1)) {
            let mut bytes = vec![0; inputs.len() * function.stride];
            inputs.iter().zip(bytes.chunks_mut(function.stride)).for_each(|(input, bytes)| write(input, bytes));
            let calls = self.upload(&bytes);
            let others = resources.iter().map(|(binding, resource)| match resource {
                Resource::Buffer(..) => (*binding, buffers[binding].as_entire_binding()),
                Resource::Texture(view) => (*binding, ::wgpu::BindingResource::TextureView(view)),
                Resource::Sampler(sampler) => (*binding, ::wgpu::BindingResource::Sampler(sampler)),
            });
            let entries = others.chain([(function.binding, calls.as_entire_binding())]);
            let entries = &Vec::from_iter(entries.map(|(binding, resource)| ::wgpu::BindGroupEntry { binding, resource }));
            let group = self.device.create_bind_group(&::wgpu::BindGroupDescriptor { label: Some(function.name), layout: &pipeline.get_bind_group_layout(0), entries });
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(inputs.len().div_ceil(WORKGROUP_SIZE) as u32, 1, 1);
            drop(pass);
            self.queue.submit([encoder.finish()]);
            outputs.extend(self.download(&calls).chunks_exact(function.stride).map(&read).take(inputs.len()));
        }
        for (binding, resource) in resources {
            if let Resource::Buffer(_, Some(read_back)) = resource {
                read_back(&self.download(&buffers[&binding]));
            }
        }
        outputs
    }
}

/// Outside the web, wgpu's futures are ready at once.
fn block_on<T>(future: impl ::core::future::Future<Output = T>) -> T {
    let mut future = ::core::pin::pin!(future);
    loop {
        match future.as_mut().poll(&mut ::core::task::Context::from_waker(::core::task::Waker::noop())) {
            ::core::task::Poll::Ready(value) => return value,
            ::core::task::Poll::Pending => ::std::thread::yield_now(),
        }
    }
}

struct Function {
    name: &'static str,
    /// Its position in `SHADERS`.
    shader: usize,
    /// The binding of the buffer that holds the calls, and the size of one call in it.
    binding: u32,
    stride: usize,
    /// The name and the key of each, and whether it lacks a default.
    overrides: &'static [(&'static str, &'static str, bool)],
}

enum Resource<'a> {
    /// The contents, and what takes them back if the function may write them.
    Buffer(Vec<u8>, Option<Box<dyn FnOnce(&[u8]) + 'a>>),
    Texture(&'a ::wgpu::TextureView),
    Sampler(&'a ::wgpu::Sampler),
}

/// Lays out a block that may end in an array, which starts at `offset`.
fn block_bytes(head: &impl ShaderData, items: &[impl ShaderData], [offset, stride, least_size]: [usize; 3]) -> Vec<u8> {
    let mut bytes = vec![0; least_size.max(offset + items.len() * stride).max(::core::mem::size_of_val(head))];
    head.write_to(&mut bytes);
    items.iter().enumerate().for_each(|(at, item)| item.write_to(&mut bytes[offset + at * stride..]));
    bytes
}

impl<'a> Resource<'a> {
    fn read(head: &impl ShaderData, items: &[impl ShaderData], layout: [usize; 3]) -> Self {
        Self::Buffer(block_bytes(head, items, layout), None)
    }

    fn written(head: &'a mut impl ShaderData, items: &'a mut [impl ShaderData], layout @ [offset, stride, _]: [usize; 3]) -> Self {
        let bytes = block_bytes(head, items, layout);
        Self::Buffer(bytes, Some(Box::new(move |bytes| {
            head.read_in_place(bytes);
            items.iter_mut().enumerate().for_each(|(at, item)| item.read_in_place(&bytes[offset + at * stride..]));
        })))
    }
}
