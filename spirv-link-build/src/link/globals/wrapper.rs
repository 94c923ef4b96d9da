//! naga wraps a buffer's struct in a block with no name; glslang makes the struct itself the block.

use std::convert::Infallible;

use spirv::{Decoration, Op};

use crate::link::merges::Merges;
use crate::link::types::{Likeness, compare, hard_decorations, is_reordered, unify};
use crate::module::{Id, Module};

/// The struct that `block` holds, if it holds nothing else and has no name of its own.
pub(super) fn inner(module: &Module, block: Id) -> Option<Id> {
    let def = module.def(block);
    let only = module.id(def, 2);
    let wraps = def.op == Op::TypeStruct
        && module.words(def).len() == 3
        && module.def(only).op == Op::TypeStruct;
    let at_start = || module.member_decoration(block, 0, Decoration::Offset) == Some(&[0]);
    (wraps && module.name(block).is_none() && at_start()).then_some(only)
}

/// If one variable wraps what the other holds, points the other's accesses through the wrapper.
/// Returns the two, the wrapping one first.
pub(super) fn reconcile(
    module: &mut Module,
    merges: &mut Merges,
    [a, b]: [Id; 2],
) -> Option<[Id; 2]> {
    let (wrapped, flat, pairs) = [[a, b], [b, a]].into_iter().find_map(|[wrapped, flat]| {
        let (held, block) = (
            inner(module, module.content_type(wrapped))?,
            module.content_type(flat),
        );
        let mut layout = hard_decorations(module, block);
        layout.retain(|words| words[0] != Decoration::Block as u32);
        if layout != hard_decorations(module, held)
            || module.def(block).op != Op::TypeStruct
            || is_reordered(module, held, block)
        {
            return None;
        }
        let members = module.members(held).zip(module.members(block));
        let pairs: Option<Vec<_>> = members
            .map(|(x, y)| compare(module, x, y, Likeness::Layout))
            .collect();
        Some((wrapped, flat, pairs?.concat()))
    })?;

    // Variables that were merged into it have its type too.
    let is_flat = |id: Id| merges.find(id) == flat;
    let is_chain = |op| matches!(op, Op::AccessChain | Op::InBoundsAccessChain);
    let mut code = module.functions.iter().flat_map(|function| &function.body);
    let only_chains = code.all(|&inst| {
        let is_access = is_chain(inst.op) && (5..1024).contains(&module.words(inst).len());
        is_access || inst.is_extended() || !module.operand_ids(inst).any(is_flat)
    });
    if !only_chains {
        return None;
    }
    let index = module.intern(Op::TypeInt, Id::NONE, &[32, 0]);
    let zero = module.intern(Op::Constant, index, &[0]);
    let Ok(()) = module.rewrite_code(|module, inst, out| {
        if is_chain(inst.op) && is_flat(module.id(inst, 3)) {
            let mut operands = module.words(inst)[1..].to_vec();
            operands.insert(3, zero.0);
            out.push(module.make(inst.op, &operands));
        } else {
            out.push(inst);
        }
        Ok::<(), Infallible>(())
    });
    unify(module, merges, &pairs);
    Some([wrapped, flat])
}
