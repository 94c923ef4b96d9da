//! A `WorkgroupSize` constant sets the size of every entry point in its module. After linking it
//! must set only those of its own file.

use std::collections::{BTreeMap, BTreeSet};

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::{LinkOptions, conflict, mention};
use crate::analysis::Uses;
use crate::base::{Diagnostic, ErrorKind, Result, Target, Version};
use crate::module::{Id, Inst, Module};

/// The entry points whose size can be specialized. Each has a `LocalSizeId` for now, which keeps
/// its constants up to date while ids are merged.
pub(super) struct Specializable(Vec<Id>);

const WORKGROUP_SIZE: u32 = BuiltIn::WorkgroupSize as u32;

fn sized_entries(module: &Module) -> Vec<Id> {
    let sized = module
        .entry_points
        .iter()
        .filter(|entry| entry.stage.has_workgroups());
    let mut functions: Vec<Id> = sized.map(|entry| entry.function).collect();
    functions.sort_unstable();
    functions.dedup();
    functions
}

fn size_constants(module: &Module) -> Result<Vec<Inst>> {
    let constants: Vec<Inst> = module.workgroup_constants().collect();
    let is_vector = |&constant: &Inst| {
        module.ids_from(constant, 3).count() == 3
            && module.def(module.id(constant, 1)).op == Op::TypeVector
    };
    let has_integers = |&constant: &Inst| {
        let scalar = module.id(module.def(module.id(constant, 1)), 2);
        module.def(scalar).op == Op::TypeInt
            && module
                .ids_from(constant, 3)
                .all(|part| module.type_of(part) == scalar)
    };
    match constants
        .iter()
        .find(|constant| !is_vector(constant) || !has_integers(constant))
    {
        Some(constant) => {
            let message = "the WorkgroupSize constant is not a vector of three integers";
            Err(Diagnostic::new(ErrorKind::InvalidModule, message)
                .at(module.location(constant.id))
                .into())
        }
        None => Ok(constants),
    }
}

/// Moves each file's constant into the execution modes of that file's entry points. That of a
/// library, which has none, stays.
pub(super) fn detach(module: &mut Module) -> Result<Specializable> {
    let constants: BTreeMap<_, _> = size_constants(module)?
        .into_iter()
        .map(|constant| (module.source_of(constant.id), constant))
        .collect();
    let mut specializable = Vec::new();
    let mut sizes = BTreeMap::new();
    for entry in sized_entries(module) {
        let Some(&constant) = constants.get(&module.source_of(entry)) else {
            continue;
        };
        module.remove_decoration(constant.id, Decoration::BuiltIn);
        let parts = [3, 4, 5].map(|index| module.def(module.id(constant, index)));
        let (op, mode, [x, y, z]) = if parts.iter().all(|part| part.op == Op::Constant) {
            (
                Op::ExecutionMode,
                ExecutionMode::LocalSize,
                parts.map(|part| module.word(part, 3)),
            )
        } else {
            specializable.push(entry);
            (
                Op::ExecutionModeId,
                ExecutionMode::LocalSizeId,
                parts.map(|part| part.id.0),
            )
        };
        sizes.insert(entry, module.make(op, &[entry.0, mode as u32, x, y, z]));
    }
    let stays = |&mode: &Inst| {
        !(module.sets_workgroup_size(mode) && sizes.contains_key(&module.id(mode, 1)))
    };
    module.modes = module
        .modes
        .iter()
        .copied()
        .filter(stays)
        .chain(sizes.values().copied())
        .collect();
    Ok(Specializable(specializable))
}

/// Gives the constants of libraries, and specializable sizes, their final form.
pub(super) fn settle(
    module: &mut Module,
    sizes: &Specializable,
    options: &LinkOptions,
) -> Result<()> {
    for constant in size_constants(module)? {
        adopt(module, constant, options)?;
    }
    keep_specializable(module, sizes, options.target)
}

