//! Maps the capabilities and extensions of SPIR-V to the features and extensions of Vulkan.

use spirv::Capability::{self, *};

use crate::emit::model::names::{Case, Identifier};

/// Names a `VkPhysicalDevice…Features` struct.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FeatureStruct {
    /// The number is the minor version of Vulkan.
    Core(u8),
    Extension(&'static str, Vendor),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vendor {
    /// The extension became part of Vulkan, so its struct has no suffix.
    Promoted,
    Ext,
    Khr,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature {
    pub owner: FeatureStruct,
    pub name: &'static str,
}

impl FeatureStruct {
    pub fn feature(self, name: &'static str) -> Feature {
        Feature { owner: self, name }
    }

    /// Names its optional field in the generated `DeviceNeeds`. Vulkan 1.0's struct is not optional.
    pub fn field(self) -> Option<String> {
        match self {
            Self::Core(0) => None,
            Self::Core(minor) => Some(format!("vulkan1{minor}")),
            Self::Extension(name, _) => Some(Identifier::new(Case::Snake, name).word),
        }
    }
}

/// Groups the SPIR-V extensions by the minor version of Vulkan that includes them, if any does.
const EXTENSIONS: [(Option<u8>, &[&str]); 4] = [
    (
        Some(1),
        &[
            "KHR_16bit_storage",
            "KHR_device_group",
            "KHR_multiview",
            "KHR_shader_draw_parameters",
            "KHR_storage_buffer_storage_class",
            "KHR_variable_pointers",
        ],
    ),
    (
        Some(2),
        &[
            "EXT_descriptor_indexing",
            "KHR_8bit_storage",
            "KHR_float_controls",
            "KHR_physical_storage_buffer",
            "KHR_vulkan_memory_model",
        ],
    ),
    (
        Some(3),
        &[
            "EXT_demote_to_helper_invocation",
            "KHR_integer_dot_product",
            "KHR_non_semantic_info",
            "KHR_terminate_invocation",
        ],
    ),
    (
        None,
        &[
            "EXT_fragment_fully_covered",
            "EXT_fragment_shader_interlock",
            "EXT_mesh_shader",
            "EXT_shader_atomic_float_add",
            "EXT_shader_image_int64",
            "EXT_shader_stencil_export",
            "EXT_shader_viewport_index_layer",
            "GOOGLE_decorate_string",
            "GOOGLE_hlsl_functionality1",
            "GOOGLE_user_type",
            "KHR_cooperative_matrix",
            "KHR_fragment_shader_barycentric",
            "KHR_fragment_shading_rate",
            "KHR_post_depth_coverage",
            "KHR_ray_query",
            "KHR_ray_tracing",
            "KHR_ray_tracing_position_fetch",
            "KHR_shader_ballot",
            "KHR_subgroup_vote",
        ],
    ),
];

/// Returns the device extensions that Vulkan 1.`minor` needs for a SPIR-V extension, without `VK_`.
/// Returns `None` if the SPIR-V extension is unknown.
pub fn device_extensions(extension: &str, minor: u8) -> Option<Vec<&str>> {
    let name = extension.strip_prefix("SPV_")?;
    let (included_in, _) = EXTENSIONS.iter().find(|it| it.1.contains(&name))?;
    let for_rays = |own| {
        vec![
            own,
            "KHR_acceleration_structure",
            "KHR_deferred_host_operations",
        ]
    };
    Some(match name {
        _ if included_in.is_some_and(|it| it <= minor) => Vec::new(),
        "KHR_float_controls" => vec!["KHR_shader_float_controls"],
        "KHR_physical_storage_buffer" => vec!["KHR_buffer_device_address"],
        "EXT_demote_to_helper_invocation" => vec!["EXT_shader_demote_to_helper_invocation"],
        "KHR_integer_dot_product" => vec!["KHR_shader_integer_dot_product"],
        "KHR_non_semantic_info" => vec!["KHR_shader_non_semantic_info"],
        "KHR_terminate_invocation" => vec!["KHR_shader_terminate_invocation"],
        "EXT_fragment_fully_covered" => vec!["EXT_conservative_rasterization"],
        "EXT_shader_atomic_float_add" => vec!["EXT_shader_atomic_float"],
        "EXT_shader_image_int64" => vec!["EXT_shader_image_atomic_int64"],
        "KHR_post_depth_coverage" => vec!["EXT_post_depth_coverage"],
        "KHR_ray_query" => for_rays("KHR_ray_query"),
        "KHR_ray_tracing" => for_rays("KHR_ray_tracing_pipeline"),
        "KHR_shader_ballot" => vec!["EXT_shader_subgroup_ballot"],
        "KHR_subgroup_vote" => vec!["EXT_shader_subgroup_vote"],
        _ => vec![name],
    })
}

/// Returns the feature that enables a capability on Vulkan 1.`minor`.
pub fn feature_for(capability: Capability, minor: u8) -> Option<Feature> {
    let core = |version, name: Option<_>| Some(FeatureStruct::Core(version).feature(name?));
    core(0, vulkan10_feature(capability, minor))
        .or(core(1, vulkan11_feature(capability)))
        .or(core(2, vulkan12_feature(capability)))
        .or(extension_feature(capability, minor))
}

fn vulkan10_feature(capability: Capability, minor: u8) -> Option<&'static str> {
    Some(match capability {
        Geometry => "geometry_shader",
        Tessellation => "tessellation_shader",
        TessellationPointSize | GeometryPointSize => "shader_tessellation_and_geometry_point_size",
        Float64 => "shader_float64",
        Int64 => "shader_int64",
        Int16 => "shader_int16",
        ImageGatherExtended => "shader_image_gather_extended",
        StorageImageMultisample | ImageMSArray => "shader_storage_image_multisample",
        UniformBufferArrayDynamicIndexing => "shader_uniform_buffer_array_dynamic_indexing",
        SampledImageArrayDynamicIndexing => "shader_sampled_image_array_dynamic_indexing",
        StorageBufferArrayDynamicIndexing => "shader_storage_buffer_array_dynamic_indexing",
        StorageImageArrayDynamicIndexing => "shader_storage_image_array_dynamic_indexing",
        ClipDistance => "shader_clip_distance",
        CullDistance => "shader_cull_distance",
        ImageCubeArray | SampledCubeArray => "image_cube_array",
        SampleRateShading | InterpolationFunction => "sample_rate_shading",
        SparseResidency => "shader_resource_residency",
        MinLod => "shader_resource_min_lod",
        StorageImageReadWithoutFormat if minor < 3 => "shader_storage_image_read_without_format",
        StorageImageWriteWithoutFormat if minor < 3 => "shader_storage_image_write_without_format",
        MultiViewport => "multi_viewport",
        _ => return None,
    })
}

