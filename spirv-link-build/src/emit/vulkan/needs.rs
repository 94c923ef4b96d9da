//! The features and extensions without which a Vulkan device refuses an output.

use spirv::Capability;

use super::tight_layouts;
use crate::base::{Set, Stage};
use crate::emit::code::quoted;
use crate::emit::family::Family;
use crate::emit::interface::OutputInterface;
use crate::emit::names::{Case, Namer};
use crate::reflect::{Access, BindingKind};

/// The struct that a feature is a member of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::emit) enum Holder {
    /// With its minor version.
    Vulkan1(u8),
    /// What stands between `PhysicalDevice` and `Features` in its name, and after.
    Extension(&'static str, &'static str),
}

impl Holder {
    /// In `DeviceNeeds`; `None` for Vulkan 1.0's.
    pub(super) fn field(self) -> Option<String> {
        match self {
            Self::Vulkan1(0) => None,
            Self::Vulkan1(minor) => Some(format!("vulkan1{minor}")),
            Self::Extension(name, _) => Some(Namer::new(Case::Snake).one(name)),
        }
    }

    pub(super) fn vulkan_name(self) -> String {
        match self {
            Self::Vulkan1(minor) => format!("PhysicalDeviceVulkan1{minor}Features"),
            Self::Extension(name, vendor) => format!("PhysicalDevice{name}Features{vendor}"),
        }
    }
}

