//! Computations that naga lacks, gets wrong, or cannot write for Metal and Direct3D.

use spirv::{GlslStd450Op as Glsl, Op};

use super::{bits, editor};
use crate::analysis::GLSL;
use crate::base::Result;
use crate::module::{Id, Inst, Module, View};
use crate::rewrite::Editor;

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let glsl = module.ext_set(GLSL);
    editor(module).rewrite(|editor, inst| {
        let (ty, pair @ [left, right]) =
            (editor.result_type(inst), editor.operands(inst).leading());
        let is_composite = matches!(
            editor.def(ty).op,
            Op::TypeStruct | Op::TypeArray | Op::TypeMatrix
        );
        let value = match (inst.op, editor.view(inst)) {
            (
                _,
                View::Select {
                    condition,
                    accept,
                    reject,
                },
            ) if is_composite => select(editor, ty, condition, [accept, reject])?,
            (
                _,
                View::ExtInst {
                    set,
                    number,
                    operands,
                },
            ) if Some(set) == glsl => {
                return extended(editor, inst, Glsl::from_u32(number), operands.leading());
            }
            // naga reads an `OpUndef` in a function into something that its validator refuses.
            (Op::Undef, _) => editor.null(ty),
            (Op::CopyLogical, _) => editor.convert_by_parts(left, ty)?,
            (Op::SMod, _) => modulo(editor, ty, left, right)?,
            (op @ (Op::IAddCarry | Op::ISubBorrow), _) => bits::with_carry(editor, op, ty, pair)?,
            (op @ (Op::UMulExtended | Op::SMulExtended), _) => {
                bits::wide_product(editor, op, ty, pair)?
            }
            // naga's validator takes these only for scalars.
            (op @ (Op::LogicalAnd | Op::LogicalOr), _) if editor.def(ty).op == Op::TypeVector => {
                let choices = if op == Op::LogicalAnd {
                    [left, right, left]
                } else {
                    [left, left, right]
                };
                editor.value(Op::Select, ty, &choices)?
            }
            (Op::QuantizeToF16, _) => bits::quantize(editor, ty, left)?,
            (Op::IsInf, _) if editor.width(editor.type_of(left)) == 64 => return Ok(false),
            (op @ (Op::IsNan | Op::IsInf), _) => bits::classify(editor, op, ty, left)?,
            (Op::OuterProduct, _) => outer_product(editor, ty, left, right)?,
            (op, _) => {
                return signs(op).map_or(Ok(false), |(sign, count)| {
                    with_signs(editor, inst, sign, count)
                });
            }
        };
        editor.replace(inst, value)
    })
}

fn extended(
    editor: &mut Editor,
    inst: Inst,
    op: Option<Glsl>,
    [first, second, third]: [Id; 3],
) -> Result<bool> {
    let ty = editor.type_of(inst.id);
    let value = match op {
        // WGSL has these only for vectors. A second component of 0 changes nothing.
        Some(op @ (Glsl::Reflect | Glsl::Refract | Glsl::FaceForward | Glsl::Normalize))
            if editor.def(ty).op == Op::TypeFloat =>
        {
            let (vector, zero) = (editor.vector_of(ty, 2), editor.null(ty));
            let mut operands = Vec::new();
            for (at, operand) in [first, second, third]
                .into_iter()
                .enumerate()
                .filter(|it| it.1 != Id::NONE)
            {
                operands.push(match (op, at) {
                    (Glsl::Refract, 2) => operand,
                    _ => editor.value(Op::CompositeConstruct, vector, &[operand, zero])?,
                });
            }
            let result = editor.glsl(op, vector, &operands)?;
            editor.extract(ty, result, 0)?
        }
        Some(op @ (Glsl::Modf | Glsl::ModfStruct)) => {
            let number = editor.type_of(first);
            let whole = editor.glsl(Glsl::Trunc, number, &[first])?;
            let fraction = editor.value(Op::FSub, number, &[first, whole])?;
            if op == Glsl::ModfStruct {
                editor.value(Op::CompositeConstruct, ty, &[fraction, whole])?
            } else {
                editor.store(second, whole)?;
                fraction
            }
        }
        Some(Glsl::FrexpStruct) => {
            let [_, exponent] = editor.members(ty).leading();
            let parts = bits::fraction_and_exponent(editor, first, exponent)?;
            editor.value(Op::CompositeConstruct, ty, &parts)?
        }
        Some(Glsl::Frexp) => {
            let exponent = editor.pointee(second);
            let [fraction, exponent] = bits::fraction_and_exponent(editor, first, exponent)?;
            editor.store(second, exponent)?;
            fraction
        }
        Some(Glsl::MatrixInverse) => inverse(editor, ty, first)?,
        Some(
            Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb,
        ) => {
            return with_signs(editor, inst, Sign::Signed, 3);
        }
        Some(Glsl::UMin | Glsl::UMax | Glsl::UClamp | Glsl::FindUMsb) => {
            return with_signs(editor, inst, Sign::Unsigned, 3);
        }
        Some(Glsl::FindILsb) => return with_signs(editor, inst, Sign::OfResult, 1),
        _ => return Ok(false),
    };
    editor.replace(inst, value)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Signed,
    Unsigned,
    /// Signed or unsigned, as long as the operands and the result agree.
    OfResult,
}

