//! HLSL files, which slangc compiles by default.

use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{bindings, comp, importing, wgsl};

#[track_caller]
fn built(project: &Project) -> Run {
    assert!(!project.build().ok().stderr.contains("warning"));
    tools::assert_valid(&project.output("main"), "vulkan1.2");
    Run::built(project, "main")
}

#[test]
fn the_stages_of_one_file_are_told_by_their_semantics() {
    for registers in [[" : register(b0)", " : register(b1)"], ["", ""]] {
        let [first, second] = registers;
        let text = format!(
            "\u{FEFF}cbuffer Near{first} {{ float4 near; }};\r\ncbuffer Both{second} {{ float4 both; }};\r
struct Varyings {{ float4 position : SV_Position; float shade : TEXCOORD0; }};
Varyings make(float2 at) {{ Varyings made; made.position = float4(at, 0, 1); made.shade = near.x * both.x; return made; }}
Varyings VSMain(uint index : SV_VertexID) {{ return make(float2(index == 1 ? 3 : -1, index == 2 ? 3 : -1)); }}
float4 PSMain(Varyings given) : SV_Target {{ return float4(given.shade, both.x, 0, 1); }}"
        );
        let project = Project::new(&[("shaders/main.hlsl", &text)]);
        let run = built(&project).uniform("Near", 0.25).uniform("Both", 0.5);
        assert_eq!(bindings(&project).len(), 2);
        run.draw("VSMain", "PSMain")
            .expect(Via::Vulkan, &[0.125, 0.5, 0.0, 1.0]);
    }
}

#[test]
fn registers_of_one_number_get_a_binding_each() {
    let text =
        "RWStructuredBuffer<float> v : register(u0); StructuredBuffer<float> given : register(t0);
cbuffer Gain : register(b0) { float gain; };
[numthreads(8, 1, 1)] float gained() { return given[0] * gain; }
[numthreads(1, 1, 1)] void main() { v[0] = gained(); }";
    let project = Project::new(&[("shaders/main.hlsl", text)]);
    let run = built(&project)
        .uniform("Gain", 2.0)
        .named("given", Resource::ReadOnlyStorage(vec![3.0]));
    let slots = bindings(&project);
    assert_eq!(Vec::from_iter(slots.iter().map(|it| it.1)), [0, 1, 2]);
    let results = slots.iter().find(|it| it.0 == "v").unwrap().1;
    run.results(0, results as u32).expect(Via::Vulkan, &[6.0]);
}

#[test]
fn glsl_and_wesl_import_a_library_with_its_headers() {
    let library = "#include \"k.hlsli\"
struct Pair { float a; float2 b; };
static const float HALF = 0.5;
static float offset = K;
void shift(inout float x, Pair by) { x += by.b.y * offset; }";
    let glsl = comp(
        "#include <package/lib.h>",
        "float x = HALF; shift(x, Pair(0.0, vec2(0, 2))); v[0] = x;",
    );
    let wesl = wgsl(
        "import package::lib::{HALF, Pair, shift};",
        "var x = HALF; shift(&x, Pair(0, vec2f(0, 2))); v[0] = x;",
    );
    for main in [("main.comp", &*glsl), ("main.wesl", &*wesl)] {
        let project = importing(&[
            main,
            ("lib.hlsl", library),
            ("k.hlsli", "\u{FEFF}#define K 5\r\n"),
        ]);
        built(&project).expect(Via::Vulkan, &[10.5]);
        project.write("k.hlsli", "#define K 10");
        built(&project).expect(Via::Vulkan, &[20.5]);
        assert_eq!(project.work(), (1, 1));
    }
}

#[test]
fn a_number_that_slang_would_read_past_is_refused() {
    let main = super::shader("#include \"k.hlsli\"", "v[0] = K;");
    let project = importing(&[("main.hlsl", &main), ("k.hlsli", "\u{FEFF}\n#define K 5")]);
    project
        .build()
        .fails(&["k.hlsli:2", "byte-order mark", "line break"]);
    for ending in ["5\n", "5.0", "5u", "5 // of 10"] {
        project.write("k.hlsli", format!("\u{FEFF}#define K {ending}"));
        built(&project).expect(Via::Vulkan, &[5.0]);
    }
}

