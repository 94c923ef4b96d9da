//! Turns one input file into a module with imports and exports.

mod debug;
mod declarations;
mod external;
#[cfg(fuzzing)]
pub mod fuzzing;
mod glsl;
mod headers;
mod hlsl;
mod interface;
mod language;
mod modules;
mod request;
mod symbols;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

pub(crate) use declarations::Declarations;
use headers::Headers;
pub(crate) use interface::glsl::header as glsl_header;
pub(crate) use interface::{Interface, describe_binary};
pub(crate) use language::{CompilerCommand, Language, parse_stage, stage_of_extension};
pub(crate) use modules::{ModuleFile, ModulePackage, Modules};
pub(crate) use request::{
    Compiled, Define, Dependency, Describe, IncludeDir, InputOptions, Output, Request,
};

use crate::base::{Diagnostic, Error, ErrorKind, Location, Result, Version, decode};
use crate::host::cache::{digest_of, naga_identity};
use crate::host::jobs::Jobs;
use crate::host::program::{Program, Search};
use crate::module::{Module, words_from_bytes};
use crate::text;

/// The environment variable that names the compiler of GLSL.
const GLSLANG: &str = "GLSLANG";
const GLSLANG_NAMES: [&str; 2] = ["glslang", "glslangValidator"];

/// What tells one compiler from another.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    /// For cache keys. No path or time goes into it.
    pub(crate) hash: blake3::Hash,
    /// Those that may run; none if the compiler is built in.
    pub(crate) programs: Vec<Program>,
    /// Which one compiles HLSL or Slang.
    tool: Option<hlsl::Tool>,
}

impl Identity {
    fn built_in(name: &str) -> Self {
        Self {
            hash: blake3::hash(name.as_bytes()),
            programs: Vec::new(),
            tool: None,
        }
    }

    fn of_programs(paths: Vec<PathBuf>) -> Result<Self> {
        let programs = paths
            .into_iter()
            .map(Program::at)
            .collect::<Result<Vec<_>>>()?;
        let hash = digest_of(Vec::from_iter(programs.iter().map(|it| it.fingerprint)));
        Ok(Self {
            hash,
            programs,
            tool: None,
        })
    }
}

/// The compilers of one build, each looked for once. Threads share it.
#[derive(Default)]
pub(crate) struct Compilers {
    found: Mutex<HashMap<Language, Result<Identity>>>,
    queue: glsl::Queue,
    #[cfg(feature = "wgsl")]
    parsed: wgsl::ParsedModules,
}

/// What a compilation gathers on its way, whether or not it succeeds.
struct CompileState<'a> {
    request: &'a Request<'a>,
    headers: Headers<'a>,
    queue: &'a glsl::Queue,
    warnings: Vec<Diagnostic>,
    cacheable: bool,

    composed: Option<String>,
    #[cfg(feature = "wgsl")]
    parsed: &'a wgsl::ParsedModules,
}

