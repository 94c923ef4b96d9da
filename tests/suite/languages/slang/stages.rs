//! Entry points, and what passes between them.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;

use super::{builds, comp, importing};

const COVER: &str = "float4(float(index & 1) * 4 - 1, float(index >> 1) * 4 - 1, 0, 1)";

fn vertex(members: &str, values: &str) -> String {
    format!(
        "struct Corner {{ float4 place : SV_Position; {members} }};
        Corner Terrain(uint index : SV_VertexID) {{ Corner corner = {{ {COVER}, {values} }}; return corner; }}\n"
    )
}

#[track_caller]
fn draws(project: &Project, expected: &[f32]) {
    builds(project);
    Run::built(project, "main")
        .draw("Terrain", "paint")
        .expect(Via::Vulkan, expected);
}

#[test]
fn a_target_is_the_attachment_of_its_number() {
    let fragment = "struct Surface { float4 normal : SV_Target1; float4 color : sv_target0; };
        Surface paint(float shade : SHADE) { Surface it; it.normal = 1; it.color = shade; return it; }";
    draws(
        &Project::new(&[(
            "shaders/main.hlsl",
            &(vertex("float shade : SHADE;", "2") + fragment),
        )]),
        &[2.0; 4],
    );
}

#[test]
fn stages_pair_by_their_semantics() {
    let first = vertex(
        "float2x2 turn : TURN; float uv[2] : TEXCOORD0; float tint : COLOR;",
        "float2x2(1, 2, 3, 4), { 5, 6 }, 7",
    );
    let second = "float4 paint(float tint : color0, float v : TEXCOORD1, float2x2 turn : TURN) : SV_Target { return float4(tint, v, turn[0]); }";
    let apart = Project::new(&[
        ("shaders/main.vert.hlsl", &first),
        ("shaders/main.frag.slang", second),
    ]);
    draws(&apart, &[7.0, 6.0, 1.0, 2.0]);
    draws(
        &Project::new(&[("shaders/main.hlsl", &(first + second))]),
        &[7.0, 6.0, 1.0, 2.0],
    );
    apart.edit("shaders/main.frag.slang", "color0", "COLOR1");
    apart
        .build()
        .fails(&["`COLOR1`", "`COLOR0`", "main.frag.slang"]);
}

#[test]
fn a_stated_location_wins_over_a_semantic() {
    let first = vertex(
        "[[vk::location(0)]] float a : COLOR; [[vk::location(1)]] float b : NORMAL;",
        "1, 2",
    );
    let second = "float4 paint([[vk::location(1)]] float b : COLOR) : SV_Target { return b; }";
    draws(
        &Project::new(&[("shaders/main.hlsl", &(first + second))]),
        &[2.0; 4],
    );
}

