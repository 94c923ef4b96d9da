//! What a module asks of the application: entry points, resources, constants and their layouts.

mod model;
mod types;

pub use model::*;
pub use types::*;
