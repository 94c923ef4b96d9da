//! Which compiler reads a file, and for which stage.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::{Diagnostic, ErrorKind, Stage};

/// A `[compiler.*]` table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CompilerCommand {
    pub(crate) name: String,
    /// Without the leading dot.
    pub(crate) extensions: Vec<String>,
    /// The program, then its arguments.
    pub(crate) command: Vec<String>,
    /// What goes before each `NAME=VALUE`; `-D` unless the table says otherwise. Empty passes none.
    pub(crate) define_flag: String,
    /// What goes before each include folder; `-I` unless the table says otherwise. Empty passes none.
    pub(crate) include_flag: String,
    /// Where the command runs: the manifest's folder.
    pub(crate) directory: PathBuf,
}

/// How a file becomes SPIR-V.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Binary,
    Assembly,
    Wgsl,
    Glsl,
    Hlsl,
    Slang,
    Other(Arc<CompilerCommand>),
}

impl Language {
    /// By extension, in any case. A command in `commands` wins over a built-in language.
    pub(crate) fn of_path(path: &Path, commands: &[Arc<CompilerCommand>]) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let claims = commands.iter().flat_map(|command| {
            let matches = command.extensions.iter().filter(|extension| {
                let stem = name.strip_suffix(&extension.to_ascii_lowercase());
                stem.is_some_and(|stem| stem.ends_with('.'))
            });
            matches.map(move |extension| (extension.len(), command))
        });
        if let Some((_, command)) = claims.max_by_key(|&(length, _)| length) {
            return Some(Self::Other(command.clone()));
        }
        match name.rsplit_once('.')?.1 {
            "spv" => Some(Self::Binary),
            "spvasm" => Some(Self::Assembly),
            "wgsl" | "wesl" => Some(Self::Wgsl),
            "glsl" => Some(Self::Glsl),
            "hlsl" => Some(Self::Hlsl),
            "slang" => Some(Self::Slang),
            extension => stage_of_extension(extension).map(|_| Self::Glsl),
        }
    }

    /// Trees hold such files for other tools too, so one gives way to a file of any other language.
    pub(crate) fn is_hlsl_or_slang(&self) -> bool {
        matches!(self, Self::Hlsl | Self::Slang)
    }

    /// Whether defines, include folders and the target can change the result.
    pub(crate) fn is_source(&self) -> bool {
        !matches!(self, Self::Binary | Self::Assembly)
    }
}

/// Each stage's file extension, and its name in `#pragma shader_stage`.
const STAGES: [(Stage, &str, &str); 14] = [
    (Stage::Vertex, "vert", "vertex"),
    (Stage::TessellationControl, "tesc", "tesscontrol"),
    (Stage::TessellationEvaluation, "tese", "tesseval"),
    (Stage::Geometry, "geom", "geometry"),
    (Stage::Task, "task", "task"),
    (Stage::Mesh, "mesh", "mesh"),
    (Stage::Fragment, "frag", "fragment"),
    (Stage::Compute, "comp", "compute"),
    (Stage::RayGeneration, "rgen", "raygen"),
    (Stage::Intersection, "rint", "intersect"),
    (Stage::AnyHit, "rahit", "anyhit"),
    (Stage::ClosestHit, "rchit", "closest"),
    (Stage::Miss, "rmiss", "miss"),
    (Stage::Callable, "rcall", "callable"),
];

pub(crate) fn stage_of_extension(extension: &str) -> Option<Stage> {
    let mut rows = STAGES.iter();
    rows.find(|row| row.1.eq_ignore_ascii_case(extension))
        .map(|row| row.0)
}

pub(super) fn extension_of_stage(stage: Stage) -> Option<&'static str> {
    STAGES.iter().find(|row| row.0 == stage).map(|row| row.1)
}

/// The stage in `x.comp` or `x.comp.glsl`.
pub(super) fn stage_of_name(name: &str) -> Option<Stage> {
    let file = name.rsplit('/').next()?;
    let (_, extensions) = file.split_once('.')?;
    extensions.rsplit('.').take(2).find_map(stage_of_extension)
}

/// Reads `stage` in the manifest, or `#pragma shader_stage`: `fragment` and `frag` alike.
pub(crate) fn parse_stage(word: &str) -> Result<Stage, Diagnostic> {
    let plain = word.replace(['-', '_'], "");
    let found = STAGES.iter().find(|&&(stage, extension, pragma)| {
        [extension, pragma, &stage.name().replace('-', "")].contains(&plain.as_str())
    });
    found.map(|row| row.0).ok_or_else(|| {
        let names = STAGES.map(|row| row.0.name());
        Diagnostic::new(ErrorKind::Config, format!("unknown stage `{word}`"))
            .note(format!("the stages are {}", names.join(", ")))
            .suggest(word, names)
    })
}
