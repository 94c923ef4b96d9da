//! Refuses control flow that nests more deeply than SPIR-V allows, which glslang does not check.

use spirv::Op;

use crate::analysis::plain_name;
use crate::base::{Diagnostic, ErrorKind, Result};
use crate::module::{Module, View};

/// This is one of the universal limits of SPIR-V.
const MOST_LEVELS: usize = 1023;

pub(super) fn check(module: &Module) -> Result<()> {
    for function in &module.functions {
        // Each level needs a label, a merge instruction and a branch, so a shorter function cannot nest too deeply.
        if function.body.len() < 3 * MOST_LEVELS {
            continue;
        }
        // glslang writes the blocks of a branch or a loop directly before its merge block.
        let mut open_merges = Vec::new();
        for &inst in &function.body {
            match module.view(inst) {
                // A loop's merge instruction has this view too.
                View::SelectionMerge { merge } => open_merges.push(merge),
                _ if inst.op == Op::Label && open_merges.last() == Some(&inst.id) => {
                    open_merges.pop();
                }
                _ => {}
            }
            if open_merges.len() > MOST_LEVELS {
                let signature = module.name(function.def.id).unwrap_or_default();
                let name = plain_name(&signature);
                let message = format!(
                    "the branches of `{name}` nest more than {MOST_LEVELS} deep, with each `else if` as one level"
                );
                let fault = Diagnostic::new(ErrorKind::Limit, message);
                return Err(fault.help("a `switch` can have more cases").into());
            }
        }
    }
    Ok(())
}
