//! Prints the module `vulkano` of a family: its shader module, stages, vertex input and layouts.

use super::code::*;
use super::common::*;
use super::vulkano_sets::sets;
use crate::base::{Set, Stage};
use crate::emit::model::*;

const DEVICE: &str = "device: ::std::sync::Arc<vk::Device>";

pub fn print(whole: &FamilyModule, module: &VulkanModule, code: &mut Code) {
    let (family, vertex) = (&whole.family, &whole.plain.vertex_stages);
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
    code.shared("", |code| requirements(&module.requirements, code));
    stages(
        family,
        whole.ray_tracing.as_ref().ok().and_then(Option::as_ref),
        code,
    );
    vertex.iter().for_each(|it| vertex_input(key, it, code));
    each_layout(
        family,
        &module.layouts,
        "use super::vk;",
        code,
        |it, code| {
            layout(key, it, code);
            code.shared("", |code| sets(key, it, code));
        },
    );
    code.close();
}

fn flag(stage: Stage) -> String {
    format!("vk::ShaderStages::{}", stage_bit(stage))
}

fn requirements(requirements: &Requirements, code: &mut Code) {
    let (features, newer_features): (Vec<&Feature>, _) = requirements
        .features
        .iter()
        .partition(|it| it.owner.newer_type.is_none());
    let (extensions, newer_extensions): (Vec<&str>, _) = requirements
        .extensions
        .iter()
        .partition(|it| !REGISTRY.extensions[*it].is_newer);
    let mut constant = |name, ty, fields: Set<String>, newer: Vec<&str>| {
        let fields = String::from_iter(fields.iter().map(|it| format!("{it}: true, ")));
        code.item("What the device must be opened with.");
        document_unknown(
            newer
                .into_iter()
                .chain(requirements.unknown.iter().map(String::as_str)),
            code,
        );
        code.constant(name, ty, format!("{ty} {{ {fields}..{ty}::empty() }}"));
    };
    let features = features.iter().map(|it| it.name.into()).collect();
    constant(
        "FEATURES",
        "vk::DeviceFeatures",
        features,
        newer_features.iter().map(|it| it.name).collect(),
    );
    let extensions = extensions.iter().map(|it| it.to_lowercase()).collect();
    constant(
        "EXTENSIONS",
        "vk::DeviceExtensions",
        extensions,
        newer_extensions,
    );
}

fn stages(family: &Family, ray_tracing: Option<&RayTracing>, code: &mut Code) {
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
    let Some(pipeline) = ray_tracing else { return };
    let (key, mut arguments) = (family.key.parameter(code), vec!["module"]);
    parameters.truncate(1);
    if family.has_overrides() {
        parameters.extend([&key, "overrides: &super::Overrides"]);
        arguments.extend([family.key.argument(), "overrides"]);
    }
    let calls = pipeline.stages.iter().map(|&at| {
        call(
            format!("stages::{}", family.entries[at].function),
            &arguments,
        )
    });
    code.item("The stages of its ray-tracing pipeline, to which `shader_groups` refers.");
    code.function(
        "ray_tracing_stages",
        &parameters,
        "vk::Stages",
        bracketed("[", calls, "].into_iter().collect()"),
    );
    code.item("The groups of its ray-tracing pipeline.");
    let body = "super::ray_tracing::GROUPS.iter().map(|it| it.vulkano_info()).collect()";
    code.function(
        "shader_groups",
        &[],
        "Vec<::vulkano::pipeline::ray_tracing::RayTracingShaderGroupCreateInfo>",
        body,
    );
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
    let flags = Vec::from_iter(
        binding_flag_names(entry).map(|it| format!("vk::DescriptorBindingFlags::{it}")),
    );
    let flags = if flags.is_empty() {
        "Default::default()".into()
    } else {
        flags.join(" | ")
    };
    format!("({number}, {ty}, {count}, {stages}, {flags})")
}

fn layout(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    let sets = layout.sets_with_gaps().map(|set| {
        let bindings = set.map_or(Vec::new(), |it| {
            binding_elements(&it.bindings, layout_binding)
        });
        let is_pushed = set.is_some_and(DescriptorSet::is_pushed);
        format!(
            "vk::set_layout({is_pushed}, {})",
            key.vector(code, bindings)
        )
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
