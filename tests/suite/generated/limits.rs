//! `LIMITS`, and the check against `device-limits`.

use spirv_link_tests::project::Project;

use super::{WGPU, generated, kernel, project, runs};

/// Declares `count` resources in `group`, and the function `use_all`, which uses them.
fn resources(group: u32, count: u32, declaration: &str) -> String {
    let declare = |at| {
        format!(
            "@group({group}) @binding({at}) {};\n",
            declaration.replace("NAME", &format!("r{group}_{at}"))
        )
    };
    let uses = String::from_iter((0..count).map(|at| format!("_ = r{group}_{at}; ")));
    format!(
        "{}fn use_all() {{ {uses}}}",
        String::from_iter((0..count).map(declare))
    )
}

fn single(manifest: &str, source: &str) -> Project {
    project(manifest, &[("main.wesl", source)])
}

#[test]
fn a_permutation_beyond_a_limit_is_named_with_its_imports() {
    let manifest = format!(
        "{WGPU}device-limits = 'webgpu'\n[link.pbr]\ninputs = ['pbr.wesl']\npermutations.SHADOWS = [false, true]"
    );
    let texture = "var NAME: texture_2d<f32>";
    let main =
        "@fragment fn fs() { package::material::use_all(); @if(SHADOWS) package::light::shade(); }";
    let project = project(
        &manifest,
        &[
            ("pbr.wesl", main),
            ("material.wesl", &resources(0, 15, texture)),
            (
                "light.wesl",
                "fn shade() { package::lib::shadow::use_all(); }",
            ),
            ("lib/shadow.wesl", &resources(1, 2, texture)),
        ],
    );
    project.build().fails(&[
        "`pbr_1` needs 17 of `max-sampled-textures-per-shader-stage` in its fragment stage",
        "allows 16",
        "spirv-link.toml:3",
        "with SHADOWS; 1 of the 2 permutations",
        "`r1_0`, `r1_1` from lib/shadow.wesl, imported by light.wesl, imported by pbr.wesl",
    ]);
    project.edit(
        "spirv-link.toml",
        "'webgpu'",
        "{ max-sampled-textures-per-shader-stage = 17 }",
    );
    runs(&project, "
        let expected = wgpu::Limits { max_sampled_textures_per_shader_stage: 17, ..Default::default() };
        assert_eq!((pbr::wgpu::LIMITS, WGPU_LIMITS), (expected.clone(), expected));", &["wgpu"]);
}

#[test]
fn an_import_from_glsl_is_traced_too() {
    let shader = "#version 450\n#include <package/lib.h>\nvoid main() { use_all(); }";
    let project = project(
        "target = 'wgpu'\ndevice-limits = 'webgl2'",
        &[
            ("main.frag", shader),
            (
                "lib.wesl",
                "@group(0) @binding(0) var<storage, read_write> hits: u32; fn use_all() { hits = 1; }",
            ),
        ],
    );
    project.build().fails(&[
        "max-storage-buffers-per-shader-stage",
        "`hits` from lib.wesl, imported by main.frag",
    ]);
}

#[test]
fn each_limit_holds_up_to_wgpus_own_value() {
    type Case = (&'static str, fn(&wgpu::Limits) -> u64, fn(u64) -> String);
    fn fragment(declarations: String) -> String {
        format!("{declarations} @fragment fn fs() {{ use_all(); }}")
    }
    fn fields(count: u64) -> String {
        (0..count)
            .map(|at| format!("@location({at}) f{at}: f32, "))
            .collect()
    }
    let cases: [Case; 12] = [
        (
            "max-bind-groups",
            |it| it.max_bind_groups.into(),
            |n| fragment(resources(n as u32 - 1, 1, "var NAME: sampler")),
        ),
        (
            "max-samplers-per-shader-stage",
            |it| it.max_samplers_per_shader_stage.into(),
            |n| fragment(resources(0, n as u32, "var NAME: sampler")),
        ),
        (
            "max-uniform-buffers-per-shader-stage",
            |it| it.max_uniform_buffers_per_shader_stage.into(),
            |n| fragment(resources(0, n as u32, "var<uniform> NAME: f32")),
        ),
        (
            "max-storage-buffers-per-shader-stage",
            |it| it.max_storage_buffers_per_shader_stage.into(),
            |n| fragment(resources(0, n as u32, "var<storage> NAME: f32")),
        ),
        (
            "max-storage-textures-per-shader-stage",
            |it| it.max_storage_textures_per_shader_stage.into(),
            |n| {
                fragment(resources(
                    0,
                    n as u32,
                    "var NAME: texture_storage_2d<r32float, write>",
                ))
            },
        ),
        (
            "max-uniform-buffer-binding-size",
            |it| it.max_uniform_buffer_binding_size,
            |n| {
                fragment(resources(
                    0,
                    1,
                    &format!("var<uniform> NAME: array<vec4f, {}>", n.div_ceil(16)),
                ))
            },
        ),
        (
            "max-vertex-attributes",
            |it| it.max_vertex_attributes.into(),
            |n| {
                format!(
                    "@vertex fn vs({}) -> @builtin(position) vec4f {{ return vec4f(); }}",
                    fields(n)
                )
            },
        ),
        (
            "max-inter-stage-shader-variables",
            |it| it.max_inter_stage_shader_variables.into(),
            |n| {
                format!(
                    "@fragment fn fs({} @builtin(front_facing) front: bool) {{}}",
                    fields(n - 1)
                )
            },
        ),
        (
            "max-color-attachments",
            |it| it.max_color_attachments.into(),
            |n| {
                format!(
                    "@fragment fn fs() -> @location({}) f32 {{ return 0.0; }}",
                    n - 1
                )
            },
        ),
        (
            "max-compute-workgroup-size-z",
            |it| it.max_compute_workgroup_size_z.into(),
            |n| format!("@compute @workgroup_size(1, 1, {n}) fn main() {{}}"),
        ),
        (
            "max-compute-invocations-per-workgroup",
            |it| it.max_compute_invocations_per_workgroup.into(),
            |n| format!("@compute @workgroup_size({n}) fn main() {{}}"),
        ),
        (
            "max-compute-workgroup-storage-size",
            |it| it.max_compute_workgroup_storage_size.into(),
            |n| {
                kernel(
                    &format!(
                        "override N = {}; var<workgroup> w: array<f32, N>;",
                        n.div_ceil(4)
                    ),
                    "w[0] = 1.0;",
                )
            },
        ),
    ];
    for (preset, limits) in [
        ("webgpu", wgpu::Limits::defaults()),
        ("downlevel", wgpu::Limits::downlevel_defaults()),
        ("webgl2", wgpu::Limits::downlevel_webgl2_defaults()),
    ] {
        let manifest = format!("target = 'wgpu'\ndevice-limits = '{preset}'");
        for (name, allowed, source) in cases {
            let allowed = allowed(&limits);
            if allowed > 0 {
                single(&manifest, &source(allowed)).build().ok();
            }
            let refusal = [&format!("`{name}`"), &format!("allows {allowed}\n")];
            single(&manifest, &source(allowed + 1))
                .build()
                .fails(&refusal.map(String::as_str));
        }
    }
}

#[test]
fn limits_start_from_the_weakest_device() {
    let manifest = format!(
        "{WGPU}[device-limits]\npreset = 'webgl2'\nmax-samplers-per-shader-stage = 2\nmax-immediate-size = 64"
    );
    let project = single(
        &manifest,
        "var<immediate> tint: vec2f; @fragment fn fs() { _ = tint; }",
    );
    runs(&project, "
        let base = wgpu::Limits::downlevel_webgl2_defaults();
        let expected = wgpu::Limits { max_samplers_per_shader_stage: 2, max_immediate_size: 8, ..base };
        assert_eq!(main::wgpu::LIMITS, expected);", &["wgpu"]);
}

#[test]
fn a_bad_key_is_an_error_at_its_line() {
    for (manifest, words) in [
        ("device-limits = 'webgl'", "did you mean `webgl2`?"),
        (
            "device-limits.max-bind-group = 3",
            "did you mean `max-bind-groups`?",
        ),
        ("device-limits = 'webgpu'", "no output is for wgpu"),
    ] {
        single(manifest, &kernel("", ""))
            .build()
            .fails(&[words, "spirv-link.toml:1"]);
    }
    assert!(
        generated(&single(WGPU, &kernel("", "")))
            .contains("LIMITS: wgpu::Limits = wgpu::Limits::defaults();")
    );
}
