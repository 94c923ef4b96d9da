//! Turns one input file into a module with imports and exports.
//!
//! Each language is a folder that implements [`Frontend`]. No other layer asks which language a file is.

mod compiled;
mod debug;
mod debug_positions;
mod external;
mod features;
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

pub(crate) use features::NeededFeatures;
pub(crate) use frontend::{
    CompileState, Compiler, Declarations, FileRole, Frontend, ImportStyle, LanguageTable,
    PausedWork, Support,
};
pub(crate) use glsl::module_header;
pub(crate) use interface::Interface;
pub(crate) use interface::describe::describe_binary;
pub(crate) use interface::for_rust::common_items;
pub(crate) use language::{
    CompilerCommand, Language, WESL_EXTENSION, extensions, module_name, parse_stage,
    source_of_derived, without_extensions,
};
pub(crate) use modules::{ModuleFile, ModulePackage, Modules};
pub(crate) use preprocess::scanned::ScannedFiles;
pub(crate) use request::{
    CompilerOptions, Define, Dependency, Features, IncludeDir, InputOptions, LanguageTables,
    Output, Request, Stop,
};

pub(crate) use wgsl::{callers, push_constants_as_buffer};

use std::path::{Component, Path, PathBuf};

use headers::Headers;

use crate::base::{Diagnostic, TextFile, WgpuVersion};
use crate::host::{Aspect, Observations};

/// The language of the shaders that [`callers`] writes.
pub(crate) const CALLER_LANGUAGE: Language = Language::Wgsl;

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
    pub package: &'a ModulePackage,
}

impl Surroundings<'_> {
    /// Runs `work`, and adds the headers that it looks for to `observed`.
    fn with_headers<T>(&self, observed: &Observations, work: impl FnOnce(&mut Headers) -> T) -> T {
        let mut headers = Headers::new(self.include_dirs, &self.package.given);
        headers.search_also(&self.package.root);
        let result = work(&mut headers);
        for header in headers.found.dependencies {
            observed.note(Aspect::File, &header.path, header.hash);
        }
        result
    }
}

/// The real paths of the files that are not compiled by themselves, since `file` includes them.
pub(crate) fn included_by(
    language: &Language,
    file: (&Path, &str, &[u8]),
    around: &Surroundings,
    observed: &Observations,
) -> Vec<PathBuf> {
    around.with_headers(observed, |headers| {
        language.frontend().included_files(file, headers)
    })
}

/// Refuses a path at which a build script cannot give a file as text.
pub(crate) fn check_given_path(path: &str) -> Result<(), Diagnostic> {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let cause = match Language::of_path(path.as_ref(), &[]) {
        _ if !Path::new(path).components().all(is_plain) => "its path must lie below `root`",
        Some(language) if language.frontend().takes_text() => return Ok(()),
        _ => "its extension must be one of WGSL, WESL or GLSL",
    };
    let message = format!("cannot give the module {path:?} as text: {cause}");
    Err(Diagnostic::config(message))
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
    let is_shader = around.with_headers(observed, |it| {
        frontend.has_entry_point(file, around.defines, it)
    });
    if is_shader {
        FileRole::Standalone
    } else {
        FileRole::Library
    }
}

/// Respells an output's WGSL for an older `version` of wgpu, or says what that lacks.
pub(crate) fn fit_wgsl(text: &str, version: WgpuVersion) -> Result<String, Diagnostic> {
    wgsl::fit(text, version)
}

/// A file of unknown language is read as a GLSL header.
pub(crate) fn declarations(file: &TextFile) -> Declarations {
    let language = Language::of_path(file.name.as_ref(), &[]);
    language
        .unwrap_or(Language::Glsl)
        .frontend()
        .declarations(file)
}
