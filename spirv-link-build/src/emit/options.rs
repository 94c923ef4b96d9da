//! The manifest's `[generate]` table.

use std::collections::BTreeSet;

use crate::base::{Location, Target};
use crate::reflect::{Reflection, Supplement};

/// One linked module, which lies beside `shaders.rs` as `NAME.spv`, `NAME.wgsl` or both.
#[derive(Clone, Copy)]
pub(crate) struct LinkedOutput<'a> {
    pub(crate) name: &'a str,
    pub(crate) target: Target,
    pub(crate) reflection: &'a Reflection,
    pub(crate) supplement: &'a Supplement,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct GenerateOptions {
    /// `wgpu = true`
    pub(crate) wgpu: bool,
    /// `wgpu-source = "wgsl"`
    pub(crate) always_wgsl: bool,
    /// `ash = true`
    pub(crate) ash: bool,
    /// The entries of `[generate.layout]`.
    pub(crate) layout: Vec<LayoutOverride>,
    /// The names in the project's `[bindings.pin]`: sets that hold only these share one layout.
    pub(crate) pinned: BTreeSet<String>,
}

/// What SPIR-V cannot tell about a resource: `albedo = { filtering = false }`.
#[derive(Clone, Debug, Default)]
pub(crate) struct LayoutOverride {
    /// The key as written: `resource` for every output, or `output::resource`.
    pub(crate) key: String,
    /// Where the key stands in the manifest.
    pub(crate) location: Location,
    /// `filtering`, for images and samplers.
    pub(crate) filtering: Option<bool>,
    /// `dynamic-offset`, for buffers.
    pub(crate) dynamic_offset: Option<bool>,
    /// `count`, for an array without a length.
    pub(crate) count: Option<u32>,
}
