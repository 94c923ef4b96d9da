//! The state of each stage, and a function for each pipeline.

use super::DEVICE;
use crate::base::{Set, Stage};
use crate::emit::code::{Code, bracketed, commas, entry_point_doc, literal, quoted};
use crate::emit::family::Family;
use crate::emit::names::{Case, Namer};
use crate::emit::sets::{Layouts, declare};
use crate::emit::vertex::VertexStage;
use crate::reflect::{Reflection, Shape};

/// Far above what any device takes.
const MOST_TARGETS: u32 = 64;

struct Writer<'a> {
    family: &'a Family<'a>,
    /// The vertex stages whose inputs wgpu has formats for.
    fed: &'a [&'a VertexStage<'a>],
}

pub(super) fn write(family: &Family, layouts: &[Layouts], fed: &[&VertexStage], code: &mut Code) {
    let writer = Writer { family, fed };
    let entries = &family.first().reflection.entry_points;
    let drawing = Vec::from_iter(
        (0..entries.len()).filter(|&at| entries[at].stage != Stage::Compute && writer.can_run(at)),
    );
    if !drawing.is_empty() {
        code.item("Each stage that draws, for a pipeline that is put together by hand.");
        code.module("states");
        let functions = family.entry_functions();
        drawing
            .iter()
            .for_each(|&at| writer.state(at, &functions[at], code));
        code.close("}");
    }

    let pipelines = family.pipelines.iter().flatten();
    let pipelines = pipelines.filter(|it| {
        entries[it[0]].stage != Stage::Fragment && it.iter().all(|&at| writer.can_run(at))
    });
    let pipelines = Vec::from_iter(pipelines.filter_map(|it| {
        Some((
            it,
            layouts
                .iter()
                .filter(|own| own.serves(it))
                .min_by_key(|own| own.entry_count())?,
        ))
    }));
    if pipelines.is_empty() {
        return;
    }
    let names = pipelines.iter().map(|(it, _)| match it[..] {
        [first, second] if entries[first].name == entries[second].name => {
            entries[first].name.clone()
        }
        _ => family.name_entries(it),
    });
    code.item("Each pipeline, by its entry points.");
    code.module("pipelines");
    for ((stages, layout), name) in pipelines
        .iter()
        .zip(Namer::new(Case::Snake).all(&Vec::from_iter(names)))
    {
        writer.pipeline(stages, layout, &name, code);
    }
    code.close("}");
}

/// The locations that a fragment stage writes.
fn written(reflection: &Reflection, entry: usize) -> Set<u32> {
    let locations = reflection.entry_points[entry]
        .outputs
        .iter()
        .flat_map(|it| {
            let count = match reflection[it.ty].shape {
                Shape::Array {
                    length: Some(length),
                    ..
                } => length.min(MOST_TARGETS.into()) as u32,
                _ => 1,
            };
            it.location..it.location.saturating_add(count)
        });
    locations.collect()
}