/// Library code that reads the size must see that of the entry points that reach it.
fn adopt(module: &mut Module, constant: Inst, options: &LinkOptions) -> Result<()> {
    let reads =
        |&inst: &Inst| !inst.is_extended() && module.operand_ids(inst).any(|id| id == constant.id);
    let functions = module
        .functions
        .iter()
        .filter(|function| function.body.iter().any(reads));
    let readers: BTreeSet<Id> = functions
        .map(|function| function.def)
        .chain(module.globals.iter().copied().filter(reads))
        .map(|def| def.id)
        .collect();
    let mut entries = if readers.is_empty() {
        Vec::new()
    } else {
        sized_entries(module)
    };
    if options.create_library && entries.is_empty() && !readers.is_empty() {
        return Ok(());
    }
    module.remove_decoration(constant.id, Decoration::BuiltIn);
    if !options.create_library && !entries.is_empty() {
        let mut reaches = Uses::new(module)
            .reach_each(entries.iter().copied())
            .into_iter();
        entries.retain(|_| {
            reaches
                .next()
                .is_some_and(|reach| reach.ids.iter().any(|id| readers.contains(id)))
        });
    }
    let Some(&first) = entries.first() else {
        return Ok(());
    };
    let sizes = sizes_of(module);
    let other = entries
        .iter()
        .find(|entry| sizes.get(entry) != sizes.get(&first));
    let (Some(&(op, size)), None) = (sizes.get(&first), other) else {
        let message = format!(
            "{} reads the workgroup size, which is not the same for all entry points",
            module.location(constant.id).file
        );
        let note = format!(
            "the sizes of {} and {} differ, or are not given",
            mention(module, first),
            mention(module, *other.unwrap_or(&first))
        );
        return Err(conflict(message)
            .note(note)
            .help("pass the size as an argument, or link them separately")
            .into());
    };
    let ty = module.id(constant, 1);
    let scalar = module.id(module.def(ty), 2);
    let is_wide = module.word(module.def(scalar), 2) > 32;
    let (op, [x, y, z]) = match op {
        Op::ExecutionMode => (
            Op::ConstantComposite,
            size.map(|count| {
                module
                    .intern(
                        Op::Constant,
                        scalar,
                        &[count, 0][..1 + usize::from(is_wide)],
                    )
                    .0
            }),
        ),
        _ => (Op::SpecConstantComposite, size),
    };
    let replacement = module.make(op, &[ty.0, constant.id.0, x, y, z]);
    module
        .globals
        .iter_mut()
        .filter(|inst| inst.id == constant.id)
        .for_each(|inst| *inst = replacement);
    module.sort_globals();
    Ok(())
}

/// By entry function: the opcode and operands of its size.
fn sizes_of(module: &Module) -> BTreeMap<Id, (Op, [u32; 3])> {
    let sizes = module
        .modes
        .iter()
        .filter(|&&mode| module.sets_workgroup_size(mode));
    sizes
        .map(|&mode| {
            (
                module.id(mode, 1),
                (mode.op, [3, 4, 5].map(|index| module.word(mode, index))),
            )
        })
        .collect()
}

fn keep_specializable(
    module: &mut Module,
    specializable: &Specializable,
    target: Target,
) -> Result<()> {
    let Some(&first) = specializable.0.first() else {
        return Ok(());
    };
    let sizes = sizes_of(module);
    let Some(&(_, parts)) = sizes.get(&first) else {
        return Ok(());
    };
    if let Some(other) = sized_entries(module)
        .into_iter()
        .find(|entry| sizes.get(entry) != sizes.get(&first))
    {
        let has_mode = matches!(
            target,
            Target::Vulkan1_3 | Target::Vulkan1_4 | Target::Spirv(_)
        );
        if has_mode && module.version >= Version::V1_2 {
            return Ok(());
        }
        let message = format!(
            "the specializable workgroup size of {} would also apply to {}",
            mention(module, first),
            mention(module, other)
        );
        return Err(conflict(message)
            .note("only LocalSizeId can keep them apart, which needs Vulkan 1.3 and SPIR-V 1.2")
            .help("compile for Vulkan 1.3, or link them separately")
            .into());
    }

    // With one size for all, the constant serves, and every version has it.
    let vector = module.intern(
        Op::TypeVector,
        Id::NONE,
        &[module.type_of(Id(parts[0])).0, 3],
    );
    let constant = module.intern(Op::SpecConstantComposite, vector, &parts);
    module.set_decoration(constant, Decoration::BuiltIn, &[WORKGROUP_SIZE]);
    let [x, y, z] = parts.map(|part| {
        module
            .constant_bits(Id(part))
            .map_or(1, |bits| (bits as u32).max(1))
    });
    for at in 0..module.modes.len() {
        let mode = module.modes[at];
        if module.sets_workgroup_size(mode) {
            module.modes[at] = module.make(
                Op::ExecutionMode,
                &[
                    module.word(mode, 1),
                    ExecutionMode::LocalSize as u32,
                    x,
                    y,
                    z,
                ],
            );
        }
    }
    Ok(())
}
