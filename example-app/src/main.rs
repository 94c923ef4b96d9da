//! Draws a mountain lake with wgpu, without a window: `example-app [OUT.png] [--no-shadows]`.
//!
//! With the feature `window`, the flag `--window` shows it, and reloads each shader that is saved.
//!
//! No binding number, vertex offset, entry-point name or shader constant is written here. All come
//! from `shaders`.

#![forbid(unsafe_code)]

mod gpu;
#[cfg(test)]
mod library_tests;
mod meshes;
mod scene;
#[cfg(feature = "window")]
mod window;

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

use std::process::ExitCode;

use example_app::{DRIVER_HELP, Result};

fn main() -> ExitCode {
    print_outputs();
    example_app::finish(pollster::block_on(run()))
}

async fn run() -> Result<()> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let Ok(adapter) = instance.request_adapter(&Default::default()).await else {
        // Linking, which is what this program shows, has worked all the same.
        println!("There is no graphics adapter, so nothing was drawn.\n{DRIVER_HELP}");
        return Ok(());
    };
    println!("Drawing on {}", adapter.get_info().name);
    let (device, queue) = adapter.request_device(&Default::default()).await?;
    let gpu = gpu::Gpu { device, queue };

    let shadows = std::env::args_os().all(|it| it != "--no-shadows");
    #[cfg(feature = "window")]
    if std::env::args_os().any(|it| it == "--window") {
        return window::show(instance, adapter, gpu, shadows);
    }
    let (format, usage) = (
        wgpu::TextureFormat::Rgba8UnormSrgb,
        wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
    );
    let picture = gpu.image(scene::SIZE, format, 1, usage);
    let encoder = scene::Scene::new(&gpu, format, shadows).record(&picture);
    gpu.read(encoder, &picture)?.save("example.png")
}

fn print_outputs() {
    macro_rules! outputs {
        ($($name:ident),*) => { [$((stringify!($name), shaders::$name::BINDINGS)),*] };
    }
    for (name, bindings) in outputs!(survey, sky, trees, post, terrain, water) {
        println!("Linked {name}");
        for resource in bindings {
            let (set, binding) = (resource.set, resource.binding);
            println!("  set {set}, binding {binding}: {}", resource.name);
        }
    }
}
