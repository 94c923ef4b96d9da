//! The one addressing model and the one memory model of the linked module.

use spirv::{AddressingModel, Decoration, MemoryModel, Op, StorageClass};

use super::conflict;
use crate::base::{Diagnostic, Result, Stage};
use crate::module::{Id, InputFile, Module, grammar};

const LOGICAL: u32 = AddressingModel::Logical as u32;
const BUFFER_ADDRESSES: u32 = AddressingModel::PhysicalStorageBuffer64 as u32;
const GLSL: u32 = MemoryModel::GLSL450 as u32;
const VULKAN: u32 = MemoryModel::Vulkan as u32;

pub(super) fn merge(module: &mut Module) -> Result<()> {
    let (mut widest, mut strictest) = (&module.files[0], &module.files[0]);
    for file in &module.files {
        match (widest.addressing, file.addressing) {
            (LOGICAL, BUFFER_ADDRESSES) => widest = file,
            (BUFFER_ADDRESSES, LOGICAL) => {}
            (a, b) if a == b => {}
            (a, b) => {
                let models = [a, b].map(AddressingModel::from_u32);
                return Err(differ("addressing", [widest, file], models).into());
            }
        }
        match (strictest.memory, file.memory) {
            (GLSL, VULKAN) => strictest = file,
            (VULKAN, GLSL) => {}
            (a, b) if a == b => {}
            _ => return Err(memory_differs([strictest, file]).into()),
        }
    }
    if module
        .files
        .iter()
        .any(|file| file.memory != strictest.memory)
        && let Some((id, what)) = model_dependent(module)
        && let Some(file) = module.input_of(id)
    {
        let error = memory_differs([strictest, file]).label(module.label(id, ""));
        return Err(error
            .note(format!(
                "`{}` {what}, which the two models spell differently",
                module.display_name(id)
            ))
            .into());
    }
    (module.addressing, module.memory) = (widest.addressing, strictest.memory);
    Ok(())
}

fn differ(
    what: &str,
    [a, b]: [&InputFile; 2],
    models: [Option<impl std::fmt::Debug>; 2],
) -> Diagnostic {
    let [of_a, of_b] = models.map(|model| model.map_or("unknown".into(), |it| format!("{it:?}")));
    conflict(format!(
        "the {what} model of {} is {of_a}, but that of {} is {of_b}",
        a.name, b.name
    ))
}

fn memory_differs(files: [&InputFile; 2]) -> Diagnostic {
    differ(
        "memory",
        files,
        files.map(|it| MemoryModel::from_u32(it.memory)),
    )
    .help("compile both for one model; in GLSL, `#pragma use_vulkan_memory_model` chooses Vulkan's")
}

/// Finds something in a GLSL450 file through which invocations communicate. Only such things mean
/// something else in Vulkan's model.
fn model_dependent(module: &Module) -> Option<(Id, &'static str)> {
    let is_old = |id| module.input_of(id).is_some_and(|file| file.memory == GLSL);
    let is_coherent = |id| {
        module
            .decorations(id)
            .any(|it| it.is(Decoration::Coherent) || it.is(Decoration::Volatile))
    };
    let has_patches = module
        .entry_points
        .iter()
        .any(|it| it.stage == Stage::TessellationControl);
    for id in module
        .globals
        .iter()
        .map(|it| it.id)
        .filter(|&id| is_old(id))
    {
        match module.storage_class(id) {
            Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => {
                return Some((id, "is shared"));
            }
            Some(StorageClass::Output) if has_patches => return Some((id, "is shared")),
            _ if is_coherent(id) => return Some((id, "is coherent or volatile")),
            _ => {}
        }
    }
    let synchronises = |op| {
        matches!(
            op,
            Op::ControlBarrier | Op::MemoryBarrier | Op::BeginInvocationInterlockEXT
        ) || grammar::is_atomic(op)
    };
    let mut old = module.functions.iter().filter(|it| is_old(it.def.id));
    let found = old.find(|it| {
        it.body
            .iter()
            .any(|inst| synchronises(inst.op) || is_coherent(inst.id))
    });
    let what = "has a barrier, an atomic operation or a coherent access";
    found.map(|it| (it.def.id, what))
}
