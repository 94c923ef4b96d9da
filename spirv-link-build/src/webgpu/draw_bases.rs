//! Slang subtracts the base of a draw to get `SV_VertexID` and `SV_InstanceID`, as Direct3D counts.
//!
//! WebGPU has no such built-in. Slang's own WGSL takes the index as it is, and so does this.

use spirv::SourceLanguage::Slang;
use spirv::{BuiltIn, Op};

use super::editor;
use crate::base::Result;
use crate::module::{Id, Module, View};

pub(super) fn lower(module: &mut Module) -> Result<()> {
    if !module.files.iter().any(|it| it.is_written_in(&[Slang])) {
        return Ok(());
    }
    let is_base = |module: &Module, value: Id| {
        matches!(module.view_of(value), View::Load { pointer }
            if matches!(module.builtin_of(pointer), Some(BuiltIn::BaseVertex | BuiltIn::BaseInstance)))
            && module.is_written_in(value, &[Slang])
    };
    // A shader that asks for the base itself is refused later.
    let mut asked_for = Vec::new();
    for inst in module.code() {
        let operands = module
            .operands(inst)
            .take(if inst.op == Op::ISub { 1 } else { usize::MAX });
        asked_for.extend(operands.filter(|&id| is_base(module, id)));
    }
    editor(module).rewrite(|editor, inst| {
        if !is_base(editor, inst.id) || asked_for.contains(&inst.id) {
            return Ok(false);
        }
        let zero = editor.null(editor.result_type(inst));
        editor.replace(inst, zero)
    })
}
