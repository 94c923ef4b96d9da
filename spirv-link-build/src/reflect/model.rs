//! What a module asks of the application. As JSON this is one `outputs` value of `report.json`.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::types::{Scalar, Shape, Type, TypeId};
use crate::base::{Slot, Stage, stored};

/// The interface of one module.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reflection {
    /// The entry points, in the module's order.
    pub entry_points: Vec<EntryPoint>,
    /// The resources that an entry point uses, by set and binding.
    pub bindings: Vec<Binding>,
    /// The push-constant blocks that an entry point uses.
    pub push_constants: Vec<PushConstants>,
    /// The blocks that ray-tracing stages read from their records of the shader binding table.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shader_records: Vec<PushConstants>,
    /// The specialization constants, sorted by id.
    pub spec_constants: Vec<SpecConstant>,
    /// What the module needs from others.
    pub imports: Vec<LinkedSymbol>,
    /// What the module offers to others.
    pub exports: Vec<LinkedSymbol>,
    /// The constants of `wgpu::Features` that it needs. Only a build for the wgpu target knows them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wgpu_features: Vec<String>,
    /// Which files hold it. Only a build for the wgpu target writes more than SPIR-V.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forms: Option<Forms>,
    /// The types that the rest refers to. Elements and members come before what holds them.
    pub types: Vec<Type>,
}

impl std::ops::Index<TypeId> for Reflection {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0]
    }
}

/// The languages in which an output for wgpu is written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forms {
    /// Whether there is a `NAME.spv`.
    pub spirv: bool,
    /// Whether there is a `NAME.wgsl`.
    pub wgsl: bool,
    /// The one that the generated `create_shader_module` loads: the WGSL, if there is one.
    pub wgpu_source: WgpuSource,
    /// Why a form is missing, or why wgpu would refuse or misread the SPIR-V.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub because: Option<String>,
}

/// What wgpu is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum WgpuSource {
    /// `NAME.spv`
    Spirv,
    /// `NAME.wgsl`
    Wgsl,
}

impl Reflection {
    /// Whether `block` is a struct that ends in an array without a length.
    pub(crate) fn has_runtime_array(&self, block: TypeId) -> bool {
        let Shape::Struct { members, .. } = &self[block].shape else {
            return false;
        };
        let last = members.last().map(|last| &self[last.ty].shape);
        matches!(last, Some(Shape::Array { length: None, .. }))
    }

    pub(crate) fn has_spirv(&self) -> bool {
        self.forms.as_ref().is_none_or(|it| it.spirv)
    }

    pub(crate) fn has_wgsl(&self) -> bool {
        self.forms.as_ref().is_some_and(|it| it.wgsl)
    }

    pub(crate) fn loads_wgsl(&self) -> bool {
        self.forms
            .as_ref()
            .is_some_and(|it| it.wgpu_source == WgpuSource::Wgsl)
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// A function that a pipeline can start at.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name to give the graphics API.
    pub name: String,
    /// Its name in `NAME.wgsl`, where WGSL cannot call it `name`: two stages may not both be `main`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wgsl_name: Option<String>,
    /// The stage it runs in.
    pub stage: Stage,
    /// The workgroup size, with every specialization constant at its default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[u32; 3]>,
    /// The specialization constant that sets each axis, if any does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_size_ids: Option<[Option<u32>; 3]>,
    /// Whether an axis of the workgroup size in `NAME.wgsl` is an expression of overrides.
    #[serde(default, skip_serializing_if = "is_false")]
    pub workgroup_size_is_computed: bool,
    /// What its code needs of wgpu's limits, by their names in `wgpu::Limits`: workgroup memory, variables
    /// between stages, and the sizes of a mesh. Only a build that writes WGSL knows them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub wgpu_limits: BTreeMap<String, u64>,
    /// Its inputs by location, without built-ins. A vertex stage's inputs are its attributes.
    pub inputs: Vec<StageVariable>,
    /// Its outputs by location, without built-ins.
    pub outputs: Vec<StageVariable>,
}

impl EntryPoint {
    /// An entry point without inputs, outputs or a workgroup.
    pub(crate) fn new(name: String, stage: Stage) -> Self {
        Self {
            name,
            wgsl_name: None,
            stage,
            workgroup_size: None,
            workgroup_size_ids: None,
            workgroup_size_is_computed: false,
            wgpu_limits: BTreeMap::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
        }
    }