#[derive(Default)]
pub(in crate::emit) struct Needs {
    pub(super) features: Set<(Holder, &'static str)>,
    /// Without `VK_`.
    pub(super) extensions: Set<&'static str>,
    /// The SPIR-V extensions that are not listed here.
    unknown: Set<String>,
}

/// SPIR-V's name without `SPV_`, the minor version of the Vulkan that includes it, and Vulkan's
/// extensions for it.
const EXTENSIONS: &[(&str, u8, &[&str])] = {
    const NEVER: u8 = u8::MAX;
    &[
        ("KHR_16bit_storage", 1, &["KHR_16bit_storage"]),
        ("KHR_device_group", 1, &["KHR_device_group"]),
        ("KHR_multiview", 1, &["KHR_multiview"]),
        (
            "KHR_shader_draw_parameters",
            1,
            &["KHR_shader_draw_parameters"],
        ),
        (
            "KHR_storage_buffer_storage_class",
            1,
            &["KHR_storage_buffer_storage_class"],
        ),
        ("KHR_variable_pointers", 1, &["KHR_variable_pointers"]),
        ("EXT_descriptor_indexing", 2, &["EXT_descriptor_indexing"]),
        ("KHR_8bit_storage", 2, &["KHR_8bit_storage"]),
        ("KHR_float_controls", 2, &["KHR_shader_float_controls"]),
        (
            "KHR_physical_storage_buffer",
            2,
            &["KHR_buffer_device_address"],
        ),
        ("KHR_vulkan_memory_model", 2, &["KHR_vulkan_memory_model"]),
        (
            "EXT_demote_to_helper_invocation",
            3,
            &["EXT_shader_demote_to_helper_invocation"],
        ),
        (
            "KHR_integer_dot_product",
            3,
            &["KHR_shader_integer_dot_product"],
        ),
        (
            "KHR_non_semantic_info",
            3,
            &["KHR_shader_non_semantic_info"],
        ),
        (
            "KHR_terminate_invocation",
            3,
            &["KHR_shader_terminate_invocation"],
        ),
        (
            "EXT_fragment_fully_covered",
            NEVER,
            &["EXT_conservative_rasterization"],
        ),
        (
            "EXT_fragment_shader_interlock",
            NEVER,
            &["EXT_fragment_shader_interlock"],
        ),
        ("EXT_mesh_shader", NEVER, &["EXT_mesh_shader"]),
        (
            "EXT_shader_atomic_float_add",
            NEVER,
            &["EXT_shader_atomic_float"],
        ),
        (
            "EXT_shader_image_int64",
            NEVER,
            &["EXT_shader_image_atomic_int64"],
        ),
        (
            "EXT_shader_stencil_export",
            NEVER,
            &["EXT_shader_stencil_export"],
        ),
        (
            "EXT_shader_viewport_index_layer",
            NEVER,
            &["EXT_shader_viewport_index_layer"],
        ),
        ("GOOGLE_decorate_string", NEVER, &["GOOGLE_decorate_string"]),
        (
            "GOOGLE_hlsl_functionality1",
            NEVER,
            &["GOOGLE_hlsl_functionality1"],
        ),
        ("GOOGLE_user_type", NEVER, &["GOOGLE_user_type"]),
        ("KHR_cooperative_matrix", NEVER, &["KHR_cooperative_matrix"]),
        (
            "KHR_fragment_shader_barycentric",
            NEVER,
            &["KHR_fragment_shader_barycentric"],
        ),
        (
            "KHR_fragment_shading_rate",
            NEVER,
            &["KHR_fragment_shading_rate"],
        ),
        (
            "KHR_post_depth_coverage",
            NEVER,
            &["EXT_post_depth_coverage"],
        ),
        (
            "KHR_ray_query",
            NEVER,
            &[
                "KHR_ray_query",
                "KHR_acceleration_structure",
                "KHR_deferred_host_operations",
            ],
        ),
        (
            "KHR_ray_tracing",
            NEVER,
            &[
                "KHR_ray_tracing_pipeline",
                "KHR_acceleration_structure",
                "KHR_deferred_host_operations",
            ],
        ),
        (
            "KHR_ray_tracing_position_fetch",
            NEVER,
            &["KHR_ray_tracing_position_fetch"],
        ),
        ("KHR_shader_ballot", NEVER, &["EXT_shader_subgroup_ballot"]),
        ("KHR_subgroup_vote", NEVER, &["EXT_shader_subgroup_vote"]),
    ]
};

/// The feature that grants a capability. `minor` is the version of Vulkan.
fn feature(capability: Capability, minor: u8) -> Option<(Holder, &'static str)> {
    use Capability::*;
    use Holder::{Extension, Vulkan1};
    let since_13 = |name| {
        if minor < 3 {
            Extension(name, "")
        } else {
            Vulkan1(3)
        }
    };
    Some(match capability {
        Geometry => (Vulkan1(0), "geometry_shader"),
        Tessellation => (Vulkan1(0), "tessellation_shader"),
        TessellationPointSize | GeometryPointSize => {
            (Vulkan1(0), "shader_tessellation_and_geometry_point_size")
        }
        Float64 => (Vulkan1(0), "shader_float64"),
        Int64 => (Vulkan1(0), "shader_int64"),
        Int16 => (Vulkan1(0), "shader_int16"),
        ImageGatherExtended => (Vulkan1(0), "shader_image_gather_extended"),
        StorageImageMultisample | ImageMSArray => (Vulkan1(0), "shader_storage_image_multisample"),
        UniformBufferArrayDynamicIndexing => {
            (Vulkan1(0), "shader_uniform_buffer_array_dynamic_indexing")
        }
        SampledImageArrayDynamicIndexing => {
            (Vulkan1(0), "shader_sampled_image_array_dynamic_indexing")
        }
        StorageBufferArrayDynamicIndexing => {
            (Vulkan1(0), "shader_storage_buffer_array_dynamic_indexing")
        }
        StorageImageArrayDynamicIndexing => {
            (Vulkan1(0), "shader_storage_image_array_dynamic_indexing")
        }
        ClipDistance => (Vulkan1(0), "shader_clip_distance"),
        CullDistance => (Vulkan1(0), "shader_cull_distance"),
        ImageCubeArray | SampledCubeArray => (Vulkan1(0), "image_cube_array"),
        SampleRateShading | InterpolationFunction => (Vulkan1(0), "sample_rate_shading"),
        SparseResidency => (Vulkan1(0), "shader_resource_residency"),
        MinLod => (Vulkan1(0), "shader_resource_min_lod"),
        StorageImageReadWithoutFormat if minor < 3 => {
            (Vulkan1(0), "shader_storage_image_read_without_format")
        }
        StorageImageWriteWithoutFormat if minor < 3 => {
            (Vulkan1(0), "shader_storage_image_write_without_format")
        }
        MultiViewport => (Vulkan1(0), "multi_viewport"),
        DrawParameters => (Vulkan1(1), "shader_draw_parameters"),
        MultiView => (Vulkan1(1), "multiview"),
        VariablePointersStorageBuffer => (Vulkan1(1), "variable_pointers_storage_buffer"),
        VariablePointers => (Vulkan1(1), "variable_pointers"),
        StorageBuffer16BitAccess => (Vulkan1(1), "storage_buffer16_bit_access"),
        UniformAndStorageBuffer16BitAccess => {
            (Vulkan1(1), "uniform_and_storage_buffer16_bit_access")
        }
        StoragePushConstant16 => (Vulkan1(1), "storage_push_constant16"),
        StorageInputOutput16 => (Vulkan1(1), "storage_input_output16"),
        Int64Atomics => (Vulkan1(2), "shader_buffer_int64_atomics"),
        Float16 => (Vulkan1(2), "shader_float16"),
        Int8 => (Vulkan1(2), "shader_int8"),
        StorageBuffer8BitAccess => (Vulkan1(2), "storage_buffer8_bit_access"),
        UniformAndStorageBuffer8BitAccess => (Vulkan1(2), "uniform_and_storage_buffer8_bit_access"),
        StoragePushConstant8 => (Vulkan1(2), "storage_push_constant8"),
        ShaderViewportIndex => (Vulkan1(2), "shader_output_viewport_index"),
        ShaderLayer => (Vulkan1(2), "shader_output_layer"),
        RuntimeDescriptorArray => (Vulkan1(2), "runtime_descriptor_array"),
        InputAttachmentArrayDynamicIndexing => {
            (Vulkan1(2), "shader_input_attachment_array_dynamic_indexing")
        }
        UniformTexelBufferArrayDynamicIndexing => (
            Vulkan1(2),
            "shader_uniform_texel_buffer_array_dynamic_indexing",
        ),
        StorageTexelBufferArrayDynamicIndexing => (
            Vulkan1(2),
            "shader_storage_texel_buffer_array_dynamic_indexing",
        ),
        UniformBufferArrayNonUniformIndexing => (
            Vulkan1(2),
            "shader_uniform_buffer_array_non_uniform_indexing",
        ),
        SampledImageArrayNonUniformIndexing => (
            Vulkan1(2),
            "shader_sampled_image_array_non_uniform_indexing",
        ),
        StorageBufferArrayNonUniformIndexing => (
            Vulkan1(2),
            "shader_storage_buffer_array_non_uniform_indexing",
        ),
        StorageImageArrayNonUniformIndexing => (
            Vulkan1(2),
            "shader_storage_image_array_non_uniform_indexing",
        ),
        InputAttachmentArrayNonUniformIndexing => (
            Vulkan1(2),
            "shader_input_attachment_array_non_uniform_indexing",
        ),
        UniformTexelBufferArrayNonUniformIndexing => (
            Vulkan1(2),
            "shader_uniform_texel_buffer_array_non_uniform_indexing",
        ),
        StorageTexelBufferArrayNonUniformIndexing => (
            Vulkan1(2),
            "shader_storage_texel_buffer_array_non_uniform_indexing",
        ),
        VulkanMemoryModel => (Vulkan1(2), "vulkan_memory_model"),
        VulkanMemoryModelDeviceScope => (Vulkan1(2), "vulkan_memory_model_device_scope"),
        PhysicalStorageBufferAddresses => (Vulkan1(2), "buffer_device_address"),
        DemoteToHelperInvocation => (
            since_13("ShaderDemoteToHelperInvocation"),
            "shader_demote_to_helper_invocation",
        ),
        DotProduct => (
            since_13("ShaderIntegerDotProduct"),
            "shader_integer_dot_product",
        ),
        AtomicFloat32AddEXT => (
            Extension("ShaderAtomicFloat", "EXT"),
            "shader_buffer_float32_atomic_add",
        ),
        AtomicFloat64AddEXT => (
            Extension("ShaderAtomicFloat", "EXT"),
            "shader_buffer_float64_atomic_add",
        ),
        Int64ImageEXT => (
            Extension("ShaderImageAtomicInt64", "EXT"),
            "shader_image_int64_atomics",
        ),
        FragmentShaderSampleInterlockEXT => (
            Extension("FragmentShaderInterlock", "EXT"),
            "fragment_shader_sample_interlock",
        ),
        FragmentShaderPixelInterlockEXT => (
            Extension("FragmentShaderInterlock", "EXT"),
            "fragment_shader_pixel_interlock",
        ),
        FragmentBarycentricKHR => (
            Extension("FragmentShaderBarycentric", "KHR"),
            "fragment_shader_barycentric",
        ),
        FragmentShadingRateKHR => (
            Extension("FragmentShadingRate", "KHR"),
            "pipeline_fragment_shading_rate",
        ),
        CooperativeMatrixKHR => (Extension("CooperativeMatrix", "KHR"), "cooperative_matrix"),
        MeshShadingEXT => (Extension("MeshShader", "EXT"), "mesh_shader"),
        RayQueryKHR => (Extension("RayQuery", "KHR"), "ray_query"),
        RayTracingKHR => (
            Extension("RayTracingPipeline", "KHR"),
            "ray_tracing_pipeline",
        ),
        RayTracingPositionFetchKHR | RayQueryPositionFetchKHR => (
            Extension("RayTracingPositionFetch", "KHR"),
            "ray_tracing_position_fetch",
        ),
        _ => return None,
    })
}

impl Needs {
    /// Of all its permutations.
    pub(in crate::emit) fn of(family: &Family) -> Self {
        let mut needs = Self::default();
        family.members.iter().for_each(|it| needs.add(it));
        needs
    }

