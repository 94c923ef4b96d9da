//! Runs a compiler on an HLSL or Slang file, and maps its messages to the user's lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::outline::EntryPoint;
use super::tools::{OUTPUT, Tool};
use crate::base::{Diagnostic, Error, ErrorKind, Location, Result, Set, decode};
use crate::compile::debug;
use crate::compile::frontend::CompileState;
use crate::compile::headers::{Headers, SourceFile};
use crate::compile::language::CompilerCommand;
use crate::compile::preprocess::lines::Position;
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::preprocessor::preprocess;
use crate::compile::preprocess::tag::Tag;
use crate::compile::request::Request;
use crate::compile::text::fault;
use crate::compile::tool::inputs::{DEPFILE, Inputs};
use crate::compile::tool::log::Message;
use crate::host::paths;
use crate::host::program::{self, Scratch};
use crate::module::{Module, words_from_bytes};

/// A file and its compiler. `request` has the include folders that the compiler gets.
pub(super) struct Source<'a> {
    pub request: &'a Request<'a>,
    pub tool: Tool,
    pub is_slang: bool,
    pub program: &'a Path,
    /// This is empty if our preprocessor failed and the file is left to slangc.
    pub shader: &'a Preprocessed,
}

pub(super) enum Outcome {
    Compiled(Box<Module>),
    /// The only errors were in the wrappers of the items with these indices.
    Refused(Vec<usize>),
}

impl Source<'_> {
    /// Preprocesses a file that this one imports, as the compiler will.
    pub fn preprocess_other(
        &self,
        file: Rc<SourceFile>,
        headers: &mut Headers,
    ) -> Option<Preprocessed> {
        preprocess(file, self.request.defines, headers, &mut { self.tool }).ok()
    }

    /// Compiles the file with `added` after it.
    pub fn run(
        &self,
        state: &mut CompileState,
        added: &str,
        entries: &[EntryPoint],
        keeps_functions: bool,
    ) -> Result<Outcome> {
        let (request, scratch) = (self.request, Scratch::new(self.request.scratch)?);
        let mut arguments = self.tool.arguments(request, entries, keeps_functions);
        let finished = match self.tool {
            Tool::Slangc => self.run_slangc(state, added, arguments, &scratch)?,
            // The others get the headers inlined, so they read no file that we have not hashed.
            _ => {
                scratch.write("unit.hlsl", (self.shader.text.clone() + added).as_bytes())?;
                arguments.push("unit.hlsl".into());
                program::run(self.program, &arguments, scratch.path())?
            }
        };
        let (log, bytes) = (program::log(&finished), scratch.read(OUTPUT));
        let mut messages = self.tool.messages(&log);
        let probe = |message: &Message| match Tag::parse(&message.location.as_ref()?.file)? {
            Tag::Probe(at) => Some(at),
            _ => None,
        };
        let refused = Vec::from_iter(messages.iter().filter(|it| it.is_error).filter_map(probe));
        messages.retain(|it| probe(it).is_none());
        let (errors, warnings): (Vec<_>, Vec<_>) = messages.iter().partition(|it| it.is_error);
        if finished.status.success() && !bytes.is_empty() {
            let warnings = Vec::from_iter(warnings.into_iter().map(|it| self.explain(state, it)));
            state.warnings.extend(warnings);
            let name = format!("what {} made of {}", self.tool.name(), request.name);
            let mut module = Module::read_words(request.name, &words_from_bytes(&name, &bytes)?)?;
            if request.debug_info {
                self.describe_sources(state, &mut module);
            }
            return Ok(Outcome::Compiled(module.into()));
        }
        let located = Vec::from_iter(errors.iter().filter(|it| it.location.is_some()).copied());
        if located.is_empty() && !refused.is_empty() {
            return Ok(Outcome::Refused(refused));
        }
        // Errors without a location are consequences of those that have one.
        let errors = if located.is_empty() { errors } else { located };
        let mut faults = Vec::from_iter(errors.into_iter().map(|it| self.explain(state, it)));
        faults.dedup_by(|later, first| later.location == first.location);
        Error::check(faults)?;
        Err(
            program::made_no_module(ErrorKind::Compile, self.tool.name(), finished.status, &log)
                .into(),
        )
    }

    /// slangc reads the file itself, since `import` looks beside it.
    fn run_slangc(
        &self,
        state: &mut CompileState,
        added: &str,
        arguments: Vec<OsString>,
        scratch: &Scratch,
    ) -> Result<program::Output> {
        let request = self.request;
        let mut input = request.path.to_owned();
        if !added.is_empty() {
            let path = request.path.to_str();
            let path = path.filter(|it| !it.contains(['"', '\n', '\r']));
            let path = path.ok_or_else(|| {
                fault("slangc cannot include a file that has a quote or a line break in its path")
            })?;
            let extension = request.path.extension().unwrap_or_default();
            let name = format!("library.{}", extension.display()).to_lowercase();
            let text = format!("#include \"{}\"\n{added}", paths::slashes(path.into()));
            scratch.write(&name, text.as_bytes())?;
            input = scratch.path().join(name);
        }
        let language = if self.is_slang { "slang" } else { "hlsl" };
        let mut all = Vec::from(["-lang".into(), language.into(), input.into_os_string()]);
        all.extend(arguments);
        all.extend(["-depfile", DEPFILE].map(OsString::from));
        for folder in request.include_dirs {
            all.extend(["-I".into(), folder.path.clone().into()]);
        }

        let command = CompilerCommand {
            directory: scratch.path().into(),
            ..CompilerCommand::default()
        };

        let inputs = Inputs::read(&mut state.headers, &command, request, scratch);
        let defines = inputs.defines(request)?;
        if defines.len() < request.defines.len() {
            // `#if` may read a define that is left out because it is off.
            all.extend(["-warnings-disable", "15205"].map(OsString::from));
        }
        all.extend(
            defines
                .iter()
                .map(|(name, value)| format!("-D{name}={value}").into()),
        );
        let finished = program::run(self.program, &all, scratch.path())?;
        if finished.status.success() {
            inputs.complete(state);
        }
        Ok(finished)
    }

    /// Our name for what the compiler calls `file`.
    fn name_of(&self, state: &CompileState, file: &str) -> Option<String> {
        if let Some(tag) = Tag::parse(file) {
            let Tag::File(file) = tag else { return None };
            return Some(self.shader.location(Position { file, line: 0 }).file);
        }
        let real = paths::canonical(&PathBuf::from(file)).ok()?;
        match paths::canonical(self.request.path).is_ok_and(|own| own == real) {
            true => Some(self.request.name.into()),
            false => state.headers.name_of(&real),
        }
    }

    fn explain(&self, state: &CompileState, message: &Message) -> Diagnostic {
        let location = message.location.as_ref().and_then(|at| {
            let file = self.name_of(state, &at.file)?;
            Some(Location { file, ..*at })
        });
        fault(&*message.text).at(location.unwrap_or_else(|| Location::file(self.request.name)))
    }

    fn describe_sources(&self, state: &CompileState, module: &mut Module) {
        let (own, text) = (self.request.name, decode(self.request.source));
        let named = module
            .strings
            .iter()
            .filter_map(|&it| self.name_of(state, &module.text(it)));
        let named = Set::from_iter(named.filter(|it| it != own));
        let mut files = vec![(own, Some(&*text))];
        files.extend(named.iter().map(|it| (&**it, None)));
        debug::describe_sources(module, &files, |file| match self.name_of(state, file) {
            Some(name) => files.iter().position(|it| it.0 == name),
            None => (Tag::parse(file).is_some() || file.contains("library.")).then_some(0),
        });
    }
}
