//! Gives every resource and specialization constant one number that all stages agree on.

mod claims;
mod next_free;
mod shift;
mod visibility;

use std::collections::{BTreeSet, HashMap};

use spirv::{Decoration, Op};

use crate::analysis::CallGraph;
use crate::base::{
    BindPoint, BindingOptions, Diagnostic, LinkOptions, OnCollision, Result, sampler_name,
};
use crate::module::{Id, Module, Move};

/// Records what each file declared, before merging hides it: its aliases, in the module, and the
/// pins that name something, as the result.
pub(crate) fn record_declarations(
    module: &mut Module,
    options: &BindingOptions,
) -> BTreeSet<String> {
    let mut used_pins = BTreeSet::new();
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
    let mut owners = HashMap::new();
    for file in placed
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|file| file.len() > 1 || !module.notes.is_empty())
    {
        for &(unit, point, id) in file {
            let owner = *owners.entry((unit, point)).or_insert(id);
            if owner != id {
                module.aliases.push([owner, id]);
            }
        }
    }
    used_pins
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
    let warnings = match options.on_collision {
        Some(OnCollision::Shift) => shift::assign(module, &mut claims).map(|()| Vec::new())?,
        policy => next_free::assign(module, &mut claims, policy)?,
    };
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
            module.moves.insert(id, Move { declared, reason });
        }
    }
    Ok(warnings)
}
