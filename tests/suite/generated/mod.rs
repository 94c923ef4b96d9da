//! `shaders.rs`: each program of `tests/fixtures/generated` must compile under clippy, and pass.

mod constants;
mod layouts;
mod libraries;
mod limits;
mod live;
mod permutations;
mod pipelines;
mod sharing;
mod testing;
mod versions;
mod vertex;
mod vulkan_engines;

use spirv_link_tests::project::{Project, checkout};
use spirv_link_tests::rustc::compile_and_run;
use spirv_link_tests::tools;

fn fixture(name: &str) -> Project {
    Project::copy_of(&checkout().join("tests/fixtures/generated").join(name))
}

#[track_caller]
fn generated(project: &Project) -> String {
    project.build().ok();
    String::from_utf8(project.read(project.out_dir().join("shaders.rs"))).unwrap()
}

/// Runs `body` beside the generated code, which is in scope.
#[track_caller]
fn runs(project: &Project, body: &str, crates: &[&str]) {
    let shaders = r#"mod shaders { include!(concat!(env!("OUT_DIR"), "/shaders.rs")); }"#;
    project.write(
        "main.rs",
        format!("//! A test.\n{shaders}\nuse shaders::*;\nfn main() {{ {body} }}"),
    );
    compile_and_run(project, "2021", crates);
}

/// A project of a manifest, and of files in `shaders`.
fn project(manifest: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[("spirv-link.toml", manifest)]);
    files
        .iter()
        .for_each(|(name, text)| project.write(format!("shaders/{name}"), text));
    project
}

fn kernel(declarations: &str, body: &str) -> String {
    format!("{declarations}\n@compute @workgroup_size(1) fn main() {{ {body} }}")
}

const WGPU: &str = "target = 'wgpu'\ngenerate.wgpu = true\n";

#[test]
fn awkward_names_become_identifiers_and_literals() {
    let project = fixture("names");
    let source = String::from_utf8(project.read("nameless.comp")).unwrap();
    project.write("nameless.spv", tools::glslang(&source, "comp", &["-g0"]));
    for edition in ["2021", "2024"] {
        compile_and_run(&project, edition, &["wgpu", "ash"]);
    }
}

#[test]
fn a_shader_reads_what_the_structs_hold_through_wgpu() {
    let project = fixture("wgpu");
    compile_and_run(&project, "2024", &["wgpu", "pollster"]);
    assert_eq!(
        generated(&project).matches("ShaderSource::SpirV").count(),
        1
    );
    project.edit(
        "spirv-link.toml",
        "[link.points]\ninputs = [\"points.vert\"]",
        "",
    );
    project.edit(
        "main.rs",
        "shaders::points::wgpu::create_shader_module(&device);",
        "",
    );
    project.edit(
        "spirv-link.toml",
        "wgpu = true",
        "wgpu = true\nwgpu-source = 'wgsl'",
    );
    compile_and_run(&project, "2024", &["wgpu", "pollster"]);
    assert!(!generated(&project).contains("ShaderSource::SpirV"));
}

#[test]
fn vulkan_gets_the_right_layouts() {
    compile_and_run(&fixture("vulkan"), "2024", &["ash"]);
}

#[test]
fn plain_code_needs_no_crate_and_warns_of_nothing_unused() {
    let main = r#"//! Uses nothing.
        mod shaders { include!(concat!(env!("OUT_DIR"), "/shaders.rs")); }
        fn main() {}"#;
    let project = fixture("vulkan");
    project.edit("spirv-link.toml", "ash = true", "");
    project.write("main.rs", main);
    compile_and_run(&project, "2018", &[]);
}

#[test]
fn structs_of_one_name_that_differ_are_two_types() {
    let project = fixture("vulkan");
    project.edit("rays.rgen", "mat4 view;", "mat4 view; float zoom;");
    let text = generated(&project);
    assert!(text.contains("types::{Camera,"));
    assert!(text.contains("RaysCamera as Camera"));
}

#[test]
fn an_override_that_has_no_effect_is_an_error_at_its_line() {
    let old = "camera = { dynamic-offset = true }";
    for (new, words) in [
        (
            "camra = { dynamic-offset = true }",
            "did you mean `camera`?",
        ),
        ("camera = { filtering = false }", "only to a sampled image"),
        ("nearest = { dynamic-offset = true }", "only to a buffer"),
        ("camera = { count = 4 }", "without a length"),
        ("volumes = { count = 0 }", "at least 1"),
    ] {
        let project = fixture("vulkan");
        project.edit("spirv-link.toml", old, new);
        project.build().fails(&[words, "spirv-link.toml:7"]);
    }
}

#[test]
fn wgpu_code_for_what_wgpu_cannot_use_names_the_cause() {
    let project = Project::new(&[
        ("spirv-link.toml", "[generate]\nwgpu = true\n"),
        (
            "shaders/blit.frag",
            "#version 450
            layout(binding = 0) uniform sampler2D source;
            layout(location = 0) out vec4 pixel;
            void main() { pixel = texture(source, vec2(0)); }",
        ),
    ]);
    let words = [
        "output `blit`",
        "combined-image-sampler `source`",
        "target = \"wgpu\"",
    ];
    project.build().fails(&words);
}

#[test]
fn a_pinned_set_is_shared_by_the_outputs_that_can_use_one_group() {
    let time = "@group(0) @binding(0) var<uniform> time: f32;";
    let log = "@group(0) @binding(1) var<storage, read_write> log: f32;";
    let reads = kernel(time, "let now = time;");
    let manifest = "target = 'wgpu'
        generate.wgpu = true
        bindings.pin = { time = { set = 0, binding = 0 }, log = { set = 0, binding = 1 } }";
    let project = Project::new(&[
        ("spirv-link.toml", manifest),
        ("shaders/a.wgsl", &reads),
        ("shaders/b.wgsl", &reads),
        ("shaders/c.wgsl", &reads.replace("uniform", "storage")),
        (
            "shaders/d.wgsl",
            &kernel(&format!("{time}{log}"), "log = time;"),
        ),
    ]);
    let text = generated(&project);
    let outputs = text.split("/// The output ").skip(1);
    let shares = outputs.map(|output| output.contains("= super::super::shared::BindGroup0"));
    assert_eq!(Vec::from_iter(shares), [true, true, false, false]);
}

#[test]
fn one_project_serves_both_apis() {
    let project = fixture("vulkan");
    project.edit("spirv-link.toml", "ash = true", "ash = true\nwgpu = true");
    let table = "[link.web]\ntarget = 'wgpu'\ninputs = ['web.wgsl']\n[link.rays]";
    project.edit("spirv-link.toml", "[link.rays]", table);
    project.write("web.wgsl", "@compute @workgroup_size(1) fn main() {}");
    let text = generated(&project);
    assert_eq!(text.matches("pub mod wgpu {").count(), 1);
    assert_eq!(text.matches("pub mod ash {").count(), 3);
    assert!(text.contains("wgpu reads no ray-generation stage"));
}

#[test]
fn a_struct_that_is_named_like_one_of_nagas_copies_keeps_its_name() {
    let shader = "struct std140_Tint { m_col0: f32, m_col1: f32 }
        @group(0) @binding(0) var<uniform> tint: std140_Tint;
        @compute @workgroup_size(1) fn main() { let sum = tint.m_col0 + tint.m_col1; }";
    let text = generated(&Project::new(&[("shaders/main.wgsl", shader)]));
    assert!(text.contains("pub struct Std140Tint {"), "{text}");
    assert!(text.contains("pub m_col1: f32,"), "{text}");
}
