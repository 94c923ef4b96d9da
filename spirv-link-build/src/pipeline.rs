//! The way from inputs to a finished output.

mod options;

pub use options::{Input, Linked};

pub use crate::link::link;
