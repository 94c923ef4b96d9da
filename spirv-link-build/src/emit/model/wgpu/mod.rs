//! Decides what the module `wgpu` of a family holds.

mod binding_type;
mod pipelines;

pub use binding_type::BindingType;
pub use pipelines::{Pipeline, PipelineStages, StageState, VertexLayouts, VertexState};

use super::descriptor::{Api, OutputLayouts, PipelineLayout};
use super::family::Family;
use super::layout;
use super::sets::FamilyLayout;
use super::vertex_stage::VertexStage;
use crate::base::{Set, Stage, Target};
use crate::emit::options::GenerateOptions;
use crate::reflect::{Binding, BindingKind};

pub struct WgpuModule<'a> {
    /// The features that the device needs are known only for the target `wgpu`.
    pub features: Option<Vec<&'a String>>,
    /// Each vertex stage that has inputs has an entry.
    pub vertex_layouts: Vec<VertexLayouts>,
    pub layouts: Vec<FamilyLayout<'a>>,
    pub states: Vec<StageState>,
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
        let states = pipelines::states(family, &vertex_layouts);
        let pipelines = pipelines::pipelines(family, &states, &layouts);
        Self {
            features,
            vertex_layouts,
            layouts,
            states,
            pipelines,
        }
    }
}

/// The error says why wgpu cannot use the family.
pub fn layouts<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
) -> Result<OutputLayouts<'a>, String> {
    if !family.reflections().all(|it| it.loads_wgsl()) {
        let is_read = |stage| matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute);
        if let Some(entry) = family.entries.iter().find(|it| !is_read(it.stage)) {
            return Err(format!("wgpu reads no {} stage from SPIR-V", entry.stage));
        }
        if !family.reflections().all(|it| it.has_spirv()) {
            return Err(
                "some of its permutations have only WGSL; set `wgpu-source = \"wgsl\"`".into(),
            );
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
