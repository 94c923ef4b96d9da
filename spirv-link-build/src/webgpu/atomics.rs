//! Copies of structs and arrays that hold the target of an atomic operation.
//!
//! naga gives such a target an atomic type, and then cannot load or store what holds it as a whole.

use spirv::{Op, StorageClass};

use super::editor;
use crate::base::{Result, Set};
use crate::module::{Id, Module, View, grammar};
use crate::rewrite::Editor;

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let holders = holders(module);
    if holders.is_empty() {
        return Ok(());
    }
    editor(module).rewrite(|editor, inst| match editor.view(inst) {
        View::Load { pointer } if holder(editor, &holders, pointer).is_some() => {
            let value = load(editor, &holders, pointer)?;
            editor.replace(inst, value)
        }
        View::Store { pointer, value } if holder(editor, &holders, pointer).is_some() => {
            store(editor, &holders, pointer, value).map(|()| true)
        }
        _ => Ok(false),
    })
}

/// A struct or array type in a storage class.
type Holder = (StorageClass, Id);

/// Every type on the way from a variable to the target of an atomic operation.
fn holders(module: &Module) -> Set<Holder> {
    let (mut holders, mut seen) = (Set::new(), Set::new());
    let code = module.code();
    for inst in code.filter(|it| grammar::is_atomic(it.op)) {
        let [mut pointer] = module.operands(inst).leading();
        while let View::AccessChain { base, indices } = module.view_of(pointer)
            && seen.insert(pointer)
            && let Some((class, mut ty)) = module.pointer(module.type_of(base))
        {
            for index in indices {
                if matches!(module.def(ty).op, Op::TypeStruct | Op::TypeArray) {
                    holders.insert((class, ty));
                }
                ty = module.part(ty, index).unwrap_or(Id::NONE);
            }
            pointer = base;
        }
    }
    holders
}

fn holder(module: &Module, holders: &Set<Holder>, pointer: Id) -> Option<Holder> {
    let found = module.pointer(module.type_of(pointer));
    found.filter(|found| holders.contains(found))
}

/// Writes a pointer to each part of the pointee, or returns `None` if it can be copied whole.
fn parts(editor: &mut Editor, holders: &Set<Holder>, pointer: Id) -> Result<Option<Vec<Id>>> {
    let Some((class, ty)) = holder(editor.module, holders, pointer) else {
        return Ok(None);
    };
    let parts = editor.parts(ty)?.unwrap_or_default();
    editor.access_parts(class, pointer, &parts).map(Some)
}

fn load(editor: &mut Editor, holders: &Set<Holder>, pointer: Id) -> Result<Id> {
    let ty = editor.pointee(pointer);
    let Some(parts) = parts(editor, holders, pointer)? else {
        return editor.load(pointer);
    };
    let values = parts.into_iter().map(|part| load(editor, holders, part));
    let values = values.collect::<Result<Vec<_>>>()?;
    editor.value(Op::CompositeConstruct, ty, &values)
}

fn store(editor: &mut Editor, holders: &Set<Holder>, pointer: Id, value: Id) -> Result<()> {
    let Some(parts) = parts(editor, holders, pointer)? else {
        return editor.store(pointer, value);
    };
    for (index, part) in (0..).zip(parts) {
        let value = editor.extract(editor.pointee(part), value, index)?;
        store(editor, holders, part, value)?;
    }
    Ok(())
}
