//! What the name of a file tells: its language, its stage, and its rank among files of one name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::{Diagnostic, Stage};
use crate::host::paths::has_extension;

/// A `[compiler.*]` table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CompilerCommand {
    pub name: String,
    /// These have no leading dot.
    pub extensions: Vec<String>,
    /// The program, then its arguments.
    pub command: Vec<String>,
    /// The flag before each `NAME=VALUE`, by default `-D`. If it is empty, no defines are passed.
    pub define_flag: String,
    /// The flag before each include folder, by default `-I`. If it is empty, no folders are passed.
    pub include_flag: String,
    /// Where the command runs: the manifest's folder.
    pub directory: PathBuf,
}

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

/// Which of several files with one name is the module of that name. The first rank wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FileRank {
    /// A `.wgsl` file beside a `.wesl` file is what WESL's own tools made of it.
    Wesl,
    Source,
    /// A binary beside a source is what another tool made of it.
    Binary,
}

/// Only in files with this extension is an unmarked item not public.
pub(crate) const WESL_EXTENSION: &str = "wesl";

/// The extensions of the built-in languages. Those of [`STAGES`] mean GLSL too.
const EXTENSIONS: [(&str, Language, FileRank); 7] = [
    (WESL_EXTENSION, Language::Wgsl, FileRank::Wesl),
    ("wgsl", Language::Wgsl, FileRank::Source),
    ("glsl", Language::Glsl, FileRank::Source),
    ("slang", Language::Slang, FileRank::Source),
    ("hlsl", Language::Hlsl, FileRank::Source),
    ("spv", Language::Binary, FileRank::Binary),
    ("spvasm", Language::Assembly, FileRank::Binary),
];

impl Language {
    /// Goes by the extension, in any letter case. One of `commands` wins over a built-in language.
    pub fn of_path(path: &Path, commands: &[Arc<CompilerCommand>]) -> Option<Self> {
        Some(classify(&path.file_name()?.to_string_lossy(), commands)?.0)
    }
}

fn classify(name: &str, commands: &[Arc<CompilerCommand>]) -> Option<(Language, FileRank)> {
    let claims = commands.iter().flat_map(|command| {
        let matches = command
            .extensions
            .iter()
            .filter(|it| has_extension(name, it));
        matches.map(move |extension| (extension.len(), command))
    });
    if let Some((_, command)) = claims.max_by_key(|&(length, _)| length) {
        return Some((Language::Other(command.clone()), FileRank::Source));
    }
    match EXTENSIONS
        .into_iter()
        .find(|row| has_extension(name, row.0))
    {
        Some((_, language, rank)) => Some((language, rank)),
        None => {
            stage_of_extension(name.rsplit_once('.')?.1).map(|_| (Language::Glsl, FileRank::Source))
        }
    }
}

/// The extensions of all files that [`Language::of_path`] knows.
pub(crate) fn extensions(commands: &[Arc<CompilerCommand>]) -> Vec<String> {
    let built_in = EXTENSIONS
        .map(|row| row.0)
        .into_iter()
        .chain(STAGES.map(|row| row.1));
    let claimed = commands.iter().flat_map(|it| it.extensions.clone());
    built_in.map(String::from).chain(claimed).collect()
}

/// Gives `post/blur` for `post/blur.frag`, `post/blur.frag.glsl` and `post/blur.frag.spv`.
pub(crate) fn without_extensions(name: &str) -> &str {
    let stem = name.rsplit_once('.').map_or(name, |it| it.0);
    let with_stage = stem
        .rsplit_once('.')
        .filter(|it| stage_of_extension(it.1).is_some());
    with_stage.map_or(stem, |it| it.0)
}

/// The module that the file `name` can be, with its language and its rank. Within one [`FileRank`],
/// `noise.glsl` comes before `noise.comp.glsl`.
pub(crate) fn module_name<'a>(
    name: &'a str,
    commands: &[Arc<CompilerCommand>],
) -> Option<(&'a str, Language, (FileRank, bool))> {
    let ((stem, extension), (language, rank)) = (name.rsplit_once('.')?, classify(name, commands)?);
    let module = without_extensions(name);
    // A file such as `sky.frag` is a shader, and shares its name with the other stages.
    stage_of_extension(extension)
        .is_none()
        .then_some((module, language, (rank, module != stem)))
}

/// The file that another tool would have generated `name` from: `a.frag` for `a.frag.spv`, and `a.wesl`
/// for `a.wgsl`.
pub(crate) fn source_of_derived(name: &str) -> Option<String> {
    let wesl = || Some(format!("{}.wesl", name.strip_suffix(".wgsl")?));
    name.strip_suffix(".spv").map(String::from).or_else(wesl)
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

fn stage_of_extension(extension: &str) -> Option<Stage> {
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
        Diagnostic::config(format!("unknown stage `{word}`"))
            .note(format!("the stages are {}", names.join(", ")))
            .suggest(word, names)
    })
}
