//! Makes one of each type, constant, instruction set and interface variable, by hashing.

use spirv::{Decoration, Op, StorageClass};

use super::key::{Coverage, Keys};
use crate::analysis::is_singleton;
use crate::base::{ErrorKind, Result, Version};
use crate::module::grammar::{Class, Infos, OpInfo};
use crate::module::{Id, Inst, MAX_NESTING, Module, Sharing, View};
use crate::rewrite::{Editor, IdSet};

/// The globals must be in dependency order.
pub(crate) fn deduplicate(module: &mut Module) -> Result<()> {
    // One file is valid as it is, and a new instruction may have a word that looks like a repeated type.
    if module.files.len() == 1 && module.has_new_instructions() {
        return Ok(());
    }
    deduplicate_after(module, &[])
}

/// Also applies `earlier`, a table as for `replace_ids`, in the same walk over the code. It must
/// already have been applied to the globals.
pub(super) fn deduplicate_after(module: &mut Module, earlier: &[u32]) -> Result<()> {
    let mut classes = vec![0; module.bound()];
    let mut known = IdSet::new();
    // Types that depend on a forward pointer cannot be hashed until their cycle is known.
    let mut recursive = Vec::new();
    let mut is_recursive = vec![false; module.bound()];
    for &forward in &module.forward_pointers {
        if let View::TypeForwardPointer { pointer } = module.view(forward) {
            is_recursive[pointer.index()] = true;
        }
    }
    let has_cycles = !module.forward_pointers.is_empty();

    let (arena, is_id) = (module.arena.as_slice(), module.is_id.as_slice());
    let (infos, mut merged_struct) = (Infos::new(), false);
    for section in [module.ext_sets.as_slice(), module.globals.as_slice()] {
        let (classes, mut index) = (classes.as_mut_slice(), 0);
        while index < section.len() {
            let inst = section[index];
            index += 1;
            let Some(covers) = coverage_of(module, infos, inst) else {
                continue;
            };
            let recurs = |id: Id| is_recursive[id.index()];
            if has_cycles && (recurs(inst.id) || module.used_ids(inst).any(recurs)) {
                is_recursive[inst.id.index()] = true;
                recursive.push((inst, covers));
                continue;
            }
            let keys = Keys {
                module,
                arena,
                is_id,
                classes,
            };
            let first = keys.intern(&mut known, inst, covers);
            if first.0 != inst.id.0 {
                classes[inst.id.index()] = first.0;
                merged_struct |= matches!(inst.op, Op::TypeStruct | Op::TypeArray);
            }
        }
    }
    refine(module, &recursive, &mut classes)?;

    compose(earlier, &mut classes);
    module.replace_ids(&classes);
    if merged_struct || has_cycles || !earlier.is_empty() {
        repair_logical_copies(module)?;
    }
    Ok(())
}

/// Adds to `classes` the replacements that come before them.
fn compose(earlier: &[u32], classes: &mut [u32]) {
    let mut id = 0;
    while id < earlier.len() {
        if earlier[id] != 0 {
            let class = classes[earlier[id] as usize];
            classes[id] = if class != 0 { class } else { earlier[id] };
        }
        id += 1;
    }
}

/// Returns `None` for a global that must not be merged with an equal one.
#[inline(always)]
fn coverage_of(module: &Module, infos: Infos, inst: Inst) -> Option<Coverage> {
    let (result, named) = match inst.op {
        Op::TypeStruct => (1, true),
        Op::ExtInstImport => (1, false),
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            (module.sharing(inst.id) == Sharing::Alike).then_some((2, true))?
        }
        Op::Undef => (2, false),
        Op::Variable => (2, interface_variable_is_named(module, inst)?),
        op => match infos.of(op) {
            info @ OpInfo {
                class: Class::Type | Class::Constant,
                ..
            } => (info.result, false),
            _ => return None,
        },
    };
    Some(Coverage { result, named })
}

/// For a variable that stands for something outside the module, returns whether its name is part of
/// its identity. Other variables are never merged, and give `None`.
fn interface_variable_is_named(module: &Module, variable: Inst) -> Option<bool> {
    use StorageClass::{CallableDataKHR, Input, Output, RayPayloadKHR};
    let class = module.storage_class(variable.id)?;
    let is_placed = match class {
        Input | Output | RayPayloadKHR | CallableDataKHR => false,
        _ if is_singleton(class) => true,
        _ => return None,
    };
    let has = |kind| module.is_decorated(variable.id, kind);
    if has(Decoration::BuiltIn) {
        return Some(false);
    }
    let is_block = || module.is_decorated(module.element_type(variable.id), Decoration::Block);
    let is_placed =
        is_placed || has(Decoration::Location) || matches!(class, Input | Output) && is_block();
    (is_placed && !has(Decoration::LinkageAttributes)).then_some(true)
}

/// Starts with all of `members` in one class, and splits classes until each holds only equals.
fn refine(module: &Module, members: &[(Inst, Coverage)], classes: &mut [u32]) -> Result<()> {
    let Some(&(first, _)) = members.first() else {
        return Ok(());
    };
    for (inst, _) in members {
        classes[inst.id.index()] = first.id.0;
    }
    // A round tells apart what differs one level further down. Long chains must not take long.
    let rounds = (4 * MAX_NESTING as usize).min(32 + 200_000 / members.len());
    for _ in 0..rounds {
        let keys = Keys {
            module,
            arena: &module.arena,
            is_id: &module.is_id,
            classes,
        };
        let mut known = IdSet::new();
        let class_of = |&(inst, covers): &(Inst, Coverage)| keys.intern(&mut known, inst, covers);
        let next: Vec<Id> = members.iter().map(class_of).collect();
        let mut settled = true;
        for ((inst, _), class) in members.iter().zip(next) {
            settled &= std::mem::replace(&mut classes[inst.id.index()], class.0) == class.0;
        }
        if settled {
            for (inst, _) in members {
                if classes[inst.id.index()] == inst.id.0 {
                    classes[inst.id.index()] = 0;
                }
            }
            return Ok(());
        }
    }
    let message =
        format!("recursive types differ only past a depth of {rounds}, the limit for this many");
    Err(module.fault(ErrorKind::Limit, first.id, message).into())
}

/// `OpCopyLogical` must change the type, which it no longer does if its two types became one.
fn repair_logical_copies(module: &mut Module) -> Result<()> {
    let is_copy = |inst: Inst| matches!(inst.op, Op::CopyLogical);
    if module.version < Version::V1_4 || !module.code().any(is_copy) {
        return Ok(());
    }
    Editor::new(module).rewrite(|editor, inst| match editor.operands(inst).next() {
        Some(value) if is_copy(inst) && editor.type_of(inst.id) == editor.type_of(value) => {
            editor.replace(inst, value)
        }
        _ => Ok(false),
    })
}
