//! WGSL passes a texture or sampler itself, and GLSL its address. A value has no address to take,
//! so the callee is copied into a version that takes the value, and so is whatever it passes it to.
//! Nor can an image be converted, so a copy also takes a depth image for a plain one, or the reverse.

use spirv::Op;

use crate::analysis::FunctionIndex;
use crate::base::{ErrorKind, Map, Result};
use crate::link::types::differ_in_depth;
use crate::module::{Field, Id, Inst, Module, View};
use crate::rewrite::Editor;

/// Repairs the calls in `adapters` that pass a value to a pointer parameter.
pub(super) fn pass_handles(module: &mut Module, adapters: &[Id]) -> Result<()> {
    if adapters.is_empty() {
        return Ok(());
    }
    let positions = FunctionIndex::new(module);
    let mut editor = Editor::new(module);
    // Keyed by the function, and the position and type of each parameter that becomes a value.
    let mut copies: Map<(Id, Vec<(usize, Id)>), Id> = Map::new();
    let mut pending = Vec::from_iter(adapters.iter().map(|&it| positions.of(it)));
    // Copies are made from these, so they stay as they are until the end.
    let mut repaired = Vec::new();
    while let Some(at) = pending.pop() {
        for call in editor.functions[at].body.clone() {
            let View::FunctionCall { callee, arguments } = editor.view(call) else {
                continue;
            };
            let is_pointer = |ty| editor.pointer(ty).is_some();
            let pairs = editor.parameter_types(callee).zip(arguments).enumerate();
            let by_value = pairs.filter_map(|(index, (taken, argument))| {
                let given = editor.type_of(argument);
                let is_value = is_pointer(taken) && !is_pointer(given);
                (is_value || differ_in_depth(&editor, taken, given)).then_some((index, given))
            });
            let key = (callee, by_value.collect::<Vec<_>>());
            if key.1.is_empty() {
                continue;
            }
            if !copies.contains_key(&key) {
                pending.push(editor.functions.len());
                copies.insert(
                    key.clone(),
                    copy(&mut editor, positions.of(callee), &key.1)?,
                );
            }
            repaired.push((call, copies[&key]));
        }
    }
    for (call, copy) in repaired {
        module.set(call, Field::CALLEE, copy);
    }
    Ok(())
}

/// Adds a copy of a function in which the parameters `by_value` are values of the given types.
fn copy(editor: &mut Editor, at: usize, by_value: &[(usize, Id)]) -> Result<Id> {
    let original = editor.functions[at].clone();
    let refuse = |module: &Module, why: &str| {
        let id = original.def.id;
        let message = format!(
            "cannot pass a texture or sampler by value to {}",
            module.mention(id)
        );
        Err(module.fault(ErrorKind::Link, id, message).note(why).into())
    };
    if original.is_declaration() {
        return refuse(
            editor,
            "it takes the address, and is not defined in this link",
        );
    }
    let mut function = editor.clone_function(&original);
    let module = &mut *editor.module;
    let parameters: Vec<Inst> = function.parameters().collect();
    // The parameters that were pointers and are now values.
    let mut values = Map::new();
    for &(index, ty) in by_value {
        let parameter = parameters[index];
        if module.pointer(module.type_of(parameter.id)).is_some() {
            module.retain_attached(parameter.id, |_, inst| inst.op == Op::Name);
            values.insert(parameter.id, parameter.id);
        }
        module.set(parameter, Field::RESULT_TYPE, ty);
    }
    let mut loads = Map::new();
    for &inst in &function.body {
        if let View::Load { pointer } = module.view(inst)
            && let Some(&parameter) = values.get(&pointer)
        {
            loads.insert(inst.id, parameter);
        } else if inst.op != Op::FunctionCall
            && module.used_ids(inst).any(|id| values.contains_key(&id))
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
    Ok(editor.place_function(function))
}
