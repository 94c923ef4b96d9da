//! Decides which stages and pipelines wgpu can run, and names them.

use crate::base::{Set, Stage};
use crate::emit::model::family::Family;
use crate::emit::model::names::{Case, Identifier, Namer};
use crate::emit::model::sets::FamilyLayout;
use crate::emit::model::vertex_stage::VertexStage;
use crate::reflect::Shape;

/// No device has this many color targets.
const MAX_TARGETS: u32 = 64;

/// Names the buffer layouts of a vertex stage. A name is `None` if wgpu lacks a format for it.
pub struct VertexLayouts {
    entry: usize,
    pub interleaved: Option<Identifier>,
    pub buffers: Option<Identifier>,
}

#[derive(Clone)]
pub struct VertexState {
    pub entry: usize,
    /// A stage without inputs has no buffers.
    pub buffers: Option<Identifier>,
}

#[derive(Clone)]
pub struct FragmentState {
    pub entry: usize,
    /// Lists the locations that some permutation writes, in ascending order.
    pub targets: Vec<u32>,
}

pub enum StageState {
    Vertex(VertexState),
    Fragment(FragmentState),
}

pub enum PipelineStages {
    Compute { entry: usize },
    Render(VertexState, Option<FragmentState>),
}

pub struct Pipeline {
    pub function: Identifier,
    pub stages: PipelineStages,
    /// This is a position among the layouts of the module.
    pub layout: usize,
}

impl VertexLayouts {
    pub fn new(family: &Family, stage: &VertexStage) -> Self {
        let prefix = stage.module.word.to_uppercase();
        let interleaved = stage
            .interleaved
            .as_ref()
            .filter(|it| it.buffer.fits_wgpu());
        let mut buffers = stage.slots.iter().flat_map(|it| it.buffers.present());
        let all_fit = buffers.all(|it| it.fits_wgpu());
        Self {
            entry: stage.entry,
            interleaved: interleaved.map(|_| Identifier::of(format!("{prefix}_LAYOUT"))),
            buffers: all_fit.then(|| family.key.value_name(&format!("{prefix}_BUFFERS"))),
        }
    }
}

/// Returns the vertex and fragment stages that wgpu can run in every permutation.
pub fn states(family: &Family, vertex_layouts: &[VertexLayouts]) -> Vec<StageState> {
    let state = |entry: usize| match family.entries[entry].stage {
        Stage::Vertex => {
            let layouts = vertex_layouts.iter().find(|it| it.entry == entry);
            let buffers = layouts.and_then(|it| it.buffers.clone());
            let is_fed = family.outputs.iter().all(|output| {
                output.reflection.entry_points[entry].inputs.is_empty()
                    || buffers.is_some() && output.vertex_inputs.iter().any(|it| it.entry == entry)
            });
            is_fed.then_some(StageState::Vertex(VertexState { entry, buffers }))
        }
        Stage::Fragment => {
            let targets = written_locations(family, entry);
            let fits = targets.iter().all(|&it| it < MAX_TARGETS);
            fits.then_some(StageState::Fragment(FragmentState { entry, targets }))
        }
        _ => None,
    };
    (0..family.entries.len()).filter_map(state).collect()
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

pub fn pipelines(
    family: &Family,
    states: &[StageState],
    layouts: &[FamilyLayout],
) -> Vec<Pipeline> {
    let (mut names, mut found) = (Vec::new(), Vec::new());
    for entries in family.pipelines.iter().flatten() {
        let stages = runnable_stages(family, states, entries);
        found.extend(stages.zip(narrowest_layout(layouts, entries)).inspect(|_| {
            let name = |at: usize| family.entries[at].name;
            names.push(match entries[..] {
                [first, second] if name(first) == name(second) => name(first).into(),
                _ => family.join_entries(entries),
            });
        }));
    }
    let named = Namer::new(Case::Snake).all(names).into_iter().zip(found);
    Vec::from_iter(named.map(|(function, (stages, layout))| Pipeline {
        function,
        stages,
        layout,
    }))
}

fn runnable_stages(
    family: &Family,
    states: &[StageState],
    entries: &[usize],
) -> Option<PipelineStages> {
    let (mut vertex, mut fragment) = (None, None);
    for state in states {
        match state {
            StageState::Vertex(it) if entries.contains(&it.entry) => vertex = Some(it.clone()),
            StageState::Fragment(it) if entries.contains(&it.entry) => fragment = Some(it.clone()),
            _ => {}
        }
    }
    Some(match *entries {
        [entry] if family.entries[entry].stage == Stage::Compute => {
            PipelineStages::Compute { entry }
        }
        [_] => PipelineStages::Render(vertex?, None),
        _ => PipelineStages::Render(vertex?, Some(fragment?)),
    })
}

/// Among the layouts that cover `entries`, finds the one that is for the fewest entry points.
fn narrowest_layout(layouts: &[FamilyLayout], entries: &[usize]) -> Option<usize> {
    let only_for = |at: usize| layouts[at].module.as_ref().map(|it| &it.entries);
    let covers = |own: &Vec<usize>| entries.iter().all(|it| own.contains(it));
    let covering = (0..layouts.len()).filter(|&at| only_for(at).is_none_or(covers));
    covering.min_by_key(|&at| only_for(at).map(Vec::len))
}
