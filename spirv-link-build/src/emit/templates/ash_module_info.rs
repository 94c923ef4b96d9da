/// Describes the SPIR-V of the enclosing output to ash.
macro_rules! spirv_link_module_info {
    () => {
        /// What `create_shader_module` takes.
        pub fn shader_module_info() -> vk::ShaderModuleCreateInfo<'static> {
            vk::ShaderModuleCreateInfo::default().code(super::words())
        }
    };
}
