//! naga reads the size of a layered image without the layers. WGSL has a function for them.

use super::images::image;
use super::unsupported;
use crate::base::Result;
use crate::module::{Id, Inst, Module, View};

/// Refuses a module that reads the number of layers, which wgpu cannot do from SPIR-V.
pub(super) fn check(module: &Module) -> Result<()> {
    for function in &module.functions {
        if let Some(variable) = function
            .body
            .iter()
            .find_map(|&it| counted_image(module, it))
        {
            let construct = format!(
                "asking for the number of layers of `{}`",
                module.display_name(variable)
            );
            let fault = unsupported(module, function.def.id, &construct);
            return Err(fault
                .help("take `.xy` of its size, and pass the number in a buffer")
                .into());
        }
    }
    Ok(())
}

/// The image whose number of layers `user` reads from a size query, if it does.
fn counted_image(module: &Module, user: Inst) -> Option<Id> {
    module.used_ids(user).find_map(|size| {
        let View::ImageQuerySize { image: operand } = module.view_of(size) else {
            return None;
        };
        let image = image(module, operand);
        let layers = module.components(module.type_of(size)).1.saturating_sub(1);
        let takes_others = match module.view(user) {
            View::CompositeExtract { indices } | View::VectorShuffle { indices } => {
                indices.iter().all(|&index| index < layers)
            }
            _ => false,
        };
        (image.arrayed && !takes_others).then_some(image.variable)
    })
}

/// Replaces each query for the number of layers with one for the number of samples. That is invalid
/// SPIR-V, but naga reads it, and `wgsl/repair.rs` changes it back.
#[cfg(feature = "wgsl")]
pub(super) fn ask_as_samples(module: &mut Module) -> Result<()> {
    use spirv::Op;

    use super::images::BoundImage;
    if check(module).is_ok() {
        return Ok(());
    }
    super::editor(module).rewrite(|editor, inst| {
        let View::ImageQuerySize { image: operand } = editor.view(inst) else {
            return Ok(false);
        };
        let BoundImage {
            arrayed: true,
            multisampled: false,
            ..
        } = image(editor, operand)
        else {
            return Ok(false);
        };
        let (ty, operands) = (
            editor.result_type(inst),
            Vec::from_iter(editor.operands(inst)),
        );
        let (scalar, count) = editor.components(ty);
        let flat = editor.vector_of(scalar, count.saturating_sub(1));
        let parts = [
            editor.value(inst.op, flat, &operands)?,
            editor.value(Op::ImageQuerySamples, scalar, &[operand])?,
        ];
        editor.redefine(inst, Op::CompositeConstruct, &parts)
    })
}
