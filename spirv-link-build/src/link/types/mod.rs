//! When two types are one.

mod compare;
mod deduplicate;
mod key;
mod merges;

pub(super) use compare::{
    Likeness, compare, differ_in_depth, hard_decorations, is_reordered, reconcile_promises, unify,
};
pub(crate) use deduplicate::deduplicate;
pub(super) use merges::Merges;
