//! Code for Vulkan, through ash and through vulkano.

pub(super) mod ash;
pub(super) mod ash_sets;
pub(super) mod needs;
mod tight_layouts;
pub(super) mod vulkano;

use super::code::{Code, stage_constant};
use super::family::Family;
use super::layout::{self, Api, Descriptor, PipelineLayout};
use super::options::GenerateOptions;
use super::sets::Layouts;
use crate::base::{Set, Stage};
use crate::reflect::BindingKind;

/// The layouts of each output, or what keeps Vulkan from using one.
pub(super) fn layouts<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
) -> Result<Vec<Vec<PipelineLayout<'a>>>, String> {
    for reflection in family.members.iter().map(|it| it.reflection) {
        if !reflection.has_spirv() {
            return Err("it has no SPIR-V".into());
        }
        if (reflection.entry_points.iter()).any(|entry| entry.stage == Stage::Kernel) {
            return Err("Vulkan runs no OpenCL kernel".into());
        }
        let unknown = |kind| matches!(kind, BindingKind::Tensor | BindingKind::Other);
        if let Some(odd) = reflection.bindings.iter().find(|b| unknown(b.kind)) {
            return Err(format!(
                "it has no descriptor type for `{}` from {}",
                odd.name, odd.source
            ));
        }
    }
    layout::layouts(family, options, Api::Vulkan)
}

/// Runs `write` for each layout, in a module that has the name `vk` too.
fn write_layouts(layouts: &[Layouts], code: &mut Code, write: impl Fn(&Layouts, &mut Code)) {
    for layout in layouts {
        layout.write(code, |code| {
            if !layout.path().is_empty() {
                code.line("use super::vk;");
            }
            write(layout, code);
        });
    }
}

/// Vulkan's name for the stage's bit, without a vendor.
fn stage_name(stage: Stage) -> String {
    match stage {
        Stage::RayGeneration => "RAYGEN".into(),
        _ => stage_constant(stage),
    }
}

fn stage_flags(stages: &Set<Stage>, flag: impl Fn(Stage) -> String) -> String {
    Vec::from_iter(stages.iter().map(|&stage| flag(stage))).join(" | ")
}

/// Vulkan's name for the descriptor type, without a vendor.
fn descriptor_name(entry: &Descriptor) -> String {
    let suffix = if entry.dynamic_offset { "_DYNAMIC" } else { "" };
    entry.kind.name().replace('-', "_").to_uppercase() + suffix
}
