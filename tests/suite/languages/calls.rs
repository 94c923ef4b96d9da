//! Calls between languages, and between the conventions of one.

use spirv_link_tests::gpu::{Resource, Run, Via};

use super::{builds, comp, computes, computes_everywhere, lib, project, set_target, wgsl};

const GLSL_LIBRARY: &str = "#version 450
struct Light { vec3 color; float gains[2]; mat2 turn; bool on; };
float by_value(float x) { x *= 2.0; return x; }
float constant(const float x) { return x + 1.0; }
void split(vec2 p, out float low, inout float high) { low = p.x; high += p.y; }
float sum(float a[3]) { return a[0] + a[1] + a[2]; }
float[2] pair(int a, uint b) { return float[](a, b); }
mat2 flip(mat2 m) { return transpose(m); }
Light brighten(Light l) { l.gains[1] *= 2.0; l.on = !l.on; return l; }
void reset(inout Light l, out float a[2]) { a = l.gains; l.color = vec3(7.0); }
";

const WGSL_LIBRARY: &str = "
struct Light { color: vec3f, gains: array<f32, 2>, turn: mat2x2f, on: bool }
fn by_value(x: f32) -> f32 { return x * 2.0; }
fn constant(x: f32) -> f32 { return x + 1.0; }
fn split(p: vec2f, low: ptr<function, f32>, high: ptr<function, f32>) { *low = p.x; *high += p.y; }
fn sum(a: array<f32, 3>) -> f32 { return a[0] + a[1] + a[2]; }
fn pair(a: i32, b: u32) -> array<f32, 2> { return array(f32(a), f32(b)); }
fn flip(m: mat2x2f) -> mat2x2f { return transpose(m); }
fn brighten(l: Light) -> Light { var c = l; c.gains[1] *= 2.0; c.on = !c.on; return c; }
fn reset(l: ptr<function, Light>, a: ptr<function, array<f32, 2>>) {
    *a = (*l).gains; (*l).color = vec3(7.0);
}
";

fn glsl_caller() -> String {
    comp(
        "struct Light { vec3 color; float gains[2]; mat2 turn; bool on; };
mediump float by_value(const mediump float x); float constant(in float x);
void split(const vec2 p, out float low, inout float high);
float sum(const float a[3]); float[2] pair(int, uint); mat2 flip(mat2 m);
Light brighten(const Light l); void reset(inout Light l, out float[2] a);",
        "float x = 3.0, high = 10.0, a[2];
        v[0] = by_value(x); v[1] = x; v[2] = constant(x);
        split(vec2(1, 2), v[3], high); v[4] = high;
        v[5] = sum(float[](1.0, 2.0, 4.0)); v[6] = pair(-1, 5u)[0]; v[7] = flip(mat2(1, 2, 3, 4))[0][1];
        Light l = brighten(Light(vec3(1), float[](2.0, 3.0), mat2(1, 2, 3, 4), false));
        reset(l, a); v[8] = a[1]; v[9] = l.color.z; v[10] = l.turn[1][0]; v[11] = float(l.on);",
    )
}

fn wgsl_caller() -> String {
    wgsl(
        "struct Light { color: vec3f, gains: array<f32, 2>, turn: mat2x2f, on: bool }
fn by_value(x: f32) -> f32; fn constant(x: f32) -> f32;
fn split(p: vec2f, low: ptr<function, f32>, high: ptr<function, f32>);
fn sum(a: array<f32, 3>) -> f32; fn pair(a: i32, b: u32) -> array<f32, 2>;
fn flip(m: mat2x2f) -> mat2x2f; fn brighten(l: Light) -> Light;
fn reset(l: ptr<function, Light>, a: ptr<function, array<f32, 2>>);",
        "var x = 3.0; var low: f32; var high = 10.0; var a: array<f32, 2>;
        v[0] = by_value(x); v[1] = x; v[2] = constant(x);
        split(vec2(1, 2), &low, &high); v[3] = low; v[4] = high;
        v[5] = sum(array(1, 2, 4)); v[6] = pair(-1, 5)[0]; v[7] = flip(mat2x2(1, 2, 3, 4))[0][1];
        var l = brighten(Light(vec3(1), array(2, 3), mat2x2(1, 2, 3, 4), false));
        reset(&l, &a); v[8] = a[1]; v[9] = l.color.z; v[10] = l.turn[1][0]; v[11] = f32(l.on);",
    )
}

const EXPECTED: [f32; 12] = [6., 3., 4., 1., 12., 7., -1., 3., 6., 7., 3., 1.];

