//! Branches from inside a `switch` to the end of the loop around it. To naga they leave only the
//! `switch`.
//!
//! Such a branch stays, and sets a flag first. A new block after the `switch` leaves the loop if the
//! flag is set, so the code means the same however the branch is read.

use spirv::Op;

use super::editor;
use super::flow_graph::FlowGraph;
use crate::base::{Map, Result, Set};
use crate::module::{Function, Id, Inst, Module, View, grammar};
use crate::rewrite::Editor;

/// A `switch` that some block leaves for the end of a loop.
struct LeftSwitch {
    header: Id,
    merge: Id,
    /// The blocks between its header and its merge block.
    blocks: Set<Id>,
    loop_end: Id,
}

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let mut editor = editor(module);
    for at in 0..editor.functions.len() {
        let mut done = Set::new();
        // Inner switches come first, since rewriting one gives the outer one another exit.
        while let Some(switch) = last_left_switch(&editor, &editor.functions[at], &done) {
            editor.owner = editor.functions[at].def.id;
            editor.spend(editor.functions[at].body.len() / 16)?;
            store_phis(&mut editor, at)?;
            store_escaping_values(&mut editor, at, &switch)?;
            add_exit(&mut editor, at, &switch)?;
            done.insert(switch.header);
        }
    }
    Ok(())
}

fn last_left_switch(module: &Module, function: &Function, done: &Set<Id>) -> Option<LeftSwitch> {
    function.body.iter().find(|it| it.op == Op::Switch)?;
    let graph = FlowGraph::new(module, function);
    let switches = graph.switches.iter().filter(|it| !done.contains(&it.0));
    switches.rev().find_map(|&(header, merge)| {
        let (mut blocks, mut pending, mut loop_end) = (Set::new(), vec![header], None);
        while let Some(block) = pending.pop() {
            for next in graph.successors(block).filter(|&it| it != merge) {
                match graph.loop_targets.get(&next) {
                    Some(&(start, is_end)) if start != next && !blocks.contains(&start) => {
                        loop_end = loop_end.or(is_end.then_some(next));
                    }
                    _ => pending.extend(blocks.insert(next).then_some(next)),
                }
            }
        }
        Some(LeftSwitch {
            header,
            merge,
            blocks,
            loop_end: loop_end?,
        })
    })
}

/// Writes what must come just before the branch that ends a block, and so before its merge.
fn before_branch(editor: &mut Editor, write: impl FnOnce(&mut Editor) -> Result<()>) -> Result<()> {
    let merge = editor.code.pop_if(|it| it.is_merge());
    write(editor)?;
    editor.code.extend(merge);
    Ok(())
}

/// Makes a variable of each `OpPhi`, so that blocks can get new predecessors.
fn store_phis(editor: &mut Editor, function: usize) -> Result<()> {
    let phis = editor.functions[function]
        .body
        .iter()
        .filter(|it| it.op == Op::Phi);
    let (mut variables, mut stores) = (Map::new(), Map::<Id, Vec<[Id; 2]>>::new());
    for phi in Vec::from_iter(phis.copied()) {
        let variable = editor.local(editor.result_type(phi), None);
        for &[value, from] in Vec::from_iter(editor.operands(phi)).as_chunks().0 {
            stores.entry(from).or_default().push([variable.id, value]);
        }
        variables.insert(phi.id, variable);
    }
    let mut block = Id::NONE;
    editor.rewrite_function(function, |editor, inst| {
        if let Some(variable) = variables.get(&inst.id) {
            return editor.redefine(inst, Op::Load, &[variable.id]);
        } else if inst.op == Op::Label {
            block = inst.id;
        } else if grammar::is_terminator(inst.op) {
            let mut stores = stores.get(&block).into_iter().flatten();
            before_branch(editor, |editor| {
                stores.try_for_each(|&[to, value]| editor.store(to, value))
            })?;
        }
        Ok(false)
    })?;
    editor.add_locals(function, variables.into_values());
    Ok(())
}

/// The new exit bypasses code in the `switch`, so values that are used later go in variables.
fn store_escaping_values(editor: &mut Editor, function: usize, switch: &LeftSwitch) -> Result<()> {
    let (mut inner, mut used, mut is_inside) = (Set::new(), Vec::new(), false);
    for &inst in &editor.functions[function].body {
        match inst.op {
            Op::Label => is_inside = switch.blocks.contains(&inst.id),
            _ if is_inside => drop(inner.insert(inst.id)),
            _ => used.extend(editor.operands(inst)),
        }
    }
    used.retain(|id| inner.remove(id));
    let variables = Map::from_iter(
        used.into_iter()
            .map(|id| (id, editor.local(editor.type_of(id), None))),
    );
    editor.rewrite_function(function, |editor, inst| {
        if inst.op == Op::Label {
            is_inside = switch.blocks.contains(&inst.id);
        } else if let Some(variable) = variables.get(&inst.id) {
            editor.code.push(inst);
            return editor.store(variable.id, inst.id).map(|()| true);
        } else if !is_inside {
            for (field, id) in editor.operands(inst).fields() {
                if let Some(variable) = variables.get(&id) {
                    before_branch(editor, |editor| {
                        let value = editor.load(variable.id)?;
                        editor.module.set(inst, field, value);
                        Ok(())
                    })?;
                }
            }
        }
        Ok(false)
    })?;
    editor.add_locals(function, variables.into_values());
    Ok(())
}

fn add_exit(editor: &mut Editor, function: usize, switch: &LeftSwitch) -> Result<()> {
    let boolean = editor.ty(Op::TypeBool, &[]);
    let (flag, [check, leave, stay]) = (
        editor.local(boolean, None),
        [(); 3].map(|()| editor.new_label()),
    );
    let mut block = Id::NONE;
    editor.rewrite_function(function, |editor, inst| {
        if inst.op == Op::Label {
            block = inst.id;
        }
        if inst.id == switch.merge {
            editor.code.push(check);
            let is_left = editor.load(flag.id)?;
            editor.write(Op::SelectionMerge, &[stay.id.0, 0])?;
            editor.statement(Op::BranchConditional, &[is_left, leave.id, stay.id])?;
            for (label, target) in [(leave, switch.loop_end), (stay, switch.merge)] {
                editor.code.push(label);
                editor.statement(Op::Branch, &[target])?;
            }
        } else if block == switch.header || switch.blocks.contains(&block) {
            editor
                .module
                .map_ids(inst, |id| if id == switch.merge { check.id } else { id });
            let starts = block == switch.header && inst.op == Op::Switch;
            if starts || editor.operands(inst).any(|id| id == switch.loop_end) {
                before_branch(editor, |editor| {
                    let value = leaves(editor, inst, switch.loop_end)?;
                    editor.store(flag.id, value)
                })?;
            }
        }
        Ok(false)
    })?;
    editor.add_locals(function, [flag]);
    Ok(())
}

/// Whether `branch` goes to `target`, as a value.
fn leaves(editor: &mut Editor, branch: Inst, target: Id) -> Result<Id> {
    let boolean = editor.ty(Op::TypeBool, &[]);
    match editor.view(branch) {
        View::BranchConditional {
            condition, reject, ..
        } if reject != target => Ok(condition),
        View::BranchConditional {
            condition, accept, ..
        } if accept != target => editor.value(Op::LogicalNot, boolean, &[condition]),
        _ => Ok(editor.scalar(boolean, (branch.op != Op::Switch).into())),
    }
}
