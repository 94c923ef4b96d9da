//! Stable sorts that share one copy of the standard library's algorithm.

use std::cmp::Ordering;

/// These methods do what `sort`, `sort_by` and `sort_by_key` do.
pub trait Sort<T> {
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.order_by(|one, other| key(one).cmp(&key(other)));
    }

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Sort<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let sources = sorted_indices(self.len(), &mut |one, other| {
            compare(&self[one], &self[other])
        });
        permute(sources, &mut |one, other| self.swap(one, other));
    }
}

fn sorted_indices(count: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<u32> {
    let mut indices = Vec::from_iter(0..count as u32);
    indices.sort_by(|&one, &other| compare(one as usize, other as usize));
    indices
}

/// Brings the item at `sources[n]` to the index `n`. `swap` exchanges two items.
pub(super) fn permute(mut sources: Vec<u32>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        // This follows one cycle of the permutation, and marks its places as done.
        let mut at = start;
        loop {
            let source = std::mem::replace(&mut sources[at], at as u32) as usize;
            if source == start {
                break;
            }
            swap(at, source);
            at = source;
        }
    }
}