    pub(crate) fn name_in_wgsl(&self) -> &str {
        self.wgsl_name.as_deref().unwrap_or(&self.name)
    }
}

/// An input or output of a stage.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StageVariable {
    /// Empty if the module has no names.
    pub name: String,
    /// The first location that it occupies.
    pub location: u32,
    /// The first component within that location.
    pub component: u32,
    /// What it holds.
    #[serde(rename = "type")]
    pub ty: TypeId,
}

/// A resource that the application must bind.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// The variable's name, or else its block's; `set0_binding1` and the like if it has neither.
    pub name: String,
    /// The descriptor type.
    pub kind: BindingKind,
    /// The final descriptor set.
    pub set: u32,
    /// The final binding number.
    pub binding: u32,
    /// The number of descriptors: 1 unless it is an array, 0 for an array without a length.
    pub count: u32,
    /// Whether it is declared as an array, even of one.
    pub array: bool,
    /// What the declaration lets the shader do.
    pub access: Access,
    /// The stages that use it.
    pub stages: Vec<Stage>,
    /// The entry points that use it, as indices into [`Reflection::entry_points`].
    pub used_by: Vec<usize>,
    /// Where its source put it.
    pub declared: Slot,
    /// The file that declares it.
    pub source: String,
    /// Why it is not where it was declared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_because: Option<String>,
    /// A buffer's block.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<TypeId>,
    /// The image's shape, for every kind that has texels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    /// How the code samples with an image or sampler; `None` if it never does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampling: Option<Sampling>,
    /// For a sampler: the names of the images that it is known to sample.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    /// Whether a specialization constant sets `count`, which is then its default.
    #[serde(default, skip_serializing_if = "is_false")]
    pub count_is_specialized: bool,
    /// The `input_attachment_index` of an input attachment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_attachment_index: Option<u32>,
    /// Whether it is WGSL's `acceleration_structure<vertex_return>`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub vertex_return: bool,
}

/// Slang gives this name to each of the arrays that its descriptor handles index.
pub(crate) const DESCRIPTOR_HEAP: &str = "__slang_resource_heap";

impl Binding {
    /// Whether a wgpu pass can have it bound without using it. Any other resource could conflict
    /// with what that pass writes to.
    pub(crate) fn is_harmless_if_unused(&self) -> bool {
        matches!(self.kind, BindingKind::UniformBuffer | BindingKind::Sampler)
    }

    pub(crate) fn is_unsized_array(&self) -> bool {
        self.count == 0
    }

    /// The final set and binding.
    pub fn slot(&self) -> Slot {
        let (set, binding) = (self.set, self.binding);
        Slot { set, binding }
    }
}

/// Vulkan's descriptor types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BindingKind {
    /// A sampler alone.
    Sampler,
    /// GLSL's `sampler2D` and the like.
    CombinedImageSampler,
    /// An image that is sampled or fetched from.
    SampledImage,
    /// An image that is read or written by texel.
    StorageImage,
    /// A buffer of formatted texels that is only read.
    UniformTexelBuffer,
    /// A buffer of formatted texels that can be written.
    StorageTexelBuffer,
    /// A uniform block.
    UniformBuffer,
    /// A storage block.
    StorageBuffer,
    /// A subpass input.
    InputAttachment,
    /// What rays are traced against.
    AccelerationStructure,
    /// A tensor of `SPV_ARM_tensors`.
    Tensor,
    /// An OpenGL atomic counter or plain uniform, which Vulkan has no descriptor for.
    Other,
}

impl BindingKind {
    /// The name used in `report.json`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampler => "sampler",
            Self::CombinedImageSampler => "combined-image-sampler",
            Self::SampledImage => "sampled-image",
            Self::StorageImage => "storage-image",
            Self::UniformTexelBuffer => "uniform-texel-buffer",
            Self::StorageTexelBuffer => "storage-texel-buffer",
            Self::UniformBuffer => "uniform-buffer",
            Self::StorageBuffer => "storage-buffer",
            Self::InputAttachment => "input-attachment",
            Self::AccelerationStructure => "acceleration-structure",
            Self::Tensor => "tensor",
            Self::Other => "other",
        }
    }
}

