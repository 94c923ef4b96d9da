//! Decides whether Vulkan can use a family, and what the device must support for it.

use spirv::Capability;

use super::family::Family;
use super::sets::FamilyLayout;
use super::vulkan_features::FeatureStruct::{self, Core, Extension};
use super::vulkan_features::{Feature, device_extensions, feature_for};
use crate::base::{Set, Stage};
use crate::emit::options::LinkedOutput;
use crate::reflect::{Access, BindingKind, Reflection, Shape, stored_vectors};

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
        let features = info.capabilities.iter().filter_map(feature);
        self.features.extend(features);

        let mut require = |owner: FeatureStruct, name| self.features.insert(owner.feature(name));
        for name in block_features(reflection) {
            require(Core(2), name);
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

/// Returns the structs of Vulkan 1.1 to 1.3, and those that hold a feature that some family needs.
pub fn feature_structs(families: &[Family]) -> Set<FeatureStruct> {
    let features = families.iter().flat_map(|it| Requirements::of(it).features);
    Set::from_iter(features.map(|it| it.owner).chain((1..=3).map(Core)))
}

#[derive(Clone, Copy, Default)]
struct Packing {
    align: u64,
    /// The type breaks the rules of std430, even as Vulkan 1.1 relaxes them.
    breaks_std430: bool,
    /// The type holds an array, matrix or struct that is not aligned to 16 bytes.
    breaks_std140: bool,
}

impl Packing {
    fn place(&mut self, align: u64, offset: u64) {
        self.breaks_std430 |= !offset.is_multiple_of(align);
        self.breaks_std140 |= !offset.is_multiple_of(16);
    }
}

fn block_features(reflection: &Reflection) -> impl Iterator<Item = &'static str> {
    let mut types: Vec<Packing> = Vec::new();
    for ty in &reflection.types {
        let mut own = Packing::default();
        match ty.shape {
            Shape::Vector { scalar, components } => own.align = scalar.vector_alignment(components),
            Shape::Matrix {
                scalar,
                columns,
                rows,
                stride,
                row_major,
            } => {
                own.align = scalar.vector_alignment(stored_vectors(columns, rows, row_major).1);
                own.place(own.align, stride);
            }
            Shape::Array {
                element, stride, ..
            } => {
                own = types[element.0];
                own.place(own.align, stride);
            }
            Shape::Struct { ref members, .. } => {
                own.align = 1;
                for member in members {
                    let (inner, ty) = (types[member.ty.0], &reflection[member.ty]);
                    own.align = own.align.max(inner.align);
                    own.breaks_std430 |= inner.breaks_std430;
                    own.breaks_std140 |= inner.breaks_std140;
                    match ty.shape {
                        Shape::Vector { .. } => {
                            own.breaks_std430 |= member.offset % 16 + ty.size.min(16) > 16
                        }
                        Shape::Scalar { .. } | Shape::Pointer { .. } => {}
                        _ => own.place(inner.align, member.offset),
                    }
                }
            }
            _ => own.align = ty.size.max(1),
        }
        types.push(own);
    }
    let buffers = reflection.bindings.iter().filter_map(|it| it.ty);
    let blocks = buffers.chain(reflection.push_constants.iter().map(|it| it.ty));
    let pointees = reflection.types.iter().filter_map(|it| match it.shape {
        Shape::Pointer { pointee } => pointee,
        _ => None,
    });
    let needs_scalar = blocks.chain(pointees).any(|it| types[it.0].breaks_std430);
    let needs_std430 = reflection.bindings.iter().any(|it| {
        it.kind == BindingKind::UniformBuffer && it.ty.is_some_and(|ty| types[ty.0].breaks_std140)
    });
    let scalar = needs_scalar.then_some("scalar_block_layout");
    let std430 = needs_std430.then_some("uniform_buffer_standard_layout");
    scalar.into_iter().chain(std430)
}