/// The signedness that an instruction gives its first operands, and how many those are.
fn signs(op: Op) -> Option<(Sign, usize)> {
    Some(match op {
        Op::SDiv | Op::SRem => (Sign::Signed, 2),
        Op::SNegate
        | Op::ShiftRightArithmetic
        | Op::BitFieldSExtract
        | Op::ConvertSToF
        | Op::SConvert => (Sign::Signed, 1),
        Op::ShiftRightLogical | Op::BitFieldUExtract | Op::ConvertUToF | Op::UConvert => {
            (Sign::Unsigned, 1)
        }
        Op::ShiftLeftLogical | Op::BitCount => (Sign::OfResult, 1),
        _ => return None,
    })
}

/// In SPIR-V the instruction decides whether integers are signed; in naga their types do. Where
/// the two disagree, this casts the first `count` operands, and the result back.
fn with_signs(editor: &mut Editor, inst: Inst, sign: Sign, count: usize) -> Result<bool> {
    let ty = editor.type_of(inst.id);
    let signed =
        sign == Sign::Signed || sign == Sign::OfResult && editor.is_signed(ty) == Some(true);
    let operands = match editor.view(inst) {
        View::ExtInst { operands, .. } => operands,
        _ => editor.operands(inst),
    };
    for (field, operand) in operands.fields().into_iter().take(count) {
        let operand = cast(editor, operand, signed)?;
        editor.module.set(inst, field, operand);
    }
    let own = editor.with_sign(ty, signed);
    if own == ty {
        return Ok(false);
    }
    let operands = editor.operand_words(inst).to_vec();
    let value = editor.raw(inst.op, own, &operands)?;
    let value = editor.value(Op::Bitcast, ty, &[value])?;
    editor.replace(inst, value)
}

fn cast(editor: &mut Editor, value: Id, signed: bool) -> Result<Id> {
    let ty = editor.with_sign(editor.type_of(value), signed);
    editor.bitcast(ty, value)
}

/// naga computes this through floats, which is wrong from 2^24 on and invalid for vectors.
fn modulo(editor: &mut Editor, result: Id, left: Id, right: Id) -> Result<Id> {
    let (ty, booleans) = (editor.with_sign(result, true), editor.booleans_like(result));
    let (left, right) = (cast(editor, left, true)?, cast(editor, right, true)?);
    let zero = editor.null(ty);
    let remainder = editor.value(Op::SRem, ty, &[left, right])?;
    let signs = editor.value(Op::BitwiseXor, ty, &[remainder, right])?;
    let opposite = editor.value(Op::SLessThan, booleans, &[signs, zero])?;
    let inexact = editor.value(Op::INotEqual, booleans, &[remainder, zero])?;
    let step = editor.value(Op::Select, ty, &[opposite, right, zero])?;
    let step = editor.value(Op::Select, ty, &[inexact, step, zero])?;
    editor.value(Op::IAdd, result, &[remainder, step])
}

