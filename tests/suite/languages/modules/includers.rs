//! A module's header and stubs fit whatever the importer declares or calls.

use super::super::{builds, comp, computes, computes_everywhere, lib, wgsl};
use super::importing;

#[test]
fn a_module_may_define_what_glsl_has_built_in() {
    // Each gives another value than the built-in, to show which one a call reaches.
    let module = "fn inverse(m: mat2x2f) -> mat2x2f { return m * 10.0; }
        fn max3(a: f32, b: f32, c: f32) -> f32 { return a + b + c; }
        fn round(x: f32) -> f32 { return x + 100.0; }";
    let declarations = "#include <package/math.h>\n#define ROUNDED(x) round(x)
        float round(float a, float b) { return a * b; }";
    let body =
        "v[0] = inverse(mat3(2.0))[0][0] + inverse(mat2(2.0))[0][0]; v[1] = max3(1.0, 2.0, 3.0);
        v[2] = ROUNDED(0.25); v[3] = round(vec2(0.75)).x; v[4] = round(2.0, 3.0);";
    let project = importing(&[
        ("main.comp", &comp(declarations, body)),
        ("math.wesl", module),
    ]);
    computes_everywhere(&project, &[20.5, 6.0, 100.25, 1.0, 6.0]);
}

#[test]
fn a_modules_variable_does_not_hide_a_built_in_function() {
    let module = "const step = 4.0; var<private> length = 2.0; const distance = 7.0;";
    let body = "v[0] = step(0.5, 1.0); v[1] = length(vec2(3, 4)); v[2] = distance; float step = 3.0; v[3] = step;";
    let project = importing(&[
        ("main.comp", &comp("#include <package/a.h>", body)),
        ("a.wesl", module),
    ]);
    computes(&project, &[1.0, 5.0, 7.0, 3.0]);
}

#[test]
fn the_members_of_blocks_without_an_instance_name_do_not_clash() {
    let module = lib(
        "layout(binding = 1) buffer Frame { float time; float gain; float mix; float COUNT; };
        float other; void set() { time = 3.0; gain = 4.0; other = 5.0; }",
    );
    let declarations = "#define COUNT 2\n#include <package/frame.h>
        layout(binding = 2, std430) buffer Frame { layout(offset = 0) float time; float other, last; };";
    let body = "time = 1.0; other = 2.0; set(); v[0] = time; v[1] = other; v[2] = gain; v[3] = mix(0.0, 4.0, 0.5) * COUNT;";
    let project = importing(&[
        ("main.comp", &comp(declarations, body)),
        ("frame.glsl", &module),
    ]);
    computes(&project, &[1.0, 2.0, 4.0, 4.0]);
}

#[test]
fn a_header_needs_no_default_precision_in_glsl_es() {
    let module = "struct Sun { color: vec3f, steps: array<i32, 2> } const GAIN = 0.5; override bias = 1.0;
        @group(0) @binding(0) var<uniform> power: f32; @group(0) @binding(1) var sky: texture_3d<f32>;
        @group(0) @binding(2) var linear: sampler; var<private> seed: vec2u;
        fn warm(sun: Sun, amount: ptr<function, f32>) -> vec3f { return sun.color * *amount; }
        fn inverse(m: mat2x2f) -> mat2x2f { return m; }";
    let main = "#version 310 es\n#include <package/tint.h>\nprecision mediump float; precision highp sampler3D;
        layout(location = 0) out vec4 color;
        void main() {
            float amount = GAIN * bias * power + float(seed.x) + inverse(mat2(1.0))[0][0];
            color = vec4(warm(Sun(vec3(1.0), int[](1, 2)), amount), texture(sampler3D(sky, linear), vec3(0.0)).r);
        }";
    builds(&importing(&[("main.frag", main), ("tint.wesl", module)]));
}

#[test]
fn a_glsl_item_may_have_the_name_of_a_wgsl_type() {
    let module = lib("uint u32(float x) { return uint(x); } uint u32_(float x) { return 9u; } const float f32 = 0.5;
        struct i32 { int value; }; float texture_2d, rgba8unorm, storage, workgroup;
        layout(binding = 1, rgba8) uniform writeonly image2D image; layout(binding = 2) uniform texture2D sky;
        float next(uint x, int y) { return x + y + f32; }");
    let main = wgsl(
        "import package::bits::{f32_, next, u32_, u32__};",
        "v[0] = next(u32__(1.0), 2) + f32_; v[1] = f32(u32_(1.0));",
    );
    computes(
        &importing(&[("main.wesl", &main), ("bits.glsl", &module)]),
        &[4.0, 9.0],
    );
}

#[test]
fn an_underscore_in_a_path_finds_a_dash_in_a_file_name() {
    let main = wgsl(
        "import package::post_fx::simplex_noise::noise;",
        "v[0] = noise();",
    );
    let project = importing(&[
        ("main.wesl", &main),
        (
            "post-fx/simplex-noise.wesl",
            "fn noise() -> f32 { return super::white_noise::K; }",
        ),
        ("post-fx/white-noise.wesl", "const K = 2.0;"),
        ("post-fx/2d noise.wesl", ""),
    ]);
    computes(&project, &[2.0]);
    project.write("post-fx/white_noise.wesl", "const K = 3.0;");
    computes(&project, &[3.0]);
    project.edit("main.wesl", "simplex_noise", "simplex_nose");
    project.build().fails(&["did you mean `simplex_noise`"]);
    project.edit("main.wesl", "simplex_nose", "_2d_noise");
    project
        .build()
        .fails(&["cannot spell `2d noise`", "rename"]);
    project.edit("main.wesl", "post_fx", "post_fy");
    project.build().fails(&["did you mean `post_fx`"]);
}
