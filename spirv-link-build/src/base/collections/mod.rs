//! An ordered map and set that are cheap to compile.
//!
//! This crate uses some 300 kinds of map, and every user compiles each of them. With `BTreeMap` that was
//! two fifths of the crate's machine code. These types have the same methods, and leave the
//! searching and the ordering to code that is not generic.

mod map;
mod order;
mod set;
#[cfg(test)]
mod tests;

pub(crate) use map::Map;
pub(crate) use set::Set;
