//! `defines` and `variants` in GLSL and WGSL.

use spirv_link_tests::gpu::{Run, Via};

use super::{comp, computes, computes_everywhere, configured, lib, wgsl};

#[test]
fn glsl_gets_numbers_booleans_and_expressions() {
    let top = r#"defines = { N = 7, X = 2.0, NEG = -3, ON = true, OFF = false, E = "vec2(1, 5)" }"#;
    let declarations = "#if ON && !OFF && N == 7\nfloat chosen();\n#endif";
    let body =
        "v[0] = N / 2; v[1] = 1 / X; v[2] = 1 - NEG; v[3] = ON ? chosen() : 0.0; v[4] = E.y;";
    let library = lib("float chosen() { return N; }");
    let files = [
        ("main.comp", &*comp(declarations, body)),
        ("lib.glsl", &library),
    ];
    computes(&configured(top, "", &files), &[3.0, 0.5, 4.0, 7.0, 5.0]);
}

#[test]
fn a_variant_wins_over_its_table_and_that_over_the_project() {
    let table = "defines = { B = 20, C = 20 }\nvariants = { x = { C = 300 }, y = { A = 4 } }";
    let shaders = [
        ("main.comp", comp("", "v[0] = A + B + C;")),
        (
            "main.wgsl",
            wgsl(
                "const A = 0; const B = 0; override C: i32;",
                "v[0] = f32(A + B + C);",
            ),
        ),
    ];
    for (name, source) in shaders {
        let project = configured(
            "defines = { A = 1, B = 1, C = 1 }",
            table,
            &[(name, &source)],
        );
        project.build().ok();
        Run::built(&project, "main_x").expect(Via::Vulkan, &[321.0]);
        Run::built(&project, "main_y").expect(Via::Vulkan, &[44.0]);
    }
}

#[test]
fn a_glsl_macro_that_clashes_with_a_define_is_explained() {
    let files = [("main.comp", &*comp("#define N 1", "v[0] = N;"))];
    let project = configured("defines = { N = 2 }", "", &files);
    project.build().fails(&["main.comp:2", "#ifndef N"]);
    project.edit("main.comp", "#define N 1", "#ifndef N\n#define N 1\n#endif");
    computes(&project, &[2.0]);
}

#[test]
fn wgsl_values_keep_their_types() {
    let declarations = "const COUNT = 1u; const SCALE = 1.5; const HALF = SCALE / 3; const N = 0;
const FLAG = false; override ON: bool; @id(4) override GAIN = 1.0; const TINT = vec2f(0);
const_assert N > 2;
var<private> cells: array<f32, N>;";
    let body = "const LOCAL = 1.0;
        v[0] = f32(COUNT - 1u); v[1] = SCALE / 2; v[2] = HALF / 2; v[3] = f32(N / 2) + cells[4];
        v[4] = f32(FLAG && ON); v[5] = GAIN / 2; v[6] = TINT.y; v[7] = LOCAL;";
    let top = r#"defines = { COUNT = 4, SCALE = 3, HALF = 1, N = 5, FLAG = 1, ON = true, GAIN = 5, TINT = "vec2(1, 6)", LOCAL = 9, ELSEWHERE = 1 }"#;
    let project = configured(top, "", &[("main.wgsl", &wgsl(declarations, body))]);
    computes_everywhere(&project, &[3.0, 1.5, 0.5, 2.0, 1.0, 2.5, 6.0, 1.0]);
}

#[test]
fn a_value_that_does_not_fit_a_wgsl_constant_is_reported_at_it() {
    let source = wgsl("\nconst TAPS: u32 = 1;", "v[0] = f32(TAPS);");
    for value in ["1.5", "-1", "\"1 +\""] {
        let top = format!("defines = {{ TAPS = {value} }}");
        let project = configured(&top, "", &[("main.wgsl", &source)]);
        project
            .build()
            .fails(&["main.wgsl:2", "`defines` sets `TAPS`"]);
    }
}

#[test]
fn one_that_no_source_mentions_is_a_warning_with_the_nearest_name() {
    let files = [
        ("main.comp", &*comp("#include \"a.h\"", "v[0] = GAIN;")),
        ("a.h", "#ifdef SHADOWS\n#endif"),
    ];
    let project = configured(
        "defines = { GAIN = 'BASE', BASE = 2.0, SHADOWS = 1 }",
        "variants = { low = { SHADOW = 0 } }",
        &files,
    );
    for _from_the_cache in 0..2 {
        let said = project
            .build()
            .exits(
                0,
                &[
                    "define `SHADOW`",
                    "spirv-link.toml:5:22",
                    "did you mean `SHADOWS`",
                ],
            )
            .stderr;
        assert_eq!(said.matches("warning").count(), 1, "{said}");
    }
}
