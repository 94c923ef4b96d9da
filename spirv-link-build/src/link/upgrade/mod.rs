//! Rewrites what a higher SPIR-V version, or the target, no longer allows.

mod local_layouts;
mod storage_buffers;

use spirv::{BuiltIn, Capability, Decoration, Dim, Op};

use crate::base::{Error, Result, Target, Version};
use crate::module::{Id, Inst, Module};

pub(super) fn run(module: &mut Module, target: Target) -> Result<()> {
    let lowest = module
        .sources
        .iter()
        .map(|source| source.version)
        .min()
        .unwrap_or(module.version);
    let highest = module.version;
    let is_upgrade = lowest < highest;
    // Both forms are valid up to 1.3, but a buffer must have one form to be one resource.
    if is_upgrade && highest >= Version::V1_3
        || highest <= Version::V1_3 && storage_buffers::has_both_forms(module)
    {
        storage_buffers::run(module)?;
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

fn replace_removed_instructions(module: &mut Module) -> Result<()> {
    let is_1_6 = module.version >= Version::V1_6;
    let is_texel_buffer =
        |module: &Module, value| is_sampled_buffer(module, module.def(module.type_of(value)));
    module.rewrite_code(|module, inst, out| {
        let replacement = match inst.op {
            Op::AtomicCompareExchangeWeak => module.with_opcode(inst, Op::AtomicCompareExchange),
            Op::LessOrGreater if is_1_6 => module.with_opcode(inst, Op::FOrdNotEqual),
            Op::BranchConditional if is_1_6 && module.word(inst, 2) == module.word(inst, 3) => {
                out.pop_if(|last| last.op == Op::SelectionMerge);
                module.make(Op::Branch, &[module.word(inst, 2)])
            }
            Op::Image if is_1_6 && is_texel_buffer(module, module.id(inst, 3)) => {
                module.with_opcode(inst, Op::CopyObject)
            }
            Op::SampledImage if is_1_6 && is_texel_buffer(module, inst.id) => module.make(
                Op::CopyObject,
                &[1, 2, 3].map(|index| module.word(inst, index)),
            ),
            _ => inst,
        };
        out.push(replacement);
        Ok::<(), Error>(())
    })
}

fn is_sampled_buffer(module: &Module, ty: Inst) -> bool {
    ty.op == Op::TypeSampledImage
        && module.word(module.def(module.id(ty, 2)), 3) == Dim::DimBuffer as u32
}

/// 1.6 has no sampled image over a texel buffer: the image stands alone.
fn unsample_texel_buffers(module: &mut Module) {
    let mut images = Vec::new();
    for &ty in module
        .globals
        .iter()
        .filter(|&&ty| is_sampled_buffer(module, ty))
    {
        images.resize(module.bound(), 0);
        images[ty.id.index()] = module.word(ty, 2);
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
    let is_helper = |&id: &Id| {
        module.decoration_value(id, Decoration::BuiltIn) == Some(BuiltIn::HelperInvocation as u32)
    };
    for variable in module.linkable().filter(is_helper).collect::<Vec<_>>() {
        module.set_decoration(variable, Decoration::Volatile, &[]);
    }
}
