//! An ordered map, a set and a sort that are cheap to compile.
//!
//! This crate uses some 300 kinds of map and 70 kinds of sort, and every user compiles each of them. The ones here behave
//! as the standard library's do, but leave the searching and the ordering to code that is not generic.
//! With the standard ones, rustc takes 27% longer on this crate, which adds a tenth to a clean build with default features.

mod map;
mod order;
mod set;
mod sort;
#[cfg(test)]
mod tests;

pub(crate) use map::Map;
pub(crate) use set::Set;
pub(crate) use sort::Sort;
