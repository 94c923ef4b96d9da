//! Restores the original names, files and lines in a module that naga made of composed text.

use spirv::Op;

use super::composed::UnitId;
use super::edits::Edited;
use super::file::WgslFile;
use crate::base::{Map, TextFile};
use crate::compile::compiled::note_of;
use crate::compile::debug;
use crate::module::{Module, Role, Sharing, View};

/// Marks the resources and overrides that belong to their module, before [`restore`] renames them.
pub(super) fn mark_private(source: &WgslFile, module: &mut Module) {
    let items = Map::from_iter(source.items.iter().map(|it| (it.name.text, it)));
    for global in module.globals.clone() {
        let name = module
            .bind_point(global)
            .and_then(|_| module.name(global.id));
        let Some(item) = name.and_then(|name| items.get(&*name)) else {
            continue;
        };
        let origin = source.origin(item.name.text);
        let is_imported = origin.unit != UnitId::ROOT;
        // The stages of a pipeline may each declare a resource whose name starts with `_`.
        let is_private = origin.is_marked_private
            || origin.is_private && (is_imported || module.entry_points.is_empty())
            || is_imported && global.is_specializable();
        if is_private && !source.unit(&origin).is_foreign {
            let note = note_of(module, global.id);
            (note.location, note.sharing) = (source.location(item.name.start), Sharing::Private);
        }
    }
}

/// The linker then treats the globals of each module as it treats those of a header.
pub(super) fn restore(source: &WgslFile, module: &mut Module) {
    let composed = source.composed;
    if composed.is_plain {
        return;
    }
    let starts =
        naga::FastHashMap::from_iter(source.items.iter().map(|it| (it.name.text, it.name.start)));
    let globals = module.globals.iter().filter(|it| {
        it.op == Op::TypeStruct
            || it.is_specializable()
            || it.is_variable() && !module.is_stage_io(it.id)
    });
    let functions = module.functions.iter().map(|it| &it.def);
    for inst in Vec::from_iter(globals.chain(functions).copied()) {
        let written = module.name(inst.id).unwrap_or_default().into_owned();
        // naga's copy of a struct for uniform buffers is named after the struct.
        let (prefix, name) = match written.strip_prefix("std140_") {
            Some(name) if !starts.contains_key(&*written) => ("std140_", name),
            _ => ("", &*written),
        };
        let Some((origin, &start)) = composed.origins.get(name).zip(starts.get(name)) else {
            continue;
        };
        let is_foreign = source.unit(origin).is_foreign;
        let is_known_outside =
            !is_foreign && inst.op != Op::TypeStruct && !module.is_state(inst.id);
        let name = if is_known_outside {
            &origin.exposed
        } else {
            &origin.name
        };
        module.rename(inst.id, &format!("{prefix}{name}"));
        if origin.unit != UnitId::ROOT && inst.op != Op::TypeStruct {
            let note = note_of(module, inst.id);
            (note.location, note.unit) = (source.location(start), origin.unit.0 as u32);
            if inst.op != Op::Function && !is_foreign {
                note.role = Role::Included;
            }
        }
    }
    for entry in &mut module.entry_points {
        entry.name = source.origin(&entry.name).exposed.clone();
        // A re-exported entry point counts as the compiled file's own.
        let note = module.notes.entry(entry.function);
        note.and_modify(|note| note.unit = 0);
    }
}

/// Makes the debug information refer to the user's files, and not to `edited`.
pub(super) fn describe_sources(source: &WgslFile, edited: &Edited, module: &mut Module) {
    let composed = source.composed;
    let (mut files, mut positions) = (Vec::new(), Map::new());
    for unit in &composed.units {
        let parts = unit.file.parts.iter().map(|it| &it.file);
        for file in parts.chain([&unit.file]) {
            positions.entry(&file.name).or_insert_with(|| {
                files.push((&*file.name, (!unit.is_foreign).then_some(&*file.text)));
                files.len() - 1
            });
        }
    }
    let strings = debug::describe_sources(module, &files, |_| None);
    if composed.is_plain || strings.is_empty() {
        return;
    }
    let text = TextFile::new("", &*edited.text);
    let moved = |module: &mut Module, inst| {
        let View::Line { line, column } = module.view(inst) else {
            return inst;
        };
        let offset = text.start_of_line(line) + column.saturating_sub(1) as usize;
        let offset = edited.source_of(offset).1;
        let place = composed.locate(offset);
        module.make(
            Op::Line,
            &[strings[positions[&place.file]].0, place.line, place.column],
        )
    };
    for at in 0..module.functions.len() {
        let body = std::mem::take(&mut module.functions[at].body);
        module.functions[at].body = body.into_iter().map(|inst| moved(module, inst)).collect();
    }
    for (id, line) in module.lines.clone() {
        let line = moved(module, line);
        module.lines.insert(id, line);
    }
}
