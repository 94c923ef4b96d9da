//! Keeps the linker from taking resources for aliases when only HLSL's numbering makes them collide.

use std::collections::HashSet;

use spirv::Decoration;

use super::origins::Origins;
use crate::base::{BindPoint, LinkOptions, Map, Result, Set, Slot};
use crate::compile::compiled::note_of;
use crate::module::{Id, Module};
use crate::pipeline::{self, Input};
use crate::reflect::{Access, BindingKind, kind_of, stated_access};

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

/// glslang numbers only what its entry point reaches, and leaves all else on binding 0.
pub(super) fn number_rest(module: &mut Module, origins: &Origins) {
    let (mut taken, mut rest) = (Set::new(), Vec::new());
    for &global in &module.globals {
        let Some(BindPoint::Resource(slot)) = module.bind_point(global) else {
            continue;
        };
        if slot.binding == 0 && origins.states_no_slot(module, global.id) {
            rest.push((global.id, slot));
        } else {
            taken.insert(slot);
        }
    }
    let mut next = Map::new();
    for (id, mut slot) in rest {
        let binding = next.entry(slot.set).or_insert(0);
        slot.binding = *binding;
        while !taken.insert(slot) {
            slot.binding += 1;
        }
        *binding = slot.binding;
        module.set_decoration(id, Decoration::Binding, &[slot.binding]);
    }
}

/// `b0`, `t0` and `u0` all become binding 0. Each is marked as if it came from a file of its own, so
/// that the linker moves them apart. A texture and a sampler stay one combined descriptor.
pub(super) fn separate_register_classes(module: &mut Module, has_registers: bool) {
    let mut firsts = Map::<BindPoint, Vec<Id>>::new();
    for global in module.globals.clone() {
        let id = global.id;
        let Some(point) = module.bind_point(global).filter(|_| global.is_variable()) else {
            continue;
        };
        let is_read_only = |id| stated_access(module, id) == Access::Read;
        let is_array = |id| module.element_type(id) != module.content_type(id);
        let is_alias = |&other: &Id| match kind_of(module, id).shared_with(kind_of(module, other)) {
            Some(BindingKind::StorageBuffer) => {
                !has_registers || is_read_only(id) == is_read_only(other)
            }
            Some(_) => true,
            // Arrays of different kinds at one binding are views of a descriptor heap.
            None => is_array(id) && is_array(other) && !has_registers,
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
