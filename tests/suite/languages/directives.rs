//! `#include`, `#ifdef` and their kin in `.wgsl` files.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;

use super::{MANIFEST, builds, computes, computes_everywhere, wgsl};

fn shader(manifest: &str, declarations: &str, body: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write(MANIFEST, manifest);
    project.write("shaders/main.wgsl", wgsl(declarations, body));
    project
}

#[test]
fn every_spelling_includes_a_file_once() {
    let includes = "#include \"lib/a.wgsl\"\n#import <./lib/a.wgsl> // again\n#import b\n\
        # include 'lib\\a.wgsl'\n#import lib/a;\nconst OWN = 3.0;";
    let project = shader(
        "include-dirs = ['common']",
        includes,
        "v[0] = a(); v[1] = B;",
        &[
            (
                "shaders/lib/a.wgsl",
                "\u{FEFF}#pragma once\r\n#include \"../common/b.wgsl\"\r\nfn a() -> f32 { return OWN * B; } // end",
            ),
            (
                "shaders/common/b.wgsl",
                "#include \"lib/a.wgsl\"\nconst B = 2.0;",
            ),
        ],
    );
    computes_everywhere(&project, &[6.0, 2.0]);
    assert_eq!(project.output_names(), ["main"]);
    project.edit("shaders/common/b.wgsl", "2.0", "4.0");
    assert_eq!(project.rebuild(), (1, 1));
    Run::built(&project, "main").expect(Via::Wgpu, &[12.0, 4.0]);
}

#[test]
fn a_shader_is_built_even_if_its_own_header_includes_it() {
    let header = (
        "shaders/a.wgsl",
        "#include \"main.wgsl\"\nconst A = OWN * 2.0;",
    );
    let project = shader(
        "",
        "#include \"a.wgsl\"\nconst OWN = 3.0;",
        "v[0] = A;",
        &[header],
    );
    computes(&project, &[6.0]);
}

#[test]
fn conditions_test_the_defines() {
    let manifest = "defines = { ON = true, OFF = false, ZERO = 0, N = 4, SUM = 'N + 1' }";
    let cases = [
        ("#ifdef ON", true),
        ("#ifdef OFF", false),
        ("#ifdef ZERO", true),
        ("#ifndef MISSING /* a comment */", true),
        ("#if ZERO", false),
        ("#if ON == true && !OFF", true),
        ("#if defined(OFF) || \\\n defined MISSING", false),
        ("#if N * 2 > 7 && SUM == 5", true),
        ("#if 0\n#error no\n#elif N == 4", true),
        ("#ifdef OFF\n#else ifdef ON", true),
        ("#define LOCAL 2\n#if LOCAL == 2", true),
        ("#undef ON\n#ifdef ON", false),
    ];
    let branch = |(at, (test, _))| {
        format!("\n{test}\nv[{at}] = 1.0;\n#else\nv[{at}] = 2.0;\n#endif // done\n")
    };
    let body = String::from_iter(cases.into_iter().enumerate().map(branch));
    let project = shader(manifest, "/* #ifdef\n#error */ // #endif", &body, &[]);
    assert!(!project.build().ok().stderr.contains("warning"));
    computes(&project, &cases.map(|it| if it.1 { 1.0 } else { 2.0 }));
}

#[test]
fn macros_and_defines_stand_for_their_values() {
    let declarations =
        "#ifndef TAPS\n#define TAPS 3\n#endif\n#define REAL f32\n#define TWICE (TAPS * 2)";
    let body = "v[0] = REAL(TWICE); v[1] = #{GAIN}; v[2] = #GAIN; v[3] = GAIN;";
    let project = shader("defines.GAIN = 1.5", declarations, body, &[]);
    computes(&project, &[6.0, 1.5, 1.5, 1.5]);
    project.write(MANIFEST, "defines = { GAIN = 2.5, TAPS = 5 }");
    computes(&project, &[10.0, 2.5, 2.5, 2.5]);
}

#[test]
fn permutations_compare_an_axis_with_its_names() {
    let manifest = "[link.main]\ninputs = ['main.wgsl']\npermutations.QUALITY = ['low', 'high']";
    let body = "\n#if QUALITY == QUALITY_LOW\nv[0] = 1.0;\n#endif\n#ifdef QUALITY_HIGH\nv[0] = 2.0;\n#endif\n";
    let project = shader(manifest, "", body, &[]);
    project.build().ok();
    Run::built(&project, "main_low").expect(Via::Vulkan, &[1.0]);
    Run::built(&project, "main_high").expect(Via::Vulkan, &[2.0]);
}

#[test]
fn an_included_file_is_never_built_by_itself() {
    let stage = "@vertex fn cover() -> @builtin(position) vec4f { return vec4f(); }";
    let files = [
        ("shaders/parts/cover.wgsl", stage),
        ("shaders/parts/rare.wgsl", "const RARE = INCLUDERS;"),
        (
            "shaders/parts/paint.wgsl",
            "enable f16;\n@fragment fn paint() { _ = 1h; }",
        ),
        (
            "shaders/both.wgsl",
            "#import parts/cover\n#import parts/paint\n#ifdef RARE\n#import parts/rare\n#endif",
        ),
    ];
    let project = Project::new(&files);
    project.build().ok();
    assert_eq!(project.output_names(), ["both"]);
    project.remove("shaders/parts/rare.wgsl");
    project.write(MANIFEST, "[link.all]\ninputs = ['**/*.wgsl']");
    project.build().ok();
    let entry_points = &project.report()["outputs"]["all"]["entry_points"];
    assert_eq!(entry_points.as_array().unwrap().len(), 2);
}

