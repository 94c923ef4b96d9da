//! Turns one input file into a module with imports and exports.
//!
//! Each language is a folder that implements [`Frontend`]. No other layer asks which language a file is.

mod compiled;
mod debug;
mod external;
mod frontend;
#[cfg(fuzzing)]
pub mod fuzzing;
mod glsl;
mod headers;
mod hlsl;
mod interface;
mod language;
mod modules;
mod precompiled;
mod preprocess;
mod request;

mod symbols;
mod text;
mod tool;
#[cfg_attr(not(feature = "wgsl"), path = "wgsl_disabled.rs")]
mod wgsl;

pub(crate) use frontend::{
    CompileState, Compiler, Declarations, FileRole, Frontend, ImportStyle, Support,
};
pub(crate) use glsl::module_header;
pub(crate) use interface::Interface;
pub(crate) use interface::describe::describe_binary;
pub(crate) use language::{
    CompilerCommand, Language, extensions, module_name, parse_stage, source_of_derived,
    without_extensions,
};
pub(crate) use modules::{ModuleFile, ModulePackage, Modules};
pub(crate) use request::{Define, Dependency, IncludeDir, InputOptions, Output, Request, Stop};

use crate::base::TextFile;

impl Language {
    pub fn frontend(&self) -> &dyn Frontend {
        match self {
            Self::Binary => &precompiled::Spirv::Binary,
            Self::Assembly => &precompiled::Spirv::Assembly,
            Self::Wgsl => &wgsl::Wgsl,
            Self::Glsl => &glsl::Glsl,
            Self::Hlsl => &hlsl::Hlsl::Plain,
            Self::Slang => &hlsl::Hlsl::Slang,
            Self::Other(command) => &**command,
        }
    }

    pub fn is_precompiled(&self) -> bool {
        self.frontend().support() == Support::Precompiled
    }

    /// Whether a file of this language takes a module of the language `module` in as text.
    pub fn composes(&self, module: &Self) -> bool {
        self == module && self.frontend().import_style() == ImportStyle::Composed
    }
}

/// A file of unknown language is read as a GLSL header.
pub(crate) fn declarations(file: &TextFile) -> Declarations {
    let language = Language::of_path(file.name.as_ref(), &[]);
    language
        .unwrap_or(Language::Glsl)
        .frontend()
        .declarations(file)
}
