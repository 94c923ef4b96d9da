//! Tells the linker which names mean one file, since a header's variables go by the header.

use std::collections::HashMap;

use super::compiling::Objects;
use crate::base::{Map, Set};
use crate::host::cache::Digest;
use crate::host::paths;
use crate::project::discover::OutputPlan;

/// For each name that reaches a header through a link: the first name of that file.
pub(super) struct SameFiles(Map<String, String>);

impl SameFiles {
    pub(super) fn new(objects: &Objects) -> Self {
        // Only names with the same contents can be of one file.
        let mut by_contents: HashMap<Digest, Set<&str>> = HashMap::new();
        for header in objects.all_headers() {
            if let Some(hash) = header.hash {
                by_contents.entry(hash).or_default().insert(&header.name);
            }
        }
        for action in objects.actions.iter() {
            if let Some(names) = by_contents.get_mut(&action.source.hash) {
                names.insert(&action.source.name);
            }
        }
        let (mut firsts, mut same) = (Map::new(), Map::new());
        for name in by_contents
            .into_values()
            .filter(|names| names.len() > 1)
            .flatten()
        {
            if let Ok(real) = paths::canonical(&objects.names.path(name)) {
                let (name, first) = (
                    paths::shown(name),
                    firsts.entry(real).or_insert_with(|| paths::shown(name)),
                );
                same.extend((name != *first).then(|| (name, first.clone())));
            }
        }
        Self(same)
    }

    /// [`LinkOptions::files`](crate::base::LinkOptions) for an output; empty if each name speaks for itself.
    pub(super) fn of(&self, output: &OutputPlan, objects: &Objects) -> Map<String, String> {
        let actions = output
            .members
            .iter()
            .map(|it| (it.action, &objects.actions[it.action.0]));
        let has_stored = actions.clone().any(|it| !it.1.language.is_source());
        if self.0.is_empty() && !has_stored {
            return Map::new();
        }
        let names = actions.flat_map(|(id, action)| {
            let headers = objects
                .headers_of(id)
                .unwrap_or_default()
                .iter()
                .filter(|it| it.hash.is_some());
            headers
                .map(|it| paths::shown(&it.name))
                .chain([action.source.name.clone()])
        });
        names
            .map(|name| (name.clone(), self.0.get(&name).cloned().unwrap_or(name)))
            .collect()
    }
}
