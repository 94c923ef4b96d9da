//! Makes an action of every shader under the root.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::Path;

use super::grouping::{file_key, key_of_output};
use super::{
    ActionId, Actions, BuildPlanner, CompileAction, CompileSettings, LinkInput, OutputOptions,
    OutputPlan, SelectedFile, Selection,
};
use crate::base::{Diagnostic, Error, Map, Result, Set, Target};
use crate::compile::{self, InputOptions, Language};
use crate::project::config;
use crate::project::crates::Package;
use crate::project::manifest::{Flags, Optimize, Settings};

/// What was found. Its outputs are known only after compiling: see [`ExportIndex`](super::ExportIndex).
pub(crate) struct Discovery {
    pub(crate) options: OutputOptions,
    pub(super) optimize: Optimize,
    pub(crate) files: Vec<ActionId>,
    /// The files that supply only what no other does, and make no output.
    pub(crate) reserves: Vec<ActionId>,
    /// Reserves too, of which only those are compiled that define a missing function.
    pub(crate) modules: Vec<ActionId>,
    /// The same file's action for each other target and `debug-info` that a table has.
    twins: HashMap<(ActionId, Target, bool), ActionId>,
}

impl Discovery {
    /// Makes reserves of the modules that no output needs by itself. That takes reading them, which an idle build is spared.
    pub(crate) fn set_aside_modules(&mut self, actions: &mut Actions) {
        let is_module = |id: &mut ActionId| {
            let CompileAction {
                source, language, ..
            } = &actions[id.0];
            compile::is_module(&source.name, language, &source.bytes)
        };
        self.modules = self.files.extract_if(.., is_module).collect();
        self.modules.iter().for_each(|&id| actions.set_aside(id));
    }

    /// Leaves out each HLSL or Slang shader whose output a table or another language's file may make,
    /// and those that lack a compiler unless there is nothing else. Returns warnings.
    pub(crate) fn pass_over_rivals(
        &mut self,
        actions: &mut Actions,
        listed: &[OutputPlan],
        root: &Path,
        missing: &dyn Fn(&Language) -> Option<Error>,
    ) -> Vec<Diagnostic> {
        let (late, others): (Vec<ActionId>, Vec<_>) = self
            .files
            .iter()
            .partition(|id| actions[id.0].language.is_hlsl_or_slang());
        if late.is_empty() {
            return Vec::new();
        }
        let key = |path: &Path| key_of_output(path, root);
        let others = others
            .iter()
            .map(|id| &actions[id.0].source)
            .map(|it| (key(&it.path), it.name.clone()));
        let tables = listed
            .iter()
            .map(|it| (file_key(&it.name), format!("`[link.{}]`", it.table())));
        let owners = Map::<_, _>::from_iter(others.chain(tables));
        // The first of each cause stands for all.
        let (mut warnings, mut passed) = (Map::new(), Set::new());
        for id in late {
            let CompileAction {
                source, language, ..
            } = &actions[id.0];
            let compiled = [source.path.as_os_str(), ".spv".as_ref()].join(OsStr::new(""));
            let keys = [key(&source.path), key(compiled.as_ref())];
            let (cause, warning) =
                match (keys.iter().find_map(|it| owners.get(it)), missing(language)) {
                    (Some(owner), _) => (
                        None,
                        config(format!(
                            "{} is not built, since {owner} makes its output",
                            source.name
                        ))
                        .help("remove or rename one, or `exclude` it"),
                    ),
                    (None, Some(mut error)) if !owners.is_empty() => {
                        let mut fault = error.diagnostics.remove(0);
                        let cause = fault.message.clone();
                        fault.message = format!("{} is not built: {cause}", source.name);
                        (Some(cause), fault)
                    }
                    _ => continue,
                };
            warnings.entry(cause).or_insert((warning, 0)).1 += 1;
            passed.insert(id);
            actions.set_aside(id);
        }
        self.files.retain(|id| !passed.contains(id));
        let counted = |(warning, count): (Diagnostic, usize)| match count {
            1 => warning,
            _ => warning.note(format!("the same holds for {} more", count - 1)),
        };
        warnings.into_values().map(counted).collect()
    }

