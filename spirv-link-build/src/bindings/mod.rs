//! Gives every resource and specialization constant one number that all stages agree on.

mod audience;
mod claims;
mod locations;
mod next_free;

mod shift;
mod stages;

use std::collections::{BTreeSet, HashMap};

pub(crate) use locations::{Cell, builtins_of, cells_of, is_arrayed};
use spirv::{Decoration, Op};

use crate::base::{
    BindPoint, BindingOptions, Diagnostic, LinkOptions, OnCollision, Result, Slot, StageCheck,
};
use crate::link::Graph;
use crate::module::{Id, Inst, Module};

/// Where the module now puts a global, if it is a resource or a specialization constant.
#[inline(always)]
pub(crate) fn declared_place(module: &Module, global: Inst) -> Option<BindPoint> {
    match global.op {
        // Inputs and outputs are most of the variables, and have no slot.
        Op::Variable | Op::UntypedVariableKHR if !matches!(module.word(global, 3), 1 | 3) => {
            Some(BindPoint::Resource(Slot {
                binding: module.decoration_value(global.id, Decoration::Binding)?,
                set: module
                    .decoration_value(global.id, Decoration::DescriptorSet)
                    .unwrap_or(0),
            }))
        }
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => module
            .decoration_value(global.id, Decoration::SpecId)
            .map(BindPoint::Constant),
        _ => None,
    }
}

/// Records what each file declared, before merging hides it: its aliases, in the module, and the
/// pins that name something, as the result.
pub(crate) fn record_declarations(
    module: &mut Module,
    options: &BindingOptions,
) -> BTreeSet<String> {
    let mut used_pins = BTreeSet::new();
    let mut placed = Vec::new();
    for &global in &module.globals {
        let Some(place) = declared_place(module, global) else {
            continue;
        };
        placed.push((module.unit_of(global.id), place, global.id));
        if !options.pins.is_empty()
            && let Some(name) = module.resource_name(global.id)
        {
            let is_combined = module
                .def(module.without_arrays(module.content_type(global.id)))
                .op
                == Op::TypeSampledImage;
            let names = is_combined
                .then(|| crate::base::sampler_name(&name))
                .into_iter()
                .chain([name]);
            used_pins.extend(names.filter(|name| {
                options
                    .pins
                    .get(name)
                    .is_some_and(|pin| pin.is_kind_of(place))
            }));
        }
    }
    let mut owners = HashMap::new();
    for file in placed
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|file| file.len() > 1 || !module.notes.is_empty())
    {
        for &(unit, place, id) in file {
            let owner = *owners.entry((unit, place)).or_insert(id);
            if owner != id {
                module.aliases.push([owner, id]);
            }
        }
    }
    used_pins
}

/// Settles collisions as `options` ask. `samplers` holds each image with the sampler split from it.
pub(crate) fn resolve(
    module: &mut Module,
    graph: &Graph,
    samplers: &[(Id, Id)],
    options: &LinkOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Move>> {
    stages::check(module, graph, options.bindings.stage_check, warnings)?;
    let mut claims = claims::collect(module, graph, samplers, options);
    match options.on_collision {
        Some(OnCollision::Shift) => shift::assign(module, &mut claims)?,
        policy => next_free::assign(module, &mut claims, policy, warnings)?,
    }

    let mut moves = Vec::new();
    for claim in claims
        .into_iter()
        .filter(|claim| claim.place != claim.declared)
    {
        for id in claim.ids {
            match claim.place {
                BindPoint::Resource(slot) => {
                    module.set_decoration(id, Decoration::DescriptorSet, &[slot.set]);
                    module.set_decoration(id, Decoration::Binding, &[slot.binding]);
                }
                BindPoint::Constant(number) => {
                    module.set_decoration(id, Decoration::SpecId, &[number])
                }
            }
            moves.push(Move {
                id,
                declared: claim.declared,
                reason: claim.reason.clone(),
            });
        }
    }
    Ok(moves)
}

/// A variable or specialization constant that is not where it was declared.
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub id: Id,
    pub declared: BindPoint,
    pub reason: String,
}
