//! WGSL's built-in functions and statements compute the same in both forms of an output.

use spirv_link_tests::gpu::{Run, Via};

use super::{built, project};

/// As the GLSL prelude.
const PRELUDE: &str = "
@group(0) @binding(0) var<storage, read_write> results: array<f32>;
@group(0) @binding(1) var<storage> Counting: array<f32>;
override FIRST = 0;
var<private> written = 0;
fn put(value: f32) { results[FIRST + written] = value; written++; }
fn n(i: i32) -> i32 { return i32(Counting[abs(i)]) * sign(i); }
fn u(i: i32) -> u32 { return u32(n(i)); }
fn f(i: i32) -> f32 { return f32(n(i)); }
";

#[track_caller]
fn compute(declarations: &str, body: &str) -> Run {
    let code =
        format!("{PRELUDE}{declarations}\n@compute @workgroup_size(1) fn main() {{ {body} }}");
    built(&project(&[("main.wgsl", &code)]))
}

#[track_caller]
fn values(declarations: &str, pairs: &[(&str, f32)]) {
    let body: String = pairs
        .iter()
        .map(|(code, _)| format!("put(f32({code}));\n"))
        .collect();
    let expected: Vec<_> = pairs.iter().map(|&(_, value)| value).collect();
    compute(declarations, &body).expect(Via::Wgpu, &expected);
}

#[test]
fn integer_functions() {
    values(
        "",
        &[
            ("n(-7) % n(3)", -1.0),
            ("n(7) / n(0)", 7.0),
            ("(vec2(u(7)) % u(4)).y", 3.0),
            ("countLeadingZeros(n(5))", 29.0),
            ("countTrailingZeros(vec2(u(8))).x", 3.0),
            ("firstLeadingBit(n(-9))", 3.0),
            ("extractBits(n(-16), u(2), u(4))", -4.0),
            ("insertBits(u(1), u(3), 4, 2)", 49.0),
            ("reverseBits(u(1)) >> 28", 8.0),
            ("dot(vec2(n(2)), vec2(3, 4))", 14.0),
            (
                "dot4I8Packed(pack4xI8(vec4(n(-1), 2, 3, 4)), 0x01010102u)",
                7.0,
            ),
            ("unpack4xU8(pack4xU8Clamp(vec4(u(2), 300, 0, 0))).y", 255.0),
            ("clamp(n(9), 1, 4)", 4.0),
        ],
    );
}

#[test]
fn float_functions() {
    values(
        "",
        &[
            ("modf(f(11) / 4).whole", 2.0),
            ("frexp(f(12)).exp", 4.0),
            ("ldexp(f(3), n(2))", 12.0),
            ("quantizeToF16(f(1) * 2049.5)", 2050.0),
            ("quantizeToF16(vec3(f(1) * 2049.5)).z", 2050.0),
            ("f(-7) % 4", -3.0),
            ("saturate(vec2(f(3))).x", 1.0),
            ("mix(vec2(f(0)), vec2(8), 0.25).y", 2.0),
            ("(mat2x2(f(1), 2, 3, 4) + mat2x2(f(1), 2, 3, 4))[1].x", 6.0),
            ("i32(f(-7) / 2)", -3.0),
            ("select(vec2(1, 2), vec2(3, 4), n(1) == 1).y", 4.0),
            ("array(1, 2, 3)[n(2)]", 3.0),
            ("arrayLength(&results)", 256.0),
        ],
    );
}

#[test]
fn atomics_and_workgroup_memory() {
    values(
        "struct Tally { count: atomic<u32>, least: array<atomic<i32>, 2> }
        var<workgroup> tally: Tally;
        var<workgroup> lone: atomic<u32>;
        var<workgroup> plain: array<f32, 4>;
        @group(0) @binding(2) var<storage, read_write> stored: Tally;",
        &[
            ("atomicAdd(&tally.count, u(3))", 0.0),
            ("atomicLoad(&tally.count)", 3.0),
            ("atomicMin(&tally.least[1], n(-4))", 0.0),
            ("atomicExchange(&tally.least[1], 0)", -4.0),
            (
                "atomicCompareExchangeWeak(&stored.count, 0u, 9u).exchanged",
                1.0,
            ),
            ("atomicMax(&stored.count, 1u)", 9.0),
            ("atomicOr(&lone, 1u)", 0.0),
            ("workgroupUniformLoad(&plain)[n(1)]", 0.0),
        ],
    );
}

#[test]
fn textures() {
    values(
        "@group(1) @binding(0) var image: texture_2d<f32>;
        @group(1) @binding(1) var nearest: sampler;
        @group(1) @binding(2) var depth: texture_depth_2d;
        @group(1) @binding(3) var less: sampler_comparison;
        fn green(t: texture_2d<f32>, s: sampler) -> f32 { return textureSampleLevel(t, s, vec2f(), 0).y; }",
        &[
            ("green(image, nearest)", 0.2),
            ("textureLoad(image, vec2(u(0)), 0).z", 0.4),
            ("textureGather(2, image, nearest, vec2f()).x", 0.4),
            ("textureSampleBaseClampToEdge(image, nearest, vec2f()).y", 0.2),
            ("textureDimensions(image).x + textureNumLevels(image)", 2.0),
            ("textureSampleCompareLevel(depth, less, vec2f(), 0.25)", 1.0),
            ("textureLoad(depth, vec2(0), 0)", 0.5),
        ],
    );
}

#[test]
fn small_matrices_in_uniforms() {
    let run = compute(
        "struct Block { first: f32, m: mat3x2f, last: f32 }
        @group(0) @binding(2) var<uniform> block: Block;",
        "put(block.m[n(2)].y); put((block.m * vec3(0, 1, 0)).x); put(block.last);",
    );
    let run = run.named(
        "block",
        spirv_link_tests::gpu::Resource::Uniform(super::counting()),
    );
    run.expect(Via::Wgpu, &[7.0, 4.0, 8.0]);
}

#[test]
fn loops_switches_and_pointers() {
    compute(
        "fn bump(at: ptr<function, i32>) { *at += 10; }",
        "var sums = array(0, 0);
        var tens = 0;
        var i = 0;
        loop {
            switch i { case 0, default { bump(&tens); } case 2 { continue; } case 3, 4 { sums[0]++; } }
            continuing { i++; break if i == n(6); }
        }
        put(f32(sums[0])); put(f32(tens));",
    )
    .expect(Via::Wgpu, &[2.0, 30.0]);
}
