//! Prints the state of each stage, and a function that makes each pipeline.

use super::groups::DEVICE;
use crate::emit::model::wgpu::{Pipeline, PipelineStages, StageState, VertexState, WgpuModule};
use crate::emit::model::{Family, FamilyLayout};
use crate::emit::print::code::{Code, call, literal, quoted, struct_literal};
use crate::emit::print::common::entry_doc;
use crate::emit::print::key::count_parameters;

pub fn print(family: &Family, module: &WgpuModule, code: &mut Code) {
    if !module.states.is_empty() {
        code.item("Each stage that draws, for a pipeline that is put together by hand.");
        code.open_module("states");
        module.states.iter().for_each(|it| state(family, it, code));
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

fn buffers(family: &Family, vertex: &VertexState) -> String {
    match &vertex.buffers {
        Some(name) => format!("super::{}", family.key.value_of(name)),
        None => "&[]".into(),
    }
}

fn state(family: &Family, state: &StageState, code: &mut Code) {
    let mut parameters = vec![
        "module: &'a wgpu::ShaderModule".into(),
        family.key.parameter(code),
    ];
    let mut options = "Default::default()";
    if family.has_overrides() {
        parameters.push("constants: &'a [(&'a str, f64)]".into());
        options = "wgpu::PipelineCompilationOptions { constants, ..Default::default() }";
    }
    let (entry, ty, last_field) = match state {
        StageState::Vertex(vertex) => {
            let field = format!("buffers: {}", buffers(family, vertex));
            (vertex.entry, "wgpu::VertexState", field)
        }
        StageState::Fragment(fragment) => {
            let count = fragment.targets.last().map_or(0, |last| last + 1);
            parameters.push(format!(
                "targets: &'a [Option<wgpu::ColorTargetState>; {count}]"
            ));
            (fragment.entry, "wgpu::FragmentState", "targets".into())
        }
    };
    let fields = [
        "module".into(),
        format!("entry_point: Some({}.name)", entry_point(family, entry)),
        format!("compilation_options: {options}"),
        last_field,
    ];
    code.item(entry_doc(&family.entries[entry]));
    code.function(
        format!("{}<'a>", family.entries[entry].function),
        &Vec::from_iter(parameters.iter().map(String::as_str)),
        &format!("{ty}<'a>"),
        struct_literal(ty, fields),
    );
}

/// Makes the `WgpuProgram`, which holds what the stages of a pipeline have in common.
fn program(family: &Family, pipeline: &Pipeline, layout: &FamilyLayout, root: &str) -> String {
    let key = family.key.argument();
    let label = literal(&format!("{} {}", family.name, pipeline.function.word));
    let create_layout = match &layout.module {
        Some(module) => format!("super::{}::create_pipeline_layout", module.name),
        None => "super::create_pipeline_layout".into(),
    };
    let arguments = family.key.arguments_with(&layout.count_parameters);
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
    let name = |entry: usize| quoted(family.entries[entry].name);
    let mut body = format!(
        "let program = {};\n",
        program(family, pipeline, layout, &root)
    );
    let result = match &pipeline.stages {
        &PipelineStages::Compute { entry } => {
            code.item(format!("The compute stage {}.", name(entry)));
            body += &format!("program.compute({})", entry_point(family, entry));
            "wgpu::ComputePipeline".into()
        }
        PipelineStages::Render(vertex, fragment) => {
            let (first, entry) = (name(vertex.entry), entry_point(family, vertex.entry));
            body += &format!("program.render({entry}, {})", buffers(family, vertex));
            if let Some(fragment) = fragment {
                let (second, entry) = (name(fragment.entry), entry_point(family, fragment.entry));
                code.item(format!(
                    "{first} and {second}, with a format or state for each location that it writes."
                ));
                let mut arguments = "&[0; 0], None::<wgpu::ColorTargetState>".into();
                if let count @ 1.. = fragment.targets.len() {
                    targets = format!("targets: [impl Into<wgpu::ColorTargetState>; {count}]");
                    arguments = format!("&{:?}, targets", fragment.targets);
                }
                body += &format!("\n    .fragment({entry}, {arguments})");
            } else {
                code.item(format!("{first} alone, which draws only depth."));
            }
            format!("{root}RenderPipelineBuilder")
        }
    };
    let overrides = match family.has_overrides() {
        true => "overrides: &super::super::Overrides",
        false => "",
    };
    let (key, counts) = (family.key.parameter(code), &layout.count_parameters);
    let parameters = [DEVICE, &key, overrides, &count_parameters(counts), &targets];
    code.function(&pipeline.function, &parameters, &result, body);
}
