//! An integer built-in, such as the view index, must be `Flat` in a fragment shader and must not
//! be in a vertex shader. A library that reads one was compiled for one of the two.

use spirv::{Capability, Decoration, Op, StorageClass};

use crate::analysis::{CallGraph, FunctionIndex};
use crate::base::{Map, Result, Stage};
use crate::module::{Id, Module};
use crate::rewrite::Editor;

/// The interface lists must be complete. Returns whether it changed any code.
pub(super) fn adjust(module: &mut Module, graph: &CallGraph, entries: &[usize]) -> Result<bool> {
    let is_flat = |module: &Module, id| module.is_decorated(id, Decoration::Flat);
    let wants_flat = |module: &Module, at: usize| module.entry_points[at].stage == Stage::Fragment;
    // Each wrongly decorated variable, with all entry points that list it.
    let mut wrong: Map<Id, Vec<usize>> = Map::new();
    for &at in entries {
        for &id in &graph.reaches[at].ids {
            if is_integer_builtin(module, id) && is_flat(module, id) != wants_flat(module, at) {
                wrong.insert(id, Vec::new());
            }
        }
    }
    for (at, entry) in module.entry_points.iter().enumerate() {
        for id in &entry.interface {
            wrong.entry(*id).and_modify(|users| users.push(at));
        }
    }

    let mut changed = false;
    for (variable, users) in wrong {
        let flat = is_flat(module, variable);
        if users.iter().all(|&at| wants_flat(module, at) != flat) {
            module.set_flag(variable, Decoration::Flat, !flat);
            continue;
        }
        changed = true;
        make_private(&mut Editor::new(module), variable, &users)?;
    }
    Ok(changed)
}

fn is_integer_builtin(module: &Module, id: Id) -> bool {
    module.def(id).op == Op::Variable
        && module.is_in(id, StorageClass::Input)
        && module.is_decorated(id, Decoration::BuiltIn)
        && module.is_signed(module.content_type(id)).is_some()
        && module.has_capability(Capability::Shader)
}

/// Gives each of the entry points `users` an input of its own, which it first copies into `variable`.
fn make_private(editor: &mut Editor, variable: Id, users: &[usize]) -> Result<()> {
    let (ty, positions) = (editor.content_type(variable), FunctionIndex::new(editor));
    for &at in users {
        let input = editor.variable_for(variable, StorageClass::Input, ty);
        let entry = &mut editor.module.entry_points[at];
        entry.interface.retain(|&id| id != variable);
        let (function, is_flat) = (entry.function, entry.stage == Stage::Fragment);
        editor.module.copy_attached(variable, input, |_, _| true);
        editor.module.set_flag(input, Decoration::Flat, is_flat);
        let value = editor.load(input)?;
        editor.store(variable, value)?;
        editor.prepend_to(positions.of(function));
    }
    editor
        .module
        .retain_attached(variable, |_, inst| inst.op == Op::Name);
    editor.retype(variable, StorageClass::Private, ty);
    editor.follow_moves()
}
