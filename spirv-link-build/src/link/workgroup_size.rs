//! A `WorkgroupSize` constant sets the size of every entry point in its module. After linking it
//! must set only those of its own file.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::{LinkOptions, conflict, mention};
use crate::error::{Diagnostic, ErrorKind, Result};
use crate::module::{Id, Inst, Module};
use crate::target::{Target, Version};

/// The entry points whose size can be specialized. Each has a `LocalSizeId` for now, which keeps
/// its constants up to date while ids are merged.
pub(super) struct Specializable(Vec<Id>);

const WORKGROUP_SIZE: u32 = BuiltIn::WorkgroupSize as u32;

fn is_size(module: &Module, mode: Inst) -> bool {
    let kind = ExecutionMode::from_u32(module.word(mode, 2));
    matches!(kind, Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId))
}

fn sized_entries(module: &Module) -> Vec<Id> {
    let sized = module.entry_points.iter().filter(|entry| entry.stage.has_workgroups());
    let mut functions: Vec<Id> = sized.map(|entry| entry.function).collect();
    functions.sort_unstable();
    functions.dedup();
    functions
}

/// Moves each file's constant into the execution modes of that file's entry points.
pub(super) fn detach(module: &mut Module, options: &LinkOptions) -> Result<Specializable> {
    let is_constant = |inst: &&Inst| {
        matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite)
            && module.decoration_value(inst.id, Decoration::BuiltIn) == Some(WORKGROUP_SIZE)
    };
    let constants: Vec<Inst> = module.globals.iter().filter(is_constant).copied().collect();
    let entries = sized_entries(module);
    let (mut specializable, mut of_libraries) = (Vec::new(), Vec::new());
    for constant in constants {
        module.remove_decoration(constant.id, Decoration::BuiltIn);
        let parts: Vec<Id> = module.ids_from(constant, 3).collect();
        let source = module.source_of(constant.id);
        let own: Vec<Id> = entries.iter().copied().filter(|&entry| module.source_of(entry) == source).collect();
        if parts.len() != 3 {
            let message = "the WorkgroupSize constant does not have three components";
            return Err(Diagnostic::new(ErrorKind::InvalidModule, message).at(module.location(constant.id)).into());
        }
        if own.is_empty() {
            of_libraries.push(constant);
        }
        let fixed = parts.iter().map(|&part| (module.def(part).op == Op::Constant).then(|| module.word(module.def(part), 3)));
        let fixed: Option<Vec<u32>> = fixed.collect();
        for entry in own {
            module.modes = module.modes.iter().copied().filter(|&mode| module.id(mode, 1) != entry || !is_size(module, mode)).collect();
            let mode = match &fixed {
                Some(size) => module.make(Op::ExecutionMode, &[&[entry.0, ExecutionMode::LocalSize as u32], &size[..]].concat()),
                None => {
                    specializable.push(entry);
                    let head = [entry.0, ExecutionMode::LocalSizeId as u32];
                    module.make(Op::ExecutionModeId, &[head[0], head[1], parts[0].0, parts[1].0, parts[2].0])
                }
            };
            module.modes.push(mode);
        }
    }
    for constant in of_libraries {
        adopt(module, constant, &entries, options)?;
    }
    Ok(Specializable(specializable))
}

/// Library code that reads the size must see that of the entry point.
fn adopt(module: &mut Module, constant: Inst, entries: &[Id], options: &LinkOptions) -> Result<()> {
    let source = module.source_of(constant.id);
    let own = module.functions.iter().filter(|function| module.source_of(function.def.id) == source);
    let mut insts = own.flat_map(|function| &function.body).chain(module.globals.iter().filter(|inst| inst.op == Op::SpecConstantOp));
    if !insts.any(|&inst| module.operand_ids(inst).any(|id| id == constant.id)) {
        return Ok(());
    }
    let Some(&first) = entries.first() else {
        if options.create_library {
            module.set_decoration(constant.id, Decoration::BuiltIn, &[WORKGROUP_SIZE]);
        }
        return Ok(());
    };
    let size = size_of(module, first);
    if let Some(&other) = entries.iter().find(|&&entry| size.is_none() || size_of(module, entry) != size) {
        let message = format!("{} reads the workgroup size, which is not the same for all entry points", module.location(constant.id).file);
        let note = format!("the sizes of {} and {} differ, or are not given", mention(module, first), mention(module, other));
        return Err(conflict(message).note(note).help("pass the size as an argument, or link them separately").into());
    }
    let (op, size) = size.unwrap_or((Op::Nop, [0; 3]));
    let ty = module.id(constant, 1);
    let scalar = module.id(module.def(ty), 2);
    let (op, [x, y, z]) = match op {
        Op::ExecutionMode => (Op::ConstantComposite, size.map(|count| module.push_global(Op::Constant, scalar, &[count]).0)),
        _ => (Op::SpecConstantComposite, size),
    };
    let replacement = module.make(op, &[ty.0, constant.id.0, x, y, z]);
    module.globals.iter_mut().filter(|inst| inst.id == constant.id).for_each(|inst| *inst = replacement);
    module.sort_globals();
    Ok(())
}

/// The opcode and operands of an entry point's size.
fn size_of(module: &Module, entry: Id) -> Option<(Op, [u32; 3])> {
    let &mode = module.modes.iter().find(|&&mode| module.id(mode, 1) == entry && is_size(module, mode))?;
    Some((mode.op, [3, 4, 5].map(|index| module.word(mode, index))))
}

/// Gives specializable sizes their final form.
pub(super) fn settle(module: &mut Module, sizes: &Specializable, target: Target) -> Result<()> {
    let Some(&first) = sizes.0.first() else { return Ok(()) };
    let size = size_of(module, first);
    let entries = sized_entries(module);
    if let Some(&other) = entries.iter().find(|&&entry| size_of(module, entry) != size) {
        let has_mode = matches!(target, Target::Vulkan1_3 | Target::Vulkan1_4 | Target::Spirv(_));
        if has_mode && module.version >= Version::V1_2 {
            return Ok(());
        }
        let message = format!("the specializable workgroup size of {} would also apply to {}", mention(module, first), mention(module, other));
        return Err(conflict(message)
            .note("only LocalSizeId can keep them apart, which needs Vulkan 1.3 and SPIR-V 1.2")
            .help("compile for Vulkan 1.3, or link them separately")
            .into());
    }

    // With one size for all, the constant serves, and every version has it.
    let parts = size.unwrap_or((Op::Nop, [0; 3])).1;
    let vector = module.intern(Op::TypeVector, Id::NONE, &[module.type_of(Id(parts[0])).0, 3]);
    let constant = module.intern(Op::SpecConstantComposite, vector, &parts);
    module.set_decoration(constant, Decoration::BuiltIn, &[WORKGROUP_SIZE]);
    let [x, y, z] = parts.map(|part| module.constant_bits(Id(part)).map_or(1, |bits| (bits as u32).max(1)));
    for at in 0..module.modes.len() {
        let mode = module.modes[at];
        if is_size(module, mode) {
            module.modes[at] = module.make(Op::ExecutionMode, &[module.word(mode, 1), ExecutionMode::LocalSize as u32, x, y, z]);
        }
    }
    Ok(())
}
