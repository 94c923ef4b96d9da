//! What a compilation is given, and what it gives back.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::language::{Language, stage_of_name};
use super::modules::{ModulePackage, Modules};
use crate::analysis::Summary;
use crate::base::{DebugInfo, Diagnostic, Error, Map, Stage, Target};
use crate::host::{Digest, digest_of};

/// The value of one entry of `defines`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Define {
    Bool(bool),
    /// A number or an expression, as source code spells it. A float keeps its point.
    Text(String),
    /// The 0 of an axis that has only 0 and 1. Unlike any other number, it turns `#ifdef` off.
    Zero,
    /// One name of an axis of names, such as `QUALITY_HIGH`. It is true where the axis has that name.
    Choice {
        axis: String,
        position: usize,
        is_chosen: bool,
    },
    /// An axis with too many names to define a `Choice` for each. No compiler gets this value.
    LongAxis {
        chosen: usize,
        features: Arc<Features>,
    },
}

/// The names of a [`Define::LongAxis`].
#[derive(Debug)]
pub(crate) struct Features {
    /// The position on the axis of each feature's name.
    pub(super) positions: Map<String, usize>,
    digest: Digest,
}

impl Features {
    pub fn new(names: impl Iterator<Item = String>) -> Self {
        let positions = Map::from_iter(names.zip(0..));
        Self {
            digest: digest_of(&positions),
            positions,
        }
    }
}

impl PartialEq for Features {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Features {}

impl Hash for Features {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl Define {
    /// Whether it is a truth value or a plain number. Such a value cannot lead to another name, so it
    /// matters only to a file that mentions the define.
    pub fn is_constant(&self) -> bool {
        match self {
            Self::Text(text) => text.parse().is_ok_and(f64::is_finite),
            _ => true,
        }
    }

    /// Its value, if it is `true` or `false`.
    pub(super) fn truth(&self) -> Option<bool> {
        match *self {
            Self::Bool(truth) => Some(truth),
            Self::Choice { is_chosen, .. } => Some(is_chosen),
            Self::Text(_) | Self::Zero | Self::LongAxis { .. } => None,
        }
    }

    /// Whether `#ifdef` is to take it for undefined.
    pub(super) fn is_off(&self) -> bool {
        *self == Self::Zero || self.truth() == Some(false)
    }

    /// Spells a truth value as 0 or 1, for a compiler whose `#if` does not know `true`.
    pub(super) fn as_number(&self) -> String {
        let number = self.truth().map(|truth| u8::from(truth).to_string());
        number.unwrap_or_else(|| self.to_string())
    }
}

impl fmt::Display for Define {
    /// Line breaks become spaces, so that the line numbers of the source stay right.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Choice { is_chosen, .. } => write!(f, "{is_chosen}"),
            Self::LongAxis { chosen, .. } => write!(f, "{chosen}"),
            Self::Zero => f.write_str("0"),
            Self::Text(text) => f.write_str(&text.replace(['\n', '\r'], " ")),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct IncludeDir {
    pub path: PathBuf,
    /// The path for messages and debug information. It is relative, and uses `/`.
    pub name: String,
}

/// What a table such as `[slang]` says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CompilerOptions {
    pub compiler: Option<String>,
    pub flags: Vec<String>,
}

/// Such tables, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LanguageTables(pub Map<&'static str, CompilerOptions>);

impl LanguageTables {
    /// The flags of `own` come last, so that they win.
    pub fn with(&self, own: &Self) -> Self {
        let mut all = self.clone();
        for (name, options) in &own.0 {
            let joined = all.0.entry(name).or_default();
            joined.compiler = options.compiler.clone().or(joined.compiler.take());
            joined.flags.extend_from_slice(&options.flags);
        }
        all
    }

    pub fn of(&self, language: &Language) -> &CompilerOptions {
        static NONE: CompilerOptions = CompilerOptions {
            compiler: None,
            flags: Vec::new(),
        };
        let table = language.frontend().table();
        table.and_then(|it| self.0.get(it.name)).unwrap_or(&NONE)
    }
}

/// What an input table says besides its path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct InputOptions {
    pub stage: Option<Stage>,
    pub rename_entry: Vec<(String, String)>,
    pub import: Vec<String>,
    pub export: Vec<String>,
    /// Whether only its constants and structs are wanted, for generated code. No manifest sets this.
    pub only_declarations: bool,
}

impl InputOptions {
    pub(super) fn new_entry_name(&self, old: &str) -> Option<&String> {
        Some(&self.rename_entry.iter().find(|it| it.0 == old)?.1)
    }
}

/// One file to compile. All but `path`, `scratch` and the paths of `include_dirs` shape the result.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub path: &'a Path,
    /// The path for messages and debug information. It is relative, and uses `/`.
    pub name: &'a str,
    pub source: &'a [u8],
    pub options: &'a InputOptions,
    /// What the manifest adds to the compiler's arguments.
    pub flags: &'a [String],
    pub defines: &'a [(String, Define)],
    pub include_dirs: &'a [IncludeDir],
    pub target: Target,
    pub debug_info: DebugInfo,
    /// An existing folder, in which a compiler's temporary folder is made and removed again.
    pub scratch: &'a Path,
    /// The package that `package::` refers to.
    pub package: &'a Arc<ModulePackage>,
    pub modules: &'a dyn Modules,
    /// Whether the interface is wanted even if the file has entry points.
    pub always_describes: bool,
}

impl Request<'_> {
    /// The stage that the options or the file's name give.
    pub(super) fn stage(&self) -> Option<Stage> {
        self.options.stage.or_else(|| stage_of_name(self.name))
    }
}

/// A file, other than the source, on which a result depends.
pub(crate) struct Dependency {
    /// Where possible, this starts with the source's folder or an include folder as the request has it.
    pub path: PathBuf,
    /// Whether it was named by an absolute path, and so stays where it is when the project moves.
    pub is_absolute: bool,
    /// The hash of the bytes that were compiled, or `None` if no header was found at this path.
    pub hash: Option<blake3::Hash>,
    pub bytes: Arc<[u8]>,
}

/// A compiled module, with the facts that would otherwise need a second reading of it.
pub(crate) struct Output {
    pub words: Vec<u32>,
    pub summary: Summary,
    /// The serialised interface, or nothing if the compiler gave none.
    pub interface: Vec<u8>,
    /// The serialised listing of WGSL that is compiled for wgpu, or else nothing.
    pub listing: Vec<u8>,
    /// The serialised facts for generated code, or nothing.
    pub source_info: Vec<u8>,
}

/// Why a compilation has ended without an [`Output`].
pub(crate) enum Stop {
    Failed(Error),
    /// [`Modules`] had no answer yet. The compilation is run again once it has.
    WaitingForImports,
    /// Its text is in the compiler's queue. The compilation is run again after that batch.
    #[cfg_attr(feature = "bundled-glslang", expect(dead_code))]
    WaitingForBatch,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Diagnostic> for Stop {
    fn from(fault: Diagnostic) -> Self {
        Self::Failed(fault.into())
    }
}
