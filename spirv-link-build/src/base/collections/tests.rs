use std::collections::BTreeMap;

use super::{Map, Set, Sort};

#[test]
fn a_map_does_what_the_standard_one_does() {
    let (mut ours, mut standard, mut seed) = (Map::new(), BTreeMap::new(), 1_u64);
    for step in 0..60_000_u32 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let key = (seed >> 40) % 3000;
        // The map grows and shrinks in turn, so that chunks are split and removed.
        match ((seed >> 33) % 4, step / 10_000 % 2 == 0) {
            (0, _) => assert_eq!(ours.remove(&key), standard.remove(&key)),
            (1, _) => assert_eq!(ours.get(&key), standard.get(&key)),
            (2, true) => assert_eq!(ours.insert(key, step), standard.insert(key, step)),
            (_, true) => assert_eq!(
                ours.entry(key).or_insert(step),
                standard.entry(key).or_insert(step)
            ),
            (_, false) => assert_eq!(ours.pop_first(), standard.pop_first()),
        }
        if step % 500 == 0 {
            ours.retain(|it, _| it % 97 != key % 97);
            standard.retain(|it, _| it % 97 != key % 97);
            assert!(ours.iter().eq(&standard) && ours.iter().rev().eq(standard.iter().rev()));
            assert!(ours.iter_from(&key).eq(standard.range(key..)));
            assert!(ours.clone().into_iter().eq(standard.clone()));
            assert_eq!(ours.iter().len(), standard.len());
        }
    }
}

#[test]
fn the_order_of_insertion_makes_no_difference() {
    let (up, down) = (Set::from_iter(0..1000), Set::from_iter((0..1000).rev()));
    let state = std::hash::RandomState::new();
    let [one, other] = [&up, &down].map(|it| std::hash::BuildHasher::hash_one(&state, it));
    assert!(up == down && one == other);
    let mut both_ends = down.iter();
    assert_eq!(
        (both_ends.next_back(), both_ends.next(), both_ends.count()),
        (Some(&999), Some(&0), 998)
    );
}

#[test]
fn a_sort_keeps_equal_items_in_order_as_the_standard_one_does() {
    for length in [0, 1, 2, 7, 1000_u32] {
        let mut ours = Vec::from_iter((0..length).map(|at| (at * 7919 % 31, at.to_string())));
        let mut standard = ours.clone();
        ours.order_by_key(|it| it.0);
        standard.sort_by_key(|it| it.0);
        assert_eq!(ours, standard);
    }
}
