//! Instructions that naga lacks, rebuilt from operations on bits.

use spirv::{GlslStd450Op as Glsl, Op};

use crate::base::Result;
use crate::module::Id;
use crate::rewrite::Editor;

/// An addition or a subtraction, and its carry or borrow.
pub(super) fn with_carry(editor: &mut Editor, op: Op, pair: Id, [a, b]: [Id; 2]) -> Result<Id> {
    let ty = editor.type_of(a);
    let (booleans, zero) = (editor.booleans_like(ty), editor.null(ty));
    let adds = op == Op::IAddCarry;
    let low = editor.value(if adds { Op::IAdd } else { Op::ISub }, ty, &[a, b])?;
    let compared = if adds { [low, a] } else { [a, b] };
    let wrapped = editor.value(Op::ULessThan, booleans, &compared)?;
    // This makes the value 1 without needing a literal of the type's width.
    let all_ones = editor.value(Op::Not, ty, &[zero])?;
    let one = editor.value(Op::ISub, ty, &[zero, all_ones])?;
    let carry = editor.value(Op::Select, ty, &[wrapped, one, zero])?;
    editor.value(Op::CompositeConstruct, pair, &[low, carry])
}

/// The low and the high word of a product, from the products of 16-bit halves.
pub(super) fn wide_product(editor: &mut Editor, op: Op, pair: Id, [a, b]: [Id; 2]) -> Result<Id> {
    let ty = editor.type_of(a);
    let words = unsigned_like(editor, ty, "an extended product")?;
    let [half, mask, top] = [16, 0xFFFF, 31].map(|bits| splat(editor, words, bits));
    let (a, b) = (editor.bitcast(words, a)?, editor.bitcast(words, b)?);
    let mut apply = |op, x, y| editor.value(op, words, &[x, y]);

    let (a0, a1) = (
        apply(Op::BitwiseAnd, a, mask)?,
        apply(Op::ShiftRightLogical, a, half)?,
    );
    let (b0, b1) = (
        apply(Op::BitwiseAnd, b, mask)?,
        apply(Op::ShiftRightLogical, b, half)?,
    );
    // No sum here can overflow: each is a product of halves plus one half.
    let mut sum = apply(Op::IMul, a0, b0)?;
    let mut high = apply(Op::IMul, a1, b1)?;
    let mut middle = apply(Op::ShiftRightLogical, sum, half)?;
    for (x, y) in [(a1, b0), (a0, b1)] {
        sum = apply(Op::IMul, x, y)?;
        sum = apply(Op::IAdd, sum, middle)?;
        middle = apply(Op::BitwiseAnd, sum, mask)?;
        let carried = apply(Op::ShiftRightLogical, sum, half)?;
        high = apply(Op::IAdd, high, carried)?;
    }
    if op == Op::SMulExtended {
        // Read as unsigned, a negative factor is 2^32 too large.
        for (factor, other) in [(a, b), (b, a)] {
            let is_negative = apply(Op::ShiftRightLogical, factor, top)?;
            let excess = apply(Op::IMul, is_negative, other)?;
            high = apply(Op::ISub, high, excess)?;
        }
    }
    let low = apply(Op::IMul, a, b)?;
    let parts = [editor.bitcast(ty, low)?, editor.bitcast(ty, high)?];
    editor.value(Op::CompositeConstruct, pair, &parts)
}

/// `frexp`. A denormal counts as zero, as Vulkan allows.
pub(super) fn fraction_and_exponent(
    editor: &mut Editor,
    number: Id,
    exponent_type: Id,
) -> Result<[Id; 2]> {
    let ty = editor.type_of(number);
    let (words, booleans) = (
        unsigned_like(editor, ty, "`frexp`")?,
        editor.booleans_like(ty),
    );
    let [zero, shift, byte, bias, kept, one_half] =
        [0, 23, 0xFF, 126, 0x807F_FFFF, 0x3F00_0000].map(|bits| splat(editor, words, bits));
    let bits = editor.bitcast(words, number)?;
    let mut apply = |op, x, y| editor.value(op, words, &[x, y]);
    let biased = apply(Op::ShiftRightLogical, bits, shift)?;
    let biased = apply(Op::BitwiseAnd, biased, byte)?;
    let exponent = apply(Op::ISub, biased, bias)?;
    let fraction = apply(Op::BitwiseAnd, bits, kept)?;
    let fraction = apply(Op::BitwiseOr, fraction, one_half)?;
    let is_zero = editor.value(Op::IEqual, booleans, &[biased, zero])?;
    let mut finish = |ty, value| {
        let value = editor.value(Op::Select, words, &[is_zero, zero, value])?;
        editor.bitcast(ty, value)
    };
    Ok([finish(ty, fraction)?, finish(exponent_type, exponent)?])
}

/// Rounds each component to a half float.
pub(super) fn quantize(editor: &mut Editor, ty: Id, value: Id) -> Result<Id> {
    let (scalar, count) = editor.components(ty);
    if count > 1 {
        let mut parts = Vec::new();
        for index in 0..count {
            let part = editor.extract(scalar, value, index)?;
            parts.push(quantize(editor, scalar, part)?);
        }
        return editor.value(Op::CompositeConstruct, ty, &parts);
    }
    let (word, pair) = (
        unsigned_like(editor, ty, "quantizing")?,
        editor.vector_of(ty, 2),
    );
    let both = editor.value(Op::CompositeConstruct, pair, &[value, value])?;
    let packed = editor.glsl(Glsl::PackHalf2x16, word, &[both])?;
    let both = editor.glsl(Glsl::UnpackHalf2x16, pair, &[packed])?;
    editor.extract(ty, both, 0)
}

/// The unsigned type as wide as `ty`. Fails, naming `operation`, unless that is 32 bits.
fn unsigned_like(editor: &mut Editor, ty: Id, operation: &str) -> Result<Id> {
    match editor.width(ty) {
        32 => {
            let word = editor.uint();
            Ok(editor.vector_of(word, editor.components(ty).1))
        }
        width => Err(editor
            .unsupported(&format!("{operation} of {width}-bit numbers"))
            .into()),
    }
}

/// A constant of 32-bit components that all have these bits.
fn splat(editor: &mut Editor, ty: Id, bits: u32) -> Id {
    let (scalar, count) = editor.components(ty);
    let one = editor.constant(Op::Constant, scalar, &[bits]);
    match count.min(16) as usize {
        1 => one,
        count => editor.constant(Op::ConstantComposite, ty, &vec![one.0; count]),
    }
}

/// `isnan` or `isinf`, which WGSL lacks. Converting another width to 32 bits keeps a NaN and an
/// infinity, though it would also make one of a large double.
pub(super) fn classify(editor: &mut Editor, op: Op, booleans: Id, mut number: Id) -> Result<Id> {
    let mut ty = editor.type_of(number);
    if editor.width(ty) == 16 || op == Op::IsNan && editor.width(ty) == 64 {
        let float = editor.ty(Op::TypeFloat, &[32]);
        ty = editor.vector_of(float, editor.components(ty).1);
        number = editor.value(Op::FConvert, ty, &[number])?;
    }
    let words = unsigned_like(editor, ty, "`isinf`")?;
    let [magnitude, infinity] = [0x7FFF_FFFF, 0x7F80_0000].map(|bits| splat(editor, words, bits));
    let bits = editor.bitcast(words, number)?;
    let bits = editor.value(Op::BitwiseAnd, words, &[bits, magnitude])?;
    let test = if op == Op::IsNan {
        Op::UGreaterThan
    } else {
        Op::IEqual
    };
    editor.value(test, booleans, &[bits, infinity])
}
