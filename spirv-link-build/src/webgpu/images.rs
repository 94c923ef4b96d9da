//! Image instructions whose operands naga drops or reads otherwise than Vulkan does.

use spirv::{Dim, GlslStd450Op, ImageOperands, Op, StorageClass};

use super::editor::{Editor, variables_in};
use super::unsupported;
use crate::base::Result;
use crate::module::{Id, Inst, Module, grammar};

pub(super) fn lower(module: &mut Module) -> Result<()> {
    // naga takes these, but wgpu has no view that could be bound to one.
    for variable in variables_in(module, StorageClass::UniformConstant) {
        let ty = module.def(module.without_arrays(module.content_type(variable)));
        if ty.op == Op::TypeImage
            && module.word(ty, 3) == Dim::Dim1D as u32
            && module.word(ty, 5) == 1
        {
            let construct = format!("`{}`, a layered 1D image", module.display_name(variable));
            return Err(unsupported(module, variable, &construct).into());
        }
    }
    Editor::new(module).rewrite(|editor, inst| {
        check_operands(editor, inst)?;
        check_layer_count(editor, inst)?;
        match inst.op {
            Op::ImageFetch => return fetch(editor, inst),
            Op::ImageRead => access(editor, inst, 3)?,
            Op::ImageWrite => access(editor, inst, 1)?,
            Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod | Op::ImageGather => {
                round_layer(editor, inst)?
            }
            Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageDrefGather => {
                check_comparison(editor, inst)?;
                round_layer(editor, inst)?;
            }
            _ => {}
        }
        Ok(false)
    })
}

struct Image {
    /// How many coordinates it has, without the layer.
    coordinates: u32,
    arrayed: bool,
    multisampled: bool,
    /// The variable that holds it, and whether that is an array of images.
    variable: Id,
    is_element: bool,
}

/// Handles have been resolved, so the operand was loaded just before.
fn image(module: &Module, operand: Id) -> Image {
    let mut def = module.def(operand);
    if def.op == Op::SampledImage {
        def = module.def(module.id(def, 3));
    }
    let (ty, pointer) = (
        module.def(module.type_of(def.id)),
        module.def(module.id(def, 3)),
    );
    Image {
        coordinates: match Dim::from_u32(module.word(ty, 3)) {
            Some(Dim::Dim1D | Dim::DimBuffer) => 1,
            Some(Dim::Dim3D | Dim::DimCube) => 3,
            _ => 2,
        },
        arrayed: module.word(ty, 5) == 1,
        multisampled: module.word(ty, 6) == 1,
        variable: match pointer.op {
            Op::AccessChain => module.id(pointer, 3),
            _ => pointer.id,
        },
        is_element: pointer.op == Op::AccessChain,
    }
}

fn refuse_element(editor: &Editor<'_>, inst: Inst, image: &Image) -> Result<()> {
    if !image.is_element {
        return Ok(());
    }
    let (op, name) = (
        grammar::info(inst.op).name,
        editor.module.display_name(image.variable),
    );
    let fault = editor.unsupported(&format!("`Op{op}` on an element of the array `{name}`"));
    Err(fault
        .note("in an array of images, naga reads only plain sampling")
        .into())
}

/// An access by whole coordinates; the image is at word `at`, and the coordinates follow it.
fn access(editor: &mut Editor<'_>, inst: Inst, at: usize) -> Result<()> {
    let image = image(editor.module, editor.module.id(inst, at));
    refuse_element(editor, inst, &image)?;
    let coordinates = editor.module.id(inst, at + 1);
    let (scalar, _) = editor.components(editor.module.type_of(coordinates));
    if image.coordinates > 1 {
        // naga panics unless the module declares this type, and only a use keeps it there.
        let ty = editor.vector_of(scalar, image.coordinates);
        let zero = editor.global(Op::ConstantNull, ty, &[]);
        editor.value(Op::CopyObject, ty, &[zero])?;
    }
    Ok(())
}

