//! Shader constants as Rust's, and typed overrides.

use super::{generated, kernel, project, runs};

#[test]
fn constants_of_both_languages_and_of_their_modules() {
    let main = "#version 450
        #include <package/sizes.h>
        #include <package/other.h>
        const float GAIN = SIDE * 0.5, _hidden = 1.0; const bool ON = true; const mat2 TURN = mat2(0, 1, -1, 0);
        const int TAPS[2] = int[](-1, COUNT); const float FAR = 1.0 / 0.0; const double PRECISE = 1.0;
        layout(constant_id = 0) const int OPEN = 1; const int FOLLOWS = OPEN + 1;
        void main() {}";
    let files = [
        ("main.comp", main),
        (
            "sizes.wgsl",
            "const SIDE = 4 * 2; const LARGE = 0xFFFFFFFF; const UP = vec3(0.0, 1.0, 0.0); const HUGE = 1 << 40; const WIDE: f32 = 1 << 40;",
        ),
        ("other.glsl", "#version 450\nconst uint LIMIT = 7;"),
        (
            "web.wgsl",
            &kernel(
                "import package::other::LIMIT as MOST; const LIMIT = -2.5 * f32(MOST);",
                "",
            ),
        ),
    ];
    let project = project("defines.COUNT = 3", &files);
    let body = "use main::constants::*;
        assert_eq!((GAIN, ON, TURN, TAPS, FAR), (4.0, true, [[0.0, 1.0], [-1.0, 0.0]], [-1, 3], f32::INFINITY));
        assert_eq!((SIDE, LARGE, UP, LIMIT), (8_i32, u32::MAX, [0.0, 1.0, 0.0], 7_u32));
        assert_eq!(WIDE, 2_f32.powi(40));
        assert_eq!((web::constants::WEB_LIMIT, web::constants::OTHER_LIMIT), (-17.5, 7));";
    runs(&project, body, &[]);
    let text = generated(&project);
    assert!(
        ["HIDDEN", "FOLLOWS", "HUGE"]
            .iter()
            .all(|it| !text.contains(it))
    );
    assert!(!spirv_link_tests::tools::disassemble(&project.output("main")).contains("Float64"));

    // No code changes, but the Rust must.
    project.edit("shaders/main.comp", "ON = true", "ON = false");
    assert!(generated(&project).contains("ON: bool = false"));
}

#[test]
fn an_override_without_a_default_is_a_required_field_on_vulkan_too() {
    let declarations = "enable f16; @id(1) override gain: f32; @id(2) override on = true; @id(3) override half = 1h;
        @group(0) @binding(0) var<storage, read_write> v: f32;";
    let project = project(
        "",
        &[(
            "main.wgsl",
            &kernel(declarations, "v = gain + f32(on) + f32(half);"),
        )],
    );
    let body = "let values = main::Overrides { gain: -2.0, on: None, half: Some(0xBE00) }.values();
        assert!(values.iter().map(|it| (it.id, it.size(), it.to_f64())).eq([(1, 4, -2.0), (3, 2, -1.5)]));";
    runs(&project, body, &[]);
}

#[test]
fn the_workgroup_size_follows_an_expression_of_overrides() {
    let main = "override side = 8u; override half = side / 2; override shift = -1; override wide = false;
        @compute @workgroup_size(half, u32(abs(shift * 3) % 4), select(1u, max(side >> 1, 3), wide)) fn main() {}";
    let body = "let size = |it: main::Overrides| it.entry_main().workgroup_size;
        let none = main::Overrides::default();
        assert_eq!([size(none), main::entry_points::MAIN.workgroup_size], [[4, 3, 1]; 2]);
        assert_eq!(size(main::Overrides { side: Some(4), shift: Some(-2), wide: Some(true), half: None }), [2, 2, 3]);
        assert_eq!(size(main::Overrides { side: Some(16), half: Some(4), ..none }), [4, 3, 1]);";
    for manifest in ["", "target = 'wgpu'"] {
        runs(&project(manifest, &[("main.wgsl", main)]), body, &[]);
    }
}

