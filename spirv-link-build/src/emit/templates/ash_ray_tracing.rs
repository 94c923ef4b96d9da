
impl From<::ash::vk::PhysicalDeviceRayTracingPipelinePropertiesKHR<'_>> for BindingTableLimits {
    fn from(properties: ::ash::vk::PhysicalDeviceRayTracingPipelinePropertiesKHR<'_>) -> Self {
        Self {
            handle_size: properties.shader_group_handle_size,
            handle_alignment: properties.shader_group_handle_alignment,
            base_alignment: properties.shader_group_base_alignment,
        }
    }
}

impl BindingTable {
    /// The four regions that `cmd_trace_rays` takes, for a table that lies at `address`.
    /// `ray_generation` is one of the constants in `ray_tracing::ray_generation`.
    pub fn regions(&self, address: u64, ray_generation: u32) -> [::ash::vk::StridedDeviceAddressRegionKHR; 4] {
        [self.ray_generation[ray_generation as usize], self.miss, self.hit, self.callable].map(|region| {
            let device_address = if region.size == 0 { 0 } else { address + region.offset };
            ::ash::vk::StridedDeviceAddressRegionKHR { device_address, stride: region.stride, size: region.size }
        })
    }
}

impl ShaderGroup {
    /// An element of the `groups` of a ray-tracing pipeline.
    pub fn ash_info(&self) -> ::ash::vk::RayTracingShaderGroupCreateInfoKHR<'static> {
        use ::ash::vk::{RayTracingShaderGroupTypeKHR as Type, SHADER_UNUSED_KHR};
        let ty = match (self.general, self.intersection) {
            (Some(_), _) => Type::GENERAL,
            (_, Some(_)) => Type::PROCEDURAL_HIT_GROUP,
            _ => Type::TRIANGLES_HIT_GROUP,
        };
        ::ash::vk::RayTracingShaderGroupCreateInfoKHR::default()
            .ty(ty)
            .general_shader(self.general.unwrap_or(SHADER_UNUSED_KHR))
            .closest_hit_shader(self.closest_hit.unwrap_or(SHADER_UNUSED_KHR))
            .any_hit_shader(self.any_hit.unwrap_or(SHADER_UNUSED_KHR))
            .intersection_shader(self.intersection.unwrap_or(SHADER_UNUSED_KHR))
    }
}
