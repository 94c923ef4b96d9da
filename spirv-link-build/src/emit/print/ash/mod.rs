//! Prints the module `ash` of a family: its shader module, device features, stages and layouts.

mod sets;

pub use sets::shared_set;

use std::fmt::Display;

use super::code::{Code, literal};
use super::common::entry_doc;
use super::vulkan::{self, stage_flags};
use crate::base::Set;
use crate::emit::model::vulkan::{FeatureStruct, Requirements, Vendor, VulkanModule};
use crate::emit::model::{
    BufferAttribute, Family, FamilyLayout, Key, StepMode, VertexBuffer, VertexStage,
};

const BINDING: &str = "vk::VertexInputBindingDescription";
const ATTRIBUTE: &str = "vk::VertexInputAttributeDescription";

pub fn print(family: &Family, vertex: &[VertexStage], module: &VulkanModule, code: &mut Code) {
    let (key, argument) = (&family.key, family.key.argument());
    code.item("Its layouts, stages and descriptor writes for ash.");
    code.open_module("ash");
    code.line("use ::ash::vk;");
    code.item("What `create_shader_module` takes.");
    code.function(
        "shader_module_info",
        &[&key.parameter(code)],
        "vk::ShaderModuleCreateInfo<'static>",
        format!("vk::ShaderModuleCreateInfo::default().code(super::words({argument}))"),
    );
    require(&module.requirements, code);
    stages(family, code);
    vertex.iter().for_each(|it| vertex_input(key, it, code));
    vulkan::each_layout(family, module, code, |layout, code| {
        sets::print(key, layout, code);
        push_constants(key, layout, code);
    });
    code.close();
}

/// Prints the items that the modules `ash` of all families use.
pub fn support(feature_structs: &Set<FeatureStruct>, code: &mut Code) {
    let fields = feature_structs.iter().filter_map(|it| {
        let name = match it {
            FeatureStruct::Core(minor) => format!("Vulkan1{minor}Features"),
            FeatureStruct::Extension(name, Vendor::Promoted) => format!("{name}Features"),
            FeatureStruct::Extension(name, Vendor::Ext) => format!("{name}FeaturesEXT"),
            FeatureStruct::Extension(name, Vendor::Khr) => format!("{name}FeaturesKHR"),
        };
        Some(format!("{}: PhysicalDevice{name}", it.field()?))
    });
    code.lines(include_str!("../../templates/ash.rs"));
    code.blank_line();
    code.list("device_needs! {", fields, "}");
}

fn require(requirements: &Requirements, code: &mut Code) {
    let is_empty = requirements.features.is_empty() && requirements.extensions.is_empty();
    let parameter = if is_empty { "_needs" } else { "needs" };
    code.item("Adds the features and extensions that its device must have.");
    vulkan::document_unknown_extensions(requirements, code);
    code.open(format!(
        "pub fn require({parameter}: &mut super::super::DeviceNeeds)"
    ));
    for feature in &requirements.features {
        let owner = match feature.owner.field() {
            Some(field) => format!("{field}.get_or_insert_with(Default::default)"),
            None => "features".into(),
        };
        code.line(format!("needs.{owner}.{} = vk::TRUE;", feature.name));
    }
    for extension in &requirements.extensions {
        code.line(format!("needs.add_extension(c\"VK_{extension}\");"));
    }
    code.close();
}

fn stages(family: &Family, code: &mut Code) {
    const INFO: &str = "vk::PipelineShaderStageCreateInfo<'static>";
    const MODULE: &str = "module: vk::ShaderModule";
    code.item("Every stage, in the order of `ENTRY_POINTS`.");
    let calls = (family.entries.iter()).map(|it| format!("stages::{}(module)", it.function));
    code.array_function("stage_infos", &[MODULE], INFO, calls);
    code.item("Each stage by name.");
    code.open_module("stages");
    code.line("use super::vk;");
    for entry in &family.entries {
        let (name, stage) = (literal(entry.name), sets::flag(entry.stage));
        let methods = format!("    .stage({stage})\n    .module(module)\n    .name(c{name})");
        let body = format!("vk::PipelineShaderStageCreateInfo::default()\n{methods}");
        code.item(entry_doc(entry));
        code.function(&entry.function, &[MODULE], INFO, body);
    }
    code.close();
}

/// `binding` is the text of the field that holds the number of the vertex binding.
fn buffer(binding: impl Display, it: &VertexBuffer) -> String {
    let rate = match it.step {
        StepMode::Vertex => "vk::VertexInputRate::VERTEX",
        StepMode::Instance => "vk::VertexInputRate::INSTANCE",
    };
    let stride = it.stride;
    format!("{BINDING} {{ {binding}, stride: {stride}, input_rate: {rate} }}")
}

fn attribute(binding: impl Display, it: &BufferAttribute) -> String {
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
    let list = vulkan::buffer_elements(stage, |slot, it| buffer(format!("binding: {slot}"), it));
    code.item(vulkan::buffers_doc(stage));
    key.list_function(code, &name("buffers"), parameters, BINDING, list);
    let list =
        vulkan::attribute_elements(stage, |slot, it| attribute(format!("binding: {slot}"), it));
    code.item("The attributes in those buffers.");
    key.list_function(
        code,
        &name("buffer_attributes"),
        parameters,
        ATTRIBUTE,
        list,
    );
}

fn push_constants(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    const RANGE: &str = "vk::PushConstantRange";
    let ranges = vulkan::range_elements(layout, |it| {
        let (stages, offset, size) = (stage_flags(&it.stages, sets::flag), it.offset, it.size);
        format!("{RANGE}::default().stage_flags({stages}).offset({offset}).size({size})")
    });
    code.item("The ranges of the pipeline layout.");
    let parameter = key.parameter(code);
    key.list_function(code, "push_constant_ranges", &[&parameter], RANGE, ranges);
}
