//! Finds glslang on the machine and runs it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{Answer, Job, vulkan_minor};
use crate::base::{Diagnostic, ErrorKind, Result};
use crate::compile::language::extension_of_stage;
use crate::compile::program::{self, Scratch};
use crate::compile::{Identity, fault};
use crate::module::words_of;

const NAMES: [&str; 2] = ["glslang", "glslangValidator"];
const OLDEST: u32 = 12;
const INSTALL: &str = "install it: `apt install glslang-tools`, `dnf install glslang`, `pacman -S glslang`, \
    `brew install glslang`, or the Vulkan SDK\nor enable the feature `bundled-glslang` of spirv-link-build, \
    which needs a C++ compiler";

pub(in crate::compile) fn identify() -> Result<Identity> {
    program::identify(find()?)
}

fn find() -> Result<PathBuf, Diagnostic> {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    if let Some(given) = variable("GLSLANG") {
        let bare = given.to_str().filter(|_| given.components().count() == 1);
        let found = program::executable_at(&given)
            .or_else(|| program::find_in(&given, &NAMES))
            .or_else(|| program::find_on_path(&[bare?]));
        return found.ok_or_else(|| {
            let message = format!(
                "cannot find glslang: `GLSLANG` is {}, which is no program",
                given.display()
            );
            Diagnostic::new(ErrorKind::Io, message)
                .help("correct or unset `GLSLANG`")
                .help(INSTALL)
        });
    }
    let in_sdk = variable("VULKAN_SDK").and_then(|sdk| {
        ["bin", "Bin"]
            .iter()
            .find_map(|bin| program::find_in(&sdk.join(bin), &NAMES))
    });
    in_sdk
        .or_else(|| program::find_on_path(&NAMES))
        .ok_or_else(|| {
            Diagnostic::new(
                ErrorKind::Io,
                format!("cannot find glslang {OLDEST} or later, which compiles GLSL"),
            )
            .note("looked at `GLSLANG`, in `VULKAN_SDK` and on `PATH`")
            .help(INSTALL)
        })
}

pub(super) fn run(compiler: &Identity, job: &Job) -> Result<Answer> {
    let program = compiler.program.as_deref().unwrap_or(Path::new(NAMES[0]));
    let scratch = Scratch::new(job.request.scratch)?;
    let name = format!("unit.{}", extension_of_stage(job.stage).unwrap_or_default());
    let (input, output) = (scratch.path().join(&name), scratch.path().join("unit.spv"));
    fs::write(&input, job.text).map_err(|cause| Diagnostic::io("write", &input, cause))?;

    let mut command = Command::new(program);
    command.current_dir(scratch.path());
    command.args([
        "--target-env",
        &format!("vulkan1.{}", vulkan_minor(job.request.target)),
    ]);
    command.args([
        "--target-env",
        &format!("spirv{}", job.request.target.compile_version()),
    ]);
    command.args(job.request.debug_info.then_some("-g"));
    let finished = program::run(command.args(["--keep-uncalled", &name, "-o", "unit.spv"]))?;

    let log = finished.log();
    let bytes = fs::read(&output).ok().filter(|_| finished.status.success());
    if bytes.is_none() && !log.contains("ERROR: ") {
        let mut failed = fault(format!(
            "{} made no module ({})",
            program.display(),
            finished.status
        ));
        failed.notes.extend(
            log.lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && *line != name)
                .take(5)
                .map(String::from),
        );
        if let Some(major) = major_version(program).filter(|&major| major < OLDEST) {
            failed = failed
                .note(format!(
                    "this is glslang {major}, and {OLDEST} or later is needed"
                ))
                .help(INSTALL);
        }
        return Err(failed.into());
    }
    Ok(Answer {
        words: bytes.map(|bytes| words_of(&bytes)),
        log,
    })
}

/// From `Glslang Version: 11:12.0.0`, where the number before the colon may be absent.
fn major_version(program: &Path) -> Option<u32> {
    let log = program::run(Command::new(program).arg("--version"))
        .ok()?
        .log();
    let line = log
        .lines()
        .find(|line| line.starts_with("Glslang Version"))?;
    line.rsplit(':')
        .next()?
        .split('.')
        .next()?
        .trim()
        .parse()
        .ok()
}
