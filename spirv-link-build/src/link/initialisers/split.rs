//! Splits an initialiser where one statement ends and the next starts.

use std::collections::{HashMap, HashSet};

use spirv::Op;

use super::{Pointers, is_initialiser};
use crate::base::Result;
use crate::module::{Function, Id, Inst, Module, View};
use crate::rewrite::Editor;

pub(in crate::link) fn split(module: &mut Module) -> Result<()> {
    if !module.functions.iter().any(|it| is_initialiser(module, it)) {
        return Ok(());
    }
    let mut editor = Editor::new(module);
    for function in std::mem::take(&mut editor.module.functions) {
        let statements = match is_initialiser(&editor, &function) {
            true => statements(&mut editor, &function)?,
            false => Vec::new(),
        };
        if statements.len() < 2 {
            editor.module.functions.push(function);
            continue;
        }
        for body in statements {
            let part = editor.clone_function(&Function { body, ..function });
            editor.module.mark_initialiser(part.def.id, 0);
            editor.module.functions.push(part);
        }
    }
    Ok(())
}

/// The body of a function for each statement. The bodies share ids.
fn statements(editor: &mut Editor, function: &Function) -> Result<Vec<Vec<Inst>>> {
    let sets = editor.debug_sets();
    let (variables, code): (Vec<Inst>, Vec<Inst>) = function
        .body
        .iter()
        .filter(|&&inst| editor.debug_number(inst, &sets).is_none())
        .skip_while(|inst| inst.op != Op::Label)
        .partition(|inst| inst.is_variable());
    let (mut bodies, mut start, mut block) = (Vec::new(), 1, code[0]);
    for end in ends(editor, function, &code) {
        let statement = &code[start..=end];
        let used = statement.iter().flat_map(|&inst| editor.used_ids(inst));
        let used: HashSet<Id> = used.collect();
        let mut body = vec![block];
        body.extend(variables.iter().filter(|it| used.contains(&it.id)));
        body.extend(statement);
        if end + 1 < code.len() {
            body.push(editor.make(Op::Return, &[])?);
        }
        bodies.push(body);
        block = *statement
            .iter()
            .rfind(|inst| inst.op == Op::Label)
            .unwrap_or(&block);
        start = end + 1;
    }
    Ok(bodies)
}

/// The position in `code` of each statement's last instruction; none if it cannot be cut.
fn ends(module: &Module, function: &Function, code: &[Inst]) -> Vec<usize> {
    let values = function.body.iter().filter(|inst| inst.op != Op::Label);
    let is_local: HashSet<Id> = values.map(|inst| inst.id).collect();
    let mut last_use = HashMap::new();
    for (at, &inst) in code.iter().enumerate() {
        let locals = module.used_ids(inst).filter(|id| is_local.contains(id));
        last_use.extend(locals.map(|id| (id, at)));
    }
    let (mut ends, mut pointers) = (Vec::new(), Pointers::default());
    // The last use of any value so far, and the end of an open construct.
    let (mut horizon, mut open) = (0, None);
    let mut acts = false;
    for (at, &inst) in code.iter().enumerate().skip(1) {
        let uses = module
            .used_ids(inst)
            .chain([inst.id])
            .filter_map(|id| last_use.get(&id));
        horizon = uses.fold(horizon, |a, &b| a.max(b));
        let writes = !pointers.written_by(module, inst).is_empty();
        match module.view(inst) {
            View::SelectionMerge { merge } => open = open.or(Some(merge)),
            // Code that jumps without a construct cannot be cut.
            View::Branch { .. } | View::BranchConditional { .. } | View::Switch { .. }
                if open.is_none() =>
            {
                return Vec::new();
            }
            _ => open = open.filter(|&end| end != inst.id),
        }
        let is_end = inst.op == Op::Store && writes && open.is_none() && horizon <= at
            || at + 1 == code.len() && acts;
        ends.extend(is_end.then_some(at));
        acts = !is_end && (acts || !matches!(inst.op, Op::Line | Op::NoLine));
    }
    ends
}
