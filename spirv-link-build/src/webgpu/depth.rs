//! Images that are read both with and without a comparison.
//!
//! naga refuses such an image unless its type says that it holds depth, which GLSL's does not.

use spirv::{Op, StorageClass};

use super::editor;
use super::images::image;
use crate::base::{Result, Set};
use crate::module::{Field, Id, Module, View, grammar};

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let (mut compared, mut read) = (Set::new(), Set::new());
    for inst in module.code() {
        if let Some(access) = module.image_access(inst) {
            let uses = if grammar::info(inst.op).name.contains("Dref") {
                &mut compared
            } else {
                &mut read
            };
            uses.insert(image(module, access.image).variable);
        }
    }
    let (mut editor, mut changed) = (editor(module), Set::<Id>::new());
    for &variable in compared.iter().filter(|&it| read.contains(it)) {
        if let Some(ty) = editor.as_depth_image(editor.content_type(variable)) {
            let ty = editor.ty(Op::TypeImage, &ty);
            editor.retype(variable, StorageClass::UniformConstant, ty);
            changed.insert(variable);
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    editor.rewrite(|editor, inst| {
        let ty = match editor.view(inst) {
            View::Load { pointer } if changed.contains(&pointer) => editor.pointee(pointer),
            View::SampledImage { image, .. } if changed.contains(&image) => {
                editor.ty(Op::TypeSampledImage, &[editor.type_of(image).0])
            }
            _ => return Ok(false),
        };
        editor.module.set(inst, Field::RESULT_TYPE, ty);
        changed.insert(inst.id);
        Ok(false)
    })
}
