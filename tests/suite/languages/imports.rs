//! Which GLSL prototypes are imports, and which definitions they find.

use spirv_link_tests::tools;

use super::{MANIFEST, builds, comp, computes, computes_everywhere, configured, lib, project};

const MATH: &str = "#version 450
float twice(float x) { return 2.0 * x; }
float thrice(float x) { return 3.0 * x; }
";

/// The names that a file imports, when it is built alone.
fn imports(declarations: &str, body: &str) -> Vec<String> {
    let table = "create-library = true\nallow-partial-linkage = true\nremove-dead-code = false";
    let project = configured("", table, &[("main.comp", &comp(declarations, body))]);
    project.build().ok();
    let text = tools::disassemble(&project.output("main"));
    let lines = text.lines().filter(|line| line.ends_with(" Import"));
    let mut names: Vec<String> = lines
        .map(|line| line.split('"').nth(1).unwrap().into())
        .collect();
    names.sort();
    names
}

#[test]
fn prototypes_come_from_headers_and_macros() {
    let declarations = "#include \"math.h\"
#define DECLARE(type, start) type start##ice( \\
    type x)
DECLARE(float,
        thr);";
    let main = comp(declarations, "v[0] = twice(1.0); v[1] = thrice(1.0);");
    let header = "#define REAL float\nREAL twice(REAL);\n#undef REAL";
    let files = [
        ("main.comp", &*main),
        ("math.h", header),
        ("lib.glsl", MATH),
    ];
    computes_everywhere(&project(&files), &[2.0, 3.0]);
}

#[test]
fn comments_and_skipped_branches_declare_nothing() {
    let declarations = "// float a(float x);
/* float b(float x);
   float twice(float x) { return 0.0; } */
// continued \\
float c(float x);
#if 0
float d(float x);
float twice(float x) { return 0.0; }
#elif defined(VULKAN) && __VERSION__ >= 450 && (1 << 2) == 4
float twice(float x);
#else
float e(float x);
#endif";
    let body = "float a = 1.0, b = a, c = b, d = c, e = d; v[0] = twice(e);";
    assert_eq!(imports(declarations, body), ["twice"]);
}

#[test]
fn a_prototype_that_is_defined_later_or_never_called_is_no_import() {
    let declarations = "const int N = 2;
float later(float a[N], mat2x2);
float unused(float x);
float twice(float x);
vec2 twice(vec2 x);
float twice(float again);
float later(float[2] a, in mat2 m) { return twice(a[1]); }";
    let body = "v[0] = later(float[](1.0, 2.0), mat2(1.0));";
    assert_eq!(imports(declarations, body), ["twice"]);
}

#[test]
fn statements_are_not_taken_for_prototypes() {
    let declarations = "float twice(float x);
struct S { float a; };
float f(float x) {
    float thrice(float y);
    S s = S(x);
    if (x > 0.0) twice(x); else twice(x);
    do twice(x); while (false);
    x > twice(x);
    switch (int(x)) { case 1: twice(x); default: twice(x); }
    return twice(thrice(s.a));
}";
    let main = comp(declarations, "v[0] = f(1.0);");
    computes(
        &project(&[("main.comp", &main), ("lib.glsl", MATH)]),
        &[6.0],
    );
}

#[test]
fn macros_of_glslang_decide_branches_as_they_do_for_glslang() {
    let declarations = "#ifdef GL_NO_such_extension
#include \"missing.h\"
#endif
#if GL_EXT_scalar_block_layout && !defined(GL_ES) && defined GL_core_profile
float twice(float x);
#else
float twice(float x) { return 0.0; }
#endif";
    let main = comp(declarations, "v[0] = twice(4.0);");
    computes(
        &project(&[("main.comp", &main), ("lib.glsl", MATH)]),
        &[8.0],
    );
}

