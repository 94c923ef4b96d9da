//! Computations that naga lacks, gets wrong, or cannot write for Metal and Direct3D.

use spirv::{GlslStd450Op as Glsl, Op};

use super::bits;
use super::editor::Editor;
use crate::base::Result;
use crate::module::{Id, Inst, Module};

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let mut editor = Editor::new(module);
    let glsl = editor.glsl_set();
    editor.rewrite(|editor, inst| {
        let module = &*editor.module;
        let [ty, first, second, third] = [1, 3, 4, 5].map(|index| module.id(inst, index));
        let value = match inst.op {
            // naga's validator refuses what its reader makes of one in a function.
            Op::Undef => editor.global(Op::ConstantNull, ty, &[]),
            Op::CopyLogical => copy_logical(editor, ty, first)?,
            Op::Select
                if matches!(
                    module.def(ty).op,
                    Op::TypeStruct | Op::TypeArray | Op::TypeMatrix
                ) =>
            {
                select(editor, ty, first, [second, third])?
            }
            Op::SMod => modulo(editor, ty, first, second)?,
            Op::IAddCarry | Op::ISubBorrow => bits::with_carry(editor, inst.op, ty, first, second)?,
            Op::UMulExtended | Op::SMulExtended => {
                bits::wide_product(editor, inst.op, ty, first, second)?
            }
            Op::QuantizeToF16 => bits::quantize(editor, ty, first)?,
            Op::OuterProduct => outer_product(editor, ty, first, second)?,
            Op::ExtInst if Some(first) == glsl => return extended(editor, inst),
            op => return with_signs(editor, inst, 3, signs(op)),
        };
        editor.replace(inst, value)
    })
}

