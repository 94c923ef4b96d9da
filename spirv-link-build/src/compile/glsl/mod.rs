//! Compiles a GLSL file on its own, though glslang knows only whole programs.
//!
//! Each prototype without a body gets a stub, and a library gets an empty `main`. After one run of
//! glslang the stubs become imports, and that `main` becomes the library's initialiser.

#[cfg(feature = "bundled-glslang")]
mod bundled;
mod compilation;
mod condition;
mod declarations;
mod describe;
mod dialect;
mod globals;
#[cfg(not(feature = "bundled-glslang"))]
mod glslang;
#[cfg(not(feature = "bundled-glslang"))]
mod glslc;
mod items;
mod keeper;
mod layouts;
mod lines;
mod log;
mod macros;
mod modules;
mod preprocess;
mod scan;
mod stage;
mod stubs;
mod tag;
mod workgroup;

use std::rc::Rc;

#[cfg(feature = "bundled-glslang")]
use bundled as glslang;
use compilation::{Compilation, Run};
pub(super) use declarations::{declarations, references, tokens_as_written};
use dialect::Dialect;
use glslang::Glslang;
pub(super) use lines::{Position, Token};
use log::Message;
pub(super) use log::messages;
pub(super) use preprocess::Preprocessed;
use preprocess::preprocess;
pub(super) use tag::Tag;

use super::frontend::{CompileState, Compiler, Declarations, FileRole, Frontend, ImportStyle};
use super::headers::{Headers, SourceFile};
use super::language::stage_of_name;
use super::{Output, Request, Stop, with_line_feeds};
use crate::base::{Diagnostic, ErrorKind, Result, Stage, TextFile, decode};
use crate::host::cache::Digest;
use crate::host::jobs::Jobs;
use crate::host::observations::Observations;

pub(super) struct Glsl;

impl Frontend for Glsl {
    fn find_compiler(&self, observed: &Observations) -> Result<Box<dyn Compiler>> {
        Ok(Box::new(Glslang::find(observed)?))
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
        declarations(file)
    }
}

impl Compiler for Glslang {
    fn release(&self) -> Digest {
        self.release
    }

    fn compile(&self, state: &mut CompileState) -> Result<Output, Stop> {
        let result = compile(state, self);
        // An error with a line is the source's own, and no crash.
        let is_in_source = |fault: &Diagnostic| {
            fault.kind == ErrorKind::Compile
                && fault.location.as_ref().is_some_and(|at| at.line > 0)
        };
        state.fails_repeatably = matches!(&result, Err(Stop::Failed(error)) if error.diagnostics.iter().any(is_in_source));
        result
    }

    fn run_batch(&self, jobs: &Jobs) {
        self.run_queued(jobs);
    }
}

/// One run of glslang.
struct Job<'a> {
    request: &'a Request<'a>,
    stage: Stage,
    text: &'a str,
    /// Gives the text for a compiler that drops uncalled functions.
    #[cfg_attr(feature = "bundled-glslang", expect(dead_code))]
    with_calls: &'a dyn Fn() -> String,
}

struct Answer {
    /// `None` if there were errors.
    words: Option<Vec<u32>>,
    log: String,
}

fn lacks_version(text: &str) -> bool {
    let is_version =
        |line: &lines::Line| matches!(lines::directive(&line.text), Some(("version", _)));
    // Nearly every shader is settled by its first bytes.
    !text.starts_with("#version")
        && lines::logical_lines(text).is_ok_and(|lines| !lines.iter().any(is_version))
}

fn compile(state: &mut CompileState, compiler: &Glslang) -> Result<Output, Stop> {
    let request = state.request;
    let file = Rc::new(SourceFile::of(request));
    let stage = default_stage(state, &file);
    let mut dialect = Dialect::new(request, stage);
    let mut corrected = Vec::new();
    loop {
        let (messages, outcome) = attempt(state, compiler, &file, &mut dialect)?;
        let wrong = messages.iter().find_map(|message| match message.tag {
            Some(Tag::Guess(index)) => Some(index),
            _ => None,
        });
        match wrong.and_then(|index| dialect.guesses.iter_mut().nth(index)) {
            Some((name, guess)) if !corrected.contains(name) => {
                *guess = !*guess;
                corrected.push(name.clone());
            }
            _ => return Ok(outcome?),
        }
        dialect = Dialect {
            guesses: dialect.guesses,
            ..Dialect::new(request, stage)
        };
    }
}

/// For a language that shares only the preprocessor. Its compiler has `macros` built in.
pub(super) fn preprocess_plain(
    file: Rc<SourceFile>,
    request: &Request,
    headers: &mut Headers,
    macros: &'static [(&'static str, i32)],
) -> Result<Preprocessed, Stop> {
    let mut dialect = Dialect {
        foreign_macros: Some(macros),
        ..Dialect::new(request, Stage::Fragment)
    };
    preprocess(file, request, headers, &mut dialect)
}

/// The stage for a file that states none.
fn default_stage(state: &mut CompileState, file: &Rc<SourceFile>) -> Stage {
    let mut dialect = Dialect::new(state.request, Stage::Fragment);
    let needed = || {
        let shader = preprocess(
            file.clone(),
            state.request,
            &mut state.headers,
            &mut dialect,
        )
        .ok()?;
        let outline = scan::outline(&shader.tokens);
        stage::needed(&shader.tokens, &outline).filter(|_| stubs::is_library(&outline))
    };
    state
        .request
        .stage()
        .is_none()
        .then(needed)
        .flatten()
        .unwrap_or(Stage::Fragment)
}

/// What glslang says under the dialect's guesses, and the outcome if those were right.
fn attempt(
    state: &mut CompileState,
    compiler: &Glslang,
    file: &Rc<SourceFile>,
    dialect: &mut Dialect,
) -> Result<(Vec<Message>, Result<Output>), Stop> {
    let request = state.request;
    let shader = preprocess(file.clone(), request, &mut state.headers, dialect);
    let (dialect, stage) = (&*dialect, dialect.stage);
    let glslang = |text: &str, with_calls: &dyn Fn() -> String| -> Result<Run, Stop> {
        let job = Job {
            request,
            stage,
            text,
            with_calls,
        };
        let answer = compiler.run(&job)?;
        Ok((answer.words, log::messages(&answer.log)))
    };
    let shader = match shader {
        Ok(shader) => shader,
        // The fault may lie in a branch that glslang would not take.
        Err(Stop::Failed(fault)) if !dialect.guesses.is_empty() => {
            let text = stubs::preamble(dialect) + "void main() {}\n";
            let (_, messages) = glslang(&text, &|| text.clone())?;
            return Ok((messages, Err(fault)));
        }
        Err(stop) => return Err(stop),
    };
    let mut compilation = Compilation::new(request, shader, dialect);
    let (words, messages) = compilation.run(&glslang)?;
    let outcome = compilation.conclude(words, &messages, &mut state.warnings);

    Ok((messages, outcome))
}

/// Makes the text for glslang, and drops it.
#[cfg(fuzzing)]
pub(super) fn prepare(request: &Request, headers: &mut Headers) {
    let mut dialect = Dialect::new(request, Stage::Fragment);
    let file = Rc::new(SourceFile::of(request));
    if let Ok(shader) = preprocess(file, request, headers, &mut dialect) {
        stubs::whole_text("", &shader, &scan::outline(&shader.tokens), &dialect);
    }
}
