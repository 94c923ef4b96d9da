//! Checks and benchmarks on public WESL: `cargo run -p spirv-link-tests --bin wesl -- FOLDER [NAME...]`.
//!
//! FOLDER holds checkouts named `wesl-testsuite`, `bevy-wgsl` and `wesl-rs`.

mod bevy;
mod suite;

use std::process::ExitCode;

use spirv_link_tests::bench;

fn main() -> ExitCode {
    bench::run_tasks("wesl", &[("suite", suite::run), ("bevy", bevy::run)])
}