fn vulkan11_feature(capability: Capability) -> Option<&'static str> {
    Some(match capability {
        DrawParameters => "shader_draw_parameters",
        MultiView => "multiview",
        VariablePointersStorageBuffer => "variable_pointers_storage_buffer",
        VariablePointers => "variable_pointers",
        StorageBuffer16BitAccess => "storage_buffer16_bit_access",
        UniformAndStorageBuffer16BitAccess => "uniform_and_storage_buffer16_bit_access",
        StoragePushConstant16 => "storage_push_constant16",
        StorageInputOutput16 => "storage_input_output16",
        _ => return None,
    })
}

fn vulkan12_feature(capability: Capability) -> Option<&'static str> {
    Some(match capability {
        Int64Atomics => "shader_buffer_int64_atomics",
        Float16 => "shader_float16",
        Int8 => "shader_int8",
        StorageBuffer8BitAccess => "storage_buffer8_bit_access",
        UniformAndStorageBuffer8BitAccess => "uniform_and_storage_buffer8_bit_access",
        StoragePushConstant8 => "storage_push_constant8",
        ShaderViewportIndex => "shader_output_viewport_index",
        ShaderLayer => "shader_output_layer",
        RuntimeDescriptorArray => "runtime_descriptor_array",
        InputAttachmentArrayDynamicIndexing => "shader_input_attachment_array_dynamic_indexing",
        UniformTexelBufferArrayDynamicIndexing => {
            "shader_uniform_texel_buffer_array_dynamic_indexing"
        }
        StorageTexelBufferArrayDynamicIndexing => {
            "shader_storage_texel_buffer_array_dynamic_indexing"
        }
        UniformBufferArrayNonUniformIndexing => "shader_uniform_buffer_array_non_uniform_indexing",
        SampledImageArrayNonUniformIndexing => "shader_sampled_image_array_non_uniform_indexing",
        StorageBufferArrayNonUniformIndexing => "shader_storage_buffer_array_non_uniform_indexing",
        StorageImageArrayNonUniformIndexing => "shader_storage_image_array_non_uniform_indexing",
        InputAttachmentArrayNonUniformIndexing => {
            "shader_input_attachment_array_non_uniform_indexing"
        }
        UniformTexelBufferArrayNonUniformIndexing => {
            "shader_uniform_texel_buffer_array_non_uniform_indexing"
        }
        StorageTexelBufferArrayNonUniformIndexing => {
            "shader_storage_texel_buffer_array_non_uniform_indexing"
        }
        VulkanMemoryModel => "vulkan_memory_model",
        VulkanMemoryModelDeviceScope => "vulkan_memory_model_device_scope",
        PhysicalStorageBufferAddresses => "buffer_device_address",
        _ => return None,
    })
}

