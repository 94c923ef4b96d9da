
/// What the outputs' modules `vulkano` are written with.
#[allow(unused_imports)]
pub(super) mod vulkano_items {
    use super::{Scalar, SpecValue};
    use ::vulkano::descriptor_set::layout::{DescriptorSetLayoutBinding, DescriptorSetLayoutCreateFlags, DescriptorSetLayoutCreateInfo};
    use ::vulkano::pipeline::graphics::vertex_input::{VertexInputAttributeDescription, VertexInputBindingDescription, VertexInputRate};
    use ::vulkano::pipeline::PipelineShaderStageCreateInfo;
    use ::vulkano::shader::SpecializationConstant;
    use ::vulkano::{Validated, ValidationError, VulkanError};

    pub use ::std::sync::Arc;
    pub use ::vulkano::acceleration_structure::AccelerationStructure;
    pub use ::vulkano::buffer::{Subbuffer, view::BufferView};
    pub use ::vulkano::descriptor_set::WriteDescriptorSet;
    pub use ::vulkano::descriptor_set::layout::{DescriptorBindingFlags, DescriptorType};
    pub use ::vulkano::image::{sampler::Sampler, view::ImageView};
    pub use ::vulkano::device::{Device, DeviceExtensions, DeviceFeatures};
    pub use ::vulkano::format::Format;
    pub use ::vulkano::pipeline::graphics::vertex_input::VertexInputState;
    pub use ::vulkano::pipeline::layout::{PipelineDescriptorSetLayoutCreateInfo as LayoutInfo, PipelineLayout, PushConstantRange};
    pub use ::vulkano::shader::spirv::ExecutionModel;
    pub use ::vulkano::shader::{ShaderModule, ShaderModuleCreateInfo, ShaderStages};

    pub type Made<T> = Result<Arc<T>, Validated<VulkanError>>;
    pub type Stage = Result<PipelineShaderStageCreateInfo, Box<ValidationError>>;

    pub type Stages = Result<Vec<PipelineShaderStageCreateInfo>, Box<ValidationError>>;

    fn constant(value: &SpecValue) -> SpecializationConstant {
        use SpecializationConstant as Constant;
        match (value.scalar, value.bits) {
            (Scalar::Bool, bits) => Constant::Bool(bits != 0),
            (Scalar::I8, bits) => Constant::I8(bits as i8),
            (Scalar::U8, bits) => Constant::U8(bits as u8),
            (Scalar::I16, bits) => Constant::I16(bits as i16),
            (Scalar::U16, bits) => Constant::U16(bits as u16),
            (Scalar::I32, bits) => Constant::I32(bits as i32),
            (Scalar::U32, bits) => Constant::U32(bits as u32),
            (Scalar::I64, bits) => Constant::I64(bits as i64),
            (Scalar::U64, bits) => Constant::U64(bits),
            (Scalar::F16, bits) => Constant::F16(::vulkano::half::f16::from_bits(bits as u16)),
            (Scalar::F32, bits) => Constant::F32(f32::from_bits(bits as u32)),
            (Scalar::F64, bits) => Constant::F64(f64::from_bits(bits)),
        }
    }

    pub fn stage(module: &Arc<ShaderModule>, name: &str, model: ExecutionModel, values: &[SpecValue]) -> Stage {
        let module = module.specialize(values.iter().map(|it| (it.id, constant(it))).collect())?;
        let entry = module.entry_point_with_execution(name, model).ok_or_else(|| {
            Box::new(ValidationError { problem: format!("this module has no stage `{name}`").into(), ..Default::default() })
        })?;
        Ok(PipelineShaderStageCreateInfo::new(entry))
    }

    pub fn set_layout(is_pushed: bool, bindings: Vec<(u32, DescriptorType, u32, ShaderStages, DescriptorBindingFlags)>) -> DescriptorSetLayoutCreateInfo {
        let mut flags = DescriptorSetLayoutCreateFlags::empty();
        if is_pushed && !bindings.is_empty() {
            flags |= DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR;
        }
        if bindings.iter().any(|it| it.4.intersects(DescriptorBindingFlags::UPDATE_AFTER_BIND)) {
            flags |= DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
        }
        let bindings = bindings.into_iter().map(|(binding, ty, descriptor_count, stages, binding_flags)| {
            (binding, DescriptorSetLayoutBinding { descriptor_count, stages, binding_flags, ..DescriptorSetLayoutBinding::descriptor_type(ty) })
        });
        DescriptorSetLayoutCreateInfo { flags, bindings: bindings.collect(), ..Default::default() }
    }

    pub fn pipeline_layout(device: Arc<Device>, info: LayoutInfo) -> Made<PipelineLayout> {
        let info = info.into_pipeline_layout_create_info(device.clone()).map_err(|it| it.error)?;
        PipelineLayout::new(device, info)
    }

    /// A buffer is its slot, its stride and whether it is per instance. An attribute is its
    /// location, its buffer's slot, its format and its offset.
    pub fn vertex_input(buffers: Vec<(u32, u32, bool)>, attributes: Vec<(u32, u32, Format, u32)>) -> VertexInputState {
        let buffers = buffers.into_iter().map(|(slot, stride, per_instance)| {
            let input_rate = if per_instance { VertexInputRate::Instance { divisor: 1 } } else { VertexInputRate::Vertex };
            (slot, VertexInputBindingDescription { stride, input_rate, ..Default::default() })
        });
        let attributes = attributes.into_iter().map(|(location, binding, format, offset)| {
            (location, VertexInputAttributeDescription { binding, format, offset, ..Default::default() })
        });
        VertexInputState::new().bindings(buffers).attributes(attributes)
    }
}
