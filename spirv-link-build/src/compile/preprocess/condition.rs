//! Evaluates the expression of an `#if` in 32 bits.

use super::lines::Token;

const MAX_DEPTH: u32 = 256;

/// `lookup` gives the value of a name that expansion left, or `None` if it is not defined.
///
/// A malformed expression gives `None`, and is left for the compiler to report.
pub fn evaluate(tokens: &[Token], lookup: &mut dyn FnMut(&str) -> Option<i32>) -> Option<i32> {
    Parser { tokens, lookup }.binary(0, 0)
}

/// The same for an expression that no compiler will see, so that tokens after its end give `None` too.
pub fn evaluate_whole(
    tokens: &[Token],
    lookup: &mut dyn FnMut(&str) -> Option<i32>,
) -> Option<i32> {
    let mut parser = Parser { tokens, lookup };
    parser.binary(0, 0).filter(|_| parser.tokens.is_empty())
}

struct Parser<'a> {
    tokens: &'a [Token],
    lookup: &'a mut dyn FnMut(&str) -> Option<i32>,
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> Option<&'a Token> {
        let (first, rest) = self.tokens.split_first()?;
        self.tokens = rest;
        Some(first)
    }

    /// Reads operands joined by operators that bind tighter than `weakest`.
    fn binary(&mut self, weakest: u8, depth: u32) -> Option<i32> {
        let mut left = self.unary(depth)?;
        while let Some((strength, apply)) = self.tokens.first().and_then(operator)
            && strength > weakest
        {
            self.take();
            left = apply(left, self.binary(strength, depth + 1)?);
        }
        Some(left)
    }

    fn unary(&mut self, depth: u32) -> Option<i32> {
        let token = self.take().filter(|_| depth < MAX_DEPTH)?;
        match &*token.text {
            "+" => self.unary(depth + 1),
            "-" => Some(self.unary(depth + 1)?.wrapping_neg()),
            "~" => Some(!self.unary(depth + 1)?),
            "!" => Some((self.unary(depth + 1)? == 0).into()),
            "(" => {
                let value = self.binary(0, depth + 1)?;
                self.take()?.is(")").then_some(value)
            }
            "defined" => {
                let mut name = self.take()?;
                if name.is("(") {
                    name = self.take()?;
                    self.take()?;
                }
                Some((self.lookup)(&name.text).is_some().into())
            }
            name if token.is_name() => Some((self.lookup)(name).unwrap_or(0)),
            text => integer(text),
        }
    }
}

fn integer(text: &str) -> Option<i32> {
    // A define of the manifest comes as one token, with its sign.
    if let Some(digits) = text.strip_prefix('-') {
        return Some(integer(digits)?.wrapping_neg());
    }
    let text = text.trim_end_matches(['u', 'U']);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    Some(u32::from_str_radix(digits, radix).ok()?.cast_signed())
}

type Apply = fn(i32, i32) -> i32;

fn operator(token: &Token) -> Option<(u8, Apply)> {
    Some(match &*token.text {
        "||" => (1, |a, b| (a != 0 || b != 0).into()),
        "&&" => (2, |a, b| (a != 0 && b != 0).into()),
        "|" => (3, |a, b| a | b),
        "^" => (4, |a, b| a ^ b),
        "&" => (5, |a, b| a & b),
        "==" => (6, |a, b| (a == b).into()),
        "!=" => (6, |a, b| (a != b).into()),
        "<" => (7, |a, b| (a < b).into()),
        ">" => (7, |a, b| (a > b).into()),
        "<=" => (7, |a, b| (a <= b).into()),
        ">=" => (7, |a, b| (a >= b).into()),
        "<<" => (8, |a, b| a.wrapping_shl(b.cast_unsigned())),
        ">>" => (8, |a, b| a.wrapping_shr(b.cast_unsigned())),
        "+" => (9, i32::wrapping_add),
        "-" => (9, i32::wrapping_sub),
        "*" => (10, i32::wrapping_mul),
        "/" => (10, |a, b| a.checked_div(b).unwrap_or(0)),
        "%" => (10, |a, b| a.checked_rem(b).unwrap_or(0)),
        _ => return None,
    })
}
