//! Read-only questions about a module.

mod summary;
mod uses;

pub(crate) use summary::{Summary, symbols_of};
pub(crate) use uses::{Reach, Uses};
