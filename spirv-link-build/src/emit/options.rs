//! The manifest's `[generate]` table.

use super::formats::VertexFormat;
use super::key::Permutations;
use crate::base::{Location, Map, Set, Target};
use crate::reflect::{CodegenInfo, Reflection};

/// One linked module, which lies beside `shaders.rs` as `NAME.spv`, `NAME.wgsl` or both.
#[derive(Clone, Copy)]
pub(crate) struct LinkedOutput<'a> {
    pub(crate) name: &'a str,
    /// The first permutation that has the same files; else `name`.
    pub(crate) stored_as: &'a str,
    /// The table of which it is a permutation.
    pub(crate) family: Option<(&'a str, &'a Permutations)>,
    /// For each set that it shares: the files of the libraries in it, which are none if pins make it.
    pub(crate) shared_sets: &'a Map<u32, Vec<String>>,
    pub(crate) target: Target,
    pub(crate) reflection: &'a Reflection,
    pub(crate) codegen_info: &'a CodegenInfo,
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
    /// The entries of `[generate.vertex]`.
    pub(crate) vertex: Vec<BufferOverride>,
    pub(crate) types: TypeOptions,
    /// `sets = "shared"`
    pub(crate) shares_sets: bool,
    /// The names in the project's `[bindings.pin]`: sets that hold only these share one layout.
    pub(crate) pinned: Set<String>,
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
    /// `count`, for an array whose length is open or specialized.
    pub(crate) count: Option<u32>,
    /// `always-bound`: a pass that does not use it may have it bound.
    pub(crate) always_bound: Option<bool>,
}

/// A vertex buffer: `Tree = { step = "instance", attributes = { tint = "unorm8x4" } }`.
#[derive(Clone, Debug, Default)]
pub(crate) struct BufferOverride {
    /// The key as written: `Name` for every output, or `output::Name`.
    pub(crate) key: String,
    pub(crate) location: Location,
    pub(crate) per_instance: Option<bool>,
    /// In the order in which they lie in the buffer.
    pub(crate) attributes: Vec<(String, VertexFormat)>,
}

/// Which crates the structs work with.
#[derive(Clone, Debug, Default)]
pub(crate) struct TypeOptions {
    pub(crate) bytemuck: bool,
    pub(crate) serde: bool,
    /// It also asks for each output's module `vulkano`.
    pub(crate) vulkano: bool,
    pub(crate) math: Math,
    /// Paths of further derive macros.
    pub(crate) derives: Vec<String>,
}

/// What vectors and matrices are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Math {
    #[default]
    Arrays,
    Glam,
    Mint,
}

/// The name in a key of `[generate.layout]` or `[generate.vertex]`, and whether it is for `output` alone.
pub(super) fn unscoped<'a>(key: &'a str, output: &str) -> (&'a str, bool) {
    let scoped = key
        .strip_prefix(output)
        .and_then(|it| it.strip_prefix("::"));
    (scoped.unwrap_or(key), scoped.is_some())
}

impl LinkedOutput<'_> {
    /// What the manifest and the generated code call it.
    pub(super) fn table(&self) -> &str {
        self.family.map_or(self.name, |it| it.0)
    }
}
