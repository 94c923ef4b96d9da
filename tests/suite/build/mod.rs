//! The build: manifest, discovery, cache, Cargo, shader crates and the watcher.

mod builder;
mod cache;
#[cfg(unix)]
mod cache_faults;
mod cargo;
mod check;
mod command;
mod crates;
mod discovery;
mod distribution;
#[cfg(unix)]
mod drivers;
#[cfg(unix)]
mod identity;
mod idle;
mod manifest;
mod optimize;
#[cfg(unix)]
mod staleness;
mod tables;
mod trees;
mod watch;

use spirv_link_build::Builder;
use spirv_link_tests::project::Project;
use spirv_link_tests::samples::{SCALE, scale, wgsl};
use spirv_link_tests::{gpu, tools};

pub(crate) const MANIFEST: &str = "spirv-link.toml";

/// The discovered outputs `a` and `b`, which use a library, and `c`, which does not.
pub(crate) fn three_shaders() -> Project {
    Project::new(&[
        ("shaders/a.wgsl", &wgsl(SCALE, "scale(1.0)")),
        ("shaders/b.wgsl", &wgsl(SCALE, "scale(2.0)")),
        ("shaders/c.wgsl", &wgsl("", "3.0")),
        ("shaders/lib/scale.wgsl", &scale("10.0")),
    ])
}

/// Builds `project` in this process, with a cache of its own.
fn builder(project: &Project) -> Builder {
    let builder = Builder::new().manifest(project.dir());
    builder
        .out_dir(project.out_dir())
        .cache_dir(project.beside("cache"))
}

/// Asserts that one of the sample shaders is valid, and computes `expected`.
#[track_caller]
pub(crate) fn assert_computes(module: &[u8], expected: f32) {
    tools::assert_valid(module, "vulkan1.2");
    gpu::Run::compute(module)
        .results(0, 0)
        .expect(gpu::Via::Vulkan, &[expected]);
}
