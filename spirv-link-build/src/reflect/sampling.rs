//! Which images and samplers are sampled, and which with a comparison. Their types do not say.

use std::collections::HashMap;

use spirv::Op;

use super::Sampling;
use crate::module::{Id, Module, grammar};

/// Follows each sampling instruction's operand back to the variables that it can come from.
pub(crate) fn sampling_of(module: &Module) -> HashMap<Id, Sampling> {
    let mut found = HashMap::new();
    if !module
        .globals
        .iter()
        .any(|inst| inst.op == Op::TypeSampledImage)
    {
        return found;
    }
    let parameters: HashMap<Id, Vec<Id>> = (module.functions.iter())
        .map(|function| {
            (
                function.def.id,
                function.parameters().map(|p| p.id).collect(),
            )
        })
        .collect();
    // What flows into a parameter, a local variable or a function's result.
    let mut inflows: HashMap<Id, Vec<Id>> = HashMap::new();
    let mut pending = Vec::new();
    for function in &module.functions {
        for &inst in &function.body {
            let mut flow = |to: Id, from: Id| {
                if is_handle(module, module.type_of(from)) {
                    inflows.entry(to).or_default().push(from);
                }
            };
            match inst.op {
                Op::FunctionCall => {
                    let parameters = parameters.get(&module.id(inst, 3)).into_iter().flatten();
                    parameters
                        .zip(module.ids_from(inst, 4))
                        .for_each(|(&to, from)| flow(to, from));
                }
                Op::Store => flow(module.id(inst, 1), module.id(inst, 2)),
                Op::ReturnValue => flow(function.def.id, module.id(inst, 1)),
                op => pending.extend(how_it_samples(op).map(|how| (module.id(inst, 3), how))),
            }
        }
    }
    while let Some((id, how)) = pending.pop() {
        if found.get(&id) >= Some(&how) {
            continue;
        }
        found.insert(id, how);
        let def = module.def(id);
        let sources = module
            .ids_from(def, 3)
            .filter(|&id| is_handle(module, module.type_of(id)));
        let sources: Vec<_> = match def.op {
            Op::FunctionCall => vec![module.id(def, 3)],
            _ => sources
                .chain(inflows.get(&id).into_iter().flatten().copied())
                .collect(),
        };
        pending.extend(sources.into_iter().map(|source| (source, how)));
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

/// Whether `ty` is an image or a sampler, an array of those, or a pointer to any of these.
pub(crate) fn is_handle(module: &Module, ty: Id) -> bool {
    let ty = module.pointer(ty).map_or(ty, |(_, pointee)| pointee);
    let op = module.def(module.without_arrays(ty)).op;
    matches!(op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
}
