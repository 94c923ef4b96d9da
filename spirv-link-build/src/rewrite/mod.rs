//! Changes to a module. New code, types and variables all come from an [`Editor`].

mod convert;
mod dead_code;
mod decorations;
mod editor;
mod id_set;
mod interface;
mod intern;
mod linkage;
mod replace;
mod requirements;
mod retype;
mod stale_debug;
mod strip;

pub(crate) use editor::Editor;
pub(crate) use id_set::{IdSet, mix};
