//! Splits an initialiser where one statement ends and the next starts.

use spirv::{Op, StorageClass};

use super::{Pointers, is_initialiser};
use crate::base::{Map, Result, Set};
use crate::module::{Function, Id, Inst, Module, View};
use crate::rewrite::Editor;

pub(in crate::link) fn split(module: &mut Module) -> Result<()> {
    // A shader on its own runs all of its initialisers, in their order.
    if module.files.len() == 1 && !module.entry_points.is_empty() {
        return Ok(());
    }
    super::foreign::extract(module)?;
    if !module.functions.iter().any(|it| is_initialiser(module, it)) {
        return Ok(());
    }
    let (mut editor, mut parts) = (Editor::new(module), Map::<Id, Vec<Id>>::new());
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
            parts.entry(function.def.id).or_default().push(part.def.id);
            editor.module.functions.push(part);
        }
    }
    editor.rewrite(|editor, inst| {
        let called = editor.callee(inst).and_then(|whole| parts.get(&whole));
        for &part in called.into_iter().flatten() {
            editor.call(part, &[])?;
        }
        Ok(called.is_some())
    })
}

/// A function's variables, and its code from the first label on, without debug instructions.
pub(super) fn variables_and_code(module: &Module, function: &Function) -> (Vec<Inst>, Vec<Inst>) {
    let sets = module.debug_sets();
    let body = function
        .body
        .iter()
        .filter(|&&inst| module.debug_number(inst, &sets).is_none());
    body.skip_while(|inst| inst.op != Op::Label)
        .partition(|inst| inst.is_variable())
}

/// Makes a function body of each statement. The bodies share ids.
fn statements(editor: &mut Editor, function: &Function) -> Result<Vec<Vec<Inst>>> {
    let (variables, code) = variables_and_code(editor, function);
    let (mut bodies, mut start, mut block) = (Vec::new(), 1, code[0]);
    let mut ends = ends(editor, function, &code);
    ends.extend(has_trailing_code(&code, &ends).then(|| code.len() - 1));
    for end in ends {
        let statement = &code[start..=end];
        let used = statement.iter().flat_map(|&inst| editor.used_ids(inst));
        let used: Set<Id> = used.collect();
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

/// Whether the code after the last statement does more than return.
fn has_trailing_code(code: &[Inst], ends: &[usize]) -> bool {
    let rest = &code[ends.last().map_or(1, |end| end + 1)..];
    rest.iter()
        .any(|inst| !matches!(inst.op, Op::Line | Op::NoLine | Op::Return))
}

/// The position in `code` of each store after which the function can be split.
pub(super) fn ends(module: &Module, function: &Function, code: &[Inst]) -> Vec<usize> {
    let values = function.body.iter().filter(|inst| inst.op != Op::Label);
    let is_local: Set<Id> = values.map(|inst| inst.id).collect();
    let mut last_use = Map::new();
    for (at, &inst) in code.iter().enumerate() {
        let locals = module.used_ids(inst).filter(|id| is_local.contains(id));
        last_use.extend(locals.map(|id| (id, at)));
    }
    let (mut ends, mut pointers) = (Vec::new(), Pointers::default());
    // `live_until` is the last use of any value so far, and `open` the current merge block.
    let (mut live_until, mut open) = (0, None);
    for (at, &inst) in code.iter().enumerate().skip(1) {
        let uses = module
            .used_ids(inst)
            .chain([inst.id])
            .filter_map(|id| last_use.get(&id));
        live_until = uses.fold(live_until, |a, &b| a.max(b));
        let written = pointers.written_by(module, inst);
        let writes = written
            .iter()
            .any(|&id| module.is_in(id, StorageClass::Private));
        match module.view(inst) {
            View::SelectionMerge { merge } => open = open.or(Some(merge)),
            // Code that jumps without a construct cannot be cut.
            View::Branch { .. } | View::BranchConditional { .. } | View::Switch { .. }
                if open.is_none() =>
            {
                break;
            }
            _ => open = open.filter(|&end| end != inst.id),
        }
        let is_end = inst.op == Op::Store && writes && open.is_none() && live_until <= at;
        ends.extend(is_end.then_some(at));
    }
    ends
}
