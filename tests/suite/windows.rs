//! What is particular to Windows, on the command as built for it. Wine shows `/` as the drive `Z:`.

use std::fs;
use std::path::Path;
use std::process::Command;

use spirv_link_tests::cargo::{MAIN_RS, package};
use spirv_link_tests::project::Project;
use spirv_link_tests::samples::{SCALE, glsl, scale, wgsl};
use spirv_link_tests::tools;

use crate::build::{MANIFEST, assert_computes, three_shaders};

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("tests/windows.sh sets {name}"))
}

fn on_drive(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

/// A folder on the drive `C:`, with the name that Windows has for it.
fn other_drive() -> (tempfile::TempDir, String) {
    let folder = tempfile::tempdir_in(variable("WINEPREFIX") + "/drive_c").unwrap();
    let name = format!("C:\\{}", folder.path().file_name().unwrap().display());
    (folder, name)
}

fn text(project: &Project, path: &str) -> String {
    String::from_utf8(project.read(path)).unwrap()
}

#[test]
fn arguments_take_drive_letters_and_backslashes() {
    let project = three_shaders();
    let (manifest, out) = (on_drive(&project.dir()), on_drive(&project.out_dir()));
    for prefix in ["", r"\\?\"] {
        let (manifest, out) = (format!("{prefix}{manifest}"), format!("{prefix}{out}"));
        project
            .run(&["build", "--manifest", &manifest, "--out-dir", &out])
            .ok();
        assert_computes(&project.output("b"), 20.0);
        project.assert_as_if_clean();
    }
    assert_eq!(project.work(), (0, 0));
    assert!(!project.report().to_string().contains('\\'));
    assert!(!text(&project, "../out/shaders.rs").contains("Z:"));
}

#[test]
fn the_manifest_and_includes_take_backslashes() {
    let manifest = r"root = 'gpu\all'
        include-dirs = ['..\headers']
        link.main.inputs = ['stages\main.comp', 'lib\*.wgsl']";
    let declarations = "#include <sub\\k.h>\nfloat scale(float x);";
    let project = Project::new(&[
        (MANIFEST, manifest),
        ("gpu/all/stages/main.comp", &glsl(declarations, "scale(K)")),
        ("gpu/all/lib/scale.wgsl", &scale("10.0")),
    ]);
    for value in [1.0, 2.0] {
        project.write("gpu/headers/sub/k.h", format!("#define K {value:?}"));
        project.build().ok();
        assert_computes(&project.output("main"), 10.0 * value);
    }
    assert!(!project.report().to_string().contains('\\'));
}

#[test]
fn a_file_in_two_letter_cases_is_one_file() {
    let declarations = "#include \"Once.h\"\n#include \"ONCE.H\"";
    let project = Project::new(&[
        (MANIFEST, "link.main.inputs = ['MAIN.comp']"),
        ("shaders/main.comp", &glsl(declarations, "K")),
    ]);
    for value in [1.0, 2.0] {
        project.write(
            "shaders/once.h",
            format!("#pragma once\nconst float K = {value:?};\n"),
        );
        project.build().ok();
        assert_computes(&project.output("main"), value);
    }
}

#[test]
fn an_output_that_changes_only_its_case_is_kept() {
    let project = Project::new(&[
        (MANIFEST, "link.Main.inputs = ['a.wgsl']"),
        ("shaders/a.wgsl", &wgsl("", "1.0")),
    ]);
    project.build().ok();
    project.edit(MANIFEST, "Main", "main");
    project.edit("shaders/a.wgsl", "1.0", "2.0");
    project.build().ok();
    project
        .run(&["link", r"..\out\main.spv", "-o", "copy.spv"])
        .ok();
    assert_computes(&project.read("copy.spv"), 2.0);
}

#[test]
fn headers_and_the_cache_may_be_on_another_drive() {
    let (folder, name) = other_drive();
    let project = Project::new(&[
        (MANIFEST, &format!("include-dirs = ['{name}']")),
        ("shaders/main.comp", &glsl("#include <k.h>", "K")),
    ]);
    let cache = format!(r"{name}\cache");
    for (value, work) in [(1.0, (1, 1)), (2.0, (1, 1)), (1.0, (0, 0))] {
        fs::write(folder.path().join("k.h"), format!("#define K {value:?}")).unwrap();
        tools::run(project.build_command().args(["--cache-dir", &cache])).ok();
        assert_eq!(project.work(), work);
        assert_computes(&project.output("main"), value);
    }
}

#[test]
fn a_depfile_has_forward_slashes_and_plain_drive_letters() {
    let (folder, name) = other_drive();
    fs::write(folder.path().join("k.h"), "#define K 1.0").unwrap();
    let project = Project::new(&[
        (MANIFEST, &format!("include-dirs = ['{name}']")),
        ("shaders/my $ #1/main.comp", &glsl("#include <k.h>", "K")),
    ]);
    project
        .run(&["build", "--out-dir", r"out\gpu", "--depfile", r"out\d"])
        .ok();
    let rule = text(&project, "out/d");
    let header = format!("  {}/k.h", name.replace('\\', "/"));
    assert!(rule.starts_with("out/gpu/report.json:"), "{rule}");
    assert!(
        rule.contains(r"  shaders/my\ $$\ \#1/main.comp") && rule.contains(&header),
        "{rule}"
    );
}

#[test]
fn slangc_exe_is_found_and_its_imports_are_tracked() {
    let main = "import lib.gain;\n[[vk::binding(0)]] RWStructuredBuffer<float> results;\n\
        [shader(\"compute\")] [numthreads(1, 1, 1)] void main() { results[0] = gain(); }";
    let project = Project::new(&[("shaders/my dir/main.slang", main)]);
    for value in [1.0, 2.0] {
        project.write(
            "shaders/lib/gain.slang",
            format!("public float gain() {{ return {value:?}; }}"),
        );
        project.build().ok();
        assert_computes(&project.output(&project.output_names()[0]), value);
        assert_eq!(project.rebuild(), (0, 0));
    }
}

#[test]
fn a_compiler_may_be_a_batch_file() {
    let table = "[compiler.x]\nextensions = ['x']\ncommand = ['tools/copy', '{input}', '{output}']";
    let project = Project::new(&[(MANIFEST, table), ("tools/copy.bat", "@copy /b %1 %2\r\n")]);
    project.write(
        "shaders/main.x",
        tools::glslang(&glsl("", "7.0"), "comp", &[]),
    );
    project.build().ok();
    assert_computes(&project.output("main"), 7.0);
}

#[test]
fn errors_name_files_with_forward_slashes() {
    let project = Project::new(&[
        ("shaders/sub/main.comp", &glsl("#include \"deep/k.h\"", "K")),
        ("shaders/sub/deep/k.h", "\r\nconst float K = nothing;\r\n"),
    ]);
    project
        .build()
        .fails(&["shaders/sub/deep/k.h:2", "nothing"]);
}

#[test]
fn cargo_for_windows_embeds_the_shaders_and_reruns_only_on_a_change() {
    let start = r#"fn main() { assert!(std::process::Command::new("shader-script").status().unwrap().success()) }"#;
    let app = Project::new(&[
        ("Cargo.toml", &package("app")),
        ("build.rs", start),
        ("src/main.rs", MAIN_RS),
        ("shaders/main.wgsl", &wgsl(SCALE, "scale(1.0)")),
        ("shaders/lib/scale.wgsl", &scale("10.0")),
    ]);
    let rust = on_drive(variable("WINDOWS_RUST").as_ref());
    let run = || {
        let mut cargo = Command::new(variable("WINE"));
        cargo
            .current_dir(app.dir())
            .args([&format!(r"{rust}\bin\cargo.exe"), "run", "--offline"]);
        cargo.env("RUSTC", format!(r"{rust}\bin\rustc.exe"));
        cargo
            .env("CARGO_HOME", on_drive(&app.beside("cargo")))
            .env_remove("CARGO_TARGET_DIR");
        tools::run(&mut cargo).ok()
    };
    assert_computes(&run().stdout, 10.0);
    assert!(!run().stderr.contains("Compiling"));
    app.write("shaders/lib/scale.wgsl", scale("20.0"));
    assert_computes(&run().stdout, 20.0);
}