impl Writer<'_> {
    fn can_run(&self, at: usize) -> bool {
        let mut each = self
            .family
            .members
            .iter()
            .map(|it| (it, &it.reflection.entry_points[at]));
        each.all(|(output, entry)| match entry.stage {
            Stage::Vertex => {
                entry.inputs.is_empty()
                    || self.stage(at).is_some()
                        && output.vertex_inputs.iter().any(|it| it.entry == at)
            }
            Stage::Fragment => written(output.reflection, at)
                .iter()
                .last()
                .is_none_or(|&it| it < MOST_TARGETS),
            stage => stage == Stage::Compute,
        })
    }

    fn stage(&self, at: usize) -> Option<&&VertexStage<'_>> {
        self.fed.iter().find(|it| it.first.entry == at)
    }

    /// From a module within `wgpu`.
    fn buffers(&self, at: usize) -> String {
        let name = |stage: &&VertexStage| format!("{}_BUFFERS", stage.first.module.to_uppercase());
        self.stage(at).map_or("&[]".into(), |it| {
            format!("super::{}", self.family.key.value_of(&name(it)))
        })
    }

    fn entry(&self, at: usize) -> String {
        format!(
            "super::super::entry_points::{}",
            self.family
                .key
                .value_of(&self.family.first().entry_constants[at])
        )
    }

    /// The locations that some permutation writes.
    fn targets(&self, at: usize) -> Set<u32> {
        self.family
            .members
            .iter()
            .flat_map(|it| written(it.reflection, at))
            .collect()
    }

    fn state(&self, at: usize, function: &str, code: &mut Code) {
        let entry = &self.family.first().reflection.entry_points[at];
        let count = self.targets(at).iter().last().map_or(0, |last| last + 1);
        let (ty, parameter, field) = match entry.stage {
            Stage::Vertex => (
                "Vertex",
                String::new(),
                format!("buffers: {}", self.buffers(at)),
            ),
            _ => (
                "Fragment",
                format!("targets: &'a [Option<wgpu::ColorTargetState>; {count}]"),
                "targets".into(),
            ),
        };
        let (constants, options) = match self.family.has_overrides() {
            true => (
                "constants: &'a [(&'a str, f64)]",
                "wgpu::PipelineCompilationOptions { constants, ..Default::default() }",
            ),
            false => ("", "Default::default()"),
        };
        let parameters = commas([
            "module: &'a wgpu::ShaderModule",
            &self.family.key.parameter(code),
            constants,
            &parameter,
        ]);
        let fields = [
            "module".into(),
            format!("entry_point: Some({}.name)", self.entry(at)),
            format!("compilation_options: {options}"),
            field,
        ];
        code.item(entry_point_doc(entry));
        code.function(
            format!("{function}<'a>({parameters}) -> wgpu::{ty}State<'a>"),
            bracketed(&format!("wgpu::{ty}State {{"), fields, "}"),
        );
    }

    fn pipeline(&self, stages: &[usize], layout: &Layouts, name: &str, code: &mut Code) {
        let (family, root) = (self.family, code.root());
        let (key, entries) = (
            family.key.argument(),
            &family.first().reflection.entry_points,
        );
        let (overrides, constants) = match family.has_overrides() {
            true => (
                "overrides: &super::super::Overrides",
                format!("{root}wgpu_constants(&overrides.values({key}))"),
            ),
            false => ("", "Vec::new()".into()),
        };
        let mut parameters = vec![
            DEVICE.into(),
            family.key.parameter(code),
            overrides.into(),
            declare(layout.counts()),
        ];
        let arguments = commas(
            ["device", key]
                .into_iter()
                .chain(layout.counts().map(String::as_str)),
        );
        let program = [
            "device: device.clone()".into(),
            format!(
                "label: {}",
                literal(&format!(
                    "{} {}",
                    family.name,
                    name.trim_start_matches("r#")
                ))
            ),
            format!(
                "module: super::create_shader_module({})",
                commas(["device", key])
            ),
            format!(
                "layout: super::{}create_pipeline_layout({arguments})",
                layout.path()
            ),
            format!("constants: {constants}"),
        ];
        let program = bracketed(
            &format!("let program = {root}WgpuProgram {{"),
            program,
            "};",
        );
        let (first, shown) = (self.entry(stages[0]), quoted(&entries[stages[0]].name));
        if entries[stages[0]].stage == Stage::Compute {
            code.item(format!("The compute stage {shown}."));
            return code.function(
                format!("{name}({}) -> wgpu::ComputePipeline", commas(parameters)),
                format!("{program}\nprogram.compute({first})"),
            );
        }
        let mut body = format!(
            "{program}\nprogram.render({first}, {})",
            self.buffers(stages[0])
        );
        match *stages {
            [_, fragment] => {
                let targets = Vec::from_iter(self.targets(fragment));
                code.item(format!(
                    "{shown} and {}, with a format or state for each location that it writes.",
                    quoted(&entries[fragment].name)
                ));
                let (locations, given) = match targets.len() {
                    0 => ("[0; 0]".into(), "None::<wgpu::ColorTargetState>"),
                    count => {
                        parameters.push(format!(
                            "targets: [impl Into<wgpu::ColorTargetState>; {count}]"
                        ));
                        (format!("{targets:?}"), "targets")
                    }
                };
                body += &format!(
                    "\n    .fragment({}, &{locations}, {given})",
                    self.entry(fragment)
                );
            }
            _ => code.item(format!("{shown} alone, which draws only depth.")),
        }
        code.function(
            format!(
                "{name}({}) -> {root}RenderPipelineBuilder",
                commas(parameters)
            ),
            body,
        );
    }
}
