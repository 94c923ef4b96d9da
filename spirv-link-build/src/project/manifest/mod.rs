//! `spirv-link.toml`, as it is written. Nothing here looks at other files.

mod generate;
mod packages;
mod parse;
mod permutations;
mod value;

use std::sync::Arc;

pub(crate) use packages::{PackageEntries, PackageEntry, WeslManifest};
pub(crate) use parse::check_define;
pub(crate) use permutations::defines as axis_defines;
pub(crate) use value::At;

use crate::base::{
    BindPoint, DebugInfo, Diagnostic, Error, Location, Map, OnCollision, Target, TextFile,
};
use crate::compile::{CompilerCommand, Define, InputOptions, LanguageTables};
use crate::emit::{GenerateOptions, Permutations};
use crate::host::walk::Exclusions;

pub(crate) const FILE_NAME: &str = "spirv-link.toml";

pub(crate) type Defines = Map<String, Define>;

/// The default is what a project without a manifest gets.
#[derive(Debug, Default)]
pub(crate) struct Manifest {
    pub file: TextFile,
    pub root: Option<At<String>>,
    /// Without this key, shaders are discovered only if there is no table.
    pub discover: Option<bool>,
    pub settings: Settings,
    /// What `[profile.*]` tables set over `settings`, by [`Profile`].
    pub profiles: [Settings; 2],
    pub tables: Map<String, LinkTable>,
    pub packages: PackageEntries,
    pub compilers: Vec<Arc<CompilerCommand>>,
    pub generate: GenerateOptions,
    /// The files and patterns of `generate.test`.
    pub tested: Vec<At<String>>,
    /// The offset of each define's first mention.
    pub define_offsets: Map<String, usize>,
}

/// What the project sets, and a `[link.*]` table may set again for itself.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub target: Option<Target>,
    pub debug_info: Option<DebugInfo>,
    pub optimize: Option<Optimize>,
    pub include_dirs: Vec<At<String>>,
    pub exclude: Exclusions,
    pub defines: Defines,
    pub fixed_constants: Vec<String>,
    pub language_tables: LanguageTables,
    pub on_collision: Option<OnCollision>,
    pub pins: Map<String, At<BindPoint>>,
    /// Whether `sets` is `"shared"`. A table cannot set this.
    pub shares_sets: Option<bool>,
}

/// What `spirv-opt` is to aim for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Optimize {
    #[default]
    None,
    Size,
    Speed,
}

/// Cargo tells a build script only which of these two its profile descends from.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) enum Profile {
    #[default]
    Dev,
    Release,
}

impl std::str::FromStr for Profile {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "dev" | "debug" => Ok(Self::Dev),
            "release" => Ok(Self::Release),
            _ => {
                let note = "the profiles are `dev` and `release`; any other of Cargo's counts as the one that \
                    it inherits from";
                let fault = Diagnostic::config(format!("unknown profile `{name}`")).note(note);
                Err(fault.suggest(name, ["dev", "release"]).into())
            }
        }
    }
}

/// One `[link.*]` table.
#[derive(Debug, Default)]
pub(crate) struct LinkTable {
    pub offset: usize,
    pub inputs: Vec<Input>,
    pub uses: Vec<At<String>>,
    pub variants: Map<String, At<Defines>>,
    /// Each permutation is one of `variants` too.
    pub permutations: Option<Permutations>,
    pub flags: Flags,
    pub settings: Settings,
}

/// A table's switches for the linker.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Flags {
    pub create_library: bool,
    pub allow_partial_linkage: bool,
    pub allow_pointer_mismatch: bool,
    pub use_highest_version: bool,
    pub verify_ids: bool,
    pub remove_dead_code: bool,
}

impl Default for Flags {
    fn default() -> Self {
        Self {
            create_library: false,
            allow_partial_linkage: false,
            allow_pointer_mismatch: false,
            use_highest_version: true,
            verify_ids: true,
            remove_dead_code: true,
        }
    }
}

/// One entry of `inputs`.
#[derive(Debug, Default)]
pub(crate) struct Input {
    pub pattern: At<String>,
    pub options: InputOptions,
}

impl Manifest {
    pub fn locate(&self, offset: usize) -> Location {
        self.file.locate(offset)
    }

    pub fn fault(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::config(message).at(self.locate(offset))
    }
}

impl LinkTable {
    /// The outputs of the table `name`, each with its variant if it is one.
    pub fn outputs(&self, name: &str) -> Vec<(String, Option<&At<Defines>>)> {
        if self.variants.is_empty() {
            return vec![(name.to_owned(), None)];
        }
        let output = |(variant, defines)| (format!("{name}_{variant}"), Some(defines));
        self.variants.iter().map(output).collect()
    }
}
