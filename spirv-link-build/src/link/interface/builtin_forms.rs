//! Compilers declare one built-in in different forms: alone or in a block, signed or unsigned.
//! Where an entry point reaches two forms, both are brought to the same, so that they can merge.

use spirv::{Decoration, Op, StorageClass};

use crate::base::{Map, Result, Set, Stage};
use crate::link::types::{Equality, compare};
use crate::module::{Field, Id, Inst, Module, View};
use crate::rewrite::Editor;

/// The pairs of variables in the interface of an entry point that cannot both stay as they are.
fn clashes(module: &Module, at: usize) -> Vec<[Id; 2]> {
    let entry = &module.entry_points[at];
    let mut owners = Map::new();
    let mut pairs = Vec::new();
    for &variable in &entry.interface {
        let builtins = module.builtins_of(variable);
        // Only a mesh shader may have two blocks of built-ins.
        let is_only_block =
            !builtins.is_empty() && is_block(module, variable) && entry.stage != Stage::Mesh;
        for claim in builtins
            .into_iter()
            .map(Some)
            .chain(is_only_block.then_some(None))
        {
            let owner = *owners
                .entry((module.storage_class(variable), claim))
                .or_insert(variable);
            let [a, b] = [owner, variable].map(|id| module.type_of(id));
            if compare(module, a, b, Equality::Layout).is_none() {
                pairs.push([owner, variable]);
            }
        }
    }
    pairs
}

fn is_block(module: &Module, variable: Id) -> bool {
    !module.is_decorated(variable, Decoration::BuiltIn)
}

/// Gives each used member of a clashing block a variable of its own. It needs complete interface
/// lists, and leaves them incomplete. Returns whether it changed anything.
pub(super) fn split_blocks(module: &mut Module, entries: &[usize]) -> Result<bool> {
    let clashing = entries.iter().flat_map(|&at| clashes(module, at)).flatten();
    let blocks: Set<Id> = clashing
        .filter(|&variable| is_block(module, variable))
        .collect();
    let mut blocks = blocks.into_iter();
    blocks.try_fold(false, |changed, it| Ok(split(module, it)? | changed))
}

fn split(module: &mut Module, variable: Id) -> Result<bool> {
    // An array of blocks becomes an array for each member.
    let (block, depth) = match module.view_of(module.content_type(variable)) {
        View::TypeArray { element, .. } => (element, 1),
        _ => (module.content_type(variable), 0),
    };
    let count = module.members(block).count() as u64;
    // The member that an instruction picks, and its other indices.
    let access = |module: &Module, inst: Inst| match module.view(inst) {
        View::AccessChain { base, mut indices } if base == variable => {
            let mut others = Vec::from_iter(indices.by_ref().take(depth));
            let member = module
                .constant_bits(indices.next()?)
                .filter(|&it| it < count)?;
            others.extend(indices);
            Some((member as u32, others))
        }
        _ => None,
    };
    let is_use =
        |&inst: &Inst| !inst.is_extended() && module.used_ids(inst).any(|id| id == variable);
    let used = module
        .code()
        .filter(is_use)
        .map(|inst| Some(access(module, inst)?.0));
    let used = used.collect::<Option<Set<u32>>>().filter(|_| count > 0);
    let (Some(used), Some(class)) = (used, module.storage_class(variable)) else {
        return Ok(false);
    };
    let mut editor = Editor::new(module);
    let part = |member| {
        (
            member,
            member_variable(&mut editor, variable, class, member),
        )
    };
    let parts: Map<u32, Id> = used.into_iter().map(part).collect();
    let mut replaced = vec![0; editor.bound()];
    editor.rewrite(|editor, inst| match access(editor, inst) {
        Some((member, others)) if others.is_empty() => {
            replaced[inst.id.index()] = parts[&member].0;
            Ok(true)
        }
        Some((member, others)) => {
            editor.redefine(inst, inst.op, &[vec![parts[&member]], others].concat())
        }
        None => Ok(false),
    })?;
    module.replace_ids(&replaced);
    for entry in &mut module.entry_points {
        entry.interface.retain(|&id| id != variable);
    }
    Ok(true)
}

