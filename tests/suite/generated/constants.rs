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
