//! Compilers declare one built-in in different forms: alone or in a block, signed or unsigned.
//! Where an entry point reaches two forms, both are brought to the same, so that they can merge.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use spirv::{Decoration, Op, StorageClass};

use crate::base::Stage;
use crate::bindings::builtins_of;
use crate::link::types::{Likeness, compare};
use crate::module::{Id, Inst, Module, decoration_of};

/// The pairs of variables in the interface of an entry point that cannot both stay as they are.
fn clashes(module: &Module, at: usize) -> Vec<[Id; 2]> {
    let entry = &module.entry_points[at];
    let mut owners = BTreeMap::new();
    let mut pairs = Vec::new();
    for &variable in &entry.interface {
        let builtins = builtins_of(module, variable);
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
            if compare(
                module,
                module.type_of(owner),
                module.type_of(variable),
                Likeness::Layout,
            )
            .is_none()
            {
                pairs.push([owner, variable]);
            }
        }
    }
    pairs
}

fn is_block(module: &Module, variable: Id) -> bool {
    module.decoration(variable, Decoration::BuiltIn).is_none()
}

fn is_access_chain(inst: Inst) -> bool {
    matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain)
}

/// Gives each used member of a clashing block a variable of its own. The interface lists must be
/// complete, and are not afterwards. Returns whether it changed anything.
pub(super) fn split_blocks(module: &mut Module, entries: &[usize]) -> bool {
    let clashing = entries.iter().flat_map(|&at| clashes(module, at)).flatten();
    let blocks: BTreeSet<Id> = clashing
        .filter(|&variable| is_block(module, variable))
        .collect();
    blocks
        .into_iter()
        .fold(false, |changed, block| split(module, block) | changed)
}

fn split(module: &mut Module, variable: Id) -> bool {
    let content = module.def(module.content_type(variable));
    let block = module.def(if content.op == Op::TypeArray {
        module.id(content, 2)
    } else {
        content.id
    });
    // An array of blocks becomes an array for each member.
    let member_word = if content.op == Op::TypeArray { 5 } else { 4 };
    let members: Vec<Id> = module.members(block.id).collect();
    let member_of = |module: &Module, inst: Inst| {
        let member = module
            .constant_bits(module.id(inst, member_word))
            .filter(|&member| member < members.len() as u64);
        member
            .filter(|_| is_access_chain(inst) && module.id(inst, 3) == variable)
            .map(|member| member as u32)
    };
    let code = module.functions.iter().flat_map(|function| &function.body);
    let uses = code
        .filter(|&&inst| !inst.is_extended() && module.operand_ids(inst).any(|id| id == variable));
    let used: Option<BTreeSet<u32>> = uses.map(|&inst| member_of(module, inst)).collect();
    let (Some(used), Some(class), Op::TypeStruct) =
        (used, module.storage_class(variable), block.op)
    else {
        return false;
    };

    let mut parts = BTreeMap::new();
    for member in used {
        let mut ty = members[member as usize];
        if content.op == Op::TypeArray {
            ty = module.intern(Op::TypeArray, Id::NONE, &[ty.0, module.word(content, 3)]);
        }
        parts.insert(
            member,
            member_variable(module, variable, class, ty, (block.id, member)),
        );
    }
    let mut replaced = vec![0; module.bound()];
    let Ok(()) = module.rewrite_code(|module, inst, out| {
        match member_of(module, inst) {
            Some(member) if module.words(inst).len() == 5 => {
                replaced[inst.id.index()] = parts[&member].0
            }
            Some(member) => {
                let mut operands = module.words(inst)[1..].to_vec();
                operands[2] = parts[&member].0;
                operands.remove(member_word - 1);
                out.push(module.make(inst.op, &operands));
            }
            None => out.push(inst),
        }
        Ok::<(), Infallible>(())
    });
    module.replace_ids(&replaced);
    for entry in &mut module.entry_points {
        entry.interface.retain(|&id| id != variable);
    }
    true
}

