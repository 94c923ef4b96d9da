//! WGSL works out an expression of constants or overrides before the shader runs. It then refuses an
//! infinity, a division by zero or edges out of order, even in a branch that never runs, where SPIR-V
//! would not look at them. Such an operand comes from a variable instead.

use spirv::{GlslStd450Op as Glsl, Op};

use crate::analysis::GLSL;
use crate::base::{Map, Result, Set};
use crate::module::{Field, Id, Inst, Module, View};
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
                View::ExtInst { operands, .. } => operands.fields(),
                _ => editor.operands(inst).fields(),
            };
            let is_computed_early =
                inst.id != Id::NONE && operands.iter().all(|it| constants.contains(&it.1));
            let hidden = match is_computed_early && may_overflow(inst.op) {
                true => Vec::from_iter(operands.last().copied()),
                false => doubtful(editor, inst, &operands, &constants),
            };
            if hidden.is_empty()
                && is_computed_early
                && !matches!(inst.op, Op::Variable | Op::Label)
            {
                constants.insert(inst.id);
            }
            for (field, value) in hidden {
                let ty = editor.type_of(value);
                let variable = variables
                    .entry(ty)
                    .or_insert_with(|| editor.local(ty, None))
                    .id;
                editor.store(variable, value)?;
                let loaded = editor.load(variable)?;
                editor.module.set(inst, field, loaded);
            }
            Ok(false)
        })?;
        editor.add_locals(at, variables.into_values());
    }
    Ok(())
}

fn may_overflow(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Bitcast
            | FDiv
            | FRem
            | FMod
            | FMul
            | FConvert
            | ExtInst
            | ShiftLeftLogical
            | IAdd
            | ISub
            | IMul
            | SNegate
    )
}

/// The operands of `inst` that WGSL checks if they are known early, and that are not plainly right.
fn doubtful(
    module: &Module,
    inst: Inst,
    operands: &[(Field, Id)],
    constants: &Set<Id>,
) -> Vec<(Field, Id)> {
    let function = match module.view(inst) {
        View::ExtInst { set, number, .. } if Some(set) == module.ext_set(GLSL) => {
            Glsl::from_u32(number)
        }
        _ => None,
    };
    // Each rule is for two operands. One that has only one takes it twice.
    type Rule = fn(f64, f64) -> bool;
    let ([a, b], is_right): ([usize; 2], Rule) = match (inst.op, function) {
        (Op::SDiv | Op::UDiv | Op::SRem | Op::UMod, _) => ([1, 1], |divisor, _| divisor != 0.0),
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, _) => {
            ([1, 1], |count, _| (0.0..32.0).contains(&count))
        }
        (Op::BitFieldSExtract | Op::BitFieldUExtract, _) => ([1, 2], is_bit_field),
        (Op::BitFieldInsert, _) => ([2, 3], is_bit_field),
        (_, Some(Glsl::SmoothStep)) => ([0, 1], |low, high| low < high),
        (_, Some(Glsl::FClamp | Glsl::NClamp | Glsl::SClamp | Glsl::UClamp)) => {
            ([1, 2], |low, high| low <= high)
        }
        (_, Some(Glsl::Ldexp)) => ([1, 1], |exponent, _| exponent <= 16.0),
        // A literal index is in bounds, but one that comes from an override may not be.
        (Op::AccessChain | Op::InBoundsAccessChain | Op::VectorExtractDynamic, _) => {
            let is_computed =
                |it: &(_, Id)| constants.contains(&it.1) && numbers(module, it.1).is_none();
            return operands
                .iter()
                .skip(1)
                .copied()
                .filter(is_computed)
                .collect();
        }
        _ => return Vec::new(),
    };
    let (Some(&first), Some(&second)) = (operands.get(a), operands.get(b)) else {
        return Vec::new();
    };
    let is_early = constants.contains(&first.1) && constants.contains(&second.1);
    let pairs = numbers(module, first.1).zip(numbers(module, second.1));
    let is_plainly_right =
        pairs.is_some_and(|(a, b)| a.into_iter().zip(b).all(|(a, b)| is_right(a, b)));
    Vec::from_iter((is_early && !is_plainly_right).then_some(second))
}

fn is_bit_field(offset: f64, count: f64) -> bool {
    offset >= 0.0 && count >= 0.0 && offset + count <= 32.0
}

/// The components of a literal of 32-bit numbers.
fn numbers(module: &Module, value: Id) -> Option<Vec<f64>> {
    let (def, ty) = (module.def(value), module.type_of(value));
    match module.view(def) {
        View::ConstantComposite { parts } => Some(
            parts
                .map(|it| numbers(module, it))
                .collect::<Option<Vec<_>>>()?
                .concat(),
        ),
        // A vector that is made of literals is one too.
        _ if def.op == Op::CompositeConstruct && module.def(ty).op == Op::TypeVector => {
            let parts = module
                .operands(def)
                .map(|it| (module.def(it).op == Op::Constant).then(|| numbers(module, it))?);
            Some(parts.collect::<Option<Vec<_>>>()?.concat())
        }
        _ if def.op == Op::ConstantNull => Some(vec![0.0; module.components(ty).1 as usize]),
        View::Constant { literal: &[bits] } if def.op == Op::Constant && module.width(ty) == 32 => {
            Some(vec![match module.is_signed(ty) {
                Some(true) => bits.cast_signed().into(),
                Some(false) => bits.into(),
                None => f32::from_bits(bits).into(),
            }])
        }
        _ => None,
    }
}