    fn add(&mut self, output: &OutputInterface) {
        let (codegen_info, minor) = (
            output.linked.codegen_info,
            output.linked.target.vulkan_minor(),
        );
        let capabilities = codegen_info
            .capabilities
            .iter()
            .filter_map(|&it| Capability::from_u32(it));
        self.features
            .extend(capabilities.filter_map(|it| feature(it, minor)));
        for name in &codegen_info.extensions {
            match EXTENSIONS
                .iter()
                .find(|it| name.strip_prefix("SPV_") == Some(it.0))
            {
                Some(&(_, since, extensions)) => self
                    .extensions
                    .extend(extensions.iter().filter(|_| minor < since)),
                None => drop(self.unknown.insert(name.clone())),
            }
        }
        self.features
            .extend(tight_layouts::features(output.reflection).map(|it| (Holder::Vulkan1(2), it)));
        if codegen_info.has_size_ids && minor >= 3 {
            self.features.insert((Holder::Vulkan1(3), "maintenance4"));
        }
        if minor < 3
            && codegen_info
                .extensions
                .iter()
                .any(|it| it == "SPV_KHR_terminate_invocation")
        {
            self.features.insert((
                Holder::Extension("ShaderTerminateInvocation", ""),
                "shader_terminate_invocation",
            ));
        }
        if output
            .reflection
            .entry_points
            .iter()
            .any(|it| it.stage == Stage::Task)
        {
            self.features
                .insert((Holder::Extension("MeshShader", "EXT"), "task_shader"));
        }
        for binding in &output.reflection.bindings {
            if binding.kind == BindingKind::AccelerationStructure {
                self.features.insert((
                    Holder::Extension("AccelerationStructure", "KHR"),
                    "acceleration_structure",
                ));
            }
            let writers = binding
                .stages
                .iter()
                .filter(|_| matches!(binding.access, Access::Write | Access::ReadWrite));
            self.features
                .extend(writers.filter_map(|stage| match stage {
                    Stage::Fragment => Some((Holder::Vulkan1(0), "fragment_stores_and_atomics")),
                    Stage::Vertex
                    | Stage::TessellationControl
                    | Stage::TessellationEvaluation
                    | Stage::Geometry => {
                        Some((Holder::Vulkan1(0), "vertex_pipeline_stores_and_atomics"))
                    }
                    _ => None,
                }));
        }
    }

    /// A line of documentation; empty if all is known.
    pub(super) fn caveat(&self) -> String {
        match Vec::from_iter(self.unknown.iter().map(|it| quoted(it))).join(", ") {
            names if names.is_empty() => names,
            names => format!("The application must add what {names} needs."),
        }
    }
}
