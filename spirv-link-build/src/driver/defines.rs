//! Warns of a define or an axis that sets nothing, which is most likely misspelt.

use std::collections::HashSet;
use std::hash::Hash;
use std::path::PathBuf;

use super::setup::Setup;
use crate::base::{Diagnostic, Map, Set, Stored, decode, is_word, mentions, nearest};
use crate::host::{Cache, Digest, digest_of};
use crate::project::CompilationId;
use crate::project::manifest::axis_defines;
use crate::steps::Objects;

/// A source or a header.
#[derive(Clone, Copy)]
enum Text<'a> {
    Source(&'a [u8]),
    Header(&'a str),
}

/// Searches texts for words. The findings are cached, so that a build after an edit searches one file.
struct Searcher<'a> {
    cache: &'a Cache,
    objects: &'a Objects<'a>,
}

impl Searcher<'_> {
    fn words(
        &self,
        (digest, text): (Digest, Text),
        question: impl Hash,
        search: impl FnOnce(&str) -> Set<String>,
    ) -> Set<String> {
        let key = digest_of(("words", digest, question));
        let known = self
            .cache
            .load(key)
            .ok()
            .and_then(|it| Set::from_record(&it));
        known.unwrap_or_else(|| {
            let bytes = match text {
                Text::Source(bytes) => bytes.to_vec(),
                Text::Header(name) => {
                    let path = self.objects.packages.names.path(name);
                    self.objects
                        .context
                        .observed
                        .read_again(&path)
                        .unwrap_or_default()
                }
            };
            let found = search(&decode(&bytes));
            // A header may have been saved again since it was compiled.
            if blake3::hash(&bytes) == digest {
                self.cache.store(key, &found.to_record());
            }
            found
        })
    }
}

/// Takes out of `unused_files` the files on whose text the warnings depend.
pub(super) fn unused(
    setup: &Setup,
    objects: &Objects,
    unused_files: &mut HashSet<PathBuf>,
) -> Vec<Diagnostic> {
    let manifest = objects.context.manifest;
    let names = manifest
        .define_offsets
        .keys()
        .chain(setup.overrides.defines.keys());
    let mut unused = Set::from_iter(names.map(String::as_str));
    // An axis of names counts as mentioned if one of its features is.
    let mut features: Map<&str, Vec<String>> = Map::new();
    for axis in manifest
        .tables
        .values()
        .flat_map(|it| &it.permutations)
        .flat_map(|it| &it.axes)
    {
        features
            .entry(&axis.name)
            .or_default()
            .extend(axis_defines(axis, 0).into_keys());
    }
    let spellings = |name| {
        features
            .get(name)
            .into_iter()
            .flatten()
            .map(String::as_str)
            .chain([name])
    };
    let of_features = digest_of(&features);

    let searcher = Searcher {
        cache: &setup.cache,
        objects,
    };
    let (mut seen, mut texts, mut values) = (HashSet::new(), Vec::new(), String::new());
    for (index, compilation) in objects.compilations.iter().enumerate() {
        let (defines, source) = (&compilation.settings.defines, &compilation.source);
        let mut open = Vec::from_iter(
            defines
                .iter()
                .map(|it| &*it.0)
                .filter(|it| unused.contains(it)),
        );
        if open.is_empty() {
            continue;
        }
        let count = open.len();
        let own_values = String::from_iter(defines.iter().map(|it| format!("{} ", it.1)));
        open.retain(|name| !spellings(name).any(|it| mentions(&own_values, it)));
        values += &own_values;
        // What another compiler read without telling may mention any define.
        let headers = objects.headers_of(CompilationId(index)).unwrap_or_else(|| {
            open.clear();
            &[]
        });
        let headers = headers
            .iter()
            .map(|(name, digest)| (*digest, Text::Header(name)));
        let mut question = digest_of((&compilation.language, &open, of_features));
        for text in [(source.hash, Text::Source(&source.bytes))]
            .into_iter()
            .chain(headers)
        {
            // A header needs a second look only for other names.
            if open.is_empty() || !seen.insert((text.0, question)) {
                continue;
            }
            texts.push(text);
            let read = searcher.words(text, question, |text| {
                let reads = |name| {
                    mentions(text, name) && compilation.language.frontend().reads_define(text, name)
                };
                open.iter()
                    .filter(|name| spellings(name).any(reads))
                    .map(|&it| it.into())
                    .collect()
            });
            if !read.is_empty() {
                open.retain(|&name| !read.contains(name));
                question = digest_of((&compilation.language, &open, of_features));
            }
        }
        if open.len() < count {
            unused.retain(|name| open.contains(name) || !defines.iter().any(|it| it.0 == *name));
            unused_files.remove(&source.path);
        }
    }
    if unused.is_empty() {
        return Vec::new();
    }
    unused_files.clear();
    let (mut words, question) = (similar_words(&values, &unused), digest_of(&unused));
    for (_, (digest, text)) in Map::from_iter(texts.into_iter().map(|it| (*it.0.as_bytes(), it))) {
        words.extend(searcher.words((digest, text), question, |it| similar_words(it, &unused)));
    }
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
        warning.suggest(
            name,
            words.iter().map(String::as_str).filter(|&it| it != name),
        )
    });
    warnings.collect()
}

/// Those of `names` that `text` has, and for each name the other word that comes closest to it.
fn similar_words(text: &str, names: &Set<&str>) -> Set<String> {
    let words = Set::from_iter(text.split(|it| !is_word(it)));
    let each = names.iter().flat_map(|&name| {
        [
            words.get(name).copied(),
            nearest(name, words.iter().copied().filter(|&it| it != name)),
        ]
    });
    each.flatten().map(String::from).collect()
}
