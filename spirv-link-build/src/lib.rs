//! Compile, link and embed SPIR-V shaders from `build.rs`.
//!
//! Put WGSL, GLSL or SPIR-V files in `shaders/`, where a prototype without a body calls a function
//! in another file. Then call [`build`] in `build.rs`:
//!
//! ```no_run
//! spirv_link_build::build();
//! ```
//!
//! The application includes `concat!(env!("OUT_DIR"), "/shaders.rs")`, which has a module for each
//! output, with its bytes and its final binding numbers. An optional `spirv-link.toml` beside
//! `Cargo.toml` names outputs, libraries and variants.
//!
//! | To | Use |
//! |---|---|
//! | Set options, or run a pass on each module | [`Builder`] |
//! | Offer shader libraries to other crates | [`export`] |
//! | Link modules in memory | [`link()`] |
//! | Read a module's interface | [`reflect`] |
//! | Build or change a module | [`Module`], [`toolkit`] |
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `wgsl` | yes | WGSL inputs, and the load check of the `wgpu` target, through naga |
//! | `metadata` | yes | Finding shader crates that have no `links` key |
//! | `watch` | no | `Builder::watch`, for hot reload |
//! | `bundled-glslang` | no | glslang built in; needs a C++ compiler |
//! | `demangle` | no | Readable C++ names in errors |
//! | `cli` | no | The `spirv-link-build` command |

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
#[cfg(feature = "watch")]
mod watch;
mod webgpu;

pub use bindings::OnCollision;
pub use builder::{Builder, build};
#[cfg(fuzzing)]
pub use compile::fuzzing;
pub use crates::export;
pub use error::{Diagnostic, Error, ErrorKind, Location};
pub use link::{Input, LinkOptions, Linked, link};
pub use module::{Id, Module, toolkit};
pub use report::{Output, Report, Stats};
pub use stage::Stage;
pub use target::{Target, Version};
#[cfg(feature = "watch")]
pub use watch::{Change, Update, Watcher};
