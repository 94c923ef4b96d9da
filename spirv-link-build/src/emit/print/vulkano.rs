//! Prints the module `vulkano` of a family: its shader module, stages, vertex input and layouts.

use super::code::*;
use super::common::*;
use crate::base::{Set, Stage};
use crate::emit::model::*;

const DEVICE: &str = "device: ::std::sync::Arc<vk::Device>";

pub fn print(family: &Family, vertex: &[VertexStage], module: &VulkanModule, code: &mut Code) {
    let key = &family.key;
    code.item("Its module, stages and layouts for vulkano.");
    code.open_module("vulkano");
    code.line("use super::super::vulkano_items as vk;");
    code.item("Loads the module.");
    code.line("#[allow(unsafe_code)]");
    let body = format!(
        "// SAFETY: the build has linked this module, and vulkano checks what it needs of the device.\n\
         unsafe {{ vk::ShaderModule::new(device, vk::ShaderModuleCreateInfo::new(super::words({}))) }}",
        key.argument()
    );
    let parameters = [DEVICE, &key.parameter(code)];
    code.function("load", &parameters, "vk::Made<vk::ShaderModule>", body);
    requirements(&module.requirements, code);
    stages(family, code);
    vertex.iter().for_each(|it| vertex_input(key, it, code));
    each_layout(
        family,
        &module.layouts,
        "use super::vk;",
        code,
        |it, code| layout(key, it, code),
    );
    code.close();
}

fn flag(stage: Stage) -> String {
    format!("vk::ShaderStages::{}", stage_bit(stage))
}

fn requirements(requirements: &Requirements, code: &mut Code) {
    let mut constant = |name, ty, fields: Vec<String>| {
        let fields = String::from_iter(fields.iter().map(|it| format!("{it}: true, ")));
        code.item("What the device must be opened with.");
        document_unknown_extensions(requirements, code);
        code.constant(name, ty, format!("{ty} {{ {fields}..{ty}::empty() }}"));
    };
    let features = Set::from_iter(requirements.features.iter().map(|it| it.name.clone()));
    let extensions = requirements.extensions.iter().map(|it| it.to_lowercase());
    constant("FEATURES", "vk::DeviceFeatures", Vec::from_iter(features));
    constant("EXTENSIONS", "vk::DeviceExtensions", extensions.collect());
}

fn stages(family: &Family, code: &mut Code) {
    code.item("Each stage by name.");
    code.open_module("stages");
    code.line("use super::vk;");
    let key = family.key.parameter(code);
    let mut parameters = vec!["module: &::std::sync::Arc<vk::ShaderModule>"];
    let mut values = "&[]".into();
    if family.has_overrides() {
        parameters.extend([&key, "overrides: &super::super::Overrides"]);
        values = call("&overrides.values", &[family.key.argument()]);
    }
    for entry in &family.entries {
        let (name, model) = (literal(entry.name), execution_model(entry.stage));
        let body = format!("vk::stage(module, {name}, vk::ExecutionModel::{model}, {values})");
        code.item(entry_doc(entry));
        code.function(&entry.function, &parameters, "vk::Stage", body);
    }
    code.close();
}

fn execution_model(stage: Stage) -> String {
    match stage {
        Stage::Compute => "GLCompute".into(),
        Stage::Task | Stage::Mesh => format!("{stage:?}EXT"),
        _ if stage.is_ray_tracing() => format!("{stage:?}KHR"),
        _ => format!("{stage:?}"),
    }
}

fn vertex_input(key: &Key, stage: &VertexStage, code: &mut Code) {
    let buffers = buffer_elements(stage, |slot, it| {
        let per_instance = it.step == StepMode::Instance;
        format!("({slot}, {}, {per_instance})", it.stride)
    });
    let attributes = attribute_elements(stage, |slot, it| {
        let (location, format, offset) = (it.location, it.format.vulkan_name(), it.offset);
        format!("({location}, {slot}, vk::Format::{format}, {offset})")
    });
    let lists = [key.vector(code, buffers), key.vector(code, attributes)];
    code.item(buffers_doc(stage));
    code.function(
        format!("{}_input_state", stage.module),
        &[&key.parameter(code)],
        "vk::VertexInputState",
        bracketed("vk::vertex_input(", lists, ")"),
    );
}

fn layout_binding(binding: &SetBinding, entry: &Descriptor) -> String {
    let dynamic = if entry.dynamic_offset { "Dynamic" } else { "" };
    let ty = format!("vk::DescriptorType::{:?}{dynamic}", entry.kind);
    let (number, count) = (entry.resource.binding, binding.descriptor_count(entry));
    let stages = stage_flags(&entry.stages, flag);
    format!("({number}, {ty}, {count}, {stages})")
}

fn layout(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    let sets = layout.sets_with_gaps().map(|set| {
        let bindings = set.map_or(Vec::new(), |it| binding_elements(it, layout_binding));
        format!("vk::set_layout({})", key.vector(code, bindings))
    });
    let ranges = range_elements(layout, |it| {
        let (stages, offset, size) = (stage_flags(&it.stages, flag), it.offset, it.size);
        format!("vk::PushConstantRange {{ stages: {stages}, offset: {offset}, size: {size} }}")
    });
    let fields = [
        "flags: Default::default()".into(),
        bracketed("set_layouts: vec![", sets, "]"),
        format!("push_constant_ranges: {}", key.vector(code, ranges)),
    ];
    let counts = &layout.counts;
    let parameters = key.parameters_with(counts, code);
    code.item("The layout of every set up to the last one used, and the push constants.");
    let body = struct_literal("vk::LayoutInfo", fields);
    code.function("layout_info", &[&parameters], "vk::LayoutInfo", body);
    code.item("The layout of its pipelines. Its `set_layouts` make descriptor sets.");
    let arguments = key.arguments_with(counts);
    code.function(
        "create_pipeline_layout",
        &[DEVICE, &parameters],
        "vk::Made<vk::PipelineLayout>",
        format!("vk::pipeline_layout(device, layout_info({arguments}))"),
    );
}
