//! What kind of descriptor a variable needs.

use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use super::model::{Access, BindingKind, Dimension, Image};
use super::type_list::scalar_of;
use crate::analysis::Defaults;
use crate::module::{Id, ImageUse, Module, View};

pub(crate) fn kind_of(module: &Module, variable: Id) -> BindingKind {
    let (dim, is_storage) = match image_type(module, variable) {
        View::TypeImage { dim, usage, .. } => (dim, usage == ImageUse::Storage),
        _ => (None, false),
    };
    let op = module.def(module.element_type(variable)).op;
    match (module.storage_class(variable), op, dim) {
        (Some(StorageClass::Uniform), ..) if !module.is_buffer_block(variable) => {
            BindingKind::UniformBuffer
        }
        (Some(StorageClass::StorageBuffer | StorageClass::Uniform), ..) => {
            BindingKind::StorageBuffer
        }
        (_, _, Some(Dim::DimBuffer)) if is_storage => BindingKind::StorageTexelBuffer,
        (_, _, Some(Dim::DimBuffer)) => BindingKind::UniformTexelBuffer,
        (_, _, Some(Dim::DimSubpassData)) => BindingKind::InputAttachment,
        (_, Op::TypeImage, _) if is_storage => BindingKind::StorageImage,
        (_, Op::TypeImage, _) => BindingKind::SampledImage,
        (_, Op::TypeSampledImage, _) => BindingKind::CombinedImageSampler,
        (_, Op::TypeSampler, _) => BindingKind::Sampler,
        (_, Op::TypeAccelerationStructureKHR, _) => BindingKind::AccelerationStructure,
        (_, Op::TypeTensorARM, _) => BindingKind::Tensor,
        _ => BindingKind::Other,
    }
}

fn image_type(module: &Module, variable: Id) -> View<'_> {
    match module.view_of(module.element_type(variable)) {
        View::TypeSampledImage { image } => module.view_of(image),
        other => other,
    }
}

pub(super) fn image_of(module: &Module, variable: Id) -> Option<Image> {
    describe_image(module, image_type(module, variable))
}

pub(crate) fn describe_image(module: &Module, ty: View) -> Option<Image> {
    let View::TypeImage {
        component,
        dim,
        depth,
        arrayed,
        multisampled,
        format,
        ..
    } = ty
    else {
        return None;
    };
    let format = format.filter(|&format| format != ImageFormat::Unknown);
    Some(Image {
        dimension: match dim? {
            Dim::Dim1D => Dimension::D1,
            Dim::Dim2D => Dimension::D2,
            Dim::Dim3D => Dimension::D3,
            Dim::DimCube => Dimension::Cube,
            Dim::DimRect => Dimension::Rect,
            Dim::DimBuffer => Dimension::Buffer,
            Dim::DimSubpassData => Dimension::Subpass,
            _ => Dimension::Tile,
        },
        depth,
        arrayed,
        multisampled,
        sampled_type: scalar_of(module, component),
        format: format.map(|format| format!("{format:?}")),
        atomic: false,
        external: false,
    })
}

pub(super) fn access_of(module: &Module, variable: Id, kind: BindingKind) -> Access {
    use BindingKind::{Other, StorageBuffer, StorageImage, StorageTexelBuffer, Tensor};
    if !matches!(
        kind,
        StorageBuffer | StorageImage | StorageTexelBuffer | Tensor | Other
    ) {
        return Access::Read;
    }
    stated_access(module, variable)
}

/// What the decorations of a variable or a parameter allow.
pub(crate) fn stated_access(module: &Module, variable: Id) -> Access {
    match [Decoration::NonReadable, Decoration::NonWritable].map(|d| module.is_wholly(variable, d))
    {
        [false, false] => Access::ReadWrite,
        [false, true] => Access::Read,
        [true, false] => Access::Write,
        [true, true] => Access::None,
    }
}

/// The number of descriptors in an array, 0 if it has no length; `None` if it is no array.
pub(super) fn count_of(module: &Module, defaults: &Defaults<'_>, variable: Id) -> Option<u32> {
    let (mut ty, mut count) = (module.content_type(variable), None);
    while let View::TypeArray { element, length } = module.view_of(ty) {
        let length = length.and_then(|id| defaults.bits(id)).unwrap_or(0);
        (ty, count) = (element, Some(length.saturating_mul(count.unwrap_or(1))));
    }
    count.map(|count| u32::try_from(count).unwrap_or(u32::MAX))
}

pub(super) fn has_specialized_count(module: &Module, variable: Id) -> bool {
    let mut ty = module.content_type(variable);
    while let View::TypeArray { element, length } = module.view_of(ty) {
        if length.is_some_and(|id| module.def(id).op != Op::Constant) {
            return true;
        }
        ty = element;
    }
    false
}

impl BindingKind {
    pub(crate) fn takes_part_in_sampling(self) -> bool {
        matches!(
            self,
            Self::Sampler | Self::SampledImage | Self::CombinedImageSampler
        )
    }

    /// The descriptor type with which Vulkan serves two resources on one slot.
    pub(crate) fn shared_with(self, other: Self) -> Option<Self> {
        let combine = self.takes_part_in_sampling() && other.takes_part_in_sampling();
        match self == other {
            true => Some(self),
            false => combine.then_some(Self::CombinedImageSampler),
        }
    }
}
