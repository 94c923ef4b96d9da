//! Works out the features and extensions that a Vulkan device must be opened with for a family.

use spirv::Capability;

use super::descriptor::Descriptor;
use super::family::Family;
use super::interface::OutputInterface;
use super::sets::FamilyLayout;
use super::vulkan_registry::{Alternative, Feature, REGISTRY};
use crate::base::{Set, Stage, Target};
use crate::reflect::{Access, BindingKind, CodegenInfo, Shape, TypeId};

#[derive(Default)]
pub struct Requirements {
    /// The minor version of the family's Vulkan.
    minor: u8,
    pub features: Set<Feature>,
    /// The names lack their `VK_` prefix.
    pub extensions: Set<&'static str>,
    /// The capabilities and extensions of SPIR-V that the registry does not know.
    pub unknown: Set<String>,
}

impl Requirements {
    pub fn of(family: &Family, layouts: &[FamilyLayout]) -> Self {
        let mut all = Self {
            minor: family.target().vulkan_minor(),
            ..Self::default()
        };
        if family.target() == Target::Vulkan1_1Spirv1_4 {
            all.add_extension("KHR_spirv_1_4");
        }
        for output in &family.outputs {
            all.add_code(output.linked.codegen_info);
            all.add_blocks(output);
        }
        let bindings = layouts
            .iter()
            .flat_map(|it| &it.sets)
            .flat_map(|it| &it.bindings);
        for descriptor in bindings.flat_map(|it| it.descriptors.present()) {
            all.add_descriptor(descriptor);
        }
        all
    }

    /// A capability that several features allow comes last, when the code has told which one it uses.
    fn add_code(&mut self, info: &CodegenInfo) {
        for name in &info.extensions {
            match REGISTRY.for_spirv_extension(name) {
                Some(alternatives) => self.add_one_of(&alternatives),
                None => drop(self.unknown.insert(name.clone())),
            }
        }
        info.device_features
            .iter()
            .for_each(|it| self.add_named(it));
        for &number in &info.capabilities {
            match (
                REGISTRY.for_capability(number),
                Capability::from_u32(number),
            ) {
                (Some(alternatives), _) => self.add_one_of(&alternatives),
                (None, Some(known)) => drop(self.unknown.insert(format!("{known:?}"))),
                (None, None) => drop(self.unknown.insert(format!("capability {number}"))),
            }
        }
    }

    fn add_blocks(&mut self, output: &OutputInterface) {
        let reflection = output.reflection;
        let layout = |ty: TypeId| output.type_layouts[ty.0];
        let buffers = reflection.bindings.iter().filter_map(|it| it.ty);
        let others = reflection
            .push_constants
            .iter()
            .chain(&reflection.shader_records);
        let pointees = reflection.types.iter().filter_map(|it| match it.shape {
            Shape::Pointer { pointee } => pointee,
            _ => None,
        });
        let mut blocks = buffers.chain(others.map(|it| it.ty)).chain(pointees);
        if blocks.any(|it| layout(it).breaks_std430) {
            self.add_named("scalar_block_layout");
        }
        for binding in &reflection.bindings {
            let breaks_std140 = binding.ty.is_some_and(|it| layout(it).breaks_std140);
            if binding.kind == BindingKind::UniformBuffer && breaks_std140 {
                self.add_named("uniform_buffer_standard_layout");
            }
            if matches!(binding.access, Access::Write | Access::ReadWrite) {
                let names = binding.stages.iter().filter_map(feature_for_writing);
                names.for_each(|it| self.add_named(it));
            }
        }
    }

