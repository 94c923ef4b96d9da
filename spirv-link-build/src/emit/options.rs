//! Holds the inputs of code generation: the linked outputs, and what the manifest asks for.

use super::device_limits::DeviceLimits;
use super::vertex_format::VertexFormat;
use crate::base::{Location, Map, Set, Target, WgpuVersion};
use crate::reflect::{CallValue, CodegenInfo, LibraryItems, Reflection};

/// A linked output lies beside `shaders.rs` as `NAME.spv`, `NAME.wgsl` or both.
#[derive(Clone, Copy)]
pub struct LinkedOutput<'a> {
    pub name: &'a str,
    /// Permutations with equal files all embed those of the first, which has this name.
    pub stored_as: &'a str,
    /// A permutation has the name and the axes of its `[link]` table here.
    pub family: Option<(&'a str, &'a Permutations)>,
    /// Lists the library files in each shared set. A set of pinned resources has none.
    pub shared_sets: &'a Map<u32, Vec<String>>,
    pub target: Target,
    pub reflection: &'a Reflection,
    pub codegen_info: &'a CodegenInfo,
    /// The entry points of `reflection` that only other permutations of its table really have.
    pub absent_entries: &'a [usize],
}

/// A file of the project without an entry point.
pub struct Library {
    /// Its name from the root.
    pub file: String,
    /// The folders and the stem of that name.
    pub path: Vec<String>,
    pub items: LibraryItems,
    /// Why it has no items, if its declarations do not compile.
    pub fault: Option<String>,
}

/// A module whose functions are called from tests.
pub struct TestedFile<'a> {
    /// Its name from the root.
    pub file: &'a str,
    /// The folders and the stem of that name.
    pub path: Vec<&'a str>,
    pub functions: Vec<TestedFunction<'a>>,
    /// The name of each function that no shader can call, with the reason.
    pub left_out: Vec<(&'a str, &'a str)>,
}

/// A function, with the shader that calls it.
pub struct TestedFunction<'a> {
    pub name: &'a str,
    pub values: &'a [CallValue],
    pub reflection: &'a Reflection,
    pub codegen_info: &'a CodegenInfo,
    /// The position of the shader among those of all tested functions.
    pub shader: usize,
}

impl<'a> LinkedOutput<'a> {
    /// Stands for the library `name`, of which only types are needed.
    pub(super) fn of_types(
        name: &'a str,
        reflection: &'a Reflection,
        codegen_info: &'a CodegenInfo,
    ) -> Self {
        static NO_SETS: Map<u32, Vec<String>> = Map::new();
        Self {
            name,
            stored_as: name,
            family: None,
            shared_sets: &NO_SETS,
            target: Target::default(),
            reflection,
            codegen_info,
            absent_entries: &[],
        }
    }

