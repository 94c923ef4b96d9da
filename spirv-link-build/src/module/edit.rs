//! Making single instructions in the arena, and overwriting their words.

use spirv::{Op, StorageClass};

use super::decode::literal_words;
use super::grammar::{self, Context, ExtSet, OperandKind};
use super::{Field, Id, Inst, MAX_INSTRUCTION_WORDS, Module};

struct Visitor<'a, F>(&'a Module, F);

impl<F: FnMut(OperandKind, usize)> Context for Visitor<'_, F> {
    fn literal_words(&self, id: u32) -> Option<usize> {
        literal_words(&self.0.arena, &self.0.defs, id)
    }

    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        let def = self.0.def(Id(id));
        (def.op == Op::ExtInstImport).then(|| ExtSet::named(&self.0.text(def)))
    }

    fn operand(&mut self, kind: OperandKind, start: usize, _end: usize) {
        self.1(kind, start);
    }
}

impl Module {
    pub(crate) fn fresh_id(&mut self) -> Id {
        self.defs.push(Inst::NONE);
        self.attached.grow(1);
        Id(self.defs.len() as u32 - 1)
    }

    /// Makes an instruction from all its operand words, and records it as its result's definition.
    /// The caller puts it in a section.
    pub(crate) fn try_make(&mut self, op: Op, operands: &[u32]) -> Result<Inst, String> {
        let info = grammar::info(op);
        let count = operands.len() + 1;
        if count > MAX_INSTRUCTION_WORDS {
            return Err(format!(
                "Op{} has more than {MAX_INSTRUCTION_WORDS} words",
                info.name
            ));
        }
        let words = [&[(count as u32) << 16 | op as u32], operands].concat();
        let mut is_id = vec![false; count];
        self.walk(op, &words, |kind, at| is_id[at] = grammar::is_id(kind))?;
        if let Some((id, _)) = words
            .iter()
            .zip(&is_id)
            .find(|&(&word, &id)| id && word as usize >= self.bound())
        {
            return Err(format!(
                "Op{} uses id {id}, which is not of this module",
                info.name
            ));
        }

        let start = self.arena.len() as u32;
        let id = if info.result == 0 {
            Id::NONE
        } else {
            Id(words[info.result])
        };
        let inst = Inst {
            op,
            id,
            start,
            end: start + count as u32,
        };
        self.arena.extend(words);
        self.is_id.extend(is_id);
        if id != Id::NONE {
            self.defs[id.index()] = inst;
        }
        Ok(inst)
    }

    /// Like `try_make`, for operands that are known to be well-formed.
    pub(crate) fn make(&mut self, op: Op, operands: &[u32]) -> Inst {
        self.try_make(op, operands)
            .unwrap_or_else(|fault| unreachable!("{fault}"))
    }

    /// A copy of `inst` that defines `id`, to be edited with `set`.
    pub(crate) fn duplicate(&mut self, inst: Inst, id: Id) -> Inst {
        let start = self.arena.len() as u32;
        self.arena
            .extend_from_within(inst.start as usize..inst.end as usize);
        self.is_id
            .extend_from_within(inst.start as usize..inst.end as usize);
        let copy = Inst {
            op: inst.op,
            id,
            start,
            end: self.arena.len() as u32,
        };
        if id != Id::NONE {
            self.set(copy, Field(grammar::info(inst.op).result), id);
            self.defs[id.index()] = copy;
        }
        copy
    }

    /// Overwrites an operand that is an id.
    pub(crate) fn set(&mut self, inst: Inst, field: Field, id: Id) {
        self.arena[inst.start as usize..inst.end as usize][field.0] = id.0;
    }

    pub(crate) fn set_storage(&mut self, variable: Inst, storage: StorageClass) {
        self.arena[variable.start as usize + 3] = storage as u32;
    }

    /// If `inst` names or decorates a struct member, passes the member's index through `map`.
    pub(crate) fn map_member(&mut self, inst: Inst, map: impl FnOnce(u32) -> u32) {
        if matches!(
            inst.op,
            Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString
        ) {
            let member = &mut self.arena[inst.start as usize + 2];
            *member = map(*member);
        }
    }

    /// Tells `visit` the kind of each operand of the instruction `words`, and where it starts.
    pub(crate) fn walk(
        &self,
        op: Op,
        words: &[u32],
        visit: impl FnMut(OperandKind, usize),
    ) -> Result<(), String> {
        let info = grammar::info(op);
        grammar::walk(info, words, &mut Visitor(self, visit))
            .map_err(|fault| format!("Op{} {fault}", info.name))
    }

    /// Passes each id of `inst`, except its result, through `map`.
    pub(crate) fn map_ids(&mut self, inst: Inst, mut map: impl FnMut(Id) -> Id) {
        for at in inst.start as usize..inst.end as usize {
            if self.is_id[at] && self.arena[at] != inst.id.0 {
                self.arena[at] = map(Id(self.arena[at])).0;
            }
        }
    }
}
