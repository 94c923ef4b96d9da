//! Compile, link and embed SPIR-V shaders from `build.rs`.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compile;
mod emit;
mod error;
mod files;
pub mod reflect;
mod stage;
mod target;

pub use error::{Diagnostic, Error, ErrorKind, Location};
pub use stage::Stage;
pub use target::Target;
