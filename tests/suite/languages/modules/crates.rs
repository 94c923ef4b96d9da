//! Modules of other crates.

use spirv_link_tests::cargo::package;
use spirv_link_tests::project::Project;

use crate::languages::{comp, computes, lib, wgsl};

/// An application that depends on `noise-shaders`, which depends on `hash`. Neither has a manifest.
fn application(main: (&str, &str)) -> Project {
    let depending = |name, on| {
        format!(
            "{}[dependencies]\n{on} = {{ path = '{on}' }}\n",
            package(name)
        )
    };
    Project::new(&[
        main,
        (
            "Cargo.toml",
            &(depending("app", "noise-shaders") + "[workspace]"),
        ),
        ("src/lib.rs", ""),
        ("shaders/inner.wesl", "const BASE = 500.0;"),
        (
            "noise-shaders/Cargo.toml",
            &depending("noise-shaders", "hash"),
        ),
        ("noise-shaders/src/lib.rs", ""),
        (
            "noise-shaders/shaders/inner.wesl",
            "@if(LOUD) const BASE = 20.0; @else const BASE = 10.0;",
        ),
        (
            "noise-shaders/shaders/simplex.wesl",
            "public fn simplex() -> f32 { return hash::mix::hash() + package::inner::BASE; } fn internal() -> f32 { return 0.0; }",
        ),
        ("noise-shaders/hash/Cargo.toml", &package("hash")),
        ("noise-shaders/hash/src/lib.rs", ""),
        (
            "noise-shaders/hash/shaders/mix.glsl",
            &lib("float hash() { return 1.0; }"),
        ),
    ])
}

#[test]
fn both_languages_import_a_crate_and_see_its_changes() {
    let (from_wgsl, from_glsl) = (
        wgsl(
            "import noise_shaders::simplex::simplex;",
            "v[0] = simplex();",
        ),
        comp("#include <noise_shaders/simplex.h>", "v[0] = simplex();"),
    );
    for main in [
        ("shaders/main.wesl", &*from_wgsl),
        ("shaders/main.comp", &from_glsl),
    ] {
        let project = application(main);
        computes(&project, &[11.0]);
        assert_eq!(project.rebuild(), (0, 0));
        project.edit("noise-shaders/hash/shaders/mix.glsl", "1.0", "2.0");
        computes(&project, &[12.0]);
        assert_eq!(project.work(), (1, 1));
        project.write("noise-shaders/spirv-link.toml", "defines.LOUD = true");
        computes(&project, &[22.0]);
        project.write("spirv-link.toml", "defines.LOUD = false");
        computes(&project, &[12.0]);
    }
}

#[test]
fn only_what_is_public_leaves_a_crate() {
    let project = application((
        "shaders/main.wesl",
        &wgsl(
            "import noise_shaders::simplex::internal;",
            "v[0] = internal();",
        ),
    ));
    project.build().fails(&[
        "private to its package",
        "<noise-shaders>/shaders/simplex.wesl:1",
    ]);
    project.write(
        "shaders/main.wesl",
        wgsl("import noise_shaders::simplex::*;", "v[0] = simplex();"),
    );
    project.build().fails(&["not `@!wildcardable`"]);
    project.edit(
        "noise-shaders/shaders/simplex.wesl",
        "public fn",
        "@!wildcardable; public fn",
    );
    computes(&project, &[11.0]);
    project.remove("shaders/main.wesl");
    project.write(
        "shaders/main.comp",
        comp("#include <noise_shaders/simplex.h>", "v[0] = internal();"),
    );
    project
        .build()
        .fails(&["main.comp:4", "it is not `public`"]);
}
