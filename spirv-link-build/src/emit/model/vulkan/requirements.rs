//! Finds the features and extensions without which a Vulkan device refuses an output.

use spirv::Capability;

use super::block_layout::block_features;
use super::features::FeatureStruct::{self, Core, Extension};
use super::features::{Feature, Vendor, device_extensions, feature_for};
use crate::base::{Set, Stage};
use crate::emit::model::family::Family;
use crate::emit::options::LinkedOutput;
use crate::reflect::{Access, BindingKind};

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
        family.outputs.iter().for_each(|it| all.add(it.linked));
        all
    }

    fn add(&mut self, output: LinkedOutput<'a>) {
        let (reflection, info) = (output.reflection, output.codegen_info);
        let minor = output.target.vulkan_minor();
        for name in &info.extensions {
            match device_extensions(name, minor) {
                Some(extensions) => self.extensions.extend(extensions),
                None => drop(self.unknown_spirv_extensions.insert(name)),
            }
        }
        let feature = |&number| feature_for(Capability::from_u32(number)?, minor);
        self.features
            .extend(info.capabilities.iter().filter_map(feature));

        let mut require = |owner: FeatureStruct, name| self.features.insert(owner.feature(name));
        for name in block_features(reflection) {
            require(Core(2), name);
        }
        if info.has_size_ids && minor >= 3 {
            require(Core(3), "maintenance4");
        }
        let mut extensions = info.extensions.iter();
        if minor < 3 && extensions.any(|it| it == "SPV_KHR_terminate_invocation") {
            let owner = Extension("ShaderTerminateInvocation", Vendor::Promoted);
            require(owner, "shader_terminate_invocation");
        }
        if (reflection.entry_points.iter()).any(|it| it.stage == Stage::Task) {
            require(Extension("MeshShader", Vendor::Ext), "task_shader");
        }
        for binding in &reflection.bindings {
            if binding.kind == BindingKind::AccelerationStructure {
                let owner = Extension("AccelerationStructure", Vendor::Khr);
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

/// Returns the structs of Vulkan 1.1 to 1.3, and those that hold a feature that some family needs.
pub fn feature_structs(families: &[Family]) -> Set<FeatureStruct> {
    let features = families.iter().flat_map(|it| Requirements::of(it).features);
    features
        .map(|it| it.owner)
        .chain((1..=3).map(Core))
        .collect()
}
