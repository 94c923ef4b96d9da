//! Prints the module `wgpu` of a family: its shader module, layouts, bind groups and pipelines.

mod groups;
mod pipelines;

use groups::DEVICE;
pub use groups::shared_group;

use super::code::{Code, bracketed, call, commas, literal, struct_literal};
use super::common::each_layout;
use super::key::option;
use crate::base::Set;
use crate::emit::model::wgpu::{VertexLayouts, WgpuModule};
use crate::emit::model::{Family, FamilyLayout, VertexBuffer, VertexStage};

pub fn print(family: &Family, vertex: &[VertexStage], module: &WgpuModule, code: &mut Code) {
    code.item("Its shader module, layouts, bind groups and pipelines for wgpu.");
    code.open_module("wgpu");
    shader_module(family, code);
    if let Some(features) = &module.features {
        let features = (features.iter()).map(|it| format!(".union(wgpu::Features::{it})"));
        let value = format!("wgpu::Features::empty(){}", String::from_iter(features));
        code.item("What the device must be opened with.");
        code.constant("FEATURES", "wgpu::Features", value);
    }
    for (stage, names) in vertex.iter().zip(&module.vertex_layouts) {
        vertex_layouts(family, stage, names, code);
    }
    each_layout(family, &module.layouts, code, |layout, code| {
        groups::print(family, layout, code);
        pipeline_layout(family, layout, code);
    });
    pipelines::print(family, module, code);
    code.close();
}

fn shader_module(family: &Family, code: &mut Code) {
    let (key, argument, mut features) = (&family.key, family.key.argument(), Set::new());
    let sources = family.reflections().map(|it| {
        let (feature, variant, function) = match it.loads_wgsl() {
            true => ("`wgsl`", "Wgsl", "wgsl"),
            false => ("`spirv`", "SpirV", "words"),
        };
        features.insert(feature);
        format!("wgpu::ShaderSource::{variant}(super::{function}({argument}).into())")
    });
    let fields = [
        format!("label: Some({})", literal(family.name)),
        format!("source: {}", key.select(code, sources)),
    ];
    let features = Vec::from_iter(features).join(" and ");
    code.doc(format!(
        "Loads the module. This needs wgpu's feature {features}."
    ));
    let open = "device.create_shader_module(wgpu::ShaderModuleDescriptor {";
    let (parameters, body) = (
        [DEVICE, &key.parameter(code)],
        bracketed(open, fields, "})"),
    );
    code.function(
        "create_shader_module",
        &parameters,
        "wgpu::ShaderModule",
        body,
    );
}

fn pipeline_layout(family: &Family, layout: &FamilyLayout, code: &mut Code) {
    let (key, size) = (&family.key, family.key.value_name("IMMEDIATE_SIZE"));
    let sizes = layout.push_ranges.iter().map(|ranges| {
        let ends = ranges.iter().map(|it| it.offset + it.size);
        ends.max().unwrap_or(0).to_string()
    });
    code.item("The bytes of push constants, which wgpu calls immediates.");
    key.value(code, &size, "u32", sizes);
    let groups = layout.sets_with_gaps().map(|set| {
        let Some(set) = set else { return "None".into() };
        let arguments = match set.shared() {
            Some(_) => commas(&set.count_parameters),
            None => key.arguments_with(&set.count_parameters),
        };
        let function = format!("BindGroup{}::create_layout", set.index);
        let made = call(function, &["device", &arguments]);
        if set.uses.is_in_all() {
            return format!("Some(&{made})");
        }
        let optional = key.select_option(code, set.uses.map(|_| made.clone()));
        format!("({optional}).as_ref()")
    });
    let fields = [
        format!("label: Some({})", literal(family.name)),
        bracketed("bind_group_layouts: &[", groups, "]"),
        format!("immediate_size: {}", key.value_of(&size)),
    ];
    let open = "device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {";
    code.item("The layout of its pipelines.");
    code.function(
        "create_pipeline_layout",
        &[DEVICE, &key.parameters_with(&layout.count_parameters, code)],
        "wgpu::PipelineLayout",
        bracketed(open, fields, "})"),
    );
}

fn buffer_layout(buffer: &VertexBuffer) -> String {
    let attributes = buffer.attributes.iter().map(|it| {
        let format = format!("format: wgpu::VertexFormat::{}", it.format.wgpu_name());
        let place = format!("offset: {}, shader_location: {}", it.offset, it.location);
        format!("wgpu::VertexAttribute {{ {format}, {place} }}")
    });
    let fields = [
        format!("array_stride: {}", buffer.stride),
        format!("step_mode: wgpu::VertexStepMode::{:?}", buffer.step),
        bracketed("attributes: &[", attributes, "]"),
    ];
    struct_literal("wgpu::VertexBufferLayout", fields)
}

fn vertex_layouts(family: &Family, stage: &VertexStage, names: &VertexLayouts, code: &mut Code) {
    const LAYOUT: &str = "wgpu::VertexBufferLayout<'static>";
    let (key, module) = (&family.key, &stage.module);
    if let (Some(name), Some(vertex)) = (&names.interleaved, &stage.interleaved) {
        code.item(format!("A buffer of `{module}::Vertex`."));
        code.constant(name, LAYOUT, buffer_layout(&vertex.buffer));
    }
    if let Some(name) = &names.buffers {
        let values = (0..family.outputs.len()).map(|at| {
            let buffers = stage.slots.iter().map(|it| it.buffers.0[at].as_ref());
            bracketed("&[", buffers.map(|it| option(it.map(buffer_layout))), "]")
        });
        let ty = format!("{}[Option<{LAYOUT}>]", key.static_reference());
        code.item(format!("The buffers of `{module}::buffers`, by slot."));
        key.value(code, name, &ty, values);
    }
}