#[test]
fn a_librarys_resources_without_registers_get_a_binding_each() {
    let library = "cbuffer A { float a; }; cbuffer B : register(b1) { float b; }; cbuffer C { float c; }; cbuffer D { float d; };
float sum() { return a + b + c + d; }";
    let main = comp("#include <package/lib.h>", "v[0] = sum();");
    let project = importing(&[("main.comp", &main), ("lib.hlsl", library)]);
    let run = built(&project)
        .uniform("A", 1.0)
        .uniform("B", 10.0)
        .uniform("C", 100.0)
        .uniform("D", 1000.0);
    run.expect(Via::Vulkan, &[1111.0]);
}

#[test]
fn the_loose_uniforms_of_two_libraries_stay_apart() {
    let main = comp(
        "#include <package/a.h>\n#include <package/b.h>",
        "v[0] = a(); v[1] = b();",
    );
    for more in ["", "uniform float more;"] {
        let project = importing(&[
            ("main.comp", &main),
            ("a.hlsl", "uniform float gain;\nfloat a() { return gain; }"),
            (
                "b.hlsl",
                &format!("uniform float bias; {more}\nfloat b() {{ return bias; }}"),
            ),
        ]);
        let run = built(&project);
        assert_eq!(bindings(&project).len(), 3, "{more}");
        let run = run.bind(0, 1, Resource::Uniform(vec![2.0; 4])).bind(
            0,
            2,
            Resource::Uniform(vec![3.0; 4]),
        );
        run.expect(Via::Vulkan, &[2.0, 3.0]);
    }
}

#[test]
fn a_headers_globals_are_one_for_all_libraries_that_include_it() {
    let header = "static float seed = 1.0;\ncbuffer Frame { float rate; };\nfloat _next() { seed *= rate; return seed; }";
    let main = comp(
        "#include <package/a.h>\n#include <package/b.h>",
        "v[0] = a(); v[1] = b(); v[2] = a();",
    );
    let project = importing(&[
        ("main.comp", &main),
        ("random.hlsli", header),
        (
            "a.hlsl",
            "#include \"random.hlsli\"\nfloat a() { return _next(); }",
        ),
        (
            "b.hlsl",
            "cbuffer Own { float add; };\nfloat _add() { return add; }\n#include \"random.hlsli\"\nfloat b() { return _add() + _next(); }",
        ),
    ]);
    let run = built(&project).uniform("Frame", 3.0).uniform("Own", 100.0);
    assert_eq!(bindings(&project).len(), 3);
    run.expect(Via::Vulkan, &[3.0, 109.0, 27.0]);
}

#[test]
fn errors_point_at_the_users_line() {
    let files = [
        (
            "shaders/main.comp.hlsl",
            "#include \"a.hlsli\"\n[numthreads(1, 1, 1)] void main() {}",
        ),
        ("shaders/a.hlsli", "\nfloat a() { return oops; }"),
    ];
    Project::new(&files)
        .build()
        .fails(&["--> shaders/a.hlsli:2", "oops"]);
    Project::new(&[("shaders/a.hlsl", "\nvoid main() {}")])
        .build()
        .fails(&["--> shaders/a.hlsl:2", "stage"]);
}

#[test]
fn pack_matrix_gives_the_order_that_the_keyword_gives() {
    let text = "#pragma pack_matrix(row_major)\ncbuffer Camera { float2x2 turn; };\n[[vk::binding(0)]] RWStructuredBuffer<float> v;
        [numthreads(1, 1, 1)] void main() { v[0] = turn[0][1]; }";
    let project = Project::new(&[("shaders/main.hlsl", text)]);
    let floats = Resource::Uniform((0..8).map(|it| it as f32).collect());
    built(&project)
        .named("Camera", floats.clone())
        .expect(Via::Vulkan, &[1.0]);
    project.edit("shaders/main.hlsl", "row_major", "column_major");
    built(&project)
        .named("Camera", floats)
        .expect(Via::Vulkan, &[4.0]);
    project.edit(
        "shaders/main.hlsl",
        "};",
        "};\n#pragma pack_matrix(row_major)",
    );
    project
        .build()
        .fails(&["main.hlsl:3", "`#pragma pack_matrix`", "`row_major`"]);
}