#[test]
fn glsl_calls_glsl() {
    let files = [("main.comp", &*glsl_caller()), ("lib.glsl", GLSL_LIBRARY)];
    computes_everywhere(&project(&files), &EXPECTED);
}

#[test]
fn glsl_calls_wgsl() {
    let files = [("main.comp", &*glsl_caller()), ("lib.wgsl", WGSL_LIBRARY)];
    computes_everywhere(&project(&files), &EXPECTED);
}

#[test]
fn wgsl_calls_glsl() {
    let files = [("main.wgsl", &*wgsl_caller()), ("lib.glsl", GLSL_LIBRARY)];
    computes_everywhere(&project(&files), &EXPECTED);
}

#[test]
fn wgsl_calls_wgsl() {
    let files = [("main.wgsl", &*wgsl_caller()), ("lib.wgsl", WGSL_LIBRARY)];
    computes_everywhere(&project(&files), &EXPECTED);
}

#[test]
fn textures_and_samplers_pass_between_the_languages() {
    let callers = [
        ("main.comp", comp(
            "layout(binding = 1) uniform texture2D t; layout(binding = 2) uniform sampler s;
vec4 fetch(texture2D t, sampler s);",
            "v[0] = fetch(t, s).g;",
        )),
        ("main.wgsl", wgsl(
            "@group(0) @binding(1) var t: texture_2d<f32>; @group(0) @binding(2) var s: sampler;
fn fetch(t: texture_2d<f32>, s: sampler) -> vec4f;",
            "v[0] = fetch(t, s).g;",
        )),
    ];
    let libraries = [
        ("lib.glsl", lib(
            "vec4 _inner(texture2D t, sampler s) { return textureLod(sampler2D(t, s), vec2(0), 0); }
vec4 fetch(texture2D t, sampler s) { return _inner(t, s); }",
        )),
        ("lib.wgsl", "fn fetch(t: texture_2d<f32>, s: sampler) -> vec4f {
            return textureSampleLevel(t, s, vec2(0), 0); }".into()),
    ];
    for (caller, main) in &callers {
        for (name, library) in &libraries {
            println!("{caller} calls {name}");
            computes_everywhere(&project(&[(caller, main), (name, library)]), &[0.2]);
        }
    }
}

#[test]
fn a_combined_sampler_passes_between_glsl_files() {
    let declarations = "layout(binding = 1) uniform sampler2D t; float blue(sampler2D t);";
    let library = lib("float blue(sampler2D t) { return textureLod(t, vec2(0), 0).b; }");
    let main = comp(declarations, "v[0] = blue(t);");
    let project = project(&[("main.comp", &main), ("lib.glsl", &library)]);
    builds(&project);
    set_target(&project, "wgpu");
    builds(&project);
    Run::built(&project, "main").expect(Via::Wgpu, &[0.4]);
}

#[test]
fn a_struct_from_a_buffer_passes_whatever_its_layout() {
    let glsl_struct = "struct P { float a; float b[2]; mat2 m; };";
    let wgsl_struct = "struct P { a: f32, b: array<f32, 2>, m: mat2x2f }";
    let glsl_library = lib(&format!(
        "{glsl_struct} float pick(const P p) {{ return p.b[1] + p.m[1][0] / 100.0; }}"
    ));
    let wgsl_library =
        format!("{wgsl_struct} fn pick(p: P) -> f32 {{ return p.b[1] + p.m[1][0] / 100; }}");
    let std140 = comp(
        &format!("{glsl_struct} layout(binding = 1) uniform U {{ P p; }} u; float pick(P p);"),
        "v[0] = pick(u.p);",
    );
    let packed = wgsl(
        &format!("{wgsl_struct} @group(0) @binding(1) var<storage> u: P; fn pick(p: P) -> f32;"),
        "v[0] = pick(u);",
    );
    let indices: Vec<f32> = (0..32_u8).map(f32::from).collect();
    let cases = [
        (
            ("main.comp", &*std140),
            ("lib.wgsl", &*wgsl_library),
            Resource::Uniform(indices.clone()),
            8.16,
        ),
        (
            ("main.wgsl", &*packed),
            ("lib.glsl", &*glsl_library),
            Resource::ReadOnlyStorage(indices),
            2.06,
        ),
    ];
    for (main, library, buffer, expected) in cases {
        let project = project(&[main, library]);
        builds(&project);
        let run = Run::built(&project, "main").named("u", buffer);
        run.expect(Via::Vulkan, &[expected]);
    }
}

