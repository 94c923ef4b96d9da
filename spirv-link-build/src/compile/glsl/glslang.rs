//! Finds glslang and glslc on the machine, and has one of them compile a text.

use std::path::{Path, PathBuf};

use super::glslc::Queue;
use super::job::{CompilerOutput, Job};
use crate::base::{DebugInfo, Diagnostic, ErrorKind, Result};
use crate::compile::language::extension_of_stage;
use crate::compile::preprocess::tag::Tag;
use crate::compile::request::Stop;
use crate::compile::text::fault;
use crate::compile::tool::glslang_log;
use crate::host::program::{self, Scratch};
use crate::host::{Digest, Jobs, Observations, Release, files, toolchain};
use crate::module::words_of;

const GLSLANG: &str = "GLSLANG";
const GLSLANG_NAMES: [&str; 2] = ["glslang", "glslangValidator"];
const GLSLC: [&str; 1] = ["glslc"];
/// The calls that keep functions alive cost glslc the square of their number. From here on, that is
/// more than starting glslang costs.
const MOST_FUNCTIONS_IN_BATCH: usize = 1500;
const OLDEST: u32 = 12;
const INSTALL: &str = "install it: `apt install glslang-tools glslc`, `dnf install glslang glslc`, \
    `pacman -S glslang shaderc`, `brew install glslang shaderc`, or the Vulkan SDK\nor enable the feature \
    `bundled-glslang` of spirv-link-build, which needs a C++ compiler";

/// At least one of the two programs is present.
pub(super) struct Glslang {
    glslang: Option<PathBuf>,
    glslc: Option<PathBuf>,
    queue: Queue,
    pub release: Digest,
}

impl Glslang {
    pub fn find(observed: &Observations) -> Result<Self> {
        let (mut glslang, mut glslc, mut release) = (None, None, Release::new(observed));
        for path in find(observed)? {
            let stem = path.file_stem().unwrap_or_default();
            let (name, slot) = match stem.eq_ignore_ascii_case(GLSLC[0]) {
                true => (GLSLC[0], &mut glslc),
                false => (GLSLANG_NAMES[0], &mut glslang),
            };
            release.add(slot.insert(path), Some(name))?;
        }
        Ok(Self {
            glslang,
            glslc,
            queue: Queue::default(),
            release: release.digest(),
        })
    }

    pub fn run_queued(&self, jobs: &Jobs) {
        if let Some(glslc) = &self.glslc {
            self.queue.run(glslc, jobs);
        }
    }

    /// A text that glslc rejects goes to glslang, which may be newer and needs no added calls.
    pub fn run(&self, job: &Job) -> Result<CompilerOutput, Stop> {
        let (glslang, queue) = (self.glslang.as_deref(), &self.queue);
        let Some(glslc) = self
            .glslc
            .as_ref()
            .filter(|_| job.request.debug_info < DebugInfo::Source)
        else {
            let message = "`debug-info = \"source\"` needs glslang, since glslc cannot write that information";
            let glslang =
                glslang.ok_or_else(|| toolchain::not_found(message, &[GLSLANG]).help(INSTALL))?;
            return Ok(run_alone(glslang, job)?);
        };
        if let Some(glslang) = glslang.filter(|_| job.functions > MOST_FUNCTIONS_IN_BATCH) {
            return Ok(run_alone(glslang, job)?);
        }
        let output = queue.output_of(job)?.ok_or(Stop::WaitingForBatch)?;
        if output.words.is_some() {
            return Ok(output);
        }
        let is_in_text = |line: &&str| {
            glslang_log::messages(line)
                .iter()
                .any(|it| it.tag != Some(Tag::KeepAlive))
        };
        let error = output
            .log
            .lines()
            .find(|it| it.starts_with("ERROR: "))
            .filter(is_in_text);
        match (glslang, error) {
            (None, Some(_)) => Ok(output),
            // A header's error recurs in every file that includes it, so glslang confirms it once.
            (Some(_), Some(error)) if queue.is_confirmed(error) => Ok(output),
            (Some(glslang), _) => {
                let second = run_alone(glslang, job)?;
                if let Some(error) = error.filter(|&it| second.log.contains(it.trim_end())) {
                    queue.confirm(error);
                }
                Ok(second)
            }
            (None, None) => {
                let mut failed = fault(format!("{} made no module", glslc.display()));
                failed.notes = program::first_lines(&output.log);
                Err(failed
                    .help("glslang is tried too, if it is installed")
                    .into())
            }
        }
    }
}

/// Finds glslang, glslc or both. A glslc outside glslang's folder may be years older, and is ignored.
fn find(observed: &Observations) -> Result<Vec<PathBuf>, Diagnostic> {
    let found = match observed.find_program(GLSLANG, &GLSLANG_NAMES) {
        Ok(Some(glslang)) => {
            let is_named = observed
                .variable(GLSLANG)
                .is_some_and(|it| !files::is_folder(it.as_ref()));
            let glslc =
                (!is_named).then(|| observed.executable_in(&glslang.with_file_name(""), &GLSLC));
            return Ok([glslang].into_iter().chain(glslc.flatten()).collect());
        }
        other => observed.find_program(GLSLANG, &GLSLC).or(other),
    };
    match found {
        Ok(Some(glslc)) => Ok(vec![glslc]),
        Ok(None) => {
            let message =
                format!("cannot find glslang {OLDEST} or later, or glslc, to compile GLSL");
            Err(toolchain::not_found(message, &[GLSLANG]).help(INSTALL))
        }
        Err(missing) => Err(missing.help(INSTALL)),
    }
}

fn run_alone(program: &Path, job: &Job) -> Result<CompilerOutput> {
    let scratch = Scratch::new(job.request.scratch)?;
    let name = format!("unit.{}", extension_of_stage(job.stage).unwrap_or_default());
    scratch.write(&name, job.text.as_bytes())?;

    let vulkan = format!("vulkan1.{}", job.request.target.vulkan_minor());
    let spirv = format!("spirv{}", job.request.target.compile_version());
    let mut arguments = vec!["--target-env", &vulkan, "--target-env", &spirv];
    // We add the source text ourselves. With `-gVS`, glslang 12 crashes at a `#line` that names a file.
    arguments.extend(match job.request.debug_info {
        DebugInfo::None => None,
        DebugInfo::Lines => Some("-g"),
        DebugInfo::Source => Some("-gV"),
    });
    arguments.extend(["--keep-uncalled", &name, "-o", "unit.spv"]);
    let finished = program::run(program, &arguments, scratch.path())?;

    let (log, status) = (program::log(&finished), finished.status);
    let words = words_of(&scratch.read("unit.spv"));
    let words = (status.success() && !words.is_empty()).then_some(words);
    if words.is_some() || log.contains("ERROR: ") {
        return Ok(CompilerOutput { words, log });
    }
    let log = log.trim_start_matches(&name);
    let mut failed = program::made_no_module(ErrorKind::Compile, program.display(), status, log);
    if let Some(major) = major_version(program).filter(|&major| major < OLDEST) {
        let note = format!("this is glslang {major}, and {OLDEST} or later is needed");
        failed = failed.note(note).help(INSTALL);
    }
    Err(failed.into())
}

/// Reads `Glslang Version: 11:12.0.0`, where the number before the colon may be absent.
fn major_version(program: &Path) -> Option<u32> {
    let log = program::log(&program::run(program, &["--version"], Path::new("")).ok()?);
    let line = log.lines().find(|it| it.starts_with("Glslang Version"))?;
    let version = line.rsplit(':').next()?;
    version.split('.').next()?.trim().parse().ok()
}
