//! Sets the module-scope `const`s and `override`s that `defines` names.

use std::collections::HashMap;

use naga::common::wgsl::TypeContext;

use super::Source;
use super::edits::Edits;
use super::scan::{Item, spell};
use crate::compile::Define;
use crate::error::Result;

/// A define that names nothing here is meant for another file.
pub(super) fn value_for<'a>(source: &'a Source, item: &Item) -> Option<&'a Define> {
    let named = source
        .request
        .defines
        .iter()
        .rfind(|(name, _)| name == item.name.text);
    named
        .filter(|_| matches!(item.keyword, "const" | "override"))
        .map(|(_, value)| value)
}

/// Each keeps the type that it has in the file.
pub(super) fn apply(source: &Source, edits: &mut Edits) -> Result<()> {
    let set: Vec<_> = source
        .items
        .iter()
        .filter_map(|item| Some((item, value_for(source, item)?)))
        .collect();
    let mut inferred = HashMap::new();
    if set.iter().any(|(item, _)| item.ty.is_empty()) {
        inferred = concrete_types(&super::naga::read(source, &edits.apply(source.text))?);
    }
    for (item, value) in set {
        let name = item.name.text;
        let ty = if item.ty.is_empty() {
            inferred.remove(name)
        } else {
            Some(spell(item.ty, |_| None))
        };
        let value = match (value, ty.as_deref()) {
            (Define::Bool(truth), Some(ty)) => format!("{ty}({truth})"),
            (Define::Bool(truth), None) => u8::from(*truth).to_string(),
            (Define::Text(text), Some("bool")) => format!("bool({text})"),
            (Define::Text(text), None) if is_float(source, item) => format!("1.0 * ({text})"),
            (Define::Text(text), _) => text.clone(),
        };
        let ty = ty.map_or(String::new(), |ty| format!(": {ty}"));
        edits.replace(
            item.range(),
            format!("const {name}{ty} = {};", value.replace(['\n', '\r'], " ")),
        );
    }
    Ok(())
}

/// By name. naga keeps no record of a constant whose type is abstract.
pub(super) fn concrete_types(module: &naga::Module) -> HashMap<String, String> {
    let constants = module
        .constants
        .iter()
        .map(|(_, value)| (&value.name, value.ty));
    let overrides = module
        .overrides
        .iter()
        .map(|(_, value)| (&value.name, value.ty));
    let variables = module
        .global_variables
        .iter()
        .filter(|(_, value)| value.init.is_some());
    let all = constants
        .chain(overrides)
        .chain(variables.map(|(_, value)| (&value.name, value.ty)));
    all.filter_map(|(name, ty)| Some((name.clone()?, module.to_ctx().type_to_string(ty))))
        .collect()
}

/// Whether an abstract constant is a float: some literal in it, or in a constant it uses, is one.
fn is_float(source: &Source, item: &Item) -> bool {
    let mut reached = vec![item];
    let mut at = 0;
    while let Some(item) = reached.get(at) {
        for token in item.value {
            let is_decimal = token.text.starts_with(|c: char| c.is_ascii_digit())
                && !token.text.contains(['x', 'X']);
            if token.text == "." || is_decimal && token.text.contains(['e', 'E']) {
                return true;
            }
            let is_named =
                |other: &&Item| other.keyword == "const" && other.name.text == token.text;
            if !reached.iter().any(is_named) {
                reached.extend(source.items.iter().find(is_named));
            }
        }
        at += 1;
    }
    false
}
