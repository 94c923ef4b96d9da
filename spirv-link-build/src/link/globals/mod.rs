//! Variables that several files declare, and that are one thing to the application.

mod depth;
mod included;
mod redirect;
mod shape;
mod widen;
mod wrapper;

pub(super) use depth::agree_on_depth;
pub(crate) use included::{check_header_variables, merge_header_variables};
pub(super) use redirect::redirect;
use spirv::Decoration;
pub(super) use widen::Widener;
pub(crate) use widen::join_resources;

use super::Merges;
use super::modules::Scopes;
use super::types::{Equality, compare, reconcile_promises, strict_decorations, unify};
use crate::base::{BindPoint, LinkOptions, Map, Sort, Target};
use crate::module::{Id, Module};

/// Merges the descriptors and specialization constants of different files that agree in name, type
/// and slot. For a pinned one, the pin counts as its slot.
pub(super) fn merge_descriptors(
    module: &mut Module,
    merges: &mut Merges,
    scopes: Scopes,
    options: &LinkOptions,
) {
    if module.files.len() == 1 && module.notes.is_empty() {
        return;
    }
    let mut shapes = shape::Shapes::default();
    let mut known: Map<(Option<String>, BindPoint, u64), Vec<Id>> = Map::new();
    for at in 0..module.globals.len() {
        let inst = module.globals[at];
        let Some(declared) = module.bind_point(inst) else {
            continue;
        };
        if merges.find(inst.id) != inst.id
            || module.is_decorated(inst.id, Decoration::LinkageAttributes)
        {
            continue;
        }
        let name = module.resource_name(inst.id);
        let place = name
            .as_ref()
            .and_then(|name| options.bindings.pins.get(name))
            .map_or(declared, |&pin| pin);
        let earlier = known
            .entry((
                name,
                place,
                shapes.hash(module, module.content_type(inst.id)),
            ))
            .or_default();
        let mut candidates = earlier.iter().copied();
        let is_merged = candidates.any(|other| {
            let pair = [other, inst.id];
            if module.unit_of(other) == module.unit_of(inst.id)
                || !module.may_share(pair, &options.files)
            {
                return false;
            }
            if inst.is_variable() {
                return names_agree(module, other, inst.id)
                    && merge_variables(module, merges, other, inst.id);
            }
            // wgpu needs an id for each, and an imported module's constant is its own.
            let is_imported = pair.iter().any(|&id| scopes.is_imported(module, id));
            let may_alias = options.target != Target::Wgpu && !is_imported;
            merge_constants(module, merges, pair, may_alias)
        });
        if !is_merged {
            earlier.push(inst.id);
        }
    }
}

/// Merges two constants if their defaults are equal. Otherwise, if they `may_alias`, they become
/// aliases that one id sets.
fn merge_constants(
    module: &mut Module,
    merges: &mut Merges,
    [kept, gone]: [Id; 2],
    may_alias: bool,
) -> bool {
    if module.type_of(kept) != module.type_of(gone) {
        return false;
    }
    let is_same = module.constant_bits(kept) == module.constant_bits(gone);
    if is_same {
        merges.merge(gone, kept);
    } else if module.name(kept).is_some() && may_alias {
        module.tracked.aliases.push([kept, gone]);
    }
    is_same
}

/// Blocks that share neither their name nor those of their members are unrelated, whatever
/// their layouts.
pub(super) fn names_agree(module: &Module, a: Id, b: Id) -> bool {
    // slangc, glslang and DXC give the loose uniforms of every file a name that starts so.
    const LOOSE_BLOCKS: [&str; 4] = [
        "GlobalParams",
        "EntryPointParams",
        "$Global",
        "type.$Globals",
    ];
    let [a, b] = [a, b].map(|variable| module.element_type(variable));
    let [a, b] = [a, b].map(|block| wrapper::inner(module, block).unwrap_or(block));
    let member_names = |block| {
        let mut names = Vec::from_iter(module.member_names(block));
        names.order();
        names
    };
    a == b
        || module
            .name(a)
            .zip(module.name(b))
            .is_none_or(|(a, b)| a == b && !LOOSE_BLOCKS.iter().any(|it| a.starts_with(it)))
        || member_names(a) == member_names(b)
}

/// Makes two variables one if they have the same class, layout and decorations, their slots
/// aside. Returns whether they do.
pub(super) fn merge_variables(
    module: &mut Module,
    merges: &mut Merges,
    kept: Id,
    gone: Id,
) -> bool {
    let (kept, gone) = (merges.find(kept), merges.find(gone));
    let (a, b) = (module.def(kept), module.def(gone));
    if kept == gone {
        return true;
    }
    if a.op != b.op || module.operand_words(a) != module.operand_words(b) {
        return false;
    }
    let [of_kept, of_gone] = [kept, gone].map(|id| module.type_of(id));
    if of_kept == of_gone && module.decorations(kept).eq(module.decorations(gone)) {
        merges.merge(gone, kept);
        return true;
    }
    if !decorations_agree(module, kept, gone) {
        return false;
    }
    let limits = shared_limits(module, kept, gone);
    let (kept, gone) = match compare(module, of_kept, of_gone, Equality::Layout) {
        Some(pairs) => {
            unify(module, merges, &pairs);
            (kept, gone)
        }
        None => match wrapper::reconcile(module, merges, [kept, gone]) {
            Some([wrapped, flat]) => (wrapped, flat),
            None => return false,
        },
    };
    absorb(module, merges, [kept, gone], limits);
    true
}

/// The `NonWritable` and `NonReadable` that both variables have, directly or on all members.
fn shared_limits(module: &Module, a: Id, b: Id) -> Vec<Decoration> {
    let limits = [Decoration::NonWritable, Decoration::NonReadable].into_iter();
    limits
        .filter(|&kind| module.is_wholly(a, kind) && module.is_wholly(b, kind))
        .collect()
}

fn absorb(
    module: &mut Module,
    merges: &mut Merges,
    [kept, gone]: [Id; 2],
    limits: Vec<Decoration>,
) {
    reconcile_promises(module, kept, gone);
    for kind in limits {
        module.set_decoration(kept, kind, &[]);
    }
    merges.merge(gone, kept);
}

fn decorations_agree(module: &Module, a: Id, b: Id) -> bool {
    let [of_a, of_b] = [a, b].map(|id| {
        let mut strict = strict_decorations(module, id);
        strict.retain(|it| match it.known() {
            Some(Decoration::DescriptorSet | Decoration::Binding) => false,
            Some(Decoration::Flat) => !module.is_decorated(id, Decoration::BuiltIn),
            _ => true,
        });
        strict
    });
    of_a == of_b
}
