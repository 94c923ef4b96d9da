//! What is refused, and where the message points.

use spirv_link_tests::project::Project;

use super::importing;
use crate::languages::{comp, lib, wgsl};

#[test]
fn each_bad_import_is_shown_at_its_place() {
    let module =
        "import package::other::kept; private fn secret() {} fn shared() {} @if(FOG) fn fog() {}";
    for (declarations, body, words) in [
        (
            "import package::m::shard;",
            "shard();",
            &[
                "main.wesl:1:20",
                "no item `shard`",
                "did you mean `shared`?",
            ][..],
        ),
        (
            "import package::M::shared;",
            "shared();",
            &[
                "main.wesl:1:17",
                "no module `package::M`",
                "did you mean `m`?",
            ],
        ),
        (
            "import package::m::secret;",
            "secret();",
            &["private to its module", "m.wesl:1"],
        ),
        (
            "import package::other::_helper;",
            "_helper();",
            &["private to its module", "other.wgsl:1"],
        ),
        ("import package::m::kept;", "kept();", &["`public import`"]),
        ("import package::m::fog;", "fog();", &["`@if`"]),
        (
            "import m::shared;",
            "shared();",
            &["cannot find the crate `m`", "`package::m`"],
        ),
        (
            "import super::super::m::shared;",
            "shared();",
            &["`super` leads out"],
        ),
        (
            "import package::m::shared; fn shared() {}",
            "",
            &["`shared` has two meanings"],
        ),
        (
            "import package::{m::*, other::*};",
            "shared();",
            &["two wildcard imports", "m.wesl:1", "other.wgsl:1"],
        ),
        ("public import package::m::shared;", "", &["not `public`"]),
        ("import package::m::{shared", "", &["never closed"]),
        ("import package::m::shared", "", &["expected `;`"]),
        ("@else const A = 1;", "", &["must directly follow"]),
        (
            "@if(A == 1) const A = 1;",
            "",
            &["main.wesl:1:7", "expected `)`"],
        ),
        ("fn f() @if(A) {}", "", &["cannot stand here"]),
        ("", "v[0] = constants::N;", &["`N` is no define"]),
    ] {
        let project = importing(&[
            ("main.wesl", &wgsl(declarations, body)),
            ("m.wesl", module),
            ("other.wgsl", "fn kept() {} fn _helper() {} fn shared() {}"),
        ]);
        project.build().fails(words);
    }
}

#[test]
fn an_unused_import_that_names_nothing_is_a_warning() {
    let project = importing(&[
        (
            "main.wesl",
            &wgsl("import package::m::{sqaure, square}; import elsewhere;", ""),
        ),
        ("m.wesl", "fn square() {}"),
    ]);
    let log = project.build().ok().stderr;
    assert_eq!(log.matches("warning:").count(), 1, "{log}");
    assert!(log.contains("did you mean `square`?"), "{log}");
}

#[test]
fn a_fault_deep_in_a_module_is_reported_once_with_its_imports() {
    let user = wgsl("\nimport package::middle::f;", "v[0] = f();");
    let project = Project::new(&[
        ("shaders/a.wesl", &user),
        ("shaders/b.wesl", &user),
        (
            "shaders/middle.wesl",
            "\n\nimport package::deep::g;\nfn f() -> f32 { return g(); }",
        ),
        ("shaders/deep.glsl", &lib("\n\nfloat g() { return oops; }")),
    ]);
    let chain = "imported by shaders/middle.wesl:3\n  = note: imported by shaders/a.wesl:2";
    let log = project
        .build()
        .fails(&["deep.glsl:4", "return oops;", chain])
        .stderr;
    assert_eq!(log.matches("error:").count(), 1, "{log}");

    project.remove("shaders/deep.glsl");
    for text in [
        "\n\n\nfn g() -> f32 { return oops; }",
        "\n\n\nfn g() -> f32 { return (oops; }",
    ] {
        project.write("shaders/deep.wesl", text);
        let log = project
            .build()
            .fails(&["deep.wesl:4", "oops;", chain])
            .stderr;
        assert_eq!(log.matches("error:").count(), 1, "{log}");
    }
}

#[test]
fn a_name_of_the_importer_is_not_seen_by_a_module() {
    let project = importing(&[
        (
            "main.wesl",
            &wgsl("const K = 1.0;", "v[0] = package::m::f();"),
        ),
        ("m.wesl", "fn f() -> f32 { return K; }"),
    ]);
    project.build().fails(&["m.wesl:1", "`K`"]);
}

#[test]
fn a_missing_or_doubled_module_is_named_at_the_include() {
    let project = importing(&[
        ("main.comp", &comp("#include <package/lihgt.h>", "")),
        ("light.glsl", &lib("")),
        ("light.wgsl", ""),
    ]);
    project.build().fails(&[
        "main.comp:2",
        "no module `package::lihgt`",
        "did you mean `light`?",
    ]);
    project.edit("main.comp", "lihgt", "light");
    project
        .build()
        .fails(&["main.comp:2", "light.glsl and light.wgsl"]);
}

#[test]
fn a_cycle_through_a_compiled_module_is_refused() {
    let project = importing(&[
        ("main.comp", &comp("#include <package/a.h>", "v[0] = a();")),
        (
            "a.glsl",
            &lib("#include <package/b.h>\nfloat a() { return b(); }"),
        ),
        ("b.wesl", "fn b() -> f32 { return package::a::a(); }"),
    ]);
    project.build().fails(&[
        "import each other",
        "a.glsl imports b.wesl imports a.glsl",
        "b.wesl:1",
        "imported by main.comp:2",
    ]);
}

#[test]
fn deep_nesting_is_refused_and_long_chains_are_not() {
    let nested = format!(
        "@if({}A{}) const A = 1;",
        "(".repeat(100_000),
        ")".repeat(100_000)
    );
    importing(&[("main.wesl", &nested)])
        .build()
        .fails(&["more than 64 deep"]);
    let nested = format!("import {}a{};", "a::{".repeat(100_000), "}".repeat(100_000));
    importing(&[("main.wesl", &nested)])
        .build()
        .fails(&["more than 64 deep"]);
    let files = [
        ("main.wesl", "const A = package::a::x;"),
        ("a.wesl", "public import package::b::x;"),
        ("b.wesl", "public import package::a::x;"),
    ];
    importing(&files).build().fails(&["re-exported in a cycle"]);

    let project = importing(&[
        ("main.wesl", &wgsl("", "v[0] = package::m0::X;")),
        ("m300.wesl", "const X = 0.0;"),
    ]);
    for at in 0..300 {
        project.write(
            format!("m{at}.wesl"),
            format!("const X = package::m{}::X + 1.0;", at + 1),
        );
    }
    crate::languages::computes(&project, &[300.0]);
}
