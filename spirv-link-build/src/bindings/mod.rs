//! Gives every resource and specialization constant one number that all stages agree on.

mod claims;
mod next_free;
mod same_name;
pub(crate) mod sharing;
mod shift;
mod visibility;
mod warnings;

pub(crate) use claims::keeps_aliases;
pub(crate) use same_name::merge_same_named;
use spirv::{Decoration, Op};

use crate::analysis::CallGraph;
use crate::base::{
    BindPoint, Diagnostic, ErrorKind, LinkOptions, Map, OnCollision, Relocations, Result, Set,
    sampler_name,
};
use crate::module::{Id, Module, Move, Role};
use crate::reflect::DESCRIPTOR_HEAP;
use crate::reflect::binding_name;

/// Records each file's aliases and each shader's own declarations, before merging hides them.
/// Returns the pins that name a declaration.
pub(crate) fn record_declarations(module: &mut Module, link: &LinkOptions) -> Set<String> {
    join_descriptor_heaps(module);
    let options = &link.bindings;
    let mut used_pins = Set::new();
    let mut placed = Vec::new();
    for &global in &module.globals {
        let Some(point) = module.bind_point(global) else {
            continue;
        };
        placed.push((module.unit_of(global.id), point, global.id));
        if !options.pins.is_empty()
            && let Some(name) = module.resource_name(global.id)
        {
            let is_combined = module.def(module.element_type(global.id)).op == Op::TypeSampledImage;
            let names = [is_combined.then(|| sampler_name(&name)), Some(name)];
            let is_pinned = |name: &String| {
                options
                    .pins
                    .get(name)
                    .is_some_and(|it| it.is_kind_of(point))
            };
            used_pins.extend(names.into_iter().flatten().filter(is_pinned));
        }
    }
    if options.warns_of_moves || link.on_collision == Some(OnCollision::Keep) {
        let entries = module
            .entry_points
            .iter()
            .filter(|it| !module.has_role(it.function, Role::SpareEntry));
        let shaders = Set::from_iter(entries.map(|it| module.unit_of(it.function)));
        module.tracked.declared_by_shaders = placed
            .iter()
            .filter(|it| shaders.contains(&it.0))
            .map(|it| it.2)
            .collect();
    }
    let mut owners = Map::new();
    for file in placed
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|file| file.len() > 1 || !module.notes.is_empty())
    {
        for &(unit, point, id) in file {
            let owner = *owners.entry((unit, point)).or_insert(id);
            if owner != id {
                module.tracked.aliases.push([owner, id]);
            }
        }
    }
    used_pins
}

/// All files index one descriptor heap, though each compilation puts it in the first set that it has free.
/// The arrays at one binding are views of the same descriptors, whatever their kinds.
fn join_descriptor_heaps(module: &mut Module) {
    let is_heap = |&id: &Id| {
        module.def(module.content_type(id)).op == Op::TypeRuntimeArray
            && module.name(id).is_some_and(|it| it == DESCRIPTOR_HEAP)
    };
    let heaps = Vec::from_iter(module.variables().filter(is_heap));
    let sets = heaps
        .iter()
        .filter_map(|&id| module.decoration_value(id, Decoration::DescriptorSet));
    let (set, mut firsts) = (sets.max().unwrap_or(0), Map::new());
    for id in heaps {
        module.set_decoration(id, Decoration::DescriptorSet, &[set]);
        let first = *firsts
            .entry(module.decoration_value(id, Decoration::Binding))
            .or_insert(id);
        module
            .tracked
            .aliases
            .extend((first != id).then_some([first, id]));
    }
}

/// Settles collisions as `options` ask, and returns warnings. `samplers` holds each image with the
/// sampler split from it.
pub(crate) fn resolve(
    module: &mut Module,
    graph: &CallGraph,
    samplers: &[(Id, Id)],
    options: &LinkOptions,
) -> Result<Vec<Diagnostic>> {
    let mut claims = claims::collect(module, graph, samplers, options);
    let mut warnings = match options.on_collision {
        Some(OnCollision::Shift) => {
            shift::assign(module, &mut claims, options.target).map(|()| Vec::new())?
        }
        _ => next_free::assign(module, &mut claims, options)?,
    };
    warnings.extend(warnings::of_moves(module, &claims, &options.bindings));
    if !options.bindings.relocations.is_empty() {
        relocate(module, &mut claims, &options.bindings.relocations);
    }
    for claim in claims.iter().filter(|claim| claim.point != claim.declared) {
        for &id in &claim.ids {
            match claim.point {
                BindPoint::Resource(slot) => {
                    module.set_decoration(id, Decoration::DescriptorSet, &[slot.set]);
                    module.set_decoration(id, Decoration::Binding, &[slot.binding]);
                }
                BindPoint::Constant(number) => {
                    module.set_decoration(id, Decoration::SpecId, &[number])
                }
            }
            let (declared, reason) = (claim.declared, claim.reason.clone());
            module.declared.moves.insert(id, Move { declared, reason });
        }
    }
    Ok(warnings)
}

/// Moves resources to the slots on which several outputs have agreed.
fn relocate(module: &mut Module, claims: &mut [claims::Claim], relocations: &Relocations) {
    let mut moves = Set::new();
    for claim in claims {
        let BindPoint::Resource(slot) = claim.point else {
            continue;
        };
        let mut names = claim.ids.iter().map(|&id| binding_name(module, id, slot));
        let found = names.find_map(|name| relocations.get(&(slot, name)));
        moves.insert((found.map_or(slot, |it| it.0), slot));
        if let Some((agreed, reason)) = found {
            (claim.point, claim.reason) = (BindPoint::Resource(*agreed), reason.clone());
        }
    }
    let meant = Set::from_iter(relocations.iter().map(|((old, _), (new, _))| (*new, *old)));
    let targets = Set::from_iter(moves.iter().map(|it| it.0));
    module.declared.has_stray_relocations = !meant.is_subset(&moves) || targets.len() < moves.len();
}

/// The error for a pin that names nothing in `scope`.
pub(crate) fn idle_pin(name: &str, scope: &str) -> Diagnostic {
    Diagnostic::new(
        ErrorKind::Binding,
        format!("the pin `{name}` names nothing in {scope}"),
    )
    .note("a resource has its variable's name, or its block's if the variable has none")
}
