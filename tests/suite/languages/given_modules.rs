//! Modules that a build script gives as text.

use spirv_link_build::{Builder, Error, Report};
use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;

use super::{MANIFEST, comp, lib, wgsl};

fn build(project: &Project, modules: &[(&str, &str)]) -> Result<Report, Error> {
    let builder = Builder::new()
        .manifest(project.dir())
        .out_dir(project.out_dir());
    let with = |builder: Builder, &(path, text): &(&str, &str)| builder.module(path, text);
    modules.iter().fold(builder, with).run()
}

#[test]
fn shaders_import_and_include_a_given_module() {
    let project = Project::new(&[
        (
            "shaders/a.wesl",
            &wgsl("", "v[0] = package::made::sizes::TILE;"),
        ),
        (
            "shaders/lib/b.wgsl",
            &wgsl("#include \"../made/sizes.wgsl\"", "v[0] = TILE;"),
        ),
        (
            "shaders/c.comp",
            &comp("#include <package/made/sizes.h>", "v[0] = TILE;"),
        ),
        ("shaders/other.wesl", &wgsl("", "")),
    ]);
    for (tile, compiled) in [(16.0, 5), (16.0, 0), (8.0, 4)] {
        let text = format!("const TILE = {tile:?};");
        let report = build(&project, &[("made/sizes.wgsl", &text)]).unwrap();
        assert_eq!(report.stats.compiled, compiled);
        for name in ["a", "lib_b", "c"] {
            Run::built(&project, name).expect(Via::Vulkan, &[tile]);
        }
    }
    let error = build(&project, &[]).unwrap_err().to_string();
    assert!(
        error.contains("there is no module `package::made::sizes`"),
        "{error}"
    );
}

#[test]
fn a_given_shader_replaces_its_template() {
    let template = wgsl("", "v[0] = {{VALUE}};");
    let project = Project::new(&[("shaders/main.wgsl", &template)]);
    let filled = template.replace("{{VALUE}}", "3.0");
    let modules = [
        ("main.wgsl", &*filled),
        ("new.comp", &comp("float f();", "v[0] = f();")),
        ("f.glsl", &lib("float f() { return 4.0; }")),
    ];
    for manifest in [
        "",
        "link.main.inputs = ['*.wgsl']\nlink.new.inputs = ['new.comp', 'f.glsl']",
    ] {
        project.write(MANIFEST, manifest);
        build(&project, &modules).unwrap();
        Run::built(&project, "main").expect(Via::Vulkan, &[3.0]);
        Run::built(&project, "new").expect(Via::Vulkan, &[4.0]);
    }
    assert_eq!(project.read("shaders/main.wgsl"), template.as_bytes());
}

#[test]
fn errors_quote_the_given_text() {
    let project = Project::new(&[]);
    for (path, words) in [
        ("main.wesl", "v[0] = missing;"),
        ("../main.wesl", "must lie below `root`"),
        ("main.slang", "WGSL, WESL or GLSL"),
    ] {
        let error = build(&project, &[(path, &wgsl("", "v[0] = missing;"))]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
