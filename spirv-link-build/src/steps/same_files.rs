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
        let (observed, paths_of) = (objects.context.observed, &objects.packages.names);
        let alike = by_contents.into_values().filter(|names| names.len() > 1);
        for name in alike.flatten() {
            if let Ok(real) = observed.real_path(&paths_of.path(name)) {
                let name = paths::shown(name);
                let first = firsts.entry(real).or_insert_with(|| name.clone());
                same.extend((name != *first).then(|| (name, first.clone())));
            }
        }
        Self(same)
    }

    /// [`LinkOptions::files`](crate::base::LinkOptions) for an output. It is empty if no two names mean one file.
    pub fn of(&self, output: &OutputPlan, objects: &Objects) -> Map<String, String> {
        let is_precompiled = |id| objects.compilations.get(id).language.is_precompiled();
        if self.0.is_empty() && !output.compilations().any(is_precompiled) {
            return Map::new();
        }
        let names = output.compilations().flat_map(|id| {
            let headers = objects.headers_of(id).unwrap_or_default().iter();
            headers
                .map(|it| paths::shown(&it.0))
                .chain([objects.name(id).into()])
        });
        names
            .map(|name| (name.clone(), self.0.get(&name).cloned().unwrap_or(name)))
            .collect()
    }
}
