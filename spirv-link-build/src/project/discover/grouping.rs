//! Makes outputs of discovered files: those with entry points, and the libraries that they need.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::{ActionId, CompileAction, LinkInput, OutputOptions, OutputPlan, Selection};
use crate::analysis::Summary;
use crate::base::{Error, Location, Result, StageCheck, nearest};
use crate::compile::stage_of_extension;
use crate::project::config;

/// What each compiled file offers and needs.
pub(crate) struct ExportIndex<'a> {
    actions: &'a [CompileAction],
    symbols: BTreeMap<ActionId, Summary>,
    /// The libraries that export each name.
    exporters: HashMap<String, Vec<ActionId>>,
}

impl<'a> ExportIndex<'a> {
    pub(crate) fn new(actions: &'a [CompileAction]) -> Self {
        Self {
            actions,
            symbols: BTreeMap::new(),
            exporters: HashMap::new(),
        }
    }

    /// Add the likely headers last: they supply only what no other library does.
    pub(crate) fn add(&mut self, id: ActionId, symbols: Summary) {
        let is_likely_header =
            |id: ActionId| self.actions[id.0].selection == Selection::LikelyHeader;
        if !symbols.has_entry_points {
            for name in &symbols.exports {
                let exporters = self.exporters.entry(name.clone()).or_default();
                if !is_likely_header(id) || exporters.first().is_none_or(|&it| is_likely_header(it))
                {
                    exporters.push(id);
                }
            }
        } else if is_likely_header(id) {
            return;
        }
        self.symbols.insert(id, symbols);
    }

    /// Whether some import has no library to come from.
    pub(crate) fn lacks_an_import(&self) -> bool {
        let mut imports = self.symbols.values().flat_map(|symbols| &symbols.imports);
        imports.any(|name| !self.exporters.contains_key(name))
    }

    /// One output for each path without its extension, sorted by name.
    pub(crate) fn outputs(&self, root: &Path, options: &OutputOptions) -> Result<Vec<OutputPlan>> {
        let mut groups: BTreeMap<String, (String, Vec<ActionId>)> = BTreeMap::new();
        let mut faults = Vec::new();
        for (&id, symbols) in &self.symbols {
            if !symbols.has_entry_points {
                continue;
            }
            let source = &self.actions[id.0].source;
            let stem = stem(source.path.strip_prefix(root).unwrap_or(&source.path));
            let group = groups.entry(file_key(&output_name(&stem)));
            let (first_stem, group) = group.or_insert_with(|| (stem.clone(), Vec::new()));
            if *first_stem == stem {
                group.push(id);
            } else {
                let (other, name) = (&self.actions[group[0].0].source.name, output_name(&stem));
                let message = format!("two shaders would both be the output `{name}`");
                let fault = config(message)
                    .at(Location::file(&*source.name))
                    .note(format!("the other is {other}"));
                faults.push(fault.help("rename one, or name the outputs in `[link.*]` tables"));
            }
        }
        Error::check(faults)?;
        let folder = |id: &ActionId| self.actions[id.0].source.path.parent();
        let middles = self.symbols.iter().filter(|it| it.1.has_middle_stage);
        let middles = Vec::from_iter(middles.map(|it| it.0));
        let outputs = groups.into_values().map(|(stem, group)| {
            let mut options = options.clone();
            // Grouping by name is a guess: such a stage nearby may belong between this group's.
            let is_nearby = |id| folder(id) == folder(&group[0]) && !group.contains(id);
            if middles.iter().copied().any(is_nearby) {
                options.stage_check = StageCheck::Warn;
            }
            OutputPlan {
                name: output_name(&stem),
                members: self.members(&group),
                options,
            }
        });
        Ok(outputs.collect())
    }

    /// `group`, and then the libraries that it reaches, in the order of their paths.
    fn members(&self, group: &[ActionId]) -> Vec<LinkInput> {
        let mut libraries = BTreeSet::new();
        let mut pending = group.to_vec();
        while let Some(id) = pending.pop() {
            // Every exporter of a name comes along: the linker tells overloads from duplicates.
            let imports = self.symbols[&id].imports.iter();
            let exporters = imports.filter_map(|name| self.exporters.get(name));
            pending.extend(
                exporters
                    .flatten()
                    .filter(|&&library| libraries.insert(library)),
            );
        }
        let scope: Option<Arc<[ActionId]>> = (!libraries.is_empty()).then(|| group.into());
        let own = group.iter().map(|&id| LinkInput::new(id, scope.clone()));
        let libraries = libraries.into_iter().map(|id| LinkInput::new(id, None));
        own.chain(libraries).collect()
    }

    /// `output` with the libraries that its missing imports may have meant, for the linker to
    /// suggest. `None` if there are none.
    pub(crate) fn with_near_misses(&self, output: &OutputPlan) -> Option<OutputPlan> {
        let members: BTreeSet<ActionId> = output.members.iter().map(|it| it.action).collect();
        let imports = members.iter().flat_map(|id| &self.symbols[id].imports);
        let missing = imports.filter(|name| !self.exporters.contains_key(*name));
        let near = missing.filter_map(|name| nearest(name, self.exporters.keys().map(|it| &**it)));
        let near: BTreeSet<ActionId> = near.map(|name| self.exporters[name][0]).collect();
        let mut wider = output.clone();
        let added = near
            .difference(&members)
            .map(|&id| LinkInput::new(id, None));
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

/// Equal for two outputs that would be written to one file.
pub(super) fn file_key(name: &str) -> String {
    if cfg!(any(windows, target_os = "macos")) {
        name.to_lowercase()
    } else {
        name.into()
    }
}
