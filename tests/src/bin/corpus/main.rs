//! Checks on real shaders: `cargo run -p spirv-link-tests --bin corpus -- CORPUS [NAME...]`.
//!
//! CORPUS is the `shaders` folder of the repository SaschaWillems/Vulkan.

mod link;
mod glsl;
mod text;

use std::process::ExitCode;

use spirv_link_tests::corpus::{self, Task};

const CHECKS: &[Task] = &[
    // One line for each check.
    ("link", link::run),
    ("shift", link::shift),
    ("glsl", glsl::run),
    ("text", text::run),
];

fn main() -> ExitCode {
    corpus::run_tasks("corpus", CHECKS)
}