fn member_variable(editor: &mut Editor, whole: Id, class: StorageClass, member: u32) -> Id {
    let block = editor.element_type(whole);
    let ty = editor.members(block).nth(member as usize);
    let ty = editor.with_element(editor.content_type(whole), ty.unwrap_or(Id::NONE));
    let part = editor.variable_for(whole, class, ty);
    let module = &mut *editor.module;
    module.copy_attached(whole, part, |_, inst| inst.op != Op::Name);
    let plain = module
        .attached(block)
        .filter(|it| it.op == Op::MemberDecorate);
    let own = plain
        .filter_map(|it| module.as_decoration(it))
        .filter(|it| it.member == Some(member));
    for operands in Vec::from_iter(own.map(|it| [&[part.0, it.kind], it.parameters].concat())) {
        let decoration = module.make(Op::Decorate, &operands);
        module.attach(decoration);
    }
    if let Some(name) = module.member_name(block, member).map(String::from) {
        module.rename(part, &name);
    }
    part
}

/// Makes a clashing built-in unsigned in all of `entries`. The interface lists must be complete.
pub(super) fn drop_signs(module: &mut Module, entries: &[usize]) -> Result<()> {
    let builtin = |variable| module.decoration_value(variable, Decoration::BuiltIn);
    let clashing: Set<u32> = entries
        .iter()
        .flat_map(|&at| clashes(module, at))
        .filter_map(|pair| builtin(pair[0]))
        .collect();
    let listed = entries
        .iter()
        .flat_map(|&at| &module.entry_points[at].interface)
        .copied();
    let variables: Set<Id> = listed
        .filter(|&id| builtin(id).is_some_and(|own| clashing.contains(&own)))
        .collect();
    for variable in variables {
        if let Some(pointers) = signed_pointers(module, variable) {
            drop_sign(&mut Editor::new(module), &pointers)?;
        }
    }
    Ok(())
}

/// A variable and the pointers into it, if it is signed and is only loaded and stored by scalars or
/// vectors.
fn signed_pointers(module: &Module, variable: Id) -> Option<Set<Id>> {
    module
        .is_signed(module.without_arrays(module.pointee(variable)))?
        .then_some(())?;
    let mut pointers = Set::from_iter([variable]);
    for inst in module.code() {
        let Some(pointer) = module.used_ids(inst).find(|id| pointers.contains(id)) else {
            continue;
        };
        match module.view(inst) {
            View::AccessChain { .. } => drop(pointers.insert(inst.id)),
            View::Load { .. } | View::Store { .. }
                if module.is_signed(module.pointee(pointer)).is_some() => {}
            _ => return None,
        }
    }
    Some(pointers)
}

fn drop_sign(editor: &mut Editor, pointers: &Set<Id>) -> Result<()> {
    for &pointer in pointers {
        if let Some((class, signed)) = editor.pointer(editor.type_of(pointer)) {
            let element = editor.with_sign(editor.without_arrays(signed), false);
            let unsigned = editor.with_element(signed, element);
            editor.retype(pointer, class, unsigned);
        }
    }
    editor.rewrite(|editor, inst| match editor.view(inst) {
        View::Load { pointer } if pointers.contains(&pointer) => {
            let value = editor.reload(inst, pointer)?;
            editor.redefine(inst, Op::Bitcast, &[value])
        }
        View::Store { pointer, value } if pointers.contains(&pointer) => {
            let cast = editor.bitcast(editor.pointee(pointer), value)?;
            editor.module.set(inst, Field::STORED_VALUE, cast);
            Ok(false)
        }
        _ => Ok(false),
    })
}
