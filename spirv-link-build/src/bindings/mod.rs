//! Bindings.

mod options;

pub use options::OnCollision;
pub(crate) use options::{BindingOptions, Move, Place};
