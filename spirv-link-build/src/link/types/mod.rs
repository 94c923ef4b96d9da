//! Decides when two types are the same, and merges them.

mod compare;
mod deduplicate;
mod key;
mod merges;

pub(super) use compare::{
    Equality, compare, differ_in_depth, is_reordered, reconcile_promises, strict_decorations, unify,
};
pub(crate) use deduplicate::deduplicate;
pub(super) use merges::Merges;