#[test]
fn overloads_resolve_by_parameter_types_across_files() {
    let prototypes = "struct A { float x; }; struct B { float x; };
float f(vec2); float f(int); float f(float); float f(float, float); float f(); float f(uint);
float f(B); float f(A);
float f(bool own) { return 9.0; }";
    let body = "v[0] = f(1.0); v[1] = f(1); v[2] = f(vec2(1)); v[3] = f(1.0, 1.0); v[4] = f();
        v[5] = f(1u); v[6] = f(A(0.0)); v[7] = f(B(0.0)); v[8] = f(true);";
    let first = lib("struct A { float x; }; struct B { float x; };
float f(int x); float f(A a) { return 7.0; } float f(float x) { return 1.0; }
float f(B b) { return 8.0; } float f(int x) { return 2.0; } float f(bool x) { return -1.0; }");
    let second = lib(
        "float f(vec2 x) { return 3.0; } float f(float x, float y) { return 4.0; }
float f(void) { return 5.0; } float f(uint x) { return 6.0; }",
    );
    let main = comp(prototypes, body);
    let files = [
        ("main.comp", &*main),
        ("a.glsl", &first),
        ("b.glsl", &second),
    ];
    computes_everywhere(&project(&files), &[1., 2., 3., 4., 5., 6., 7., 8., 9.]);
}

#[test]
fn helpers_stay_private_and_a_files_own_definition_wins() {
    let part = |name: &str, value: &str| {
        lib(&format!(
            "float _hidden() {{ return {value}; }} float helper() {{ return {value}; }}
float {name}() {{ return 10.0 * _hidden() + helper(); }}"
        ))
    };
    let main = comp("float a(); float b();", "v[0] = a(); v[1] = b();");
    let (a, b) = (part("a", "1.0"), part("b", "2.0"));
    let project = project(&[("main.comp", &main), ("a.glsl", &a), ("b.glsl", &b)]);
    computes(&project, &[11.0, 22.0]);

    project.write("main.comp", comp("float _hidden();", "v[0] = _hidden();"));
    project.build().fails(&["`_hidden() -> f32`", "private"]);
    project.write("main.comp", comp("float helper();", "v[0] = helper();"));
    project.build().fails(&["helper", "a.glsl:2", "b.glsl:2"]);
}

#[test]
fn libraries_call_libraries_and_the_shader() {
    let main = comp(
        "float outer(float x); float hook() { return 0.5; }",
        "v[0] = outer(1.0);",
    );
    let outer = lib("float twice(float x); float hook(); float absent();
float outer(float x) { return twice(twice(x)) + hook(); }
float unreached() { return absent(); }");
    let files = [
        ("main.comp", &*main),
        ("outer.glsl", &outer),
        ("math.glsl", MATH),
    ];
    computes_everywhere(&project(&files), &[4.5]);
}

#[test]
fn a_stub_never_reaches_an_output() {
    let main = comp("float twice(float x);", "v[0] = twice(1.0);");
    let project = project(&[("main.comp", &main)]);
    let words = ["unresolved import `twice(f32) -> f32`", "main.comp:2"];
    project.build().fails(&words);

    project.write("lib.glsl", MATH);
    project.edit(MANIFEST, "\"main.comp\"", "\"main.comp\", \"lib.glsl\"");
    project.edit(MANIFEST, "root", "debug-info = true\nroot");
    let text = builds(&project);
    assert!(
        !text.contains("spirv_link") && !text.contains("@spirv"),
        "{text}"
    );
}

#[test]
fn export_narrows_a_source_file_and_import_replaces_a_body() {
    let own = "float twice(float x) { return -1.0; }";
    let main = comp(own, "v[0] = twice(2.0);");
    let project = project(&[("main.comp", &main), ("lib.glsl", MATH)]);
    project.edit(
        MANIFEST,
        "\"main.comp\"",
        r#"{ path = "main.comp", import = ["twice"] }"#,
    );
    computes(&project, &[4.0]);
    project.edit(
        MANIFEST,
        "\"lib.glsl\"",
        r#"{ path = "lib.glsl", export = ["thrice"] }"#,
    );
    project.build().fails(&["unresolved import `twice"]);
}
