//! WGSL passes a texture or sampler itself, and GLSL its address. A value has no address to take,
//! so the callee is copied into a version that takes the value, and so is whatever it passes it to.
//! Nor can an image be converted, so a copy also takes a depth image for a plain one, or the reverse.

use std::collections::HashMap;

use spirv::Op;

use super::signature::differ_in_depth;
use crate::base::Result;
use crate::link::{conflict, mention};
use crate::module::{Id, Inst, Module};

/// Repairs the calls in `adapters` that pass a value to a pointer parameter.
pub(super) fn pass_handles(module: &mut Module, adapters: &[Id]) -> Result<()> {
    if adapters.is_empty() {
        return Ok(());
    }
    let positions = module.function_positions();
    let position = |function: Id| positions[function.index()] as usize - 1;
    // By function and the parameters that are values in the copy, with their types there.
    let mut copies: HashMap<(Id, Vec<(usize, Id)>), Id> = HashMap::new();
    let mut pending: Vec<usize> = adapters.iter().map(|&adapter| position(adapter)).collect();
    // Copies are made from these, so they stay as they are until the end.
    let mut repaired = Vec::new();
    while let Some(at) = pending.pop() {
        let calls: Vec<Inst> = module.functions[at]
            .body
            .iter()
            .copied()
            .filter(|inst| inst.op == Op::FunctionCall)
            .collect();
        for call in calls {
            let callee = module.id(call, 3);
            let is_pointer = |ty| module.pointer(ty).is_some();
            let parameters = module.functions[position(callee)].parameters().enumerate();
            let by_value = parameters.filter_map(|(index, parameter)| {
                let [taken, given] =
                    [parameter.id, module.id(call, 4 + index)].map(|id| module.type_of(id));
                let is_value = is_pointer(taken) && !is_pointer(given);
                (is_value || differ_in_depth(module, taken, given)).then_some((index, given))
            });
            let key = (callee, by_value.collect::<Vec<_>>());
            if key.1.is_empty() {
                continue;
            }
            if !copies.contains_key(&key) {
                pending.push(module.functions.len());
                copies.insert(key.clone(), copy(module, position(callee), &key.1)?);
            }
            repaired.push((call, copies[&key]));
        }
    }
    for (call, copy) in repaired {
        module.set_word(call, 3, copy.0);
    }
    Ok(())
}

/// Adds a copy of a function in which the parameters `by_value` are values of the given types.
fn copy(module: &mut Module, at: usize, by_value: &[(usize, Id)]) -> Result<Id> {
    let original = module.functions[at].clone();
    let refuse = |module: &Module, why: &str| {
        let message = format!(
            "cannot pass a texture or sampler by value to {}",
            mention(module, original.def.id)
        );
        Err(conflict(message)
            .at(module.location(original.def.id))
            .note(why)
            .into())
    };
    if original.is_declaration() {
        return refuse(
            module,
            "it takes the address, and is not defined in this link",
        );
    }
    let mut function = module.clone_function(&original);
    let parameters: Vec<Inst> = function.parameters().collect();
    // By the id of a parameter, or of a load from one: the parameter.
    let mut values = HashMap::new();
    for &(index, ty) in by_value {
        let parameter = parameters[index];
        if module.pointer(module.type_of(parameter.id)).is_some() {
            module.retain_attached(parameter.id, |_, inst| inst.op == Op::Name);
            values.insert(parameter.id, parameter.id);
        }
        module.set_word(parameter, 1, ty.0);
    }
    let mut loads = HashMap::new();
    for &inst in &function.body {
        if inst.op == Op::Load
            && let Some(&parameter) = values.get(&module.id(inst, 3))
        {
            loads.insert(inst.id, parameter);
        } else if inst.op != Op::FunctionCall
            && module.operand_ids(inst).any(|id| values.contains_key(&id))
        {
            return refuse(
                module,
                "it needs the address, as an atomic operation on an image does",
            );
        }
    }
    function.body.retain(|inst| !loads.contains_key(&inst.id));
    for &inst in &function.body {
        module.map_ids(inst, |id| *loads.get(&id).unwrap_or(&id));
    }
    let types: Vec<u32> = [function.def]
        .iter()
        .chain(&parameters)
        .map(|&inst| module.word(inst, 1))
        .collect();
    let signature = module.intern(Op::TypeFunction, Id::NONE, &types);
    module.set_word(function.def, 4, signature.0);
    let id = function.def.id;
    module.functions.push(function);
    Ok(id)
}
