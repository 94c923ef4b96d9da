//! A `WorkgroupSize` constant sets the size of every entry point in its module. After linking it
//! must set only those of its own file.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::conflict;
use crate::analysis::{Defaults, Uses, WorkgroupSize};
use crate::base::{ErrorKind, LinkOptions, Map, Result, Set, Sort, Target, Version};
use crate::module::{Id, Inst, Module};
use crate::rewrite::Editor;

/// The entry points whose size can be specialized. Each has a `LocalSizeId` for now, which keeps
/// its constants up to date while ids are merged.
pub(crate) struct Specializable(Vec<Id>);

fn sized_entries(module: &Module) -> Vec<Id> {
    let sized = module
        .entry_points
        .iter()
        .filter(|entry| entry.stage.has_workgroups());
    let mut functions: Vec<Id> = sized.map(|entry| entry.function).collect();
    functions.order();
    functions.dedup();
    functions
}

/// The entry points whose size the driver takes from the tile. They may state none.
fn tiled_entries(module: &Module) -> Vec<Id> {
    let is_tiled = |it: &(_, _)| it.1 == ExecutionMode::TileShadingRateQCOM;
    Vec::from_iter(module.execution_modes().filter(is_tiled).map(|it| it.0))
}

fn size_constants(module: &Module) -> Result<Vec<Inst>> {
    let check = |constant: Inst| {
        let ((scalar, count), parts) = (
            module.components(module.type_of(constant.id)),
            module.operands(constant),
        );
        if count > 1
            && module.is_signed(scalar).is_some()
            && parts.map(|it| module.type_of(it)).eq([scalar; 3])
        {
            return Ok(constant);
        }
        let message = "the WorkgroupSize constant is not a vector of three integers";
        Err(module
            .fault(ErrorKind::InvalidModule, constant.id, message)
            .into())
    };
    module.workgroup_constants().map(check).collect()
}

/// Moves each file's constant into the execution modes of that file's entry points. A library has
/// no entry points, so it keeps its constant.
pub(crate) fn detach_workgroup_sizes(module: &mut Module) -> Result<Specializable> {
    let constants = size_constants(module)?.into_iter();
    let constants: Map<_, _> = constants.map(|it| (module.file_of(it.id), it)).collect();
    let (mut specializable, mut sizes, tiled) = (Vec::new(), Vec::new(), tiled_entries(module));
    for entry in sized_entries(module) {
        let Some(&constant) = constants.get(&module.file_of(entry)) else {
            continue;
        };
        module.remove_decoration(constant.id, Decoration::BuiltIn);
        if tiled.contains(&entry) {
            continue;
        }
        let parts = module.operands(constant).leading();
        if parts.iter().all(|&it| module.def(it).op == Op::Constant) {
            let counts = parts.map(|it| module.constant_bits(it).unwrap_or(0) as u32);
            sizes.push((entry, WorkgroupSize::Literals(counts)));
        } else {
            specializable.push(entry);
            sizes.push((entry, WorkgroupSize::Constants(parts)));
        }
    }
    Editor::new(module).set_workgroup_sizes(&sizes)?;
    Ok(Specializable(specializable))
}

/// Gives the constants of libraries, and specializable sizes, their final form.
pub(crate) fn settle_workgroup_sizes(
    module: &mut Module,
    sizes: &Specializable,
    options: &LinkOptions,
) -> Result<()> {
    for constant in size_constants(module)? {
        use_callers_size(module, constant, options)?;
    }
    keep_specializable(module, sizes, options.target)
}

/// The functions and globals that use `constant`.
fn readers(module: &Module, constant: Id) -> Set<Id> {
    let reads =
        |&inst: &Inst| !inst.is_extended() && module.used_ids(inst).any(|id| id == constant);
    let functions = module
        .functions
        .iter()
        .filter(|it| it.body.iter().any(reads));
    let globals = module.globals.iter().copied().filter(reads);
    functions
        .map(|it| it.def)
        .chain(globals)
        .map(|def| def.id)
        .collect()
}

