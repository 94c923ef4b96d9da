//! Maps the capabilities and extensions of SPIR-V to the features and extensions of Vulkan.

use spirv::Capability;

use super::names::{Case, Identifier};

/// Names a `VkPhysicalDevice…Features` struct.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FeatureStruct {
    /// The number is the minor version of Vulkan.
    Core(u8),
    /// The two words stand before and after `Features`, as in `MeshShader` and `EXT`.
    Extension(&'static str, &'static str),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature {
    pub owner: FeatureStruct,
    pub name: String,
}

impl FeatureStruct {
    pub fn feature(self, name: &str) -> Feature {
        let name = name.into();
        Feature { owner: self, name }
    }

    /// Names its optional field in the generated `DeviceNeeds`. Vulkan 1.0's is not optional.
    pub fn field(self) -> Option<String> {
        match self {
            Self::Core(0) => None,
            Self::Core(minor) => Some(format!("vulkan1{minor}")),
            Self::Extension(name, _) => Some(Identifier::new(Case::Snake, name).word),
        }
    }
}

/// Returns the device extensions that Vulkan 1.`minor` needs for a known SPIR-V extension.
pub fn device_extensions(extension: &str, minor: u8) -> Option<Vec<&str>> {
    const FOR_RAYS: [&str; 2] = ["KHR_acceleration_structure", "KHR_deferred_host_operations"];
    let before = |version, name| Vec::from_iter((minor < version).then_some(name));
    let name = extension.strip_prefix("SPV_")?;
    Some(match name {
        "KHR_16bit_storage"
        | "KHR_device_group"
        | "KHR_multiview"
        | "KHR_shader_draw_parameters"
        | "KHR_storage_buffer_storage_class"
        | "KHR_variable_pointers" => before(1, name),
        "EXT_descriptor_indexing" | "KHR_8bit_storage" | "KHR_vulkan_memory_model" => {
            before(2, name)
        }
        "KHR_float_controls" => before(2, "KHR_shader_float_controls"),
        "KHR_physical_storage_buffer" => before(2, "KHR_buffer_device_address"),
        "EXT_demote_to_helper_invocation" => before(3, "EXT_shader_demote_to_helper_invocation"),
        "KHR_integer_dot_product" => before(3, "KHR_shader_integer_dot_product"),
        "KHR_non_semantic_info" => before(3, "KHR_shader_non_semantic_info"),
        "KHR_terminate_invocation" => before(3, "KHR_shader_terminate_invocation"),
        "EXT_fragment_fully_covered" => vec!["EXT_conservative_rasterization"],
        "EXT_shader_atomic_float_add" => vec!["EXT_shader_atomic_float"],
        "EXT_shader_image_int64" => vec!["EXT_shader_image_atomic_int64"],
        "KHR_post_depth_coverage" => vec!["EXT_post_depth_coverage"],
        "KHR_shader_ballot" => vec!["EXT_shader_subgroup_ballot"],
        "KHR_subgroup_vote" => vec!["EXT_shader_subgroup_vote"],
        "KHR_ray_query" => [&[name], &FOR_RAYS[..]].concat(),
        "KHR_ray_tracing" => [&["KHR_ray_tracing_pipeline"], &FOR_RAYS[..]].concat(),
        "EXT_fragment_shader_interlock"
        | "EXT_mesh_shader"
        | "EXT_shader_stencil_export"
        | "EXT_shader_viewport_index_layer"
        | "GOOGLE_decorate_string"
        | "GOOGLE_hlsl_functionality1"
        | "GOOGLE_user_type"
        | "KHR_cooperative_matrix"
        | "KHR_fragment_shader_barycentric"
        | "KHR_fragment_shading_rate"
        | "KHR_ray_tracing_position_fetch" => vec![name],
        _ => return None,
    })
}

pub fn feature_for(capability: Capability, minor: u8) -> Option<Feature> {
    use Capability::*;
    use FeatureStruct::{Core, Extension};
    // Most features have the name of their capability, with or without `shader_` before it.
    let own_name = || Identifier::new(Case::Snake, &format!("{capability:?}")).word;
    let same = |version| Core(version).feature(&own_name());
    let shader = |owner: FeatureStruct| owner.feature(&format!("shader_{}", own_name()));
    let ext = |owner, name| Extension(owner, "EXT").feature(name);
    let khr = |owner, name| Extension(owner, "KHR").feature(name);
    let core_in_13 = |owner| match minor {
        ..3 => Extension(owner, ""),
        _ => Core(3),
    };
    Some(match capability {
        Geometry => Core(0).feature("geometry_shader"),
        Tessellation => Core(0).feature("tessellation_shader"),
        TessellationPointSize | GeometryPointSize => {
            Core(0).feature("shader_tessellation_and_geometry_point_size")
        }
        Float64 | Int64 | Int16 | ImageGatherExtended | ClipDistance | CullDistance => {
            shader(Core(0))
        }
        UniformBufferArrayDynamicIndexing
        | SampledImageArrayDynamicIndexing
        | StorageBufferArrayDynamicIndexing
        | StorageImageArrayDynamicIndexing => shader(Core(0)),
        StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat if minor < 3 => {
            shader(Core(0))
        }
        StorageImageMultisample | ImageMSArray => {
            Core(0).feature("shader_storage_image_multisample")
        }
        ImageCubeArray | SampledCubeArray => Core(0).feature("image_cube_array"),
        SampleRateShading | InterpolationFunction => Core(0).feature("sample_rate_shading"),
        SparseResidency => Core(0).feature("shader_resource_residency"),
        MinLod => Core(0).feature("shader_resource_min_lod"),
        MultiViewport => same(0),
        DrawParameters => shader(Core(1)),
        MultiView => Core(1).feature("multiview"),
        VariablePointersStorageBuffer
        | VariablePointers
        | StorageBuffer16BitAccess
        | UniformAndStorageBuffer16BitAccess
        | StoragePushConstant16
        | StorageInputOutput16 => same(1),
        StorageBuffer8BitAccess
        | UniformAndStorageBuffer8BitAccess
        | StoragePushConstant8
        | RuntimeDescriptorArray
        | VulkanMemoryModel
        | VulkanMemoryModelDeviceScope => same(2),
        Float16
        | Int8
        | InputAttachmentArrayDynamicIndexing
        | UniformTexelBufferArrayDynamicIndexing
        | StorageTexelBufferArrayDynamicIndexing
        | UniformBufferArrayNonUniformIndexing
        | SampledImageArrayNonUniformIndexing
        | StorageBufferArrayNonUniformIndexing
        | StorageImageArrayNonUniformIndexing
        | InputAttachmentArrayNonUniformIndexing
        | UniformTexelBufferArrayNonUniformIndexing
        | StorageTexelBufferArrayNonUniformIndexing => shader(Core(2)),
        Int64Atomics => Core(2).feature("shader_buffer_int64_atomics"),
        ShaderViewportIndex => Core(2).feature("shader_output_viewport_index"),
        ShaderLayer => Core(2).feature("shader_output_layer"),
        PhysicalStorageBufferAddresses => Core(2).feature("buffer_device_address"),
        DemoteToHelperInvocation => shader(core_in_13("ShaderDemoteToHelperInvocation")),
        DotProduct => core_in_13("ShaderIntegerDotProduct").feature("shader_integer_dot_product"),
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
