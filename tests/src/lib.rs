//! Support for the end-to-end tests and benchmarks.

pub mod bench;
pub mod binary;
#[cfg(unix)]
pub mod browser;
pub mod cargo;
pub mod corpus;
pub mod crowded;
pub mod ggml;
pub mod gpu;
#[cfg(doctest)]
mod manual;
pub mod programs;
pub mod project;
pub mod rustc;
pub mod samples;
pub mod shorthand;
pub mod tools;
pub mod web;
