//! Image instructions whose operands naga drops or reads otherwise than Vulkan does.

use spirv::{Dim, GlslStd450Op, ImageOperands, Op, StorageClass};

use super::{editor, unsupported};
use crate::base::Result;
use crate::module::{Id, ImageAccess, Inst, Module, View, grammar};
use crate::rewrite::Editor;

pub(super) fn lower(module: &mut Module) -> Result<()> {
    // naga accepts layered 1D images, but wgpu has no view that could be bound to one.
    for variable in module.variables_in(StorageClass::UniformConstant) {
        if let View::TypeImage {
            dim: Some(Dim::Dim1D),
            arrayed: true,
            ..
        } = module.view_of(module.element_type(variable))
        {
            let construct = format!("`{}`, a layered 1D image", module.display_name(variable));
            return Err(unsupported(module, variable, &construct).into());
        }
    }
    editor(module).rewrite(|editor, inst| {
        let Some(access) = editor.image_access(inst) else {
            return Ok(false);
        };
        let (image, coordinates, field) = (
            image(editor, access.image),
            access.coordinates,
            access.field,
        );
        match inst.op {
            Op::ImageFetch => return fetch(editor, inst, &image),
            Op::ImageRead | Op::ImageWrite => {
                return by_texel(editor, inst, &image, coordinates).map(|()| false);
            }
            _ => check_operands(editor, &access)?,
        }
        if grammar::info(inst.op).name.contains("Dref") {
            refuse_element(editor, inst, &image)?;
            check_comparison(editor, &access)?;
        }
        if image.arrayed {
            let rounded = round_layer(editor, coordinates, image.coordinates)?;
            editor.module.set(inst, field, rounded);
        }
        Ok(false)
    })
}

pub(super) struct BoundImage {
    /// How many coordinates it has, without the layer.
    coordinates: u32,
    pub arrayed: bool,
    pub multisampled: bool,
    /// The variable that holds it, and whether that is an array of images.
    pub variable: Id,
    is_element: bool,
}

/// Describes an image operand. It relies on `handles.rs`, which loads each just before its use.
pub(super) fn image(module: &Module, operand: Id) -> BoundImage {
    let loaded = match module.view_of(operand) {
        View::SampledImage { image, .. } => image,
        _ => operand,
    };
    let [pointer] = module.operands(module.def(loaded)).leading();
    let variable = match module.view_of(pointer) {
        View::AccessChain { base, .. } => base,
        _ => pointer,
    };
    let ty = module.view_of(module.type_of(loaded));
    BoundImage {
        coordinates: match ty {
            View::TypeImage { dim, .. } => match dim {
                Some(Dim::Dim1D | Dim::DimBuffer) => 1,
                Some(Dim::Dim3D | Dim::DimCube) => 3,
                _ => 2,
            },
            _ => 2,
        },
        arrayed: matches!(ty, View::TypeImage { arrayed, .. } if arrayed),
        multisampled: matches!(ty, View::TypeImage { multisampled, .. } if multisampled),
        variable,
        is_element: variable != pointer,
    }
}

fn refuse_element(editor: &Editor, inst: Inst, image: &BoundImage) -> Result<()> {
    if !image.is_element {
        return Ok(());
    }
    let (op, name) = (
        grammar::info(inst.op).name,
        editor.display_name(image.variable),
    );
    let fault = editor.unsupported(&format!("`Op{op}` on an element of the array `{name}`"));
    Err(fault
        .note("in an array of images, naga reads only plain sampling")
        .into())
}

/// Prepares an access with integer coordinates.
fn by_texel(editor: &mut Editor, inst: Inst, image: &BoundImage, coordinates: Id) -> Result<()> {
    refuse_element(editor, inst, image)?;
    let (scalar, _) = editor.components(editor.type_of(coordinates));
    if image.coordinates > 1 {
        // naga panics unless the module declares this type, and only a use keeps it there.
        let ty = editor.vector_of(scalar, image.coordinates);
        let zero = editor.null(ty);
        editor.value(Op::CopyObject, ty, &[zero])?;
    }
    Ok(())
}

/// naga ignores the offset of a fetch, and demands its level.
fn fetch(editor: &mut Editor, inst: Inst, image: &BoundImage) -> Result<bool> {
    let Some(mut access) = editor.image_access(inst) else {
        return Ok(false);
    };
    let [level, constant, offset, sample] = [
        ImageOperands::LOD,
        ImageOperands::CONST_OFFSET,
        ImageOperands::OFFSET,
        ImageOperands::SAMPLE,
    ]
    .map(|bit| access.mask.contains(bit).then(|| access.operands.next())?);
    let (handle, mut coordinates) = (access.image, access.coordinates);
    by_texel(editor, inst, image, coordinates)?;
    if let Some(mut offset) = constant.or(offset) {
        let ty = editor.type_of(coordinates);
        let (scalar, _) = editor.components(editor.type_of(offset));
        let count = editor.components(ty).1.min(4);
        if count > image.coordinates {
            let mut parts = vec![editor.null(scalar); (1 + count - image.coordinates) as usize];
            parts[0] = offset;
            let wide = editor.vector_of(scalar, count);
            offset = editor.value(Op::CompositeConstruct, wide, &parts)?;
        }
        coordinates = editor.value(Op::IAdd, ty, &[coordinates, offset])?;
    }
    let (bit, last) = match image.multisampled {
        true => (ImageOperands::SAMPLE, sample),
        false => (ImageOperands::LOD, level),
    };
    let last = last.unwrap_or_else(|| editor.index(0));
    let operands = [handle.0, coordinates.0, bit.bits(), last.0];
    let texel = editor.raw(Op::ImageFetch, editor.type_of(inst.id), &operands)?;
    editor.replace(inst, texel)
}

/// Vulkan takes the nearest layer; naga would cut off the fraction.
fn round_layer(editor: &mut Editor, coordinates: Id, at: u32) -> Result<Id> {
    let ty = editor.type_of(coordinates);
    let (scalar, _) = editor.components(ty);
    let layer = editor.extract(scalar, coordinates, at)?;
    let layer = editor.glsl(GlslStd450Op::RoundEven, scalar, &[layer])?;
    editor.raw(Op::CompositeInsert, ty, &[layer.0, coordinates.0, at])
}

/// naga would compare at level 0 whatever level was asked for.
fn check_comparison(editor: &Editor, access: &ImageAccess) -> Result<()> {
    let is_zero = |id| {
        matches!(editor.def(id).op, Op::Constant | Op::ConstantNull)
            && editor.constant_bits(id) == Some(0)
    };
    let is_all_zero = |id| match editor.view_of(id) {
        View::ConstantComposite { mut parts } => parts.all(is_zero),
        _ => is_zero(id),
    };
    let has = |bit| usize::from(access.mask.contains(bit));
    let levels = has(ImageOperands::LOD) + 2 * has(ImageOperands::GRAD);
    if access.operands.take(levels).all(is_all_zero) {
        return Ok(());
    }
    let construct = "a depth comparison at an explicit level or gradient other than 0";
    Err(editor.unsupported(construct).into())
}

/// naga skips the operands of a sample that it does not know.
fn check_operands(editor: &Editor, &ImageAccess { mask, .. }: &ImageAccess) -> Result<()> {
    use ImageOperands as Mask;
    let construct = if mask.intersects(Mask::OFFSET | Mask::CONST_OFFSETS | Mask::OFFSETS) {
        "sampling with a variable offset, or with several"
    } else if mask.contains(Mask::MIN_LOD) {
        "sampling with a clamped level of detail"
    } else {
        return Ok(());
    };
    Err(editor.unsupported(construct).into())
}
