//! Keeps an array of descriptors without a length as it is declared.
//!
//! glslang gives such an array a length if a file indexes it only with constants. One bindless table would
//! then have another layout in each shader.

use spirv::{Capability, Decoration, Op};

use super::items::statements;
use crate::base::{Set, Version};
use crate::compile::preprocess::lines::Token;
use crate::module::{Id, Module, View};
use crate::rewrite::Editor;

/// The uniforms and buffers that no declaration gives an outer length.
fn names(tokens: &[Token]) -> Set<&str> {
    let mut found = Set::new();
    for (_, statement) in statements(tokens) {
        let mut head = statement.iter().take_while(|it| !it.is("{"));
        if !head.any(|it| it.is("uniform") || it.is("buffer")) {
            continue;
        }
        let body_end = statement.iter().rposition(|it| it.is("}"));
        let declarators = &statement[body_end.unwrap_or(0)..];
        // In `sampler2D[] a, b;` the type has the brackets.
        let is_unsized_type = |it: &[Token]| it[0].is("[") && it[1].is("]") && it[2].is_name();
        let has_unsized_type = declarators.windows(3).any(is_unsized_type);
        for (at, name) in declarators.iter().enumerate().filter(|it| it.1.is_name()) {
            match &declarators[at + 1..] {
                [open, close, ..] if open.is("[") && close.is("]") => found.insert(&*name.text),
                [open, ..] if open.is("[") => found.remove(&*name.text),
                [end, ..] if has_unsized_type && (end.is(",") || end.is(";")) => {
                    found.insert(&*name.text)
                }
                _ => false,
            };
        }
    }
    found
}

pub(super) fn restore(module: &mut Module, tokens: &[Token]) {
    let is_sized_array = |&id: &Id| {
        module.def(module.content_type(id)).op == Op::TypeArray
            && module.is_decorated(id, Decoration::Binding)
    };
    let mut arrays = Vec::from_iter(module.variables().filter(is_sized_array));
    if arrays.is_empty() {
        return;
    }
    let names = names(tokens);
    arrays.retain(|&id| module.name(id).is_some_and(|it| names.contains(&*it)));
    let mut editor = Editor::new(module);
    for &id in &arrays {
        if let View::TypeArray { element, .. } = editor.view_of(editor.content_type(id))
            && let Some(class) = editor.storage_class(id)
        {
            let ty = editor.ty(Op::TypeRuntimeArray, &[element.0]);
            editor.retype(id, class, ty);
        }
    }
    if !arrays.is_empty() {
        module.sort_globals();
        module
            .capabilities
            .insert(Capability::RuntimeDescriptorArray as u32);
        if module.version < Version::V1_5 {
            module
                .extensions
                .insert("SPV_EXT_descriptor_indexing".into());
        }
    }
}
