//! A GLSL parameter cannot state a storage image's format, so glslang writes calls whose argument is
//! of another type. Each such call goes to a copy of its function that takes the argument's type.

use spirv::{ImageFormat, Op, StorageClass};

use crate::analysis::FunctionIndex;
use crate::base::{Map, Result, Set};
use crate::module::{Field, Id, ImageUse, Inst, Module, View};
use crate::rewrite::Editor;

/// The limit for all copies together, since the formats of several parameters can multiply.
const MOST_INSTRUCTIONS: usize = 1_000_000;

pub(crate) fn match_image_formats(module: &mut Module) -> Result<()> {
    let is_open = |parameter: Inst| {
        let pointee = module.pointer(module.type_of(parameter.id));
        pointee.is_some_and(|(_, ty)| has_format(module, module.without_arrays(ty)) == Some(false))
    };
    if !module
        .functions
        .iter()
        .any(|function| function.parameters().any(is_open))
    {
        return Ok(());
    }
    let positions = FunctionIndex::new(module);
    let mut editor = Editor::with_limit(module, MOST_INSTRUCTIONS);
    let (mut copies, mut redirected) = (Map::new(), Vec::new());
    // Copies join the end of the list, and have their own calls looked at in turn.
    let mut at = 0;
    while at < editor.functions.len() {
        for call in editor.functions[at].body.clone() {
            let View::FunctionCall { callee, arguments } = editor.view(call) else {
                continue;
            };
            let pairs = editor
                .parameter_types(callee)
                .zip(arguments.map(|it| editor.type_of(it)));
            let changed = pairs
                .enumerate()
                .filter(|&(_, (taken, given))| lacks_format(&editor, taken, given));
            let key = (
                callee,
                Vec::from_iter(changed.map(|(index, (_, given))| (index, given))),
            );
            if key.1.is_empty() || editor.is_import(callee) {
                continue;
            }
            if !copies.contains_key(&key) {
                copies.insert(
                    key.clone(),
                    copy(&mut editor, positions.of(callee), &key.1)?,
                );
            }
            redirected.push((call, copies[&key]));
        }
        at += 1;
    }
    for (call, copy) in redirected {
        module.set(call, Field::CALLEE, copy);
    }
    Ok(())
}

/// Returns `None` unless `ty` is a storage image.
fn has_format(module: &Module, ty: Id) -> Option<bool> {
    match module.view_of(ty) {
        View::TypeImage {
            usage: ImageUse::Storage,
            format,
            ..
        } => Some(format != Some(ImageFormat::Unknown)),
        _ => None,
    }
}

fn lacks_format(module: &Module, taken: Id, given: Id) -> bool {
    let of = |ty| has_format(module, module.without_arrays(module.pointer(ty)?.1));
    (of(taken), of(given)) == (Some(false), Some(true))
}

/// Adds a copy of a function in which some parameters, by position, have other types.
fn copy(editor: &mut Editor, at: usize, types: &[(usize, Id)]) -> Result<Id> {
    let original = editor.functions[at].clone();
    editor.owner = original.def.id;
    editor.spend(original.body.len())?;
    let function = editor.clone_function(&original);
    let (parameters, mut changed) = (Vec::from_iter(function.parameters()), Set::new());
    for &(index, ty) in types {
        editor.module.set(parameters[index], Field::RESULT_TYPE, ty);
        changed.insert(parameters[index].id);
    }
    for &inst in &function.body {
        let ty = match editor.view(inst) {
            View::Load { pointer } if changed.contains(&pointer) => editor.pointee(pointer),
            View::AccessChain { base, mut indices } if changed.contains(&base) => {
                match indices.try_fold(editor.pointee(base), |ty, index| editor.part(ty, index)) {
                    Some(part) if inst.op != Op::CopyObject => {
                        editor.pointer_to(StorageClass::UniformConstant, part)
                    }
                    _ => editor.type_of(base),
                }
            }
            _ => continue,
        };
        editor.module.set(inst, Field::RESULT_TYPE, ty);
        changed.insert(inst.id);
    }
    Ok(editor.place_function(function))
}
