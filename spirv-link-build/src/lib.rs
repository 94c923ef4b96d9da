//! Compile, link and embed SPIR-V shaders from `build.rs`.

mod bindings;
mod builder;
mod cache;
mod cargo;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compile;
mod consulted;
mod crates;
mod depfile;
mod discover;
mod driver;
mod emit;
mod error;
mod files;
mod link;
mod manifest;
mod module;
mod names;
pub mod reflect;
mod report;
mod stage;
mod target;
mod webgpu;
#[cfg(feature = "watch")]
mod watch;

pub use bindings::OnCollision;
#[cfg(fuzzing)]
pub use compile::fuzzing;
pub use builder::{Builder, build};
pub use crates::export;
pub use error::{Diagnostic, Error, ErrorKind, Location};
pub use link::{Input, LinkOptions, Linked, link};
pub use module::{Id, Module, toolkit};
pub use report::{Output, Report, Stats};
pub use stage::Stage;
pub use target::{Target, Version};
#[cfg(feature = "watch")]
pub use watch::{Change, Update, Watcher};
