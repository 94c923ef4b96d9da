use spirv_link_tests::gpu::{Resource, Via};

use super::{compute, expect};

const REDS: [[u8; 4]; 3] = [[0; 4], [51; 4], [102; 4]];

#[test]
fn a_fetch_keeps_its_offset() {
    let run = compute(
        "layout(binding = 2) uniform sampler2D row;
        void main() { put(texelFetchOffset(row, ivec2(n(1), 0), 0, ivec2(1, 0)).x); }",
    );
    (run.named("row", Resource::Image(REDS.into()))).expect(Via::Wgpu, &[0.4]);
}

#[test]
fn the_nearest_layer_is_sampled() {
    let run = compute(
        "layout(binding = 2) uniform sampler2DArray stack;
        void main() {
            put(textureLod(stack, vec3(0.5, 0.5, n(17) / 10.0), 0.0).x);
            put(textureLod(stack, vec3(0.5, 0.5, n(12) / 10.0), 0.0).x);
            put(texelFetchOffset(stack, ivec3(1, 0, n(2)), 0, ivec2(-1, 0)).x);
            put(vec2(textureSize(stack, 0).xy));
        }",
    );
    let run = run.named("stack", Resource::LayeredImage(REDS.into()));
    run.expect(Via::Wgpu, &[0.4, 0.2, 0.4, 1.0, 1.0]);
}

#[test]
fn storage_images_are_read_and_written() {
    let run = compute(
        "layout(binding = 2, r32f) uniform image2D row;
        void main() {
            imageStore(row, ivec2(0), imageLoad(row, ivec2(1, 0)) + 1.0);
            put(imageLoad(row, ivec2(0)).x); put(imageSize(row).x);
        }",
    );
    (run.named("row", Resource::StorageImage(vec![0.0, 5.0]))).expect(Via::Wgpu, &[6.0, 2.0]);
}

#[test]
fn depths_are_compared() {
    expect(
        "layout(binding = 2) uniform sampler2DShadow shadow;
        float lit(sampler2DShadow map, float depth) { return textureLod(map, vec3(0, 0, depth), 0.0); }
        void main() { put(lit(shadow, n(1) / 4.0)); put(lit(shadow, n(3) / 4.0)); }",
        &[1.0, 0.0],
    );
}
