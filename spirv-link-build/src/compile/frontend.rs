//! The traits that each language implements.

use std::any::Any;
use std::path::{Path, PathBuf};

use super::headers::{FoundHeaders, Headers, SourceFile};
use super::preprocess::lines::logical_lines;
use super::preprocess::scanned::ScannedFiles;
use super::request::{Define, Output, Request, Stop};
use super::text::with_line_feeds;
use crate::base::{Diagnostic, Location, Map, Result, TextFile, mentions};
use crate::host::{Digest, Jobs, Observations};

/// One language. Its methods read a file's text without running a compiler.
pub(crate) trait Frontend {
    /// Fails, saying how to install the compiler, if there is none. `choice` is the `compiler` of the
    /// language's [table](Self::table).
    fn find_compiler(
        &self,
        choice: Option<&str>,
        observed: &Observations,
    ) -> Result<Box<dyn Compiler>>;

    fn table(&self) -> Option<&'static LanguageTable> {
        None
    }

    fn support(&self) -> Support {
        Support::BuiltIn
    }

    fn import_style(&self) -> ImportStyle {
        ImportStyle::None
    }

    /// Tells how discovery is to treat the file that is called `name`.
    fn role(&self, _name: &str, _source: &[u8]) -> FileRole {
        FileRole::Standalone
    }

    /// Whether a file whose role is [unclear](FileRole::Unclear) has an entry point.
    fn has_entry_point(
        &self,
        _file: SourceFile,
        _defines: &[(String, Define)],
        _headers: &mut Headers,
    ) -> bool {
        false
    }

    /// The files that `file` includes under any defines, and that are therefore not compiled by
    /// themselves. A language whose headers can be told by their own text returns none.
    fn included_files(&self, _file: (&Path, &str, &[u8]), _headers: &mut Headers) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether a file marks one of its items `public`.
    fn marks_public(&self, _source: &[u8]) -> bool {
        false
    }

    /// Whether its compiler gets only text from us, and opens no file by itself.
    fn takes_text(&self) -> bool {
        false
    }

    /// The functions that a [library](FileRole::Library) or a [module](FileRole::Module) defines,
    /// under any defines.
    fn defined_functions(&self, _source: &[u8]) -> Vec<String> {
        Vec::new()
    }

    /// Whether the define `name` can change a file whose text has that word. By default it can if
    /// the word stands outside the comments of C.
    fn reads_define(&self, text: &str, name: &str) -> bool {
        let lines = logical_lines(&with_line_feeds(text));
        lines.map_or(true, |lines| {
            lines.iter().any(|it| mentions(&it.text, name))
        })
    }

    /// Finds where a file declares its names, for messages about things that have no line in SPIR-V.
    fn declarations(&self, file: &TextFile) -> Declarations;
}

/// A language's compiler, which the threads of one build share.
pub(crate) trait Compiler: Send + Sync {
    /// A digest that tells this release of the compiler from all others.
    fn release(&self) -> Digest;

    fn compile(&self, state: &mut CompileState) -> Result<Output, Stop>;

    /// Compiles every file that has stopped with [`Stop::WaitingForBatch`].
    fn run_batch(&self, _jobs: &Jobs) {}
}

/// The table of the manifest in which a project chooses a language's compiler and flags.
pub(crate) struct LanguageTable {
    pub name: &'static str,
    /// The values of its key `compiler`. Without any, it has no such key.
    pub compilers: &'static [&'static str],
    /// Refuses a flag that would take over the build's own job.
    pub check_flag: fn(&str) -> Result<(), Diagnostic>,
}

/// How much we know about a language's sources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Support {
    /// We read its sources, so we know which defines they use and what they declare.
    BuiltIn,
    /// A command from the manifest compiles it, and may use any define.
    External,
    /// It is SPIR-V already, so no define, include folder or target can change it.
    Precompiled,
}

