//! Prints the module `ash` of a family: its shader module, stages, vertex input and push constants.

use super::ash_device::require;
use super::ash_sets::{flag, sets};
use super::code::*;
use super::common::*;
use crate::emit::model::*;

const BINDING: &str = "vk::VertexInputBindingDescription";
const STAGE: &str = "vk::PipelineShaderStageCreateInfo<'static>";
const MODULE: &str = "module: vk::ShaderModule";
const ATTRIBUTE: &str = "vk::VertexInputAttributeDescription";

pub fn print(whole: &FamilyModule, module: &VulkanModule, code: &mut Code) {
    let (family, vertex) = (&whole.family, &whole.plain.vertex_stages);
    let key = &family.key;
    code.item("Its layouts, stages and descriptor writes for ash.");
    code.open_module("ash");
    code.line("use ::ash::vk;");
    module_info(key, code);
    code.shared("", |code| require(&module.requirements, code));
    code.shared("", |code| stages(family, code));
    if let Ok(Some(pipeline)) = &whole.ray_tracing {
        ray_tracing(family, pipeline, code);
    }
    vertex.iter().for_each(|it| vertex_input(key, it, code));
    each_layout(
        family,
        &module.layouts,
        "use super::vk;",
        code,
        |layout, code| {
            sets(key, layout, code);
            code.shared("", |code| push_constants(key, layout, code));
        },
    );
    code.close();
}

/// Defines the macro that [`module_info`] calls, if any output needs it.
pub fn module_info_macro(file: &ShadersFile, code: &mut Code) {
    let calls_it = |it: &FamilyModule| it.vulkan.is_some() && !it.family.key.has_axes();
    if file.options.ash && file.modules.iter().any(calls_it) {
        code.blank_line();
        code.lines(include_str!("../templates/ash_module_info.rs"));
    }
}

fn module_info(key: &Key, code: &mut Code) {
    if !key.has_axes() {
        return code.line("spirv_link_module_info!();");
    }
    code.item("What `create_shader_module` takes.");
    code.function(
        "shader_module_info",
        &[&key.parameter(code)],
        "vk::ShaderModuleCreateInfo<'static>",
        format!(
            "vk::ShaderModuleCreateInfo::default().code(super::words({}))",
            key.argument()
        ),
    );
}

fn stages(family: &Family, code: &mut Code) {
    code.item("Every stage, in the order of `ENTRY_POINTS`.");
    let calls = (family.entries.iter()).map(|it| format!("stages::{}(module)", it.function));
    if family.has_optional_entries() {
        let of_entry = |(at, call): (usize, String)| {
            PerPermutation(Vec::from_iter(
                family
                    .outputs
                    .iter()
                    .map(|it| it.has_entry(at).then(|| call.clone())),
            ))
        };
        let (key, calls) = (&family.key, calls.enumerate().map(of_entry).collect());
        key.list_function(
            code,
            "stage_infos",
            &[MODULE, &key.parameter(code)],
            STAGE,
            calls,
        );
    } else {
        code.array_function("stage_infos", &[MODULE], STAGE, calls);
    }
    code.item("Each stage by name.");
    code.open_module("stages");
    code.line("use super::vk;");
    for entry in &family.entries {
        let (name, stage) = (literal(entry.name), flag(entry.stage));
        let methods = format!("    .stage({stage})\n    .module(module)\n    .name(c{name})");
        let body = format!("vk::PipelineShaderStageCreateInfo::default()\n{methods}");
        code.item(entry_doc(entry));
        code.function(&entry.function, &[MODULE], STAGE, body);
    }
    code.close();
}

fn ray_tracing(family: &Family, pipeline: &RayTracing, code: &mut Code) {
    code.item("The stages of its ray-tracing pipeline, to which `shader_groups` refers.");
    let calls = pipeline
        .stages
        .iter()
        .map(|&at| format!("stages::{}(module)", family.entries[at].function));
    code.array_function("ray_tracing_stages", &[MODULE], STAGE, calls);
    code.item("The groups of its ray-tracing pipeline.");
    let body = "super::ray_tracing::GROUPS.iter().map(|it| it.ash_info()).collect()";
    code.function(
        "shader_groups",
        &[],
        "Vec<vk::RayTracingShaderGroupCreateInfoKHR<'static>>",
        body,
    );
}

/// `binding` is the text of the field that holds the number of the vertex binding.
fn buffer(binding: &str, it: &VertexBuffer) -> String {
    let rate = match it.step {
        StepMode::Vertex => "vk::VertexInputRate::VERTEX",
        StepMode::Instance => "vk::VertexInputRate::INSTANCE",
    };
    let stride = it.stride;
    format!("{BINDING} {{ {binding}, stride: {stride}, input_rate: {rate} }}")
}

fn attribute(binding: &str, it: &BufferAttribute) -> String {
    let (location, offset) = (it.location, it.offset);
    let format = format!("format: vk::Format::{}", it.format.vulkan_name());
    format!("{ATTRIBUTE} {{ location: {location}, {binding}, {format}, offset: {offset} }}")
}

fn vertex_input(key: &Key, stage: &VertexStage, code: &mut Code) {
    let name = |suffix| format!("{}_{suffix}", stage.module);
    if let Some(vertex) = &stage.interleaved {
        let (module, parameters) = (&stage.module, &["binding: u32"]);
        code.item(format!(
            "A buffer of `{module}::Vertex` at the vertex binding `binding`."
        ));
        let body = buffer("binding", &vertex.buffer);
        code.function(name("binding"), parameters, BINDING, body);
        code.item("The attributes in that buffer.");
        let attributes = (vertex.buffer.attributes.iter()).map(|it| attribute("binding", it));
        code.array_function(name("attributes"), parameters, ATTRIBUTE, attributes);
    }
    let parameters = &[&*key.parameter(code)];
    let list = buffer_elements(stage, |slot, it| buffer(&format!("binding: {slot}"), it));
    code.item(buffers_doc(stage));
    key.list_function(code, &name("buffers"), parameters, BINDING, list);
    let list = attribute_elements(stage, |slot, it| attribute(&format!("binding: {slot}"), it));
    code.item("The attributes in those buffers.");
    let name = name("buffer_attributes");
    key.list_function(code, &name, parameters, ATTRIBUTE, list);
}

fn push_constants(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    const RANGE: &str = "vk::PushConstantRange";
    let ranges = range_elements(layout, |it| {
        let (stages, offset, size) = (stage_flags(&it.stages, flag), it.offset, it.size);
        format!("{RANGE}::default().stage_flags({stages}).offset({offset}).size({size})")
    });
    code.item("The ranges of the pipeline layout.");
    let parameter = key.parameter(code);
    key.list_function(code, "push_constant_ranges", &[&parameter], RANGE, ranges);
}
