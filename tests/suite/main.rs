//! End-to-end tests.

mod bindings;
mod build;
mod cases;
mod link;
mod languages;
mod text;
mod toolkit;
mod generated;
mod reflection;
mod wgpu_target;
