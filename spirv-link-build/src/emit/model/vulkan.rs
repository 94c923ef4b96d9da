//! Decides whether Vulkan can use a family, and what the device must support for it.

use spirv::Capability;

use super::family::Family;
use super::interface::OutputInterface;
use super::sets::FamilyLayout;
use super::vulkan_features::FeatureStruct::{self, Core, Extension};
use super::vulkan_features::{Feature, device_extensions, feature_for};
use crate::base::{Set, Stage};
use crate::reflect::{Access, BindingKind, Shape, TypeId};

pub struct VulkanModule<'a> {
    pub requirements: Requirements<'a>,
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

#[derive(Default)]
pub struct Requirements<'a> {
    pub features: Set<Feature>,
    /// The names lack their `VK_` prefix.
    pub extensions: Set<&'a str>,
    pub unknown_spirv_extensions: Set<&'a str>,
}

impl<'a> Requirements<'a> {
    pub fn of(family: &Family<'a>) -> Self {
        let mut all = Self::default();
        family.outputs.iter().for_each(|it| all.add(it));
        all
    }

    fn add(&mut self, output: &OutputInterface<'a>) {
        let (reflection, info) = (output.reflection, output.linked.codegen_info);
        let minor = output.linked.target.vulkan_minor();
        for name in &info.extensions {
            match device_extensions(name, minor) {
                Some(extensions) => self.extensions.extend(extensions),
                None => drop(self.unknown_spirv_extensions.insert(name)),
            }
        }
        let feature = |&number| feature_for(Capability::from_u32(number)?, minor);
        let features = info.capabilities.iter().filter_map(feature);
        self.features.extend(features);

        let mut require = |owner: FeatureStruct, name| self.features.insert(owner.feature(name));
        let layout = |ty: TypeId| output.type_layouts[ty.0];
        let buffers = reflection.bindings.iter().filter_map(|it| it.ty);
        let push_blocks = reflection.push_constants.iter().map(|it| it.ty);
        let pointees = reflection.types.iter().filter_map(|it| match it.shape {
            Shape::Pointer { pointee } => pointee,
            _ => None,
        });
        let mut blocks = buffers.chain(push_blocks).chain(pointees);
        if blocks.any(|it| layout(it).breaks_std430) {
            require(Core(2), "scalar_block_layout");
        }
        if info.has_size_ids && minor >= 3 {
            require(Core(3), "maintenance4");
        }
        let mut extensions = info.extensions.iter();
        if minor < 3 && extensions.any(|it| it == "SPV_KHR_terminate_invocation") {
            let owner = Extension("ShaderTerminateInvocation", "");
            require(owner, "shader_terminate_invocation");
        }
        if (reflection.entry_points.iter()).any(|it| it.stage == Stage::Task) {
            require(Extension("MeshShader", "EXT"), "task_shader");
        }
        for binding in &reflection.bindings {
            let breaks_std140 = binding.ty.is_some_and(|it| layout(it).breaks_std140);
            if binding.kind == BindingKind::UniformBuffer && breaks_std140 {
                require(Core(2), "uniform_buffer_standard_layout");
            }
            if binding.kind == BindingKind::AccelerationStructure {
                let owner = Extension("AccelerationStructure", "KHR");
                require(owner, "acceleration_structure");
            }
            if matches!(binding.access, Access::Write | Access::ReadWrite) {
                for name in binding.stages.iter().filter_map(feature_for_writing) {
                    require(Core(0), name);
                }
            }
        }
    }
}

fn feature_for_writing(stage: &Stage) -> Option<&'static str> {
    use Stage::*;
    match stage {
        Fragment => Some("fragment_stores_and_atomics"),
        Vertex | TessellationControl | TessellationEvaluation | Geometry => {
            Some("vertex_pipeline_stores_and_atomics")
        }
        _ => None,
    }
}

pub fn feature_structs(families: &[Family]) -> Set<FeatureStruct> {
    let features = families.iter().flat_map(|it| Requirements::of(it).features);
    Set::from_iter(features.map(|it| it.owner).chain((1..=3).map(Core)))
}