fn extended(editor: &mut Editor<'_>, inst: Inst) -> Result<bool> {
    let [ty, first, second] = [1, 5, 6].map(|index| editor.module.id(inst, index));
    let value = match Glsl::from_u32(editor.module.word(inst, 4)) {
        Some(op @ (Glsl::Modf | Glsl::ModfStruct)) => {
            let number = editor.module.type_of(first);
            let whole = editor.glsl(Glsl::Trunc, number, &[first])?;
            let fraction = editor.value(Op::FSub, number, &[first, whole])?;
            if op == Glsl::ModfStruct {
                editor.value(Op::CompositeConstruct, ty, &[fraction, whole])?
            } else {
                editor.statement(Op::Store, &[second, whole])?;
                fraction
            }
        }
        Some(Glsl::FrexpStruct) => {
            let exponent = editor.module.id(editor.module.def(ty), 3);
            let parts = bits::fraction_and_exponent(editor, first, exponent)?;
            editor.value(Op::CompositeConstruct, ty, &parts)?
        }
        Some(Glsl::Frexp) => {
            let exponent = editor.pointee(second);
            let [fraction, exponent] = bits::fraction_and_exponent(editor, first, exponent)?;
            editor.statement(Op::Store, &[second, exponent])?;
            fraction
        }
        Some(Glsl::MatrixInverse) => inverse(editor, ty, first)?,
        Some(
            Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb,
        ) => {
            return with_signs(editor, inst, 5, Some((Sign::Signed, 3)));
        }
        Some(Glsl::UMin | Glsl::UMax | Glsl::UClamp | Glsl::FindUMsb) => {
            return with_signs(editor, inst, 5, Some((Sign::Unsigned, 3)));
        }
        Some(Glsl::FindILsb) => return with_signs(editor, inst, 5, Some((Sign::OfResult, 1))),
        _ => return Ok(false),
    };
    editor.replace(inst, value)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Signed,
    Unsigned,
    /// Either, as long as operands and result agree.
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
/// the two disagree, this casts the operands from word `start` on, and the result back.
fn with_signs(
    editor: &mut Editor<'_>,
    inst: Inst,
    start: usize,
    rule: Option<(Sign, usize)>,
) -> Result<bool> {
    let Some((sign, count)) = rule else {
        return Ok(false);
    };
    let ty = editor.module.id(inst, 1);
    let signed = match sign {
        Sign::OfResult => {
            editor
                .module
                .word(editor.module.def(editor.components(ty).0), 3)
                != 0
        }
        _ => sign == Sign::Signed,
    };
    for at in start..(start + count).min(editor.module.words(inst).len()) {
        let operand = cast(editor, editor.module.id(inst, at), signed)?;
        editor.module.set_word(inst, at, operand.0);
    }
    let own = with_sign(editor, ty, signed);
    if own == ty {
        return Ok(false);
    }
    let operands = editor.module.words(inst)[3..].to_vec();
    let value = editor.raw(inst.op, own, &operands)?;
    let value = editor.value(Op::Bitcast, ty, &[value])?;
    editor.replace(inst, value)
}

/// `ty` with that signedness; itself if it holds no integers.
fn with_sign(editor: &mut Editor<'_>, ty: Id, signed: bool) -> Id {
    let (scalar, count) = editor.components(ty);
    let def = editor.module.def(scalar);
    if def.op != Op::TypeInt || (editor.module.word(def, 3) != 0) == signed {
        return ty;
    }
    let scalar = editor.global(
        Op::TypeInt,
        Id::NONE,
        &[editor.module.word(def, 2), signed.into()],
    );
    editor.vector_of(scalar, count)
}

fn cast(editor: &mut Editor<'_>, value: Id, signed: bool) -> Result<Id> {
    let ty = with_sign(editor, editor.module.type_of(value), signed);
    editor.bitcast(ty, value)
}

/// naga computes this through floats, which is wrong from 2^24 on and invalid for vectors.
fn modulo(editor: &mut Editor<'_>, result: Id, left: Id, right: Id) -> Result<Id> {
    let (ty, booleans) = (
        with_sign(editor, result, true),
        editor.booleans_like(result),
    );
    let (left, right) = (cast(editor, left, true)?, cast(editor, right, true)?);
    let zero = editor.global(Op::ConstantNull, ty, &[]);
    let remainder = editor.value(Op::SRem, ty, &[left, right])?;
    let signs = editor.value(Op::BitwiseXor, ty, &[remainder, right])?;
    let opposite = editor.value(Op::SLessThan, booleans, &[signs, zero])?;
    let inexact = editor.value(Op::INotEqual, booleans, &[remainder, zero])?;
    let step = editor.value(Op::Select, ty, &[opposite, right, zero])?;
    let step = editor.value(Op::Select, ty, &[inexact, step, zero])?;
    editor.value(Op::IAdd, result, &[remainder, step])
}

fn copy_logical(editor: &mut Editor<'_>, ty: Id, value: Id) -> Result<Id> {
    let own = editor.module.type_of(value);
    if own == ty {
        return Ok(value);
    }
    let (Some(from), Some(to)) = (editor.parts(own)?, editor.parts(ty)?) else {
        return Err(editor
            .malformed("OpCopyLogical joins types that do not match")
            .into());
    };
    let mut parts = Vec::new();
    for (index, (from, to)) in (0..).zip(from.into_iter().zip(to)) {
        let part = editor.extract(from, value, index)?;
        parts.push(copy_logical(editor, to, part)?);
    }
    editor.value(Op::CompositeConstruct, ty, &parts)
}

/// Chooses between values of any type by one Boolean.
pub(super) fn select(
    editor: &mut Editor<'_>,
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

fn outer_product(editor: &mut Editor<'_>, ty: Id, left: Id, right: Id) -> Result<Id> {
    let mut columns = Vec::new();
    for (index, column) in (0..).zip(editor.parts(ty)?.unwrap_or_default()) {
        let factor = editor.extract(editor.components(column).0, right, index)?;
        columns.push(editor.value(Op::VectorTimesScalar, column, &[left, factor])?);
    }
    editor.value(Op::CompositeConstruct, ty, &columns)
}

/// The transposed cofactors, divided by the determinant.
fn inverse(editor: &mut Editor<'_>, ty: Id, matrix: Id) -> Result<Id> {
    let column_type = editor.module.id(editor.module.def(ty), 2);
    let (scalar, size) = editor.components(column_type);
    if !(2..=4).contains(&size) {
        return Err(editor.malformed("MatrixInverse is given no matrix").into());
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
fn minor(
    editor: &mut Editor<'_>,
    matrix: Id,
    column_type: Id,
    column: u32,
    row: u32,
) -> Result<Id> {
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
    let ty = editor.global(Op::TypeMatrix, Id::NONE, &[short.0, size - 1]);
    let smaller = editor.value(Op::CompositeConstruct, ty, &columns)?;
    editor.glsl(Glsl::Determinant, scalar, &[smaller])
}
