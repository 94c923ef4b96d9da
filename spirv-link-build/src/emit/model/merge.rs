//! Compares and merges what the permutations of a family have.

use crate::base::Map;

/// Holds an item as each permutation has it. Some permutations may lack it, but not all.
pub struct PerPermutation<T>(pub Vec<Option<T>>);

impl<T> PerPermutation<T> {
    /// Matches up the items of one list for each permutation, in the order of first appearance.
    /// Items of one list that have the same `identity` are matched by their order.
    pub fn merge<K: Ord>(
        lists: impl ExactSizeIterator<Item: IntoIterator<Item = T>>,
        identity: impl Fn(&T) -> K,
    ) -> Vec<Self> {
        let count = lists.len();
        let (mut merged, mut positions) = (Vec::<Self>::new(), Map::<K, Vec<usize>>::new());
        for (permutation, list) in lists.enumerate() {
            for item in list {
                let matching = positions.entry(identity(&item)).or_default();
                let is_free = |at: &usize| merged[*at].0[permutation].is_none();
                let at = matching.iter().copied().find(is_free).unwrap_or_else(|| {
                    matching.push(merged.len());
                    merged.push(Self((0..count).map(|_| None).collect()));
                    merged.len() - 1
                });
                merged[at].0[permutation] = Some(item);
            }
        }
        merged
    }

    pub fn by_position(lists: impl ExactSizeIterator<Item: IntoIterator<Item = T>>) -> Vec<Self> {
        Self::merge(lists, |_| ())
    }

    pub fn present(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten()
    }

    pub fn first(&self) -> &T {
        self.present().next().expect("some permutation has it")
    }

    pub fn is_in_all(&self) -> bool {
        self.0.iter().all(Option::is_some)
    }

    pub fn map<'a, U>(&'a self, change: impl Fn(&'a T) -> U) -> PerPermutation<U> {
        PerPermutation(self.0.iter().map(|it| it.as_ref().map(&change)).collect())
    }
}

/// Groups the equal values of a list.
#[derive(Default)]
pub struct Distinct {
    /// Each group has the position of its first value here.
    pub firsts: Vec<usize>,
    /// Each value has the number of its group here.
    pub groups: Vec<usize>,
}

impl Distinct {
    pub fn new(values: impl IntoIterator<Item: Ord>) -> Self {
        let (mut distinct, mut numbers) = (Self::default(), Map::new());
        for (at, value) in values.into_iter().enumerate() {
            let group = *numbers.entry(value).or_insert(distinct.firsts.len());
            if group == distinct.firsts.len() {
                distinct.firsts.push(at);
            }
            distinct.groups.push(group);
        }
        distinct
    }
}
