//! Moves that the user may not expect.

use super::claims::Claim;
use crate::base::{BindPoint, BindingOptions, Diagnostic, ErrorKind, GENERATED_IDS};
use crate::module::{Id, Module, Sharing, View};

pub(super) fn of_moves(
    module: &Module,
    claims: &[Claim],
    options: &BindingOptions,
) -> Vec<Diagnostic> {
    let moved = claims.iter().filter(|claim| !claim.is_split);
    let warnings = moved.filter_map(|it| of_move(module, it, &claims[it.displaced_by?], options));
    warnings.collect()
}

/// `other` has taken the place that `claim` declares.
fn of_move(
    module: &Module,
    claim: &Claim,
    other: &Claim,
    options: &BindingOptions,
) -> Option<Diagnostic> {
    let ids = [other.ids[0], claim.ids[0]];
    let (from, to) = (claim.declared, claim.point);
    let is_stated_id = matches!(from, BindPoint::Constant(id) if !GENERATED_IDS.contains(&id));
    let is_private = ids.iter().any(|&id| module.sharing(id) == Sharing::Private);
    let is_copy = other.declared == from && are_copies(module, ids);
    let may_be_relied_on = claim.is_of_shader || is_copy && is_stated_id;
    (is_copy && !is_private || may_be_relied_on && options.warns_of_moves).then_some(())?;

    let [first, second] = ids.map(|id| module.mention(id));
    let message = format!("{second} moves to {to}, since {first} has {from}");
    let warning = Diagnostic::new(ErrorKind::Binding, message)
        .label(module.label(ids[1], "moved"))
        .label(module.label(ids[0], "stays"));
    if !is_copy || is_private {
        return Some(warning.help(
            "code that binds it by number must follow; `on-collision = \"keep\"` leaves it, and \
             `\"next-free\"` accepts the move",
        ));
    }
    let [a, b] = ids.map(|id| module.describe_layout(module.content_type(id)));
    let note = match module.def(ids[0]).is_variable() {
        true => format!("they have one name, but are `{a}` and `{b}`"),
        false => "they have one name, but differ in type or default".into(),
    };
    let help = "make the two declarations equal if they mean one thing, or rename one";
    Some(warning.note(note).help(help))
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
