//! `#include`.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{builds, comp, computes, configured, lib, project};

#[test]
fn includes_work_with_and_without_the_extension_line() {
    for line in ["", "#extension GL_GOOGLE_include_directive : require"] {
        let main = comp(&format!("{line}\n  #  include \"a.h\" // why"), "v[0] = A;");
        computes(
            &project(&[("main.comp", &main), ("a.h", "#define A 4.0")]),
            &[4.0],
        );
    }
}

#[test]
fn quotes_look_beside_the_file_and_then_in_the_folders_in_order() {
    let includes =
        "#include \"near.h\"\n#include <far.h>\n#define NAME \"sub/nested.h\"\n#include NAME";
    let main = comp(includes, "v[0] = NEAR; v[1] = FAR; v[2] = NESTED;");
    let files = [
        ("src/main.comp", &*main),
        ("src/near.h", "#define NEAR 1.0"),
        ("one/near.h", "#define NEAR -1.0"),
        ("src/far.h", "#define FAR -2.0"),
        ("one/far.h", "#define FAR 2.0"),
        ("two/far.h", "#define FAR -2.0"),
        ("two/sub/nested.h", "#include \"../sub\\leaf.h\""),
        ("two/sub/leaf.h", "#define NESTED 3.0"),
    ];
    let project = configured(r#"include-dirs = ["one", "two"]"#, "", &files);
    computes(&project, &[1.0, 2.0, 3.0]);
}

#[test]
fn guards_and_pragma_once_end_cycles() {
    let main = comp(
        "#include \"a.h\"\n#include \"./a.h\"\n#include \"b.h\"",
        "v[0] = a() + b();",
    );
    let files = [
        ("main.comp", &*main),
        (
            "a.h",
            "#pragma once\n#include \"b.h\"\nfloat a() { return 1.0; }",
        ),
        (
            "b.h",
            "#ifndef B\n#define B\n#include \"a.h\"\nfloat b() { return 2.0; }\n#endif",
        ),
    ];
    let project = project(&files);
    computes(&project, &[3.0]);
    project.write("a.h", "#include \"a.h\"");
    project.build().fails(&["a.h:1", "#pragma once"]);
}

#[test]
fn every_header_is_a_cache_input_and_a_rerun_trigger() {
    let main = comp("#include \"a.h\"\nfloat one();", "v[0] = B + one();");
    let files = [
        ("main.comp", &*main),
        ("lib.glsl", &lib("float one() { return 1.0; }")),
        (
            "a.h",
            "#include \"b.h\"\n#if 0\n#include \"skipped.h\"\n#endif",
        ),
        ("include/b.h", "#define B 1.0"),
        ("skipped.h", ""),
    ];
    let project = configured(r#"include-dirs = ["include"]"#, "", &files);
    let depfile = project.beside("build.d");
    tools::run(project.build_command().arg("--depfile").arg(&depfile)).ok();
    let rule = String::from_utf8(project.read(depfile)).unwrap();
    assert!(
        rule.contains("a.h") && rule.contains("include/b.h"),
        "{rule}"
    );

    project.write("skipped.h", "changed");
    assert_eq!(project.rebuild(), (0, 0));
    project.write("include/b.h", "#define B 2.0");
    assert_eq!(project.rebuild(), (1, 1));
    project.write("b.h", "#define B 3.0");
    computes(&project, &[4.0]);
}

#[test]
fn a_missing_header_is_reported_at_its_line_with_the_folders() {
    let main = comp("\n#include \"gone.h\"", "");
    let files = [("src/main.comp", &*main), ("include/other.h", "")];
    let project = configured(r#"include-dirs = ["include"]"#, "", &files);
    let words = [
        "`gone.h`",
        "src/main.comp:3",
        "src, include",
        "include-dirs",
    ];
    project.build().fails(&words);
}

#[test]
fn a_library_can_still_be_included_while_a_project_moves_over() {
    let main = comp(
        "#include \"lib.glsl\"\nfloat other();",
        "v[0] = two() + other();",
    );
    let other = lib("float two();\nfloat other() { return 10.0 * two(); }");
    let project = project(&[("main.comp", &main), ("other.glsl", &other)]);
    project.write("lib.glsl", lib("float two() { return 2.0; }"));
    computes(&project, &[22.0]);
}

#[test]
fn debug_information_holds_the_users_files_and_lines() {
    let main = comp("#include \"inc/a.h\"", "v[0] = a();");
    let header = "// a remark\n\nfloat a() {\n    return 2.0;\n}";
    let files = [("main.comp", &*main), ("inc/a.h", header)];
    let text = builds(&configured("debug-info = true", "", &files));
    let line = text
        .lines()
        .find(|line| line.ends_with("OpString \"inc/a.h\""));
    let id = line.unwrap().split(' ').next().unwrap();
    for expected in [
        &*format!("OpLine {id} 4 "),
        "// a remark",
        "OpString \"main.comp\"",
    ] {
        assert!(text.contains(expected), "no {expected:?} in:\n{text}");
    }
    assert!(!text.contains("unit."), "{text}");
}

#[test]
fn a_moved_library_costs_one_compilation_to_edit() {
    let header = "#pragma once\nstruct Light { float gain; };\nfloat shade(Light light);";
    let library =
        lib("#include \"light.h\"\nfloat shade(Light light) { return light.gain * 2.0; }");
    let user = |name| {
        comp(
            &format!("#include \"common/{name}\""),
            "v[0] = shade(Light(3.0));",
        )
    };
    let project = Project::new(&[
        ("shaders/common/light.h", header),
        ("shaders/common/light.glsl", &library),
        ("shaders/a.comp", &user("light.h")),
        ("shaders/b.comp", &user("light.h")),
        ("shaders/old.comp", &user("light.glsl")),
    ]);
    project.build().ok();
    project.edit("shaders/common/light.glsl", "2.0", "5.0");
    // The library, and the one shader that still includes it.
    assert_eq!(project.rebuild(), (2, 3));
    for output in ["a", "b", "old"] {
        Run::built(&project, output).expect(Via::Vulkan, &[15.0]);
    }
}
