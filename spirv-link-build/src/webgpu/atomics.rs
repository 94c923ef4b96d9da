//! Copies of structs and arrays that hold the target of an atomic operation.
//!
//! naga gives such a target an atomic type, and then cannot load or store what holds it as a whole.

use std::collections::HashSet;

use spirv::{Op, StorageClass};

use super::editor::Editor;
use crate::base::Result;
use crate::module::{Id, Module, grammar};

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let holders = holders(module);
    if holders.is_empty() {
        return Ok(());
    }
    Editor::new(module).rewrite(|editor, inst| {
        let [first, second, third] = [1, 2, 3].map(|index| editor.module.id(inst, index));
        match inst.op {
            Op::Load if holder(editor.module, &holders, third).is_some() => {
                let value = load(editor, &holders, third)?;
                editor.replace(inst, value)
            }
            Op::Store if holder(editor.module, &holders, first).is_some() => {
                store(editor, &holders, first, second).map(|()| true)
            }
            _ => Ok(false),
        }
    })
}

/// A struct or array type in a storage class.
type Holder = (StorageClass, Id);

/// Every type on the way from a variable to the target of an atomic operation.
fn holders(module: &Module) -> HashSet<Holder> {
    let (mut holders, mut seen) = (HashSet::new(), HashSet::new());
    for &inst in module.functions.iter().flat_map(|function| &function.body) {
        let info = grammar::info(inst.op);
        if !info.name.starts_with("Atomic") {
            continue;
        }
        let mut chain = module.def(module.id(inst, info.result + 1));
        while matches!(
            chain.op,
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject
        ) && seen.insert(chain.id)
            && let base = module.id(chain, 3)
            && let Some((class, mut ty)) = module.pointer(module.type_of(base))
        {
            for index in module.ids_from(chain, 4) {
                let def = module.def(ty);
                let member = match def.op {
                    Op::TypeStruct => module.constant_bits(index).unwrap_or(0) as u16,
                    _ => 0,
                };
                if matches!(def.op, Op::TypeStruct | Op::TypeArray) {
                    holders.insert((class, ty));
                }
                ty = module.id(def, 2 + usize::from(member));
            }
            chain = module.def(base);
        }
    }
    holders
}

fn holder(module: &Module, holders: &HashSet<Holder>, pointer: Id) -> Option<Holder> {
    let found = module.pointer(module.type_of(pointer));
    found.filter(|found| holders.contains(found))
}

/// A pointer to each part of what `pointer` points to; `None` if it can be copied whole.
fn parts(
    editor: &mut Editor<'_>,
    holders: &HashSet<Holder>,
    pointer: Id,
) -> Result<Option<Vec<Id>>> {
    let Some((class, ty)) = holder(editor.module, holders, pointer) else {
        return Ok(None);
    };
    let mut pointers = Vec::new();
    for (index, part) in (0..).zip(editor.parts(ty)?.unwrap_or_default()) {
        let (ty, index) = (editor.pointer_to(class, part), editor.index(index));
        pointers.push(editor.value(Op::AccessChain, ty, &[pointer, index])?);
    }
    Ok(Some(pointers))
}

fn load(editor: &mut Editor<'_>, holders: &HashSet<Holder>, pointer: Id) -> Result<Id> {
    let ty = editor.pointee(pointer);
    let Some(parts) = parts(editor, holders, pointer)? else {
        return editor.value(Op::Load, ty, &[pointer]);
    };
    let values = parts.into_iter().map(|part| load(editor, holders, part));
    let values = values.collect::<Result<Vec<_>>>()?;
    editor.value(Op::CompositeConstruct, ty, &values)
}

fn store(editor: &mut Editor<'_>, holders: &HashSet<Holder>, pointer: Id, value: Id) -> Result<()> {
    let Some(parts) = parts(editor, holders, pointer)? else {
        return editor.statement(Op::Store, &[pointer, value]);
    };
    for (index, part) in (0..).zip(parts) {
        let value = editor.extract(editor.pointee(part), value, index)?;
        store(editor, holders, part, value)?;
    }
    Ok(())
}
