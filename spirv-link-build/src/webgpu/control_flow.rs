//! Rewrites `demote`, `terminateInvocation` and `switch` into forms that naga reads rightly.

use spirv::Op;

use super::editor;
use super::flow_graph::FlowGraph;
use crate::base::{Map, Result, Set};
use crate::module::{Function, Id, Inst, Module, View};
use crate::rewrite::Editor;

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let mut editor = editor(module);
    let mut falls = Map::new();
    for function in &editor.module.functions {
        add_fallthroughs(editor.module, function, &mut falls);
    }
    let entered: Set<Id> = falls.values().copied().collect();
    let (mut discard, mut nothing) = (None, None);
    editor.rewrite(|editor, inst| {
        match inst.op {
            Op::TerminateInvocation => editor.statement(Op::Kill, &[])?,
            // `OpKill` ends a block, so it goes in a function. wgpu runs WGSL's `discard` the same way.
            Op::DemoteToHelperInvocation => call_only(editor, Op::Kill, &mut discard)?,
            Op::Switch => rewrite_switch(editor, inst, &falls)?,
            // A case must not be empty: see `rewrite_switch`.
            Op::Branch if editor.operands(inst).any(|to| entered.contains(&to)) => {
                call_only(editor, Op::Return, &mut nothing)?;
                return Ok(false);
            }
            _ => return Ok(false),
        }
        Ok(true)
    })
}

/// Calls a function whose only instruction is `op`. The first call makes it.
fn call_only(editor: &mut Editor, op: Op, made: &mut Option<Id>) -> Result<()> {
    let function = match *made {
        Some(function) => function,
        None => {
            let void = editor.ty(Op::TypeVoid, &[]);
            let body = vec![editor.new_label(), editor.make(op, &[])?];
            let function = editor.add_function(void, body);
            editor.module.inherit(function, editor.owner);
            *made.insert(function)
        }
    };
    editor.call(function, &[]).map(drop)
}

/// Records each case that falls through, with the case that it falls into.
fn add_fallthroughs(module: &Module, function: &Function, falls: &mut Map<Id, Id>) {
    let graph = FlowGraph::new(module, function);
    for &(header, merge) in &graph.switches {
        let mut seen = Set::from_iter([header, merge]);
        let cases = graph.successors(header);
        let cases: Vec<Id> = cases.filter(|&case| seen.insert(case)).collect();
        let is_case: Set<&Id> = cases.iter().collect();
        for &case in &cases {
            let mut pending = vec![case];
            while let Some(block) = pending.pop() {
                for next in graph.successors(block) {
                    if next != case && is_case.contains(&next) {
                        falls.insert(case, next);
                    } else if seen.insert(next) {
                        pending.push(next);
                    }
                }
            }
        }
    }
}

/// naga makes each case fall into the next one listed, and lists the default last. After an empty
/// case, or one with several values, it writes a branch into the wrong case.
///
/// So where a case falls through or has several values, the cases are numbered in the order of
/// falling, and the selector is turned into such a number.
fn rewrite_switch(editor: &mut Editor, switch: Inst, falls: &Map<Id, Id>) -> Result<()> {
    let View::Switch {
        selector,
        default,
        cases,
    } = editor.view(switch)
    else {
        return Ok(());
    };
    let ty = editor.type_of(selector);
    if editor.width(ty) > 32 {
        return Err(editor.unsupported("a `switch` on a 64-bit value").into());
    }
    let mut cases: Vec<[u32; 2]> = cases.as_chunks().0.to_vec();
    cases.retain(|&[_, label]| label != default.0);
    let labels: Vec<Id> = cases
        .iter()
        .map(|&[_, label]| Id(label))
        .chain([default])
        .collect();
    let mut head = [selector.0, default.0];

    let order = in_falling_order(&labels, falls);
    if order.len() < labels.len() || labels.iter().any(|label| falls.contains_key(label)) {
        let numbers: Map<Id, u32> = order.iter().copied().zip(0..).collect();
        let boolean = editor.booleans_like(ty);
        let constant = |editor: &mut Editor, value| editor.constant(Op::Constant, ty, &[value]);
        // Nothing may stand between the switch and its merge instruction.
        let merge = editor.code.pop();
        let mut chosen = constant(editor, numbers[&default]);
        for &[literal, label] in &cases {
            let [literal, number] = [literal, numbers[&Id(label)]].map(|it| constant(editor, it));
            let is_it = editor.value(Op::IEqual, boolean, &[selector, literal])?;
            chosen = editor.value(Op::Select, ty, &[is_it, number, chosen])?;
        }
        editor.code.extend(merge);
        cases = order
            .iter()
            .map(|label| [numbers[label], label.0])
            .collect();
        head = [chosen.0, cases.pop().map_or(default.0, |[_, label]| label)];
    }
    editor.write(Op::Switch, &[&head, cases.as_flattened()].concat())
}

/// Orders the labels, without repeats, so that each directly follows the one that falls into it.
fn in_falling_order(labels: &[Id], falls: &Map<Id, Id>) -> Vec<Id> {
    let entered: Set<&Id> = labels.iter().filter_map(|label| falls.get(label)).collect();
    let heads = labels.iter().filter(|label| !entered.contains(label));
    let (mut order, mut seen) = (Vec::new(), Set::new());
    // Only a malformed switch, whose cases fall in a circle, has labels that no head leads to.
    for &head in heads.chain(labels) {
        let chain = std::iter::successors(Some(head), |label| falls.get(label).copied());
        order.extend(chain.take_while(|&label| seen.insert(label)));
    }
    order
}
