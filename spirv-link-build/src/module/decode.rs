//! Finds the instructions and ids in a file's words, and gives the ids a range of their own.

use spirv::Op;

use super::grammar::{self, Class, Context, ExtSet, OpInfo, OperandKind};
use super::{Id, Inst, decode_string};
use crate::base::Sort;

/// How a file's ids map into the module.
pub(super) struct Numbering {
    /// Added to each id.
    pub offset: u32,
    /// The file's own bound.
    pub bound: u32,
    /// The file's result ids in order, if they are too far apart for a dense table.
    sparse: Option<Vec<u32>>,
}

impl Numbering {
    pub fn new(offset: u32, bound: u32, words: &[u32]) -> Self {
        let sparse = (bound as usize > words.len()).then(|| result_ids(words));
        Self {
            offset,
            bound,
            sparse,
        }
    }

    /// How many ids the file needs.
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
}

struct Operands<'a, 'b> {
    decoder: &'a mut Decoder<'b>,
    /// The position in `words` of the instruction.
    at: usize,
    /// An id of the instruction that does not map.
    stray: Option<u32>,
    sets: Vec<(u32, ExtSet)>,
}

impl Operands<'_, '_> {
    #[inline(always)]
    fn mark(&mut self, index: usize) {
        let decoder = &mut *self.decoder;
        let at = self.at + index;
        let id = decoder.numbering.relocate(decoder.words[at]);
        if id == 0 {
            self.stray = Some(decoder.words[at]);
        }
        decoder.arena[decoder.base + at] = id;
        decoder.is_id[decoder.base + at] = true;
    }

    /// `mark` for words 1 to `count`.
    #[inline(always)]
    fn mark_leading(&mut self, count: usize) {
        let decoder = &mut *self.decoder;
        let &Numbering {
            offset,
            bound,
            ref sparse,
        } = decoder.numbering;
        if sparse.is_some() {
            return (1..=count).for_each(|index| self.mark(index));
        }
        let mut at = decoder.base + self.at + 1;
        let (end, arena, is_id) = (at + count, &mut *decoder.arena, &mut *decoder.is_id);
        while at < end {
            let id = &mut arena[at];
            if *id == 0 || *id >= bound {
                self.stray = Some(*id);
                *id = 0;
            } else {
                *id += offset;
            }
            is_id[at] = true;
            at += 1;
        }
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

pub(super) const HEADER_WORDS: usize = 5;

/// Compilers import two or three sets; the limit keeps their lookup a short scan.
const MAX_SETS: usize = 256;

impl Context for Operands<'_, '_> {
    fn literal_words(&self, id: u32) -> Option<usize> {
        let decoder = &*self.decoder;
        literal_words(decoder.arena, decoder.defs, decoder.numbering.relocate(id))
    }

    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        self.sets.iter().find(|set| set.0 == id).map(|set| set.1)
    }

    #[inline(always)]
    fn operand(&mut self, kind: OperandKind, start: usize, _end: usize) {
        if grammar::is_id(kind) {
            self.mark(start);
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
    /// Appends each instruction to `out`, with its class.
    pub fn run(&mut self, out: &mut Vec<(Inst, Class)>) -> Result<(), String> {
        let table = grammar::by_opcode();
        let (words, base) = (self.words, self.base);
        let mut operands = Operands {
            decoder: self,
            at: 0,
            stray: None,
            sets: Vec::new(),
        };
        while operands.at < words.len() {
            let at = operands.at;
            let (count, opcode) = (words[at] as usize >> 16, words[at] as usize & 0xFFFF);
            let Some(info) = (if opcode < table.len() {
                table[opcode]
            } else {
                None
            }) else {
                return Err(format!(
                    "unknown opcode {opcode} at word {}",
                    at + HEADER_WORDS
                ));
            };
            if count == 0 {
                return Err(operands.explain(info, "has a word count of 0"));
            }
            if at + count > words.len() {
                return Err(operands.explain(info, "runs past the end: the file is truncated"));
            }
            if count <= info.leading_ids {
                return Err(operands.explain(info, "has too few operands"));
            }

            let plain = if info.rest_ids {
                count - 1
            } else {
                info.leading_ids
            };
            operands.mark_leading(plain);
            if !info.ends_in_literals(&words[at..at + count], plain)
                && let Err(fault) =
                    grammar::walk(info, &words[at..at + count], plain, &mut operands)
            {
                return Err(operands.explain(info, &fault));
            }
            if let Some(id) = operands.stray {
                let bound = operands.decoder.numbering.bound;
                let fault = match id {
                    0 => "uses id 0, which is never valid".to_owned(),
                    _ if id >= bound => {
                        format!("uses id {id}, out of bounds for the id bound {bound}")
                    }
                    _ => format!("uses id {id}, which is never defined"),
                };
                return Err(operands.explain(info, &fault));
            }

            let start = base + at;
            let mut inst = Inst {
                op: info.op,
                id: Id::NONE,
                start: start as u32,
                end: (start + count) as u32,
            };
            if info.result != 0 {
                inst.id = Id(operands.decoder.arena[start + info.result]);
                if operands.decoder.defs[inst.id.index()].end != 0 {
                    let fault = format!("defines id {} a second time", words[at + info.result]);
                    return Err(operands.explain(info, &fault));
                }
                operands.decoder.defs[inst.id.index()] = inst;
                if matches!(info.op, Op::ExtInstImport) {
                    if operands.sets.len() == MAX_SETS {
                        return Err(format!("it imports more than {MAX_SETS} instruction sets"));
                    }
                    let name = decode_string(&words[at + 2..at + count]).0;
                    operands.sets.push((words[at + 1], ExtSet::named(&name)));
                }
            }
            if matches!(info.class, Class::Continuation) {
                let Some((head, _)) = out
                    .last_mut()
                    .filter(|(head, _)| continues(head.op, inst.op))
                else {
                    return Err(operands.explain(info, "follows nothing that it could continue"));
                };
                head.end = inst.end;
                if head.id != Id::NONE {
                    operands.decoder.defs[head.id.index()] = *head;
                }
            } else {
                out.push((inst, info.class));
            }
            operands.at += count;
        }
        Ok(())
    }
}

fn continues(head: Op, tail: Op) -> bool {
    match tail {
        Op::SourceContinued => head == Op::Source,
        Op::TypeStructContinuedINTEL => head == Op::TypeStruct,
        _ => matches!(head, Op::ConstantComposite | Op::SpecConstantComposite),
    }
}
