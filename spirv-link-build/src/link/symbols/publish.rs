//! Decides which linkage the output keeps, and under which names.

use std::path::Path;

use spirv::{Capability, Decoration};

use crate::analysis::plain_name;
use crate::base::{LinkOptions, Map, Set, Sort};
use crate::module::{Id, Linkage, Module, Role};

/// Removes the linkage that no later link needs, and dead code if `options` ask for that.
/// `is_final` means that there will be no later link.
pub(crate) fn publish(module: &mut Module, options: &LinkOptions, is_final: bool) {
    let symbols = module.linkable().filter_map(|id| module.symbol(id));
    let unneeded = symbols.filter(|it| match it.linkage {
        _ if options.create_library => false,
        Linkage::Import => module.is_decorated(it.id, Decoration::BuiltIn),
        _ => is_final || !it.is_initialiser(),
    });
    for id in Vec::from_iter(unneeded.map(|it| it.id)) {
        module.remove_decoration(id, Decoration::LinkageAttributes);
    }
    module.drop_stale_debug_info();
    if options.remove_dead_code {
        module.remove_dead_code();
    }
    declare_linkage(module, options);
}

/// Declares the capabilities for the linkage that is left, and readies it for the next link.
fn declare_linkage(module: &mut Module, options: &LinkOptions) {
    let left: Vec<(Id, Linkage)> = module
        .linkable()
        .filter_map(|id| Some((id, module.linkage_type(id)?)))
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
    make_names_unique(module);
    record_units(module);
}

/// Gives overloads, and initialisers, linkage names of their own.
fn make_names_unique(module: &mut Module) {
    let symbols = module.linkable().filter_map(|id| module.symbol(id));
    let symbols = Vec::from_iter(
        symbols.map(|it| (it.id, it.linkage, it.is_initialiser(), it.name.into_owned())),
    );
    let mut counts: Map<&str, u32> = Map::new();
    for (.., name) in &symbols {
        *counts.entry(plain_name(name)).or_default() += 1;
    }
    let mut taken = Set::new();
    for (index, &(id, linkage, is_initialiser, ref old)) in symbols.iter().enumerate() {
        if is_initialiser {
            module.mark_initialiser(id, index);
        } else if module.has_role(id, Role::Symbol) {
            let mut name = plain_name(old).to_owned();
            if counts[&*name] > 1 {
                name += &module.parameter_list(id, Module::describe_type);
                if !taken.insert(name.clone()) {
                    name += &format!("#{index}");
                }
            }
            if name != *old {
                module.set_linkage(id, &name, linkage);
            }
        }
    }
}

/// Notes which file declared each resource, since only those of one file are aliases.
fn record_units(module: &mut Module) {
    if module.files.len() == 1 {
        return;
    }
    let placed = module
        .globals
        .iter()
        .filter(|&&inst| module.bind_point(inst).is_some())
        .map(|inst| inst.id);
    let mut ids: Vec<Id> = placed.chain(module.notes.keys().copied()).collect();
    if !module.notes.is_empty() {
        ids.extend(module.function_ids());
    }
    let found: Vec<_> = ids
        .into_iter()
        .map(|id| (id, module.unit_of(id), module.location(id)))
        .collect();
    let mut units: Vec<_> = found.iter().map(|&(_, unit, _)| unit).collect();
    units.order();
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
