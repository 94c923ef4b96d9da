//! Removes what naga refuses and a shader's meaning does not depend on.

use spirv::{Capability, Decoration, ImageFormat, Op};

use crate::module::{ImageUse, Inst, Module, View, grammar};

/// Removes all debug information except names, source text and the lines within blocks.
pub(super) fn unreadable_debug_info(module: &mut Module) {
    let is_inert = |&&set: &&Inst| {
        module.is_non_semantic(set) && module.text(set) != "NonSemantic.DebugPrintf"
    };
    let mut sets = module.debug_sets();
    sets.extend(module.ext_sets.iter().filter(is_inert).map(|set| set.id));
    let mut in_block = false;
    module.remove_sets(&sets, |_, inst| {
        in_block = inst.op == Op::Label || in_block && !grammar::is_terminator(inst.op);
        inst.op != Op::Nop && (in_block || !matches!(inst.op, Op::Line | Op::NoLine))
    });
    // naga has no `OpSourceContinued`.
    let history = module.history.iter().copied();
    module.history = history.filter(|&it| !module.is_continued(it)).collect();
}

/// Removes decorations, capabilities and extensions that only advise a compiler or a tool.
pub(super) fn hints(module: &mut Module) {
    use Capability::*;
    // naga works out for itself which indices are not uniform.
    let is_hint = |module: &Module, inst: Inst| {
        matches!(
            inst.op,
            Op::DecorateString | Op::MemberDecorateString | Op::DecorateId
        ) || module.decoration_kind(inst) == Some(Decoration::NonUniform)
    };
    module.remove_attached(is_hint);
    module.capabilities.insert(Shader as u32);
    // Where an instruction still needs one of these, naga refuses that instruction.
    let lowered = [
        DemoteToHelperInvocation,
        ImageGatherExtended,
        ShaderNonUniform,
        SampledImageArrayDynamicIndexing,
        SampledImageArrayNonUniformIndexing,
        StorageImageArrayDynamicIndexing,
        StorageImageArrayNonUniformIndexing,
    ];
    for capability in lowered {
        module.capabilities.remove(&(capability as u32));
    }
    let lacks_format = |&inst: &Inst| {
        matches!(
            module.view(inst),
            View::TypeImage {
                usage: ImageUse::Storage,
                format: Some(ImageFormat::Unknown),
                ..
            }
        )
    };
    if !module.globals.iter().any(lacks_format) {
        module.drop_capabilities(&[
            StorageImageReadWithoutFormat as u32,
            StorageImageWriteWithoutFormat as u32,
        ]);
    }
    let lowered = [
        "SPV_EXT_demote_to_helper_invocation",
        "SPV_KHR_terminate_invocation",
    ];
    module
        .extensions
        .retain(|name| !name.starts_with("SPV_GOOGLE_") && !lowered.contains(&&**name));
}
