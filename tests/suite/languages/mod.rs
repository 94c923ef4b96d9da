//! GLSL, WGSL and other compilers' inputs, built by the command and run where values matter.

#[cfg(all(unix, not(feature = "bundled-glslang")))]
mod batches;
mod calls;
mod compilers;
mod defines;
mod directives;
mod encodings;
mod errors;
mod excerpts;
mod given_modules;
mod growth;
mod header_variables;
mod imports;
mod includes;
mod initialisers;
mod modules;
mod overloads;
mod overrides;
mod programs;
mod resources;
mod slang;
mod stage_features;
mod stages;
mod wgsl;

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

const MANIFEST: &str = "spirv-link.toml";

/// A GLSL compute shader whose `body` leaves its results in `v`. `declarations` start on line 2.
fn comp(declarations: &str, body: &str) -> String {
    format!(
        "#version 450\n{declarations}\nlayout(binding = 0) buffer Results {{ float v[16]; }};\n\
         void main() {{ {body} }}\n"
    )
}

/// The same in WGSL. `declarations` start on line 1.
fn wgsl(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\n@group(0) @binding(0) var<storage, read_write> v: array<f32, 16>;\n\
         @compute @workgroup_size(1) fn main() {{ {body} }}\n"
    )
}

/// A GLSL library. `code` starts on line 2.
fn lib(code: &str) -> String {
    format!("#version 450\n{code}\n")
}

/// A project whose output `main` links all of `files` but the headers, which end in `.h`.
fn project(files: &[(&str, &str)]) -> Project {
    configured("", "", files)
}

/// The same, with `top` and `table` as further lines of the manifest and of `[link.main]`.
fn configured(top: &str, table: &str, files: &[(&str, &str)]) -> Project {
    let names = files.iter().map(|&(name, _)| name);
    let inputs: Vec<&str> = names.filter(|name| !name.ends_with(".h")).collect();
    let inputs = serde_json::to_string(&inputs).unwrap();
    let project = Project::new(files);
    let manifest = format!("root = \".\"\n{top}\n[link.main]\ninputs = {inputs}\n{table}\n");
    project.write(MANIFEST, manifest);
    project
}

fn set_target(project: &Project, target: &str) {
    let manifest = String::from_utf8(project.read(MANIFEST)).unwrap();
    let rest = manifest.lines().filter(|line| !line.starts_with("target"));
    let rest: Vec<&str> = rest.collect();
    let manifest = format!("target = \"{target}\"\n{}", rest.join("\n"));
    project.write(MANIFEST, manifest);
}

/// Builds for the default target, and gives the valid output `main` as text.
#[track_caller]
fn builds(project: &Project) -> String {
    project.build().ok();
    let module = project.output("main");
    tools::assert_valid(&module, "vulkan1.2");
    tools::disassemble(&module)
}

/// Builds for the default target, and runs the output `main` on Vulkan.
#[track_caller]
fn computes(project: &Project, expected: &[f32]) {
    builds(project);
    Run::built(project, "main").expect(Via::Vulkan, expected);
}

/// [`computes`], and then the same for the `wgpu` target.
#[track_caller]
fn computes_everywhere(project: &Project, expected: &[f32]) {
    computes(project, expected);
    set_target(project, "wgpu");
    builds(project);
    Run::built(project, "main").expect(Via::Wgpu, expected);
}
