//! Makes outputs of discovered files: those with entry points, and the libraries that they need.

use std::path::Path;
use std::sync::Arc;

use super::{ActionId, CompileAction, Discovery, LinkInput, LoadedFile, OutputPlan};
use crate::analysis::Summary;
use crate::base::{Error, Location, Map, Result, Set, StageCheck, nearest};
use crate::compile::stage_of_extension;
use crate::project::config;

/// What each compiled file offers and needs.
pub(crate) struct ExportIndex<'a> {
    /// By action, of those that were planned.
    sources: Vec<Arc<LoadedFile>>,
    discovery: &'a Discovery,
    symbols: Map<ActionId, Summary>,
    /// The discovered files that have entry points.
    shaders: Set<ActionId>,
    /// The libraries that supply only what no other file does.
    reserves: Set<ActionId>,
    /// The libraries that export each name.
    exporters: Map<String, Vec<ActionId>>,
}

impl<'a> ExportIndex<'a> {
    pub(crate) fn new(actions: &[CompileAction], discovery: &'a Discovery) -> Self {
        Self {
            sources: actions.iter().map(|it| it.source.clone()).collect(),
            discovery,
            shaders: Set::new(),
            reserves: discovery
                .reserves
                .iter()
                .chain(&discovery.modules)
                .copied()
                .collect(),
            symbols: Map::new(),
            exporters: Map::new(),
        }
    }

    /// Notes what a file offers and needs, without offering it to others.
    pub(crate) fn describe(&mut self, id: ActionId, symbols: Summary) {
        self.symbols.insert(id, symbols);
    }

    /// Enters a discovered file that has been described. Add the reserves last.
    pub(crate) fn add(&mut self, id: ActionId) {
        let is_reserve = |id: &ActionId| self.reserves.contains(id);
        match self.symbols.get(&id) {
            Some(symbols) if !symbols.has_entry_points => {
                for name in &symbols.exports {
                    let exporters = self.exporters.entry(name.clone()).or_default();
                    if !is_reserve(&id) || exporters.first().is_none_or(is_reserve) {
                        exporters.push(id);
                    }
                }
            }
            Some(_) if !is_reserve(&id) => drop(self.shaders.insert(id)),
            _ => {}
        }
    }

    pub(crate) fn has_entry_points(&self, id: ActionId) -> bool {
        self.symbols.get(&id).is_some_and(|it| it.has_entry_points)
    }

    pub(crate) fn is_described(&self, id: ActionId) -> bool {
        self.symbols.contains_key(&id)
    }

    /// The imports that have no library to come from.
    pub(crate) fn lacking(&self) -> Set<&String> {
        let imports = self.symbols.values().flat_map(Summary::import_names);
        imports
            .filter(|&name| !self.exporters.contains_key(name))
            .collect()
    }

    /// One output for each path without its extension, unless one of its files has `failed`. They
    /// have no libraries yet.
    pub(crate) fn outputs(&self, root: &Path, failed: &[ActionId]) -> Result<Vec<OutputPlan>> {
        let mut groups: Map<String, (String, Vec<ActionId>)> = Map::new();
        let mut faults = Vec::new();
        let stem_of = |id: &ActionId| {
            let path = &self.sources[id.0].path;
            stem(path.strip_prefix(root).unwrap_or(path))
        };
        let incomplete = Set::from_iter(failed.iter().map(stem_of));
        for &id in &self.shaders {
            let (source, stem) = (&self.sources[id.0], stem_of(&id));
            if incomplete.contains(&stem) {
                continue;
            }
            let group = groups.entry(file_key(&output_name(&stem)));
            let (first_stem, group) = group.or_insert_with(|| (stem.clone(), Vec::new()));
            if *first_stem == stem {
                group.push(id);
            } else {
                let (other, name) = (&self.sources[group[0].0].name, output_name(&stem));
                let message = format!("two shaders would both be the output `{name}`");
                let fault = config(message)
                    .at(Location::file(&*source.name))
                    .note(format!("the other is {other}"));
                faults.push(fault.help("rename one, or name the outputs in `[link.*]` tables"));
            }
        }
        Error::check(faults)?;
        let folder = |id: &ActionId| self.sources[id.0].path.parent();
        let middles = Vec::from_iter(
            self.shaders
                .iter()
                .filter(|it| self.symbols[it].has_middle_stage),
        );
        let outputs = groups.into_values().map(|(stem, group)| {
            let mut options = self.discovery.options.clone();
            // Grouping by name is a guess: such a stage nearby may belong between this group's.
            let is_nearby = |id| folder(id) == folder(&group[0]) && !group.contains(id);
            if middles.iter().copied().any(is_nearby) {
                options.stage_check = StageCheck::Warn;
            }
            let members = group.iter().map(|&id| LinkInput::new(id, None)).collect();
            OutputPlan {
                name: output_name(&stem),
                family: None,
                members,
                options,
                optimize: self.discovery.optimize,
            }
        });
        Ok(outputs.collect())
    }

