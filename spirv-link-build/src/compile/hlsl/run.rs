//! Runs a compiler on an HLSL or Slang file, and maps its messages to the user's lines.

use std::path::{Path, PathBuf};

use super::entry_points::EntryPoint;
use super::outline;
use super::slang::{Reflection, Reply, Slang};
use super::syntax::has;
use super::tools::{Job, OUTPUT, Purpose, Tool};
use crate::base::{Diagnostic, Error, Location, Map, Result, Set, Stage, decode};
use crate::compile::debug;
use crate::compile::frontend::CompileState;
use crate::compile::preprocess::lines::Position;
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::tag::Tag;
use crate::compile::request::Request;
use crate::compile::text::fault;
use crate::compile::tool::inputs::{DEPFILE, Inputs};
use crate::compile::tool::log::{self, Message};
use crate::host::paths;
use crate::host::program::{self, Scratch};
use crate::module::{Module, words_from_bytes};

pub(super) enum Backend {
    Slang(Slang),
    Dxc(PathBuf),
}

impl Backend {
    pub fn tool(&self) -> Tool {
        match self {
            Self::Slang(_) => Tool::Slangc,
            Self::Dxc(_) => Tool::Dxc,
        }
    }
}

/// A file and its compiler. `request` has the include folders that the compiler gets.
pub(super) struct Source<'a> {
    pub request: &'a Request<'a>,
    pub backend: &'a Backend,
    pub is_slang: bool,
    /// This is empty if our preprocessor failed and the file is left to Slang.
    pub shader: &'a Preprocessed,
    /// The arguments that every run ends with.
    pub flags: Vec<String>,
    pub scratch: &'a Scratch,
    /// The files that Slang may read. DXC gets the headers inlined, so it reads none.
    pub inputs: Option<&'a Inputs<'a>>,
}

pub(super) struct Compiled {
    pub module: Module,
    pub reflection: Reflection,
    pub warnings: Vec<Diagnostic>,
}

/// Why a run has failed.
pub(super) struct Refusal {
    pub error: Error,
    /// If the only errors were in the wrappers of a library: each one's index, with the message.
    pub wrappers: Map<usize, String>,
}

impl<T: Into<Error>> From<T> for Refusal {
    fn from(error: T) -> Self {
        Self {
            error: error.into(),
            wrappers: Map::new(),
        }
    }
}

