//! The storage for names and decorations: a linked list for each id.

use super::bytes::grow;
use super::{Id, Inst};

/// One circular list for each id, so that appending needs only its last link.
#[derive(Clone)]
pub(crate) struct Attached {
    /// The last link of each id's list, or 0 if the list is empty.
    last: Vec<u32>,
    links: Vec<Link>,
    /// Whether any decoration has an id for a parameter.
    pub has_ids: bool,
}

#[derive(Clone, Copy)]
struct Link {
    inst: Inst,
    next: u32,
}

impl Attached {
    pub fn new() -> Self {
        Self {
            last: vec![0],
            links: vec![Link {
                inst: Inst::NONE,
                next: 0,
            }],
            has_ids: false,
        }
    }

    /// Indexed by id. An entry is 0 if nothing is attached to that id.
    pub fn table(&self) -> &[u32] {
        &self.last
    }

    pub fn reserve(&mut self, ids: usize) {
        self.last.reserve(ids);
        self.links.reserve(ids / 2);
    }

    pub fn grow(&mut self, ids: usize) {
        grow(&mut self.last, ids, &[0; 256]);
    }

    #[inline(always)]
    pub fn of(&self, id: Id) -> Attachments<'_> {
        let (table, links) = (self.last.as_slice(), self.links.as_slice());
        let last = if id.index() < table.len() {
            table[id.index()]
        } else {
            0
        };
        Attachments {
            links,
            at: last,
            last,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, id: Id, inst: Inst) {
        let own = self.links.len() as u32;
        let last = &mut self.last.as_mut_slice()[id.index()];
        let mut next = own;
        if *last != 0 {
            let tail = &mut self.links.as_mut_slice()[*last as usize];
            (next, tail.next) = (tail.next, own);
        }
        *last = own;
        self.links.push(Link { inst, next });
    }

    pub fn clear(&mut self, id: Id) {
        if let Some(last) = self.last.get_mut(id.index()) {
            *last = 0;
        }
    }
}

pub(crate) struct Attachments<'a> {
    links: &'a [Link],
    at: u32,
    last: u32,
}

impl Iterator for Attachments<'_> {
    type Item = Inst;

    #[inline(always)]
    fn next(&mut self) -> Option<Inst> {
        if self.at == 0 {
            return None;
        }
        let next = self.links[self.at as usize].next;
        self.at = if next == self.last { 0 } else { next };
        Some(self.links[next as usize].inst)
    }
}
