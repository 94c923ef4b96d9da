//! Compile, link and embed SPIR-V shaders from `build.rs`.

mod bindings;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compile;
mod emit;
mod error;
mod files;
mod link;
mod module;
pub mod reflect;
mod stage;
mod target;
mod webgpu;

pub use bindings::OnCollision;
#[cfg(fuzzing)]
pub use compile::fuzzing;
pub use error::{Diagnostic, Error, ErrorKind, Location};
pub use link::{Input, LinkOptions, Linked, link};
pub use module::{Id, Module, toolkit};
pub use stage::Stage;
pub use target::{Target, Version};