    /// Adds the libraries that the prototypes of `output` reach, in the order of their paths. With
    /// `trusts_own`, it gets none for a name that one of its own files exports.
    pub(crate) fn add_libraries(&self, output: &mut OutputPlan, trusts_own: bool) {
        let mut pending = Vec::from_iter(
            output
                .members
                .iter()
                .filter_map(|it| self.symbols.get(&it.action)),
        );
        let own = Set::from_iter(pending.iter().flat_map(|it| &it.exports));
        let mut libraries = Set::new();
        while let Some(symbols) = pending.pop() {
            for name in symbols.import_names() {
                // Every exporter of a name comes along: the linker tells overloads from duplicates.
                let exporters = self.exporters.get(name).into_iter().flatten();
                let wanted = exporters
                    .filter(|id| !own.contains(name) || !trusts_own && !self.reserves.contains(id));
                pending.extend(
                    wanted
                        .filter(|&&id| libraries.insert(id))
                        .map(|id| &self.symbols[id]),
                );
            }
        }
        let members = Set::from_iter(output.members.iter().map(|it| it.action));
        let inputs = libraries
            .into_iter()
            .map(|id| self.discovery.input_for(id, &output.options));
        output
            .members
            .extend(inputs.filter(|it| !members.contains(&it.action)));
    }

    /// `output` with the libraries that its missing imports may have meant, for the linker to
    /// suggest. `None` if there are none.
    pub(crate) fn with_near_misses(&self, output: &OutputPlan) -> Option<OutputPlan> {
        let members: Set<ActionId> = output.members.iter().map(|it| it.action).collect();
        let imports = members
            .iter()
            .filter_map(|id| self.symbols.get(id))
            .flat_map(Summary::import_names);
        let missing = imports.filter(|name| !self.exporters.contains_key(*name));
        let near = missing.filter_map(|name| nearest(name, self.exporters.keys().map(|it| &**it)));
        let near: Set<ActionId> = near.map(|name| self.exporters[name][0]).collect();
        let mut wider = output.clone();
        let added = near
            .difference(&members)
            .map(|&id| self.discovery.input_for(id, &output.options));
        wider.members.extend(added);
        (wider.members.len() > output.members.len()).then_some(wider)
    }
}

/// `post/blur` for `post/blur.frag`, and for `post/blur.frag.glsl` and `post/blur.frag.spv`.
fn stem(relative: &Path) -> String {
    let mut stem = relative.with_extension("");
    let extension = stem.extension().and_then(|extension| extension.to_str());
    if extension.and_then(stage_of_extension).is_some() {
        stem.set_extension("");
    }
    stem.to_string_lossy().into_owned()
}

fn output_name(stem: &str) -> String {
    stem.replace(|c: char| c.is_control() || matches!(c, '/' | '\\'), "_")
}

/// The [`file_key`] of the output that the file at `path` would go into.
pub(super) fn key_of_output(path: &Path, root: &Path) -> String {
    file_key(&output_name(&stem(path.strip_prefix(root).unwrap_or(path))))
}

/// Equal for two outputs that would be written to one file.
pub(crate) fn file_key(name: &str) -> String {
    if cfg!(any(windows, target_os = "macos")) {
        name.to_lowercase()
    } else {
        name.into()
    }
}
