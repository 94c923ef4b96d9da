//! What an edit to a module rebuilds.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;

use super::importing;
use crate::languages::{comp, computes, lib, wgsl};

#[cfg(unix)]
#[test]
fn a_body_edit_in_a_library_with_100_users_starts_one_compile() {
    let project = Project::new(&[(
        "shaders/l.glsl",
        &lib("const float K = 1.0;\nstruct S { float x; };\nfloat f(S s) { return s.x; }"),
    )]);
    for at in 0..100 {
        // Most are WESL, which needs no process.
        match at % 10 {
            0 => project.write(
                format!("shaders/s{at}.comp"),
                comp(
                    "#include <package/l.h>",
                    &format!("v[0] = f(S(K + {at}.0));"),
                ),
            ),
            _ => project.write(
                format!("shaders/s{at}.wesl"),
                wgsl(
                    "import package::l::*;",
                    &format!("v[0] = f(S(K + {at}.0));"),
                ),
            ),
        }
    }
    let glslang = spirv_link_tests::tools::GLSLANG;
    project.write_script(
        "counting",
        &format!("[ $1 = --version ] || echo >> \"$0.log\"; exec {glslang} \"$@\""),
    );
    let build = || {
        project.write("counting.log", "");
        spirv_link_tests::tools::run(
            project
                .build_command()
                .env("GLSLANG", project.path("counting")),
        )
        .ok();
        (project.read("counting.log").len(), project.work())
    };
    assert_eq!(build(), (11, (101, 100)));
    project.edit("shaders/l.glsl", "float f(S s) { return s.x; }", "\nfloat _twice(float x) { return 2.0 * x; }\nfloat f(S s) { struct T { int y; }; return _twice(s.x) + T(0).y; }");
    assert_eq!(build(), (1, (1, 100)));
    Run::built(&project, "s10").expect(Via::Vulkan, &[22.0]);
    assert_eq!(build(), (0, (0, 0)));
    project.edit("shaders/l.glsl", "K = 1.0", "K = 2.0");
    assert_eq!(build(), (11, (101, 100)));
    Run::built(&project, "s11").expect(Via::Vulkan, &[26.0]);
}

#[test]
fn every_change_to_what_is_imported_is_seen() {
    for main in [
        (
            "main.wesl",
            wgsl("import package::lib::m::f;", "v[0] = f();"),
        ),
        (
            "main.comp",
            comp("#include <package/lib/m.h>", "v[0] = f();"),
        ),
    ] {
        let project = importing(&[
            (main.0, &main.1),
            (
                "lib/m.glsl",
                &lib("#include \"k.h\"\nfloat f() { return K; }"),
            ),
            ("lib/k.h", "#define K 1.0"),
        ]);
        let gives = |value| {
            computes(&project, &[value]);
            project.assert_as_if_clean();
            assert_eq!(project.rebuild(), (0, 0));
        };
        gives(1.0);
        project.write("lib/k.h", "#define K 2.0");
        gives(2.0);
        project.edit("lib/m.glsl", "return K", "return K + 1.0");
        gives(3.0);
        project.write("lib/m.wesl", "fn f() -> f32 { return super::k::K; }");
        project.write("lib/k.wgsl", "const K = 4.0;");
        gives(4.0);
        project.write("lib/k.wgsl", "const K = 5.0;");
        gives(5.0);
        project.remove("lib/m.wesl");
        gives(3.0);
    }
}

#[test]
fn a_module_that_no_table_lists_is_in_the_depfile() {
    let project = importing(&[
        (
            "main.wesl",
            &wgsl("", "v[0] = package::lib::a::f() + package::lib::b::K;"),
        ),
        ("lib/a.glsl", &lib("float f() { return 1.0; }")),
        ("lib/b.wesl", "const K = 1.0;"),
    ]);
    // The second build has nothing to do.
    for _ in 0..2 {
        let depfile = project.out_dir().join("d");
        spirv_link_tests::tools::run(project.build_command().arg("--depfile").arg(&depfile)).ok();
        let rule = String::from_utf8(project.read(depfile)).unwrap();
        assert!(
            ["lib/a.glsl", "lib/b.wesl", "glslang"]
                .iter()
                .all(|name| rule.contains(name)),
            "{rule}"
        );
    }
}

#[test]
fn a_module_has_its_importer_s_defines_unless_its_table_sets_them() {
    let files = [
        (
            "main.wesl",
            &*wgsl("import package::{a::a, b::b};", "v[0] = a(); v[1] = b();"),
        ),
        ("a.glsl", &lib("float a() { return float(N); }")),
        ("b.wesl", "const N = 0.0; fn b() -> f32 { return N; }"),
    ];
    let project = Project::new(&files);
    project.write(
        "spirv-link.toml",
        "root = '.'
        link.main = { inputs = ['main.wesl'], variants = { low = { N = 1 }, high = { N = 2 } } }
        link.fixed = { inputs = ['a.glsl', 'b.wesl'], create-library = true, defines = { N = 7 } }
        link.user = { inputs = ['main.wesl'], uses = ['fixed'], defines = { N = 3 } }",
    );
    project.build().ok();
    for (output, value) in [("main_low", 1.0), ("main_high", 2.0), ("user", 7.0)] {
        Run::built(&project, output).expect(Via::Vulkan, &[value, value]);
    }
}

#[test]
fn modules_as_people_save_them_give_the_same_module() {
    let (main, module) = (
        wgsl(
            "import package::m::f;\n@if(NO)\nconst A = 1;",
            "v[0] = f();",
        ),
        "// é\nfn f() -> f32 {\n    return 2.0;\n}\n",
    );
    let clean = importing(&[("main.wesl", &main), ("m.wesl", module)]);
    computes(&clean, &[2.0]);
    let saved = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let project = importing(&[
        ("main.wesl", &saved(&main)),
        ("m.WESL", &saved(module)),
        ("m.wgsl", "stale"),
        ("m.wesl~", "backup"),
    ]);
    project.build().ok();
    assert_eq!(project.output("main"), clean.output("main"));
}
