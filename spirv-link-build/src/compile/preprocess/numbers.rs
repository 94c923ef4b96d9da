//! Finds the macros that stand for numbers, which generated code offers as constants.

use super::condition::evaluate_whole;
use super::lines::Token;
use super::output::Preprocessed;
use crate::reflect::{Constant, Scalar};

/// Each macro that the source or a header leaves defined as one number, or as arithmetic on integers.
pub fn macro_constants(shader: &Preprocessed) -> Vec<Constant> {
    let macros = shader.macros.possible_numbers().into_iter();
    let constants = macros.filter_map(|(name, file, tokens)| {
        let (scalar, bits) = one_number(&tokens).or_else(|| arithmetic(&tokens))?;
        let constant = Constant::new(&name, &shader.file(file).name, scalar, Vec::new(), &[bits])?;
        Some(Constant {
            is_macro: true,
            ..constant
        })
    });
    constants.collect()
}

fn one_number(tokens: &[Token]) -> Option<(Scalar, u64)> {
    let mut words = tokens
        .iter()
        .map(|it| &*it.text)
        .filter(|it| !matches!(*it, "(" | ")"));
    match [
        words.next()?,
        words.next().unwrap_or_default(),
        words.next().unwrap_or_default(),
    ] {
        [digits, "", ""] | ["+", digits, ""] => literal(digits, false),
        ["-", digits, ""] => literal(digits, true),
        _ => None,
    }
}

/// Reads a literal with the suffixes of GLSL, HLSL and Slang.
fn literal(text: &str, is_negated: bool) -> Option<(Scalar, u64)> {
    text.starts_with(|it: char| it.is_ascii_digit() || it == '.')
        .then_some(())?;
    let text = text.to_ascii_lowercase();
    if !text.starts_with("0x") && text.contains(['.', 'e']) {
        let digits = text.trim_end_matches(['f', 'l']);
        let sign = if is_negated { "-" } else { "" };
        let number: f64 = format!("{sign}{digits}").parse().ok()?;
        return match &text[digits.len()..] {
            "" | "f" => Some((Scalar::F32, (number as f32).to_bits().into())),
            "lf" | "l" => Some((Scalar::F64, number.to_bits())),
            _ => None,
        };
    }
    let digits = text.trim_end_matches(['u', 'l', 's']);
    let number = match digits.as_bytes() {
        [b'0', b'x', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    let number = number.ok()?;
    let scalar = match &text[digits.len()..] {
        // A mask such as 0xFFFFFFFF is meant to be unsigned.
        "" if number > i32::MAX as u64 + u64::from(is_negated) => Scalar::U32,
        "" => Scalar::I32,
        "u" => Scalar::U32,
        "s" => Scalar::I16,
        "us" => Scalar::U16,
        "l" | "ll" => Scalar::I64,
        "ul" | "ull" => Scalar::U64,
        _ => return None,
    };
    let mask = u64::MAX >> (64 - 8 * scalar.size());
    (number <= mask).then_some((
        scalar,
        if is_negated {
            number.wrapping_neg() & mask
        } else {
            number
        },
    ))
}

/// Takes the operators whose result does not depend on whether the 32-bit operands have a sign.
fn arithmetic(tokens: &[Token]) -> Option<(Scalar, u64)> {
    let mut scalar = Scalar::I32;
    let mut is_shift_count = Vec::new();
    let mut depth = 0_usize;
    for token in tokens {
        match &*token.text {
            "(" => depth += 1,
            "<<" => is_shift_count.push(depth),
            ")" | "|" | "&" | "^" => {
                is_shift_count.retain(|&it| it < depth);
                depth = depth.checked_sub(usize::from(token.is(")")))?;
            }
            "+" | "-" | "*" | "~" => {}
            // The count of a shift has no part in the type of its result.
            text => match literal(text, false)?.0 {
                Scalar::U32 if is_shift_count.is_empty() => scalar = Scalar::U32,
                Scalar::I32 | Scalar::U32 => {}
                _ => return None,
            },
        }
    }
    Some((
        scalar,
        evaluate_whole(tokens, &mut |_| None)?
            .cast_unsigned()
            .into(),
    ))
}
