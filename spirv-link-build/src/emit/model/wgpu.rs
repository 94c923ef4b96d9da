//! Decides whether wgpu can use a family, and which of its stages and pipelines it can run.

use super::family::Family;
use super::layout::{self, Api, OutputLayouts, PipelineLayout};
use super::names::{Case, Identifier, Namer};
use super::plain::VertexStage;
use super::sets::FamilyLayout;
use super::wgpu_binding::BindingType;
use crate::base::{Set, Stage, Target};
use crate::emit::options::GenerateOptions;
use crate::reflect::{Binding, BindingKind, Shape};

/// No device has this many color targets.
const MAX_TARGETS: u32 = 64;

pub struct WgpuModule<'a> {
    /// The features that the device needs are known only for the target `wgpu`.
    pub features: Option<Vec<&'a String>>,
    pub vertex_layouts: Vec<VertexLayouts>,
    pub layouts: Vec<FamilyLayout<'a>>,
    /// Lists the stages that wgpu can run in every permutation.
    pub stages: Vec<WgpuStage>,
    pub pipelines: Vec<Pipeline>,
}

impl<'a> WgpuModule<'a> {
    pub fn new(family: &Family<'a>, vertex: &[VertexStage], layouts: OutputLayouts<'a>) -> Self {
        let features = (family.target() == Target::Wgpu && cfg!(feature = "wgsl")).then(|| {
            let mut seen = Set::new();
            let features = family.reflections().flat_map(|it| &it.wgpu_features);
            features.filter(|&it| seen.insert(it)).collect()
        });
        let vertex_layouts = Vec::from_iter(vertex.iter().map(|it| VertexLayouts::new(family, it)));
        let layouts = FamilyLayout::merge(family, layouts);
        let stages = runnable_stages(family, &vertex_layouts);
        let pipelines = pipelines(family, &stages, &layouts);
        Self {
            features,
            vertex_layouts,
            layouts,
            stages,
            pipelines,
        }
    }
}

/// The error says why wgpu cannot use the family.
pub fn wgpu_layouts<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
) -> Result<OutputLayouts<'a>, String> {
    if !family.reflections().all(|it| it.loads_wgsl()) {
        let is_read = |stage| matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute);
        if let Some(entry) = family.entries.iter().find(|it| !is_read(it.stage)) {
            return Err(format!("wgpu reads no {} stage from SPIR-V", entry.stage));
        }
        if !family.reflections().all(|it| it.has_spirv()) {
            let cause = "some of its permutations have only WGSL, and others only SPIR-V";
            return Err(cause.into());
        }
    }
    let layouts = layout::layouts(family, options, Api::Wgpu)?;
    for (reflection, layouts) in family.reflections().zip(&layouts) {
        for entry in layouts.iter().flat_map(PipelineLayout::entries) {
            // naga reads no array of buffers and no acceleration structure from SPIR-V.
            let needs_wgsl = entry.resource.array && entry.size.is_some()
                || entry.kind == BindingKind::AccelerationStructure;
            if BindingType::of(entry).is_none() || needs_wgsl && !reflection.loads_wgsl() {
                let Binding { name, source, .. } = entry.resource;
                let array = if entry.resource.array { " array" } else { "" };
                let resource = format!("{}{array} `{name}` from {source}", entry.kind.name());
                return Err(format!("wgpu has no binding for the {resource}"));
            }
        }
    }
    Ok(layouts)
}

/// Names the buffer layouts of a vertex stage. A name is `None` if wgpu lacks a format for it.
pub struct VertexLayouts {
    entry: usize,
    pub interleaved: Option<Identifier>,
    pub buffers: Option<Identifier>,
}

#[derive(Clone)]
pub struct WgpuStage {
    pub entry: usize,
    pub kind: StageKind,
}

#[derive(Clone, PartialEq)]
pub enum StageKind {
    Compute,
    /// Names the buffer layouts, unless the stage has no inputs.
    Vertex(Option<Identifier>),
    /// Lists the locations that some permutation writes, in ascending order.
    Fragment(Vec<u32>),
}

