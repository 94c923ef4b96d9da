//! Finds every shader under the root, and plans a compilation of each.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::compilations::{CompilationId, CompileSettings, SelectedFile, Selection};
use super::outputs::{OutputOptions, OutputPlan};
use super::planner::Planner;
use crate::base::{DebugInfo, Result, Set, Target};
use crate::compile::{self, FileRole, InputOptions, Language, Surroundings};
use crate::host::{paths, walk};
use crate::project::manifest::{Flags, Optimize, Settings};
use crate::project::package::Package;

/// The files that were found. Which outputs they make is known only once they are compiled.
pub(crate) struct Discovery {
    pub options: OutputOptions,
    pub optimize: Optimize,
    pub files: Vec<DiscoveredFile>,
    /// Each file's compilation for every other pair of target and `debug-info` that a table has.
    for_other_targets: HashMap<(CompilationId, Target, DebugInfo), CompilationId>,
}

pub(crate) struct DiscoveredFile {
    pub compilation: CompilationId,
    pub role: FileRole,
    /// Whether a table lists it too. It then makes no output of its own.
    pub is_listed: bool,
}

impl DiscoveredFile {
    /// Whether it is compiled even if no output asks for it.
    pub fn is_always_compiled(&self) -> bool {
        self.role == FileRole::Standalone && !self.is_listed
    }
}

impl Discovery {
    /// The compilation of a discovered library that suits an output with `options`.
    pub fn compiled_for(&self, library: CompilationId, options: &OutputOptions) -> CompilationId {
        let key = (library, options.target, options.debug_info);
        *self.for_other_targets.get(&key).unwrap_or(&library)
    }
}

pub(super) fn discover(
    planner: &mut Planner,
    project: &Package,
    listed: &[OutputPlan],
) -> Result<Discovery> {
    planner.check_root(project)?;
    let options = planner.output_options(project, &Settings::default(), Flags::default());
    let common = planner.project_settings(project);
    let settings_for = |(target, debug_info)| {
        CompileSettings {
            target,
            debug_info,
            ..common.clone()
        }
        .shared()
    };
    let own = (options.target, options.debug_info);
    let (settings, mut seen) = (settings_for(own), HashSet::from([own]));
    let others = listed
        .iter()
        .map(|it| (it.options.target, it.options.debug_info));
    let others = Vec::from_iter(others.filter(|&it| seen.insert(it)).map(settings_for));

    let in_tables = Set::from_iter(planner.compilations.iter().map(|it| it.source.name.clone()));
    let (mut files, mut for_other_targets) = (Vec::new(), HashMap::new());
    for (file, role) in files_with_roles(planner, project, &settings)? {
        let compilation = planner.compilations.add(&file, &settings);
        for other in &others {
            let key = (compilation, other.target, other.debug_info);
            for_other_targets.insert(key, planner.compilations.add(&file, other));
        }
        let found = DiscoveredFile {
            compilation,
            role,
            is_listed: in_tables.contains(&file.source.name),
        };
        if found.is_always_compiled() {
            planner.compilations.select(compilation, Selection::Matched);
        }
        files.push(found);
    }
    Ok(Discovery {
        optimize: planner.optimize(project, &Settings::default()),
        options,
        files,
        for_other_targets,
    })
}

/// Plans a compilation of each file below the root that is no header.
pub(super) fn modules(planner: &mut Planner, project: &Package) -> Result<Vec<CompilationId>> {
    let settings = planner.project_settings(project).shared();
    let files = files_with_roles(planner, project, &settings)?.into_iter();
    let modules = files.filter(|it| it.1 != FileRole::Header);
    Ok(modules
        .map(|it| planner.compilations.add(&it.0, &settings))
        .collect())
}

fn files_with_roles(
    planner: &mut Planner,
    project: &Package,
    settings: &CompileSettings,
) -> Result<Vec<(SelectedFile, FileRole)>> {
    let around = Surroundings {
        defines: &settings.defines,
        include_dirs: &settings.include_dirs,
        package: &project.modules,
    };
    let (found, observed) = (shader_files(planner, project)?, planner.observed);
    let includes = found.iter().filter_map(|it| {
        let included = compile::included_by(&it.language, source_of(it), &around, observed);
        (!included.is_empty()).then(|| (paths::absolute(&it.source.path), included))
    });
    let included = headers(includes.collect());
    Ok(Vec::from_iter(found.into_iter().map(|file| {
        let role =
            match !included.is_empty() && included.contains(&paths::absolute(&file.source.path)) {
                true => FileRole::Header,
                false => compile::role_of(&file.language, source_of(&file), &around, observed),
            };
        (file, role)
    })))
}

/// Finds the files that are only included. `includes` lists what each file includes.
///
/// Files that include each other are not headers unless another file includes them, since one of them is the shader.
fn headers(mut includes: HashMap<PathBuf, Vec<PathBuf>>) -> HashSet<PathBuf> {
    let included = HashSet::<_>::from_iter(includes.values().flatten());
    let outermost = includes.keys().filter(|it| !included.contains(it));
    let (mut pending, mut headers) = (Vec::from_iter(outermost.cloned()), HashSet::new());
    while let Some(file) = pending.pop() {
        for header in includes.remove(&file).unwrap_or_default() {
            headers.insert(header.clone());
            pending.push(header);
        }
    }
    headers
}

fn source_of(file: &SelectedFile) -> (&Path, &str, &[u8]) {
    (&file.source.path, &file.source.name, &file.source.bytes)
}

fn shader_files(planner: &mut Planner, project: &Package) -> Result<Vec<SelectedFile>> {
    let (root, manifest) = (&project.root, &project.manifest);
    let extensions = compile::extensions(&manifest.compilers);
    let files = walk::list(root, usize::MAX, &extensions, planner.out, planner.observed)?;
    let exists = |name: String| files.binary_search_by(|it| it.relative.cmp(&name)).is_ok();
    let of_packages = planner.packages.folders_below_root(planner.observed);
    let mut shaders = Vec::new();
    for file in &files {
        let is_left_out = compile::source_of_derived(&file.relative).is_some_and(exists)
            || manifest.settings.exclude.cover(&file.path, root)
            || project.wesl.exclude.cover(&file.path, &project.folder)
            || of_packages.iter().any(|it| file.path.starts_with(it));
        let language = Language::of_path(&file.path, &manifest.compilers);
        let Some(language) = language.filter(|_| !is_left_out) else {
            continue;
        };
        match planner.read(&file.path) {
            Ok(source) => shaders.push(SelectedFile {
                source,
                language,
                options: InputOptions::default(),
                selection: Selection::OnDemand,
            }),
            Err(cause) => planner.faults.push(planner.unreadable(&file.path, &cause)),
        }
    }
    Ok(shaders)
}