impl Source<'_> {
    pub fn tool(&self) -> Tool {
        self.backend.tool()
    }

    pub fn run(&self, state: &mut CompileState, job: Job) -> Result<Compiled, Refusal> {
        let request = self.request;
        let arguments = [self.tool().arguments(request, &job), self.flags.clone()].concat();
        let mut reply = match self.backend {
            Backend::Slang(slang) => {
                let arguments = [self.slang_input(&job)?, arguments].concat();
                let reply = slang.ask(&arguments)?;
                match &slang.wrapper {
                    Some(wrapper) => self.run_wrapper(wrapper, &job, arguments, reply)?,
                    None => reply,
                }
            }
            Backend::Dxc(_) if job.purpose == Purpose::Declarations => Reply::unreflected(),
            Backend::Dxc(program) => self.run_dxc(program, &job, arguments)?,
        };
        let messages = log::messages(&reply.log);
        if !reply.succeeded || reply.code.is_empty() && job.purpose != Purpose::Declarations {
            return Err(self.refusal(state, messages, &reply.log));
        }
        if let Some(inputs) = self.inputs.filter(|_| job.purpose != Purpose::Declarations) {
            inputs.complete(state, reply.files);
        }
        let mut module = Module::empty(request.target.compile_version());
        if job.purpose != Purpose::Declarations {
            let name = format!("what {} made of {}", self.tool().name(), request.name);
            module = Module::read_words(request.name, &words_from_bytes(&name, &reply.code)?)?;
        }
        if !module.strings.is_empty() {
            self.describe_sources(state, &mut module);
        }
        let mut names = Map::new();
        for declaration in &mut reply.reflection.declarations {
            let file = &mut declaration.location.file;
            let name = names
                .entry(file.clone())
                .or_insert_with(|| self.name_of(state, file));
            *file = name.clone().unwrap_or_default();
        }
        reply
            .reflection
            .declarations
            .retain(|it| !it.location.file.is_empty());
        if reply.reflection.is_missing {
            reply.reflection.declarations = outline::declarations(self.shader);
        }
        let warnings = messages.iter().filter(|it| wrapper_of(it).is_none());
        let warnings = Vec::from_iter(warnings.map(|it| self.explain(state, it)));
        self.check_redefinitions(&warnings)?;
        Ok(Compiled {
            module,
            reflection: reply.reflection,
            warnings,
        })
    }

    /// Slang reads the file itself, since `import` looks beside it.
    fn slang_input(&self, job: &Job) -> Result<Vec<String>> {
        let text_of = |path: &Path| {
            let text = path.to_str().map(String::from);
            text.ok_or_else(|| {
                fault(format!(
                    "Slang cannot read {}, whose name is not Unicode",
                    path.display()
                ))
            })
        };
        let mut input = text_of(self.request.path)?;
        if let Some([before, after]) = job.added {
            if input.contains(['"', '\n', '\r']) {
                return Err(fault(
                    "slangc cannot include a file that has a quote or a line break in its path",
                )
                .into());
            }
            let name = if self.is_slang {
                "library.slang"
            } else {
                "library.hlsl"
            };
            let text = format!("#include \"{}\"\n{before}{after}", paths::slashes(input));
            self.scratch.write(name, text.as_bytes())?;
            input = text_of(&self.scratch.path().join(name))?;
        }
        let language = if self.is_slang { "slang" } else { "hlsl" };
        let mut arguments = vec!["-lang".into(), language.into(), input];
        for folder in self.request.include_dirs {
            arguments.extend(["-I".into(), text_of(&folder.path)?]);
        }
        Ok(arguments)
    }

    /// Takes the code from a script that stands for slangc, and the reflection from the library's `reply`.
    fn run_wrapper(
        &self,
        wrapper: &Path,
        job: &Job,
        mut arguments: Vec<String>,
        reply: Reply,
    ) -> Result<Reply> {
        let mut own = Reply::unreflected();
        if job.purpose != Purpose::Declarations {
            arguments.extend(["-o", OUTPUT, "-depfile", DEPFILE].map(String::from));
            own = self.run_program(wrapper, &arguments)?;
            own.files = self.inputs.map_or(Vec::new(), Inputs::listed_in_depfile);
        }
        if reply.succeeded {
            return Ok(Reply {
                reflection: reply.reflection,
                ..own
            });
        }
        // The text tells enough, unless there are imported globals, or semantics to follow.
        let is_graphics = |it: &EntryPoint| {
            it.stage
                .is_some_and(|it| it != Stage::Compute && !it.is_ray_tracing())
        };
        let needs_reflection = has(&self.shader.tokens, "import")
            || job.added.is_none() && job.entries.iter().any(is_graphics);
        if needs_reflection && !own.code.is_empty() {
            let mut refusal = fault(format!(
                "{} compiles this file, but Slang's library cannot describe it",
                wrapper.display()
            ));
            refusal.notes = program::first_lines(&reply.log);
            let help = "let `SLANGC` name the slangc of a current release, and move a script's flags to `flags` in the manifest";
            return Err(refusal.help(help).into());
        }
        Ok(own)
    }

    fn run_dxc(&self, program: &Path, job: &Job, mut arguments: Vec<String>) -> Result<Reply> {
        let [before, after] = job.added.unwrap_or_default();
        self.scratch.write(
            "unit.hlsl",
            [before, &self.shader.text, after].concat().as_bytes(),
        )?;
        arguments.push("unit.hlsl".into());
        self.run_program(program, &arguments)
    }

    fn run_program(&self, program: &Path, arguments: &[String]) -> Result<Reply> {
        self.scratch.remove(OUTPUT);
        let finished = program::run(program, arguments, self.scratch.path())?;
        Ok(Reply {
            succeeded: finished.status.success(),
            log: format!(
                "{}\nit has ended with {}",
                program::log(&finished),
                finished.status
            ),
            code: self.scratch.read(OUTPUT),
            ..Reply::unreflected()
        })
    }

    fn refusal(&self, state: &CompileState, mut errors: Vec<Message>, log: &str) -> Refusal {
        errors.retain(|it| it.is_error && !it.text.is_empty());
        // Errors without a location are consequences of those that have one.
        if errors.iter().any(|it| it.location.is_some()) {
            errors.retain(|it| it.location.is_some());
        }
        let wrappers = errors
            .iter()
            .rev()
            .map(|it| Some((wrapper_of(it)?, it.text.clone())));
        let wrappers = wrappers.collect::<Option<_>>().unwrap_or_default();
        if errors.iter().any(|it| wrapper_of(it).is_none()) {
            errors.retain(|it| wrapper_of(it).is_none());
        }
        let mut faults = Vec::from_iter(errors.iter().map(|it| self.explain(state, it)));
        faults.dedup_by(|later, first| later.location == first.location);
        let error = Error::check(faults).err().unwrap_or_else(|| {
            let mut silent = fault(format!("{} made no module", self.tool().name()));
            silent.notes = program::first_lines(log);
            silent.into()
        });
        Refusal { error, wrappers }
    }

    /// Both compilers let a file's `#define` win over the command line's, with only a warning.
    fn check_redefinitions(&self, warnings: &[Diagnostic]) -> Result<()> {
        let faults = warnings
            .iter()
            .filter(|it| it.message.contains("redefin"))
            .filter_map(|warning| {
                let is_named = |name: &&String| warning.message.contains(&format!("'{name}'"));
                let name = self.request.defines.iter().map(|it| &it.0).find(is_named)?;
                let message = format!(
                    "the source defines `{name}`, which the manifest sets to another value"
                );
                let help = format!(
                    "put the `#define` between `#ifndef {name}` and `#endif`, to make it a default"
                );
                Some(fault(message).at(warning.location.clone()?).help(help))
            });
        Error::check(faults.collect())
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
        let named = debug::file_names(module).into_iter();
        let named = named.filter_map(|it| self.name_of(state, &module.text(it)));
        let named = Set::from_iter(named.filter(|it| it != own));
        let texts = Vec::from_iter(
            named
                .iter()
                .map(|it| state.headers.bytes_of(it).map(decode)),
        );
        let mut files = vec![(own, Some(&*text))];
        files.extend(
            named
                .iter()
                .zip(&texts)
                .map(|(name, text)| (&**name, text.as_deref())),
        );
        debug::describe_sources(module, &files, |file| match self.name_of(state, file) {
            Some(name) => files.iter().position(|it| it.0 == name),
            None => (Tag::parse(file).is_some() || file.contains("library.")).then_some(0),
        });
    }
}

/// The index of the item in whose wrapper the message lies.
fn wrapper_of(message: &Message) -> Option<usize> {
    match Tag::parse(&message.location.as_ref()?.file)? {
        Tag::Probe(at) => Some(at),
        _ => None,
    }
}
