//! Constants. naga knows plain specialization constants, but nothing that is computed from them,
//! and no infinity or NaN. Those are computed by the functions that use them.

use spirv::Op;

use super::editor;
use crate::analysis::{CallGraph, FunctionIndex};
use crate::base::{Map, Result, Set};
use crate::module::{Id, Inst, Module, View};
use crate::rewrite::Editor;

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let mut derived = Set::new();
    for at in 0..module.globals.len() {
        let inst = module.globals[at];
        let varies = |id| derived.contains(&id) || module.def(id).is_specializable();
        if inst.op == Op::SpecConstantComposite && !module.used_ids(inst).any(varies) {
            module.globals[at] = editor(module).with_opcode(inst, Op::ConstantComposite)?;
        } else if matches!(inst.op, Op::SpecConstantOp | Op::SpecConstantComposite)
            || inst.op == Op::ConstantComposite && module.used_ids(inst).any(varies)
            || is_not_finite(module, inst)
        {
            derived.insert(inst.id);
        }
    }
    if !derived.is_empty() {
        let mut editor = editor(module);
        store_initialisers(&mut editor, &derived)?;
        for function in 0..editor.functions.len() {
            compute_in(&mut editor, function, &derived)?;
        }
    }
    Ok(())
}

fn is_not_finite(module: &Module, inst: Inst) -> bool {
    inst.op == Op::Constant
        && matches!(module.view(inst), View::Constant { literal: &[bits] } if !f32::from_bits(bits).is_finite())
        && matches!(
            module.view_of(module.type_of(inst.id)),
            View::TypeFloat { width: 32, .. }
        )
}

/// An initialiser must be a constant, so a derived one becomes a store.
fn store_initialisers(editor: &mut Editor, derived: &Set<Id>) -> Result<()> {
    let value_of = |module: &Module, id| module.initializer(id).filter(|it| derived.contains(it));
    for function in 0..editor.functions.len() {
        editor.owner = editor.functions[function].def.id;
        for at in 0..editor.functions[function].code_start() {
            let inst = editor.functions[function].body[at];
            if let Some(value) = value_of(editor, inst.id) {
                editor.store(inst.id, value)?;
                editor.module.functions[function].body[at] = editor.uninitialised(inst)?;
            }
        }
        editor.prepend_to(function);
    }
    let positions = FunctionIndex::new(editor);
    for reach in CallGraph::new(editor).reaches {
        for &variable in &reach.ids {
            if let Some(value) = value_of(editor, variable) {
                editor.store(variable, value)?;
            }
        }
        editor.prepend_to(positions.of(reach.ids[0]));
    }
    for at in 0..editor.globals.len() {
        let inst = editor.globals[at];
        if value_of(editor, inst.id).is_some() {
            editor.module.globals[at] = editor.uninitialised(inst)?;
        }
    }
    Ok(())
}

/// Computes the derived constants that a function uses at its start, where a driver folds them.
fn compute_in(editor: &mut Editor, function: usize, derived: &Set<Id>) -> Result<()> {
    let (module, body) = (
        &*editor.module,
        editor.module.functions[function].body.clone(),
    );
    editor.owner = module.functions[function].def.id;
    let operands = body.iter().flat_map(|&inst| module.used_ids(inst));
    let mut pending: Vec<Id> = operands.filter(|id| derived.contains(id)).collect();
    let mut computed: Map<Id, Id> = Map::new();
    while let Some(&id) = pending.last() {
        let def = editor.def(id);
        let before = pending.len();
        if !computed.contains_key(&id) {
            let operands = editor.operands(def);
            pending
                .extend(operands.filter(|id| derived.contains(id) && !computed.contains_key(id)));
        }
        if pending.len() > before {
            continue;
        }
        pending.pop();
        if computed.contains_key(&id) {
            continue;
        }
        let (op, operands) = match editor.view(def) {
            View::Constant { literal: &[bits] } => (Op::Bitcast, vec![editor.index(bits).0]),
            View::SpecConstantOp { op, operands } => (op.unwrap_or(Op::Nop), operands.to_vec()),
            _ => (Op::CompositeConstruct, editor.operand_words(def).to_vec()),
        };
        let value = editor.raw(op, editor.type_of(id), &operands)?;
        editor
            .module
            .map_ids(editor.def(value), |id| *computed.get(&id).unwrap_or(&id));
        computed.insert(id, value);
    }
    if !computed.is_empty() {
        for inst in body {
            editor
                .module
                .map_ids(inst, |id| *computed.get(&id).unwrap_or(&id));
        }
        editor.prepend_to(function);
    }
    Ok(())
}
