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
    let (mut seen, mut texts) = (Set::new(), Vec::new());
    for (index, compilation) in objects.compilations.iter().enumerate() {
        let defines = &compilation.settings.defines;
        let names = defines.iter().map(|it| &*it.0);
        let open = Vec::from_iter(names.filter(|it| unused.contains(it)));
        if open.is_empty() {
            continue;
        }
        let (start, headers) = (texts.len(), objects.headers_of(CompilationId(index)));
        texts.push(defines.iter().map(|it| format!("{} ", it.1)).collect());
        texts.push(decode(&compilation.source.bytes).into_owned());
        // A header needs a second look only for other names.
        for (name, _) in headers.unwrap_or_default() {
            if seen.insert((name, open.clone())) {
                let bytes = files::read(&objects.packages.names.path(name));
                texts.push(decode(&bytes.unwrap_or_default()).into_owned());
            }
        }
        for name in open {
            // What another compiler read without telling may mention any define.
            if headers.is_none() || texts[start..].iter().any(|it| is_mentioned(it, name)) {
                unused.remove(name);
                unused_files.remove(&compilation.source.path);
            }
        }
    }
    if !unused.is_empty() {
        unused_files.clear();
    }
    let texts = texts.iter().filter(|_| !unused.is_empty());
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