#[test]
fn a_pointer_to_a_private_variable_reaches_an_inout_parameter() {
    let declarations = "var<private> n = 1.0; fn bump(x: ptr<private, f32>);";
    let main = wgsl(declarations, "bump(&n); v[0] = n;");
    let library = lib("void bump(inout float x) { x += 1.0; }");
    computes(
        &project(&[("main.wgsl", &main), ("lib.glsl", &library)]),
        &[2.0],
    );
}

#[test]
fn a_mismatch_shows_both_signatures_with_their_lines() {
    let mismatches = [
        (
            "float f(float x);",
            "int f(float x) { return 1; }",
            ["f(f32) -> f32", "f(f32) -> i32"],
        ),
        (
            "float f(float x);",
            "float f(vec2 x) { return 1; }",
            ["f(f32)", "f(vec2<f32>)"],
        ),
        (
            "float f(float x);",
            "float f(out float x) { return 1; }",
            ["f(f32)", "f(out f32)"],
        ),
        (
            "float f(out float x);",
            "float f(inout float x) { return x; }",
            ["f(out f32)", "f(inout f32)"],
        ),
    ];
    let project = project(&[("main.comp", ""), ("lib.glsl", "")]);
    for (prototype, definition, [wanted, offered]) in mismatches {
        project.write("main.comp", comp(prototype, "float x = 0.0; v[0] = f(x);"));
        project.write("lib.glsl", lib(&format!("\n{definition}")));
        project
            .build()
            .fails(&[wanted, offered, "main.comp:2", "lib.glsl:3"]);
    }
}

#[test]
fn a_mismatch_between_languages_is_an_error_too() {
    let library = lib("void fill(out float x) { x = 1.0; }");
    let main = wgsl("fn fill(x: f32);", "fill(1.0);");
    let words = ["direction", "main.wgsl:1:4", "lib.glsl:2"];
    project(&[("main.wgsl", &main), ("lib.glsl", &library)])
        .build()
        .fails(&words);

    let main = comp(
        "struct S { float a; int b; }; float f(S s);",
        "v[0] = f(S(1.0, 1));",
    );
    let library = "struct S { a: f32, b: u32 }\nfn f(s: S) -> f32 { return s.a; }";
    let words = ["i32", "u32", "main.comp:2", "lib.wgsl:2:4"];
    project(&[("main.comp", &main), ("lib.wgsl", library)])
        .build()
        .fails(&words);
}

#[test]
fn a_pointer_to_part_of_a_variable_can_be_passed() {
    let declarations = "struct S { a: f32, b: array<f32, 2> } var<private> kept: S;
fn bump(x: ptr<function, f32>) -> f32;
fn double(x: ptr<private, f32>) { *x *= 2; }";
    let body = "var s = S(1, array(2, 3));
        for (var i = 0; i < 2; i++) { if i > 0 { v[0] = bump(&s.b[i]); } }
        kept = s; double(&kept.b[1]);
        v[1] = s.b[0]; v[2] = s.b[1]; v[3] = kept.b[1];";
    let library = lib("float bump(inout float x) { return x++; }");
    let files = [
        ("main.wgsl", &*wgsl(declarations, body)),
        ("lib.glsl", &library),
    ];
    computes_everywhere(&project(&files), &[3.0, 2.0, 4.0, 8.0]);
}

#[test]
fn a_shadow_map_passes_between_the_languages() {
    let glsl_main = comp(
        "layout(binding = 1) uniform texture2D map; layout(binding = 2) uniform samplerShadow s;
float lit(texture2D map, samplerShadow s);",
        "v[0] = lit(map, s);",
    );
    let wgsl_library = "fn _test(map: texture_depth_2d, s: sampler_comparison) -> f32 {
    return textureSampleCompareLevel(map, s, vec2(0), 0.5);
}
fn lit(map: texture_depth_2d, s: sampler_comparison) -> f32 { return _test(map, s); }";
    let wgsl_main = wgsl(
        "@group(0) @binding(1) var map: texture_depth_2d;
@group(0) @binding(2) var s: sampler_comparison;
fn lit(map: texture_depth_2d, s: sampler_comparison) -> f32;",
        "v[0] = lit(map, s);",
    );
    let glsl_library = lib("float lit(texture2D map, samplerShadow s) {
    return textureLod(sampler2DShadow(map, s), vec3(0.5), 0.0);
}");
    let pairs = [
        [("main.comp", &*glsl_main), ("lib.wgsl", wgsl_library)],
        [("main.wgsl", &wgsl_main), ("lib.glsl", &glsl_library)],
    ];
    for files in pairs {
        let project = project(&files);
        for target in ["vulkan1.2", "wgpu"] {
            set_target(&project, target);
            assert_eq!(builds(&project).matches("OpImageSampleDref").count(), 1);
        }
    }
}
