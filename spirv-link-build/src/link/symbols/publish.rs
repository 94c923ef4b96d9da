//! Decides which linkage the output keeps, and under which names.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use spirv::{Capability, Decoration};

use super::report::parameter_list;
use crate::base::LinkOptions;
use crate::bindings::declared_place;
use crate::link::plain_name;
use crate::module::{INITIALISER_PREFIX, Id, Linkage, Module, Role};

/// Removes the linkage that no later link needs. `is_final` means that there will be none.
pub(in crate::link) fn publish(module: &mut Module, options: &LinkOptions, is_final: bool) {
    for id in module.linkable().collect::<Vec<_>>() {
        let Some((name, linkage)) = module.linkage(id) else {
            continue;
        };
        let stays = match linkage {
            Linkage::Import => {
                options.create_library || module.decoration(id, Decoration::BuiltIn).is_none()
            }
            _ => options.create_library || !is_final && name.starts_with(INITIALISER_PREFIX),
        };
        if !stays {
            module.remove_decoration(id, Decoration::LinkageAttributes);
        }
    }
}

/// Declares the capabilities for the linkage that is left, and readies it for the next link.
pub(in crate::link) fn declare_linkage(module: &mut Module, options: &LinkOptions) {
    let left: Vec<(Id, Linkage)> = module
        .linkable()
        .filter_map(|id| Some((id, module.linkage(id)?.1)))
        .collect();
    let has = |wanted| left.iter().any(|&(_, linkage)| linkage == wanted);
    if !has(Linkage::Once) {
        module.extensions.remove("SPV_KHR_linkonce_odr");
    }
    if !has(Linkage::Weak) {
        module.capabilities.remove(&Linkage::WEAK_CAPABILITY);
        module.extensions.remove("SPV_AMD_weak_linkage");
    }
    // A module with no entry point is valid only as a library.
    if left.is_empty() && !options.create_library && !module.entry_points.is_empty() {
        module.capabilities.remove(&(Capability::Linkage as u32));
        return;
    }
    module.capabilities.insert(Capability::Linkage as u32);
    name_apart(module, &left);
    record_units(module);
}

/// Gives overloads, and initialisers, linkage names of their own.
fn name_apart(module: &mut Module, symbols: &[(Id, Linkage)]) {
    let is_from_source = |module: &Module, id| {
        module
            .notes
            .get(&id)
            .is_some_and(|note| note.role == Role::Symbol)
    };
    let name_of = |&(id, _): &(Id, Linkage)| {
        module
            .linkage(id)
            .map(|(name, _)| name.into_owned())
            .unwrap_or_default()
    };
    let names: Vec<String> = symbols.iter().map(name_of).collect();
    let mut counts: HashMap<&str, u32> = HashMap::new();
    for name in &names {
        *counts.entry(plain_name(name)).or_default() += 1;
    }
    let mut taken = HashSet::new();
    for (index, (&(id, linkage), old)) in symbols.iter().zip(&names).enumerate() {
        let mut name = plain_name(old).to_owned();
        if old.starts_with(INITIALISER_PREFIX) {
            name = format!("{INITIALISER_PREFIX}{index}");
        } else if !is_from_source(module, id) {
            continue;
        } else if counts[&*name] > 1 {
            name += &parameter_list(module, id, Module::describe_type);
            if !taken.insert(name.clone()) {
                name += &format!("#{index}");
            }
        }
        if name != *old {
            module.set_linkage(id, &name, linkage);
        }
    }
}

/// Notes which file declared each resource, since only those of one file are aliases.
fn record_units(module: &mut Module) {
    if module.sources.len() == 1 {
        return;
    }
    let placed = module
        .globals
        .iter()
        .filter(|&&inst| declared_place(module, inst).is_some())
        .map(|inst| inst.id);
    let mut ids: Vec<Id> = placed.chain(module.notes.keys().copied()).collect();
    if !module.notes.is_empty() {
        ids.extend(module.functions.iter().map(|function| function.def.id));
    }
    let found: Vec<_> = ids
        .into_iter()
        .map(|id| (id, module.unit_of(id), module.location(id)))
        .collect();
    let mut units: Vec<_> = found.iter().map(|&(_, unit, _)| unit).collect();
    units.sort_unstable();
    units.dedup();
    for (id, unit, mut location) in found {
        // The output must not depend on where the inputs were.
        let path = Path::new(&location.file);
        if path.is_absolute()
            && let Some(name) = path.file_name()
        {
            location.file = name.to_string_lossy().into_owned();
        }
        let note = module.notes.entry(id).or_default();
        (note.unit, note.location) = (
            units.partition_point(|&other| other < unit) as u32,
            location,
        );
    }
}
