//! An output of WGSL files alone is linked as text, so it keeps all that they say.

use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{built, described, project, web_project};

const RESULTS: &str = "@group(0) @binding(0) var<storage, read_write> v: array<f32, 8>;";

fn kernel(declarations: &str, body: &str) -> String {
    format!("{declarations}\n{RESULTS}\n@compute @workgroup_size(1) fn main() {{ {body} }}")
}

/// Builds one file with and without `wgpu-source`. The report must warn against its SPIR-V.
#[track_caller]
fn needing_wgsl(code: &str) -> Project {
    let projects = [web_project, project].map(|make| make(&[("main.wgsl", code)]));
    for project in &projects {
        project.build().ok();
        assert_eq!(described(project)["forms"]["wgpu_source"], "wgsl");
    }
    assert!(described(&projects[1])["forms"]["because"].is_string());
    projects.into_iter().next().unwrap()
}

#[test]
fn declarations_stay_as_written_apart_from_their_slots() {
    let kept = [
        "struct Wide { @size(32) a: f32, @align(64) b: vec2f }",
        "fn twice2(x1: f32) -> f32 { return x1 * 2; /* as written */ }",
        "override gain: f32;",
    ];
    let library = format!(
        "{}\n@group(0) @binding(0) var<uniform> wide: Wide; fn unused() {{}}",
        kept.join("\n")
    );
    let main = kernel(
        "import package::lib::{gain, twice2, wide};",
        "v[0] = twice2(wide.b.y) * gain;",
    );
    let project = web_project(&[("main.wesl", &main)]);
    project.write("lib.wesl", library);
    let run = built(&project).named("wide", Resource::Uniform(super::counting()));
    let text = project.wgsl("main");
    for part in kept
        .into_iter()
        .chain(["@group(0) @binding(1) var<uniform> wide"])
    {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
    assert!(
        !text.contains("unused") && !text.contains("import"),
        "{text}"
    );
    let constant = &described(&project)["spec_constants"][0];
    assert_eq!(
        (&constant["required"], &constant["wgsl_name"]),
        (&true.into(), &"gain".into())
    );
    run.specialize(constant["id"].as_u64().unwrap() as u32, 10.0)
        .expect(Via::Wgsl, &[340.0]);
}

#[test]
fn names_that_clash_between_files_or_with_locals_are_kept_apart() {
    let library = "struct Pair { x: f32, y: f32 } const scale = 10.0; fn helper() -> f32 { return scale; }
        fn min(a: f32, b: f32) -> f32 { return a + b; }
        fn sum(pair: Pair) -> f32 { let scale_1 = 0.0; return min(pair.x, pair.y) * helper() + scale_1; }";
    let own = "struct Both { first: f32, second: f32 } fn sum(both: Both) -> f32;
        const scale = 2.0; fn helper() -> f32 { return scale; }";
    let main = kernel(
        own,
        "let Pair = 1.0; v[0] = sum(Both(Pair, 2.0)); v[1] = helper(); v[2] = min(v[1], 1.0);",
    );
    let project = project(&[("main.wgsl", &main), ("lib.wgsl", library)]);
    built(&project).expect(Via::Wgpu, &[30.0, 2.0, 1.0]);
    assert!(project.wgsl("main").contains("let Pair = 1.0;"));
}

#[test]
fn operators_on_vectors_of_integers_and_booleans() {
    let body = "let a = vec2(i32(v[7]) - 7, 9); let b = vec2(2, i32(v[7]));
        v[0] = f32((a / b).x); v[1] = f32((a % b).x); v[2] = f32((a / b).y);
        let p = a < b; let q = b == vec2(2, 0); v[3] = f32((p & q).y); v[4] = f32((p | q).y);";
    built(&project(&[("main.wgsl", &kernel("", body))]))
        .expect(Via::Wgpu, &[-3.0, -1.0, 9.0, 0.0, 1.0]);
}

#[test]
fn half_floats_declare_only_what_they_use() {
    let code = kernel("enable f16;", "v[0] = f32((f16(v[1]) + 1.5h) * 2.0h);");
    for target in ["vulkan1.2", "wgpu"] {
        let project = project(&[("main.wgsl", &code)]);
        project.edit("spirv-link.toml", "wgpu", target);
        let run = built(&project);
        let text = tools::disassemble(&project.output("main"));
        assert!(
            text.contains("OpCapability Float16") && !text.contains("InputOutput16"),
            "{text}"
        );
        if target == "wgpu" {
            assert_eq!(described(&project)["wgpu_features"][0], "SHADER_F16");
            run.expect(Via::Wgpu, &[3.0]);
        }
    }
}

#[test]
fn centroid_and_sample_interpolation() {
    let code = "@fragment fn main(@location(0) @interpolate(perspective, centroid) edge: f32,
        @location(1) @interpolate(perspective, sample) fine: f32) -> @location(0) vec4f { return vec4(edge + fine); }";
    assert_eq!(needing_wgsl(code).wgsl("main").trim(), code);
}

