//! When two types are one, and how a value crosses between two that are not.

mod compare;
mod convert;
mod deduplicate;
mod key;
mod table;

pub(super) use compare::{
    Likeness, compare, hard_decorations, is_reordered, reconcile_promises, unify,
};
pub(super) use convert::{convert, convert_constant};
pub(super) use deduplicate::{deduplicate, deduplicate_after};
pub(super) use key::mix;
