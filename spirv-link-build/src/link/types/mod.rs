//! When two types are one.

mod compare;
mod deduplicate;
mod key;

pub(super) use compare::{
    Likeness, compare, hard_decorations, is_reordered, reconcile_promises, unify,
};
pub(crate) use deduplicate::deduplicate;
pub(super) use deduplicate::deduplicate_after;
