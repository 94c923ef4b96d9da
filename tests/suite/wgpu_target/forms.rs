//! Which files an output has, and which of them wgpu is given.

use serde_json::json;
use spirv_link_build::Builder;
use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::outputs_in;

use super::{described, project, source, web_project};

const KERNEL: &str = "@group(0) @binding(0) var<storage, read_write> v: f32;
@compute @workgroup_size(1) fn main() { v = 10.0; }";

const POINTS: &str =
    "#version 450\nvoid main() {\n  gl_Position = vec4(0);\n  gl_PointSize = 4.0;\n}";

#[test]
fn wgpu_gets_the_wgsl_with_or_without_the_key() {
    for file in [
        ("main.wgsl", KERNEL),
        ("main.comp", &source("void main() { put(10.0); }")),
    ] {
        for project in [project(&[file]), web_project(&[file])] {
            project.build().ok();
            assert_eq!(project.output_names(), ["main"]);
            assert_eq!(
                described(&project)["forms"],
                json!({ "spirv": true, "wgsl": true, "wgpu_source": "wgsl" })
            );
            for via in [Via::Spirv, Via::Wgsl] {
                Run::built(&project, "main").expect(via, &[10.0]);
            }
        }
    }
}

#[test]
fn by_default_generated_code_loads_the_spirv_only_of_an_output_without_wgsl() {
    let plain = POINTS.replace("gl_PointSize = 4.0;", "");
    for (code, loaded, other) in [(&*plain, "Wgsl", "SpirV"), (POINTS, "SpirV", "Wgsl")] {
        let project = project(&[("main.vert", code)]);
        project.edit("spirv-link.toml", "[link", "generate.wgpu = true\n[link");
        project.build().ok();
        let rust = String::from_utf8(project.read(project.out_dir().join("shaders.rs"))).unwrap();
        let loads = |form| rust.contains(&format!("ShaderSource::{form}"));
        assert!(loads(loaded) && !loads(other), "{rust}");
    }
}

#[test]
fn what_wgsl_cannot_say_is_a_warning_at_its_line_and_with_the_key_an_error() {
    let words = ["gl_PointSize", "main.vert:4:3"];
    let lenient = project(&[("main.vert", POINTS)]);
    lenient
        .build()
        .exits(0, &[&words[..], &["warning", "gets no WGSL"]].concat());
    assert_eq!(
        Vec::from_iter(outputs_in(&lenient.out_dir()).into_keys()),
        ["main.spv", "shaders.rs"]
    );
    assert_eq!(described(&lenient)["forms"]["wgsl"], false);
    assert_eq!(described(&lenient)["forms"]["wgpu_source"], "spirv");
    web_project(&[("main.vert", POINTS)])
        .build()
        .fails(&[&words[..], &["wgpu-source"]].concat());
}

#[test]
fn a_form_that_an_output_loses_is_removed_and_one_that_is_deleted_comes_back() {
    let project = project(&[("main.wgsl", KERNEL)]);
    project.build().ok();
    std::fs::remove_file(project.out_dir().join("main.wgsl")).unwrap();
    assert_eq!(project.rebuild(), (0, 0));
    project.assert_as_if_clean();
    for (file, old, new) in [
        (
            "main.wgsl",
            "fn main() {",
            "fn main() { _ = textureDimensions(video); } @group(0) @binding(1) var video: texture_external; fn other() {",
        ),
        ("main.wgsl", "texture_external", "texture_2d<f32>"),
        ("spirv-link.toml", "wgpu", "vulkan1.2"),
    ] {
        project.edit(file, old, new);
        project.build().ok();
        project.assert_as_if_clean();
    }
    assert!(described(&project)["forms"].is_null());
}

#[test]
fn a_pass_reaches_the_wgsl() {
    let project = web_project(&[("main.wgsl", KERNEL)]);
    let builder = Builder::new()
        .manifest(project.dir())
        .out_dir(project.out_dir());
    let builder = builder.pass("seven", |_, module| {
        let (old, new) = (module.constant(10_f32), module.constant(7_f32));
        Ok(module.replace_uses(old, new)?)
    });
    builder.run().unwrap();
    Run::built(&project, "main").expect(Via::Wgsl, &[7.0]);
}

#[test]
fn the_key_takes_only_its_two_values() {
    let project = web_project(&[("main.wgsl", KERNEL)]);
    project.edit("spirv-link.toml", "'wgsl'", "'glsl'");
    project
        .build()
        .fails(&["spirv-link.toml:5", "wgsl", "auto"]);
}