impl Compilers {
    /// Starts no process. Fails, saying how to install it, if the compiler is missing.
    pub(crate) fn identity(&self, language: &Language, search: &mut Search) -> Result<Identity> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        let identify = || match language {
            Language::Binary => Ok(Identity::built_in("binary")),
            Language::Assembly => Ok(Identity::built_in("assembly")),
            Language::Wgsl if cfg!(feature = "wgsl") => Ok(Identity {
                hash: naga_identity(),
                programs: Vec::new(),
                tool: None,
            }),
            Language::Wgsl => Err(no_wgsl().into()),
            Language::Glsl => glsl::identify(search),
            Language::Hlsl | Language::Slang => hlsl::identify(language, search),
            Language::Other(command) => external::identify(command, search),
        };
        let identity = found.entry(language.clone()).or_insert_with(identify);
        identity.clone()
    }

    /// Runs the compilers for all compilations that [are queued](Compiled::is_queued).
    pub(crate) fn run_queued(&self, jobs: &Jobs) {
        if let Ok(compiler) = self.identity(&Language::Glsl, &mut Search::default()) {
            glsl::run_queued(&compiler, &self.queue, jobs);
        }
    }

    pub(crate) fn compile(&self, request: &Request) -> Compiled {
        let mut state = CompileState {
            request,
            headers: Headers::new(request.include_dirs),
            queue: &self.queue,
            warnings: Vec::new(),
            cacheable: true,

            composed: None,
            #[cfg(feature = "wgsl")]
            parsed: &self.parsed,
        };
        let mut output = self.output(&mut state);
        let is_queued = output.as_ref().is_err_and(|it| *it == queued());
        if let Err(error) = &mut output {
            for diagnostic in &mut error.diagnostics {
                let location = &mut diagnostic.location;
                location.get_or_insert_with(|| Location::file(request.name));
            }
        }
        Compiled {
            output,
            warnings: state.warnings,
            dependencies: state.headers.dependencies,
            cacheable: state.cacheable,

            composed: state.composed,
            is_queued,
        }
    }

    fn output(&self, state: &mut CompileState) -> Result<Output> {
        let request = state.request;
        let compiler = || self.identity(request.language, &mut Search::default());
        let words = match request.language {
            Language::Binary => words_from_bytes(request.name, request.source)?,
            Language::Assembly => assemble(request)?,
            #[cfg(feature = "wgsl")]
            Language::Wgsl => return wgsl::compile(state),
            #[cfg(not(feature = "wgsl"))]
            Language::Wgsl => return Err(no_wgsl().into()),
            Language::Glsl => return glsl::compile(state, &compiler()?),
            Language::Hlsl | Language::Slang => return hlsl::compile(state, &compiler()?),
            Language::Other(command) => external::compile(state, command, &compiler()?)?,
        };
        if *request.options == InputOptions::default() {
            return Ok(Output {
                words,
                summary: None,
                interface: None,
                listing: Vec::new(),
                source_info: Vec::new(),
            });
        }
        let mut module = Module::read_words(request.name, &words)?;
        symbols::mark_listed(&mut module, request)?;
        symbols::finish(module, None, request)
    }
}

/// Whether a discovered file is only there to be included: a `.glsl` file without `#version`.
pub(crate) fn is_header(name: &str, language: &Language, source: &[u8]) -> bool {
    *language == Language::Glsl
        && language::stage_of_name(name).is_none()
        && glsl::is_header(&with_line_feeds(&decode(source)))
}

/// Whether a discovered file is a WESL, HLSL or Slang module with no entry point. Such a file is not
/// compiled by itself unless a prototype needs it.
pub(crate) fn is_module(name: &str, language: &Language, source: &[u8]) -> bool {
    match language {
        #[cfg(feature = "wgsl")]
        Language::Wgsl => wgsl::is_module(name, &decode(source)),
        Language::Hlsl | Language::Slang => {
            language::stage_of_name(name).is_none() && hlsl::is_library(&decode(source))
        }
        _ => false,
    }
}

/// The functions that such a module may export.
pub(crate) fn functions_of(language: &Language, source: &[u8]) -> Vec<String> {
    match language {
        #[cfg(feature = "wgsl")]
        Language::Wgsl => wgsl::defined_functions(&decode(source)),
        Language::Hlsl | Language::Slang => hlsl::defined_functions(&decode(source)),
        _ => Vec::new(),
    }
}

fn assemble(request: &Request) -> Result<Vec<u32>> {
    let text = decode(request.source);
    // Text that states no version is of the target's, unless it uses what SPIR-V 1.4 removed.
    let is_old = text::has_word(&text, "BufferBlock");
    let newest = if is_old { Version::V1_3 } else { Version::V1_6 };
    let version = request.target.compile_version().min(newest);
    text::assemble(request.name, &text, text::Assembly::module(version))
}

fn no_wgsl() -> Diagnostic {
    let message = "this build of spirv-link-build cannot compile WGSL";
    Diagnostic::new(ErrorKind::Config, message).help("enable its feature `wgsl`")
}

fn queued() -> Error {
    fault("the compiler has yet to run").into()
}

fn fault(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(ErrorKind::Compile, message)
}

/// What the lexers of GLSL and WGSL read: naga numbers lines by LF alone, and a NUL would end the
/// text for glslang, and in debug information.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') && !text.contains('\0') {
        return text.into();
    }
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n");
    text.replace('\r', "\n").replace('\0', "\u{FFFD}").into()
}
