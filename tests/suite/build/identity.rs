//! A file or a compiler can become another one while its path and its bytes stay the same.

use std::os::unix::fs::symlink;

use spirv_link_tests::project::{Project, outputs_in};
use spirv_link_tests::samples::glsl;
use spirv_link_tests::tools;

use super::{MANIFEST, assert_computes};

/// `b/state.h` is in turn a copy of `a/state.h`, a link to it, a copy, and a file of a linked folder.
#[track_caller]
fn assert_follows_links(project: &Project, as_copy: Option<f32>, as_link: f32) {
    let text = project.read("shaders/a/state.h");
    let expect = |value: Option<f32>| match value {
        Some(value) => {
            project.build().ok();
            assert_computes(&project.output("main"), value);
        }
        None => drop(project.build().fails(&["count"])),
    };
    for is_folder in [false, true] {
        project.write("shaders/b/state.h", &text);
        expect(as_copy);
        project.remove("shaders/b/state.h");
        if is_folder {
            std::fs::remove_dir(project.path("shaders/b")).unwrap();
            symlink("a", project.path("shaders/b")).unwrap();
        } else {
            symlink("../a/state.h", project.path("shaders/b/state.h")).unwrap();
        }
        expect(Some(as_link));
        project.remove("shaders/b/state.h");
    }
}

#[test]
fn two_files_share_a_headers_variable_only_while_it_is_one_header() {
    let main = glsl("#include \"a/state.h\"\nfloat bump();", "bump() + count");
    let library =
        "#version 450\n#include \"b/state.h\"\nfloat bump() { count += 1.0; return 0.0; }";
    let project = Project::new(&[
        ("shaders/main.comp", &main),
        ("shaders/lib.glsl", library),
        ("shaders/a/state.h", "float count = 5.0;"),
    ]);
    assert_follows_links(&project, Some(5.0), 6.0);
}

#[test]
fn pragma_once_skips_a_link_and_not_a_copy() {
    let main = glsl("#include \"a/state.h\"\n#include \"b/state.h\"", "count");
    let counting = "#pragma once\n#ifdef count\n#undef count\n#define count 2.0\n#else\n#define count 1.0\n#endif\n";
    let project = Project::new(&[
        ("shaders/main.comp", &main),
        ("shaders/a/state.h", counting),
    ]);
    assert_follows_links(&project, Some(2.0), 1.0);

    let project = Project::new(&[
        ("shaders/main.comp", &main),
        ("shaders/a/state.h", "#pragma once\nfloat count = 3.0;"),
    ]);
    assert_follows_links(&project, None, 3.0);
}

/// Installs a release of `program` behind the script `shims/PROGRAM`, which finds it as a version
/// manager does: by a path that it works out. `arguments` are added to every real run.
fn install(project: &Project, program: &str, version: u32, arguments: &str) {
    let real = tools::on_path(program);
    let script = format!(
        "case $1 in -v|--version) echo {version}; exit;; esac\nexec {real:?} \"$@\" {arguments}"
    );
    project.write_script("installed/current", &script);
    project.write_script(
        &format!("shims/{program}"),
        r#"exec "${0%/*}/../installed/current" "$@""#,
    );
}

#[test]
fn a_new_release_behind_a_shim_compiles_again() {
    let slang = "[[vk::binding(0)]] RWStructuredBuffer<float> v;
        [shader(\"compute\")] [numthreads(1, 1, 1)] void main() { v[0] = RELEASE; }";
    let by_table = "[compiler.x]\nextensions = ['comp']
        command = ['shims/glslc', '{input}', '-o', '{output}', '-MD', '-MF', '{depfile}']";
    for (program, variable, file, text, manifest) in [
        ("slangc", "SLANGC", "main.slang", slang.into(), ""),
        ("glslc", "GLSLANG", "main.comp", glsl("", "RELEASE"), ""),
        (
            "glslc",
            "UNUSED",
            "main.comp",
            glsl("", "RELEASE"),
            by_table,
        ),
    ] {
        let project = Project::new(&[(&format!("shaders/{file}"), &text), (MANIFEST, manifest)]);
        for (release, work) in [(1, (1, 1)), (1, (0, 0)), (2, (1, 1))] {
            install(
                &project,
                program,
                release,
                &format!("-DRELEASE={release}.0"),
            );
            tools::run(
                project
                    .build_command()
                    .env(variable, project.path("shims").join(program)),
            )
            .ok();
            assert_eq!(project.work(), work, "{variable}");
            assert_computes(&project.output("main"), release as f32);
        }
    }
}

#[test]
fn a_new_release_of_the_optimiser_behind_a_shim_optimises_again() {
    let project = Project::new(&[
        ("shaders/main.comp", &glsl("", "1.0")),
        (MANIFEST, "optimize = 'speed'\ndebug-info = true"),
    ]);
    let [with_names, stripped] = [(1, ""), (2, "--strip-debug")].map(|(release, arguments)| {
        install(&project, "spirv-opt", release, arguments);
        tools::run(
            project
                .build_command()
                .env("SPIRV_OPT", project.path("shims")),
        )
        .ok();
        outputs_in(&project.out_dir())["main.spv"].len()
    });
    assert!(stripped < with_names);
}

#[test]
fn a_script_that_works_out_its_compilers_path_is_never_stale() {
    let manifest = "[compiler.x]\nextensions = ['comp']
        command = ['./compile', '{input}', '{output}', '{depfile}']";
    for start in [
        r#"exec "$(dirname "$0")/installed/current""#,
        "FOLDER=installed; $FOLDER/current",
        "./installed/current",
        "env shims/glslc",
    ] {
        let project = Project::new(&[
            ("shaders/main.comp", &glsl("", "RELEASE")),
            (MANIFEST, manifest),
        ]);
        project.write_script("compile", &format!("{start} $1 -o $2 -MD -MF $3"));
        for release in [1, 2] {
            let define = format!("-DRELEASE={release}.0");
            install(&project, "glslc", release, &define);
            project.rebuild();
            assert_computes(&project.output("main"), release as f32);
        }
    }
}

#[test]
fn a_users_own_script_is_not_asked_for_a_version_and_what_it_names_counts() {
    for command in ["'./compile'", "'sh', 'compile'"] {
        let manifest = format!(
            "[compiler.x]\nextensions = ['comp']\ncommand = [{command}, '{{input}}', '{{output}}', '{{depfile}}']"
        );
        let project = Project::new(&[
            ("shaders/main.comp", &glsl("", "RELEASE")),
            (MANIFEST, &manifest),
        ]);
        let (current, misused) = (project.path("installed/current"), project.path("misused"));
        project.write_script(
            "compile",
            &format!("[ $# = 3 ] || touch {misused:?}\nexec {current:?} $1 -o $2 -MD -MF $3"),
        );
        for release in [1, 2] {
            install(
                &project,
                "glslc",
                release,
                &format!("-DRELEASE={release}.0"),
            );
            assert_eq!((project.rebuild(), project.rebuild()), ((1, 1), (0, 0)));
            assert_computes(&project.output("main"), release as f32);
        }
        assert!(!misused.exists());
    }
}
