//! Making and changing instructions.

use std::collections::BTreeMap;

use spirv::{Decoration, Op};

use super::decode::literal_words;
use super::grammar::{self, Context, ExtSet, OperandKind};
use super::order::ordered_globals;
use super::{Function, Id, Inst, Module, as_factors};

/// The most words that one instruction can have.
const MAX_INSTRUCTION_WORDS: usize = 0xFFFF;

struct Marker<'a> {
    module: &'a Module,
    is_id: Vec<bool>,
}

impl Context for Marker<'_> {
    fn literal_words(&self, id: u32) -> Option<usize> {
        literal_words(&self.module.arena, &self.module.defs, id)
    }

    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        let def = self.module.def(Id(id));
        (def.op == Op::ExtInstImport).then(|| ExtSet::named(&self.module.string(def, 2)))
    }

    fn operand(&mut self, kind: OperandKind, start: usize, _end: usize) {
        self.is_id[start] = grammar::is_id(kind);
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
        let mut marker = Marker {
            module: self,
            is_id: vec![false; count],
        };
        grammar::walk(info, &words, 0, &mut marker)
            .map_err(|fault| format!("Op{} {fault}", info.name))?;
        let is_id = marker.is_id;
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

    /// `try_make`, for operands whose shape does not depend on the input.
    pub(crate) fn make(&mut self, op: Op, operands: &[u32]) -> Inst {
        self.try_make(op, operands)
            .unwrap_or_else(|fault| unreachable!("{fault}"))
    }

    /// Makes an instruction with a fresh result id. `ty` is [`Id::NONE`] for a type or a label.
    pub(crate) fn make_value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Inst {
        let id = self.fresh_id();
        let head: &[u32] = if ty == Id::NONE {
            &[id.0]
        } else {
            &[ty.0, id.0]
        };
        self.make(op, &[head, operands].concat())
    }

    /// `make_value`, added to the globals.
    pub(crate) fn push_global(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let inst = self.make_value(op, ty, operands);
        self.globals.push(inst);
        inst.id
    }

    /// Finds an undecorated type or constant, or adds it. It scans the globals.
    pub(crate) fn intern(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let skip = if ty == Id::NONE { 2 } else { 3 };
        let found = self.globals.iter().find(|&&inst| {
            inst.op == op
                && (ty == Id::NONE || self.id(inst, 1) == ty)
                && self.words(inst)[skip..] == *operands
                && self.attached(inst.id).all(|inst| inst.op == Op::Name)
        });
        match found {
            Some(inst) => inst.id,
            None => self.push_global(op, ty, operands),
        }
    }

    /// A copy of `inst` that defines `id`, to be edited with `set_word`.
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
            self.set_word(copy, grammar::info(inst.op).result, id.0);
            self.defs[id.index()] = copy;
        }
        copy
    }

    /// A copy of `function` with fresh ids, which keep their names and decorations but no linkage.
    /// Debug instructions, which describe the original, are left out. The caller adds it.
    pub(crate) fn clone_function(&mut self, function: &Function) -> Function {
        let sets = self.debug_sets();
        let mut insts = vec![function.def];
        insts.extend(
            function
                .body
                .iter()
                .filter(|&&inst| self.debug_number(inst, &sets).is_none()),
        );
        let results = insts.iter().filter(|inst| inst.id != Id::NONE);
        let fresh: BTreeMap<Id, Id> = results.map(|inst| (inst.id, self.fresh_id())).collect();
        for inst in &mut insts {
            let original = inst.id;
            *inst = self.duplicate(*inst, *fresh.get(&original).unwrap_or(&Id::NONE));
            self.map_ids(*inst, |id| *fresh.get(&id).unwrap_or(&id));
            self.copy_attached(original, inst.id, |module, attached| {
                module.decoration_kind(attached) != Some(Decoration::LinkageAttributes)
            });
        }
        let def = insts.remove(0);
        self.inherit(def.id, function.def.id);
        Function { def, body: insts }
    }

    /// Puts each global after what it uses.
    pub(crate) fn sort_globals(&mut self) {
        self.globals = ordered_globals(self);
        self.globals
            .retain(|inst| inst.op != Op::TypeForwardPointer);
    }

    /// `inst` under another opcode that takes the same operands.
    pub(crate) fn with_opcode(&mut self, inst: Inst, op: Op) -> Inst {
        let operands = self.words(inst)[1..].to_vec();
        self.make(op, &operands)
    }

    /// Rewrites every function: `rewrite` pushes what takes the place of each instruction.
    pub(crate) fn rewrite_code<E>(
        &mut self,
        mut rewrite: impl FnMut(&mut Self, Inst, &mut Vec<Inst>) -> Result<(), E>,
    ) -> Result<(), E> {
        for at in 0..self.functions.len() {
            let body = std::mem::take(&mut self.functions[at].body);
            let mut out = Vec::with_capacity(body.len());
            for inst in body {
                rewrite(self, inst, &mut out)?;
            }
            self.functions[at].body = out;
        }
        Ok(())
    }

    /// Overwrites an operand with one of the same kind.
    pub(crate) fn set_word(&mut self, inst: Inst, index: usize, word: u32) {
        self.arena[inst.start as usize..inst.end as usize][index] = word;
    }

    /// Passes each id of `inst`, except its result, through `map`.
    pub(crate) fn map_ids(&mut self, inst: Inst, mut map: impl FnMut(Id) -> Id) {
        for at in inst.start as usize..inst.end as usize {
            if self.is_id[at] && self.arena[at] != inst.id.0 {
                self.arena[at] = map(Id(self.arena[at])).0;
            }
        }
    }

    /// Points every use of an id at `map[id]`, where that is not 0, and removes the globals and
    /// functions so replaced. A replacement must not itself be replaced.
    pub(crate) fn replace_ids(&mut self, map: &[u32]) {
        // By id: the bits that change.
        let mut changes = vec![0; self.bound()];
        let (changes, mut id) = (changes.as_mut_slice(), 1);
        while id < map.len() {
            if map[id] != 0 {
                changes[id] = map[id] ^ id as u32;
            }
            id += 1;
        }
        let arena = self.arena.as_mut_slice();
        let (factors, mut at) = (&as_factors(&self.is_id)[..arena.len()], 0);
        while at < arena.len() {
            arena[at] ^= changes[(arena[at] * factors[at] as u32) as usize];
            at += 1;
        }
        let stays = |id: Id| id.index() >= map.len() || map[id.index()] == 0;
        let replace = |ids: &mut [Id]| {
            for id in ids {
                if !stays(*id) {
                    *id = Id(map[id.index()]);
                }
            }
        };
        for entry in &mut self.entry_points {
            replace(&mut entry.interface);
            replace(std::slice::from_mut(&mut entry.function));
        }
        replace(self.aliases.as_flattened_mut());
        self.retain_definitions(stays);
    }

    /// The part of `replace_ids` that comparing and ordering the globals needs.
    pub(crate) fn replace_ids_in_globals(&mut self, map: &[u32]) {
        let replacement = |id: Id| map.get(id.index()).copied().filter(|&new| new != 0).map(Id);
        self.globals.retain(|inst| replacement(inst.id).is_none());
        let mut insts = [&*self.globals, &self.forward_pointers].concat();
        if self.attached.has_ids {
            insts.extend(
                self.globals
                    .iter()
                    .flat_map(|global| self.attached(global.id)),
            );
        }
        for inst in insts {
            self.map_ids(inst, |id| replacement(id).unwrap_or(id));
        }
    }

    pub(crate) fn retain_definitions(&mut self, keep: impl Fn(Id) -> bool) {
        for section in [
            &mut self.ext_sets,
            &mut self.strings,
            &mut self.globals,
            &mut self.trailer,
        ] {
            section.retain(|inst| keep(inst.id));
        }
        self.functions.retain(|function| keep(function.def.id));
    }
}
