//! Finds glslang on the machine and runs it.

use std::path::{Path, PathBuf};

use super::{Answer, Job};
use crate::base::{Diagnostic, ErrorKind, Result};
use crate::compile::language::extension_of_stage;
use crate::compile::{Identity, fault};
use crate::host::files;
use crate::host::program::{self, Scratch, Search};
use crate::module::words_of;

const NAMES: [&str; 2] = ["glslang", "glslangValidator"];
const OLDEST: u32 = 12;
const INSTALL: &str = "install it: `apt install glslang-tools`, `dnf install glslang`, `pacman -S glslang`, \
    `brew install glslang`, or the Vulkan SDK\nor enable the feature `bundled-glslang` of spirv-link-build, \
    which needs a C++ compiler";

pub(in crate::compile) fn identify(search: &mut Search) -> Result<Identity> {
    Identity::of_program(find(search)?)
}

fn find(search: &mut Search) -> Result<PathBuf, Diagnostic> {
    let variable = |name| program::variable(name).map(PathBuf::from);
    let missing = |what| Diagnostic::new(ErrorKind::Io, format!("cannot find glslang{what}"));
    if let Some(given) = variable("GLSLANG") {
        let bare = given.to_str().filter(|_| given.components().count() == 1);
        let found = search
            .at(&given)
            .or_else(|| search.in_folder(&given, &NAMES))
            .or_else(|| search.on_path(&[bare?]));
        return found.ok_or_else(|| {
            let what = format!(": `GLSLANG` is {}, which is no program", given.display());
            missing(what)
                .help("correct or unset `GLSLANG`")
                .help(INSTALL)
        });
    }
    let in_sdk = |bin| search.in_folder(&variable("VULKAN_SDK")?.join(bin), &NAMES);
    let found = ["bin", "Bin"].into_iter().find_map(in_sdk);
    let found = found.or_else(|| search.on_path(&NAMES));
    found.ok_or_else(|| {
        missing(format!(" {OLDEST} or later, which compiles GLSL"))
            .note("looked at `GLSLANG`, in `VULKAN_SDK` and on `PATH`")
            .help(INSTALL)
    })
}

pub(super) fn run(compiler: &Identity, job: &Job) -> Result<Answer> {
    let program = compiler.program.as_deref().unwrap_or(Path::new(NAMES[0]));
    let scratch = Scratch::new(job.request.scratch)?;
    let name = format!("unit.{}", extension_of_stage(job.stage).unwrap_or_default());
    files::write(&scratch.path().join(&name), job.text.as_bytes())?;

    let vulkan = format!("vulkan1.{}", job.request.target.vulkan_minor());
    let spirv = format!("spirv{}", job.request.target.compile_version());
    let mut arguments = vec!["--target-env", &vulkan, "--target-env", &spirv];
    arguments.extend(job.request.debug_info.then_some("-g"));
    arguments.extend(["--keep-uncalled", &name, "-o", "unit.spv"]);
    let finished = program::run(program, &arguments, scratch.path())?;

    let (log, status) = (program::log(&finished), finished.status);
    let words = words_of(&scratch.read("unit.spv"));
    let words = (status.success() && !words.is_empty()).then_some(words);
    if words.is_some() || log.contains("ERROR: ") {
        return Ok(Answer { words, log });
    }
    let mut failed = fault(format!("{} made no module ({status})", program.display()));
    let lines = log.lines().map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && *line != name);
    failed.notes.extend(lines.take(5).map(String::from));
    if let Some(major) = major_version(program).filter(|&major| major < OLDEST) {
        let note = format!("this is glslang {major}, and {OLDEST} or later is needed");
        failed = failed.note(note).help(INSTALL);
    }
    Err(failed.into())
}

/// From `Glslang Version: 11:12.0.0`, where the number before the colon may be absent.
fn major_version(program: &Path) -> Option<u32> {
    let log = program::log(&program::run(program, &["--version"], Path::new("")).ok()?);
    let line = log.lines().find(|it| it.starts_with("Glslang Version"))?;
    let version = line.rsplit(':').next()?;
    version.split('.').next()?.trim().parse().ok()
}
