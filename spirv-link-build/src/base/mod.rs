//! Values that every layer speaks of: errors, stages, targets, slots and options.

mod collections;
mod error;
mod form;
mod formula;
mod options;
#[cfg(any(feature = "wgsl", feature = "cli", feature = "bundled-glslang"))]
mod panic;
mod record;
mod render;
mod slot;
mod source_map;
mod stage;
mod stored;
mod sync;
mod target;
mod text_file;
mod wgpu_version;

pub(crate) use collections::{Map, Set, Sort};
pub use error::{Diagnostic, Error, ErrorKind, Location};
pub(crate) use error::{Label, Result, nearest};
pub(crate) use form::OutputForm;
pub(crate) use formula::{Formula, NumberKind};
pub(crate) use options::{BindingOptions, Relocations, StageCheck};
pub use options::{DebugInfo, LinkOptions, OnCollision};
#[cfg(feature = "wgsl")]
pub(crate) use panic::catch_panic;
#[cfg(feature = "cli")]
pub(crate) use panic::is_catching_panic;
pub(crate) use record::{RecordReader, RecordWriter};
pub(crate) use render::Excerpt;
pub use slot::Slot;
pub(crate) use slot::{BindPoint, GENERATED_IDS, sampler_name};
pub(crate) use source_map::SourceMap;
pub use stage::Stage;
pub(crate) use stored::{Stored, stored};
pub(crate) use sync::lock;
pub use target::{Target, Version};
#[cfg(feature = "wgsl")]
pub(crate) use text_file::Part;
pub(crate) use text_file::{TextFile, decode, is_word, mentions};
pub(crate) use wgpu_version::{Addition, Before, WgpuVersion};

#[cfg(any(feature = "wgsl", feature = "bundled-glslang"))]
pub(crate) use panic::on_large_stack;
