//! After each kind of change, a build gives what a clean one does.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use spirv_link_tests::cargo::{self, App, product_by_path};
use spirv_link_tests::project::{Project, checkout, cli, copy_tree};
use spirv_link_tests::samples::{glsl, wgsl};
use spirv_link_tests::{shorthand, tools};

use super::cargo::assert_reruns_once;
use super::{MANIFEST, assert_computes};

#[track_caller]
fn assert_rebuilds(project: &Project, value: f32) {
    project.build().ok();
    assert_computes(&project.output("main"), value);
    project.assert_as_if_clean();
}

/// `command` compiles `shaders/main.comp`, which stores `K` after `declarations`.
fn compiled_by(command: &str, declarations: &str) -> Project {
    Project::new(&[
        (
            MANIFEST,
            &format!("[compiler.x]\nextensions = ['comp']\ncommand = [{command}]"),
        ),
        ("shaders/main.comp", &glsl(declarations, "K")),
    ])
}

#[test]
fn a_compiler_that_writes_no_depfile_is_never_cached() {
    let project = compiled_by(
        "'sh', '-c', 'glslc -Ihidden $0 -o $1', '{input}', '{output}'",
        "#include \"k.h\"",
    );
    for value in [1.0, 2.0] {
        project.write("hidden/k.h", format!("#define K {value:?}"));
        project
            .build()
            .exits(0, &["cannot find `k.h`", "`{depfile}`"]);
        assert_rebuilds(&project, value);
    }
}

#[test]
fn a_header_that_comes_to_hide_one_of_a_depfile_is_noticed() {
    let project = compiled_by(
        "'glslc', '{input}', '-o', '{output}', '-Inear', '-I', 'far', '-MD', '-MF', '{depfile}'",
        "#include /* the gain */ \"k.h\"",
    );
    for (folder, value) in [("far", 1.0), ("near", 2.0), ("shaders", 3.0)] {
        project.write(format!("{folder}/k.h"), format!("#define K {value:?}"));
        assert_rebuilds(&project, value);
        assert_eq!(project.rebuild(), (0, 0));
    }
}

#[test]
fn without_a_depfile_commented_includes_and_imports_are_still_watched() {
    // A stand-in for Slang, which pastes the imported file.
    let paste = r#"sed -e "/^import/{ r shaders/lib/my-gain.slang" -e "d }" $0 | glslc -fshader-stage=comp -Ishaders - -o $1"#;
    let project = compiled_by(
        &format!("'sh', '-c', '{paste}', '{{input}}', '{{output}}'"),
        "import lib.my_gain;\n#include /* c */ \"base.h\"",
    );
    for (gain, base, value) in [(2, 1, 2.0), (3, 1, 3.0), (3, 5, 15.0)] {
        project.write(
            "shaders/lib/my-gain.slang",
            format!("#define K ({gain} * BASE)\n"),
        );
        project.write("shaders/base.h", format!("#define BASE {base}.0"));
        assert_rebuilds(&project, value);
    }
    project
        .run(&["build", "--out-dir", "out", "--depfile", "out/d"])
        .ok();
    let rule = String::from_utf8(project.read("out/d")).unwrap();
    assert!(
        rule.contains("shaders/lib/my-gain.slang") && rule.contains("shaders/base.h"),
        "{rule}"
    );
}

#[test]
fn an_absolute_include_is_the_same_file_for_every_copy_of_a_project() {
    let first = Project::new(&[("k.h", "#define K 1.0")]);
    let header = first.path("k.h").canonicalize().unwrap();
    first.write(
        "shaders/main.comp",
        glsl(&format!("#include {header:?}"), "K"),
    );
    let second = Project::copy_of(&first.dir());
    let build = |project: &Project| {
        tools::run(
            project
                .build_command()
                .arg("--cache-dir")
                .arg(first.beside("cache")),
        )
        .ok()
    };
    build(&first);
    first.write("k.h", "#define K 2.0");
    build(&second);
    assert_computes(&second.output("main"), 2.0);
    second.assert_as_if_clean();
}

#[test]
fn a_library_gets_its_new_line_numbers() {
    let project = Project::new(&[(
        MANIFEST,
        "[link.main]\ninputs = ['lib.spvasm']\ncreate-library = true",
    )]);
    for line in [10, 20] {
        let text = shorthand::expand(&format!(
            "%file = OpString \"a.hlsl\"; export fn %f %f32; OpLine %file {line} 1; OpReturnValue %f_1; end"
        ));
        project.write("shaders/lib.spvasm", text);
        project.build().ok();
        assert!(tools::disassemble(&project.output("main")).contains(&format!(" {line} 1")));
        project.assert_as_if_clean();
    }
}

