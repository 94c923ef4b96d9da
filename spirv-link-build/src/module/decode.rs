//! Finds the instructions and ids in a file's words, and gives the ids a range of their own.

use spirv::Op;

use super::grammar::{self, Class, Context, ExtSet, OpInfo, OperandKind, Tail};
use super::newer::placeholder;
use super::{HEADER_WORDS, Id, Inst, decode_string};
use crate::base::{Map, Sort};

/// How a file's ids map into the module.
pub(super) struct Numbering {
    /// This is added to each of the file's ids.
    pub offset: u32,
    /// The id bound in the file's header.
    pub bound: u32,
    /// The file's result ids in order, if they are too far apart for a dense table.
    sparse: Option<Vec<u32>>,
}

impl Numbering {
    /// A file that `keeps_ids` gets a dense table, however far apart its ids are.
    pub fn new(offset: u32, bound: u32, words: &[u32], keeps_ids: bool) -> Self {
        let sparse = (bound as usize > words.len() && !keeps_ids).then(|| result_ids(words));
        Self {
            offset,
            bound,
            sparse,
        }
    }

    pub fn count(&self) -> usize {
        self.sparse
            .as_ref()
            .map_or(self.bound.saturating_sub(1) as usize, Vec::len)
    }

    /// The module's id for the file's `id`, or 0 if there is none.
    #[inline(always)]
    fn relocate(&self, id: u32) -> u32 {
        if id == 0 || id >= self.bound {
            return 0;
        }
        match &self.sparse {
            None => id + self.offset,
            Some(ids) => ids
                .binary_search(&id)
                .map_or(0, |at| at as u32 + 1 + self.offset),
        }
    }

    /// The number that the file gives to `id`, for messages.
    pub fn original(&self, id: Id) -> u32 {
        let own = id.0.saturating_sub(self.offset);
        match &self.sparse {
            None => own,
            Some(ids) => *ids.get((own as usize).wrapping_sub(1)).unwrap_or(&0),
        }
    }
}

fn result_ids(mut words: &[u32]) -> Vec<u32> {
    let mut ids = Vec::new();
    while let Some(&first) = words.first() {
        let Some((own, rest)) = words.split_at_checked((first as usize >> 16).max(1)) else {
            break;
        };
        let info = grammar::lookup(first & 0xFFFF).filter(|info| info.result != 0);
        ids.extend(info.and_then(|info| own.get(info.result)));
        words = rest;
    }
    ids.order();
    ids.dedup();
    ids
}

/// Decodes `words`, of which the arena holds a copy from `base` on.
pub(super) struct Decoder<'a> {
    pub words: &'a [u32],
    pub base: usize,
    pub arena: &'a mut [u32],
    pub is_id: &'a mut [bool],
    pub defs: &'a mut [Inst],
    pub numbering: &'a Numbering,
    /// Whether the file may have instructions that are newer than the grammar.
    pub may_be_newer: bool,
}

/// Reads one instruction at a time, by its grammar.
struct Operands<'a, 'b> {
    decoder: &'a mut Decoder<'b>,
    /// The position in `words` of the instruction.
    at: usize,
    /// An invalid id that the instruction uses.
    stray: Option<u32>,
    /// The imported instruction sets, keyed by their ids in the file.
    sets: Map<u32, ExtSet>,
    /// How many instructions have been searched for the first function, and whether it was found.
    searched: (usize, bool),
}

impl Context for Operands<'_, '_> {
    fn literal_words(&self, id: u32) -> Option<usize> {
        let decoder = &*self.decoder;
        literal_words(decoder.arena, decoder.defs, decoder.numbering.relocate(id))
    }

    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        self.sets.get(&id).copied()
    }

    #[inline(always)]
    fn operand(&mut self, kind: OperandKind, start: usize, _end: usize) {
        if grammar::is_id(kind) {
            let decoder = &mut *self.decoder;
            let at = self.at + start;
            let id = decoder.numbering.relocate(decoder.words[at]);
            if id == 0 {
                self.stray = Some(decoder.words[at]);
            }
            decoder.arena[decoder.base + at] = id;
            decoder.is_id[decoder.base + at] = true;
        }
    }
}

