//! Prints the pieces that ash and vulkano have in common.

use super::code::{Code, commas, quoted};
use super::common;
use super::key::Elements;
use crate::base::{Set, Stage};
use crate::emit::model::vulkan::{Requirements, VulkanModule};
use crate::emit::model::{
    BufferAttribute, Family, FamilyLayout, PerPermutation, PushRange, VertexBuffer, VertexStage,
    constant_case,
};

/// Runs `print` for each layout, in a module that has `vk` in scope.
pub fn each_layout(
    family: &Family,
    module: &VulkanModule,
    code: &mut Code,
    print: impl Fn(&FamilyLayout, &mut Code),
) {
    common::each_layout(family, &module.layouts, code, |layout, code| {
        if layout.module.is_some() {
            code.line("use super::vk;");
        }
        print(layout, code);
    });
}

/// Returns Vulkan's name for the bit of a stage, without a vendor suffix.
pub fn stage_bit(stage: Stage) -> String {
    match stage {
        Stage::RayGeneration => "RAYGEN".into(),
        _ => constant_case(stage.name()),
    }
}

pub fn stage_flags(stages: &Set<Stage>, flag: fn(Stage) -> String) -> String {
    Vec::from_iter(stages.iter().copied().map(flag)).join(" | ")
}

pub fn document_unknown_extensions(requirements: &Requirements, code: &mut Code) {
    let unknown = &requirements.unknown_spirv_extensions;
    if !unknown.is_empty() {
        let names = commas(unknown.iter().map(|it| quoted(it)));
        code.doc(format!("The application must add what {names} needs."));
    }
}

pub fn buffers_doc(VertexStage { module, .. }: &VertexStage) -> String {
    format!("The buffers of `{module}::buffers`, each at its slot.")
}

pub fn range_elements(layout: &FamilyLayout, element: fn(&PushRange) -> String) -> Elements {
    PerPermutation::by_position(layout.push_ranges.iter().map(|it| it.iter().map(element)))
}

/// `element` gets each buffer with the number of its slot.
pub fn buffer_elements(
    stage: &VertexStage,
    element: fn(usize, &VertexBuffer) -> String,
) -> Elements {
    let slots = stage.slots.iter().enumerate();
    Vec::from_iter(slots.map(|(number, slot)| slot.buffers.map(|it| element(number, it))))
}

/// `element` gets each attribute with the number of its buffer's slot.
pub fn attribute_elements(
    stage: &VertexStage,
    element: fn(usize, &BufferAttribute) -> String,
) -> Elements {
    let mut all = Vec::new();
    for (number, slot) in stage.slots.iter().enumerate() {
        for attribute in slot.attributes() {
            all.push(attribute.map(|it| element(number, it)));
        }
    }
    all
}
