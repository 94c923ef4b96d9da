//! Decides whether Vulkan can use a family.

use super::family::Family;
use super::sets::FamilyLayout;
use super::vulkan_registry::{FeatureStruct, REGISTRY};
use super::vulkan_requirements::Requirements;
use crate::base::{Set, Stage};
use crate::reflect::BindingKind;

pub struct VulkanModule<'a> {
    pub requirements: Requirements,
    pub layouts: Vec<FamilyLayout<'a>>,
}

/// The error says why Vulkan cannot use the family.
pub fn check_for_vulkan(family: &Family) -> Result<(), String> {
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
    Ok(())
}

/// The optional fields of the generated `DeviceNeeds`.
pub fn feature_structs<'a>(
    requirements: impl Iterator<Item = &'a Requirements>,
) -> Set<&'static FeatureStruct> {
    let needed = requirements.flat_map(|it| &it.features).map(|it| it.owner);
    let mut structs = Set::from_iter(needed.chain(REGISTRY.core_structs()));
    structs.remove(&REGISTRY.core_structs()[0]);
    structs
}
