//! The benchmarks: `cargo run -p spirv-link-tests --bin bench -- CORPUS [NAME...]`.
//!
//! CORPUS is the `shaders` folder of the repository SaschaWillems/Vulkan.

mod baseline;
mod clean_build;
mod glsl;
mod incremental;
mod link;
mod live;
mod size;
mod slang;
mod synthetic;
mod variants;

use std::process::ExitCode;

use spirv_link_tests::bench;
use spirv_link_tests::corpus::Task;

const BENCHMARKS: &[Task] = &[
    // One line for each benchmark.
    ("link-real", link::real),
    ("link-synthetic", link::synthetic),
    ("glsl", glsl::run),
    ("slang", slang::run),
    ("variants", variants::run),
    ("live", live::run),
    ("size", size::run),
    ("edits", incremental::edits),
    ("scaling", incremental::scaling),
    ("clean-build", clean_build::run),
    ("baseline", baseline::run),
];

fn main() -> ExitCode {
    bench::run_tasks("bench", BENCHMARKS)
}
