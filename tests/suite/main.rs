//! End-to-end tests.

mod bindings;
mod build;
mod cases;
mod generated;
mod languages;
mod layers;
mod link;
mod manual;
mod reflection;
mod text;
mod toolkit;
mod wgpu_target;
#[cfg(feature = "wine")]
mod windows;
