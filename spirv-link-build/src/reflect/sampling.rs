//! Which images and samplers are sampled, and which with a comparison. Their types do not say.

use spirv::{Op, StorageClass};

use super::model::Sampling;
use crate::analysis::FunctionIndex;
use crate::base::{Map, Set};
use crate::module::{Id, Module, View, grammar};

/// Follows each sampling instruction's operand back to the variables that it can come from.
pub(super) fn sampling_of(module: &Module) -> Map<Id, Sampling> {
    let mut found = Map::new();
    if !module.declares(Op::TypeSampledImage) {
        return found;
    }
    let positions = FunctionIndex::new(module);
    // What flows into a parameter, a local variable or a function's result.
    let mut inflows: Map<Id, Vec<Id>> = Map::new();
    let mut pending = Vec::new();
    for function in &module.functions {
        for &inst in &function.body {
            let mut flow = |to: Id, from: Id| {
                if module.is_handle(module.type_of(from)) {
                    inflows.entry(to).or_default().push(from);
                }
            };
            match module.view(inst) {
                View::FunctionCall { callee, arguments } => {
                    let parameters = positions
                        .get(callee)
                        .map(|at| module.functions[at].parameters());
                    for (to, from) in parameters.into_iter().flatten().zip(arguments) {
                        flow(to.id, from);
                    }
                }
                View::Store { pointer, value } => flow(pointer, value),
                View::ReturnValue { value } => flow(function.def.id, value),
                _ => pending.extend(module.operands(inst).next().zip(how_it_samples(inst.op))),
            }
        }
    }
    while let Some((id, how)) = pending.pop() {
        if found.get(&id) >= Some(&how) {
            continue;
        }
        found.insert(id, how);
        if let View::FunctionCall { callee, .. } = module.view_of(id) {
            pending.push((callee, how));
            continue;
        }
        let operands = module.operands(module.def(id));
        let handles = operands.filter(|&id| module.is_handle(module.type_of(id)));
        let flowing = inflows.get(&id).into_iter().flatten().copied();
        pending.extend(handles.chain(flowing).map(|from| (from, how)));
    }
    found
}

/// The texture or sampler variable that `value` is loaded from directly.
pub(crate) fn loaded_handle(module: &Module, value: Id) -> Option<Id> {
    let View::Load { pointer } = module.view_of(value) else {
        return None;
    };
    let variable = match module.view_of(pointer) {
        View::AccessChain { base, .. } => base,
        _ => pointer,
    };
    module
        .is_in(variable, StorageClass::UniformConstant)
        .then_some(variable)
}

/// The names of the images that each sampler is combined with, where both are loaded directly.
pub(super) fn images_of_samplers(module: &Module) -> Map<Id, Set<String>> {
    let mut found = Map::<_, Set<_>>::new();
    if !module.declares(Op::TypeSampler) {
        return found;
    }
    let variable = |value| loaded_handle(module, value);
    for inst in module.code().filter(|it| it.op == Op::SampledImage) {
        if let [Some(image), Some(sampler)] = module.operands(inst).leading().map(variable) {
            found
                .entry(sampler)
                .or_default()
                .extend(module.resource_name(image));
        }
    }
    found
}

fn how_it_samples(op: Op) -> Option<Sampling> {
    let rest = grammar::info(op).name.strip_prefix("Image")?;
    if rest.contains("Dref") {
        Some(Sampling::Comparison)
    } else {
        let samples =
            rest.ends_with("Lod") && op != Op::ImageQuerySizeLod || rest.ends_with("Gather");
        samples.then_some(Sampling::Plain)
    }
}