    fn add_descriptor(&mut self, descriptor: &Descriptor) {
        let flags = descriptor.flags;
        let rules = [
            (flags.partially_bound, "descriptor_binding_partially_bound"),
            (
                flags.update_unused_while_pending,
                "descriptor_binding_update_unused_while_pending",
            ),
            (
                flags.variable_count,
                "descriptor_binding_variable_descriptor_count",
            ),
            (descriptor.is_mutable(), "mutable_descriptor_type"),
            (
                descriptor.kind == BindingKind::AccelerationStructure,
                "acceleration_structure",
            ),
        ];
        rules
            .iter()
            .filter(|it| it.0)
            .for_each(|it| self.add_named(it.1));
        for kind in descriptor.kinds().filter(|_| flags.update_after_bind) {
            let kind = match kind.takes_part_in_sampling() {
                true => "sampled_image".into(),
                false => kind.name().replace('-', "_"),
            };
            self.add_named(&format!("descriptor_binding_{kind}_update_after_bind"));
        }
        if flags.push {
            self.add_extension("KHR_push_descriptor");
        }
    }

    /// Takes an alternative that is met already, or else one whose extension is there, or else the first.
    fn add_one_of(&mut self, alternatives: &[Alternative]) {
        let is_met = |it: &Alternative| match *it {
            Alternative::Version(minor) => minor <= self.minor,
            Alternative::Extension(name) => self.extensions.contains(name),
            Alternative::Feature(feature, _) => self.features.contains(&self.in_core(feature)),
        };
        if alternatives.iter().any(is_met) {
            return;
        }
        let mut usable = alternatives
            .iter()
            .filter(|it| !matches!(it, Alternative::Version(_)));
        let has_extension = |it: &&Alternative| matches!(it, Alternative::Feature(_, Some(name)) if self.extensions.contains(name));
        match usable.clone().find(has_extension).or(usable.next()) {
            Some(&Alternative::Feature(feature, extension)) => self.add_feature(feature, extension),
            Some(&Alternative::Extension(name)) => {
                // The registry names the version too, wherever that makes the extension needless.
                self.extensions.insert(name);
                self.add_dependencies(name);
                // Vulkan 1.0 has the extension for draw parameters, but only 1.1 has its struct.
                let only = REGISTRY
                    .only_feature(name)
                    .filter(|it| it.owner.field != "shader_draw_parameters");
                self.features.extend(only.map(|it| self.in_core(it)));
            }
            _ => {}
        }
    }

    /// A name that the registry lacks is of code that no device runs, and is left to the validator.
    fn add_named(&mut self, name: &str) {
        if let Some(feature) = REGISTRY.feature(name) {
            self.add_feature(feature, feature.owner.extension);
        }
    }

    fn add_feature(&mut self, feature: Feature, extension: Option<&'static str>) {
        self.features.insert(self.in_core(feature));
        extension.into_iter().for_each(|it| self.add_extension(it));
    }

    /// The structs that hold all features of one version came with Vulkan 1.2.
    fn in_core(&self, feature: Feature) -> Feature {
        let is_usable = feature
            .owner
            .core_minor()
            .is_some_and(|it| it.max(2) <= self.minor);
        let core = feature.owner.core_struct().filter(|_| is_usable);
        core.and_then(|it| it.feature(feature.name))
            .unwrap_or(feature)
    }

    fn add_extension(&mut self, name: &'static str) {
        let is_core = REGISTRY.extensions[name]
            .core_minor
            .is_some_and(|it| it <= self.minor);
        if !is_core && self.extensions.insert(name) {
            self.add_dependencies(name);
        }
    }

    fn add_dependencies(&mut self, name: &str) {
        for dependency in &REGISTRY.extensions[name].dependencies {
            self.add_extension(dependency);
        }
    }
}

/// Names the features and extensions that a module's code needs of a device.
#[cfg(feature = "watch")]
pub fn needs_device_support(info: &CodegenInfo, target: Target) -> Set<String> {
    let mut needs = Requirements {
        minor: target.vulkan_minor(),
        ..Requirements::default()
    };
    needs.add_code(info);
    let features = needs.features.iter().map(|it| it.name.into());
    features
        .chain(needs.extensions.iter().map(|it| format!("VK_{it}")))
        .chain(needs.unknown)
        .collect()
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
