//! An output with any input that is not WGSL is linked as SPIR-V, and then written as WGSL.

use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::tools;

use super::{built, compute, described, expect, project, source, web_project};

const LIBRARY: (&str, &str) = ("lib.glsl", "#version 450\nfloat two() { return 2.0; }");

/// A WGSL kernel that is linked with GLSL.
#[track_caller]
fn beside_glsl(declarations: &str, body: &str) -> Run {
    let main = format!(
        "{declarations} fn two() -> f32; @group(0) @binding(0) var<storage, read_write> v: array<f32, 8>;
        @compute @workgroup_size(1) fn main() {{ {body} }}"
    );
    built(&web_project(&[("main.wgsl", &main), LIBRARY]))
}

#[test]
fn tests_for_nan_and_infinity() {
    expect(
        "void main() {
            vec2 odd = uintBitsToFloat(uvec2(0x7fc00000, 0xff800000) + n(0));
            put(vec2(isnan(odd))); put(vec2(isinf(odd))); put(float(isnan(float(n(1)))));
        }",
        &[1.0, 0.0, 0.0, 1.0, 0.0],
    );
}

#[test]
fn the_number_of_layers_is_asked_in_wgsl() {
    let run = compute(
        "layout(binding = 5) uniform sampler2DArray stack; void main() { put(vec3(textureSize(stack, 0))); }",
    );
    run.named("stack", Resource::LayeredImage(vec![[0; 4]; 3]))
        .expect(Via::Wgpu, &[1.0, 1.0, 3.0]);
}

#[test]
fn a_flat_input_beside_a_wgsl_vertex_stage() {
    let vertex =
        "struct Out { @builtin(position) at: vec4f, @location(0) @interpolate(flat) first: f32,
            @location(1) @interpolate(flat) whole: i32, @location(2) blended: f32 }
        @vertex fn main(@builtin(vertex_index) index: u32) -> Out {
            let corner = vec2f(vec2(index & 1, index >> 1)) * 4.0 - 1.0;
            return Out(vec4(corner, 0.0, 1.0), f32(index + 1), 7, f32(index + 1));
        }";
    let fragment = "#version 450
        layout(location = 0) flat in float first; layout(location = 1) flat in int whole;
        layout(location = 2) in float blended; layout(location = 0) out vec4 pixel;
        void main() { pixel = vec4(first, whole, blended, 1); }";
    let project = project(&[("main.wgsl", vertex), ("main.frag", fragment)]);
    built(&project).expect(Via::Wgpu, &[1.0, 7.0, 1.75, 1.0]);
    let text = project.wgsl("main");
    assert!(
        text.contains("fn main_vertex(") && text.contains("fn main_fragment("),
        "{text}"
    );
}

#[test]
fn centroid_and_sample_reach_wgpu() {
    let code = "#version 450
        layout(location = 0) centroid in float edge; layout(location = 1) sample in float fine;
        layout(location = 0) out vec4 pixel; void main() { pixel = vec4(edge + fine); }";
    let project = project(&[("main.frag", code)]);
    built(&project);
    assert_eq!(described(&project)["forms"]["wgpu_source"], "wgsl");
    assert!(described(&project)["forms"]["because"].is_string());
    let text = project.wgsl("main");
    assert!(
        text.contains("perspective, centroid") && text.contains("perspective, sample"),
        "{text}"
    );
}

#[test]
fn a_required_override_stays_required() {
    let run = beside_glsl(
        "@id(3) override gain2: f32; override bias = 1.0;",
        "v[0] = two() * gain2 + bias;",
    );
    run.specialize(3, 4.0).expect(Via::Wgsl, &[9.0]);
}

#[test]
fn wgsl_that_naga_reads_badly_from_its_own_spirv() {
    let body = "let a = vec2(-7, 9) * i32(two() / 2); let b = vec2(2, i32(v[7]));
        v[0] = f32((a / b).x); v[1] = f32((a % b).x);
        let p = a < b; let q = b == vec2(2, 0); v[2] = f32((p & q).y); v[3] = f32((p | q).y);
        let swapped = atomicCompareExchangeWeak(&count, 0u, 5u);
        v[4] = f32(swapped.exchanged); v[5] = f32(atomicLoad(&count)); v[6] = modf(two() + 0.25).fract;";
    beside_glsl("var<workgroup> count: atomic<u32>;", body)
        .expect(Via::Wgsl, &[-3.0, -1.0, 0.0, 1.0, 1.0, 5.0, 0.25]);
}

#[test]
fn names_that_wgsl_reserves() {
    let code = source(
        "layout(constant_id = 1) const float loop = 2.0; layout(binding = 2) uniform fn { float var; } let;
        float select(float ptr) { return ptr > 0 ? loop : let.var; } void main() { put(select(n(1))); put(select(n(0))); }",
    );
    let run = built(&project(&[("main.comp", &code)]));
    run.uniform("let", 5.0)
        .specialize(1, 3.0)
        .expect(Via::Wgpu, &[3.0, 5.0]);
}

/// As Slang compiles `SV_VertexID`.
#[test]
fn the_base_that_slang_subtracts_from_an_index_is_zero() {
    let code = "#version 460
        void main() { int id = gl_VertexIndex - gl_BaseVertex; gl_Position = vec4(vec2(id & 1, id >> 1) * 4.0 - 1.0, 0, 1); }";
    let mut words = tools::words(&tools::glslang(code, "vert", &[]));
    const SOURCE: u32 = 3 << 16 | 3;
    const SLANG: u32 = 11;
    let at = words
        .windows(3)
        .position(|it| it == [SOURCE, 2, 460])
        .unwrap();
    words[at + 1] = SLANG;
    let fragment = "@fragment fn paint() -> @location(0) vec4f { return vec4(3.0); }";
    let project = web_project(&[("corner.spv", ""), ("paint.wgsl", fragment)]);
    project.write("corner.spv", tools::bytes(&words));
    project.build().ok();
    Run::built(&project, "main").expect(Via::Wgsl, &[3.0; 4]);
}
