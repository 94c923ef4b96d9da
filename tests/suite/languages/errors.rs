//! Compiler errors point at the user's own file and line.

use super::{comp, lib, project, wgsl};

/// The build must fail first at `place`, saying `cause` and nothing of our own files or names.
#[track_caller]
fn fails_at(files: &[(&str, &str)], place: &str, cause: &str) {
    let message = project(files).build().fails(&[cause]).stderr;
    let first = message
        .lines()
        .find_map(|line| line.trim_start().strip_prefix("--> "));
    assert_eq!(first, Some(place), "{message}");
    for ours in ["spirv_link", "@spirv", "unit.", "/tmp"] {
        assert!(!message.contains(ours), "{message}");
    }
}

#[test]
fn glsl_lines_survive_includes_comments_and_continuations() {
    let header = "/* one\n two */ #define A 1 + \\\n 2\n#if 0\n\n#endif\nfloat h();\n";
    let main = comp("#include \"inc/a.h\"\n/*\n*/ float x = oops;", "h();");
    fails_at(
        &[("s/main.comp", &main), ("s/inc/a.h", header)],
        "s/main.comp:4:14",
        "`oops`",
    );
    let header = format!("{header}float y = oops;");
    fails_at(
        &[("s/main.comp", &main), ("s/inc/a.h", &header)],
        "s/inc/a.h:8:11",
        "`oops`",
    );
}

#[test]
fn the_users_own_line_directives_count() {
    let main = comp("#line 70 \"template.txt\"\n\nfloat x = oops;", "");
    fails_at(&[("main.comp", &main)], "template.txt:71", "`oops`");
}

#[test]
fn old_versions_number_their_lines_alike() {
    let main = "#version 150\n\nfloat x = oops;\nvoid main() {}";
    fails_at(&[("main.frag", main)], "main.frag:3:11", "`oops`");
}

#[test]
fn a_fault_in_a_prototype_is_reported_there() {
    let main = comp("\nfloat f(Unknown x);", "f(1);");
    fails_at(&[("main.comp", &main)], "main.comp:3", "syntax error");
    let main = comp("\nsampler2D f();", "f();");
    fails_at(&[("main.comp", &main)], "main.comp:3:1", "sampler");
    let main = wgsl("\nfn f(x: Unknown);", "");
    fails_at(&[("main.wgsl", &main)], "main.wgsl:2:9", "Unknown");
    let main = wgsl("\nfn f() -> texture_2d<f32>;", "");
    fails_at(
        &[("main.wgsl", &main)],
        "main.wgsl:2:26",
        "not constructible",
    );
}

#[test]
fn text_that_stops_short_is_reported_where_it_ends() {
    let cut = lib("float g();\nfloat f() {\n    return g();");
    fails_at(&[("lib.glsl", &cut)], "lib.glsl:4", "end of file");
    fails_at(&[("lib.glsl", &lib("\n/* open"))], "lib.glsl:3", "comment");
    fails_at(&[("lib.glsl", &lib("#if 1\n\n"))], "lib.glsl:2", "#endif");
    fails_at(
        &[("lib.wgsl", "fn g();\nfn f() {\n")],
        "lib.wgsl:3:1",
        "expected",
    );
}

#[test]
fn a_bad_version_and_an_error_directive_have_their_lines() {
    fails_at(
        &[("lib.glsl", "// x\n#version 999\n")],
        "lib.glsl:2",
        "version",
    );
    fails_at(
        &[("lib.glsl", &lib("#error not ready"))],
        "lib.glsl:2:1",
        "not ready",
    );
}

#[test]
fn a_call_without_a_prototype_says_how_to_import() {
    let main = comp("", "v[0] = shade(1.0);");
    fails_at(&[("main.comp", &main)], "main.comp:4:22", "declare it");
    let main = wgsl("", "v[0] = shade(1.0);");
    fails_at(&[("main.wgsl", &main)], "main.wgsl:3:48", "declare it");
}

#[test]
fn wgsl_columns_survive_a_prototype_on_the_same_line() {
    let main = wgsl("fn f() -> f32; fn g() -> f32 { return oops; }", "");
    fails_at(&[("main.wgsl", &main)], "main.wgsl:1:39", "oops");
}

#[test]
fn macros_that_explode_end_in_an_error() {
    let levels = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1));
    let library = lib(&format!("{}M40", String::from_iter(levels)));
    fails_at(&[("lib.glsl", &library)], "lib.glsl:42", "too many tokens");
}

#[test]
fn all_failing_files_are_reported_in_one_run() {
    let files = [
        ("main.comp", &*comp("float a = first;", "")),
        ("lib.glsl", &lib("float b = second;")),
        ("lib.wgsl", "const c = third;"),
        ("lib.spvasm", "OpFourth"),
    ];
    let places = [
        "main.comp:2",
        "lib.glsl:2",
        "lib.wgsl:1:11",
        "lib.spvasm:1:1",
    ];
    project(&files).build().fails(&places);
}

#[test]
fn glslangs_warnings_reach_the_user() {
    let main = comp("#extension GL_NO_such_thing : enable", "v[0] = 1.0;");
    let ran = project(&[("main.comp", &main)]).build();
    ran.exits(0, &["warning", "GL_NO_such_thing", "main.comp:2"]);
}

#[test]
fn one_fault_in_a_library_is_one_error() {
    let ran = project(&[("lib.glsl", &lib("float f() { return oops; }"))]).build();
    let message = ran.fails(&["lib.glsl:2"]).stderr;
    assert_eq!(message.matches("error").count(), 1, "{message}");
}

#[test]
fn every_error_of_naga_has_a_line_and_none_of_its_debug_output() {
    let start = "struct Level { value: f32 } @group(0) @binding(1) var<uniform> level: Level;";
    for (code, cause) in [
        (
            "fn f() { let a = 1; for (var i = 0; i < 2; i++) { if i > 0 {\nlet b = level > 1.0; } } }",
            "`>` cannot take a struct",
        ),
        (
            "const C = B; const A = Level(1.0);\nconst B = A == A;",
            "this operator cannot take",
        ),
        (
            "fn f(i: u32) {\nlet x = f32(i) + i; }",
            "`+` cannot take `f32` and `u32`",
        ),
        (
            "fn f(a: vec2f, b: mat3x3f) {\nlet x = b * a; }",
            "`mat3x3<f32>` and `vec2<f32>`",
        ),
        ("fn f(x: f32) {\nlet y = select(x, x, x); }", "got `f32`"),
        (
            "\n@compute @workgroup_size(1) fn f() { discard; }",
            "its stage does not have",
        ),
        (
            "\n@fragment fn f(@builtin(position) at: f32) {}",
            "`position`",
        ),
        (
            "\n@group(1) @binding(0) var<uniform> on: bool;",
            "a buffer cannot hold this type",
        ),
        ("\nfn f() -> f32 {}", "does not return a value"),
    ] {
        let project = project(&[("main.wgsl", &wgsl(&format!("{start}{code}"), ""))]);
        let said = project.build().fails(&["main.wgsl:2", cause]).stderr;
        let message = said.lines().next().unwrap();
        assert!(!message.contains(['[', '{']), "{message}");
    }
}
