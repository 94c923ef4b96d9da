//! Prints the module `wgpu` of a family: its shader module, layouts, bind groups and pipelines.

use super::code::*;
use super::common::*;
use super::key::{declare_counts, option};
use super::template;
use super::wgpu_groups::{self, DEVICE, create};
use super::wgpu_layouts;
use crate::base::{Addition, Set, WgpuVersion};
use crate::emit::model::*;

pub fn print(family: &Family, vertex: &[VertexStage], module: &WgpuModule, code: &mut Code) {
    code.item("Its shader module, layouts, bind groups and pipelines for wgpu.");
    code.open_module("wgpu");
    shader_module(family, code);
    if let Some(features) = &module.features {
        code.item("The features that the device must be opened with.");
        code.constant(
            "FEATURES",
            "wgpu::Features",
            features_value("wgpu", features),
        );
    }
    code.item(LIMITS_DOC);
    code.constant(
        "LIMITS",
        "wgpu::Limits",
        limits_value("wgpu", &module.limits),
    );
    for (stage, names) in vertex.iter().zip(&module.vertex_layouts) {
        vertex_layouts(family, stage, names, module.version, code);
    }
    each_layout(family, &module.layouts, "", code, |layout, code| {
        wgpu_groups::print(family, layout, code);
        wgpu_layouts::print(family, layout, module.version, code);
    });
    states_and_pipelines(family, module, code);
    code.close();
}

const LIMITS_DOC: &str = "The limits that the device must be opened with. An array of resources whose length \
    the app\nchooses counts as one, and each override is at its default.";

/// Prints what the modules of all families use, and what one device needs for them all.
pub fn support(file: &ShadersFile, code: &mut Code) {
    let modules = file.modules.iter().filter_map(|it| it.wgpu.as_ref());
    if let Some(lists) = modules
        .map(|it| it.features.clone())
        .collect::<Option<Vec<_>>>()
    {
        code.item("The features that all outputs need together.");
        let features = Vec::from_iter(Set::from_iter(lists.concat()));
        code.constant(
            "WGPU_FEATURES",
            "::wgpu::Features",
            features_value("::wgpu", &features),
        );
    }
    code.item("The limits that all outputs need together.");
    code.constant(
        "WGPU_LIMITS",
        "::wgpu::Limits",
        limits_value("::wgpu", &file.wgpu_limits),
    );
    code.lines(template::for_file(
        include_str!("../templates/wgpu.rs"),
        file,
    ));
}

pub fn features_value(wgpu: &str, features: &[&str]) -> String {
    let features = features
        .iter()
        .map(|it| format!(".union({wgpu}::Features::{it})"));
    format!("{wgpu}::Features::empty(){}", String::from_iter(features))
}

