//! Puts globals in an order in which each follows what it uses.

use spirv::Op;

use super::grammar::{self, Class};
use super::{Id, Inst, Module};
use crate::base::Map;

/// The id is not a global, or is already placed.
const SETTLED: u8 = 0;
const WAITING: u8 = 1;
/// Its operands are being placed.
const OPEN: u8 = 2;

/// The globals in their own order as far as possible, with `OpTypeForwardPointer`s where needed.
pub(crate) fn ordered_globals(module: &Module) -> Vec<Inst> {
    let (arena, is_id) = (module.arena.as_slice(), module.is_id.as_slice());
    let globals = module.globals.as_slice();
    let mut states = vec![SETTLED; module.bound()];
    let states = states.as_mut_slice();
    for inst in globals {
        states[inst.id.index()] = WAITING;
    }
    // The flag says whether the forward declaration has been written.
    let mut forward: Map<Id, (Inst, bool)> = module
        .forward_pointers
        .iter()
        .map(|&inst| (module.id(inst, 1), (inst, false)))
        .collect();

    let mut out = Vec::with_capacity(globals.len());
    let (mut stack, mut extra) = (Vec::new(), Vec::new());
    for &root in globals {
        let mut next = Some(root);
        while let Some(inst) = next {
            let own = inst.id.index();
            let depth = stack.len();
            if states[own] == WAITING {
                states[own] = OPEN;
                let mut at = inst.start as usize + 1;
                while at < inst.end as usize {
                    if is_id[at] && states[arena[at] as usize] != SETTLED && arena[at] != inst.id.0
                    {
                        extra.push(Id(arena[at]));
                    }
                    at += 1;
                }
                if module.attached.has_ids {
                    module.decoration_ids(inst.id, &mut extra);
                }
                while let Some(id) = extra.pop() {
                    let def = module.def(id);
                    let is_type = grammar::info(inst.op).class == Class::Type;
                    if is_type
                        && inst.op != Op::TypeFunction
                        && let Some((declaration, written)) = forward.get_mut(&id)
                    {
                        if states[id.index()] != SETTLED && !std::mem::replace(written, true) {
                            out.push(*declaration);
                        }
                    } else if states[id.index()] == WAITING
                        && !(inst.is_extended() && def.is_extended())
                    {
                        // Debug instructions refer forward to each other, and keep their order.
                        if stack.len() == depth {
                            stack.push(inst);
                        }
                        stack.push(def);
                    } else if let Some((declaration, written @ false)) = forward.get_mut(&id) {
                        *written = true;
                        out.push(*declaration);
                    }
                }
            }
            if stack.len() == depth && states[own] == OPEN {
                states[own] = SETTLED;
                out.push(inst);
            }
            next = stack.pop();
        }
    }
    out
}
