//! `[compiler.*]` commands, and what an input table can say about any input.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{MANIFEST, builds, comp, computes, configured, lib, project, wgsl};

const GLSLC: &str = r#"[compiler.glslc]
extensions = ["gl"]
command = ["glslc", "-fshader-stage={stage}", "--target-env={target}", "{input}", "-o", "{output}",
           "-MD", "-MF", "{depfile}"]"#;

const HLSL: &str = r#"[compiler.hlsl]
extensions = ["hlsl"]
command = ["glslangValidator", "-V", "-D", "-Od", "-e", "main", "-S", "{stage}", "--keep-uncalled",
           "{defines}", "{include-dirs}", "{input}", "-o", "{output}", "--depfile", "{depfile}"]"#;

const HLSL_MAIN: &str = "RWStructuredBuffer<float> v : register(u0);
float twice(float x) { return 0; }
[numthreads(1, 1, 1)] void main() { v[0] = twice(4); }";

/// Turns the input `path` into a table that also says `keys`.
fn describe(project: &Project, path: &str, keys: &str) {
    let table = format!("{{ path = \"{path}\", {keys} }}");
    project.edit(MANIFEST, &format!("\"{path}\""), &table);
}

#[test]
fn glslc_gets_defines_variants_and_include_folders() {
    let top = format!("include-dirs = [\"my include\"]\ndefines = {{ ON = true }}\n{GLSLC}");
    let main = comp("#/**/include \"a b.h\"", "v[0] = A * N * ON;");
    let files = [
        ("main.comp.gl", &*main),
        ("my include/a b.h", "#define A 2.0"),
    ];
    let project = configured(
        &top,
        "variants = { low = { N = 1 }, high = { N = 8 } }",
        &files,
    );
    assert_eq!(project.rebuild(), (2, 2));
    Run::built(&project, "main_low").expect(Via::Vulkan, &[2.0]);
    assert_eq!(project.rebuild(), (0, 0));

    // Only the depfile tells of this header, since the comment hides its directive.
    project.write("my include/a b.h", "#define A 3.0");
    assert_eq!(project.rebuild(), (2, 2));
    Run::built(&project, "main_high").expect(Via::Vulkan, &[24.0]);
}

#[test]
fn hlsl_imports_a_function_that_it_gave_a_placeholder_body() {
    let library = "fn twice(x: f32) -> f32 { return 2.0 * x; }";
    let project = configured(HLSL, "", &[("main.hlsl", HLSL_MAIN), ("lib.wgsl", library)]);
    project.build().fails(&["main.hlsl", "stage"]);
    describe(
        &project,
        "main.hlsl",
        r#"stage = "compute", import = ["twice"]"#,
    );
    computes(&project, &[8.0]);
}

