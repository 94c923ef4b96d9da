//! Works out facts about module-scope constants from the few declarations that they need.

use naga::common::wgsl::TypeContext;

use super::edits::Edits;
use super::file::WgslFile;
use super::lexer::spell;
use super::scan::Item;
use crate::base::{Map, Set, is_word};

/// The type of each global, by name. naga keeps no record of a constant whose type is abstract.
pub(super) fn concrete_types(module: &naga::Module) -> Map<String, String> {
    let constants = module.constants.iter().map(|(_, it)| (&it.name, it.ty));
    let overrides = module.overrides.iter().map(|(_, it)| (&it.name, it.ty));
    let variables = module.global_variables.iter().map(|(_, it)| it);
    let variables = variables.filter_map(|it| it.init.map(|_| (&it.name, it.ty)));
    let all = constants.chain(overrides).chain(variables);
    all.filter_map(|(name, ty)| Some((name.clone()?, module.to_ctx().type_to_string(ty))))
        .collect()
}

/// `roots`, and the declarations that they name, directly or not.
pub(super) fn reached<'a>(source: &'a WgslFile, roots: Vec<&'a Item<'a>>) -> Vec<&'a Item<'a>> {
    let usable = |item: &&Item| !matches!(item.keyword, "fn" | "var" | "const_assert");
    let items = source.items.iter().filter(usable);
    let mut unseen: Map<&str, &Item> = items.map(|item| (item.name.text, item)).collect();
    let mut found = Vec::from_iter(roots.iter().filter_map(|it| unseen.remove(it.name.text)));
    let mut at = 0;
    while let Some(item) = found.get(at) {
        // What a define writes can name other constants than the declaration does.
        let setting = source
            .settings
            .get(item.name.text)
            .map_or("", String::as_str);
        let words = item.tokens().iter().map(|it| it.text);
        let words = words.chain(setting.split(|it| !is_word(it)));
        found.extend(words.filter_map(|it| unseen.remove(it)));
        at += 1;
    }
    found
}

pub(super) fn remove_others<'a>(
    source: &WgslFile,
    kept: impl Iterator<Item = &'a Item<'a>>,
    edits: &mut Edits,
) {
    let kept: Set<usize> = kept.map(|item| item.name.start).collect();
    for item in &source.items {
        if !kept.contains(&item.name.start) {
            edits.replace(item.range(), "");
        }
    }
}

/// Whether an abstract constant is a float: some literal in it, or in a constant it uses, is one.
pub(super) fn is_float(source: &WgslFile, item: &Item) -> bool {
    let items = reached(source, vec![item]);
    items.iter().any(|item| {
        let value = spell(item.value);
        let mut words = value.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        words.any(|word| match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => word.contains(['.', 'p', 'P']),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => word.contains(['.', 'e', 'E']),
            _ => false,
        })
    })
}
