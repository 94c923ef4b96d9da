//! An app that imports from two published crates, with one manifest line for each package.

use std::path::Path;

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::{cargo, tools};

const MANIFEST: &str = r#"
target = "wgpu"

[packages]
random = { crate = "random_wgsl", root = "src/shaders" }
bevy_pbr = { root = "src" }
bevy_render = { root = "src" }
"#;

const SHADER: &str = "
import random::pcg_3u_3u;
import bevy_pbr::render::pbr_lighting::D_GGX;

@group(0) @binding(0) var<storage, read_write> results: array<f32, 4>;

@compute @workgroup_size(1) fn main() {
    results[0] = f32(pcg_3u_3u(vec3u()).x >> 24u);
    results[1] = round(D_GGX(1.0, 1.0) * 3.14159265);
}";

/// The first part of the hash of zeros.
fn expected_hash() -> u32 {
    let mix = |[x, y, z]: [u32; 3]| {
        [(x, y, z), (y, z, x), (z, x, y)].map(|(a, b, c)| a.wrapping_add(b.wrapping_mul(c)))
    };
    mix(mix([1013904223; 3]).map(|it| it ^ (it >> 16)))[0]
}

pub fn run(_: &Path) {
    let dependencies = "[dependencies]\nrandom_wgsl = '0.1.2'\nbevy_pbr = '0.20'\n[workspace]\n";
    let project = Project::new(&[
        ("Cargo.toml", &(cargo::package("game") + dependencies)),
        ("src/lib.rs", ""),
        ("spirv-link.toml", MANIFEST),
        ("shaders/main.wesl", SHADER),
    ]);
    let fetch = ["fetch", "--target", "host-tuple"];
    tools::run(&mut cargo::command(&project.dir(), &fetch)).ok();
    super::build(&project, "spirv-link.toml").unwrap();
    let expected = [(expected_hash() >> 24) as f32, 1.0];
    Run::built(&project, "main").expect(Via::Wgsl, &expected);
    println!("  both functions build, and give the right values");
}
