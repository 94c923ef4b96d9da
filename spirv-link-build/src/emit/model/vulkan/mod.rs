//! Decides what the modules `ash` and `vulkano` of a family hold.

mod block_layout;
mod features;
mod requirements;

pub use features::{FeatureStruct, Vendor};
pub use requirements::{Requirements, feature_structs};

use super::descriptor::{Api, OutputLayouts};
use super::family::Family;
use super::layout;
use super::sets::FamilyLayout;
use crate::base::Stage;
use crate::emit::options::GenerateOptions;
use crate::reflect::BindingKind;

pub struct VulkanModule<'a> {
    pub requirements: Requirements<'a>,
    pub layouts: Vec<FamilyLayout<'a>>,
}

impl<'a> VulkanModule<'a> {
    pub fn new(family: &Family<'a>, layouts: OutputLayouts<'a>) -> Self {
        Self {
            requirements: Requirements::of(family),
            layouts: FamilyLayout::merge(family, layouts),
        }
    }
}

/// The error says why Vulkan cannot use the family.
pub fn layouts<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
) -> Result<OutputLayouts<'a>, String> {
    for reflection in family.reflections() {
        if !reflection.has_spirv() {
            return Err("it has no SPIR-V".into());
        }
        if family.entries.iter().any(|it| it.stage == Stage::Kernel) {
            return Err("Vulkan runs no OpenCL kernel".into());
        }
        let is_unknown = |kind| matches!(kind, BindingKind::Tensor | BindingKind::Other);
        if let Some(odd) = reflection.bindings.iter().find(|it| is_unknown(it.kind)) {
            let resource = format!("`{}` from {}", odd.name, odd.source);
            return Err(format!("it has no descriptor type for {resource}"));
        }
    }
    layout::layouts(family, options, Api::Vulkan)
}
