//! Small queries and edits of a compiled module that several languages need.

use spirv::Capability;

use crate::base::{Map, Set};
use crate::module::{Id, Module, Note};

/// The functions other than entry points, by name. Overloads are in the module's order.
pub(super) fn functions_by_name(module: &Module) -> Map<String, Vec<Id>> {
    let entries = entry_functions(module);
    let mut found: Map<String, Vec<Id>> = Map::new();
    for id in module.functions.iter().map(|function| function.def.id) {
        if !entries.contains(&id)
            && (module.name(id).is_some() || module.linkage_type(id).is_some())
        {
            found.entry(module.display_name(id)).or_default().push(id);
        }
    }
    found
}

fn entry_functions(module: &Module) -> Set<Id> {
    module.entry_points.iter().map(|it| it.function).collect()
}

/// Removes the execution modes of functions that are not entry points.
pub(super) fn drop_stray_modes(module: &mut Module) {
    let entries = entry_functions(module);
    module.retain_modes(|module, mode| entries.contains(&module.mode_owner(mode)));
}

/// The note that tells the linker about `id`. Only a module with `Linkage` keeps its notes.
pub(super) fn note_of(module: &mut Module, id: Id) -> &mut Note {
    module.capabilities.insert(Capability::Linkage as u32);
    module.notes.entry(id).or_default()
}

pub(super) fn variable_named(module: &Module, name: &str) -> Option<Id> {
    let mut variables = module.variables();
    variables.find(|&id| module.name(id).as_deref() == Some(name))
}

pub(super) fn remove_variables(module: &mut Module, variables: &[Id]) {
    module.retain_definitions(|id| !variables.contains(&id));
    for entry in &mut module.entry_points {
        entry.interface.retain(|id| !variables.contains(id));
    }
}
