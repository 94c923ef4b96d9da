//! An integer built-in, such as the view index, must be `Flat` in a fragment shader and must not
//! be in a vertex shader. A library that reads one was compiled for one of the two.

use std::collections::BTreeMap;

use spirv::{Decoration, Op, StorageClass};

use crate::base::Stage;
use crate::link::Graph;
use crate::module::{Id, Module};

/// The interface lists must be complete. Returns whether it changed any code.
pub(super) fn adjust(module: &mut Module, graph: &Graph, entries: &[usize]) -> bool {
    let is_flat = |module: &Module, id| module.decoration(id, Decoration::Flat).is_some();
    let wants_flat = |module: &Module, at: usize| module.entry_points[at].stage == Stage::Fragment;
    // Each wrongly decorated variable, with all entry points that list it.
    let mut wrong: BTreeMap<Id, Vec<usize>> = BTreeMap::new();
    for &at in entries {
        for &id in &graph.reaches[at].ids {
            if is_integer_builtin(module, id) && is_flat(module, id) != wants_flat(module, at) {
                wrong.insert(id, Vec::new());
            }
        }
    }
    for (at, entry) in module.entry_points.iter().enumerate() {
        for id in &entry.interface {
            wrong.entry(*id).and_modify(|users| users.push(at));
        }
    }

    let mut changed = false;
    for (variable, users) in wrong {
        let flat = is_flat(module, variable);
        if users.iter().all(|&at| wants_flat(module, at) != flat) {
            set_flat(module, variable, !flat);
            continue;
        }
        changed = true;
        for at in users {
            let input = copy_in(module, variable, at);
            set_flat(module, input, wants_flat(module, at));
        }
        make_private(module, variable);
    }
    changed
}

fn is_integer_builtin(module: &Module, id: Id) -> bool {
    if module.def(id).op != Op::Variable || module.storage_class(id) != Some(StorageClass::Input) {
        return false;
    }
    let ty = module.def(module.content_type(id));
    let scalar = if ty.op == Op::TypeVector {
        module.def(module.id(ty, 2))
    } else {
        ty
    };
    scalar.op == Op::TypeInt
        && module.decoration(id, Decoration::BuiltIn).is_some()
        && module.has_capability(spirv::Capability::Shader)
}

fn set_flat(module: &mut Module, variable: Id, flat: bool) {
    if flat {
        module.set_decoration(variable, Decoration::Flat, &[]);
    } else {
        module.remove_decoration(variable, Decoration::Flat);
    }
}

/// Gives an entry point an input of its own, which it first copies into `variable`.
fn copy_in(module: &mut Module, variable: Id, at: usize) -> Id {
    let input = module.push_global(
        Op::Variable,
        module.type_of(variable),
        &[StorageClass::Input as u32],
    );
    module.copy_attached(variable, input, |_, _| true);
    module.inherit(input, variable);
    let load = module.make_value(Op::Load, module.content_type(variable), &[input.0]);
    let store = module.make(Op::Store, &[variable.0, load.id.0]);
    let entry = &mut module.entry_points[at];
    entry.interface.retain(|&id| id != variable);
    for function in module
        .functions
        .iter_mut()
        .filter(|function| function.def.id == entry.function)
    {
        let start = function.code_start();
        function.body.splice(start..start, [load, store]);
    }
    input
}

fn make_private(module: &mut Module, variable: Id) {
    module.retain_attached(variable, |_, inst| inst.op == Op::Name);
    module.set_word(module.def(variable), 3, StorageClass::Private as u32);
    let mut pointers = vec![variable];
    for inst in module.functions.iter().flat_map(|function| &function.body) {
        let derives = matches!(
            inst.op,
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject
        );
        if derives && pointers.contains(&module.id(*inst, 3)) {
            pointers.push(inst.id);
        }
    }
    for pointer in pointers {
        if let Some((_, pointee)) = module.pointer(module.type_of(pointer)) {
            let ty = module.intern(
                Op::TypePointer,
                Id::NONE,
                &[StorageClass::Private as u32, pointee.0],
            );
            module.set_word(module.def(pointer), 1, ty.0);
        }
    }
}
