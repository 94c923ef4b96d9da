//! Compiles a GLSL file on its own, though glslang knows only whole programs.
//!
//! Each prototype without a body gets a stub, and a library gets an empty `main`. After one run of
//! glslang the stubs become imports, and that `main` becomes the library's initialiser.

mod assumed_modes;
mod compilation;
mod describe;
mod dialect;
mod globals;
#[cfg_attr(feature = "bundled-glslang", path = "bundled/mod.rs")]
mod glslang;
#[cfg(not(feature = "bundled-glslang"))]
mod glslc;
mod items;
mod job;
mod keep_alive;
mod layouts;
mod levels;
mod modules;
mod references;
mod scan;
mod stage;
mod stubs;
mod unsized_arrays;
mod workgroup;

pub(crate) use modules::print::module_header;

use compilation::Compilation;
use dialect::GlslDialect;
use glslang::Glslang;
use job::Job;

use super::frontend::{CompileState, Compiler, Declarations, FileRole, Frontend, ImportStyle};
use super::language::stage_of_name;
use super::preprocess::tag::Tag;
use super::preprocess::{as_written, lines};
use super::request::{Output, Stop};
use super::text::with_line_feeds;
use super::tool::glslang_log::{self, Message};
use crate::base::{Diagnostic, ErrorKind, Result, Stage, TextFile, decode};
use crate::host::{Digest, Jobs, Observations};

pub(super) struct Glsl;

impl Frontend for Glsl {
    fn find_compiler(&self, _: Option<&str>, observed: &Observations) -> Result<Box<dyn Compiler>> {
        Ok(Box::new(Glslang::find(observed)?))
    }

    fn takes_text(&self) -> bool {
        true
    }

    fn import_style(&self) -> ImportStyle {
        ImportStyle::Header
    }

    fn role(&self, name: &str, source: &[u8]) -> FileRole {
        match stage_of_name(name).is_none() && lacks_version(&with_line_feeds(&decode(source))) {
            true => FileRole::Header,
            false => FileRole::Standalone,
        }
    }

    fn declarations(&self, file: &TextFile) -> Declarations {
        as_written::declarations(file, |name| name.starts_with("gl_"))
    }
}

impl Compiler for Glslang {
    fn release(&self) -> Digest {
        self.release
    }

    fn compile(&self, state: &mut CompileState) -> Result<Output, Stop> {
        let result = compile(state, self);
        // An error with a line number comes from the source, and not from a crash.
        let is_in_source = |fault: &Diagnostic| {
            fault.kind == ErrorKind::Compile
                && fault.location.as_ref().is_some_and(|at| at.line > 0)
        };
        if let Err(Stop::Failed(error)) = &result {
            state.fails_repeatably = error.diagnostics.iter().any(is_in_source);
        }
        result
    }

    fn run_batch(&self, jobs: &Jobs) {
        self.run_queued(jobs);
    }
}

fn lacks_version(text: &str) -> bool {
    let is_version =
        |line: &lines::Line| matches!(lines::directive(&line.text), Some(("version", _)));
    // Nearly every shader starts with `#version`, which saves reading the rest.
    !text.starts_with("#version")
        && lines::logical_lines(text).is_ok_and(|lines| !lines.iter().any(is_version))
}

fn compile(state: &mut CompileState, compiler: &Glslang) -> Result<Output, Stop> {
    let request = state.request;
    let stage = request.stage().or_else(|| library_stage(state));
    let stage = stage.unwrap_or(Stage::Fragment);
    let mut dialect = GlslDialect::new(request, stage);
    let mut corrected = Vec::new();
    loop {
        let (messages, outcome) = attempt(state, compiler, &mut dialect)?;
        let wrong = messages.iter().find_map(|message| match message.tag {
            Some(Tag::MacroCheck(index)) => Some(index),
            _ => None,
        });
        match wrong.and_then(|index| dialect.guesses.iter_mut().nth(index)) {
            Some((name, guess)) if !corrected.contains(name) => {
                *guess = !*guess;
                corrected.push(name.clone());
            }
            _ if messages
                .iter()
                .any(|it| it.is_error && dialect.imports.learn_from(it)) => {}
            _ => return Ok(outcome?),
        }
        let (guesses, built_ins) = (dialect.guesses, dialect.imports.built_ins);
        dialect = GlslDialect::new(request, stage);
        dialect.guesses = guesses;
        dialect.imports.built_ins = built_ins.for_next_attempt();
    }
}

/// The stage that a library needs, if it states none and the fragment stage will not do.
fn library_stage(state: &mut CompileState) -> Option<Stage> {
    let mut dialect = GlslDialect::new(state.request, Stage::Fragment);
    let shader = dialect.preprocess(&mut state.headers, state.scanned).ok()?;
    let outline = scan::outline(&shader.tokens);
    stage::needed(&shader.tokens, &outline).filter(|_| outline.is_library)
}

/// Returns glslang's messages under the guessed macros, and the outcome if the guesses were right.
fn attempt(
    state: &mut CompileState,
    compiler: &Glslang,
    dialect: &mut GlslDialect,
) -> Result<(Vec<Message>, Result<Output>), Stop> {
    let request = state.request;
    let shader = match dialect.preprocess(&mut state.headers, state.scanned) {
        Ok(shader) => shader,
        // The fault may lie in a branch that glslang would not take.
        Err(Stop::Failed(fault)) if !dialect.guesses.is_empty() => {
            let text = stubs::preamble(dialect) + "void main() {}\n";
            let output = compiler.run(&Job {
                request,
                stage: dialect.stage,
                text: &text,
                functions: 1,
                with_calls: &|| text.clone(),
            })?;
            return Ok((glslang_log::messages(&output.log), Err(fault)));
        }
        Err(stop) => return Err(stop),
    };
    let mut compilation = Compilation::new(request, shader, dialect);
    let (words, messages) = compilation.run(compiler)?;
    let outcome = compilation.conclude(words, &messages, &mut state.warnings);

    Ok((messages, outcome))
}

#[cfg(fuzzing)]
pub(super) fn prepare(state: &mut CompileState) {
    let mut dialect = GlslDialect::new(state.request, Stage::Fragment);
    if let Ok(shader) = dialect.preprocess(&mut state.headers, state.scanned) {
        stubs::whole_text([""; 2], &shader, &scan::outline(&shader.tokens), &dialect);
    }
}