fn member_variable(
    module: &mut Module,
    whole: Id,
    class: StorageClass,
    ty: Id,
    (block, member): (Id, u32),
) -> Id {
    let pointer = module.intern(Op::TypePointer, Id::NONE, &[class as u32, ty.0]);
    let part = module.push_global(Op::Variable, pointer, &[class as u32]);
    module.inherit(part, whole);
    module.copy_attached(whole, part, |_, inst| inst.op != Op::Name);
    for inst in module
        .attached(block)
        .filter(|inst| inst.op == Op::MemberDecorate)
        .collect::<Vec<_>>()
    {
        if let Some((Some(on), kind, parameters)) = decoration_of(inst.op, module.words(inst))
            && on == member
        {
            let decoration = module.make(Op::Decorate, &[&[part.0, kind], parameters].concat());
            module.attach(decoration);
        }
    }
    if let Some(name) = module.member_name(block, member).map(String::from) {
        module.rename(part, &name);
    }
    part
}

/// Makes a clashing built-in unsigned in all of `entries`. The interface lists must be complete.
pub(super) fn drop_signs(module: &mut Module, entries: &[usize]) {
    let builtin = |variable| module.decoration_value(variable, Decoration::BuiltIn);
    let clashing: BTreeSet<u32> = entries
        .iter()
        .flat_map(|&at| clashes(module, at))
        .filter_map(|pair| builtin(pair[0]))
        .collect();
    let listed = entries
        .iter()
        .flat_map(|&at| &module.entry_points[at].interface)
        .copied();
    let variables: BTreeSet<Id> = listed
        .filter(|&id| builtin(id).is_some_and(|own| clashing.contains(&own)))
        .collect();
    for variable in variables {
        drop_sign(module, variable);
    }
}

/// None unless `ty` is, or leads to, a signed integer.
fn unsigned(module: &mut Module, ty: Id) -> Option<Id> {
    let def = module.def(ty);
    let operands = match def.op {
        Op::TypeInt if module.word(def, 3) == 1 => [module.word(def, 2), 0],
        Op::TypeVector | Op::TypeArray => {
            [unsigned(module, module.id(def, 2))?.0, module.word(def, 3)]
        }
        Op::TypePointer if module.pointer(module.id(def, 3)).is_none() => {
            [module.word(def, 2), unsigned(module, module.id(def, 3))?.0]
        }
        _ => return None,
    };
    Some(module.intern(def.op, Id::NONE, &operands))
}

/// Does nothing unless the variable is signed, and only loaded and stored by scalars or vectors.
fn drop_sign(module: &mut Module, variable: Id) -> Option<()> {
    let mut pointers = BTreeSet::from([variable]);
    for &inst in module.functions.iter().flat_map(|function| &function.body) {
        let Some(pointer) = module.operand_ids(inst).find(|id| pointers.contains(id)) else {
            continue;
        };
        let (_, pointee) = module.pointer(module.type_of(pointer))?;
        match inst.op {
            _ if is_access_chain(inst) => drop(pointers.insert(inst.id)),
            Op::Load | Op::Store if module.def(pointee).op != Op::TypeArray => {}
            _ => return None,
        }
    }
    let types: Option<Vec<Id>> = pointers
        .iter()
        .map(|&pointer| unsigned(module, module.type_of(pointer)))
        .collect();
    for (&pointer, ty) in pointers.iter().zip(types?) {
        module.set_word(module.def(pointer), 1, ty.0);
    }
    let Ok(()) = module.rewrite_code(|module, inst, out| {
        let pointer = module.id(inst, if inst.op == Op::Load { 3 } else { 1 });
        let pointee = module
            .pointer(module.type_of(pointer))
            .filter(|_| pointers.contains(&pointer));
        match (inst.op, pointee) {
            (Op::Load, Some((_, ty))) => {
                let id = module.fresh_id();
                let load = module.duplicate(inst, id);
                module.set_word(load, 1, ty.0);
                out.extend([
                    load,
                    module.make(Op::Bitcast, &[module.word(inst, 1), inst.id.0, id.0]),
                ]);
            }
            (Op::Store, Some((_, ty))) => {
                let cast = module.make_value(Op::Bitcast, ty, &[module.word(inst, 2)]);
                module.set_word(inst, 2, cast.id.0);
                out.extend([cast, inst]);
            }
            _ => out.push(inst),
        }
        Ok::<(), Infallible>(())
    });
    Some(())
}
