//! Draws a mountain lake with wgpu, without a window: `example-app [OUT.png]`.
//!
//! No binding number, layout or buffer struct is written here. All come from `shaders`.

#![forbid(unsafe_code)]

mod canvas;
mod scene;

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

    let canvas = canvas::Canvas::new(&device, 1280, 560);
    let mut encoder = device.create_command_encoder(&Default::default());
    scene::record(&device, &canvas, &mut encoder);
    canvas.read(&device, &queue, encoder)?.save("example.png")
}

fn print_outputs() {
    macro_rules! outputs {
        ($($name:ident),*) => {
            [$((stringify!($name), shaders::$name::bytes(), shaders::$name::BINDINGS)),*]
        };
    }
    for (name, blob, bindings) in outputs!(survey, sky, terrain, water) {
        println!("Linked {name}: {} bytes of SPIR-V", blob.len());
        for resource in bindings {
            let (set, binding) = (resource.set, resource.binding);
            println!("  set {set}, binding {binding}: {}", resource.name);
        }
    }
}
