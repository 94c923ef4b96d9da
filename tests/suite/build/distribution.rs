//! The crate works as others get it: packaged, from git, vendored and installed.

use std::process::Command;

use spirv_link_tests::cargo::{self, App, commit};
use spirv_link_tests::project::{Project, checkout, copy_tree};
use spirv_link_tests::samples::{SCALE, scale, wgsl};
use spirv_link_tests::tools;

use super::crates::{add_crates, add_user};
use super::{assert_computes, three_shaders};

#[track_caller]
fn assert_main_job(name: &str, product: &str) {
    let app = App::new(name, product, "");
    app.write("shaders/main.wgsl", wgsl(SCALE, "scale(3.0)"));
    app.write("shaders/scale.wgsl", scale("2.0"));
    assert_computes(&app.embedded(&[]), 6.0);
    let again = app.cargo(&["build"]).ok().stderr;
    assert!(
        !again.contains("Compiling") && !again.contains("warning"),
        "{again}"
    );
}

/// The files of the checkout as they are now, committed or not, and their git URL.
fn repository() -> (Project, String) {
    let copy = Project::new(&[]);
    copy_tree(checkout(), &copy.dir());
    let url = commit(&copy.dir());
    (copy, url)
}

#[test]
fn the_package_does_the_main_job_and_installs_the_command() {
    let (copy, _) = repository();
    let place = Project::new(&[]);
    // What follows is the verification, with the dependencies that other tests have built.
    let mut package = cargo::command(
        &copy.dir(),
        &["package", "-p", "spirv-link-build", "--no-verify"],
    );
    tools::run(package.env("CARGO_TARGET_DIR", place.dir())).ok();
    let mut packaged = std::fs::read_dir(place.path("package"))
        .unwrap()
        .map(|it| it.unwrap().path());
    let archive = packaged
        .find(|path| path.extension().is_some_and(|it| it == "crate"))
        .unwrap();
    let mut tar = Command::new("tar");
    tools::run(tar.current_dir(place.dir()).arg("xzf").arg(&archive)).ok();
    let unpacked = place.path(archive.file_stem().unwrap());
    for name in ["LICENSE-MIT", "LICENSE-APACHE", "README.md"] {
        assert_eq!(
            place.read(unpacked.join(name)),
            place.read(checkout().join(name))
        );
    }
    assert_main_job("from-package", &format!("path = {unpacked:?}"));

    let flags = [
        "install",
        "--path",
        ".",
        "--features",
        "cli",
        "--debug",
        "--locked",
        "--root",
    ];
    tools::run(cargo::command(&unpacked, &flags).arg(place.dir())).ok();
    let project = three_shaders();
    let mut installed = Command::new(place.path("bin/spirv-link-build"));
    tools::run(installed.current_dir(project.dir()).arg("build")).ok();
    assert_computes(&project.read("target/shaders/b.spv"), 20.0);
}

#[test]
fn a_git_url_does_the_main_job_and_vendors_with_shader_crates() {
    let (_copy, url) = repository();
    assert_main_job("from-git", &format!("git = '{url}'"));

    // `middle` builds the shaders, and is itself vendored: there `cargo metadata` cannot run.
    let product = format!("git = '{url}', default-features = false, features = ['metadata']");
    let middle = App::new(
        "middle",
        &product,
        "noise-shaders = { path = 'crates/noise-shaders' }",
    );
    add_crates(&middle, Some(&product));
    add_user(&middle, "noise-shaders");
    middle.remove("Cargo.lock");
    middle.write(
        "src/lib.rs",
        r#"include!(concat!(env!("OUT_DIR"), "/shaders.rs"));"#,
    );
    let middle_url = commit(&middle.dir());

    let app = App::new(
        "vendored",
        &product,
        &format!("middle = {{ git = '{middle_url}' }}"),
    );
    app.remove("build.rs");
    let write = "std::io::Write::write_all(&mut std::io::stdout(), middle::main::bytes()).unwrap()";
    app.write("src/main.rs", format!("fn main() {{ {write} }}"));
    app.write(".cargo/config.toml", app.cargo(&["vendor"]).ok().stdout);
    let offline = |args: &[&str]| {
        let mut cargo = cargo::command(&app.dir(), args);
        cargo.env("CARGO_HOME", app.beside("empty"));
        tools::run(cargo.env("CARGO_TARGET_DIR", app.beside("target"))).ok()
    };
    assert_computes(&offline(&["run", "--frozen"]).stdout, 31.0);
    assert!(!offline(&["build", "--frozen"]).stderr.contains("Compiling"));
}