    /// A discovered library, compiled as the output with `options` needs it.
    pub(super) fn input_for(&self, library: ActionId, options: &OutputOptions) -> LinkInput {
        let twin = self
            .twins
            .get(&(library, options.target, options.debug_info));
        LinkInput::new(*twin.unwrap_or(&library), None)
    }
}

impl BuildPlanner<'_> {
    pub(super) fn discover(
        &mut self,
        project: &Package,
        listed: &[OutputPlan],
    ) -> Result<Discovery> {
        self.check_root(project)?;
        let options = self.output_options(project, &Settings::default(), Flags::default());
        let include_dirs = self.include_dirs(project, &project.manifest.settings);
        let mut defines = project.manifest.settings.defines.clone();
        defines.extend(self.overrides.defines.clone());
        let key = |it: &OutputOptions| (it.target, it.debug_info);
        let settings_for = |options| {
            CompileSettings::new(
                &project.modules,
                (defines.clone(), Default::default()),
                Default::default(),
                include_dirs.clone(),
                key(options),
            )
        };
        let (settings, mut seen) = (settings_for(&options), HashSet::from([key(&options)]));
        let others = listed
            .iter()
            .map(|it| &it.options)
            .filter(|it| seen.insert(key(it)));
        let others = Vec::from_iter(others.map(settings_for));
        let taken = Set::<_>::from_iter(self.actions.iter().map(|it| it.source.name.clone()));
        let mut found = Discovery {
            options: options.clone(),
            optimize: self.optimize(project, &Settings::default()),
            files: Vec::new(),
            reserves: Vec::new(),
            modules: Vec::new(),
            twins: HashMap::new(),
        };
        for mut file in self.shaders(project)? {
            if taken.contains(&file.source.name) {
                file.selection = Selection::Reserve;
            }
            let id = self.actions.add(&file, &settings);
            match std::mem::replace(&mut file.selection, Selection::Reserve) {
                Selection::Reserve => found.reserves.push(id),
                _ => found.files.push(id),
            }
            for other in &others {
                found.twins.insert(
                    (id, other.target, other.debug_info),
                    self.actions.add(&file, other),
                );
            }
        }
        Ok(found)
    }

    fn shaders(&mut self, project: &Package) -> Result<Vec<SelectedFile>> {
        let files = self
            .walker
            .list(&project.root, usize::MAX, self.consulted)?;
        let language_of = |path: &Path| Language::of_path(path, &project.manifest.compilers);
        let is_shader = |name: &str| {
            let listed = files.binary_search_by(|it| it.relative.as_str().cmp(name));
            listed.is_ok() && language_of(name.as_ref()).is_some_and(|it| !it.is_hlsl_or_slang())
        };
        let wesl_stems = Set::<_>::from_iter(
            files
                .iter()
                .filter_map(|it| it.relative.strip_suffix(".wesl")),
        );
        let mut shaders = Vec::new();
        for file in files.iter() {
            // `a.frag.spv` beside `a.frag`, or `a.wgsl` beside `a.wesl`, is what an earlier tool made of it.
            let is_derived = file.relative.strip_suffix(".spv").is_some_and(is_shader)
                || file
                    .relative
                    .strip_suffix(".wgsl")
                    .is_some_and(|stem| !wesl_stems.is_empty() && wesl_stems.contains(stem));
            let is_excluded = project
                .manifest
                .settings
                .exclude
                .cover(&file.path, &project.root);
            let Some(language) = language_of(&file.path).filter(|_| !is_derived && !is_excluded)
            else {
                continue;
            };
            match self.read(&file.path) {
                Ok(source) => {
                    let selection = match compile::is_header(&source.name, &language, &source.bytes)
                    {
                        true => Selection::Reserve,
                        false => Selection::Matched,
                    };
                    shaders.push(SelectedFile {
                        source,
                        language,
                        options: InputOptions::default(),
                        selection,
                    });
                }
                Err(cause) => self.faults.push(self.unreadable(&file.path, &cause)),
            }
        }
        Ok(shaders)
    }
}
