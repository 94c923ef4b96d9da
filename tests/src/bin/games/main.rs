//! Builds public projects with manifests alone: `cargo run -p spirv-link-tests --bin games -- FOLDER [NAME...]`.
//!
//! FOLDER holds checkouts named `bevy`, `vello` and `lygia`. It also holds `bevy.toml`, a manifest with
//! the defines that Bevy's renderer sets at run time. The check `published` needs only a registry.

mod bevy;
mod lygia;
mod published;
mod vello;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use spirv_link_tests::corpus::{self, Task};
use spirv_link_tests::project::Project;

/// Copies the files below `from` that have one of `extensions` to the folder `to` of `project`.
fn copy(project: &Project, from: &Path, to: &str, extensions: &[&str]) {
    for path in corpus::files(from, extensions) {
        let relative = path.strip_prefix(from).unwrap();
        project.write(Path::new(to).join(relative), fs::read(&path).unwrap());
    }
}

/// Builds by `manifest`, and has naga validate the WGSL of each output. An error is the first fault.
fn build(project: &Project, manifest: &str) -> Result<(), String> {
    let mut command = project.build_command();
    let ran = spirv_link_tests::tools::run(command.args(["--quiet", "--manifest", manifest]));
    if ran.code != Some(0) {
        let error = ran.stderr.lines().skip_while(|it| !it.starts_with("error"));
        return Err(Vec::from_iter(error.take(2).map(str::trim)).join(" "));
    }
    for name in project.output_names() {
        if project.report()["outputs"][&name]["entry_points"][0].is_null() {
            return Err("these defines turn off all its entry points".into());
        }
        let module = naga::front::wgsl::parse_str(&project.wgsl(&name)).unwrap();
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        validator.validate(&module).unwrap();
    }
    Ok(())
}

fn main() -> ExitCode {
    let tasks: [Task; 4] = [
        ("bevy", bevy::run),
        ("vello", vello::run),
        ("lygia", lygia::run),
        ("published", published::run),
    ];
    corpus::run_tasks("games", &tasks)
}