#[test]
fn the_number_of_layers() {
    let code = kernel(
        "@group(0) @binding(1) var stack: texture_2d_array<f32>;",
        "v[0] = f32(textureNumLayers(stack));",
    );
    let run = Run::built(&needing_wgsl(&code), "main");
    run.named("stack", Resource::LayeredImage(vec![[0; 4]; 3]))
        .expect(Via::Wgsl, &[3.0]);
}

#[test]
fn what_only_wgsl_brings_to_wgpu_is_in_the_layout_and_the_features() {
    for (declaration, statement, layout, feature) in [
        (
            "texture_storage_2d<bgra8unorm, write>",
            "textureStore(it, vec2(0), vec4(1.0));",
            "Bgra8Unorm",
            "BGRA8UNORM_STORAGE",
        ),
        (
            "texture_storage_2d<r32uint, atomic>",
            "textureAtomicAdd(it, vec2(0), 1u);",
            "Access::Atomic",
            "TEXTURE_ATOMIC",
        ),
        (
            "texture_external",
            "v[0] = textureLoad(it, vec2(0)).x;",
            "ExternalTexture",
            "EXTERNAL_TEXTURE",
        ),
    ] {
        let project = needing_wgsl(&kernel(
            &format!("@group(0) @binding(1) var it: {declaration};"),
            statement,
        ));
        let rust = String::from_utf8(project.read(project.out_dir().join("shaders.rs"))).unwrap();
        assert!(
            rust.contains(layout) && rust.contains(&format!("Features::{feature}")),
            "{rust}"
        );
        let has_spirv = declaration != "texture_external";
        assert_eq!(described(&project)["forms"]["spirv"], has_spirv);
        assert_eq!(rust.contains("pub fn words"), has_spirv);
        assert_eq!(project.output_names(), ["main"]);
        if has_spirv {
            tools::assert_valid(&project.output("main"), "vulkan1.3");
        }
    }
}

#[test]
fn quad_operations() {
    let body = "v[lane] = quadSwapX(f32(lane)) + 10 * quadBroadcast(f32(lane), 2u);";
    let code = format!(
        "{RESULTS} @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lane: u32) {{ {body} }}"
    );
    let project = web_project(&[("main.wgsl", &code)]);
    built(&project);
    assert!(project.wgsl("main").contains(body));
    assert_eq!(described(&project)["wgpu_features"][0], "SUBGROUP");
}

#[test]
fn a_phony_use_keeps_a_resource_on_every_target_and_beside_glsl() {
    let declarations = "struct Gaps { a: f32, @align(32) b: f32 } fn two() -> f32;
        @group(0) @binding(1) var<uniform> gaps: Gaps; @group(0) @binding(2) var image: texture_2d<f32>;
        @group(0) @binding(3) var passed: texture_2d<f32>; fn ignore(it: texture_2d<f32>) {}
        @group(0) @binding(4) var<uniform> narrow: mat2x2f;";
    let main = kernel(
        declarations,
        "_ = &gaps; _ = image; ignore(passed); _ = &narrow; v[0] = two();",
    );
    let libraries = [
        ("lib.wgsl", "fn two() -> f32 { return 2.0; }"),
        ("lib.glsl", "#version 450\nfloat two() { return 2.0; }"),
    ];
    for library in libraries {
        for (target, via) in [("wgpu", Via::Wgpu), ("vulkan1.2", Via::Vulkan)] {
            let project = project(&[("main.wgsl", &main), library]);
            project.edit("spirv-link.toml", "wgpu", target);
            built(&project).expect(via, &[2.0]);
            assert_eq!(described(&project)["bindings"].as_array().unwrap().len(), 5);
            assert_ne!(described(&project)["forms"]["wgsl"], false);
        }
    }
}
