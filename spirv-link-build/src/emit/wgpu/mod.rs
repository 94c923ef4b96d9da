//! Shader modules, layouts and pipelines for wgpu.

mod binding_types;
mod groups;
mod pipelines;

use binding_types::binding_type;
pub(super) use groups::write_shared;

use super::buffers::Buffer;
use super::code::{Code, bracketed, commas, literal};
use super::family::Family;
use super::interface::OutputInterface;
use super::layout::{self, Api, PipelineLayout};
use super::options::GenerateOptions;
use super::sets::{Layouts, declare};
use super::vertex::VertexStage;
use crate::base::{Set, Stage, Target};
use crate::reflect::{Binding, BindingKind};

const DEVICE: &str = "device: &wgpu::Device";

/// The layouts of each output, or what keeps wgpu from using one.
pub(super) fn layouts<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
) -> Result<Vec<Vec<PipelineLayout<'a>>>, String> {
    let mut stages = family
        .first()
        .reflection
        .entry_points
        .iter()
        .map(|it| it.stage);
    let is_wgsl = family.members.iter().all(|it| it.reflection.loads_wgsl());
    let is_read = |stage| matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute);
    if let Some(stage) = stages.find(|&stage| !is_read(stage) && !is_wgsl) {
        return Err(format!("wgpu reads no {stage} stage from SPIR-V"));
    }
    if !is_wgsl && family.members.iter().any(|it| !it.reflection.has_spirv()) {
        return Err("some of its permutations have only WGSL; set `wgpu-source = \"wgsl\"`".into());
    }
    let layouts = layout::layouts(family, options, Api::Wgpu)?;
    for (output, layouts) in family.members.iter().zip(&layouts) {
        for entry in layouts.iter().flat_map(PipelineLayout::entries) {
            // naga reads no array of buffers and no acceleration structure from SPIR-V.
            let needs_wgsl = entry.resource.array && entry.size.is_some()
                || entry.kind == BindingKind::AccelerationStructure;
            if binding_type(entry).is_none() || needs_wgsl && !output.reflection.loads_wgsl() {
                let Binding { name, source, .. } = entry.resource;
                let array = if entry.resource.array { " array" } else { "" };
                let resource = format!("{}{array} `{name}` from {source}", entry.kind.name());
                return Err(format!("wgpu has no binding for the {resource}"));
            }
        }
    }
    Ok(layouts)
}

/// `shared` has the path of each shared set's type from the top of the file.
pub(super) fn write(family: &Family, layouts: &[Layouts], shared: &[String], code: &mut Code) {
    code.item("Its shader module, layouts, bind groups and pipelines for wgpu.");
    code.module("wgpu");
    shader_module(family, code);
    if family.first().linked.target == Target::Wgpu && cfg!(feature = "wgsl") {
        let mut seen = Set::new();
        let names = family
            .members
            .iter()
            .flat_map(|it| &it.reflection.wgpu_features)
            .filter(|&it| seen.insert(it));
        let features = String::from_iter(names.map(|it| format!(".union(wgpu::Features::{it})")));
        code.item("What the device must be opened with.");
        code.line(format!(
            "pub const FEATURES: wgpu::Features = wgpu::Features::empty(){features};"
        ));
    }
    let stages = VertexStage::all(family);
    let fed = Vec::from_iter(stages.iter().filter(|it| vertex_layouts(family, it, code)));
    for layout in layouts {
        layout.write(code, |code| {
            for (&index, set) in &layout.sets {
                match set.shared() {
                    Some(at) => {
                        code.item(
                            "One bind group of this type serves every output that has the type.",
                        );
                        code.line(format!(
                            "pub type BindGroup{index}<'a> = {}{}<'a>;",
                            code.root(),
                            shared[at]
                        ));
                    }
                    None => groups::write(family, index, set, code),
                }
            }
            if let Some(index) = layout.own_set() {
                code.item(
                    "The one group that it shares with no other output, whichever number that has.",
                );
                code.line(format!("pub type OwnGroup<'a> = BindGroup{index}<'a>;"));
            }
            pipeline_layout(family, layout, code);
        });
    }
    pipelines::write(family, layouts, &fed, code);
    code.close("}");
}

