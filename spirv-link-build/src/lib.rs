//! Compile, link and embed SPIR-V shaders from `build.rs`.
//!
//! Put WGSL, GLSL, Slang, HLSL or SPIR-V files in `shaders/`. The first two import any by its path:
//! `import package::lib::light::shade;` or `#include <package/lib/light.h>`. Then call [`build`] in `build.rs`:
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
//! | `wgsl` | yes | WGSL inputs, and the WGSL output and load check of the `wgpu` target, through naga |
//! | `metadata` | yes | Finding shader crates that have no `links` key |
//! | `watch` | no | Live reload in the generated code, and `Builder::watch` |
//! | `bundled-glslang` | no | glslang built in; needs a C++ compiler |
//! | `demangle` | no | Readable C++ names in errors |
//! | `cli` | no | The `spirv-link-build` command |

mod analysis;
mod base;
mod bindings;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compile;
mod driver;
mod emit;
mod engine;
mod host;
mod link;
mod module;
mod pipeline;
mod project;
pub mod reflect;
mod resolve;
mod rewrite;
mod steps;
mod text;
pub mod toolkit;
mod webgpu;

pub use base::{
    DebugInfo, Diagnostic, Error, ErrorKind, LinkOptions, Location, OnCollision, Stage, Target,
    Version,
};
#[cfg(fuzzing)]
pub use compile::fuzzing;
pub use driver::builder::{Builder, build};
#[cfg(feature = "watch")]
pub use driver::live::watch::{Change, Update, Watcher};
pub use driver::report::{Output, Report};
pub use emit::report::Stats;
pub use module::{Id, Module};
pub use pipeline::{Input, Linked, link};
pub use project::package::export;
