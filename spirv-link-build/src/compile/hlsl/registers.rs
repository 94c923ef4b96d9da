//! Keeps the linker from taking resources for aliases when only HLSL's numbering makes them collide.

use std::collections::HashSet;

use spirv::{Decoration, Op, StorageClass};

use super::origins::variable_of;
use super::stated::Stated;
use crate::base::{BindPoint, LinkOptions, Map, Result, Set, Slot, Sort};
use crate::compile::compiled::note_of;
use crate::module::{Id, Module};
use crate::pipeline::{self, Input};
use crate::reflect::{Access, BindingKind, DESCRIPTOR_HEAP, kind_of, loaded_handle, stated_access};

/// Joins the modules that a compiler made of one file, one entry point at a time.
///
/// Each run numbered only the resources that it saw. Here each name gets one slot, so that resources
/// from different runs never look like aliases.
pub(super) fn join(name: &str, mut modules: Vec<Module>) -> Result<Module> {
    if modules.len() == 1 {
        return Ok(modules.remove(0));
    }
    let (mut slots, mut taken) = (Map::new(), HashSet::new());
    let mut inputs = Vec::new();
    for mut module in modules {
        let mut own = Vec::new();
        for global in module.globals.clone() {
            let Some(BindPoint::Resource(declared)) = module.bind_point(global) else {
                continue;
            };
            let (id, kind) = (global.id, kind_of(&module, global.id));
            let is_free = |slot: &Slot| {
                !taken.contains(&(*slot, kind))
                    && (*slot == declared || !own.contains(&(*slot, kind)))
            };
            let others = (0..).map(|binding| Slot {
                binding,
                ..declared
            });
            let free = [declared].into_iter().chain(others).find(is_free);
            let slot = *slots
                .entry(module.resource_name(id))
                .or_insert(free.unwrap_or(declared));
            module.set_decoration(id, Decoration::Binding, &[slot.binding]);
            own.push((slot, kind));
            taken.extend((slot != declared).then_some((slot, kind)));
        }
        taken.extend(own);
        inputs.push(Input::from_words(name, module.write().0));
    }
    let options = LinkOptions {
        use_highest_version: true,
        ..LinkOptions::default()
    };
    Module::read_words(name, &pipeline::link(&inputs, &options)?.module.write().0)
}

/// Slang splits an append buffer or a struct into several resources, and numbers them from the variable's
/// own binding. It leaves out a first number of 0, and the later ones may be another resource's.
pub(super) fn number_parts(module: &mut Module) {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};
    let is_resource = |&id: &Id| {
        matches!(
            module.storage_class(id),
            Some(StorageBuffer | Uniform | UniformConstant)
        ) && module.builtin_of(id).is_none()
    };
    let mut by_variable = Map::<String, Vec<Id>>::new();
    for id in module.variables().filter(is_resource) {
        by_variable
            .entry(variable_of(&module.display_name(id)).into())
            .or_default()
            .push(id);
    }
    let (mut taken, mut later) = (Set::new(), Vec::new());
    for parts in by_variable.into_values() {
        let set = parts
            .iter()
            .find_map(|&id| module.decoration_value(id, Decoration::DescriptorSet));
        let binding_of = |module: &Module, id| module.decoration_value(id, Decoration::Binding);
        let first = parts
            .iter()
            .map(|&id| binding_of(module, id))
            .min()
            .flatten();
        for id in parts {
            let (binding, is_part) = (
                binding_of(module, id),
                module.display_name(id).contains('.'),
            );
            let set = module
                .decoration_value(id, Decoration::DescriptorSet)
                .or(set)
                .unwrap_or(0);
            let slot = Slot {
                set,
                binding: binding.unwrap_or(0),
            };
            match is_part && (binding.is_none() || binding != first) {
                true => later.push((id, slot)),
                false => drop(taken.insert(slot)),
            }
        }
    }
    // A part keeps its number if that is free, so the others choose after it.
    later.order_by_key(|&(id, slot)| (taken.contains(&slot), id));
    for (id, mut slot) in later {
        while !taken.insert(slot) {
            slot.binding = slot.binding.wrapping_add(1);
        }
        module.set_decoration(id, Decoration::DescriptorSet, &[slot.set]);
        module.set_decoration(id, Decoration::Binding, &[slot.binding]);
    }
}

/// `b0`, `t0` and `u0` all become binding 0. Each is marked as if it came from a file of its own, so
/// that the linker moves them apart. What the author has put on one binding stays there.
pub(super) fn separate_register_classes(module: &mut Module, stated: &Stated) {
    let (mut firsts, pairs) = (Map::<BindPoint, Vec<Id>>::new(), used_together(module));
    for global in module.globals.clone() {
        let id = global.id;
        let Some(point) = module.bind_point(global).filter(|_| global.is_variable()) else {
            continue;
        };
        let is_explicit = |id| {
            stated
                .bindings
                .contains(variable_of(&module.display_name(id)))
                || module.display_name(id) == DESCRIPTOR_HEAP
        };
        let is_read_only = |id| stated_access(module, id) == Access::Read;
        let is_array = |id| module.element_type(id) != module.content_type(id);
        let is_alias = |&other: &Id| {
            let (kind, others) = (kind_of(module, id), kind_of(module, other));
            match (kind.shared_with(others), [id, other].map(is_explicit)) {
                (Some(_), [true, true]) => true,
                // Arrays of different kinds at one binding are views of a descriptor heap.
                (None, [true, true]) => is_array(id) && is_array(other),
                (Some(_), _) if kind != others => pairs.contains(&(id.min(other), id.max(other))),
                (Some(BindingKind::UniformBuffer), _) => false,
                (Some(_), [false, false]) => is_read_only(id) == is_read_only(other),
                _ => false,
            }
        };
        let firsts = firsts.entry(point).or_default();
        let unit = firsts.iter().position(is_alias).unwrap_or(firsts.len());
        firsts.extend((unit == firsts.len()).then_some(id));
        if unit > 0 {
            let location = module.location(id);
            let note = note_of(module, id);
            (note.location, note.unit) = (location, unit as u32);
        }
    }
}

/// The textures and samplers that are sampled together, or are passed to one function. The lower id is first.
fn used_together(module: &Module) -> Set<(Id, Id)> {
    let mut pairs = Set::new();
    for inst in module
        .code()
        .filter(|it| matches!(it.op, Op::SampledImage | Op::FunctionCall))
    {
        let handles = Vec::from_iter(
            module
                .operands(inst)
                .filter_map(|id| loaded_handle(module, id)),
        );
        pairs.extend(
            handles
                .iter()
                .flat_map(|&a| handles.iter().map(move |&b| (a.min(b), a.max(b)))),
        );
    }
    pairs
}
