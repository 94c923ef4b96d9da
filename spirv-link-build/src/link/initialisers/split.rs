//! Splits an initialiser where one statement ends and the next starts.

use std::collections::{HashMap, HashSet};

use spirv::Op;

use super::{Pointers, is_initialiser};
use crate::module::{Function, INITIALISER_PREFIX, Id, Inst, Linkage, Module};

pub(in crate::link) fn split(module: &mut Module) {
    if !module
        .functions
        .iter()
        .any(|function| is_initialiser(module, function))
    {
        return;
    }
    for function in std::mem::take(&mut module.functions) {
        let statements = if is_initialiser(module, &function) {
            statements(module, &function)
        } else {
            Vec::new()
        };
        if statements.len() < 2 {
            module.functions.push(function);
            continue;
        }
        for body in statements {
            let part = module.clone_function(&Function {
                def: function.def,
                body,
            });
            module.set_linkage(part.def.id, INITIALISER_PREFIX, Linkage::Export);
            module.functions.push(part);
        }
    }
}

/// The body of a function for each statement. The bodies share ids.
fn statements(module: &mut Module, function: &Function) -> Vec<Vec<Inst>> {
    let sets = module.debug_sets();
    let (variables, code): (Vec<Inst>, Vec<Inst>) = function
        .body
        .iter()
        .filter(|&&inst| module.debug_number(inst, &sets).is_none())
        .skip_while(|inst| inst.op != Op::Label)
        .partition(|inst| inst.is_variable());
    let is_local: HashSet<Id> = function
        .body
        .iter()
        .filter(|inst| inst.op != Op::Label)
        .map(|inst| inst.id)
        .collect();
    let mut last_use = HashMap::new();
    for (at, &inst) in code.iter().enumerate() {
        last_use.extend(
            module
                .operand_ids(inst)
                .filter(|id| is_local.contains(id))
                .map(|id| (id, at)),
        );
    }

    let mut bodies = Vec::new();
    let mut pointers = Pointers::default();
    let (mut start, mut horizon) = (1, 0);
    // The block that the statement starts in, the current one, and the end of an open construct.
    let (mut first_block, mut block, mut merge) = (code[0], code[0], None);
    for (at, &inst) in code.iter().enumerate().skip(1) {
        horizon = module
            .ids_from(inst, 1)
            .filter_map(|id| last_use.get(&id))
            .fold(horizon, |a, &b| a.max(b));
        let writes = !pointers.written_by(module, inst).is_empty();
        match inst.op {
            Op::SelectionMerge | Op::LoopMerge if merge.is_none() => {
                merge = Some(module.id(inst, 1))
            }
            Op::Label => (block, merge) = (inst, merge.filter(|&end| end != inst.id)),
            // Code that jumps without a construct cannot be cut.
            Op::Branch | Op::BranchConditional | Op::Switch if merge.is_none() => {
                return Vec::new();
            }
            _ => {}
        }
        let is_last = at + 1 == code.len();
        let acts = || {
            code[start..at]
                .iter()
                .any(|inst| !matches!(inst.op, Op::Line | Op::NoLine))
        };
        if inst.op == Op::Store && writes && merge.is_none() && horizon <= at || is_last && acts() {
            let statement = &code[start..=at];
            let used: HashSet<Id> = statement
                .iter()
                .flat_map(|&inst| module.operand_ids(inst))
                .collect();
            let mut body = vec![first_block];
            body.extend(
                variables
                    .iter()
                    .filter(|variable| used.contains(&variable.id))
                    .chain(statement),
            );
            if !is_last {
                body.push(module.make(Op::Return, &[]));
            }
            bodies.push(body);
            (start, first_block) = (at + 1, block);
        }
    }
    bodies
}