#[test]
fn items_of_one_name_are_named_after_their_modules() {
    let module = |member: &str| {
        format!(
            "struct Params {{ {member}: f32 }} @group(0) @binding(0) private var<uniform> params: Params;
            override scale = 1.0; const GAIN = {}.0; fn get() -> f32 {{ return params.{member} * scale * GAIN; }}",
            member.len()
        )
    };
    let calls = ["sky::get()", "near::noise::get()", "far::noise::get()"];
    for order in [[0, 1, 2], [2, 1, 0]] {
        let sum = order
            .map(|at| format!("package::{}", calls[at]))
            .join(" + ");
        let files = [
            ("main.wesl", &*kernel("", &format!("_ = {sum};"))),
            ("sky.wesl", &module("tint")),
            ("near/noise.wesl", &module("grain")),
            ("far/noise.wesl", &module("stretch")),
        ];
        let body = "use main::{bindings::*, constants::*, spec_constants::*, types::{FarNoiseParams, NearNoiseParams, SkyParams}};
            assert_eq!([SKY_GAIN, NEAR_NOISE_GAIN, FAR_NOISE_GAIN], [4.0, 5.0, 7.0]);
            assert_eq!([SKY_PARAMS.name, NEAR_NOISE_PARAMS.name, FAR_NOISE_PARAMS.name], [\"params\"; 3]);
            assert_eq!(main::Overrides { sky_scale: Some(2.0), ..Default::default() }.values()[0].id, SKY_SCALE.id);
            assert_eq!(std::collections::BTreeSet::from([SKY_SCALE.id, FAR_NOISE_SCALE.id, NEAR_NOISE_SCALE.id]).len(), 3);
            assert_eq!(SkyParams { tint: 1.0 }.tint + NearNoiseParams { grain: 1.0 }.grain, FarNoiseParams { stretch: 2.0 }.stretch);";
        let project = project(super::WGPU, &files);
        assert!(generated(&project).contains("pub near_noise_params:"));
        runs(&project, body, &["wgpu"]);
    }
}

#[test]
fn slang_and_hlsl_give_rust_the_names_and_values_of_their_source() {
    let main = "import limits;
        enum Mode { Near, Far = 4 };
        static const float3 DOWN = -float3(0, 1, 0);
        struct Lamp { float reach; float4 bands[2]; };
        cbuffer Frame { float4 tint; float4x4 turns[2]; Lamp sun; };
        StructuredBuffer<float4> colors;
        float4 main() : SV_Target { return tint * turns[1][0] * sun.bands[MOST - 1] * colors[0]; }";
    let body = "use main::{constants::*, types::*};
        assert_eq!((DOWN, MODE_FAR, MOST), ([-0.0, -1.0, -0.0], 4, 2));
        let frame = Frame { tint: [1.0; 4], turns: [[[2.0; 4]; 4]; 2], sun: Lamp { reach: 1.0, bands: [[3.0; 4]; 2], ..Default::default() } };
        assert_eq!(frame.to_bytes().len(), 192);
        assert_eq!(Colors::default().to_bytes_with(&[[0.0; 4]; 3]).len(), 48);";
    runs(
        &project(
            "",
            &[
                ("main.slang", main),
                ("limits.slang", "static const uint MOST = 2;"),
            ],
        ),
        body,
        &[],
    );
}

#[test]
fn constants_with_one_id_give_vulkan_that_id_once() {
    let main = "#version 450
        layout(local_size_x_id = 0) in;
        layout(constant_id = 0) const uint WIDTH = 128;
        layout(binding = 0) buffer Results { uint v; };
        void main() { v = WIDTH; }";
    let project = project("", &[("main.comp", main)]);
    let body = "let values = |id0, width| Vec::from_iter(main::Overrides { id0, width }.values().iter().map(|it| (it.id, it.bits)));
        assert_eq!([values(None, Some(64)), values(Some(64), None), values(Some(64), Some(64))], [[(0, 64)]; 3]);
        let refusal = std::panic::catch_unwind(|| values(Some(32), Some(64))).unwrap_err();
        assert!(refusal.downcast_ref::<String>().unwrap().contains(\"have the id 0, but different values\"));";
    runs(&project, body, &[]);
}
