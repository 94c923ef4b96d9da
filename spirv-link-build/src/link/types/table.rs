//! A set of ids under hashes that the caller computes. Unoptimised, std's map is ten times slower.

use crate::module::Id;

pub(super) struct Table {
    /// Open addressing, at most half full; `Id::NONE` marks a free slot.
    slots: Vec<(u32, u32)>,
    count: usize,
}

impl Table {
    /// It starts small, since most of what is looked up is a repeat.
    pub fn new() -> Self {
        Self {
            slots: vec![(0, 0); 256],
            count: 0,
        }
    }

    /// The id under `hash` that `same` accepts. If there is none, `id` is added and returned.
    #[inline(always)]
    pub fn intern(&mut self, hash: u64, id: Id, mut same: impl FnMut(Id) -> bool) -> Id {
        let slots = self.slots.as_mut_slice();
        let tag = (hash >> 32) as u32;
        let mut at = tag as usize & (slots.len() - 1);
        while slots[at].1 != 0 {
            if slots[at].0 == tag && same(Id(slots[at].1)) {
                return Id(slots[at].1);
            }
            at = (at + 1) & (slots.len() - 1);
        }
        slots[at] = (tag, id.0);
        self.count += 1;
        if 2 * self.count > slots.len() {
            self.grow();
        }
        id
    }

    fn grow(&mut self) {
        let mut slots = vec![(0, 0); 4 * self.slots.len()];
        let last = slots.len() - 1;
        for &slot in self.slots.iter().filter(|slot| slot.1 != 0) {
            let mut at = slot.0 as usize & last;
            while slots[at].1 != 0 {
                at = (at + 1) & last;
            }
            slots[at] = slot;
        }
        self.slots = slots;
    }
}