fn extension_feature(capability: Capability, minor: u8) -> Option<Feature> {
    let ext = |owner, name| FeatureStruct::Extension(owner, Vendor::Ext).feature(name);
    let khr = |owner, name| FeatureStruct::Extension(owner, Vendor::Khr).feature(name);
    let promoted = |owner, name| match minor {
        ..3 => FeatureStruct::Extension(owner, Vendor::Promoted).feature(name),
        _ => FeatureStruct::Core(3).feature(name),
    };
    Some(match capability {
        DemoteToHelperInvocation => promoted(
            "ShaderDemoteToHelperInvocation",
            "shader_demote_to_helper_invocation",
        ),
        DotProduct => promoted("ShaderIntegerDotProduct", "shader_integer_dot_product"),
        AtomicFloat32AddEXT => ext("ShaderAtomicFloat", "shader_buffer_float32_atomic_add"),
        AtomicFloat64AddEXT => ext("ShaderAtomicFloat", "shader_buffer_float64_atomic_add"),
        Int64ImageEXT => ext("ShaderImageAtomicInt64", "shader_image_int64_atomics"),
        FragmentShaderSampleInterlockEXT => ext(
            "FragmentShaderInterlock",
            "fragment_shader_sample_interlock",
        ),
        FragmentShaderPixelInterlockEXT => {
            ext("FragmentShaderInterlock", "fragment_shader_pixel_interlock")
        }
        FragmentBarycentricKHR => khr("FragmentShaderBarycentric", "fragment_shader_barycentric"),
        FragmentShadingRateKHR => khr("FragmentShadingRate", "pipeline_fragment_shading_rate"),
        CooperativeMatrixKHR => khr("CooperativeMatrix", "cooperative_matrix"),
        MeshShadingEXT => ext("MeshShader", "mesh_shader"),
        RayQueryKHR => khr("RayQuery", "ray_query"),
        RayTracingKHR => khr("RayTracingPipeline", "ray_tracing_pipeline"),
        RayTracingPositionFetchKHR | RayQueryPositionFetchKHR => {
            khr("RayTracingPositionFetch", "ray_tracing_position_fetch")
        }
        _ => return None,
    })
}
