//! Each module uses the code that is generated for a manifest in `projects`.

#[cfg(feature = "vulkan")]
mod ash_gpu;
#[cfg(feature = "vulkan")]
mod on_ash;
#[cfg(feature = "vulkan")]
mod on_vulkano;
#[forbid(unsafe_code)]
mod on_wgpu;
#[forbid(unsafe_code)]
mod renderer;
#[forbid(unsafe_code)]
mod types;

#[cfg(feature = "vulkan")]
mod vulkan {
    include!(concat!(env!("OUT_DIR"), "/vulkan/shaders.rs"));
}