#[test]
fn hlsl_exports_functions_and_its_empty_main_goes() {
    let library = "#include \"k.h\"\nstatic float offset = K;
void shift(inout float x, float by) { x += by * offset; }
[numthreads(1, 1, 1)] void main() {}";
    let main = comp(
        "void shift(inout float x, float by);",
        "float x = 1.0; shift(x, 2.0); v[0] = x;",
    );
    let files = [
        ("main.comp", &*main),
        ("lib.comp.hlsl", library),
        ("inc/k.h", "#define K N"),
    ];
    let top = format!("include-dirs = [\"inc\"]\ndefines = {{ N = 5 }}\n{HLSL}");
    let project = configured(&top, "", &files);
    describe(&project, "lib.comp.hlsl", r#"export = ["shift"]"#);
    computes(&project, &[11.0]);
    project.write("inc/k.h", "#define K 10");
    computes(&project, &[21.0]);
}

#[test]
fn their_errors_point_at_the_users_line() {
    let files = [("a/main.comp.gl", &*comp("\nfloat x = oops;", ""))];
    let project = configured(GLSLC, "", &files);
    project
        .build()
        .fails(&["--> a/main.comp.gl:3", "oops", "`glslc`"]);
    let files = [(
        "main.comp.hlsl",
        &*HLSL_MAIN.replace("return 0", "return oops"),
    )];
    let project = configured(HLSL, "", &files);
    project.build().fails(&["--> main.comp.hlsl:2", "oops"]);
}

#[cfg(unix)]
#[test]
fn a_command_that_misbehaves_is_reported() {
    let top =
        "[compiler.x]\nextensions = [\"x\"]\ncommand = [\"tools/cc\", \"{input}\", \"{output}\"]";
    let project = configured(top, "", &[("$(a); b.x", "")]);
    project
        .build()
        .fails(&["cannot find `tools/cc`", "compiler `x`"]);
    let scripts = [
        ("echo \"got $1\" >&2; exit 3", "got $(a); b.x"),
        ("true", "wrote no module"),
        (
            "echo 'some text, and no module' > \"$2\"",
            "compiler `x` made of",
        ),
    ];
    for (script, message) in scripts {
        project.write_script("tools/cc", script);
        project.build().fails(&[message]);
    }
    project.edit(MANIFEST, "{output}", "{ouput}");
    project
        .build()
        .fails(&["spirv-link.toml:2", "did you mean `{output}`"]);
}

#[test]
fn a_binary_module_imports_and_exports_by_name() {
    let main = comp("float twice(float x) { return 0.0; }", "v[0] = twice(3.0);");
    let library = lib("float twice(float x) { return 2.0 * x; }\nvoid main() {}");
    let project = project(&[("main.spv", ""), ("lib.spv", "")]);
    project.write("main.spv", tools::glslang(&main, "comp", &[]));
    project.write(
        "lib.spv",
        tools::glslang(&library, "comp", &["--keep-uncalled"]),
    );
    describe(&project, "main.spv", r#"import = ["twice"]"#);
    describe(&project, "lib.spv", r#"export = ["twise"]"#);
    project
        .build()
        .fails(&["`twise`", "lib.spv", "did you mean `twice`"]);
    project.edit(MANIFEST, "twise", "twice");
    computes(&project, &[6.0]);
}

#[test]
fn rename_entry_lets_two_mains_share_an_output() {
    let files = [
        ("a.comp", &*comp("", "v[0] = 1.0;")),
        ("b.comp", &comp("", "v[0] = 2.0;")),
    ];
    let project = project(&files);
    describe(&project, "b.comp", r#"rename-entry = { mian = "blur" }"#);
    project
        .build()
        .fails(&["`mian`", "b.comp", "`main` (compute)"]);
    project.edit(MANIFEST, "mian", "main");
    builds(&project);
    for (entry, expected) in [("main", 1.0), ("blur", 2.0)] {
        let run = Run::built(&project, "main").entry(entry);
        run.expect(Via::Vulkan, &[expected]);
    }
}

#[test]
fn stage_picks_among_the_entry_points_of_a_file() {
    let others = "@fragment fn paint() -> @location(0) vec4f { return vec4(1); }";
    let project = project(&[("main.wgsl", &wgsl(others, "v[0] = 1.0;"))]);
    describe(
        &project,
        "main.wgsl",
        r#"stage = "fragment", rename-entry = { paint = "fs" }"#,
    );
    let text = builds(&project);
    assert!(
        text.contains("\"fs\"") && !text.contains("GLCompute"),
        "{text}"
    );
    project.edit(MANIFEST, "fragment", "vertex");
    project
        .build()
        .fails(&["no vertex entry point", "`paint` (fragment)"]);
}

#[cfg(unix)]
#[test]
fn a_variable_of_a_shell_is_no_placeholder() {
    let top = r#"[compiler.x]
extensions = ["x"]
command = ["sh", "-c", 'input=$0 output=$1 target=vulkan1.1; glslangValidator -S comp --target-env ${target} ${input} -o ${output}', "{input}", "{output}"]"#;
    let project = configured(top, "", &[("main.x", &comp("", "v[0] = 3.0;"))]);
    computes(&project, &[3.0]);
    assert_eq!(tools::words(&project.output("main"))[1], 0x1_0300);
}
