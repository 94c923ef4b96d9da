//! The phases that make one program of the files in a module. `pipeline.rs` gives their order.

mod globals;
mod header;
mod image_formats;
mod initialisers;
mod interface;
mod limits;
mod memory_model;
mod modules;
mod overlap;
mod recursion;
mod symbols;
mod types;
mod upgrade;
mod workgroup_size;
mod zeroing;

pub(crate) use globals::{check_header_variables, join_resources, merge_header_variables};
pub(crate) use header::merge_headers;
pub(crate) use image_formats::match_image_formats;
pub(crate) use initialisers::{call_initialisers, check_lost_initialisers};
pub(crate) use interface::{
    RayStage, SAMPLING_FORMS, complete_interfaces, match_stages, pair_semantics, ray_stages,
};
pub(crate) use limits::{check_limits, verify_ids};
pub(crate) use modules::{ImportScope, Scopes, prepare_modules};
pub(crate) use overlap::check_overlaps;
pub(crate) use recursion::check_recursion;
pub(crate) use symbols::{publish, resolve_symbols};
use types::Merges;
pub(crate) use types::deduplicate;
pub(crate) use upgrade::upgrade;
pub(crate) use workgroup_size::{detach_workgroup_sizes, settle_workgroup_sizes};
pub(crate) use zeroing::zero_workgroup_memory;

use crate::base::{Diagnostic, ErrorKind};

fn conflict(message: String) -> Diagnostic {
    Diagnostic::new(ErrorKind::Link, message)
}
