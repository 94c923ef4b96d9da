//! Finds the constants and structs of the project's libraries, whether or not a shader reads them.
//!
//! A module that is composed as text has no interface, so its declarations are compiled by themselves.

use std::sync::Arc;

use super::objects::Objects;
use crate::base::{Map, Set, decode};
use crate::compile::{self, ImportStyle, InputOptions, ModulePackage, without_extensions};
use crate::emit::Library;
use crate::host::paths;
use crate::project::{CompilationId, OutputPlan, Selection};

/// The libraries that `outputs` import or link, sorted by their files' names.
pub(crate) fn libraries(outputs: &[OutputPlan], objects: &mut Objects) -> Vec<Library> {
    let mut uses = Map::<String, Vec<CompilationId>>::new();
    for id in Set::from_iter(outputs.iter().flat_map(OutputPlan::compilations)) {
        let mut found = Vec::new();
        for file in objects.composed(id).to_vec() {
            if file.package.name == ModulePackage::OWN
                && let Ok(source) = objects.source_of(&file)
            {
                let settings = objects.compilations.get(id).settings.of_module(&file);
                found.push((source, file.language, settings));
            }
        }
        let own = objects.compilations.get(id);
        if own.settings.package.name == ModulePackage::OWN
            && objects.summary(id).is_some_and(|it| !it.has_entry_points)
        {
            match own.language.frontend().import_style() {
                ImportStyle::Composed => found.push((
                    own.source.clone(),
                    own.language.clone(),
                    own.settings.clone(),
                )),
                _ => uses.entry(own.source.name.clone()).or_default().push(id),
            }
        }
        for (source, language, settings) in found {
            let options = InputOptions {
                only_declarations: true,
                ..InputOptions::default()
            };
            let list = uses.entry(source.name.clone()).or_default();
            list.push(
                objects
                    .compilations
                    .add_on_demand(source, language, options, &settings),
            );
        }
    }
    compile_distinct(&mut uses, objects);
    let all = uses.into_values().filter_map(|ids| library(&ids, objects));
    all.collect()
}

/// Leaves of each library's compilations only those that can differ, and compiles them. Permutations
/// give a module many settings, and its declarations read few defines.
fn compile_distinct(uses: &mut Map<String, Vec<CompilationId>>, objects: &mut Objects) {
    for round in 0.. {
        let next = Vec::from_iter(uses.values().filter_map(|it| it.get(round).copied()));
        if next.is_empty() {
            return;
        }
        objects.compile(next);
        for ids in uses.values_mut().filter(|it| round < it.len()) {
            let (done, rest) = (ids[round], ids.split_off(round + 1));
            ids.extend(
                rest.into_iter()
                    .filter(|&it| !objects.would_compile_alike(done, it)),
            );
        }
    }
}

fn library(ids: &[CompilationId], objects: &Objects) -> Option<Library> {
    let source = &objects.compilations.get(ids[0]).source;
    let file = paths::from_root(&source.name, &objects.context.root);
    if file.starts_with("../") {
        return None;
    }
    let interfaces = ids.iter().filter_map(|&id| objects.interface(id));
    let interfaces = interfaces.collect::<Result<Vec<_>, _>>();
    let fault = interfaces
        .as_ref()
        .err()
        .map(|it| it.diagnostics[0].message.clone());
    let interfaces = Vec::from_iter(interfaces.iter().flatten().map(|it| Arc::as_ref(&it.1)));
    let items = compile::common_items(&interfaces, &file, &decode(&source.bytes));
    (fault.is_some() || !items.is_empty()).then(|| Library {
        path: without_extensions(&file)
            .split('/')
            .map(String::from)
            .collect(),
        file,
        items,
        fault,
    })
}

/// Compiles each module as a whole, so that its faults count even in functions that nothing calls.
/// A module gets the defines of each of its importers, or those of the project if it has none.
pub(crate) fn check_modules(outputs: &[OutputPlan], all: &[CompilationId], objects: &mut Objects) {
    let mut uses = Map::<String, Vec<CompilationId>>::new();
    for id in Set::from_iter(outputs.iter().flat_map(OutputPlan::compilations)) {
        uses.entry(objects.name(id).into()).or_default();
        for file in objects.composed(id).to_vec() {
            if file.package.name == ModulePackage::OWN
                && let Ok(module) = objects.add_module(id, &file)
            {
                uses.entry(file.name).or_default().push(module);
            }
        }
    }
    for &id in all {
        uses.entry(objects.name(id).into()).or_insert(vec![id]);
    }
    compile_distinct(&mut uses, objects);
    for id in uses.into_values().flatten() {
        objects.compilations.select(id, Selection::Matched);
    }
}
