//! A library that launches mesh workgroups passes on the payload of the shader that calls it.

use spirv::{Op, StorageClass};

use crate::analysis::{CallGraph, FunctionIndex};
use crate::base::{Result, Stage};
use crate::module::{Module, View};
use crate::rewrite::Editor;

pub(super) fn pass_on(module: &mut Module, graph: &CallGraph, entries: &[usize]) -> Result<()> {
    let mut editor = Editor::new(module);
    for &at in entries {
        let reached = &graph.reaches[at].ids;
        let is_payload = |&&id: &&_| editor.is_in(id, StorageClass::TaskPayloadWorkgroupEXT);
        let is_task = editor.entry_points[at].stage == Stage::Task;
        let Some(&payload) = is_task.then(|| reached.iter().find(is_payload)).flatten() else {
            continue;
        };
        let positions = FunctionIndex::new(&editor);
        for function in reached.iter().filter_map(|&id| positions.get(id)) {
            editor.rewrite_function(function, |editor, inst| match editor.view(inst) {
                View::EmitMeshTasksEXT { payload: None } => {
                    let operands = Vec::from_iter(editor.operands(inst).chain([payload]));
                    editor
                        .statement(Op::EmitMeshTasksEXT, &operands)
                        .map(|()| true)
                }
                _ => Ok(false),
            })?;
        }
    }
    Ok(())
}
