//! Checks on real shaders: `cargo run -p spirv-link-tests --bin corpus -- CORPUS [NAME...]`.
//!
//! CORPUS is the `shaders` folder of the repository SaschaWillems/Vulkan.

mod glsl;
mod link;
mod reflection;
mod slang;
mod text;
mod wgpu;
mod wgsl;

use std::process::ExitCode;

use spirv_link_tests::corpus::{self, Task};

const CHECKS: &[Task] = &[
    // One line for each check.
    ("link", link::run),
    ("shift", link::shift),
    ("glsl", glsl::run),
    ("slang", slang::run),
    ("reflection", reflection::run),
    ("text", text::run),
    ("wgpu", wgpu::run),
    ("wgsl", wgsl::run),
];

fn main() -> ExitCode {
    corpus::run_tasks("corpus", CHECKS)
}