/// naga ignores the offset of a fetch, and demands its level.
fn fetch(editor: &mut Editor<'_>, inst: Inst) -> Result<bool> {
    access(editor, inst, 3)?;
    let module = &*editor.module;
    let image = image(module, module.id(inst, 3));
    let mask = ImageOperands::from_bits_retain(module.word(inst, 5));
    let mut operands = module.ids_from(inst, 6);
    let [level, constant, offset, sample] = [
        ImageOperands::LOD,
        ImageOperands::CONST_OFFSET,
        ImageOperands::OFFSET,
        ImageOperands::SAMPLE,
    ]
    .map(|bit| mask.contains(bit).then(|| operands.next()).flatten());
    drop(operands);

    let (handle, mut coordinates) = (module.id(inst, 3), module.id(inst, 4));
    if let Some(mut offset) = constant.or(offset) {
        let (ty, (scalar, _)) = (
            module.type_of(coordinates),
            editor.components(module.type_of(offset)),
        );
        let count = editor.components(ty).1.min(4);
        if count > image.coordinates {
            let mut parts = vec![
                editor.global(Op::ConstantNull, scalar, &[]);
                (1 + count - image.coordinates) as usize
            ];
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
    let texel = editor.raw(Op::ImageFetch, editor.module.id(inst, 1), &operands)?;
    editor.replace(inst, texel)
}

/// Vulkan takes the nearest layer; naga would cut off the fraction.
fn round_layer(editor: &mut Editor<'_>, inst: Inst) -> Result<()> {
    let image = image(editor.module, editor.module.id(inst, 3));
    if image.arrayed {
        let coordinates = editor.module.id(inst, 4);
        let ty = editor.module.type_of(coordinates);
        let (scalar, _) = editor.components(ty);
        let layer = editor.extract(scalar, coordinates, image.coordinates)?;
        let layer = editor.glsl(GlslStd450Op::RoundEven, scalar, &[layer])?;
        let rounded = editor.raw(
            Op::CompositeInsert,
            ty,
            &[layer.0, coordinates.0, image.coordinates],
        )?;
        editor.module.set_word(inst, 4, rounded.0);
    }
    Ok(())
}

/// naga would compare at level 0 whatever level was asked for.
fn check_comparison(editor: &Editor<'_>, inst: Inst) -> Result<()> {
    let module = &*editor.module;
    refuse_element(editor, inst, &image(module, module.id(inst, 3)))?;
    let is_zero = |id: Id| {
        let is_zero = |id: Id| {
            matches!(module.def(id).op, Op::Constant | Op::ConstantNull)
                && module.constant_bits(id) == Some(0)
        };
        let def = module.def(id);
        is_zero(id) || def.op == Op::ConstantComposite && module.ids_from(def, 3).all(is_zero)
    };
    let mask = ImageOperands::from_bits_retain(module.word(inst, 6));
    let levels = usize::from(mask.contains(ImageOperands::LOD))
        + 2 * usize::from(mask.contains(ImageOperands::GRAD));
    if module.ids_from(inst, 7).take(levels).all(is_zero) {
        return Ok(());
    }
    Err(editor
        .unsupported("a depth comparison at an explicit level or gradient other than 0")
        .into())
}

/// naga skips the operands of a sample that it does not know.
fn check_operands(editor: &Editor<'_>, inst: Inst) -> Result<()> {
    use ImageOperands as Mask;
    let at = match inst.op {
        Op::ImageSampleImplicitLod
        | Op::ImageSampleExplicitLod
        | Op::ImageSampleProjImplicitLod
        | Op::ImageSampleProjExplicitLod => 5,
        Op::ImageSampleDrefImplicitLod
        | Op::ImageSampleDrefExplicitLod
        | Op::ImageSampleProjDrefImplicitLod
        | Op::ImageSampleProjDrefExplicitLod
        | Op::ImageGather
        | Op::ImageDrefGather => 6,
        _ => return Ok(()),
    };
    let mask = Mask::from_bits_retain(editor.module.word(inst, at));
    let construct = if mask.intersects(Mask::OFFSET | Mask::CONST_OFFSETS | Mask::OFFSETS) {
        "sampling with a variable offset, or with several"
    } else if mask.contains(Mask::MIN_LOD) {
        "sampling with a clamped level of detail"
    } else {
        return Ok(());
    };
    Err(editor.unsupported(construct).into())
}

/// naga gives the size of a layered image without the layers, so only the rest may be taken from it.
fn check_layer_count(editor: &Editor<'_>, user: Inst) -> Result<()> {
    let module = &*editor.module;
    for size in module.operand_ids(user).map(|id| module.def(id)) {
        if !matches!(size.op, Op::ImageQuerySize | Op::ImageQuerySizeLod) {
            continue;
        }
        let image = image(module, module.id(size, 3));
        let layers = editor.components(module.id(size, 1)).1.saturating_sub(1);
        let picks_from = |at: usize| module.words(user)[at..].iter().all(|&index| index < layers);
        let is_supported = match user.op {
            _ if !image.arrayed => true,
            Op::CompositeExtract => picks_from(4),
            Op::VectorShuffle => picks_from(5),
            _ => false,
        };
        if !is_supported {
            let name = module.display_name(image.variable);
            let fault = editor.unsupported(&format!("asking for the number of layers of `{name}`"));
            return Err(fault
                .help("take `.xy` of its size, and pass the number in a buffer")
                .into());
        }
    }
    Ok(())
}
