//! A map in the order of its keys. Its methods mean what `BTreeMap`'s do.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Index;

use super::order::{Order, Place, Positions};

#[derive(Clone)]
pub(crate) struct Map<K, V> {
    entries: Vec<(K, V)>,
    order: Order,
}

impl<K, V> Map<K, V> {
    pub(crate) fn new() -> Self {
        Self {
            entries: Vec::new(),
            order: Order::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn clear(&mut self) {
        *self = Self::new();
    }

    pub(crate) fn iter(&self) -> Iter<'_, K, V> {
        self.starting_at(Place::default())
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &K> + Clone {
        self.iter().map(|it| it.0)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &V> + Clone {
        self.iter().map(|it| it.1)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.settle();
        self.entries.iter_mut().map(|it| (&it.0, &mut it.1))
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.iter_mut().map(|it| it.1)
    }

    pub(crate) fn into_keys(self) -> impl Iterator<Item = K> {
        self.into_iter().map(|it| it.0)
    }

    pub(crate) fn into_values(self) -> impl Iterator<Item = V> {
        self.into_iter().map(|it| it.1)
    }

    fn starting_at(&self, place: Place) -> Iter<'_, K, V> {
        Iter {
            entries: &self.entries,
            positions: self.order.starting_at(place),
        }
    }

    fn settle(&mut self) {
        self.order.settle(&mut |a, b| self.entries.swap(a, b));
    }

    fn search<Q: Ord + ?Sized>(&self, key: &Q) -> (Place, Option<usize>)
    where
        K: Borrow<Q>,
    {
        let entries = self.entries.as_slice();
        self.order.search(&|at| entries[at].0.borrow().cmp(key))
    }
}

impl<K: Ord, V> Map<K, V> {
    pub(crate) fn contains_key<Q: Ord + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.search(key).1.is_some()
    }

    pub(crate) fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        Some(&self.entries.as_slice()[self.search(key).1?].1)
    }

    pub(crate) fn get_mut<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        let at = self.search(key).1?;
        Some(&mut self.entries.as_mut_slice()[at].1)
    }

    /// The entries from `key` on.
    pub(crate) fn iter_from(&self, key: &K) -> Iter<'_, K, V> {
        self.starting_at(self.search(key).0)
    }

    pub(crate) fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.search(&key) {
            (_, Some(at)) => Some(std::mem::replace(
                &mut self.entries.as_mut_slice()[at].1,
                value,
            )),
            (place, None) => {
                self.add(place, key, value);
                None
            }
        }
    }

    pub(crate) fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        Entry { map: self, key }
    }

    pub(crate) fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let (place, at) = self.search(key);
        Some(self.take(place, at?).1)
    }

    pub(crate) fn pop_first(&mut self) -> Option<(K, V)> {
        let at = self.order.starting_at(Place::default()).next()?;
        Some(self.take(Place::default(), at))
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(&K, &mut V) -> bool) {
        for (key, mut value) in std::mem::take(self) {
            if keep(&key, &mut value) {
                self.insert(key, value);
            }
        }
    }

    fn add(&mut self, place: Place, key: K, value: V) -> usize {
        let at = self.entries.len();
        self.order.insert(place, at);
        self.entries.push((key, value));
        at
    }

    /// The last entry fills the gap.
    fn take(&mut self, place: Place, at: usize) -> (K, V) {
        let last = self.search(&self.entries[self.len() - 1].0).0;
        self.order.set(last, at);
        self.order.remove(place);
        self.entries.swap_remove(at)
    }
}

pub(crate) struct Entry<'a, K, V> {
    map: &'a mut Map<K, V>,
    key: K,
}

impl<'a, K: Ord, V> Entry<'a, K, V> {
    pub(crate) fn or_insert_with(self, make: impl FnOnce() -> V) -> &'a mut V {
        let at = match self.map.search(&self.key) {
            (_, Some(at)) => at,
            (place, None) => self.map.add(place, self.key, make()),
        };
        &mut self.map.entries.as_mut_slice()[at].1
    }

    pub(crate) fn and_modify(self, change: impl FnOnce(&mut V)) -> Self {
        if let Some(value) = self.map.get_mut(&self.key) {
            change(value);
        }
        self
    }

    pub(crate) fn or_insert(self, value: V) -> &'a mut V {
        self.or_insert_with(|| value)
    }

    pub(crate) fn or_default(self) -> &'a mut V
    where
        V: Default,
    {
        self.or_insert_with(V::default)
    }
}

pub(crate) struct Iter<'a, K, V> {
    entries: &'a [(K, V)],
    positions: Positions<'a>,
}

impl<K, V> Clone for Iter<'_, K, V> {
    fn clone(&self) -> Self {
        Self {
            entries: self.entries,
            positions: self.positions.clone(),
        }
    }
}

impl<'a, K, V> Iterator for Iter<'a, K, V> {
    type Item = (&'a K, &'a V);

    fn next(&mut self) -> Option<Self::Item> {
        let (key, value) = &self.entries[self.positions.next()?];
        Some((key, value))
    }
}

impl<'a, K, V> IntoIterator for &'a Map<K, V> {
    type Item = (&'a K, &'a V);
    type IntoIter = Iter<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<K, V> IntoIterator for Map<K, V> {
    type Item = (K, V);
    type IntoIter = std::vec::IntoIter<(K, V)>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.settle();
        self.entries.into_iter()
    }
}

impl<K: Ord, V> Extend<(K, V)> for Map<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

impl<K: Ord, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::new();
        map.extend(entries);
        map
    }
}

impl<K: Ord + Borrow<Q>, Q: Ord + ?Sized, V> Index<&Q> for Map<K, V> {
    type Output = V;

    fn index(&self, key: &Q) -> &V {
        self.get(key).expect("the key is in the map")
    }
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: PartialEq, V: PartialEq> PartialEq for Map<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other)
    }
}

impl<K: Eq, V: Eq> Eq for Map<K, V> {}

impl<K: Hash, V: Hash> Hash for Map<K, V> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        for entry in self {
            entry.hash(state);
        }
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for Map<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_b_tree_while_it_grows_past_many_runs_and_empties() {
        let (mut own, mut model, mut seed) = (Map::new(), BTreeMap::new(), 1u64);
        for step in 0..60_000u32 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (key, action) = ((seed >> 40) % 8000, (seed >> 32) % 8);
            match action + if step < 40_000 { 0 } else { 4 } {
                0..4 => assert_eq!(own.insert(key, step), model.insert(key, step)),
                4 => assert_eq!(
                    own.entry(key).or_insert(step),
                    model.entry(key).or_insert(step)
                ),
                5 => assert_eq!(own.remove(&key), model.remove(&key)),
                6 => assert_eq!(own.get(&key), model.get(&key)),
                7 => assert!(own.iter_from(&key).take(3).eq(model.range(key..).take(3))),
                _ => assert_eq!(own.pop_first(), model.pop_first()),
            }
            if step % 5000 == 4999 {
                assert!(own.iter().eq(&model) && own.clone().into_iter().eq(model.clone()));
                assert!(own.iter_mut().eq(&mut model));
            }
        }
    }
}
