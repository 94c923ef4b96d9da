//! Shows the scene in a window, and draws it again whenever a shader is saved.

use std::sync::Arc;
use std::time::Duration;

use example_app::Result;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use crate::gpu::Gpu;
use crate::scene::{SIZE, Scene};
use crate::shaders::live::Watcher;

pub fn show(
    instance: wgpu::Instance,
    adapter: wgpu::Adapter,
    gpu: Gpu,
    has_shadows: bool,
) -> Result<()> {
    let mut viewer = Viewer {
        instance,
        adapter,
        gpu,
        has_shadows,
        watcher: Watcher::start(),
        view: None,
    };
    println!("Edit a file in shaders/ and save it.");
    EventLoop::new()?.run_app(&mut viewer)?;
    viewer.view.transpose().map(drop)
}

struct Viewer {
    instance: wgpu::Instance,
    adapter: wgpu::Adapter,
    gpu: Gpu,
    has_shadows: bool,
    watcher: Watcher,
    view: Option<Result<View>>,
}

struct View {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    scene: Scene,
}

impl Viewer {
    fn open(&self, events: &ActiveEventLoop) -> Result<View> {
        let size = winit::dpi::PhysicalSize::<u32>::from(SIZE);
        let attributes = Window::default_attributes()
            .with_title("Mountain lake")
            .with_inner_size(size);
        let window = Arc::new(events.create_window(attributes.with_resizable(false))?);
        let surface = self.instance.create_surface(window.clone())?;
        let config = surface.get_default_config(&self.adapter, size.width, size.height);
        let config = config.ok_or("the adapter cannot draw to a window")?;
        let scene = Scene::new(&self.gpu, config.format, self.has_shadows);
        Ok(View {
            window,
            surface,
            config,
            scene,
        })
    }
}

impl View {
    fn draw(&mut self, gpu: &Gpu) {
        use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
        let size = self.window.inner_size();
        (self.config.width, self.config.height) = (size.width.max(1), size.height.max(1));
        self.surface.configure(&gpu.device, &self.config);
        if let Success(frame) | Suboptimal(frame) = self.surface.get_current_texture() {
            let encoder = self
                .scene
                .record(&frame.texture.create_view(&Default::default()));
            gpu.queue.submit([encoder.finish()]);
            gpu.queue.present(frame);
        }
    }
}

impl ApplicationHandler for Viewer {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.view.insert(self.open(events)).is_err() {
            events.exit();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.view) {
            (WindowEvent::RedrawRequested, Some(Ok(view))) => view.draw(&self.gpu),
            (WindowEvent::CloseRequested, _) => events.exit(),
            _ => {}
        }
    }

    /// A game would poll once in every frame. This scene stands still, so it is drawn only after a change.
    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let update = self.watcher.poll();
        if let (Some(Ok(view)), false) = (&self.view, update.changed.is_empty()) {
            println!("Reloaded {:?}", update.changed);
            view.window.request_redraw();
        }
        events.set_control_flow(ControlFlow::wait_duration(Duration::from_millis(16)));
    }
}
