//! Warns of a define that no source mentions, which is most likely misspelt.

use super::compiling::Objects;
use super::stamp::Unread;
use crate::base::{Diagnostic, ErrorKind, Set, decode, is_word, mentions};
use crate::host::consulted::read_file;
use crate::project::crates::Package;
use crate::project::discover::ActionId;
use crate::project::manifest::axis_defines;

/// Takes out of `unread` the files on whose text the warnings depend.
pub(super) fn unused(project: &Package, objects: &Objects, unread: &mut Unread) -> Vec<Diagnostic> {
    let (manifest, build) = (&project.manifest, objects.build);
    let names = manifest
        .define_offsets
        .keys()
        .chain(build.setup.overrides.defines.keys());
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
    for (index, action) in objects.actions.iter().enumerate() {
        let defines = &action.settings.defines;
        let mut open = Vec::from_iter(
            defines
                .iter()
                .map(|it| &*it.0)
                .filter(|it| unused.contains(it)),
        );
        if open.is_empty() {
            continue;
        }
        let (count, headers) = (unused.len(), objects.headers_of(ActionId(index)));
        let values = String::from_iter(defines.iter().map(|it| format!("{} ", it.1)));
        let own = [values, decode(&action.source.bytes).into_owned()];
        // A header needs a second look only for other names.
        let found = headers
            .unwrap_or_default()
            .iter()
            .filter(|it| it.hash.is_some() && read.insert((&it.name, open.clone())));
        let found = Vec::from_iter(found)
            .into_iter()
            .filter_map(|it| read_file(&objects.names.path(&it.name)).ok());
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
            unread.remove(&action.source.path);
        }
    }
    if !unused.is_empty() {
        unread.clear();
    }
    let texts = words.iter().filter(|_| !unused.is_empty());
    let words = Set::from_iter(texts.flat_map(|text| text.split(|it| !is_word(it))));
    let warnings = unused.iter().map(|&name| {
        let mut warning = Diagnostic::new(
            ErrorKind::Config,
            format!("no source mentions the define `{name}`"),
        );
        warning.location = manifest
            .define_offsets
            .get(name)
            .map(|&offset| manifest.locate(offset));
        warning.suggest(name, words.iter().copied())
    });
    warnings.collect()
}
