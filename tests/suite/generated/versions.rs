//! Finding the app's version of wgpu, and the WGSL for it. `tests/wgpu-versions.sh` compiles the Rust.

use spirv_link_tests::cargo::package;
use spirv_link_tests::project::Project;

use super::{WGPU, generated, kernel, project};

fn for_version(version: u32, source: &str) -> Project {
    project(
        &format!("{WGPU}generate.wgpu-version = {version}"),
        &[("main.wgsl", source)],
    )
}

/// Tells 27, 28 or 29, and 30 or 31 apart by the generated code.
fn era(project: &Project) -> u32 {
    match generated(project) {
        code if code.contains("push_constant_ranges") => 27,
        code if code.contains("[Option<::wgpu::VertexBufferLayout") => 30,
        _ => 28,
    }
}

#[test]
fn the_version_comes_from_cargo() {
    let project = project(WGPU, &[("main.wgsl", &kernel("", ""))]);
    assert_eq!(era(&project), 30);
    let depend = |lines: &str| project.write("Cargo.toml", package("app") + lines);
    for (lines, expected) in [
        ("[dependencies]\nwgpu = '27.0'", 27),
        (
            "[target.'cfg(unix)'.dependencies]\nwgpu = { version = '=28.0.0' }",
            28,
        ),
        (
            "[dev-dependencies]\nwgpu.workspace = true\n[workspace.dependencies]\nwgpu = '^27'",
            27,
        ),
    ] {
        depend(lines);
        assert_eq!(era(&project), expected, "{lines}");
    }

    let locked = |name: &str, version: &str| {
        format!("[[package]]\r\nname = \"{name}\"\r\nversion = \"{version}\"\r\n")
    };
    depend("[dependencies]\niced = '0.14'");
    project.write(
        "Cargo.lock",
        locked("wgpu", "27.0.1") + &locked("wgpu-core", "30.0.0"),
    );
    assert_eq!(era(&project), 27);
    let both = locked("wgpu", "27.0.1") + &locked("wgpu", "29.0.0");
    project.write("Cargo.lock", &both);
    project
        .build()
        .fails(&["both wgpu 27 and wgpu 29", "`wgpu-version`"]);
    project.write(
        "Cargo.lock",
        both + &locked("app", "0.1.0") + "dependencies = ['wgpu 29.0.0']",
    );
    assert_eq!(era(&project), 28);

    depend("[dependencies]\nwgpu = '24'");
    assert!(
        project
            .build()
            .ok()
            .stderr
            .contains("depends on wgpu 24, but this build is for wgpu 27")
    );
    project.write(
        "spirv-link.toml",
        format!("{WGPU}generate.wgpu-version = '30'"),
    );
    assert_eq!(era(&project), 30);
    project.write("spirv-link.toml", "generate.wgpu-version = 26");
    project.build().fails(&["a version from 27 to 31"]);
}

#[test]
fn wgsl_of_any_version_is_spelt_for_the_apps() {
    let old = "var<push_constant> scale: f32; @group(0) @binding(0) var all: binding_array<texture_2d<f32>, 2>;
        @fragment fn fs(@location(0) pick: u32, @builtin(primitive_index) index: u32) { _ = textureDimensions(all[0]); _ = f64(scale); }";
    let new = old
        .replace("push_constant", "immediate")
        .replace(") pick", ") @interpolate(flat) pick");
    let new = format!("enable wgpu_f64, primitive_index; enable wgpu_binding_array; {new}");
    for source in [old, &new] {
        for (version, space, extensions, feature) in [
            (27, "<push_constant>", &[][..], "PUSH_CONSTANTS"),
            (28, "<immediate>", &[], "SHADER_PRIMITIVE_INDEX"),
            (29, "<immediate>", &["primitive_index"], "IMMEDIATES"),
            (
                30,
                "<immediate>",
                &["primitive_index", "wgpu_binding_array"],
                "PRIMITIVE_INDEX",
            ),
            (
                31,
                "<immediate>",
                &["primitive_index", "wgpu_binding_array", "wgpu_f64"],
                "SHADER_F64",
            ),
        ] {
            let project = for_version(version, source);
            assert!(generated(&project).contains(&format!("Features::{feature})")));
            let text = project.wgsl("main");
            assert!(
                text.contains(space) && text.contains("@interpolate(flat)"),
                "{text}"
            );
            let known = ["primitive_index", "wgpu_binding_array", "wgpu_f64"].into_iter();
            let directives = &text[..text.find("var").unwrap()];
            assert_eq!(
                Vec::from_iter(known.filter(|it| directives.contains(it))),
                extensions
            );
        }
    }
    for_version(27, &old.replace("f64(scale)", "missing"))
        .build()
        .fails(&["main.wgsl:2:124", "`missing`"]);
}

#[test]
fn what_a_version_lacks_is_named() {
    for (since, source, words) in [
        (
            28,
            kernel("const UP = normalize(vec2f(1));", "_ = UP;"),
            "`normalize` in constant expressions",
        ),
        (
            28,
            "@fragment fn fs(@builtin(view_index) view: u32) {}".into(),
            "a `view_index` of type `u32`",
        ),
        (
            29,
            kernel("const M = mat2x2f(); const V = M * vec2f(1);", "_ = V;"),
            "products of matrices",
        ),
        (29, kernel("", "let handle = 1;"), "`handle` stands in"),
        (
            29,
            kernel(
                "var<workgroup> w: atomic<u32>;",
                "_ = workgroupUniformLoad(&w);",
            ),
            "of an atomic",
        ),
        (
            29,
            kernel(
                "@group(0) @binding(0) @coherent var<storage, read_write> v: u32;",
                "v = 1;",
            ),
            "the feature `MEMORY_DECORATION_COHERENT`",
        ),
        (
            30,
            kernel("enable wgpu_int16;", "_ = u16(1);"),
            "WGSL's `wgpu_int16`",
        ),
        (
            31,
            kernel("", "const R = reflect(vec2f(1), vec2f(1));"),
            "`reflect` in constant expressions",
        ),
    ] {
        for_version(since, &source).build().ok();
        let lacks = format!("wgpu {} lacks", since - 1);
        for_version(since - 1, &source).build().fails(&[
            &lacks,
            words,
            "shaders/main.",
            &format!("wgpu {since} is the first"),
        ]);
    }
    let allowed = kernel(
        "const M = mat2x2f() * 2.0; const V = vec2f(1) * vec2f(2);",
        "let immediate = length(M * V); _ = 1.0 < immediate;",
    );
    assert!(generated(&for_version(27, &allowed)).contains("pub fn main"));
}

#[test]
fn an_older_version_cannot_skip_a_vertex_buffer() {
    let source = "struct A { @location(0) a: f32 } struct B { @location(1) b: f32 }
        @vertex fn vs(@if(A) a: A, @if(B) b: B) -> @builtin(position) vec4f { return vec4f(); }";
    let project = for_version(29, source);
    let table = "\n[link.main]\ninputs = ['main.wgsl']\npermutations = { A = [false, true], B = [false, true] }";
    project.edit("spirv-link.toml", "= 29", &format!("= 29{table}"));
    project.build().fails(&["`A` without `B`", "only wgpu 30"]);
    project.edit("spirv-link.toml", "29", "30");
    project.build().ok();
}
