//! A set of ids under hashes that the caller computes. Unoptimised, std's map is ten times slower.

use crate::module::Id;

#[inline(always)]
pub(crate) fn mix(hash: u64, word: u32) -> u64 {
    // The low half times an odd 32-bit constant cannot overflow, so this needs no call unoptimised.
    let product = ((hash >> 32 ^ hash ^ word as u64) & 0xFFFF_FFFF) * 0x9E37_79B1;
    product ^ hash << 23 ^ product << 32
}

pub(crate) struct IdSet {
    /// Open addressing, at most half full; `Id::NONE` marks a free slot.
    slots: Vec<(u32, u32)>,
    count: usize,
}

impl IdSet {
    /// The table starts small, since most lookups find an id that is already there.
    pub fn new() -> Self {
        Self {
            slots: vec![(0, 0); 256],
            count: 0,
        }
    }

    pub fn find(&self, hash: u64, same: impl FnMut(Id) -> bool) -> Option<Id> {
        self.probe(hash, same).ok()
    }

    /// The id that `same` accepts, or else the free slot where it would be.
    #[inline(always)]
    fn probe(&self, hash: u64, mut same: impl FnMut(Id) -> bool) -> Result<Id, usize> {
        let (slots, tag) = (self.slots.as_slice(), (hash >> 32) as u32);
        let mut at = tag as usize & (slots.len() - 1);
        while slots[at].1 != 0 {
            if slots[at].0 == tag && same(Id(slots[at].1)) {
                return Ok(Id(slots[at].1));
            }
            at = (at + 1) & (slots.len() - 1);
        }
        Err(at)
    }

    /// The id under `hash` that `same` accepts. If there is none, `id` is added and returned.
    #[inline(always)]
    pub fn intern(&mut self, hash: u64, id: Id, same: impl FnMut(Id) -> bool) -> Id {
        match self.probe(hash, same) {
            Ok(found) => return found,
            Err(at) => self.slots[at] = ((hash >> 32) as u32, id.0),
        }
        self.count += 1;
        if 2 * self.count > self.slots.len() {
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
