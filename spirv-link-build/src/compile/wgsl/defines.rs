//! Sets the module-scope `const`s and `override`s that `defines` names.

use naga::common::wgsl::TypeContext;

use super::composed::value_of;
use super::edits::Edits;
use super::file::WgslFile;
use super::lexer::spell;
use super::scan::Item;
use crate::base::{Error, Map, Result, Set};
use crate::compile::request::Define;

/// The define that sets `item`, if there is one.
pub(super) fn value_for<'a>(source: &'a WgslFile, item: &Item) -> Option<&'a Define> {
    matches!(item.keyword, "const" | "override").then_some(())?;
    let origin = source.origin(item.name.text);
    value_of(&source.unit(&origin).defines, &origin.name)
}

/// Each constant keeps the type that it has in the file.
pub(super) fn apply(source: &WgslFile, edits: &mut Edits) -> Result<()> {
    let with_value = |item| Some((item, value_for(source, item)?));
    let set = Vec::from_iter(source.items.iter().filter_map(with_value));
    let untyped = set.iter().map(|it| it.0).filter(|item| item.ty.is_empty());
    let mut inferred = match Vec::from_iter(untyped) {
        items if items.is_empty() => Map::new(),
        items => infer(source, items)?,
    };
    for (item, value) in set {
        let name = item.name.text;
        let ty = match item.ty {
            [] => inferred.remove(name),
            ty => Some(spell(ty)),
        };
        let value = match (value, ty.as_deref()) {
            (Define::Bool(_), Some(ty)) | (_, Some(ty @ "bool")) => format!("{ty}({value})"),
            (Define::Bool(truth), None) => u8::from(*truth).to_string(),
            (_, None) if is_float(source, item) => format!("1.0 * ({value})"),
            _ => value.to_string(),
        };
        let ty = ty.map_or(String::new(), |ty| format!(": {ty}"));
        edits.replace(item.range(), format!("const {name}{ty} = {value};"));
    }
    Ok(())
}

/// Adds a note to each error in a declaration that a define replaced.
pub(super) fn add_notes(source: &WgslFile, mut error: Error) -> Error {
    for item in &source.items {
        if let Some(value) = value_for(source, item) {
            let place = Some(source.location(item.range().start));
            let diagnostics = error.diagnostics.iter_mut();
            for diagnostic in diagnostics.filter(|one| one.location == place) {
                let name = &source.origin(item.name.text).name;
                let note = format!("`defines` sets `{name}` to {value}");
                diagnostic.notes.push(note);
            }
        }
    }
    error
}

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
        found.extend(item.tokens().iter().filter_map(|it| unseen.remove(it.text)));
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

/// The concrete types of `items`. The rest of the file may be wrong until they are set.
fn infer(source: &WgslFile, items: Vec<&Item>) -> Result<Map<String, String>> {
    let mut edits = Edits::default();
    remove_others(source, reached(source, items).into_iter(), &mut edits);
    let module = super::naga::read(source, &edits.apply(source.text()))?;
    Ok(concrete_types(&module))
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
