//! Projects without `[link.*]` tables.

use spirv_link_tests::project::Project;
use spirv_link_tests::samples::{SCALE, glsl, scale, wgsl};
use spirv_link_tests::tools;

use super::{MANIFEST, assert_computes, three_shaders};

#[test]
fn stages_are_grouped_by_path_and_clutter_is_passed_over() {
    let vertex = "#version 450\nvoid main() { gl_Position = vec4(0); }";
    let fragment = "#version 450\nlayout(location = 0) out vec4 c; void main() { c = vec4(1); }";
    let project = Project::new(&[
        ("shaders/post/blur.vert", vertex),
        ("shaders/post/blur.frag.glsl", fragment),
        ("shaders/post/blur.vert.spv", "made by an earlier tool"),
        ("shaders/my größe.wgsl", &wgsl("", "1.0")),
    ]);
    for clutter in [
        ".a.wgsl",
        "a.wgsl~",
        "#a.wgsl#",
        ".git/a.wgsl",
        "a.wgsl.bak",
        "README",
    ] {
        project.write(format!("shaders/{clutter}"), "not a shader");
    }
    assert_eq!(project.rebuild(), (3, 2));
    assert_eq!(project.output_names(), ["my größe", "post_blur"]);
    let report = project.report();
    let entries = report["outputs"]["post_blur"]["entry_points"]
        .as_array()
        .unwrap();
    let mut stages = Vec::from_iter(entries.iter().map(|it| it["stage"].as_str().unwrap()));
    stages.sort();
    assert_eq!(stages, ["fragment", "vertex"]);
}

#[test]
fn libraries_are_pulled_in_transitively_and_only_where_needed() {
    let project = three_shaders();
    project.write(
        "shaders/lib/scale.wgsl",
        scale("factor()") + "fn factor() -> f32;",
    );
    project.write("shaders/z.wgsl", "fn factor() -> f32 { return 6.0; }");
    project.write(
        "shaders/idle.wgsl",
        "fn missing(); fn idle() { missing(); }",
    );
    assert_eq!(project.rebuild(), (6, 3));
    assert_eq!(project.output_names(), ["a", "b", "c"]);
    assert_computes(&project.output("b"), 12.0);

    project.edit("shaders/idle.wgsl", "idle", "lazy");
    assert_eq!(project.rebuild(), (1, 0));
    project.edit("shaders/z.wgsl", "6.0", "7.0");
    assert_eq!(project.rebuild(), (1, 2));
}

#[test]
fn overloads_may_lie_in_two_libraries_but_rivals_may_not() {
    let main = glsl(
        "float size(float x); float size(vec2 v);",
        "size(2.0) + size(vec2(3, 4))",
    );
    let project = Project::new(&[
        ("shaders/main.comp", &main),
        ("shaders/one.wgsl", "fn size(x: f32) -> f32 { return x; }"),
        (
            "shaders/two.wgsl",
            "fn size(v: vec2f) -> f32 { return length(v); }",
        ),
    ]);
    project.build().ok();
    assert_computes(&project.output("main"), 7.0);
    project.write(
        "shaders/rival.wgsl",
        "fn size(x: f32) -> f32 { return -x; }",
    );
    project
        .build()
        .fails(&["size", "shaders/one.wgsl", "shaders/rival.wgsl"]);
}

#[test]
fn a_misspelt_import_is_matched_with_a_library_that_was_not_pulled_in() {
    let project = three_shaders();
    project.edit("shaders/a.wgsl", "scale", "scael");
    let words = [
        "shaders/a.wgsl:1",
        "scael",
        "`scale",
        "shaders/lib/scale.wgsl",
    ];
    project.build().fails(&words);
}

#[test]
fn headers_are_not_compiled_alone() {
    let project = Project::new(&[
        (
            "shaders/main.comp",
            &glsl("const float K = 4.0;\n#include \"part.glsl\"", "part()"),
        ),
        ("shaders/part.glsl", "float part() { return K; }"),
        ("shaders/unused.glsl", "this is no GLSL"),
    ]);
    assert_eq!(project.rebuild(), (1, 1));
    assert_computes(&project.output("main"), 4.0);

    project.remove("shaders/unused.glsl");
    project.write(MANIFEST, "link.main.inputs = ['*']");
    project.build().ok();
    assert_computes(&project.output("main"), 4.0);
}

#[test]
fn a_library_without_a_version_line_supplies_what_no_other_does() {
    let project = Project::new(&[
        ("shaders/main.wgsl", &wgsl(SCALE, "scale(2.0)")),
        (
            "shaders/scale.glsl",
            "float scale(float x) { return 4.0 * x; }",
        ),
    ]);
    project.build().ok();
    assert_computes(&project.output("main"), 8.0);
    project.edit("shaders/scale.glsl", "4.0 *", "oops *");
    project.build().fails(&["shaders/scale.glsl:1", "oops"]);
}

#[test]
fn two_paths_with_one_name_are_an_error() {
    let project = three_shaders();
    project.write("shaders/post/blur.wgsl", wgsl("", "1.0"));
    project.write("shaders/post_blur.wgsl", wgsl("", "2.0"));
    project
        .build()
        .fails(&["shaders/post/blur.wgsl", "shaders/post_blur.wgsl"]);
}

#[test]
fn outputs_under_the_root_are_never_inputs() {
    let project = Project::new(&[(MANIFEST, "root = '.'"), ("a.wgsl", &wgsl("", "1.0"))]);
    for out_dir in ["one", "two", "target/shaders", ".", "."] {
        let flags = ["build", "--out-dir", out_dir, "--cache-dir", "cache"];
        project.run(&flags).exits(0, &["built 1 output "]);
    }
    project.remove("a.wgsl");
    project
        .run(&["build", "--out-dir", "."])
        .exits(0, &["built 0 outputs"]);
}

#[test]
fn an_output_folder_may_hold_sources_and_a_pattern_may_name_it() {
    let project = three_shaders();
    for out_dir in ["shaders/lib", "shaders/lib", "elsewhere"] {
        let ran = project.run(&["build", "--out-dir", out_dir]);
        ran.exits(0, &["built 3 outputs"]);
    }
    project.write(MANIFEST, "link.again.inputs = ['lib/b*.spv']");
    project.build().ok();
    assert_computes(&project.output("again"), 20.0);
}

#[test]
fn a_project_without_entry_points_gets_a_warning() {
    let project = Project::new(&[("shaders/scale.wgsl", &scale("2.0"))]);
    project
        .build()
        .exits(0, &["warning: no shader in `shaders` has an entry point"]);
    assert!(project.output_names().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn links_pipes_and_names_that_are_not_unicode_do_no_harm() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;

    let project = three_shaders();
    std::fs::rename(project.path("shaders/lib"), project.path("elsewhere")).unwrap();
    symlink("../elsewhere", project.path("shaders/lib")).unwrap();
    symlink(".", project.path("shaders/loop")).unwrap();
    symlink("nowhere", project.path("shaders/dangling.wgsl")).unwrap();
    tools::tool("mkfifo", &[project.path("shaders/pipe.wgsl")], b"").ok();
    project.write(OsStr::from_bytes(b"shaders/caf\xe9.wgsl"), wgsl("", "1.0"));
    assert_eq!(project.rebuild(), (5, 4));
    assert_computes(&project.output("a"), 10.0);

    project.write(MANIFEST, "link.a.inputs = ['pipe.wgsl']");
    project.build().fails(&["pipe.wgsl", "not a regular file"]);
}
