//! Warns of a define or an axis that sets nothing, which is most likely misspelt.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::base::{Diagnostic, Set, decode, is_word, mentions};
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
    let spellings = |name| {
        let features = features.iter().filter(move |it| it.0 == name);
        let features = features.flat_map(|it| &it.1).map(String::as_str);
        features.chain([name])
    };
    let (mut seen, mut texts) = (Set::new(), Vec::<String>::new());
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
                let bytes = objects
                    .context
                    .observed
                    .read_again(&objects.packages.names.path(name));
                texts.push(decode(&bytes.unwrap_or_default()).into_owned());
            }
        }
        for name in open {
            // What another compiler read without telling may mention any define.
            let frontend = compilation.language.frontend();
            let is_read = |name| {
                let reads = |it: &String| mentions(it, name) && frontend.reads_define(it, name);
                mentions(&texts[start], name) || texts[start + 1..].iter().any(reads)
            };
            if headers.is_none() || spellings(name).any(is_read) {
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
        let mut warning = match words.contains(name) {
            true => Diagnostic::config(format!("the define `{name}` sets nothing")).note(
                "a source has that word only in a comment or, in WGSL, for something else than a \
                 module-scope `const`, an `override` or a feature of `@if`",
            ),
            false => Diagnostic::config(format!("no source mentions the define `{name}`")),
        };
        warning.location = manifest
            .define_offsets
            .get(name)
            .map(|&offset| manifest.locate(offset));
        warning.suggest(name, words.iter().copied().filter(|&it| it != name))
    });
    warnings.collect()
}
