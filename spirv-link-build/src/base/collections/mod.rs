//! An ordered map, a set and sorts, whose algorithms are compiled once.
//!
//! The standard library's are compiled anew for each type of key and value, and for each call of a
//! sort. This crate has hundreds of those, and every user's clean build would pay for them. Here
//! the algorithms work on positions, and ask a `dyn Fn` to compare.

mod map;
mod order;
mod set;
mod sort;

pub(crate) use map::Map;
pub(crate) use set::Set;
pub(crate) use sort::Sort;
