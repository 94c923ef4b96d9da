use spirv_link_tests::gpu::Via;

use super::{built, pipeline};

#[track_caller]
fn expect(outputs: &str, code: &str, fragment: &str, pixel: [f32; 4]) {
    built(&pipeline(outputs, code, fragment)).expect(Via::Wgpu, &pixel);
}

#[test]
fn matrices_and_arrays_take_a_location_for_each_part() {
    expect(
        "layout(location = 0) out mat2 m; layout(location = 2) out float list[2];",
        "m = mat2(1, 2, 3, 4); list[0] = 5; if (gl_VertexIndex < 3) { list[1] = 6; return; }",
        "layout(location = 0) in mat2 m; layout(location = 2) in float list[2];
        layout(location = 0) out vec4 pixels[1];
        void main() { pixels[0] = vec4(m[1], list[int(m[0][0] + 0.5)], list[0]); }",
        [3.0, 4.0, 6.0, 5.0],
    );
}

#[test]
fn blocks_keep_the_interpolation_of_each_member() {
    let members = "{ float blended; flat float first; flat int whole; Pair pair; }";
    let pair = "struct Pair { float a; float b; };";
    expect(
        &format!("{pair} layout(location = 1) out Data {members} data;"),
        "data.blended = data.first = gl_VertexIndex + 1; data.whole = 7; data.pair = Pair(8, 9);",
        &format!(
            "{pair} layout(location = 1) in Data {members} data; PIXEL
            void main() {{ pixel = vec4(data.blended, data.first, data.whole, data.pair.b); }}"
        ),
        [1.75, 1.0, 7.0, 9.0],
    );
}

#[test]
fn the_fragment_stage_decides_the_interpolation() {
    expect(
        "layout(location = 0) out float a; layout(location = 1) flat out float b;
        layout(location = 2) out int c; layout(location = 3) out float d;",
        "a = b = d = gl_VertexIndex + 1; c = 5;",
        "layout(location = 0) flat in float a; layout(location = 1) in float b;
        layout(location = 2) flat in int c; layout(location = 3) noperspective centroid in float d;
        PIXEL void main() { pixel = vec4(a, b, c, d); }",
        [1.0, 1.75, 5.0, 1.75],
    );
}

#[test]
fn an_input_may_be_narrower_than_its_output() {
    expect(
        "layout(location = 0) out vec4 a; layout(location = 1) out ivec2 b;",
        "a = vec4(1, 2, 3, 4); b = ivec2(5, 6);",
        "layout(location = 0) in vec3 a; layout(location = 1) flat in int b;
        PIXEL void main() { pixel = vec4(a.x, a.yz, b); }",
        [1.0, 2.0, 3.0, 5.0],
    );
}

#[test]
fn an_unread_input_and_a_blend_index_of_zero_are_dropped() {
    expect(
        "layout(location = 0) out float a;",
        "a = 3;",
        "layout(location = 0) in float a; layout(location = 5) in vec2 never;
        layout(location = 0, index = 0) out vec4 pixel;
        void main() { pixel = vec4(a); }",
        [3.0; 4],
    );
}

#[test]
fn a_fragment_stage_samples_with_derivatives() {
    expect(
        "layout(location = 0) out vec2 uv;",
        "uv = vec2(gl_VertexIndex);",
        "layout(binding = 0) uniform sampler2D albedo; layout(location = 0) in vec2 uv;
        PIXEL void main() { pixel = texture(albedo, uv, 1.0); }",
        [1.0, 0.2, 0.4, 1.0],
    );
}