    /// Returns the name by which the manifest and the generated code know this output.
    pub(super) fn family_name(&self) -> &'a str {
        self.family.map_or(self.name, |it| it.0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct GenerateOptions {
    pub wgpu: bool,
    /// The manifest says `wgpu-source = "wgsl"`.
    pub always_wgsl: bool,
    pub wgpu_version: Option<WgpuVersion>,
    pub device_limits: Option<DeviceLimits>,
    pub ash: bool,
    /// This is `Some(false)` for a build that has the module `live`, but does not reload.
    pub live: Option<bool>,
    pub layout: Vec<LayoutOverride>,
    pub vertex: Vec<BufferOverride>,
    pub hit_groups: Vec<HitGroups>,
    pub types: TypeOptions,
    pub shares_sets: bool,
    /// Sets that hold only these resources, from `[bindings.pin]`, share one layout.
    pub pinned: Set<String>,
}

impl GenerateOptions {
    pub fn version(&self) -> WgpuVersion {
        self.wgpu_version.unwrap_or_default()
    }
}

/// An entry of `[generate.layout]` says what SPIR-V cannot: `albedo = { filtering = false }`.
#[derive(Clone, Debug, Default)]
pub struct LayoutOverride {
    /// The key is `resource` for every output, or `output::resource` for one.
    pub key: String,
    pub location: Location,
    pub filtering: Option<bool>,
    pub dynamic_offset: Option<bool>,
    /// Gives the length of an array that is runtime-sized, or sized by a specialization constant.
    pub count: Option<u32>,
    /// Says whether the resource may be bound in a pass that does not use it.
    pub always_bound: Option<bool>,
    pub flags: BindingFlags<Option<bool>>,
}

/// Says how Vulkan may bind and update a descriptor.
#[derive(Clone, Copy, Debug, Default)]
pub struct BindingFlags<T = bool> {
    pub partially_bound: T,
    pub update_after_bind: T,
    pub update_unused_while_pending: T,
    pub variable_count: T,
    /// Its whole set is for push descriptors.
    pub push: T,
}

impl BindingFlags {
    /// Merges each flag with its counterpart in `other`.
    pub(super) fn merge<T>(self, other: BindingFlags<T>, merge: fn(bool, T) -> bool) -> Self {
        Self {
            partially_bound: merge(self.partially_bound, other.partially_bound),
            update_after_bind: merge(self.update_after_bind, other.update_after_bind),
            update_unused_while_pending: merge(
                self.update_unused_while_pending,
                other.update_unused_while_pending,
            ),
            variable_count: merge(self.variable_count, other.variable_count),
            push: merge(self.push, other.push),
        }
    }
}

/// A table of `[generate.hit-groups]` names the hit groups of one output.
#[derive(Clone, Debug)]
pub struct HitGroups {
    pub output: String,
    pub location: Location,
    /// Each group has a name, and the files or entry points of its stages.
    pub groups: Vec<(String, Vec<String>)>,
}

/// An entry of `[generate.vertex]` describes a vertex buffer: `Tree = { step = "instance" }`.
#[derive(Clone, Debug, Default)]
pub struct BufferOverride {
    /// The key is `Name` for every output, or `output::Name` for one.
    pub key: String,
    pub location: Location,
    pub per_instance: Option<bool>,
    /// The attributes lie in the buffer in this order.
    pub attributes: Vec<(String, VertexFormat)>,
}

#[derive(Clone, Debug, Default)]
pub struct TypeOptions {
    pub bytemuck: bool,
    pub serde: bool,
    /// Half floats are `half::f16`, and not their bits.
    pub half: bool,
    /// This also gives each output a module `vulkano`.
    pub vulkano: bool,
    pub math: Math,
    pub derives: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Math {
    #[default]
    Arrays,
    Glam,
    Mint,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    OneOutput,
    AllOutputs,
}

/// Removes `output::` from the start of a manifest key. Any other key is returned whole.
pub(super) fn split_scope<'a>(key: &'a str, output: &str) -> (Scope, &'a str) {
    let rest = key.strip_prefix(output);
    match rest.and_then(|it| it.strip_prefix("::")) {
        Some(name) => (Scope::OneOutput, name),
        None => (Scope::AllOutputs, key),
    }
}

#[derive(Debug)]
pub struct Permutations {
    pub axes: Vec<Axis>,
    /// Each permutation that is built has its number among all combinations, and its output's name.
    pub members: Vec<(usize, String)>,
}

/// An axis is a define that takes each of its values in turn.
#[derive(Debug)]
pub struct Axis {
    pub name: String,
    pub values: AxisValues,
}

#[derive(Debug)]
pub enum AxisValues {
    Switch(Vec<bool>),
    Names(Vec<String>),
    /// The numbers are spelled as in source code.
    Numbers(Vec<String>),
}

impl Axis {
    pub fn len(&self) -> usize {
        match &self.values {
            AxisValues::Switch(values) => values.len(),
            AxisValues::Names(values) | AxisValues::Numbers(values) => values.len(),
        }
    }

    pub fn spell(&self, at: usize) -> String {
        match &self.values {
            AxisValues::Switch(values) => values[at].to_string(),
            AxisValues::Names(values) | AxisValues::Numbers(values) => values[at].clone(),
        }
    }
}

impl Permutations {
    /// Returns the position of each axis's value in a combination. The last axis changes fastest.
    pub fn choices(&self, mut number: usize) -> Vec<usize> {
        let mut choices = vec![0; self.axes.len()];
        for (choice, axis) in choices.iter_mut().zip(&self.axes).rev() {
            (*choice, number) = (number % axis.len(), number / axis.len());
        }
        choices
    }
}
