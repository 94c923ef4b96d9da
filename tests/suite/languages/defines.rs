//! `defines` and `variants` in GLSL and WGSL.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;

use super::modules::with_manifest;
use super::{MANIFEST, comp, computes, computes_everywhere, configured, lib, wgsl};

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

#[test]
fn a_define_of_one_letter_gets_no_suggestion() {
    let project = configured(
        "defines.Q = 1",
        "",
        &[("main.comp", &comp("", "v[0] = 1.0;"))],
    );
    let said = project.build().exits(0, &["define `Q`"]).stderr;
    assert!(!said.contains("did you mean"), "{said}");
}

/// Builds `declarations` and `body` with these permutations, as GLSL, as Slang and with a command.
fn with_each_preprocessor(axes: &str, declarations: &str, body: &str) -> [Project; 3] {
    let table = format!("permutations = {{ {axes} }}");
    let slang = format!(
        "\n{declarations}\n[[vk::binding(0)]] RWStructuredBuffer<float> v;
        [shader(\"compute\")] [numthreads(1, 1, 1)] void main() {{ {body} }}"
    );
    let command =
        "compiler.x = { extensions = ['comp'], command = ['glslc', '{input}', '-o', '{output}'] }";
    let glsl = comp(declarations, body);
    [
        ("", "main.comp", &glsl),
        ("", "main.slang", &slang),
        (command, "main.comp", &glsl),
    ]
    .map(|(top, name, text)| configured(top, &table, &[(name, text)]))
}

#[track_caller]
fn assert_permutations(project: &Project, expected: &[(&str, &[f32])]) {
    let said = project.build().ok().stderr;
    assert!(!said.contains("warning"), "{said}");
    for (name, values) in expected {
        Run::built(project, &format!("main_{name}")).expect(Via::Vulkan, values);
    }
}

#[test]
fn a_define_that_is_off_is_not_defined_for_a_conditional() {
    let body =
        "\n#ifdef FOG\nv[0] = 1;\n#endif\n#ifndef FOG\nv[1] = 1;\n#elif FOG\nv[2] = 1;\n#endif
#if 0\n#elif defined(FOG) || defined NOTHING\nv[3] = 1;\n#endif\n#if FOG\nv[4] = 1;\n#endif\n";
    for axis in ["FOG = [false, true]", "FOG = [0, 1]"] {
        for project in with_each_preprocessor(axis, "", body) {
            let expected = [
                ("0", &[0.0, 1.0, 0.0, 0.0, 0.0][..]),
                ("1", &[1.0, 0.0, 1.0, 1.0, 1.0]),
            ];
            assert_permutations(&project, &expected);
        }
    }
    // Any other zero is a value like all numbers.
    for project in with_each_preprocessor(
        "BIAS = [0, 2]",
        "",
        "\n#ifdef BIAS\nv[0] = BIAS + 1;\n#endif\n",
    ) {
        assert_permutations(&project, &[("0", &[1.0]), ("2", &[3.0])]);
    }
}

#[test]
fn a_define_that_is_off_still_wins_over_a_default() {
    for default in [
        "#ifndef FOG\n#define FOG 1\n#endif",
        "#if !defined(FOG)\n#define OTHER\n#define FOG 1\n#endif",
        "#ifdef FOG\n#else\n#define FOG 1\n#endif",
        "#ifndef FOG\n#error FOG must be set\n#endif",
    ] {
        for project in with_each_preprocessor("FOG = [false, true]", default, "v[0] = float(FOG);")
        {
            assert_permutations(&project, &[("0", &[0.0]), ("1", &[1.0])]);
        }
    }
    let both = "#ifdef FOG\n#define K 3.0\n#else\n#define K 2.0\n#define FOG 1\n#endif";
    let [glsl, others @ ..] =
        with_each_preprocessor("FOG = [false, true]", both, "v[0] = K + float(FOG);");
    assert_permutations(&glsl, &[("0", &[2.0]), ("1", &[4.0])]);
    for project in others {
        project.build().fails(&["`FOG` is off", ":2", "`#if FOG`"]);
    }
}

#[test]
fn an_axis_is_compared_with_its_names_by_position() {
    let axis = "QUALITY = ['low', 'medium', 'high']";
    let body = "\n#if QUALITY == QUALITY_HIGH\nv[0] = 1;\n#endif\n#if AT_LEAST(QUALITY_MEDIUM) && !QUALITY_HIGH\nv[1] = 1;\n#endif
#if (QUALITY_LOW) != QUALITY\nv[2] = 1;\n#endif\n#ifdef QUALITY_LOW\nv[3] = 1;\n#endif\n";
    let [glsl, others @ ..] =
        with_each_preprocessor(axis, "#define AT_LEAST(name) (QUALITY >= name)", body);
    let expected = [
        ("low", &[0.0, 0.0, 0.0, 1.0][..]),
        ("medium", &[0.0, 1.0, 1.0, 0.0]),
        ("high", &[1.0, 0.0, 1.0, 0.0]),
    ];
    assert_permutations(&glsl, &expected);
    let in_code = with_each_preprocessor(axis, "", "v[0] = QUALITY == QUALITY_HIGH ? 1 : 0;");
    for project in others.iter().chain(&in_code) {
        project
            .build()
            .fails(&["`QUALITY_HIGH` is true or false", "its position, 2"]);
    }

    let names = "const QUALITY = 0; const QUALITY_LOW = 0; const QUALITY_HIGH = 2;";
    let main = wgsl(
        names,
        "v[0] = f32(QUALITY == QUALITY_HIGH); v[1] = f32(QUALITY == QUALITY_LOW);",
    );
    let project = configured("", &format!("permutations.{axis}"), &[("main.wgsl", &main)]);
    assert_permutations(
        &project,
        &[
            ("low", &[0.0, 1.0]),
            ("medium", &[0.0, 0.0]),
            ("high", &[1.0, 0.0]),
        ],
    );
    project.edit("main.wgsl", "HIGH = 2", "HIGH = 8");
    project
        .build()
        .fails(&["`QUALITY` is 2 for this name", "main.wgsl:1"]);
}

#[test]
fn a_flag_does_not_overwrite_a_number_of_its_name() {
    let main = wgsl(
        "import package::haze::haze;",
        "v[0] = haze(); @if(FOG) v[1] = 1.0;",
    );
    let module = "private const FOG = 0.25; fn haze() -> f32 { return FOG; }";
    let project = with_manifest(
        "defines.FOG = true",
        &[("main.wesl", &main), ("haze.wesl", module)],
    );
    computes(&project, &[0.25, 1.0]);
    project.edit(MANIFEST, "true", "1");
    project
        .build()
        .fails(&["haze.wesl:1", "another module tests a feature"]);
    project.edit("haze.wesl", "private ", "");
    computes(&project, &[1.0, 1.0]);
    project.edit(MANIFEST, "FOG = 1", "FOG = true");
    project
        .build()
        .fails(&["haze.wesl:1", "true or false, and the constant is not"]);
    project.edit("haze.wesl", "0.25", "0");
    computes(&project, &[1.0, 1.0]);
}

#[test]
fn a_define_keeps_the_shape_of_an_abstract_constant() {
    let declarations = "const TINT = vec4(0.5); const SIZE = vec2(1, 2); const GAIN = 1.0; const TAPS = array(0.5, 0.5);";
    let main = wgsl(
        declarations,
        "v[0] = length(TINT); v[1] = f32(SIZE.y / 2); v[2] = TINT.x / 4 + GAIN + TAPS[1];",
    );
    let build = |defines: &str| {
        configured(
            &format!("defines = {{ {defines} }}"),
            "",
            &[("main.wgsl", &main)],
        )
    };
    computes(&build("TINT = 1, SIZE = 5"), &[2.0, 2.0, 1.75]);
    computes(
        &build("TINT = 'vec4(2, 0, 0, 0)', TAPS = 'array(1.0, 2.0, 3.0)'"),
        &[2.0, 1.0, 3.5],
    );
    for wrong in [
        "TINT = 'vec2(1.0)'",
        "TINT = '1.0 + 1.0'",
        "GAIN = 'vec3(1.0)'",
        "TAPS = 1",
        "TAPS = 'array(1, 2)'",
    ] {
        build(wrong)
            .build()
            .fails(&["cannot set this constant", "main.wgsl:1"]);
    }
}

#[test]
fn the_names_in_a_define_are_those_of_the_constants_module() {
    let main = wgsl(
        "import package::{bloom::passes, shadow::taps}; const HIGH = 100;",
        "v[1] = passes(); v[0] = taps(); v[2] = HIGH;",
    );
    let project = with_manifest(
        "defines.QUALITY = 'HIGH + STEP'",
        &[
            ("main.wesl", &main),
            (
                "bloom.wesl",
                "const HIGH = 2; const STEP = 10; fn passes() -> f32 { return HIGH; }",
            ),
            (
                "shadow.wesl",
                "import package::bloom::STEP; const HIGH = 3; const QUALITY = 1; fn taps() -> f32 { return QUALITY; }",
            ),
        ],
    );
    computes_everywhere(&project, &[13.0, 2.0, 100.0]);
    project.edit("shadow.wesl", "const HIGH = 3;", "");
    project
        .build()
        .fails(&["`HIGH`", "shadow.wesl:1", "`defines` sets `QUALITY`"]);
}

#[test]
fn one_that_sets_nothing_is_a_warning() {
    for (name, text) in [
        ("main.wgsl", wgsl("", "const TAPS = 5; v[0] = TAPS;")),
        ("main.comp", comp("// TAPS", "v[0] = 5;")),
    ] {
        for table in ["permutations.TAPS = [3, 9]", "defines.TAPS = 3"] {
            configured("", table, &[(name, &text)])
                .build()
                .exits(0, &["`TAPS` sets nothing"]);
        }
    }
}
