//! The common endings of instructions, which can be decoded without a walk over the operands.

use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};

use super::operands::is_one_literal;
use crate::module::string::string_end;

/// What commonly follows the leading ids of an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tail {
    Ids,
    /// Exactly this many literals.
    Literals(usize),
    AtLeastLiterals(usize),
    /// A string, after this many literals.
    Text(usize),
    /// A decoration, after this many literals.
    Decoration(usize),
    Other,
}

impl Tail {
    pub(super) fn of(operands: &[LogicalOperand]) -> Self {
        use OperandQuantifier::{One, ZeroOrMore};
        let mut count = 0;
        while count < operands.len()
            && matches!(operands[count].quantifier, One)
            && is_one_literal(operands[count].kind)
        {
            count += 1;
        }
        let [next, more @ ..] = &operands[count..] else {
            return Self::Literals(count);
        };
        match (next.kind, next.quantifier, more) {
            (OperandKind::IdRef, ZeroOrMore, []) if count == 0 => Self::Ids,
            (OperandKind::LiteralInteger, ZeroOrMore, []) => Self::AtLeastLiterals(count),
            (OperandKind::LiteralContextDependentNumber, One, []) => {
                Self::AtLeastLiterals(count + 1)
            }
            (OperandKind::LiteralString, One, []) => Self::Text(count),
            (OperandKind::Decoration, One, []) => Self::Decoration(count),
            (_, One, _) => Self::Other,
            _ if more.iter().any(|it| it.quantifier == One) => Self::Other,
            _ => Self::Literals(count),
        }
    }

    /// Whether words `start..end` are certain to have this shape.
    #[inline(always)]
    pub fn fits(&self, words: &[u32], start: usize, end: usize) -> bool {
        match *self {
            Self::Ids => true,
            Self::Literals(count) => start + count == end,
            Self::AtLeastLiterals(count) => start + count <= end,
            Self::Text(after) => string_end(words, start + after, end) == end,
            Self::Decoration(after) => {
                let at = start + after;
                at < end && core_parameter_count(words[at]) == end - at - 1
            }
            Self::Other => false,
        }
    }
}

/// How many literals follow one of the decorations that shaders are full of.
#[inline(always)]
fn core_parameter_count(decoration: u32) -> usize {
    match decoration {
        // RelaxedPrecision, Block, BufferBlock, RowMajor, ColMajor, Flat, NonWritable
        0 | 2..=5 | 14 | 24 => 0,
        // ArrayStride, MatrixStride, BuiltIn, Location, Binding, DescriptorSet, Offset
        6 | 7 | 11 | 30 | 33..=35 => 1,
        _ => usize::MAX,
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Context, ExtSet, by_opcode, is_id, walk};
    use super::*;

    struct IdPlaces(Vec<usize>);

    impl Context for IdPlaces {
        fn literal_words(&self, _: u32) -> Option<usize> {
            None
        }

        fn ext_set(&self, _: u32) -> Option<ExtSet> {
            None
        }

        fn operand(&mut self, kind: OperandKind, start: usize, _: usize) {
            self.0.extend(is_id(kind).then_some(start));
        }
    }

    #[test]
    fn what_fits_a_tail_is_what_the_walk_finds() {
        let mut fitting = 0;
        for info in by_opcode().iter().flatten() {
            let start = info.leading_ids + 1;
            for (end, word) in
                (start..start + 9).flat_map(|end| (0..64).map(move |word| (end, word)))
            {
                let words = vec![word; end];
                if info.tail.fits(&words, start, end) {
                    let mut found = IdPlaces(Vec::new());
                    assert_eq!(walk(info, &words, &mut found), Ok(()), "{}", info.name);
                    let ids = if matches!(info.tail, Tail::Ids) {
                        end
                    } else {
                        start
                    };
                    assert_eq!(found.0, Vec::from_iter(1..ids), "{}", info.name);
                    fitting += 1;
                }
            }
        }
        assert!(fitting > 10_000);
    }
}
