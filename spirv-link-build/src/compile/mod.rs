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
    CompileState, Compiler, Declarations, FileRole, Frontend, ImportStyle, LanguageTable, Support,
};
pub(crate) use glsl::module_header;
pub(crate) use interface::Interface;
pub(crate) use interface::describe::describe_binary;
pub(crate) use language::{
    CompilerCommand, Language, extensions, module_name, parse_stage, source_of_derived,
    without_extensions,
};
pub(crate) use modules::{ModuleFile, ModulePackage, Modules};
pub(crate) use request::{
    CompilerOptions, Define, Dependency, IncludeDir, InputOptions, LanguageTables, Output, Request,
    Stop,
};

use std::path::Path;

use crate::base::TextFile;
use crate::host::{Aspect, Observations};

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

/// The table of the manifest that is called `name`, if a language has one.
pub(crate) fn language_table(name: &str) -> Option<&'static LanguageTable> {
    hlsl::TABLES.iter().find(|it| it.name == name)
}

/// What a file's headers and macros depend on.
pub(crate) struct Surroundings<'a> {
    pub defines: &'a [(String, Define)],
    pub include_dirs: &'a [IncludeDir],
    pub root: &'a IncludeDir,
}

/// Tells how discovery is to treat a file. The result is never [`FileRole::Unclear`].
pub(crate) fn role_of(
    language: &Language,
    (path, name, source): (&Path, &str, &[u8]),
    around: &Surroundings,
    observed: &Observations,
) -> FileRole {
    let frontend = language.frontend();
    let role = frontend.role(name, source);
    if role != FileRole::Unclear {
        return role;
    }
    let file = headers::SourceFile {
        path: path.into(),
        name: name.into(),
        bytes: source.into(),
    };
    let mut headers = headers::Headers::new(around.include_dirs);
    headers.search_also(around.root);
    let is_shader = frontend.has_entry_point(file, around.defines, &mut headers);
    for header in headers.dependencies {
        observed.note(Aspect::File, &header.path, header.hash);
    }
    if is_shader {
        FileRole::Standalone
    } else {
        FileRole::Library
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
