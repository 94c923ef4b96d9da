//! Decides which of a family's stages and pipelines wgpu can run.

use super::family::Family;
use super::interface::OutputInterface;
use super::names::{Case, Identifier, Namer};
use super::plain::VertexStage;
use super::sets::FamilyLayout;
use crate::base::Stage;
use crate::reflect::Shape;

/// No device has this many color targets.
const MAX_TARGETS: u32 = u64::BITS;

/// Names the buffer layouts of a vertex stage.
pub struct VertexLayouts {
    entry: usize,
    pub interleaved: Option<Identifier>,
    pub buffers: Identifier,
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
    Task,
    Mesh,
    Fragment(ColorTargets),
}

#[derive(Clone, PartialEq)]
pub struct ColorTargets {
    /// The locations that some permutation writes, in ascending order.
    pub locations: Vec<u32>,
    /// For each permutation: a bit for each location that it writes.
    pub written: Vec<u64>,
}

pub struct Pipeline {
    pub function: Identifier,
    pub stages: Vec<WgpuStage>,
    /// This is a position among the layouts of the module.
    pub layout: usize,
    /// Whether each permutation has it. One without any fragment stage has it, and draws only depth.
    pub exists: Vec<bool>,
}

impl VertexLayouts {
    pub fn new(family: &Family, stage: &VertexStage) -> Self {
        let prefix = stage.module.word.to_uppercase();
        let fits = (stage.interleaved.iter())
            .any(|it| it.buffer.attribute_without_wgpu_format().is_none());
        Self {
            entry: stage.entry,
            interleaved: fits.then(|| Identifier::of(format!("{prefix}_LAYOUT"))),
            buffers: family.key.value_name(&format!("{prefix}_BUFFERS")),
        }
    }
}

pub fn runnable_stages(family: &Family, vertex_layouts: &[VertexLayouts]) -> Vec<WgpuStage> {
    let kind_of = |entry: usize| {
        Some(match family.entries[entry].stage {
            Stage::Vertex => {
                let layouts = vertex_layouts.iter().find(|it| it.entry == entry);
                StageKind::Vertex(layouts.map(|it| it.buffers.clone()))
            }
            Stage::Fragment => {
                let written = family.outputs.iter().map(|it| written_locations(it, entry));
                let written = written.collect::<Option<Vec<_>>>()?;
                let is_written = |at: &u32| written.iter().any(|bits| bits >> at & 1 == 1);
                let locations = (0..MAX_TARGETS).filter(is_written).collect();
                StageKind::Fragment(ColorTargets { locations, written })
            }
            Stage::Compute => StageKind::Compute,
            Stage::Task => StageKind::Task,
            Stage::Mesh => StageKind::Mesh,
            _ => return None,
        })
    };
    let stage = |entry| kind_of(entry).map(|kind| WgpuStage { entry, kind });
    (0..family.entries.len()).filter_map(stage).collect()
}

/// Returns `None` if one is beyond any device's.
fn written_locations(output: &OutputInterface, entry: usize) -> Option<u64> {
    let (reflection, mut bits) = (output.reflection, 0);
    for variable in &reflection.entry_points[entry].outputs {
        let count = match reflection[variable.ty].shape {
            Shape::Array { length, .. } => length.unwrap_or(1).min(MAX_TARGETS.into()) as u32,
            _ => 1,
        };
        for at in 0..count {
            bits |= 1_u64.checked_shl(variable.location.checked_add(at)?)?;
        }
    }
    Some(bits)
}

pub fn pipelines(
    family: &Family,
    runnable: &[WgpuStage],
    layouts: &[FamilyLayout],
) -> Vec<Pipeline> {
    let pipeline = |entries: &[usize]| {
        let stage = |&entry| runnable.iter().find(|it| it.entry == entry).cloned();
        let name = |at: usize| family.entries[at].name;
        let name = match entries[..] {
            [first, second] if name(first) == name(second) => name(first).into(),
            _ => family.join_entries(entries),
        };
        let only_for = layouts
            .iter()
            .map(|it| it.module.as_ref().map(|it| &it.entries));
        let made = Pipeline {
            function: Identifier::default(),
            stages: entries.iter().map(stage).collect::<Option<_>>()?,
            layout: narrowest_layout(only_for, entries)?,
            exists: family
                .outputs
                .iter()
                .map(|it| has_pipeline(family, it, entries))
                .collect(),
        };
        (family.entries[entries[0]].stage != Stage::Fragment).then_some((name, made))
    };
    // A depth-only pipeline is named last, so that it takes no other's name.
    let depth_only = Vec::from_iter(family.paired_vertex_stages().map(|it| vec![it]));
    let (mut namer, mut all) = (Namer::new(Case::Snake), Vec::new());
    for group in [family.pipelines.as_deref().unwrap_or_default(), &depth_only] {
        let (names, made): (Vec<String>, Vec<_>) =
            group.iter().filter_map(|it| pipeline(it)).unzip();
        let named = namer.all(names).into_iter().zip(made);
        all.extend(named.map(|(function, made)| Pipeline { function, ..made }));
    }
    all
}

fn has_pipeline(family: &Family, output: &OutputInterface, entries: &[usize]) -> bool {
    let is_fragment = |at: usize| family.entries[at].stage == Stage::Fragment;
    let has_fragment = (0..family.entries.len()).any(|at| is_fragment(at) && output.has_entry(at));
    entries
        .iter()
        .all(|&at| output.has_entry(at) || is_fragment(at) && !has_fragment)
}

/// `layouts` has the entry points that each layout is for, or `None` if it is for all.
pub fn narrowest_layout<'a>(
    layouts: impl Iterator<Item = Option<&'a Vec<usize>>>,
    entries: &[usize],
) -> Option<usize> {
    let covers = |own: &Vec<usize>| entries.iter().all(|it| own.contains(it));
    let covering = layouts.enumerate().filter(|it| it.1.is_none_or(covers));
    Some(
        covering
            .min_by_key(|it| it.1.map_or(usize::MAX, Vec::len))?
            .0,
    )
}
