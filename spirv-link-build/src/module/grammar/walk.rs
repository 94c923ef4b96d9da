//! Divides an instruction's words into operands.

use spirv::Op;

use super::{ExtSet, LogicalOperand, OpInfo, OperandKind, OperandQuantifier, lookup, parameters};
use crate::module::string::string_end;

/// What a walk needs to know about the module, and where it reports.
pub(crate) trait Context {
    /// How many words a literal of the type of the value `id` takes.
    fn literal_words(&self, id: u32) -> Option<usize>;
    /// The set that `id` imports.
    fn ext_set(&self, id: u32) -> Option<ExtSet>;
    /// Words `start..end` are one operand. A pair arrives as its two halves, and a switch's
    /// literal as `LiteralContextDependentNumber`.
    fn operand(&mut self, kind: OperandKind, start: usize, end: usize);
}

/// Reports the operands of the instruction `words`. An error is a phrase to follow its name.
pub(crate) fn walk(info: &OpInfo, words: &[u32], context: &mut impl Context) -> Result<(), String> {
    let mut walk = Walk {
        op: info.op,
        words,
        at: 1,
        context,
    };
    walk.list(info.operands, 0)?;
    if walk.at < words.len() {
        return Err("has too many operands".into());
    }
    Ok(())
}

struct Walk<'a, C> {
    op: Op,
    words: &'a [u32],
    at: usize,
    context: &'a mut C,
}

impl<C: Context> Walk<'_, C> {
    fn list(&mut self, operands: &[LogicalOperand], mut index: usize) -> Result<(), String> {
        while index < operands.len() {
            let operand = &operands[index];
            if self.at < self.words.len() {
                self.one(operand.kind)?;
                if matches!(operand.quantifier, OperandQuantifier::ZeroOrMore) {
                    continue;
                }
            } else if matches!(operand.quantifier, OperandQuantifier::One) {
                return Err(TOO_FEW.into());
            }
            index += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn take(&mut self, kind: OperandKind, count: usize) -> Result<(), String> {
        if self.at + count > self.words.len() {
            return Err(TOO_FEW.into());
        }
        self.context.operand(kind, self.at, self.at + count);
        self.at += count;
        Ok(())
    }

    fn rest(&mut self, kind: OperandKind) -> Result<(), String> {
        while self.at < self.words.len() {
            self.take(kind, 1)?;
        }
        Ok(())
    }

    fn one(&mut self, kind: OperandKind) -> Result<(), String> {
        use OperandKind::*;
        let value = self.words[self.at];
        match kind {
            LiteralString => match string_end(self.words, self.at, self.words.len()) {
                0 => Err("has a string with no end".into()),
                end => self.take(kind, end - self.at),
            },
            LiteralContextDependentNumber => self.take(kind, self.words.len() - self.at),
            PairIdRefIdRef => self.take(IdRef, 1).and_then(|()| self.take(IdRef, 1)),
            PairIdRefLiteralInteger => self
                .take(IdRef, 1)
                .and_then(|()| self.take(LiteralInteger, 1)),
            PairLiteralIntegerIdRef => {
                let count = self.context.literal_words(self.words[1]);
                let count = count.ok_or("has a selector that is no integer defined before it")?;
                self.take(LiteralContextDependentNumber, count)?;
                self.take(IdRef, 1)
            }
            LiteralSpecConstantOpInteger => {
                let inner = lookup(value).filter(|inner| inner.result == 2 && inner.op != self.op);
                let inner = inner.ok_or_else(|| format!("has the unknown operation {value}"))?;
                self.take(kind, 1)?;
                self.list(inner.operands, 2)
            }
            LiteralExtInstInteger => self.extended(value),
            Decoration | ExecutionMode => {
                self.take(kind, 1)?;
                match (parameters(kind, value), self.op) {
                    (Some(operands), _) => self.list(&operands, 0),
                    // For a newer enumerant, the opcode tells ids from literals.
                    (None, Op::DecorateId | Op::MemberDecorateIdEXT | Op::ExecutionModeId) => {
                        self.rest(IdRef)
                    }
                    (None, _) => self.rest(LiteralInteger),
                }
            }
            ImageOperands
            | LoopControl
            | MemoryAccess
            | TensorAddressingOperands
            | TensorOperands => self.mask(kind, value),
            _ => self.take(kind, 1),
        }
    }

    fn mask(&mut self, kind: OperandKind, mut bits: u32) -> Result<(), String> {
        self.take(kind, 1)?;
        while bits != 0 {
            let bit = bits & bits.wrapping_neg();
            bits ^= bit;
            let operands = parameters(kind, bit);
            self.list(
                &operands.ok_or_else(|| format!("has the unknown {kind:?} bit {bit:#x}"))?,
                0,
            )?;
        }
        // Some vendor loop controls take more literals than the grammar lists.
        if matches!(kind, OperandKind::LoopControl) {
            self.rest(OperandKind::LiteralInteger)?;
        }
        Ok(())
    }

    fn extended(&mut self, number: u32) -> Result<(), String> {
        let set = self.context.ext_set(self.words[self.at - 1]);
        let set = set.ok_or("names a set that is not imported")?;
        self.take(OperandKind::LiteralExtInstInteger, 1)?;
        if set.non_semantic {
            return self.rest(OperandKind::IdRef);
        }
        let Some(instruction) = set.instruction(number) else {
            return Err(format!("has the unknown instruction {number}"));
        };
        self.list(instruction.operands, 0)?;
        if self.at < self.words.len() {
            return Err(format!("has too many operands for {}", instruction.opname));
        }
        Ok(())
    }
}

const TOO_FEW: &str = "has too few operands";
