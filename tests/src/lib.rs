//! Support for the end-to-end tests and benchmarks.

pub mod bench;
pub mod project;
pub mod tools;
