//! Checks on public WGSL: `cargo run -p spirv-link-tests --bin wgsl -- FOLDER [NAME...]`.
//!
//! FOLDER is a checkout of gfx-rs/wgpu, or any other. Each file in it is built alone.

mod files;
mod pipelines;

use std::process::ExitCode;

use spirv_link_tests::corpus;

fn main() -> ExitCode {
    corpus::run_tasks(
        "wgsl",
        &[("files", files::run), ("pipelines", pipelines::run)],
    )
}
