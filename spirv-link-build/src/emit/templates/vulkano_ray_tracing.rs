
impl ShaderGroup {
    /// An element of the `groups` of a ray-tracing pipeline.
    pub fn vulkano_info(&self) -> ::vulkano::pipeline::ray_tracing::RayTracingShaderGroupCreateInfo {
        use ::vulkano::pipeline::ray_tracing::RayTracingShaderGroupCreateInfo as Info;
        let (closest_hit_shader, any_hit_shader) = (self.closest_hit, self.any_hit);
        match (self.general, self.intersection) {
            (Some(general_shader), _) => Info::General { general_shader },
            (_, Some(intersection_shader)) => Info::ProceduralHit { closest_hit_shader, any_hit_shader, intersection_shader },
            _ => Info::TrianglesHit { closest_hit_shader, any_hit_shader },
        }
    }
}