/// Chooses between values of any type by one Boolean.
pub(super) fn select(
    editor: &mut Editor,
    ty: Id,
    mut condition: Id,
    [accept, reject]: [Id; 2],
) -> Result<Id> {
    let Some(types) = editor.parts(ty)? else {
        if let count @ 2..=4 = editor.components(ty).1 {
            let booleans = editor.booleans_like(ty);
            let copies = vec![condition; count as usize];
            condition = editor.value(Op::CompositeConstruct, booleans, &copies)?;
        }
        return editor.value(Op::Select, ty, &[condition, accept, reject]);
    };
    let mut parts = Vec::new();
    for (index, part) in (0..).zip(types) {
        let choices = [
            editor.extract(part, accept, index)?,
            editor.extract(part, reject, index)?,
        ];
        parts.push(select(editor, part, condition, choices)?);
    }
    editor.value(Op::CompositeConstruct, ty, &parts)
}

fn outer_product(editor: &mut Editor, ty: Id, left: Id, right: Id) -> Result<Id> {
    let mut columns = Vec::new();
    for (index, column) in (0..).zip(editor.parts(ty)?.unwrap_or_default()) {
        let factor = editor.extract(editor.components(column).0, right, index)?;
        columns.push(editor.value(Op::VectorTimesScalar, column, &[left, factor])?);
    }
    editor.value(Op::CompositeConstruct, ty, &columns)
}

/// The transposed cofactors, divided by the determinant.
fn inverse(editor: &mut Editor, ty: Id, matrix: Id) -> Result<Id> {
    let column_type = editor.part(ty, Id::NONE).unwrap_or(Id::NONE);
    let (scalar, size) = editor.components(column_type);
    if !(2..=4).contains(&size) {
        return Err(editor.malformed("MatrixInverse is given no matrix"));
    }
    let determinant = editor.glsl(Glsl::Determinant, scalar, &[matrix])?;
    let divisor = editor.value(
        Op::CompositeConstruct,
        column_type,
        &vec![determinant; size as usize],
    )?;
    let mut columns = Vec::new();
    for column in 0..size {
        let mut cofactors = Vec::new();
        for row in 0..size {
            let minor = minor(editor, matrix, column_type, row, column)?;
            cofactors.push(match (row + column) % 2 {
                0 => minor,
                _ => editor.value(Op::FNegate, scalar, &[minor])?,
            });
        }
        let cofactors = editor.value(Op::CompositeConstruct, column_type, &cofactors)?;
        columns.push(editor.value(Op::FDiv, column_type, &[cofactors, divisor])?);
    }
    editor.value(Op::CompositeConstruct, ty, &columns)
}

/// The determinant of a square matrix without one column and one row.
fn minor(editor: &mut Editor, matrix: Id, column_type: Id, column: u32, row: u32) -> Result<Id> {
    let (scalar, size) = editor.components(column_type);
    if size == 2 {
        return editor.raw(
            Op::CompositeExtract,
            scalar,
            &[matrix.0, 1 - column, 1 - row],
        );
    }
    let short = editor.vector_of(scalar, size - 1);
    let mut columns = Vec::new();
    for kept in (0..size).filter(|&kept| kept != column) {
        let whole = editor.extract(column_type, matrix, kept)?.0;
        let operands: Vec<_> = [whole, whole]
            .into_iter()
            .chain((0..size).filter(|&kept| kept != row))
            .collect();
        columns.push(editor.raw(Op::VectorShuffle, short, &operands)?);
    }
    let ty = editor.ty(Op::TypeMatrix, &[short.0, size - 1]);
    let smaller = editor.value(Op::CompositeConstruct, ty, &columns)?;
    editor.glsl(Glsl::Determinant, scalar, &[smaller])
}