#[test]
fn stages_in_two_files_share_what_both_include() {
    let common = "struct Light { color: vec4f }\n@group(0) @binding(0) var<uniform> light: Light;\n\
        override GAIN = 2.0;\nfn lit() -> vec4f { return light.color * GAIN; }";
    let project = Project::new(&[
        (
            MANIFEST,
            "target = 'wgpu'\n[link.main]\ninputs = ['vs.wgsl', 'fs.wgsl']",
        ),
        ("shaders/common.wgsl", common),
        (
            "shaders/vs.wgsl",
            "#import common\n@vertex fn vs() -> @builtin(position) vec4f { return lit(); }",
        ),
        (
            "shaders/fs.wgsl",
            "#import common\n@fragment fn fs() -> @location(0) vec4f { return lit(); }",
        ),
    ]);
    assert!(!project.build().ok().stderr.contains("warning"));
    let output = &project.report()["outputs"]["main"];
    assert_eq!(output["bindings"].as_array().unwrap().len(), 1);
    assert_eq!(output["spec_constants"].as_array().unwrap().len(), 1);
}

#[test]
fn a_module_that_is_imported_can_have_directives() {
    let project = shader(
        "defines.ON = true",
        "import package::lib::a;",
        "v[0] = a();",
        &[
            (
                "shaders/lib.wgsl",
                "#import unit\n#ifdef ON\nfn a() -> f32 { return UNIT; }\n#endif",
            ),
            ("shaders/unit.wgsl", "const UNIT = 2.0;"),
        ],
    );
    computes(&project, &[2.0]);
}

#[test]
fn errors_and_debug_lines_keep_each_files_own_place() {
    let library = "#ifdef NO\n\n#endif\nfn a() -> f32 {\n    return missing;\n}";
    let project = shader(
        "debug-info = true",
        "\n#import lib",
        "v[0] = a();",
        &[("shaders/lib.wgsl", library)],
    );
    project.build().fails(&[
        "shaders/lib.wgsl:5:12",
        "return missing;",
        "imported by shaders/main.wgsl:2",
    ]);
    project.edit("shaders/lib.wgsl", "missing", "v[1] * 2.0");
    let text = builds(&project);
    let string = text
        .lines()
        .find(|it| it.ends_with("OpString \"shaders/lib.wgsl\""))
        .unwrap();
    let id = string.split_whitespace().next().unwrap();
    assert!(text.contains(&format!("OpLine {id} 5 ")), "{text}");
    project.edit("shaders/main.wgsl", "a()", "b()");
    project.build().fails(&["shaders/main.wgsl:4:"]);
}

#[test]
fn a_bad_directive_is_named() {
    let doubling =
        String::from_iter((0..40).map(|at| format!("#define M{at} M{0} M{0}\n", at + 1)));
    for (text, words) in [
        ("#import nothing", "cannot find the header `nothing.wgsl`"),
        ("#include", "names no file"),
        ("#ifdef A", "has no `#endif`"),
        ("#endif", "`#endif` without `#if`"),
        ("#if 1\n#else\n#else\n#endif", "`#else` after `#else`"),
        ("#if 1 2\n#endif", "cannot evaluate the condition `1 2`"),
        ("#if HALF\n#endif", "cannot evaluate the condition `HALF`"),
        ("#ifdef\n#endif", "cannot evaluate"),
        ("#error not on the web", "not on the web"),
        ("#define SQUARE(x) x * x", "no parameters"),
        ("#frobnicate", "`#frobnicate` is no directive"),
        ("const A = #{B};", "`B` has no value"),
        (
            "#import bevy_pbr::mesh::{a, b}",
            "write `import bevy_pbr::mesh::{a, b};`",
        ),
        (
            "#import \"shaders/fog.wgsl\"::density",
            "write `import package::shaders::fog::density;`",
        ),
        (
            "#define_import_path game::fog",
            "a module's path is that of its file",
        ),
        (&format!("{doubling}M0"), "too much text"),
    ] {
        let project = shader("defines.HALF = 0.5", text, "", &[]);
        project.build().fails(&[words, "shaders/main.wgsl:"]);
    }
}

#[test]
fn includes_nest_only_so_deep() {
    let project = shader("", "#import level0", "", &[]);
    for at in 0..70 {
        project.write(
            format!("shaders/level{at}.wgsl"),
            format!("#import level{}", at + 1),
        );
    }
    project.build().fails(&["nest more than 64 deep"]);
}

#[test]
fn a_wesl_file_is_told_what_to_write() {
    for (text, words) in [
        ("#ifndef FOG", "`@if(!FOG)`"),
        (
            "#include \"../lib/fog.wgsl\"",
            "`import super::super::lib::fog::*;`",
        ),
        ("const A = #{TAPS};", "`constants::TAPS`"),
    ] {
        let project = Project::new(&[
            ("shaders/lib.wesl", &format!("\n{text}\nfn a() {{}}")),
            ("shaders/main.wesl", &wgsl("", "package::lib::a();")),
        ]);
        project.build().fails(&["shaders/lib.wesl:2", words]);
    }
}
