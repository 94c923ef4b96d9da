//! The kinds of operand: which are ids, and which are followed by parameters of their own.

use std::borrow::Cow;
use std::sync::LazyLock;

use rspirv::dr::Operand;
use rspirv::grammar::{LogicalOperand, OperandKind};

/// The kinds whose values take parameters: two enumerations, then the masks.
const KINDS: [OperandKind; 7] = [
    OperandKind::Decoration,
    OperandKind::ExecutionMode,
    OperandKind::ImageOperands,
    OperandKind::LoopControl,
    OperandKind::MemoryAccess,
    OperandKind::TensorAddressingOperands,
    OperandKind::TensorOperands,
];
const FIRST_MASK: usize = 2;

/// rspirv allocates for each lookup, so enumerants below this and all mask bits are cached.
const KEPT: usize = 64;

static TABLE: LazyLock<Vec<Option<Vec<LogicalOperand>>>> = LazyLock::new(|| {
    let answers = (0..KINDS.len() * KEPT).map(|at| match (at / KEPT, (at % KEPT) as u32) {
        (row @ ..FIRST_MASK, value) => ask(KINDS[row], value),
        (row, bit) => ask(KINDS[row], 1u32.checked_shl(bit)?),
    });
    answers.collect()
});

fn ask(kind: OperandKind, value: u32) -> Option<Vec<LogicalOperand>> {
    use OperandKind as Kind;
    let operand = match kind {
        Kind::Decoration => Operand::Decoration(spirv::Decoration::from_u32(value)?),
        Kind::ExecutionMode => Operand::ExecutionMode(spirv::ExecutionMode::from_u32(value)?),
        Kind::ImageOperands => Operand::ImageOperands(spirv::ImageOperands::from_bits(value)?),
        Kind::LoopControl => Operand::LoopControl(spirv::LoopControl::from_bits(value)?),
        Kind::MemoryAccess => Operand::MemoryAccess(spirv::MemoryAccess::from_bits(value)?),
        Kind::TensorOperands => Operand::TensorOperands(spirv::TensorOperands::from_bits(value)?),
        _ => Operand::TensorAddressingOperands(spirv::TensorAddressingOperands::from_bits(value)?),
    };
    Some(operand.additional_operands())
}

/// The parameters of an enumerant or of one mask bit, or `None` if `value` is unknown.
pub(crate) fn parameters(kind: OperandKind, value: u32) -> Option<Cow<'static, [LogicalOperand]>> {
    let row = match kind {
        OperandKind::Decoration => 0,
        OperandKind::ExecutionMode => 1,
        _ => match KINDS.iter().position(|&known| known == kind) {
            Some(row) => row,
            None => return Some(Cow::Borrowed(&[])),
        },
    };
    let column = if row < FIRST_MASK {
        value
    } else {
        value.trailing_zeros()
    } as usize;
    if column >= KEPT {
        return ask(kind, value).map(Cow::Owned);
    }
    match &TABLE.as_slice()[row * KEPT + column] {
        Some(kept) => Some(Cow::Borrowed(kept.as_slice())),
        None => None,
    }
}

#[inline(always)]
pub(crate) fn is_id(kind: OperandKind) -> bool {
    use OperandKind::*;
    matches!(
        kind,
        IdRef | IdResult | IdResultType | IdScope | IdMemorySemantics
    )
}

/// Whether an operand of this kind is one word that is no id, and brings no other operands.
pub(super) fn is_one_literal(kind: OperandKind) -> bool {
    use OperandKind::*;
    !is_id(kind)
        && !matches!(
            kind,
            LiteralString
                | LiteralContextDependentNumber
                | PairIdRefIdRef
                | PairIdRefLiteralInteger
                | PairLiteralIntegerIdRef
                | LiteralSpecConstantOpInteger
                | LiteralExtInstInteger
                | Decoration
                | ExecutionMode
                | ImageOperands
                | LoopControl
                | MemoryAccess
                | TensorAddressingOperands
                | TensorOperands
        )
}
