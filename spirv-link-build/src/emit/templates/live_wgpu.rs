
/// A pipeline that is made again when its shader is reloaded. It dereferences to wgpu's own.
pub struct Pipeline<T>(::std::sync::Arc<Tracked<T>>);

struct Tracked<T> {
    program: super::WgpuProgram,
    make: Box<dyn Fn(&super::WgpuProgram) -> T + Send + Sync>,
    first: Version<T>,
}

/// A pass may still borrow an earlier version, so each stays until the pipeline is dropped.
struct Version<T> {
    pipeline: T,
    next: ::std::sync::OnceLock<Box<Self>>,
}

impl<T> Version<T> {
    fn newest(&self) -> &Self {
        ::std::iter::successors(Some(self), |it| it.next.get().map(|it| &**it)).last().unwrap_or(self)
    }
}

impl<T> ::core::ops::Deref for Pipeline<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.first.newest().pipeline
    }
}

impl<T> Clone for Pipeline<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ::core::fmt::Debug> ::core::fmt::Debug for Pipeline<T> {
    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
        (**self).fmt(f)
    }
}

trait Remake: Send + Sync {
    /// Makes the pipeline with `code`, and returns the step that puts it into use.
    fn remake(&self, code: &Code) -> Result<Box<dyn FnOnce() + '_>, String>;
}

impl<T: Send + Sync> Remake for Tracked<T> {
    fn remake(&self, code: &Code) -> Result<Box<dyn FnOnce() + '_>, String> {
        let device = &self.program.device;
        // if error-scope-guards {
        let scope = device.push_error_scope(::wgpu::ErrorFilter::Validation);
        let pipeline = (self.make)(&with_code(&self.program, code));
        let error = ::core::pin::pin!(scope.pop());
        // }
        // unless error-scope-guards {
        device.push_error_scope(::wgpu::ErrorFilter::Validation);
        let pipeline = (self.make)(&with_code(&self.program, code));
        let error = ::core::pin::pin!(device.pop_error_scope());
        // }
        // Outside the web, wgpu knows its errors at once.
        match ::core::future::Future::poll(error, &mut ::core::task::Context::from_waker(::core::task::Waker::noop())) {
            ::core::task::Poll::Ready(Some(error)) => Err(error.to_string()),
            _ => Ok(Box::new(move || _ = self.first.newest().next.set(Box::new(Version { pipeline, next: Default::default() })))),
        }
    }
}

/// Each pipeline, with the position of its output in `NAMES`.
static PIPELINES: Mutex<Vec<(usize, ::std::sync::Weak<dyn Remake>)>> = Mutex::new(Vec::new());

/// Makes a pipeline with `make`, now and after each reload.
pub(super) fn track<T: Send + Sync + 'static>(program: &super::WgpuProgram, make: impl Fn(&super::WgpuProgram) -> T + Send + Sync + 'static) -> Pipeline<T> {
    let pipeline = code(program.output).map_or_else(|| make(program), |it| make(&with_code(program, it)));
    let first = Version { pipeline, next: Default::default() };
    let tracked = ::std::sync::Arc::new(Tracked { program: program.clone(), make: Box::new(make), first });
    let mut all = lock(&PIPELINES);
    all.retain(|it| it.1.strong_count() > 0);
    all.push((program.output, ::std::sync::Arc::<Tracked<T>>::downgrade(&tracked)));
    Pipeline(tracked)
}

fn with_code(program: &super::WgpuProgram, code: &Code) -> super::WgpuProgram {
    let source = match code.loads_wgsl {
        // if loads-wgsl {
        true => ::wgpu::ShaderSource::Wgsl(code.wgsl.as_str().into()),
        // }
        // if loads-spirv {
        false => ::wgpu::ShaderSource::SpirV(code.words.as_slice().into()),
        // }
        #[allow(unreachable_patterns)]
        _ => unreachable!("the watcher holds back an output that changes its form"),
    };
    let mut program = program.clone();
    program.module = program.device.create_shader_module(::wgpu::ShaderModuleDescriptor { label: Some(program.label), source });
    // wgpu refuses a value for an override that the shader no longer has.
    program.constants.retain(|constant| code.override_keys.split(' ').any(|it| it == constant.0));
    program
}

/// Either all pipelines of the output get the new code, or none does.
fn remake_pipelines(output: usize, code: &Code) -> Result<(), String> {
    let pipelines = Vec::from_iter(lock(&PIPELINES).iter().filter(|it| it.0 == output).filter_map(|it| it.1.upgrade()));
    let steps = pipelines.iter().map(|it| it.remake(code)).collect::<Result<Vec<_>, _>>()?;
    steps.into_iter().for_each(|put_into_use| put_into_use());
    Ok(())
}
