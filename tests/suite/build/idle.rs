//! Which changes leave a build with nothing to do.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::samples::{glsl, wgsl};
use spirv_link_tests::tools;

/// Whether the build ended before it read the manifest.
fn is_idle(project: &Project) -> bool {
    let log = tools::run(project.build_command().env("SPIRV_LINK_LOG", "1"))
        .ok()
        .stderr;
    log.contains("nothing changed") && !log.contains("phase read")
}

fn project() -> Project {
    let project = Project::new(&[
        (
            "shaders/main.wesl",
            &wgsl("import package::used::one;", "one()"),
        ),
        ("shaders/used.wesl", "fn one() -> f32 { return 1.0; }"),
        ("shaders/unused.wesl", "fn two() -> f32 { return 2.0; }"),
        ("shaders/header.glsl", "float three() { return 3.0; }"),
        ("shaders/notes.txt", "first"),
    ]);
    assert!(!is_idle(&project) && is_idle(&project));
    project
}

#[test]
fn a_file_that_no_output_reads_may_change_or_appear() {
    let project = project();
    for (path, text) in [
        ("notes.txt", "second"),
        ("art/new.png", ""),
        ("unused.wesl", "fn four() -> f32 { return 4.0; }"),
        ("header.glsl", "#define FIVE 5"),
    ] {
        project.write(format!("shaders/{path}"), text);
        assert!(is_idle(&project), "{path}");
    }
    project.assert_as_if_clean();
}

#[test]
fn such_a_file_counts_once_it_is_a_shader_or_is_read() {
    let project = project();
    project.write("shaders/unused.wesl", wgsl("", "2.0"));
    project.write(
        "shaders/header.glsl",
        glsl("#pragma shader_stage(compute)", "3.0"),
    );
    assert!(!is_idle(&project));
    assert_eq!(project.output_names(), ["header", "main", "unused"]);
    project.edit("shaders/used.wesl", "1.0", "6.0");
    assert!(!is_idle(&project));
    Run::built(&project, "main").expect(Via::Vulkan, &[6.0]);
}

#[test]
fn a_module_counts_while_a_prototype_or_a_define_may_be_in_it() {
    let project = project();
    project.write("spirv-link.toml", "defines = { GAIN = 2 }");
    for (text, warns) in [
        ("const GAIN = 1;", false),
        ("const LOSS = 1;", true),
        ("const GAIN = 3;", false),
    ] {
        project.write("shaders/unused.wesl", text);
        assert_eq!(
            project.build().ok().stderr.contains("no source mentions"),
            warns,
            "{text}"
        );
    }
    project.remove("spirv-link.toml");
    project.write("shaders/main.wesl", wgsl("fn one() -> f32;", "one()"));
    project.build().ok();
    project.write("shaders/unused.wesl", "fn one() -> f32 { return 9.0; }");
    project
        .build()
        .fails(&["more than one definition", "unused.wesl"]);
}

#[test]
fn a_folder_that_the_manifest_names_must_stay() {
    let project = project();
    project.write("spirv-link.toml", "include-dirs = ['../more']");
    std::fs::create_dir(project.path("more")).unwrap();
    assert!(!is_idle(&project) && is_idle(&project));
    std::fs::remove_dir(project.path("more")).unwrap();
    project.build().fails(&["no include folder"]);
}
