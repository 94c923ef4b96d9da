//! A set of ids under hashes that the caller computes. Unoptimised, std's map is ten times slower.

use crate::module::Id;

pub(super) struct Table {
    /// Open addressing, at most half full; `Id::NONE` marks a free slot.
    slots: Vec<(u32, u32)>,
}

impl Table {
    pub fn with_capacity(ids: usize) -> Self {
        Self {
            slots: vec![(0, 0); (2 * ids + 2).next_power_of_two()],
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
        id
    }
}
