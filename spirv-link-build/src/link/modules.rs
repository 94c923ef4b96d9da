//! Inputs that other inputs import by name.
//!
//! An importer declares what it takes from such a module, with a note that names the module's file.
//! Each such declaration is bound to that module, even if other files define the same name.

use spirv::Decoration;

use super::conflict;
use super::globals::redirect;
use super::header::drop_entry_point;
use crate::base::{Map, Result, Sort};
use crate::module::{Id, Module, Role, Sharing};

/// Where the imports of one input are sought.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ImportScope<'a> {
    /// The sorted positions of the inputs that are searched first for its prototypes.
    pub first: Option<&'a [usize]>,
    /// The files that it imports from, sorted, each with its position.
    pub modules: &'a [(&'a str, usize)],
    /// Whether it is there only because it is imported, and so adds no entry point and no export.
    pub is_internal: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Scopes<'a>(pub &'a [ImportScope<'a>]);

impl<'a> Scopes<'a> {
    pub(super) fn of(self, module: &Module, id: Id) -> ImportScope<'a> {
        if self.0.is_empty() {
            return ImportScope::default();
        }
        let scope = module.file_of(id).and_then(|file| self.0.get(file));
        scope.copied().unwrap_or_default()
    }

    /// The position of the module that the declaration `id` is imported from.
    pub(super) fn source_of(self, module: &Module, id: Id) -> Option<usize> {
        let file = &*module.notes.get(&id)?.location.file;
        let modules = self.of(module, id).modules;
        Some(modules[modules.binary_search_by_key(&file, |it| it.0).ok()?].1)
    }

    /// Whether `id` lies in a file that another imports.
    pub(super) fn is_imported(self, module: &Module, id: Id) -> bool {
        let file = module.file_of(id);
        let mut imported = self.0.iter().flat_map(|it| it.modules);
        imported.any(|it| Some(it.1) == file)
    }

    pub(super) fn has_modules(self) -> bool {
        self.0
            .iter()
            .any(|it| it.is_internal || !it.modules.is_empty())
    }
}

/// Readies the imported inputs, and binds the specialization constants that are imported from them.
pub(crate) fn prepare_modules(module: &mut Module, scopes: Scopes) -> Result<()> {
    if !scopes.has_modules() {
        return Ok(());
    }
    for at in (0..module.entry_points.len()).rev() {
        let function = module.entry_points[at].function;
        if scopes.of(module, function).is_internal {
            module.mark_spare_entry(function);
            drop_entry_point(module, at);
        }
    }
    share_state_of_repeated_modules(module, scopes);
    keep_overrides_apart(module, scopes);
    let (mut constants, pairs) = (vec![0; module.bound()], imported_globals(module, scopes)?);
    for &[import, definition] in &pairs {
        if module.def(import).is_variable() {
            module.remove_decoration(import, Decoration::DescriptorSet);
            module.remove_decoration(import, Decoration::Binding);
        } else {
            constants[import.index()] = definition.0;
        }
    }
    if pairs.iter().any(|pair| constants[pair[0].index()] != 0) {
        module.replace_ids(&constants);
        module.sort_globals();
    }
    Ok(())
}

/// Returns the functions that now pass a texture of another type than their callee takes.
pub(super) fn bind_variables(module: &mut Module, scopes: Scopes) -> Result<Vec<Id>> {
    match scopes.has_modules() {
        true => redirect(module, &imported_globals(module, scopes)?),
        false => Ok(Vec::new()),
    }
}

/// A module that is compiled with two sets of defines still has each of its variables once.
fn share_state_of_repeated_modules(module: &mut Module, scopes: Scopes) {
    let mut counts: Map<&str, usize> = Map::new();
    for file in &module.files {
        *counts.entry(&file.name).or_default() += 1;
    }
    let is_repeated = |id| module.input_of(id).is_some_and(|it| counts[&*it.name] > 1);
    let is_shared = |&id: &Id| {
        module.is_state(id)
            && scopes.of(module, id).is_internal
            && scopes.source_of(module, id).is_none()
            && is_repeated(id)
    };
    for id in Vec::from_iter(module.variables().filter(is_shared)) {
        let location = module.location(id);
        let note = module.notes.entry(id).or_default();
        (note.location, note.role) = (location, Role::Included);
    }
}

/// An override belongs to its WGSL module. In GLSL and Slang, a constant that two files declare alike
/// may well come from one header.
fn keep_overrides_apart(module: &mut Module, scopes: Scopes) {
    let constants = module.globals.iter().filter(|it| it.is_specializable());
    let overrides = constants.map(|it| it.id).filter(|&id| {
        !module.is_from_c_like_source(id)
            && scopes.source_of(module, id).is_none()
            && scopes.is_imported(module, id)
    });
    for id in Vec::from_iter(overrides) {
        let location = module.location(id);
        let note = module.notes.entry(id).or_default();
        (note.location, note.sharing) = (location, Sharing::Private);
    }
}

/// Each imported variable or specialization constant, with the one that it means.
fn imported_globals(module: &Module, scopes: Scopes) -> Result<Vec<[Id; 2]>> {
    let globals = module
        .globals
        .iter()
        .filter(|it| it.is_variable() || it.is_specializable());
    let (imports, mut own): (Vec<Id>, Vec<Id>) = globals
        .map(|it| it.id)
        .partition(|&id| scopes.source_of(module, id).is_some());
    if imports.is_empty() {
        return Ok(Vec::new());
    }
    // A module's own declaration wins over that of a module which it has imported.
    own.retain(|&id| !module.is_stage_io(id));
    let is_own = |id| {
        module
            .input_of(id)
            .is_some_and(|it| it.name == module.location(id).file)
    };
    own.order_by_key(|&id| (is_own(id), std::cmp::Reverse(module.unit_of(id))));
    let named = own
        .into_iter()
        .filter_map(|id| Some(((module.file_of(id), module.resource_name(id)?), id)));
    let named = Map::from_iter(named);
    let pairs = imports.into_iter().map(|id| {
        let key = (scopes.source_of(module, id), module.display_name(id));
        match named.get(&key) {
            Some(&definition) if module.def(definition).op == module.def(id).op => {
                Ok([id, definition])
            }
            _ => Err(conflict(format!(
                "{} is imported, but its module has no such global",
                module.mention(id)
            ))
            .into()),
        }
    });
    pairs.collect()
}

/// Keeps a library from exporting the functions of inputs that it only imports.
pub(super) fn hide_exports(module: &mut Module, scopes: Scopes) {
    let is_hidden = |id| module.is_export(id) && scopes.of(module, id).is_internal;
    for id in Vec::from_iter(module.symbols().map(|it| it.id).filter(|&id| is_hidden(id))) {
        module.remove_decoration(id, Decoration::LinkageAttributes);
    }
}
