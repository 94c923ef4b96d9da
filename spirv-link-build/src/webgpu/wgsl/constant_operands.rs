//! WGSL works out an expression of constants when it compiles, and refuses an infinity, a NaN or a
//! division by zero that SPIR-V would only compute. Such an operand comes from a variable instead.

use spirv::Op;

use crate::base::{Map, Result, Set};
use crate::module::{Id, Inst, Module, View};
use crate::webgpu::editor;

pub(super) fn hide(module: &mut Module) -> Result<()> {
    let is_constant = |it: &&Inst| {
        matches!(
            it.op,
            Op::Constant | Op::ConstantComposite | Op::ConstantNull
        ) || it.is_specializable()
    };
    let mut constants =
        Set::<Id>::from_iter(module.globals.iter().filter(is_constant).map(|it| it.id));
    let mut editor = editor(module);
    for at in 0..editor.functions.len() {
        let mut variables = Map::new();
        editor.rewrite_function(at, |editor, inst| {
            let operands = match editor.view(inst) {
                View::ExtInst { operands, .. } => operands,
                _ => editor.operands(inst),
            };
            let is_computed_early =
                inst.id != Id::NONE && operands.into_iter().all(|id| constants.contains(&id));
            let hidden = match inst.op {
                Op::SDiv | Op::UDiv | Op::SRem | Op::UMod => operands
                    .fields()
                    .pop()
                    .filter(|it| has_part(editor, it.1, |bits| bits == 0)),
                Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
                    if !is_computed_early =>
                {
                    operands
                        .fields()
                        .pop()
                        .filter(|it| has_part(editor, it.1, |bits| bits >= 32))
                }
                Op::Bitcast
                | Op::FDiv
                | Op::FRem
                | Op::FMod
                | Op::FMul
                | Op::FConvert
                | Op::ExtInst
                | Op::ShiftLeftLogical
                | Op::IAdd
                | Op::ISub
                | Op::IMul
                | Op::SNegate
                    if is_computed_early =>
                {
                    operands.fields().pop()
                }
                _ => None,
            };
            let Some((field, value)) = hidden else {
                constants.extend(
                    (is_computed_early && !matches!(inst.op, Op::Variable | Op::Label))
                        .then_some(inst.id),
                );
                return Ok(false);
            };
            let ty = editor.type_of(value);
            let variable = variables
                .entry(ty)
                .or_insert_with(|| editor.local(ty, None))
                .id;
            editor.store(variable, value)?;
            let loaded = editor.load(variable)?;
            editor.module.set(inst, field, loaded);
            Ok(false)
        })?;
        editor.add_locals(at, variables.into_values());
    }
    Ok(())
}

/// Whether `value` is a constant with a component that `test` accepts.
fn has_part(module: &Module, value: Id, test: fn(u64) -> bool) -> bool {
    match module.view_of(value) {
        View::ConstantComposite { mut parts } => parts.any(|part| has_part(module, part, test)),
        _ if module.def(value).op == Op::ConstantNull => test(0),
        _ => module.constant_bits(value).is_some_and(test),
    }
}
