//! Warns of a define that no source mentions, which is most likely misspelt.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::base::{Diagnostic, Set, decode, is_word, mentions};
use crate::host::files;
use crate::project::manifest::axis_defines;
use crate::project::{CompilationId, Overrides};
use crate::steps::Objects;

/// Takes out of `unused_files` the files on whose text the warnings depend.
pub(super) fn unused(
    overrides: &Overrides,
    objects: &Objects,
    unused_files: &mut HashSet<PathBuf>,
) -> Vec<Diagnostic> {
    let manifest = objects.context.manifest;
    let names = manifest
        .define_offsets
        .keys()
        .chain(overrides.defines.keys());
    let mut unused = Set::from_iter(names.map(String::as_str));
    // An axis of names counts as mentioned if one of its features is.
    let axes = manifest
        .tables
        .values()
        .flat_map(|it| &it.permutations)
        .flat_map(|it| &it.axes);
    let features =
        Vec::from_iter(axes.map(|it| (&*it.name, Vec::from_iter(axis_defines(it, 0).into_keys()))));
    let is_mentioned = |text: &str, name: &str| {
        let mut features = features
            .iter()
            .filter(|it| it.0 == name)
            .flat_map(|it| &it.1);
        mentions(text, name) || features.any(|it| mentions(text, it))
    };
    let (mut read, mut words) = (Set::new(), Vec::new());
    for (index, compilation) in objects.compilations.iter().enumerate() {
        let defines = &compilation.settings.defines;
        let mut open = Vec::from_iter(
            defines
                .iter()
                .map(|it| &*it.0)
                .filter(|it| unused.contains(it)),
        );
        if open.is_empty() {
            continue;
        }
        let (count, headers) = (unused.len(), objects.headers_of(CompilationId(index)));
        let values = String::from_iter(defines.iter().map(|it| format!("{} ", it.1)));
        let own = [values, decode(&compilation.source.bytes).into_owned()];
        // A header needs a second look only for other names.
        let found = headers
            .unwrap_or_default()
            .iter()
            .filter(|it| read.insert((&it.0, open.clone())));
        let found = Vec::from_iter(found)
            .into_iter()
            .filter_map(|it| files::read(&objects.packages.names.path(&it.0)).ok());
        for text in own
            .into_iter()
            .chain(found.map(|bytes| decode(&bytes).into_owned()))
        {
            // What another compiler read without telling may mention any.
            open.retain(|name| {
                !((headers.is_none() || is_mentioned(&text, name)) && unused.remove(name))
            });
            words.push(text);
            if open.is_empty() {
                break;
            }
        }
        if unused.len() < count {
            unused_files.remove(&compilation.source.path);
        }
    }
    if !unused.is_empty() {
        unused_files.clear();
    }
    let texts = words.iter().filter(|_| !unused.is_empty());
    let words = Set::from_iter(texts.flat_map(|text| text.split(|it| !is_word(it))));
    let warnings = unused.iter().map(|&name| {
        let mut warning = Diagnostic::config(format!("no source mentions the define `{name}`"));
        warning.location = manifest
            .define_offsets
            .get(name)
            .map(|&offset| manifest.locate(offset));
        warning.suggest(name, words.iter().copied())
    });
    warnings.collect()
}
