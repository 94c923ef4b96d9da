//! naga keeps a value that outlives its block in a variable, which cannot hold a pointer. So each
//! pointer is worked out again in the block that uses it.

use spirv::Op;

use super::editor;
use crate::base::{Map, Result};
use crate::module::{Id, Module, View};

pub(super) fn lower(module: &mut Module) -> Result<()> {
    // For each pointer into a variable: the block that last computed it, and its id there.
    let mut known: Map<Id, (Id, Id)> = Map::new();
    let mut block = Id::NONE;
    editor(module).rewrite(|editor, inst| {
        match inst.op {
            Op::Label => block = inst.id,
            Op::Phi => return Ok(false),
            _ => {}
        }
        let is_stale = |id| known.get(&id).is_some_and(|it| *it != (block, id));
        let operands = editor.operands(inst);
        let fields = operands
            .into_iter()
            .any(is_stale)
            .then(|| operands.fields());
        for (field, operand) in fields.unwrap_or_default() {
            let (mut stale, mut base) = (Vec::new(), operand);
            while known.get(&base).is_some_and(|it| it.0 != block)
                && let View::AccessChain { base: outer, .. } = editor.view_of(base)
            {
                editor.spend(1)?;
                stale.push(std::mem::replace(&mut base, outer));
            }
            base = known.get(&base).map_or(base, |it| it.1);
            for pointer in stale.into_iter().rev() {
                let def = editor.def(pointer);
                let operands =
                    Vec::from_iter([base].into_iter().chain(editor.operands(def).skip(1)));
                base = editor.value(def.op, editor.type_of(pointer), &operands)?;
                known.extend([(pointer, (block, base)), (base, (block, base))]);
            }
            editor.module.set(inst, field, base);
        }
        known.extend(is_chain(editor, inst.id).then_some((inst.id, (block, inst.id))));
        Ok(false)
    })
}

fn is_chain(module: &Module, id: Id) -> bool {
    matches!(module.view_of(id), View::AccessChain { .. })
        && module.pointer(module.type_of(id)).is_some()
}