#[test]
fn a_patch_release_of_naga_compiles_again() {
    let metadata = tools::run(&mut cargo::command(
        checkout(),
        &[
            "metadata",
            "--format-version=1",
            "--filter-platform=host-tuple",
        ],
    ))
    .ok();
    let metadata: serde_json::Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let naga = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == "naga")
        .unwrap();
    let app = App::new("patched", &product_by_path(), "");
    app.write("shaders/main.wgsl", wgsl("", "1.0"));
    let embedded = |cache: &str| {
        tools::run(
            cargo::command(&app.dir(), &["run"]).env("SPIRV_LINK_CACHE_DIR", app.beside(cache)),
        )
        .ok()
        .stdout
    };
    assert_computes(&embedded("shared"), 1.0);

    // The next release, which doubles every `f32` literal.
    copy_tree(
        Path::new(naga["manifest_path"].as_str().unwrap())
            .parent()
            .unwrap(),
        &app.beside("naga"),
    );
    let version = naga["version"].as_str().unwrap();
    app.edit(
        "../naga/Cargo.toml",
        &format!("name = \"naga\"\nversion = \"{version}\""),
        &format!("name = \"naga\"\nversion = \"{version}9\"").replace(".09", ".9"),
    );
    app.edit(
        "../naga/src/back/spv/writer.rs",
        "Literal::F32(value) => Instruction::constant_32bit(type_id, id, value.to_bits())",
        "Literal::F32(value) => Instruction::constant_32bit(type_id, id, (value * 2.0).to_bits())",
    );
    app.edit(
        "Cargo.toml",
        "[workspace]",
        "[patch.crates-io]\nnaga.path = '../naga'\n[workspace]",
    );
    app.cargo(&["update", "naga"]).ok();
    let warm = embedded("shared");
    assert_computes(&warm, 2.0);
    app.cargo(&["clean", "-p", "patched"]).ok();
    assert_eq!(warm, embedded("fresh"));
}

/// Moves a file that was written long ago to `path`, as unpacking an archive does.
fn replace_with_old(app: &App, path: &str, write: impl Fn(&str)) {
    write("../old");
    let long_ago = SystemTime::now() - Duration::from_secs(1_000_000);
    fs::File::open(app.beside("old"))
        .unwrap()
        .set_modified(long_ago)
        .unwrap();
    fs::rename(app.beside("old"), app.path(path)).unwrap();
}

#[test]
fn cargo_notices_an_older_header_and_a_link_that_points_elsewhere() {
    let app = App::new("older-header", &product_by_path(), "");
    app.write(
        MANIFEST,
        "include-dirs = ['../include/current']\nlink.main.inputs = ['main.comp']",
    );
    app.write("shaders/main.comp", glsl("#include <k.h>", "K"));
    for (path, value) in [
        ("include/one/k.h", 1),
        ("elsewhere/k.h", 3),
        ("include/two/k.h", 4),
    ] {
        app.write(path, format!("#define K {value}.0"));
    }
    let point = |link: &str, to: &str| {
        let _ = fs::remove_file(app.path(link));
        symlink(to, app.path(link)).unwrap();
    };
    point("include/current", "one");
    assert_reruns_once(&app, 1.0);
    replace_with_old(&app, "include/one/k.h", |path| {
        app.write(path, "#define K 2.0")
    });
    assert_reruns_once(&app, 2.0);
    point("include/one/k.h", "../../elsewhere/k.h");
    assert_reruns_once(&app, 3.0);
    point("include/current", "two");
    assert_reruns_once(&app, 4.0);
}

#[test]
fn cargo_notices_a_compiler_that_appears_or_is_replaced() {
    let app = App::new("new-compiler", &product_by_path(), "");
    app.write(
        "shaders/main.comp",
        glsl("#ifndef K\n#define K 1.0\n#endif", "K"),
    );
    let path = std::env::var("PATH").unwrap();
    let real = tools::on_path(tools::GLSLANG);
    let install = |at: &str, value: u32| {
        fs::create_dir_all(app.path(at).parent().unwrap()).unwrap();
        replace_with_old(&app, at, |path| {
            app.write_script(path, &format!("exec {real:?} -DK={value}.0 \"$@\""))
        });
    };
    let assert_gives = |first: &str, value: f32| {
        let mut run = cargo::command(&app.dir(), &["run"]);
        run.env("PATH", format!("{}:{path}", app.path(first).display()))
            .env("VULKAN_SDK", app.path("sdk"))
            .env_remove("GLSLANG");
        assert_computes(&tools::run(&mut run).ok().stdout, value);
        assert!(!tools::run(&mut run).ok().stderr.contains("Compiling"));
    };
    install("other/glslang", 4);
    assert_gives("bin", 1.0);
    for value in [2, 3] {
        install("bin/glslang", value);
        assert_gives("bin", value as f32);
    }
    assert_gives("other", 4.0);
    install("sdk/bin/glslang", 5);
    assert_gives("other", 5.0);
}

#[test]
fn any_file_name_stays_a_name_for_make_and_ninja() {
    let build = format!("{:?} build -q --out-dir out --depfile out/d", cli());
    let make = format!("out/report.json:\n\t{build}\n-include out/d\n");
    let ninja = format!(
        "rule r\n  command = {build}\n  depfile = out/d\n  deps = gcc\nbuild out/report.json: r\n"
    );
    for program in ["make", "ninja"] {
        for name in [
            "a;b", "a|b", "a=b", "a%b", "a*b", "a\\ b", "a'b", "a\nb", "a(b)",
        ] {
            let shader = format!("shaders/{name}.wgsl");
            let project = Project::new(&[
                (MANIFEST, ""),
                ("Makefile", &make),
                ("build.ninja", &ninja),
                (&shader, &wgsl("", "1.0")),
            ]);
            let ran = || {
                let said = tools::run(Command::new(program).current_dir(project.dir()))
                    .ok()
                    .text();
                // Times on disk move in steps of some milliseconds.
                std::thread::sleep(Duration::from_millis(20));
                said.contains("--out-dir")
            };
            assert_eq!([ran(), ran()], [true, false], "{program}, {name}");
            project.edit(&shader, "1.0", "2.0");
            assert_eq!([ran(), ran()], [true, false], "{program}, {name}");
            fs::rename(project.path(&shader), project.path("shaders/main.wgsl")).unwrap();
            assert!(ran());
            assert_computes(&project.read("out/main.spv"), 2.0);
        }
    }
}
