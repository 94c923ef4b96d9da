//! Readies a file's global variables for linking.

use std::cell::LazyCell;

use spirv::{Capability, Decoration, Op, StorageClass};

use super::stubs::LAST_GLOBAL;
use crate::base::{Location, Map, Result};
use crate::compile::compiled::{note_of, remove_variables, variable_named};
use crate::compile::preprocess::as_written::globals;
use crate::compile::preprocess::lines::{FileId, Position};
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::text::fault;
use crate::module::{Inst, Module, Note, Role, Sharing, View};
use crate::reflect::IncludedResource;
use crate::rewrite::Editor;

fn places(shader: &Preprocessed) -> Map<&str, Position> {
    let names = globals(&shader.tokens).names.into_iter().rev();
    names.map(|it| (&*it.text, it.place)).collect()
}

/// The resources that headers declare, apart from those of imported modules.
pub(super) fn included_resources(module: &Module, shader: &Preprocessed) -> Vec<IncludedResource> {
    let places = LazyCell::new(|| places(shader));
    let resources = module
        .variables()
        .filter(|&id| shader.files.len() > 1 && module.is_decorated(id, Decoration::Binding));
    let included = resources.filter_map(|id| {
        let name = module.resource_name(id)?;
        let id = places.get(&*name)?.file;
        let header = shader.file(id);
        (id != FileId(0) && !header.is_generated).then(|| IncludedResource {
            name,
            file: shader.files[0].name.clone(),
            header: header.name.clone(),
        })
    });
    included.collect()
}

/// Keeps a resource or a constant to the library that declares it, if its name starts with `_`.
pub(super) fn mark_private(module: &mut Module, shader: &Preprocessed) {
    let places = LazyCell::new(|| places(shader));
    for global in module.globals.clone() {
        let name = module
            .bind_point(global)
            .and_then(|_| module.resource_name(global.id));
        if let Some(name) = name.filter(|it| it.starts_with('_'))
            && let Some(&place) = places.get(&*name)
            && shader.file(place.file).within == FileId(0)
        {
            let note = note_of(module, global.id);
            (note.location, note.sharing) =
                (Location::file(&shader.files[0].name), Sharing::Private);
        }
    }
}

/// Tells the linker which variables were declared in a header, and in which.
pub(super) fn mark_included(module: &mut Module, shader: &Preprocessed) {
    // Only NV ray tracing reads a payload's location, and not every glslang writes it. Left in place,
    // it would make the linker merge the payloads of two files.
    if module.has_capability(Capability::RayTracingKHR)
        && !module.has_capability(Capability::RayTracingNV)
    {
        for class in [StorageClass::RayPayloadKHR, StorageClass::CallableDataKHR] {
            for id in module.variables_in(class) {
                module.remove_decoration(id, Decoration::Location);
            }
        }
    }
    let variables = Vec::from_iter(module.variables().filter(|&id| module.is_state(id)));
    if variables.is_empty() || shader.files.len() == 1 {
        return;
    }
    let places = places(shader);
    for id in variables {
        let Some(&place) = module.resource_name(id).and_then(|name| places.get(&*name)) else {
            continue;
        };
        let file = shader.file(place.file).within;
        if file != FileId(0) {
            let line = if file == place.file { place.line } else { 0 };
            let location = Location::new(&*shader.file(file).name, line, 0);
            module.notes.insert(
                id,
                Note {
                    location,
                    role: Role::Included,
                    ..Note::default()
                },
            );
        }
    }
}

/// Moves what `main` does before it sets [`LAST_GLOBAL`] into an initialiser, and removes that variable.
pub(super) fn extract_initialiser(module: &mut Module) -> Result<()> {
    let marker = variable_named(module, LAST_GLOBAL);
    let is_end = |&inst: &_| matches!(module.view(inst), View::Store { pointer, .. } if Some(pointer) == marker);
    let mut functions = module.functions.iter().enumerate();
    let Some((main, end)) =
        functions.find_map(|(at, it)| Some((at, it.body.iter().position(is_end)?)))
    else {
        return Err(
            fault("glslang's output does not show where the global initialisers end").into(),
        );
    };
    remove_variables(module, marker.as_slice());
    module.functions[main].body.remove(end);
    let (function, sets) = (&module.functions[main], module.debug_sets());
    let code = &function.body[function.code_start()..end];
    let is_code = |it: &&Inst| {
        !matches!(it.op, Op::Line | Op::NoLine) && module.debug_number(**it, &sets).is_none()
    };
    match code.iter().rfind(is_code) {
        Some(&last) => Editor::new(module).extract_initialiser(main, last),
        None => Ok(()),
    }
}
