//! Fits each entry point to the code that it now reaches.

mod builtin_forms;
mod flat_builtins;
mod level_of_detail;
mod modes;
mod payloads;
mod push_constants;
mod reconcile;
mod semantics;
mod stage_match;
mod stage_rules;
mod stage_tables;
mod task_payload;

pub(crate) use level_of_detail::SAMPLING_FORMS;
pub(crate) use payloads::{RayStage, ray_stages};
pub(crate) use semantics::pair_semantics;
use spirv::Op;
pub(crate) use stage_match::match_stages;

use super::Merges;
use crate::analysis::CallGraph;
use crate::base::Result;
use crate::module::Module;

/// Returns the updated call graph.
pub(crate) fn complete_interfaces(module: &mut Module, mut graph: CallGraph) -> Result<CallGraph> {
    // An entry point that reaches only its own file was checked by that file's compiler.
    let is_mixed = |&at: &usize| {
        let own = module.file_of(module.entry_points[at].function);
        let mut functions = graph.reaches[at].ids[1..]
            .iter()
            .filter(|&&id| matches!(module.def(id).op, Op::Function));
        functions.any(|&id| module.file_of(id) != own || module.notes.contains_key(&id))
    };
    let mixed: Vec<usize> = (0..module.entry_points.len()).filter(is_mixed).collect();
    module.list_interfaces(&graph);
    if mixed.is_empty() {
        return Ok(graph);
    }
    modes::check_assumed(module, &graph, &mixed)?;
    let modes = modes::add(module, &graph, &mixed)?;
    if level_of_detail::make_explicit(module, &graph, &mixed, &modes)? {
        graph = CallGraph::new(module);
    }
    stage_rules::check(module, &graph, &mixed, &modes)?;
    let refresh = |module: &mut Module| {
        let graph = CallGraph::new(module);
        module.list_interfaces(&graph);
        graph
    };
    if builtin_forms::split_blocks(module, &mixed)? {
        graph = refresh(module);
    }
    builtin_forms::drop_signs(module, &mixed)?;
    if flat_builtins::adjust(module, &graph, &mixed)? {
        graph = refresh(module);
    }
    let mut merges = Merges::new(module);
    for &at in &mixed {
        reconcile::entry_point(module, &mut merges, at, &graph.reaches[at])?;
    }
    task_payload::pass_on(module, &graph, &mixed)?;
    if merges.is_empty() {
        module.list_interfaces(&graph);
        return Ok(graph);
    }
    merges.apply(module)?;
    Ok(refresh(module))
}
