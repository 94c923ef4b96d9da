//! The sorted order of a map's entries. It knows nothing of their type, so it is compiled only once.

use std::cmp::Ordering;

use super::sort::permute;

/// A chunk that grows beyond this is split in two.
const LONGEST_CHUNK: usize = 512;

/// The indices of the entries, sorted by their keys, in chunks that are short enough to insert into.
#[derive(Clone)]
pub(super) struct Order {
    /// No chunk is empty.
    chunks: Vec<Vec<u32>>,
}

/// The index of a chunk, and a position in it.
pub(super) type Place = (usize, usize);

/// Compares the key of the entry at an index with the key that is sought.
type Compare<'a> = &'a dyn Fn(usize) -> Ordering;

impl Order {
    pub const EMPTY: Self = Self { chunks: Vec::new() };

    /// The place of a key, or else the place at which to insert it.
    pub fn find(&self, compare: Compare) -> Result<Place, Place> {
        let chunks = self.chunks.as_slice();
        if chunks.is_empty() {
            return Err((0, 0));
        }
        let (mut chunk, mut end) = (0, chunks.len());
        while end - chunk > 1 {
            let middle = (chunk + end) / 2;
            match compare(chunks[middle].as_slice()[0] as usize) {
                Ordering::Greater => end = middle,
                _ => chunk = middle,
            }
        }
        let indices = chunks[chunk].as_slice();
        let (mut low, mut high) = (0, indices.len());
        while low < high {
            let middle = (low + high) / 2;
            match compare(indices[middle] as usize) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Ok((chunk, middle)),
                Ordering::Greater => high = middle,
            }
        }
        Err((chunk, low))
    }

    pub fn get(&self, (chunk, at): Place) -> usize {
        self.chunks.as_slice()[chunk].as_slice()[at] as usize
    }

    pub fn set(&mut self, (chunk, at): Place, index: usize) {
        self.chunks[chunk][at] = index as u32;
    }

    pub fn insert(&mut self, (chunk, at): Place, index: usize) {
        if self.chunks.is_empty() {
            self.chunks.push(Vec::new());
        }
        let indices = &mut self.chunks.as_mut_slice()[chunk];
        indices.insert(at, index as u32);
        if indices.len() > LONGEST_CHUNK {
            let upper = indices.split_off(LONGEST_CHUNK / 2);
            self.chunks.insert(chunk + 1, upper);
        }
    }

    pub fn remove(&mut self, (chunk, at): Place) -> usize {
        let index = self.chunks[chunk].remove(at);
        if self.chunks[chunk].is_empty() {
            self.chunks.remove(chunk);
        }
        index as usize
    }

    /// Moves the entries themselves into sorted order. `swap` exchanges two of them.
    pub fn sort_entries(&mut self, swap: &mut dyn FnMut(usize, usize)) {
        let sources = self.chunks.concat();
        self.reset(sources.len());
        permute(sources, swap);
    }

    /// Describes `count` entries that are in sorted order already.
    pub fn reset(&mut self, count: usize) {
        let indices = Vec::from_iter(0..count as u32);
        self.chunks = indices.chunks(LONGEST_CHUNK).map(Vec::from).collect();
    }

    pub fn indices_from(&self, (chunk, at): Place) -> Indices<'_> {
        let (front, chunks) = match &self.chunks[chunk..] {
            [first, rest @ ..] => (&first[at..], rest),
            none => (&[][..], none),
        };
        Indices {
            front,
            chunks,
            back: &[],
        }
    }
}

#[derive(Clone)]
pub(super) struct Indices<'a> {
    front: &'a [u32],
    chunks: &'a [Vec<u32>],
    back: &'a [u32],
}

impl Indices<'_> {
    pub fn take_first(&mut self) -> Option<usize> {
        if self.front.is_empty() {
            match self.chunks {
                [first, rest @ ..] => (self.front, self.chunks) = (first, rest),
                [] => (self.front, self.back) = (self.back, &[]),
            }
        }
        let [index, rest @ ..] = self.front else {
            return None;
        };
        self.front = rest;
        Some(*index as usize)
    }

    pub fn take_last(&mut self) -> Option<usize> {
        if self.back.is_empty() {
            match self.chunks {
                [rest @ .., last] => (self.back, self.chunks) = (last, rest),
                [] => (self.back, self.front) = (self.front, &[]),
            }
        }
        let [rest @ .., index] = self.back else {
            return None;
        };
        self.back = rest;
        Some(*index as usize)
    }

    pub fn count(&self) -> usize {
        self.front.len() + self.chunks.iter().map(Vec::len).sum::<usize>() + self.back.len()
    }
}
