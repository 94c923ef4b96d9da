//! What kind of descriptor a variable needs.

use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use super::layout::{members_of, scalar_of};
use super::{Access, BindingKind, Defaults, Dimension, Image};
use crate::module::{Id, Inst, Module};

/// The value of an image type's `Sampled` operand that means "without a sampler".
const STORAGE: u32 = 2;

pub(super) fn kind_of(module: &Module, variable: Id) -> BindingKind {
    let ty = module.def(module.without_arrays(module.content_type(variable)));
    let image = image_type(module, variable).unwrap_or(Inst::NONE);
    let is_storage = module.word(image, 7) == STORAGE;
    match (
        module.storage_class(variable),
        ty.op,
        Dim::from_u32(module.word(image, 3)),
    ) {
        (Some(StorageClass::StorageBuffer), ..) => BindingKind::StorageBuffer,
        (Some(StorageClass::Uniform), ..) => {
            match module.decoration(ty.id, Decoration::BufferBlock) {
                Some(_) => BindingKind::StorageBuffer,
                None => BindingKind::UniformBuffer,
            }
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

fn image_type(module: &Module, variable: Id) -> Option<Inst> {
    let mut ty = module.def(module.without_arrays(module.content_type(variable)));
    if ty.op == Op::TypeSampledImage {
        ty = module.def(module.id(ty, 2));
    }
    (ty.op == Op::TypeImage).then_some(ty)
}

pub(super) fn image_of(module: &Module, variable: Id) -> Option<Image> {
    let image = image_type(module, variable)?;
    let word = |index| module.word(image, index);
    let format = ImageFormat::from_u32(word(8)).filter(|&format| format != ImageFormat::Unknown);
    Some(Image {
        dimension: match Dim::from_u32(word(3))? {
            Dim::Dim1D => Dimension::D1,
            Dim::Dim2D => Dimension::D2,
            Dim::Dim3D => Dimension::D3,
            Dim::DimCube => Dimension::Cube,
            Dim::DimRect => Dimension::Rect,
            Dim::DimBuffer => Dimension::Buffer,
            Dim::DimSubpassData => Dimension::Subpass,
            _ => Dimension::Tile,
        },
        depth: word(4) == 1,
        arrayed: word(5) == 1,
        multisampled: word(6) == 1,
        sampled_type: scalar_of(module, module.id(image, 2)),
        format: format.map(|format| format!("{format:?}")),
    })
}

/// Whether a decoration is on the variable, or on every member of its block, as GLSL puts it.
pub(crate) fn is_wholly(module: &Module, variable: Id, decoration: Decoration) -> bool {
    module.decoration(variable, decoration).is_some() || {
        let members = members_of(module, module.without_arrays(module.content_type(variable)));
        !members.is_empty() && members.iter().all(|m| m.decorations.contains(&decoration))
    }
}

pub(super) fn access_of(module: &Module, variable: Id, kind: BindingKind) -> Access {
    use BindingKind::{Other, StorageBuffer, StorageImage, StorageTexelBuffer, Tensor};
    if !matches!(
        kind,
        StorageBuffer | StorageImage | StorageTexelBuffer | Tensor | Other
    ) {
        return Access::Read;
    }
    match [Decoration::NonReadable, Decoration::NonWritable].map(|d| is_wholly(module, variable, d))
    {
        [false, false] => Access::ReadWrite,
        [false, true] => Access::Read,
        [true, false] => Access::Write,
        [true, true] => Access::None,
    }
}

/// The number of descriptors in an array, 0 if it has no length; `None` if it is no array.
pub(super) fn count_of(module: &Module, defaults: &Defaults<'_>, variable: Id) -> Option<u32> {
    let (mut ty, mut count) = (module.def(module.content_type(variable)), None);
    while matches!(ty.op, Op::TypeArray | Op::TypeRuntimeArray) {
        let length = defaults.bits(module.id(ty, 3)).unwrap_or(0);
        count = Some(length.saturating_mul(count.unwrap_or(1)));
        ty = module.def(module.id(ty, 2));
    }
    count.map(|count| u32::try_from(count).unwrap_or(u32::MAX))
}
