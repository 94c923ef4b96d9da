//! Compile, link and embed SPIR-V shaders from `build.rs`.

mod error;
mod stage;
mod target;

pub use error::{Diagnostic, Error, ErrorKind, Location};
pub use stage::Stage;
pub use target::Target;
