//! A function's blocks, and a legal order for them.

use spirv::Op;

use crate::base::Map;
use crate::module::{Id, Inst, Module, grammar};

/// The parameters, and each block with its label.
pub(super) fn split(body: &[Inst]) -> (&[Inst], impl Iterator<Item = &[Inst]>) {
    let first = body.iter().position(|inst| inst.op == Op::Label);
    let (head, blocks) = body.split_at(first.unwrap_or(body.len()));
    (head, blocks.chunk_by(|_, next| next.op != Op::Label))
}

/// The labels that a branch or a merge instruction names.
pub(super) fn targets<'a>(
    module: &'a Module,
    inst: Option<&Inst>,
) -> impl Iterator<Item = Id> + use<'a> {
    let steers = |inst: &&Inst| grammar::is_terminator(inst.op) || inst.is_merge();
    let inst = inst.filter(steers).copied().unwrap_or(Inst::NONE);
    module
        .operands(inst)
        .filter(|&id| module.def(id).op == Op::Label)
}

/// `body` with each block after those that dominate it, and each construct before its merge block.
///
/// That is reverse postorder, when the search goes to a merge block first, then to a continue
/// target, then to the branches from the last to the first. Unreachable blocks go at the end.
pub(super) fn ordered(module: &Module, body: &[Inst]) -> Vec<Inst> {
    let (head, blocks) = split(body);
    let blocks: Vec<&[Inst]> = blocks.collect();
    let positions: Map<Id, usize> = blocks
        .iter()
        .enumerate()
        .map(|(at, block)| (block[0].id, at))
        .collect();
    // The list is used as a stack, so its last block is visited first.
    let successors = |at: usize| -> Vec<usize> {
        let merge = blocks[at].iter().find(|inst| inst.is_merge());
        let merges: Vec<Id> = targets(module, merge).collect();
        let branch = blocks[at]
            .iter()
            .rfind(|inst| grammar::is_terminator(inst.op));
        let all = targets(module, branch).chain(merges.into_iter().rev());
        all.filter_map(|label| positions.get(&label).copied())
            .collect()
    };
    let mut seen = vec![false; blocks.len()];
    let mut out = head.to_vec();
    for root in 0..blocks.len() {
        if std::mem::replace(&mut seen[root], true) {
            continue;
        }
        let mut postorder = Vec::new();
        let mut stack = vec![(root, successors(root))];
        while let Some((at, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(next) if std::mem::replace(&mut seen[next], true) => {}
                Some(next) => stack.push((next, successors(next))),
                None => {
                    postorder.push(*at);
                    stack.pop();
                }
            }
        }
        out.extend(postorder.into_iter().rev().flat_map(|at| blocks[at]));
    }
    out
}