#[test]
fn patch_constants_pair_by_their_semantics() {
    let factors = "float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor;";
    let text = format!(
        "struct Point {{ float4 place : SV_Position; float2 uv : UV; }};
        struct Made {{ {factors} float2 ring[3] : POINT; float2 middle : UV, tip : TIP; }};
        struct Read {{ float2 apex : TIP; float2 center : UV; float2 rim[3] : POINT; {factors} }};
        Made measure(InputPatch<Point, 3> points) {{ Made made = {{ {{ 2, 2, 2 }}, 2, {{ 1, 2, 3, 4, 5, 6 }}, 7, 8, 9, 10 }}; return made; }}
        [shader(\"hull\")] [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")]
        [outputcontrolpoints(3)] [patchconstantfunc(\"measure\")]
        Point hull(InputPatch<Point, 3> points, uint at : SV_OutputControlPointID) {{ return points[at]; }}
        [shader(\"domain\")] [domain(\"tri\")]
        float4 spread(Read read, const OutputPatch<Point, 3> points) : SV_Position {{
            return float4(read.apex + read.center, read.rim[1] + points[0].uv); }}"
    );
    let project = importing(&[("main.hlsl", &text)]);
    assert_eq!(builds(&project).matches(" Patch").count(), 8);
    let report = project.report();
    let location = |name: &str| {
        let entries = report["outputs"]["main"]["entry_points"]
            .as_array()
            .unwrap();
        let sides = entries
            .iter()
            .flat_map(|it| [&it["inputs"], &it["outputs"]]);
        let mut variables = sides.flat_map(|it| it.as_array().unwrap());
        let found = variables.find(|it| it["name"].as_str().unwrap().ends_with(name));
        found.unwrap()["location"].as_u64().unwrap()
    };
    let made = ["hull.uv", "ring", "middle", "tip"].map(location);
    assert_eq!(made, [0, 1, 4, 5]);
    assert_eq!(["rim", "center", "apex"].map(location), made[1..]);
    project.edit(
        "main.hlsl",
        "struct Read {",
        "struct Read { [[vk::location(8)]] float2 far : FAR; }; struct Old {",
    );
    project.edit(
        "main.hlsl",
        "read.apex + read.center, read.rim[1] + points[0].uv",
        "read.far, 0, 1",
    );
    project
        .build()
        .fails(&["main.hlsl", "`vk::location`", "`far`"]);
}

#[test]
fn a_matrix_can_be_a_vertex_attribute() {
    let text = "float4 main(float4 place : POSITION, float4x4 model : MODEL) : SV_Position { return mul(model, place); }";
    let disassembly = builds(&Project::new(&[("shaders/main.hlsl", text)]));
    assert!(!disassembly.contains(" Offset "), "{disassembly}");
}

#[test]
fn an_entry_point_is_found_in_a_header_a_macro_or_a_part() {
    let start = "[[vk::binding(0)]] RWStructuredBuffer<float> v;\n";
    let project = Project::new(&[
        (
            "shaders/fill.hlsli",
            &format!("{start}[numthreads(1, 1, 1)] void main() {{ v[0] = N; }}"),
        ),
        ("shaders/a.hlsl", "#define N 1\n#include \"fill.hlsli\""),
        (
            "shaders/b.hlsl",
            &format!(
                "{start}#define KERNEL(name) [numthreads(1, 1, 1)] void name()\nKERNEL(main) {{ v[0] = 2; }}"
            ),
        ),
        ("shaders/c.slang", "module c;\n__include part;"),
        (
            "shaders/part.slang",
            &format!(
                "implementing c;\n{start}[shader(\"compute\")] [numthreads(1, 1, 1)] void main() {{ v[0] = 3; }}"
            ),
        ),
        ("shaders/d.hlsl", "#include \"later.hlsli\""),
        ("shaders/later.hlsli", ""),
    ]);
    project.build().ok();
    assert_eq!(project.output_names(), ["a", "b", "c"]);
    project.write(
        "shaders/later.hlsli",
        "#define N 4\n#include \"fill.hlsli\"",
    );
    project.build().ok();
    for (name, value) in [("a", 1.0), ("b", 2.0), ("c", 3.0), ("d", 4.0)] {
        Run::built(&project, name).expect(Via::Vulkan, &[value]);
    }
}

#[test]
fn a_stage_that_is_left_out_is_named() {
    let text =
        "float4 main() : SV_Target { return 1; }\nfloat4 outline() : SV_Target { return 2; }";
    let said = Project::new(&[("shaders/main.hlsl", text)])
        .build()
        .ok()
        .stderr;
    assert!(said.contains("`outline` looks like a stage"), "{said}");
}

#[test]
fn an_import_from_a_shader_names_its_entry_point() {
    let library =
        "float half_of(float x) { return x / 2; }\nfloat4 show() : SV_Target { return 1; }";
    let main = comp("#include <package/lib.h>", "v[0] = half_of(1.0);");
    importing(&[("main.comp", &main), ("lib.hlsl", library)])
        .build()
        .fails(&["`half_of`", "entry point `show`"]);
}