/// How many words a literal of the type of the integer `value` takes.
pub(super) fn literal_words(arena: &[u32], defs: &[Inst], value: u32) -> Option<usize> {
    let value = defs
        .get(value as usize)
        .filter(|def| grammar::info(def.op).result == 2)?;
    let ty = defs
        .get(arena[value.start as usize + 1] as usize)
        .filter(|ty| ty.op == Op::TypeInt)?;
    Some(arena[ty.start as usize + 2].div_ceil(32).max(1) as usize)
}

impl Decoder<'_> {
    pub fn run(&mut self) -> Result<Vec<Inst>, String> {
        let (length, is_dense) = (self.words.len(), self.numbering.sparse.is_none());
        let mut insts = Vec::with_capacity(length / 3);
        let mut operands = Operands {
            decoder: self,
            at: 0,
            stray: None,
            sets: Map::new(),
            searched: (0, false),
        };
        loop {
            if is_dense {
                operands.at = operands.decoder.plain(operands.at, &mut insts);
            }
            if operands.at == length {
                return Ok(insts);
            }
            operands.instruction(&mut insts)?;
        }
    }

    /// The fast path. Decodes from `at` while instructions are valid and of a common shape. Returns
    /// the position of the first other one, which may safely be decoded again.
    fn plain(&mut self, mut at: usize, out: &mut Vec<Inst>) -> usize {
        let (table, words, base) = (grammar::by_opcode(), self.words, self.base as u32);
        let (offset, bound) = (self.numbering.offset, self.numbering.bound);
        let (arena, is_id) = (&mut self.arena[self.base..], &mut self.is_id[self.base..]);
        let defs = &mut *self.defs;
        while at < words.len() {
            let (end, opcode) = (at + (words[at] >> 16) as usize, words[at] as u16 as usize);
            if opcode >= table.len() || end > words.len() {
                return at;
            }
            let Some(info) = table[opcode] else { return at };
            let mut place = at + 1;
            let mut ids_end = place + info.leading_ids;
            if ids_end > end || !info.tail.fits(words, ids_end, end) {
                return at;
            }
            if let Tail::Ids = info.tail {
                ids_end = end;
            }
            while place < ids_end {
                let id = words[place];
                if id == 0 || id >= bound {
                    return at;
                }
                arena[place] = id + offset;
                is_id[place] = true;
                place += 1;
            }
            let mut inst = Inst {
                op: info.op,
                id: Id::NONE,
                start: base + at as u32,
                end: base + end as u32,
            };
            if info.result != 0 {
                inst.id = Id(arena[at + info.result]);
                let def = &mut defs[inst.id.0 as usize];
                if def.end != 0 {
                    return at;
                }
                *def = inst;
            }
            out.push(inst);
            at = end;
        }
        at
    }
}

impl Operands<'_, '_> {
    fn instruction(&mut self, out: &mut Vec<Inst>) -> Result<(), String> {
        let (at, rest) = (self.at, &self.decoder.words[self.at..]);
        let (count, opcode) = (rest[0] as usize >> 16, rest[0] & 0xFFFF);
        let may_be_newer = self.decoder.may_be_newer && (1..=rest.len()).contains(&count);
        let Some(info) = grammar::lookup(opcode) else {
            return match may_be_newer {
                true => self.new_instruction(count, out),
                false => Err(format!(
                    "unknown opcode {opcode} at word {}",
                    at + HEADER_WORDS
                )),
            };
        };
        if count == 0 {
            return Err(self.explain(info, "has a word count of 0"));
        }
        if count > rest.len() {
            return Err(self.explain(info, "runs past the end: the file is truncated"));
        }
        let words = &rest[..count];
        match grammar::walk(info, words, self) {
            Ok(()) => self.accept(info, count, out),
            // A known instruction can gain operands too.
            Err(_) if may_be_newer && matches!(info.class, Class::Code | Class::Either) => {
                self.new_instruction(count, out)
            }
            Err(fault) => Err(self.explain(info, &fault)),
        }
    }

