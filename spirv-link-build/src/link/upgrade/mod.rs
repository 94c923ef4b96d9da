//! Rewrites what a higher SPIR-V version, or the target, no longer allows.

mod local_layouts;

use spirv::{BuiltIn, Capability, Decoration, Dim, Op, StorageClass};

use crate::base::{Result, Set, Target, Version};
use crate::module::{Id, Module, View};
use crate::rewrite::Editor;

pub(crate) fn upgrade(module: &mut Module, target: Target) -> Result<()> {
    let lowest = module
        .files
        .iter()
        .map(|file| file.version)
        .min()
        .unwrap_or(module.version);
    let highest = module.version;
    let is_upgrade = lowest < highest;
    // Both forms are valid up to 1.3, but a buffer must have one form to be one resource.
    if is_upgrade && highest >= Version::V1_3
        || highest <= Version::V1_3 && has_both_buffer_forms(module)
    {
        upgrade_storage_buffers(module)?;
    }
    if is_upgrade && highest >= Version::V1_4 {
        replace_removed_instructions(module)?;
    }
    if is_upgrade && highest >= Version::V1_6 {
        unsample_texel_buffers(module);
        make_helper_invocation_volatile(module);
    }
    let has_client = !matches!(target, Target::Spirv(_));
    if (is_upgrade || has_client) && module.has_capability(Capability::Shader) {
        local_layouts::run(module)?;
    }
    Ok(())
}

/// Whether a buffer of one name is declared in the old form and in the new.
fn has_both_buffer_forms(module: &Module) -> bool {
    let new = module.variables_in(StorageClass::StorageBuffer).into_iter();
    let new: Set<_> = new.map(|id| module.resource_name(id)).collect();
    let has_both_forms = |id| module.is_buffer_block(id) && new.contains(&module.resource_name(id));
    !new.is_empty() && module.variables().any(has_both_forms)
}

fn upgrade_storage_buffers(module: &mut Module) -> Result<()> {
    let version = module.version;
    let explain = |mut error: crate::base::Error| {
        for fault in &mut error.diagnostics {
            let file = fault.location.as_ref().map_or("a file", |it| &it.file);
            fault.message = format!(
                "cannot upgrade {file} to SPIR-V {version}, which has a storage class for storage buffers"
            );
            fault.help.push(format!("compile it for SPIR-V {version}"));
        }
        error
    };
    let changed = Editor::new(module)
        .upgrade_buffer_blocks()
        .map_err(explain)?;
    if changed {
        module.sort_globals();
    }
    Ok(())
}

fn replace_removed_instructions(module: &mut Module) -> Result<()> {
    let is_1_6 = module.version >= Version::V1_6;
    let is_texel_buffer =
        |module: &Module, value| buffer_in(module, module.type_of(value)).is_some();
    Editor::new(module).rewrite(|editor, inst| {
        let renamed = match inst.op {
            Op::AtomicCompareExchangeWeak => Op::AtomicCompareExchange,
            _ if !is_1_6 => return Ok(false),
            Op::LessOrGreater => Op::FOrdNotEqual,
            _ => {
                return match editor.view(inst) {
                    View::BranchConditional { accept, reject, .. } if accept == reject => {
                        editor.code.pop_if(|last| last.op == Op::SelectionMerge);
                        editor.statement(Op::Branch, &[accept]).map(|()| true)
                    }
                    View::Image { combined } if is_texel_buffer(editor, combined) => {
                        editor.replace(inst, combined)
                    }
                    View::SampledImage { image, .. } if is_texel_buffer(editor, inst.id) => {
                        editor.replace(inst, image)
                    }
                    _ => Ok(false),
                };
            }
        };
        let inst = editor.with_opcode(inst, renamed)?;
        editor.code.push(inst);
        Ok(true)
    })
}

/// The image in `ty`, if that is a sampled image over a texel buffer.
fn buffer_in(module: &Module, ty: Id) -> Option<Id> {
    let View::TypeSampledImage { image } = module.view_of(ty) else {
        return None;
    };
    let View::TypeImage { dim, .. } = module.view_of(image) else {
        return None;
    };
    (dim == Some(Dim::DimBuffer)).then_some(image)
}

/// 1.6 has no sampled image over a texel buffer: the image stands alone.
fn unsample_texel_buffers(module: &mut Module) {
    let mut images = Vec::new();
    for ty in &module.globals {
        if let Some(image) = buffer_in(module, ty.id) {
            images.resize(module.bound(), 0);
            images[ty.id.index()] = image.0;
        }
    }
    if !images.is_empty() {
        module.replace_ids(&images);
    }
}

/// In 1.6 an invocation can become a helper at any time. The Vulkan memory model says so on each
/// load instead, and has no such decoration.
fn make_helper_invocation_volatile(module: &mut Module) {
    if module.memory == spirv::MemoryModel::Vulkan as u32 {
        return;
    }
    let is_helper = |&id: &Id| module.builtin_of(id) == Some(BuiltIn::HelperInvocation);
    for variable in module.linkable().filter(is_helper).collect::<Vec<_>>() {
        module.set_decoration(variable, Decoration::Volatile, &[]);
    }
}