fn limits_value(wgpu: &str, limits: &WgpuLimits) -> String {
    let mut base = format!("{wgpu}::Limits::{}()", limits.preset.constructor());
    if limits.has_mesh_stages {
        base += ".using_recommended_minimum_mesh_shader_values()";
    }
    if limits.has_acceleration_structures {
        base += ".using_minimum_supported_acceleration_structure_values()";
    }
    if limits.fields.is_empty() {
        return base;
    }
    let fields = limits
        .fields
        .iter()
        .map(|(name, value)| format!("    {name}: {value},\n"));
    format!(
        "{wgpu}::Limits {{\n{}    ..{base}\n}}",
        String::from_iter(fields)
    )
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

fn buffer_layout(buffer: &VertexBuffer) -> String {
    let attributes = buffer.attributes.iter().map(|it| {
        let name = it.format.for_wgpu().unwrap_or(it.format).wgpu_name();
        let format = format!("format: wgpu::VertexFormat::{name}");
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

fn vertex_layouts(
    family: &Family,
    stage: &VertexStage,
    names: &VertexLayouts,
    version: WgpuVersion,
    code: &mut Code,
) {
    const LAYOUT: &str = "wgpu::VertexBufferLayout<'static>";
    let (key, module) = (&family.key, &stage.module);
    if let (Some(name), Some(vertex)) = (&names.interleaved, &stage.interleaved) {
        code.item(format!("A buffer of `{module}::Vertex`."));
        code.constant(name, LAYOUT, buffer_layout(&vertex.buffer));
    }
    let has_gaps = version.has(Addition::OPTIONAL_VERTEX_BUFFERS);
    let values = (0..family.outputs.len()).map(|at| {
        let buffers = stage
            .slots
            .iter()
            .map(|it| it.0[at].as_ref().map(buffer_layout));
        match has_gaps {
            true => bracketed("&[", buffers.map(option), "]"),
            false => bracketed("&[", buffers.flatten(), "]"),
        }
    });
    let ty = format!(
        "{}[{}]",
        key.static_reference(),
        optional_if(has_gaps, LAYOUT)
    );
    code.item(format!("The buffers of `{module}::buffers`, by slot."));
    key.value(code, &names.buffers, &ty, values);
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

/// An optional entry point gives an `Option`.
fn entry_point(family: &Family, entry: usize) -> String {
    let value = family.key.value_of(&family.entries[entry].value);
    format!("super::super::entry_points::{value}")
}

/// The same in a function that returns `None` for a permutation without the entry point.
fn present_entry_point(family: &Family, entry: usize) -> String {
    entry_point(family, entry)
        + if family.entries[entry].is_optional {
            "?"
        } else {
            ""
        }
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
        StageKind::Task => ("wgpu::TaskState", None),
        StageKind::Mesh => ("wgpu::MeshState", None),
        StageKind::Vertex(name) => (
            "wgpu::VertexState",
            Some(format!("buffers: {}", buffers(key, name))),
        ),
        StageKind::Fragment(ColorTargets { locations, .. }) => {
            let count = locations.last().map_or(0, |last| last + 1);
            targets = format!("targets: &'a [Option<wgpu::ColorTargetState>; {count}]");
            ("wgpu::FragmentState", Some("targets".into()))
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
        format!(
            "entry_point: Some({}.name)",
            present_entry_point(family, entry)
        ),
        format!("compilation_options: {options}"),
    ];
    let (state, is_optional) = (
        struct_literal(ty, fields.into_iter().chain(last_field)),
        family.entries[entry].is_optional,
    );
    code.item(entry_doc(&family.entries[entry]));
    code.function(
        format!("{}<'a>", family.entries[entry].function),
        &[module, &key.parameter(code), constants, &targets],
        &optional_if(is_optional, &format!("{ty}<'a>")),
        if is_optional {
            option(Some(state))
        } else {
            state
        },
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
    let output = family.live_position().map(|it| format!("output: {it}"));
    struct_literal(
        &format!("{root}WgpuProgram"),
        fields.into_iter().chain(output),
    )
}

fn pipeline(family: &Family, pipeline: &Pipeline, layout: &FamilyLayout, code: &mut Code) {
    let (root, mut targets) = (code.root(), String::new());
    let mut result = format!("{root}RenderPipelineBuilder");
    let program = program(family, pipeline, layout, &root);
    let mut made = String::from("program");
    let mut task = None;
    for stage in &pipeline.stages {
        let entry = present_entry_point(family, stage.entry);
        match &stage.kind {
            StageKind::Compute => {
                made += &format!(".compute({entry})");
                result = format!("{root}ComputePipeline");
            }
            StageKind::Vertex(name) => {
                made += &format!(".render({entry}, {})", buffers(&family.key, name))
            }
            StageKind::Task => task = Some(entry),
            StageKind::Mesh => made += &format!(".mesh({}, {entry})", option(task.take())),
            StageKind::Fragment(ColorTargets { locations, written }) => {
                let mut arguments = "&[0; 0], 0, None::<wgpu::ColorTargetState>".into();
                if let count @ 1.. = locations.len() {
                    let written = family
                        .key
                        .select(code, written.iter().map(|it| format!("{it:#b}")));
                    targets = format!("targets: [impl Into<wgpu::ColorTargetState>; {count}]");
                    arguments = format!("&{locations:?}, {written}, targets");
                }
                made += &format!(
                    "\n    .fragment({}, {arguments})",
                    entry_point(family, stage.entry)
                );
            }
        }
    }
    let mut body = format!("let program = {program};\n{made}");
    code.item(pipeline_doc(family, pipeline));
    if pipeline.exists.contains(&false) {
        let exists = family
            .key
            .select(code, pipeline.exists.iter().map(bool::to_string));
        body = format!(
            "let exists = {exists};\nif !exists {{\n    return None;\n}}\nlet program = {program};\nSome({made})"
        );
        result = optional_if(true, &result);
        code.doc("It is `None` for a permutation that has other entry points.");
    }
    let overrides = match family.has_overrides() {
        true => "overrides: &super::super::Overrides",
        false => "",
    };
    let (key, counts) = (family.key.parameter(code), &layout.counts);
    let parameters = [DEVICE, &key, overrides, &declare_counts(counts), &targets];
    code.function(&pipeline.function, &parameters, &result, body);
}

fn pipeline_doc(family: &Family, pipeline: &Pipeline) -> String {
    let names = pipeline
        .stages
        .iter()
        .map(|it| quoted(family.entries[it.entry].name));
    let (names, last) = (
        Vec::from_iter(names).join(" and "),
        &pipeline.stages[pipeline.stages.len() - 1],
    );
    match &last.kind {
        StageKind::Compute => format!("The compute stage {names}."),
        StageKind::Fragment(targets)
            if targets.written.iter().any(|&it| it != targets.written[0]) =>
        {
            format!(
                "{names}, with a format or state for each of the locations {}.\n\
             A permutation leaves out those that it does not write.",
                commas(&targets.locations)
            )
        }
        StageKind::Fragment(_) => {
            format!("{names}, with a format or state for each location that it writes.")
        }
        _ => format!("{names} alone, which draws only depth."),
    }
}