/// What a shader may do with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// It is never written.
    Read,
    /// It is never read.
    Write,
    /// It may be read and written.
    ReadWrite,
    /// Only its size may be asked for.
    None,
}

/// How an image or sampler is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Sampling {
    /// For its texels.
    Plain,
    /// Against a reference depth, in at least one place.
    Comparison,
}

/// The shape of an image, texel buffer or input attachment.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Image {
    /// How it is addressed.
    pub dimension: Dimension,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether a texel has several samples.
    pub multisampled: bool,
    /// Whether it is declared as a depth image.
    pub depth: bool,
    /// The components that reading it gives.
    pub sampled_type: Option<Scalar>,
    /// SPIR-V's name for the declared format, such as `Rgba16f`. WGSL's `bgra8unorm` is `Bgra8`.
    pub format: Option<String>,
    /// Whether WGSL declares it for `atomic` access.
    #[serde(default, skip_serializing_if = "is_false")]
    pub atomic: bool,
    /// Whether it is WGSL's `texture_external`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub external: bool,
}

/// How an image is addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Dimension {
    /// A row.
    #[serde(rename = "1d")]
    D1,
    /// A plane.
    #[serde(rename = "2d")]
    D2,
    /// A volume.
    #[serde(rename = "3d")]
    D3,
    /// Six faces.
    Cube,
    /// A plane addressed in texels.
    Rect,
    /// A texel buffer.
    Buffer,
    /// An input attachment.
    Subpass,
    /// An attachment in tile memory.
    Tile,
}

/// A push-constant block, which wgpu calls immediates, or the block of a shader record.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PushConstants {
    /// The variable's name, or else its block's.
    pub name: String,
    /// The offset of the first member, in bytes.
    pub offset: u64,
    /// From there to the end of the last member, in bytes.
    pub size: u64,
    /// The stages that use it.
    pub stages: Vec<Stage>,
    /// The entry points that use it, as indices into [`Reflection::entry_points`].
    pub used_by: Vec<usize>,
    /// The block.
    #[serde(rename = "type")]
    pub ty: TypeId,
    /// The file that declares it.
    pub source: String,
}

/// A constant that the application can set when it creates a pipeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpecConstant {
    /// Its name, or one such as `id3` if the module gives none.
    pub name: String,
    /// The final id.
    pub id: u32,
    /// The id that its source gave it.
    pub declared: u32,
    /// Its type.
    pub scalar: Scalar,
    /// Its value if the application sets none.
    pub default: SpecValue,
    /// The same value as the module stores it, which is exact for every float.
    pub default_bits: u64,
    /// Whether it is a WGSL `override` without a default, which every pipeline must set.
    #[serde(default, skip_serializing_if = "is_false")]
    pub required: bool,
    /// The name by which a pipeline sets it in `NAME.wgsl`, where it has no `@id` there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wgsl_name: Option<String>,
    /// The file that declares it.
    pub source: String,
    /// Why its id is not the declared one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_because: Option<String>,
}

/// The value of a specialization constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum SpecValue {
    /// A Boolean.
    Bool(bool),
    /// An integer that is not negative.
    Unsigned(u64),
    /// A negative integer.
    Negative(i64),
    /// A finite float.
    Float(f64),
    /// `inf`, `-inf` or `NaN`, which JSON has no number for.
    NotFinite(String),
}

impl fmt::Display for SpecValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
            Self::Negative(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::NotFinite(value) => value.fmt(f),
        }
    }
}

/// An imported or exported function or variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkedSymbol {
    /// The linkage name.
    pub name: String,
    /// The name with its types, as errors show it.
    pub signature: String,
}

stored! {
    struct Image {
        dimension, arrayed, multisampled, depth, sampled_type, format, atomic, external,
    }
}

stored! {
    enum Access { 0 => Read, 1 => Write, 2 => ReadWrite, 3 => None }
    enum Dimension {
        0 => D1,
        1 => D2,
        2 => D3,
        3 => Cube,
        4 => Rect,
        5 => Buffer,
        6 => Subpass,
        7 => Tile,
    }
}
