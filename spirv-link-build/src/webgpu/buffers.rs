//! Storage buffers, declared the way naga looks for them.

use spirv::{Decoration, StorageClass};

use super::{editor, unsupported};
use crate::analysis::members_of;
use crate::base::{Result, Version};
use crate::module::{Module, grammar};

pub(super) fn lower(module: &mut Module) -> Result<()> {
    // naga takes nameless structs with equal members for one type, so a `BufferBlock` could turn a
    // uniform buffer into a storage buffer too.
    if editor(module).upgrade_buffer_blocks()? && module.version < Version::V1_3 {
        let extension = "SPV_KHR_storage_buffer_storage_class";
        module.extensions.insert(extension.into());
    }
    let variables = module.variables_in(StorageClass::StorageBuffer);
    // naga would read an array of buffers as one buffer that holds an array.
    let uniforms = module.variables_in(StorageClass::Uniform);
    if let Some(&array) = variables.iter().chain(&uniforms).find(|&&variable| {
        let ty = module.content_type(variable);
        module.without_arrays(ty) != ty
    }) {
        let construct = format!("`{}`, an array of buffers", module.display_name(array));
        let fault = unsupported(module, array, &construct);
        return Err(fault.help("put the array inside one block").into());
    }
    for &variable in &variables {
        // GLSL puts these on members, where naga does not look.
        if module.is_wholly(variable, Decoration::NonWritable) {
            module.set_decoration(variable, Decoration::NonWritable, &[]);
        }
        let members = members_of(module, module.content_type(variable));
        for kind in [Decoration::Coherent, Decoration::Volatile] {
            if members
                .iter()
                .any(|member| member.decorations.contains(&kind))
            {
                module.set_decoration(variable, kind, &[]);
            }
        }
    }
    // wgpu has no buffer that can be written but not read. And `Coherent` needs a feature there,
    // but promises nothing to code that never orders its accesses.
    let mut dropped = vec![Decoration::NonReadable];
    if !orders_accesses(module) {
        dropped.push(Decoration::Coherent);
        for image in module.variables_in(StorageClass::UniformConstant) {
            module.remove_decoration(image, Decoration::Coherent);
        }
    }
    for variable in variables {
        for id in [variable, module.content_type(variable)] {
            module.retain_attached(id, |module, inst| {
                module
                    .decoration_kind(inst)
                    .is_none_or(|kind| !dropped.contains(&kind))
            });
        }
    }
    Ok(())
}

fn orders_accesses(module: &Module) -> bool {
    let mut code = module.code();
    code.any(|inst| {
        let name = grammar::info(inst.op).name;
        name.starts_with("Atomic") || name.ends_with("Barrier")
    })
}
