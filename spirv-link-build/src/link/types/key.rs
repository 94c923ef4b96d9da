//! What makes two globals the same: their words and their decorations, and for some their names.

use spirv::{Decoration, Op};

use crate::base::Sort;
use crate::module::{Id, Inst, Module};
use crate::rewrite::{IdSet, mix};

/// Compares globals, with each id standing for its class.
pub(super) struct Keys<'a> {
    pub module: &'a Module,
    pub arena: &'a [u32],
    pub is_id: &'a [bool],
    /// The equivalence class of each id, or 0 if the id is alone in its class.
    pub classes: &'a [u32],
}

/// What the key of an instruction covers.
#[derive(Clone, Copy)]
pub(super) struct Coverage {
    /// The word that holds the result id.
    pub result: usize,
    pub named: bool,
}

impl Keys<'_> {
    #[inline(always)]
    fn word(&self, at: usize) -> u32 {
        let word = self.arena[at];
        if self.is_id[at] && self.classes[word as usize] != 0 {
            self.classes[word as usize]
        } else {
            word
        }
    }

    #[inline(always)]
    fn hash_words(&self, inst: Inst, skip: usize) -> u64 {
        let (mut at, end, mut hash) = (inst.start as usize, inst.end as usize, 0);
        let skip = at + skip;
        while at < end {
            if at != skip {
                hash = mix(hash, self.word(at));
            }
            at += 1;
        }
        hash
    }

    #[inline(always)]
    fn same_words(&self, a: Inst, b: Inst, skip: usize) -> bool {
        let (mut at, mut other, end) = (a.start as usize, b.start as usize, a.end as usize);
        if end - at != b.end as usize - other {
            return false;
        }
        let (arena, skip) = (self.arena, at + skip);
        while at < end {
            // All earlier words matched, so these two are both ids or both literals.
            if arena[at] != arena[other] && at != skip && self.word(at) != self.word(other) {
                return false;
            }
            at += 1;
            other += 1;
        }
        true
    }

    /// The hash of a name or decoration, without its target.
    #[inline(always)]
    fn hash_attached(&self, inst: Inst) -> u64 {
        if self.module.attached.has_ids {
            return self.hash_words(inst, 1);
        }
        let (arena, mut at, end) = (self.arena, inst.start as usize + 2, inst.end as usize);
        let mut hash = inst.op as u64;
        while at < end {
            hash = mix(hash, arena[at]);
            at += 1;
        }
        hash
    }

    #[inline(always)]
    fn counts(&self, attached: Inst, covers: Coverage) -> bool {
        match attached.op {
            Op::Name | Op::MemberName => covers.named,
            // Of the globals that are compared, only built-ins can have linkage.
            _ => !self.module.applies(attached, Decoration::LinkageAttributes),
        }
    }

    /// The first global in `known` that equals `inst`. If there is none, `inst` is added.
    #[inline(always)]
    pub fn intern(&self, known: &mut IdSet, inst: Inst, covers: Coverage) -> Id {
        known.intern(self.hash(inst, covers), inst.id, |other| {
            self.same(inst, self.module.def(other), covers)
        })
    }

    fn hash(&self, inst: Inst, covers: Coverage) -> u64 {
        // The hashes are summed, since the order of decorations means nothing.
        let mut sum = 0;
        for attached in self.module.attached(inst.id) {
            if self.counts(attached, covers) {
                sum += self.hash_attached(attached) >> 32;
            }
        }
        mix(self.hash_words(inst, covers.result), sum as u32)
    }

    fn same(&self, a: Inst, b: Inst, covers: Coverage) -> bool {
        if !self.same_words(a, b, covers.result) {
            return false;
        }
        // Try them in order first, since one compiler always writes decorations in the same order.
        let (mut of_a, mut of_b) = (self.module.attached(a.id), self.module.attached(b.id));
        loop {
            match (of_a.next(), of_b.next()) {
                (None, None) => return true,
                (Some(x), Some(y)) if self.same_words(x, y, 1) => {}
                (Some(x), Some(y)) if !self.counts(x, covers) && !self.counts(y, covers) => {}
                _ => return self.sorted(a, covers) == self.sorted(b, covers),
            }
        }
    }

    fn sorted(&self, inst: Inst, covers: Coverage) -> Vec<Vec<u32>> {
        let words = |attached: Inst| {
            let (start, end) = (attached.start as usize, attached.end as usize);
            (start..end)
                .filter(|&at| at != start + 1)
                .map(|at| self.word(at))
                .collect()
        };
        let counted = self
            .module
            .attached(inst.id)
            .filter(|&attached| self.counts(attached, covers));
        let mut all: Vec<Vec<u32>> = counted.map(words).collect();
        all.order();
        all
    }
}
