//! glslang says that a texture holds depth only in a file that samples it with a comparison. Files that
//! declare one texture alike must still share it, so all take the type of the one that compares.

use spirv::StorageClass;

use super::redirect;
use crate::base::{BindPoint, LinkOptions, Map, Result};
use crate::link::types::differ_in_depth;
use crate::module::{Id, Module, View};
use crate::rewrite::Editor;

/// Returns the functions that now pass a texture of another type than their callee takes.
pub(in crate::link) fn agree_on_depth(
    module: &mut Module,
    options: &LinkOptions,
) -> Result<Vec<Id>> {
    let is_depth = |id| {
        matches!(
            module.view_of(module.element_type(id)),
            View::TypeImage { depth: true, .. }
        )
    };
    let key = |id| -> Option<(String, BindPoint)> {
        let (name, declared) = (
            module.resource_name(id)?,
            module.bind_point(module.def(id))?,
        );
        let pin = options.bindings.pins.get(&name).copied();
        Some((name, pin.unwrap_or(declared)))
    };
    let handles = module.variables_in(StorageClass::UniformConstant);
    let compared = handles.iter().copied().filter(|&id| is_depth(id));
    let compared = Map::from_iter(compared.filter_map(|id| Some((key(id)?, id))));
    if compared.is_empty() {
        return Ok(Vec::new());
    }
    let plain = handles.iter().copied().filter(|&id| !is_depth(id));
    let plain = plain.filter_map(|id| {
        let other = *compared.get(&key(id)?)?;
        // In WGSL the author states the type, so two WGSL files that differ mean two textures.
        let is_inferred = |id| module.is_from_c_like_source(id);
        (differ_in_depth(module, module.element_type(id), module.element_type(other))
            && (is_inferred(id) || is_inferred(other))
            && module.unit_of(id) != module.unit_of(other)
            && module.may_share([id, other], &options.files))
        .then_some((id, module.element_type(other)))
    });
    let mut pairs = Vec::new();
    for (id, image) in Vec::from_iter(plain) {
        let mut editor = Editor::new(module);
        let ty = editor.with_element(editor.content_type(id), image);
        let retyped = editor.variable_for(id, StorageClass::UniformConstant, ty);
        module.copy_attached(id, retyped, |_, _| true);
        pairs.push([id, retyped]);
    }
    // Each takes the place of its original, since the first declaration is the one that is kept.
    let places = Map::from_iter(
        module
            .globals
            .iter()
            .enumerate()
            .map(|(at, it)| (it.id, at)),
    );
    for [id, retyped] in &pairs {
        module.globals.swap(places[id], places[retyped]);
    }
    let passing_textures = redirect(module, &pairs)?;
    if !pairs.is_empty() {
        module.sort_globals();
    }
    Ok(passing_textures)
}
