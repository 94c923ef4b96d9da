//! A library uses what the stage of its caller offers.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::tools;

use super::{builds, comp, lib, project, set_target};

#[test]
fn a_library_that_states_no_stage_gets_one_that_has_what_it_uses() {
    let rays = "#extension GL_EXT_ray_tracing : require\n";
    for (stage, start, body) in [
        ("comp", "shared float cell;", "cell = 1.0; barrier();"),
        ("vert", "", "gl_Position = vec4(gl_VertexIndex);"),
        ("vert", "", "gl_ClipDistance[0] = 1.0;"),
        ("vert", "layout(location = 0) flat out int id;", "id = 1;"),
        (
            "vert",
            "layout(location = 0) in uvec4 joints; layout(location = 0) out vec4 o;",
            "o = vec4(joints);",
        ),
        (
            "rmiss",
            &format!("{rays}layout(location = 0) rayPayloadInEXT vec3 color;"),
            "color = gl_WorldRayDirectionEXT;",
        ),
        (
            "rahit",
            &format!("{rays}hitAttributeEXT vec2 uv;"),
            "if (uv.x > 0.0) ignoreIntersectionEXT;",
        ),
        (
            "rcall",
            &format!("{rays}layout(location = 0) callableDataInEXT float x;"),
            "x = 1.0;",
        ),
    ] {
        let header = format!("{start}\nvoid work();");
        let [main, library] = [
            "void main() { work(); }".to_owned(),
            format!("void work() {{ {body} }}"),
        ]
        .map(|code| format!("#version 460\n#include \"a.h\"\n{code}"));
        let text = builds(&project(&[
            (&format!("main.{stage}"), &main),
            ("lib.glsl", &library),
            ("a.h", &header),
        ]));
        assert!(text.contains("OpFunctionCall"), "{stage}: {text}");
    }
}

#[test]
fn a_function_of_the_librarys_own_is_no_sign_of_a_stage() {
    let library = lib(
        "float barrier(float x) { return dFdx(x); } float slope(float x) { return barrier(x); }",
    );
    let main = lib(
        "float slope(float x); layout(location = 0) out vec4 color; void main() { color = vec4(slope(gl_FragCoord.x)); }",
    );
    assert!(builds(&project(&[("main.frag", &main), ("lib.glsl", &library)])).contains("OpDPdx"));
}

const HEIGHT: &str = "layout(binding = 1) uniform sampler2D heights;
float _texel(vec2 uv) { return textureOffset(heights, uv, ivec2(0)).g; }
float height() { return _texel(vec2(0.5)); }";

#[test]
fn texture_reads_the_base_level_only_for_the_stages_that_have_no_derivatives() {
    let vertex = lib("float height(); layout(location = 0) out float h;
void main() { h = height(); gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0); }");
    let fragment = lib(
        "float height(); layout(location = 0) in float h; layout(location = 0) out vec4 color;
void main() { color = vec4(h, height(), 0.0, 1.0); }",
    );
    let both = project(&[
        ("main.vert", &vertex),
        ("main.frag", &fragment),
        ("lib.glsl", &lib(HEIGHT)),
    ]);
    set_target(&both, "wgpu");
    let text = builds(&both);
    assert_eq!(
        ["SampleExplicitLod", "SampleImplicitLod"].map(|op| text.matches(op).count()),
        [1, 1]
    );
    Run::built(&both, "main").expect(Via::Wgpu, &[0.2, 0.2]);

    let biased = lib(&HEIGHT.replace("ivec2(0)", "ivec2(0), 1.0"));
    project(&[("main.vert", &vertex), ("lib.glsl", &biased)])
        .build()
        .fails(&["implicit level of detail", "`_texel`"]);
}

#[test]
fn a_library_for_another_stage_still_lets_a_fragment_shader_pick_the_level() {
    let library = lib(&format!(
        "{HEIGHT}\nfloat index() {{ return gl_LocalInvocationIndex + 2; }}
        float both(float level) {{ return height() + textureLod(heights, vec2(0.5), 0).g + textureLod(heights, vec2(0.5), level).g; }}"
    ));
    let fragment = lib(
        "float both(float level); layout(location = 0) out vec4 color; void main() { color = vec4(both(1.0)); }",
    );
    let counts = |text: String| {
        ["SampleExplicitLod", "SampleImplicitLod", "-0"].map(|op| text.matches(op).count())
    };
    for name in ["lib.glsl", "lib.comp.glsl"] {
        assert_eq!(
            counts(builds(&project(&[
                ("main.frag", &fragment),
                (name, &library)
            ]))),
            [2, 1, 0]
        );
        let main = comp(
            "float index(); float both(float level);",
            "v[0] = index() + both(0.0);",
        );
        let project = project(&[("main.comp", &main), (name, &library)]);
        assert_eq!(counts(builds(&project)), [3, 0, 0]);
        set_target(&project, "wgpu");
        assert!(!project.build().ok().stderr.contains("warning"));
        Run::built(&project, "main").expect(Via::Wgpu, &[2.6]);
    }
}

#[test]
fn a_library_launches_mesh_workgroups_with_its_callers_payload() {
    let start = "#version 460\n#extension GL_EXT_mesh_shader : require\n";
    let main = format!(
        "{start}taskPayloadSharedEXT uint payload; void launch(); void main() {{ payload = 1u; launch(); }}"
    );
    let library = format!("{start}void launch() {{ EmitMeshTasksEXT(1, 1, 1); }}");
    let project = super::configured(
        "debug-info = true",
        "",
        &[("main.task", &main), ("lib.glsl", &library)],
    );
    let text = builds(&project);
    assert!(
        text.lines()
            .any(|it| it.starts_with("OpEmitMeshTasksEXT") && it.ends_with("%payload")),
        "{text}"
    );
}

#[test]
fn clip_distances_do_not_grow_for_an_entry_point_that_writes_fewer() {
    let shader = |body: &str| {
        lib(&format!(
            "void clip(); void main() {{ gl_Position = vec4(0); {body} clip(); }}"
        ))
    };
    let files = [
        ("a.vert", &*shader("gl_ClipDistance[1] = 1.0;")),
        ("b.vert", &shader("")),
        (
            "lib.glsl",
            &lib("void clip() { gl_ClipDistance[0] = 1.0; }"),
        ),
    ];
    let project = project(&files);
    project.edit(
        super::MANIFEST,
        "\"b.vert\"",
        "{ path = 'b.vert', rename-entry = { main = 'b' } }",
    );
    project
        .build()
        .fails(&["ClipDistance", "a.vert", "lib.glsl"]);
}

#[test]
fn ray_shaders_of_one_stage_are_named_after_their_files() {
    let shader = "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}";
    let names = [
        "scene.rgen",
        "sky.rmiss",
        "shadow.rmiss",
        "wood/shade.rcall",
        "metal/shade.rcall",
    ];
    let project = project(&names.map(|name| (name, shader)));
    project.build().ok();
    tools::assert_valid(&project.output("main"), "vulkan1.2");
    let report = project.report();
    let entries = report["outputs"]["main"]["entry_points"]
        .as_array()
        .unwrap();
    let found = Vec::from_iter(entries.iter().map(|it| it["name"].as_str().unwrap()));
    assert_eq!(
        found,
        ["main", "sky", "shadow", "wood_shade", "metal_shade"]
    );
}
