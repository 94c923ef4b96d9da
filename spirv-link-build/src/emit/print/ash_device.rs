//! Prints `DeviceNeeds` and each family's `require`, with which ash opens a device.

use super::code::*;
use super::common::document_unknown;
use crate::base::Set;
use crate::emit::model::*;

/// Beside the struct of Vulkan 1.1 or 1.2, each of these extensions needs the features that stand for it.
const STANDING_FOR_EXTENSIONS: [(&str, &str, &str); 7] = [
    (
        "KHR_shader_draw_parameters",
        "vulkan11",
        "shader_draw_parameters",
    ),
    ("KHR_draw_indirect_count", "vulkan12", "draw_indirect_count"),
    (
        "KHR_sampler_mirror_clamp_to_edge",
        "vulkan12",
        "sampler_mirror_clamp_to_edge",
    ),
    ("EXT_descriptor_indexing", "vulkan12", "descriptor_indexing"),
    (
        "EXT_sampler_filter_minmax",
        "vulkan12",
        "sampler_filter_minmax",
    ),
    (
        "EXT_shader_viewport_index_layer",
        "vulkan12",
        "shader_output_viewport_index",
    ),
    (
        "EXT_shader_viewport_index_layer",
        "vulkan12",
        "shader_output_layer",
    ),
];

pub fn require(requirements: &Requirements, code: &mut Code) {
    let is_empty = requirements.features.is_empty() && requirements.extensions.is_empty();
    let parameter = if is_empty { "_needs" } else { "needs" };
    code.item("Adds the features and extensions that its device must have.");
    document_unknown(requirements.unknown.iter().map(String::as_str), code);
    code.open(format!(
        "pub fn require({parameter}: &mut super::super::DeviceNeeds)"
    ));
    for Feature { owner, name } in &requirements.features {
        let owner = match owner.field {
            "features" => "features".into(),
            field => format!("{field}.get_or_insert_default()"),
        };
        code.line(format!("needs.{owner}.{name} = vk::TRUE;"));
    }
    for extension in &requirements.extensions {
        code.line(format!("needs.add_extension(c\"VK_{extension}\");"));
    }
    code.close();
}

pub fn device_needs(structs: &Set<&FeatureStruct>, code: &mut Code) {
    code.lines(include_str!("../templates/ash_device.rs"));
    code.blank_line();
    for it in structs {
        if let Some(structure_type) = it.newer_type {
            let features = commas(&it.features);
            code.line(format!(
                "newer_features!({}, {structure_type}, {features});",
                it.type_name
            ));
        }
    }
    let fields = structs.iter().map(|it| match it.newer_type {
        Some(_) => format!("{}: {}", it.field, it.type_name),
        None => format!("{}: ::ash::vk::{}<'static>", it.field, it.type_name),
    });
    code.list("device_needs! {", fields, "}");
    code.blank_line();
    code.open("impl DeviceNeeds");
    code.doc("Vulkan refuses an extension's struct beside that of the version which took the extension in.");
    code.open("fn move_into_core_structs(&mut self)");
    for it in structs {
        let Some(core) = it.core_struct() else {
            continue;
        };
        let (core, field) = (core.field, it.field);
        code.open(format!(
            "if let (Some(core), Some(own)) = (&mut self.{core}, self.{field})"
        ));
        it.features
            .iter()
            .for_each(|name| code.line(format!("core.{name} |= own.{name};")));
        code.line(format!("self.{field} = None;"));
        code.close();
    }
    for (extension, core, name) in STANDING_FOR_EXTENSIONS {
        code.open(format!("if let (Some(core), true) = (&mut self.{core}, self.extensions.contains(&c\"VK_{extension}\"))"));
        code.line(format!("core.{name} = ::ash::vk::TRUE;"));
        code.close();
    }
    code.close();
    code.close();
}