fn shader_module(family: &Family, code: &mut Code) {
    let (label, key) = (literal(family.name), family.key.argument());
    let feature = |it: &OutputInterface| {
        if it.reflection.loads_wgsl() {
            "`wgsl`"
        } else {
            "`spirv`"
        }
    };
    let source = family.select(code, |it| match it.reflection.loads_wgsl() {
        true => format!("wgpu::ShaderSource::Wgsl(super::wgsl({key}).into())"),
        false => format!("wgpu::ShaderSource::SpirV(super::words({key}).into())"),
    });
    let features = Vec::from_iter(Set::from_iter(family.members.iter().map(feature))).join(" and ");
    code.doc(format!(
        "Loads the module. This needs wgpu's feature {features}."
    ));
    code.function(
        format!(
            "create_shader_module({}) -> wgpu::ShaderModule",
            commas([DEVICE, &family.key.parameter(code)])
        ),
        bracketed(
            "device.create_shader_module(wgpu::ShaderModuleDescriptor {",
            [format!("label: Some({label})"), format!("source: {source}")],
            "})",
        ),
    );
}

fn pipeline_layout(family: &Family, layout: &Layouts, code: &mut Code) {
    let key = &family.key;
    let size = |it: &&PipelineLayout| {
        it.ranges
            .iter()
            .map(|range| range.offset + range.size)
            .max()
            .unwrap_or(0)
            .to_string()
    };
    code.item("The bytes of push constants, which wgpu calls immediates.");
    key.value(code, "IMMEDIATE_SIZE", "u32", layout.each.iter().map(size));
    let groups = layout.set_numbers().map(|index| {
        let Some(set) = layout.sets.get(&index) else {
            return "None".into();
        };
        let arguments = [
            "device",
            if set.shared().is_some() {
                ""
            } else {
                key.argument()
            },
        ];
        let arguments = commas(
            arguments
                .into_iter()
                .chain(set.counts().map(String::as_str)),
        );
        let made = format!("BindGroup{index}::create_layout({arguments})");
        match set.each.iter().all(Option::is_some) {
            true => format!("Some(&{made})"),
            false => format!(
                "({}).as_ref()",
                key.select(
                    code,
                    set.each
                        .iter()
                        .map(|it| it.map_or("None".into(), |_| format!("Some({made})")))
                )
            ),
        }
    });
    let fields = [
        format!("label: Some({})", literal(family.name)),
        bracketed("bind_group_layouts: &[", groups, "]"),
        format!("immediate_size: {}", key.value_of("IMMEDIATE_SIZE")),
    ];
    code.item("The layout of its pipelines.");
    code.function(
        format!(
            "create_pipeline_layout({}) -> wgpu::PipelineLayout",
            commas([DEVICE, &key.parameter(code), &declare(layout.counts())])
        ),
        bracketed(
            "device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {",
            fields,
            "})",
        ),
    );
}

/// `None` if wgpu has no format for an attribute.
fn buffer_layout(buffer: &Buffer) -> Option<String> {
    let attributes = buffer.attributes.iter().map(|it| {
        let (format, offset, location) = (it.format.wgpu()?, it.offset, it.location);
        Some(format!("wgpu::VertexAttribute {{ format: wgpu::VertexFormat::{format}, offset: {offset}, shader_location: {location} }}"))
    });
    let fields = [
        format!("array_stride: {}", buffer.stride),
        format!(
            "step_mode: wgpu::VertexStepMode::{}",
            if buffer.per_instance {
                "Instance"
            } else {
                "Vertex"
            }
        ),
        bracketed(
            "attributes: &[",
            attributes.collect::<Option<Vec<_>>>()?,
            "]",
        ),
    ];
    Some(bracketed("wgpu::VertexBufferLayout {", fields, "}"))
}

/// Returns whether wgpu can feed the stage.
fn vertex_layouts(family: &Family, stage: &VertexStage, code: &mut Code) -> bool {
    let (module, prefix) = (&stage.first.module, stage.first.module.to_uppercase());
    if let Some(layout) = buffer_layout(&stage.first.interleaved).filter(|_| !family.key.has_axes())
    {
        code.item(format!("A buffer of `{module}::Vertex`."));
        code.lines(format!(
            "pub const {prefix}_LAYOUT: wgpu::VertexBufferLayout<'static> = {layout};"
        ));
    }
    let slots = |member: usize| {
        let layouts = stage.slots.iter().map(|it| {
            it.1[member].map_or(Some("None".into()), |buffer| {
                Some(format!("Some({})", buffer_layout(buffer)?))
            })
        });
        Some(bracketed("&[", layouts.collect::<Option<Vec<_>>>()?, "]"))
    };
    let Some(values) = (0..family.members.len())
        .map(slots)
        .collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    code.item(format!("The buffers of `{module}::buffers`, by slot."));
    family.key.value(
        code,
        &format!("{prefix}_BUFFERS"),
        "&'static [Option<wgpu::VertexBufferLayout<'static>>]",
        values,
    );
    true
}