pub struct Pipeline {
    pub function: Identifier,
    pub stages: Vec<WgpuStage>,
    /// This is a position among the layouts of the module.
    pub layout: usize,
}

impl VertexLayouts {
    fn new(family: &Family, stage: &VertexStage) -> Self {
        let prefix = stage.module.word.to_uppercase();
        let fits = (stage.interleaved.iter()).any(|it| it.buffer.fits_wgpu());
        let mut buffers = stage.slots.iter().flat_map(|it| it.present());
        let all_fit = buffers.all(|it| it.fits_wgpu());
        Self {
            entry: stage.entry,
            interleaved: fits.then(|| Identifier::of(format!("{prefix}_LAYOUT"))),
            buffers: all_fit.then(|| family.key.value_name(&format!("{prefix}_BUFFERS"))),
        }
    }
}

fn runnable_stages(family: &Family, vertex_layouts: &[VertexLayouts]) -> Vec<WgpuStage> {
    let kind_of = |entry: usize| match family.entries[entry].stage {
        Stage::Vertex => {
            let layouts = vertex_layouts.iter().find(|it| it.entry == entry);
            let buffers = layouts.and_then(|it| it.buffers.clone());
            let is_fed = family.outputs.iter().all(|output| {
                output.reflection.entry_points[entry].inputs.is_empty()
                    || buffers.is_some() && output.vertex_inputs.iter().any(|it| it.entry == entry)
            });
            is_fed.then_some(StageKind::Vertex(buffers))
        }
        Stage::Fragment => {
            let targets = written_locations(family, entry);
            let fits = targets.iter().all(|&it| it < MAX_TARGETS);
            fits.then_some(StageKind::Fragment(targets))
        }
        stage => (stage == Stage::Compute).then_some(StageKind::Compute),
    };
    let stage = |entry| kind_of(entry).map(|kind| WgpuStage { entry, kind });
    (0..family.entries.len()).filter_map(stage).collect()
}

fn written_locations(family: &Family, entry: usize) -> Vec<u32> {
    let mut locations = Set::<u32>::new();
    for reflection in family.reflections() {
        for output in &reflection.entry_points[entry].outputs {
            let count = match reflection[output.ty].shape {
                Shape::Array { length, .. } => length.unwrap_or(1).min(MAX_TARGETS.into()) as u32,
                _ => 1,
            };
            locations.extend(output.location..output.location.saturating_add(count));
        }
    }
    Vec::from_iter(locations)
}

fn pipelines(family: &Family, runnable: &[WgpuStage], layouts: &[FamilyLayout]) -> Vec<Pipeline> {
    let (mut names, mut found) = (Vec::new(), Vec::new());
    for entries in family.pipelines.iter().flatten() {
        let stage = |&entry| runnable.iter().find(|it| it.entry == entry).cloned();
        if family.entries[entries[0]].stage != Stage::Fragment
            && let Some(stages) = entries.iter().map(stage).collect()
            && let Some(layout) = narrowest_layout(layouts, entries)
        {
            let name = |at: usize| family.entries[at].name;
            names.push(match entries[..] {
                [first, second] if name(first) == name(second) => name(first).into(),
                _ => family.join_entries(entries),
            });
            found.push((stages, layout));
        }
    }
    let named = Namer::new(Case::Snake).all(names).into_iter().zip(found);
    Vec::from_iter(named.map(|(function, (stages, layout))| Pipeline {
        function,
        stages,
        layout,
    }))
}

fn narrowest_layout(layouts: &[FamilyLayout], entries: &[usize]) -> Option<usize> {
    let only_for = |at: usize| layouts[at].module.as_ref().map(|it| &it.entries);
    let covers = |own: &Vec<usize>| entries.iter().all(|it| own.contains(it));
    let covering = (0..layouts.len()).filter(|&at| only_for(at).is_none_or(covers));
    covering.min_by_key(|&at| only_for(at).map(Vec::len))
}
