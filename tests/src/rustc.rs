//! Compiles a project's `main.rs` beside its generated code, under clippy and with no Cargo.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{Project, cli};
use crate::tools::{self, Ran};

/// The newest build of a crate that these tests depend on. Cargo would compile wgpu again.
fn library(deps: &Path, name: &str) -> PathBuf {
    let paths = deps.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let builds = paths.filter(|path| {
        let file = path.file_name().unwrap().to_string_lossy();
        file.starts_with(&format!("lib{name}-")) && file.ends_with(".rlib")
    });
    let newest = builds.max_by_key(|path| path.metadata().unwrap().modified().unwrap());
    newest.unwrap_or_else(|| panic!("no {name} in {}", deps.display()))
}

/// Builds the project first.
#[track_caller]
pub fn compile_and_run(project: &Project, edition: &str, crates: &[&str]) -> Ran {
    project.build().ok();
    let lints = [
        "-Dwarnings",
        "-Funsafe_code",
        "-Dmissing_docs",
        "-Drust_2018_idioms",
        "-Aelided_lifetimes_in_paths",
    ];
    let program = compile(
        project,
        "clippy-driver",
        &[&["--edition", edition], &lints[..]].concat(),
        crates,
    );
    tools::run(&mut Command::new(program)).ok()
}

/// Compiles the `main.rs` of a project that is built, and returns the program.
#[track_caller]
pub fn compile(project: &Project, compiler: &str, flags: &[&str], crates: &[&str]) -> PathBuf {
    let (deps, program) = (&cli().with_file_name("deps"), project.beside("program"));
    let mut command = Command::new(compiler);
    command.env("OUT_DIR", project.out_dir());
    command.arg(project.path("main.rs")).arg("-o").arg(&program);
    command.args(flags).arg("-L").arg(deps);
    for name in crates {
        command.arg(format!("--extern={name}={}", library(deps, name).display()));
    }
    tools::run(&mut command).ok();
    program
}
