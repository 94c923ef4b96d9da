//! Removes what naga refuses and a shader's meaning does not depend on.

use spirv::{Capability, Decoration, Op};

use crate::module::{Id, Inst, Module};

/// Leaves names, source text and the lines within blocks. naga would skip the rest at best.
pub(super) fn unreadable_debug_info(module: &mut Module) {
    let is_inert =
        |name: &str| name != "NonSemantic.DebugPrintf" && name.starts_with("NonSemantic.");
    let mut sets = module.debug_sets();
    sets.extend(
        module
            .ext_sets
            .iter()
            .filter(|&&set| is_inert(&module.string(set, 2)))
            .map(|set| set.id),
    );
    module.ext_sets.retain(|set| !sets.contains(&set.id));
    module.lines.clear();

    let mut functions = std::mem::take(&mut module.functions);
    let stays = |inst: &Inst| inst.op != Op::Nop && module.debug_number(*inst, &sets).is_none();
    for function in &mut functions {
        let mut in_block = false;
        function.body.retain(|inst| {
            in_block =
                inst.op == Op::Label || in_block && !crate::module::grammar::is_terminator(inst.op);
            stays(inst) && (in_block || !matches!(inst.op, Op::Line | Op::NoLine))
        });
    }
    let kept = |list: &[Inst]| list.iter().copied().filter(stays).collect();
    (module.globals, module.trailer) = (kept(&module.globals), kept(&module.trailer));
    module.functions = functions;

    // naga has no `OpSourceContinued`.
    let is_single = |inst: &Inst| module.word(*inst, 0) >> 16 == inst.end - inst.start;
    module.history = module.history.iter().copied().filter(is_single).collect();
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
    for id in (1..module.bound() as u32).map(Id) {
        if module.attached(id).any(|inst| is_hint(module, inst)) {
            module.retain_attached(id, |module, inst| !is_hint(module, inst));
        }
    }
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
        StorageImageReadWithoutFormat,
        StorageImageWriteWithoutFormat,
    ];
    for capability in lowered {
        module.capabilities.remove(&(capability as u32));
    }
    let lowered = [
        "SPV_EXT_demote_to_helper_invocation",
        "SPV_KHR_terminate_invocation",
    ];
    module
        .extensions
        .retain(|name| !name.starts_with("SPV_GOOGLE_") && !lowered.contains(&&**name));
}
