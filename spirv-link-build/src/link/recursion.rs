//! Refuses call cycles, which no GPU runs and which no single compilation could have seen.

use spirv::{Capability, Op};

use crate::analysis::CallGraph;
use crate::base::{ErrorKind, Result};
use crate::module::{Id, Module};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Running,
    Done,
}

pub(crate) fn check_recursion(module: &Module, graph: &CallGraph) -> Result<()> {
    let mut states = vec![State::Unseen; graph.uses.node_count()];
    let states = states.as_mut_slice();
    // A library is checked whole, since what reaches it is not known yet.
    let library = module
        .function_ids()
        .filter(|_| module.entry_points.is_empty());
    // Each function that is running, with how many of its uses have been followed.
    let mut stack: Vec<(Id, usize)> = Vec::new();
    for root in module
        .entry_points
        .iter()
        .map(|entry| entry.function)
        .chain(library)
    {
        states[graph.uses.node(root)] = State::Running;
        stack.push((root, 0));
        while let Some((caller, followed)) = stack.last_mut() {
            let used = graph.uses.direct(*caller);
            while *followed < used.len() && !matches!(module.def(used[*followed]).op, Op::Function)
            {
                *followed += 1;
            }
            let Some(&callee) = used.get(*followed) else {
                states[graph.uses.node(*caller)] = State::Done;
                stack.pop();
                continue;
            };
            *followed += 1;
            match states[graph.uses.node(callee)] {
                State::Unseen => {
                    states[graph.uses.node(callee)] = State::Running;
                    stack.push((callee, 0));
                }
                State::Running => refuse(module, &stack, callee)?,
                State::Done => {}
            }
        }
    }
    Ok(())
}

fn refuse(module: &Module, stack: &[(Id, usize)], callee: Id) -> Result<()> {
    let mut cycle = stack
        .iter()
        .rev()
        .map(|step| step.0)
        .take_while(|&id| id != callee);
    // A kernel that recurses by itself is its compiler's business.
    if !module.has_capability(Capability::Shader)
        && cycle.all(|id| module.file_of(id) == module.file_of(callee))
    {
        return Ok(());
    }
    let chain: Vec<Id> = stack.iter().map(|step| step.0).chain([callee]).collect();
    let message = format!("recursion: {} calls itself", module.mention(callee));
    let error = module.fault(ErrorKind::Link, callee, message);
    Err(error.note(module.call_chain(&chain)).into())
}