    /// Reads only the result and its type. `newer.rs` deals with the other words.
    fn new_instruction(&mut self, count: usize, out: &mut Vec<Inst>) -> Result<(), String> {
        let (searched, is_in_function) = &mut self.searched;
        *is_in_function |= out[*searched..].iter().any(|it| it.op == Op::Function);
        *searched = out.len();
        let decoder = &mut *self.decoder;
        let (words, rest) = decoder.words[self.at..].split_at(count);
        let def = |word| match decoder.numbering.relocate(word) {
            0 => None,
            id => Some(decoder.defs[id as usize]),
        };
        let info = grammar::info(placeholder(
            words,
            rest.first().copied(),
            *is_in_function,
            def,
        ));
        let start = decoder.base + self.at;
        decoder.arena[start..start + count].copy_from_slice(words);
        decoder.is_id[start..start + count].fill(false);
        self.stray = None;
        (1..=info.result).for_each(|at| self.operand(OperandKind::IdRef, at, at + 1));
        self.accept(info, count, out)
    }

    /// Adds the instruction of `count` words, whose ids have been found, to `out`.
    fn accept(&mut self, info: &OpInfo, count: usize, out: &mut Vec<Inst>) -> Result<(), String> {
        let (at, words) = (self.at, &self.decoder.words[self.at..self.at + count]);
        if let Some(id) = self.stray {
            let bound = self.decoder.numbering.bound;
            let fault = match id {
                0 => "uses id 0, which is never valid".to_owned(),
                _ if id >= bound => format!("uses id {id}, out of bounds for the id bound {bound}"),
                _ => format!("uses id {id}, which is never defined"),
            };
            return Err(self.explain(info, &fault));
        }

        let start = self.decoder.base + at;
        let mut inst = Inst {
            op: info.op,
            id: Id::NONE,
            start: start as u32,
            end: (start + count) as u32,
        };
        if info.result != 0 {
            inst.id = Id(self.decoder.arena[start + info.result]);
            if self.decoder.defs[inst.id.index()].end != 0 {
                let fault = format!("defines id {} a second time", words[info.result]);
                return Err(self.explain(info, &fault));
            }
            self.decoder.defs[inst.id.index()] = inst;
            if matches!(info.op, Op::ExtInstImport) {
                self.sets
                    .insert(words[1], ExtSet::named(&decode_string(&words[2..]).0));
            }
        }
        if matches!(info.class, Class::Continuation) {
            let Some(head) = out.last_mut().filter(|head| continues(head.op, inst.op)) else {
                return Err(self.explain(info, "follows nothing that it could continue"));
            };
            head.end = inst.end;
            if head.id != Id::NONE {
                self.decoder.defs[head.id.index()] = *head;
            }
        } else {
            out.push(inst);
        }
        self.at += count;
        Ok(())
    }

    fn explain(&self, info: &OpInfo, fault: &str) -> String {
        let words = self.decoder.words;
        let mut text = format!("Op{} at word {} {fault}", info.name, self.at + HEADER_WORDS);
        if info.op == Op::ExtInst
            && let Some(&set) = words.get(self.at + 3)
            && let def = self.decoder.defs[self.decoder.numbering.relocate(set) as usize]
            && def.op == Op::ExtInstImport
        {
            let name =
                decode_string(&self.decoder.arena[def.start as usize + 2..def.end as usize]).0;
            text += &format!(" (set `{name}`)");
        }
        text
    }
}

fn continues(head: Op, tail: Op) -> bool {
    match tail {
        Op::SourceContinued => head == Op::Source,
        Op::TypeStructContinuedINTEL => head == Op::TypeStruct,
        _ => matches!(head, Op::ConstantComposite | Op::SpecConstantComposite),
    }
}
