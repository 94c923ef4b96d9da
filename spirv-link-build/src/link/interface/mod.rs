//! Fits each entry point to the code that it now reaches.

mod builtin_forms;
mod flat_builtins;
mod modes;
mod reconcile;
mod stage_rules;
mod stage_tables;

use spirv::{Op, StorageClass};

use super::Graph;
use super::merges::Merges;
use crate::base::{Result, Version};
use crate::module::{Id, Module};

pub(super) fn complete(module: &mut Module, graph: &mut Graph) -> Result<()> {
    // An entry point that reaches only its own file was checked by that file's compiler.
    let is_mixed = |&at: &usize| {
        let own = module.source_of(module.entry_points[at].function);
        let mut functions = graph.reaches[at].ids[1..]
            .iter()
            .filter(|&&id| matches!(module.def(id).op, Op::Function));
        functions.any(|&id| module.source_of(id) != own || module.notes.contains_key(&id))
    };
    let mixed: Vec<usize> = (0..module.entry_points.len()).filter(is_mixed).collect();
    if !mixed.is_empty() {
        let modes = modes::add(module, graph, &mixed)?;
        stage_rules::check(module, graph, &mixed, &modes)?;
        extend_lists(module, graph);
        let refresh = |module: &mut Module, graph: &mut Graph| {
            *graph = Graph::new(module);
            extend_lists(module, graph);
        };
        if builtin_forms::split_blocks(module, &mixed) {
            refresh(module, graph);
        }
        builtin_forms::drop_signs(module, &mixed);
        if flat_builtins::adjust(module, graph, &mixed) {
            refresh(module, graph);
        }
        let mut merges = Merges::new(module);
        for &at in &mixed {
            reconcile::entry_point(module, &mut merges, at, &graph.reaches[at])?;
        }
        if !merges.is_empty() {
            merges.apply(module)?;
            *graph = Graph::new(module);
        }
    }
    extend_lists(module, graph);
    Ok(())
}

/// Adds to each interface list what is missing from it, and removes repeats.
fn extend_lists(module: &mut Module, graph: &Graph) {
    let lists_all = module.version >= Version::V1_4;
    let mut listed_by = vec![0; graph.uses.node_count()];
    let listed_by = listed_by.as_mut_slice();
    for (at, reach) in graph.reaches.iter().enumerate() {
        let mut list = std::mem::take(&mut module.entry_points[at].interface);
        let mut is_new =
            |id: Id| std::mem::replace(&mut listed_by[graph.uses.node(id)], at + 1) != at + 1;
        list.retain(|&id| is_new(id));
        for &id in &reach.ids {
            let belongs = match module.storage_class(id) {
                Some(StorageClass::Input | StorageClass::Output) => true,
                class => lists_all && class.is_some(),
            };
            if belongs && is_new(id) {
                list.push(id);
            }
        }
        module.entry_points[at].interface = list;
    }
}
