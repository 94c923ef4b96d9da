//! Tells the linker which names mean one file, since it merges the variables of a shared header.

use std::collections::HashMap;

use super::objects::Objects;
use crate::base::{Map, Set};
use crate::host::{Digest, paths};
use crate::project::OutputPlan;

/// Maps each name that reaches a header through a symbolic link to the first name of that file.
pub(super) struct SameFiles(Map<String, String>);

impl SameFiles {
    pub fn new(objects: &Objects) -> Self {
        // Only names with the same contents can be of one file.
        let mut by_contents: HashMap<Digest, Set<&str>> = HashMap::new();
        for (name, hash) in objects.all_headers() {
            by_contents.entry(*hash).or_default().insert(name);
        }
        for compilation in objects.compilations.iter() {
            if let Some(names) = by_contents.get_mut(&compilation.source.hash) {
                names.insert(&compilation.source.name);
            }
        }
        let (mut firsts, mut same) = (Map::new(), Map::new());
        for name in by_contents
            .into_values()
            .filter(|names| names.len() > 1)
            .flatten()
        {
            if let Ok(real) = objects
                .context
                .observed
                .real_path(&objects.packages.names.path(name))
            {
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
    pub fn of(&self, output: &OutputPlan, objects: &Objects) -> Map<String, String> {
        let members = Vec::from_iter(
            output
                .compilations()
                .map(|id| (id, objects.compilations.get(id))),
        );
        let has_precompiled = members.iter().any(|it| it.1.language.is_precompiled());
        if self.0.is_empty() && !has_precompiled {
            return Map::new();
        }
        let names = members.iter().flat_map(|&(id, compilation)| {
            let headers = objects.headers_of(id).unwrap_or_default().iter();
            headers
                .map(|it| paths::shown(&it.0))
                .chain([compilation.source.name.clone()])
        });
        names
            .map(|name| (name.clone(), self.0.get(&name).cloned().unwrap_or(name)))
            .collect()
    }
}