/// How the files of a language import modules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ImportStyle {
    None,
    /// They include a header that the build makes from the module's interface.
    Header,
    /// Modules of their own language are composed into them as text. Others come in as stubs.
    Composed,
}

/// What a discovered file is, as far as its text tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileRole {
    /// It compiles by itself, as a shader or as a library.
    Standalone,
    /// It has no entry point, and is compiled when a prototype names one of its functions.
    Library,
    /// It may need its importer's defines, so it supplies only functions that no library has.
    #[cfg_attr(not(feature = "wgsl"), expect(dead_code))]
    Module,
    /// It is meant to be included, so it too supplies only functions that no library has.
    Header,
    /// It is a library, unless its headers or its macros give it an entry point.
    Unclear,
}

/// What one file declares, without the headers that it includes.
#[derive(Default)]
pub(crate) struct Declarations {
    /// The place of each global variable, block, constant and function. A repeated name has `None`.
    pub names: Map<String, Option<Location>>,
    pub includes: Vec<String>,
    /// Whether a `#line` makes the compiler's line numbers differ from the file's.
    pub is_renumbered: bool,
}

impl Declarations {
    pub(super) fn with(mut self, names: impl IntoIterator<Item = (String, Location)>) -> Self {
        for (name, location) in names {
            let entry = self.names.entry(name).and_modify(|it| *it = None);
            entry.or_insert(Some(location));
        }
        self
    }
}

/// What a compilation gathers on its way, whether or not it succeeds.
pub(crate) struct CompileState<'a> {
    pub(super) request: &'a Request<'a>,
    pub headers: Headers<'a>,
    pub(super) scanned: &'a ScannedFiles,
    pub warnings: Vec<Diagnostic>,
    /// This is false if another program may have read other files, or other bytes, than `headers`.
    pub knows_all_inputs: bool,
    /// Whether another program may have read a file whose path we cannot tell Cargo.
    pub reads_unknown_files: bool,
    /// Whether a failure lies in the source, so that the same inputs would fail again.
    pub fails_repeatably: bool,
    /// The text that a file with imports or conditions became, for the trace.
    pub composed: Option<String>,
    /// What the compiler has worked out before it had to wait for a batch, and its size in bytes.
    progress: Option<(Box<dyn Any + Send>, usize)>,
}

/// All that a compilation needs to go on after a batch.
pub(crate) struct PausedWork {
    headers: FoundHeaders,
    progress: Box<dyn Any + Send>,
    /// Roughly how many bytes of memory it holds.
    pub size: usize,
}

impl<'a> CompileState<'a> {
    pub fn new(request: &'a Request<'a>, scanned: &'a ScannedFiles) -> Self {
        Self {
            request,
            scanned,
            headers: Headers::new(request.include_dirs, &request.package.given),
            warnings: Vec::new(),
            knows_all_inputs: true,
            reads_unknown_files: false,
            fails_repeatably: false,
            composed: None,
            progress: None,
        }
    }

    /// A compiler calls this before it stops with [`Stop::WaitingForBatch`]. The build may drop
    /// `progress`, so the compiler must also be able to start again.
    pub(super) fn save_progress(&mut self, progress: impl Any + Send, size: usize) {
        self.progress = Some((Box::new(progress), size));
    }

    pub(super) fn take_progress<T: Any>(&mut self) -> Option<T> {
        Some(*self.progress.take()?.0.downcast().ok()?)
    }

    /// Returns `None` unless the compiler has saved its progress.
    pub fn pause(self) -> Option<PausedWork> {
        let (progress, size) = self.progress?;
        let headers = self.headers.found;
        let header_bytes: usize = headers.dependencies.iter().map(|it| it.bytes.len()).sum();
        Some(PausedWork {
            headers,
            progress,
            size: size + header_bytes,
        })
    }

    /// `work` must come from an equal request.
    pub fn resume(&mut self, work: PausedWork) {
        self.headers.found = work.headers;
        self.progress = Some((work.progress, work.size));
    }
}
