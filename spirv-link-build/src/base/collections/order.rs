//! The positions of a map's entries, in the order of their keys.

use std::cmp::Ordering;

/// A run this long is split, so that an insertion moves little.
const LONGEST_RUN: usize = 1024;

/// No run is empty.
#[derive(Clone, Default)]
pub(super) struct Order(Vec<Vec<usize>>);

/// Where a position is, or would go.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    run: usize,
    at: usize,
}

impl Order {
    /// The place of the sought key, and its position if it is there. `compare` tells how the key
    /// at a position lies to it.
    pub(super) fn search(&self, compare: &dyn Fn(usize) -> Ordering) -> (Place, Option<usize>) {
        // Indices, since unoptimised each step of a slice's own search is several calls.
        let runs = self.0.as_slice();
        let (mut run, mut end) = (0, runs.len());
        if end == 0 {
            return (Place { run, at: 0 }, None);
        }
        while run + 1 < end {
            let middle = (run + end) / 2;
            match compare(runs[middle].as_slice()[0]) {
                Ordering::Greater => end = middle,
                _ => run = middle,
            }
        }
        let positions = runs[run].as_slice();
        let (mut at, mut end) = (0, positions.len());
        while at < end {
            let middle = (at + end) / 2;
            match compare(positions[middle]) {
                Ordering::Less => at = middle + 1,
                Ordering::Equal => return (Place { run, at: middle }, Some(positions[middle])),
                Ordering::Greater => end = middle,
            }
        }
        (Place { run, at }, None)
    }

    pub(super) fn insert(&mut self, Place { run, at }: Place, position: usize) {
        let Some(positions) = self.0.get_mut(run) else {
            return self.0.push(vec![position]);
        };
        positions.insert(at, position);
        if positions.len() == LONGEST_RUN {
            let rest = positions.split_off(LONGEST_RUN / 2);
            self.0.insert(run + 1, rest);
        }
    }

    pub(super) fn set(&mut self, Place { run, at }: Place, position: usize) {
        self.0[run][at] = position;
    }

    pub(super) fn remove(&mut self, Place { run, at }: Place) {
        self.0[run].remove(at);
        if self.0[run].is_empty() {
            self.0.remove(run);
        }
    }

    pub(super) fn starting_at(&self, Place { run, at }: Place) -> Positions<'_> {
        match &self.0[run..] {
            [first, later @ ..] => Positions {
                run: &first[at..],
                later,
            },
            [] => Positions {
                run: &[],
                later: &[],
            },
        }
    }

    /// Has `swap` put the entries themselves in order, and follows them.
    pub(super) fn settle(&mut self, swap: &mut dyn FnMut(usize, usize)) {
        super::sort::rearrange(self.0.concat(), swap);
        for (position, new) in self.0.iter_mut().flatten().zip(0..) {
            *position = new;
        }
    }
}

#[derive(Clone)]
pub(super) struct Positions<'a> {
    run: &'a [usize],
    later: &'a [Vec<usize>],
}

impl Iterator for Positions<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        loop {
            match (self.run, self.later) {
                ([first, rest @ ..], _) => {
                    self.run = rest;
                    return Some(*first);
                }
                ([], [run, later @ ..]) => (self.run, self.later) = (run, later),
                ([], []) => return None,
            }
        }
    }
}
