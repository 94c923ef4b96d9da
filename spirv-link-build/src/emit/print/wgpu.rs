//! Prints the module `wgpu` of a family: its shader module, layouts, bind groups and pipelines.

use super::code::*;
use super::common::*;
use super::key::{declare_counts, option};
use super::wgpu_groups::{self, DEVICE, create};
use crate::base::Set;
use crate::emit::model::*;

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
    each_layout(family, &module.layouts, "", code, |layout, code| {
        wgpu_groups::print(family, layout, code);
        pipeline_layout(family, layout, code);
    });
    states_and_pipelines(family, module, code);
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
    let fields = [format!("source: {}", key.select(code, sources))];
    let features = Vec::from_iter(features).join(" and ");
    code.doc(format!(
        "Loads the module. This needs wgpu's feature {features}."
    ));
    let (ty, parameters) = ("wgpu::ShaderModule", [DEVICE, &key.parameter(code)]);
    let body = create("shader_module", ty, family.name, fields);
    code.function("create_shader_module", &parameters, ty, body);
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
            Some(_) => commas(&set.counts),
            None => key.arguments_with(&set.counts),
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
        bracketed("bind_group_layouts: &[", groups, "]"),
        format!("immediate_size: {}", key.value_of(&size)),
    ];
    code.item("The layout of its pipelines.");
    code.function(
        "create_pipeline_layout",
        &[DEVICE, &key.parameters_with(&layout.counts, code)],
        "wgpu::PipelineLayout",
        create(
            "pipeline_layout",
            "&wgpu::PipelineLayout",
            family.name,
            fields,
        ),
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
            let buffers = stage.slots.iter().map(|it| it.0[at].as_ref());
            bracketed("&[", buffers.map(|it| option(it.map(buffer_layout))), "]")
        });
        let ty = format!("{}[Option<{LAYOUT}>]", key.static_reference());
        code.item(format!("The buffers of `{module}::buffers`, by slot."));
        key.value(code, name, &ty, values);
    }
}

fn states_and_pipelines(family: &Family, module: &WgpuModule, code: &mut Code) {
    if module.stages.iter().any(|it| it.kind != StageKind::Compute) {
        code.item("Each stage that draws, for a pipeline that is put together by hand.");
        code.open_module("states");
        module.stages.iter().for_each(|it| state(family, it, code));
        code.close();
    }
    if !module.pipelines.is_empty() {
        code.item("Each pipeline, by its entry points.");
        code.open_module("pipelines");
        for it in &module.pipelines {
            pipeline(family, it, &module.layouts[it.layout], code);
        }
        code.close();
    }
}

fn entry_point(family: &Family, entry: usize) -> String {
    let value = family.key.value_of(&family.entries[entry].value);
    format!("super::super::entry_points::{value}")
}

fn buffers(key: &Key, name: &Option<Identifier>) -> String {
    match name {
        Some(name) => format!("super::{}", key.value_of(name)),
        None => "&[]".into(),
    }
}

fn state(family: &Family, stage: &WgpuStage, code: &mut Code) {
    let (key, entry, mut targets) = (&family.key, stage.entry, String::new());
    let (ty, last_field) = match &stage.kind {
        StageKind::Compute => return,
        StageKind::Vertex(name) => (
            "wgpu::VertexState",
            format!("buffers: {}", buffers(key, name)),
        ),
        StageKind::Fragment(locations) => {
            let count = locations.last().map_or(0, |last| last + 1);
            targets = format!("targets: &'a [Option<wgpu::ColorTargetState>; {count}]");
            ("wgpu::FragmentState", "targets".into())
        }
    };
    let (mut constants, mut options) = ("", "Default::default()");
    if family.has_overrides() {
        constants = "constants: &'a [(&'a str, f64)]";
        options = "wgpu::PipelineCompilationOptions { constants, ..Default::default() }";
    }
    let module = "module: &'a wgpu::ShaderModule";
    let fields = [
        "module".into(),
        format!("entry_point: Some({}.name)", entry_point(family, entry)),
        format!("compilation_options: {options}"),
        last_field,
    ];
    code.item(entry_doc(&family.entries[entry]));
    code.function(
        format!("{}<'a>", family.entries[entry].function),
        &[module, &key.parameter(code), constants, &targets],
        &format!("{ty}<'a>"),
        struct_literal(ty, fields),
    );
}

fn program(family: &Family, pipeline: &Pipeline, layout: &FamilyLayout, root: &str) -> String {
    let key = family.key.argument();
    let label = literal(&format!("{} {}", family.name, pipeline.function.word));
    let create_layout = match &layout.module {
        Some(module) => format!("super::{}::create_pipeline_layout", module.name),
        None => "super::create_pipeline_layout".into(),
    };
    let arguments = family.key.arguments_with(&layout.counts);
    let module = call("super::create_shader_module", &["device", key]);
    let fields = [
        "device: device.clone()".into(),
        format!("label: {label}"),
        format!("module: {module}"),
        format!("layout: {}", call(create_layout, &["device", &arguments])),
        match family.has_overrides() {
            true => format!("constants: {root}wgpu_constants(&overrides.values({key}))"),
            false => "constants: Vec::new()".into(),
        },
    ];
    struct_literal(&format!("{root}WgpuProgram"), fields)
}

fn pipeline(family: &Family, pipeline: &Pipeline, layout: &FamilyLayout, code: &mut Code) {
    let (root, mut targets) = (code.root(), String::new());
    let mut result = format!("{root}RenderPipelineBuilder");
    let program = program(family, pipeline, layout, &root);
    let (mut body, mut doc) = (format!("let program = {program};\nprogram"), String::new());
    let first = quoted(family.entries[pipeline.stages[0].entry].name);
    for stage in &pipeline.stages {
        let entry = entry_point(family, stage.entry);
        match &stage.kind {
            StageKind::Compute => {
                doc = format!("The compute stage {first}.");
                body += &format!(".compute({entry})");
                result = "wgpu::ComputePipeline".into();
            }
            StageKind::Vertex(name) => {
                doc = format!("{first} alone, which draws only depth.");
                body += &format!(".render({entry}, {})", buffers(&family.key, name));
            }
            StageKind::Fragment(locations) => {
                let both = format!("{first} and {}", quoted(family.entries[stage.entry].name));
                doc = format!("{both}, with a format or state for each location that it writes.");
                let mut arguments = "&[0; 0], None::<wgpu::ColorTargetState>".into();
                if let count @ 1.. = locations.len() {
                    targets = format!("targets: [impl Into<wgpu::ColorTargetState>; {count}]");
                    arguments = format!("&{locations:?}, targets");
                }
                body += &format!("\n    .fragment({entry}, {arguments})");
            }
        }
    }
    code.item(doc);
    let overrides = match family.has_overrides() {
        true => "overrides: &super::super::Overrides",
        false => "",
    };
    let (key, counts) = (family.key.parameter(code), &layout.counts);
    let parameters = [DEVICE, &key, overrides, &declare_counts(counts), &targets];
    code.function(&pipeline.function, &parameters, &result, body);
}