/// Library code that reads the size must see that of the entry points that reach it.
fn use_callers_size(module: &mut Module, constant: Inst, options: &LinkOptions) -> Result<()> {
    let (readers, mut entries) = (readers(module, constant.id), sized_entries(module));
    if options.create_library && entries.is_empty() && !readers.is_empty() {
        return Ok(());
    }
    module.remove_decoration(constant.id, Decoration::BuiltIn);
    if readers.is_empty() {
        return Ok(());
    }
    if !options.create_library {
        let reaches = Uses::new(module).reach_each(entries).into_iter();
        let reading = reaches.filter(|reach| reach.ids.iter().any(|id| readers.contains(id)));
        entries = reading.map(|reach| reach.ids[0]).collect();
    }
    let Some(&first) = entries.first() else {
        return Ok(());
    };
    let sizes = Map::from_iter(module.workgroup_modes());
    let other = entries.iter().find(|it| sizes.get(it) != sizes.get(&first));
    if let (Some(&size), None) = (sizes.get(&first), other) {
        return redefine(module, constant, size);
    }
    let file = module.location(constant.id).file;
    let message =
        format!("{file} reads the workgroup size, which is not the same for all entry points");
    let [a, b] = [first, *other.unwrap_or(&first)].map(|id| module.mention(id));
    let error =
        conflict(message).note(format!("the sizes of {a} and {b} differ, or are not given"));
    Err(error
        .help("pass the size as an argument, or link them separately")
        .into())
}

fn redefine(module: &mut Module, constant: Inst, size: WorkgroupSize) -> Result<()> {
    let mut editor = Editor::new(module);
    let (scalar, _) = editor.components(editor.type_of(constant.id));
    let (op, parts) = match size {
        WorkgroupSize::Literals(counts) => (
            Op::ConstantComposite,
            counts.map(|count| editor.scalar(scalar, count.into())),
        ),
        WorkgroupSize::Constants(parts) => (Op::SpecConstantComposite, parts),
    };
    let replacement = editor.remake(constant, op, &parts.map(|id| id.0))?;
    let globals = module.globals.iter_mut();
    globals
        .filter(|it| it.id == constant.id)
        .for_each(|it| *it = replacement);
    module.sort_globals();
    Ok(())
}

fn keep_specializable(
    module: &mut Module,
    specializable: &Specializable,
    target: Target,
) -> Result<()> {
    let Some(&first) = specializable.0.first() else {
        return Ok(());
    };
    let sizes = Map::from_iter(module.workgroup_modes());
    let Some(&WorkgroupSize::Constants(parts)) = sizes.get(&first) else {
        return Ok(());
    };
    if let Some(other) = sized_entries(module)
        .into_iter()
        .find(|entry| sizes.get(entry) != sizes.get(&first))
    {
        // For wgpu, lowering replaces the mode.
        let has_mode = matches!(
            target,
            Target::Vulkan1_3 | Target::Vulkan1_4 | Target::Spirv(_) | Target::Wgpu
        );
        if has_mode && module.version >= Version::V1_2 {
            return Ok(());
        }
        let [a, b] = [first, other].map(|id| module.mention(id));
        let message = format!("the specializable workgroup size of {a} would also apply to {b}");
        return Err(module
            .clash(ErrorKind::Link, [first, other], message)
            .note("only LocalSizeId can keep them apart, which needs Vulkan 1.3 and SPIR-V 1.2")
            .help("compile for Vulkan 1.3, or link them separately")
            .into());
    }

    // All have one size, so the `WorkgroupSize` constant will do, which every version has.
    let mut editor = Editor::new(module);
    let vector = editor.vector_of(editor.type_of(parts[0]), 3);
    let constant = editor.constant(Op::SpecConstantComposite, vector, &parts.map(|id| id.0));
    editor.module.set_decoration(
        constant,
        Decoration::BuiltIn,
        &[BuiltIn::WorkgroupSize as u32],
    );
    let defaults = Defaults::new(&editor);
    let counts = parts.map(|it| defaults.bits(it).map_or(1, |bits| (bits as u32).max(1)));
    for at in 0..editor.modes.len() {
        let mode = editor.modes[at];
        if editor.workgroup_size(mode).is_some() {
            editor.module.modes[at] =
                editor.size_mode(editor.mode_owner(mode), WorkgroupSize::Literals(counts))?;
        }
    }
    Ok(())
}
