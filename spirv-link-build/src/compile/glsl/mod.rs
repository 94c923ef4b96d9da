//! Compiles a GLSL file on its own, though glslang knows only whole programs.
//!
//! Each prototype without a body gets a stub, and a library gets an empty `main`. After one run of
//! glslang the stubs become imports, and that `main` becomes the library's initialiser.

mod assumed_modes;
mod attempts;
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
mod nesting;
mod references;
mod scan;
mod stage;
mod storage_types;
mod stubs;
mod unsized_arrays;
mod workgroup;

pub(crate) use modules::print::module_header;

use glslang::Glslang;

use super::frontend::{CompileState, Compiler, Declarations, FileRole, Frontend, ImportStyle};
use super::language::stage_of_name;
use super::preprocess::{as_written, lines};
use super::request::{Output, Stop};
use super::text::with_line_feeds;
use crate::base::{Diagnostic, ErrorKind, Result, TextFile, decode};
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
        let result = attempts::compile(state, self);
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

#[cfg(fuzzing)]
pub(super) fn prepare(state: &mut CompileState) {
    let mut dialect = dialect::GlslDialect::new(state.request, crate::base::Stage::Fragment);
    if let Ok(shader) = dialect.preprocess(state) {
        stubs::whole_text([""; 2], &shader, &scan::outline(&shader.tokens), &dialect);
    }
}
