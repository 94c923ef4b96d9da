//! Moves that the user may not expect.

use super::claims::Claim;
use crate::base::{BindingOptions, Diagnostic, ErrorKind};
use crate::module::{Id, Module, View};

pub(super) fn of_moves(
    module: &Module,
    claims: &[Claim],
    options: &BindingOptions,
) -> Vec<Diagnostic> {
    let warnings = claims.iter().filter(|claim| !claim.is_split).filter_map(|claim| {
let other = &claims[claim.displaced_by?];
let ids = [other.ids[0], claim.ids[0]];
let is_copy = other.declared == claim.declared && are_copies(module, ids);
(is_copy || claim.is_of_shader && options.warns_of_moves).then_some(())?;
let ([first, second], from, to) = (ids.map(|id| module.mention(id)), claim.declared, claim.point);
let warning = Diagnostic::new(ErrorKind::Binding, format!("{second} moves to {to}, since {first} has {from}"))
.label(module.label(ids[1], "moved")).label(module.label(ids[0], "stays"));
if !is_copy {
return Some(warning.help("code that binds it by number must follow; `on-collision = \"keep\"` leaves it, and `\"next-free\"` accepts the move"));
}
let [a, b] = ids.map(|id| module.describe_layout(module.content_type(id)));
let note = match module.def(ids[0]).is_variable() { true => format!("they have one name, but are `{a}` and `{b}`"), false => "they have one name, but differ in type or default".into() };
Some(warning.note(note).help("make the two declarations equal if they mean one thing, or rename one"))
});
    warnings.collect()
}

/// Whether two constants, or two buffers and their structs, have one name: one is likely out of date.
fn are_copies(module: &Module, ids: [Id; 2]) -> bool {
    let [a, b] = ids.map(|id| {
        let block = module.element_type(id);
        // naga wraps a buffer's struct in a block that has no name.
        let inner = || module.name(module.members(block).next()?);
        let is_block = matches!(module.view_of(block), View::TypeStruct { .. });
        (
            module.resource_name(id),
            module.name(block).or_else(inner).filter(|_| is_block),
        )
    });
    a == b && (a.1.is_some() || a.0.is_some() && !module.def(ids[0]).is_variable())
}
