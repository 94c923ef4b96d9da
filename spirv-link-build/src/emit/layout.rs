//! Pipeline layouts, apart from any graphics API: which descriptors, in which sets, for which stages.

use std::iter::repeat;

use super::family::Family;
use super::interface::OutputInterface;
use super::layout_keys;
use super::options::GenerateOptions;
use crate::base::{Map, Set, Sort, Stage};
use crate::reflect::{Binding, BindingKind, Reflection};

/// Far above what any device takes. Layouts list every set up to the last one used.
const MOST_SETS: u32 = 256;
/// The limit on combinations of graphics stages that each need their own layout.
pub(super) const MOST_PIPELINES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Api {
    Wgpu,
    /// Through ash or vulkano. It allows several resources on one slot.
    Vulkan,
}

/// One slot of a set.
#[derive(Clone)]
pub(super) struct Descriptor<'a> {
    /// The first resource on the slot.
    pub(super) resource: &'a Binding,
    /// Whether other resources lie on it too.
    pub(super) aliased: bool,
    pub(super) kind: BindingKind,
    pub(super) stages: Set<Stage>,
    /// `None` leaves the length of an array to the application.
    pub(super) count: Option<u32>,
    pub(super) filtering: bool,
    /// What the manifest says of that.
    pub(super) stated_filtering: Option<bool>,
    /// Whether wgpu lets a pass have it bound without using it.
    pub(super) is_harmless: bool,
    pub(super) dynamic_offset: bool,
    /// The smallest buffer that can be bound, and whether a larger one is of use.
    pub(super) size: Option<(u64, bool)>,
}

#[derive(Clone, Default)]
pub(super) struct SetLayout<'a> {
    pub(super) entries: Map<u32, Descriptor<'a>>,
    /// Its position among the shared sets, if it is one.
    pub(super) shared: Option<usize>,
}

pub(super) struct PushRange {
    pub(super) stages: Set<Stage>,
    pub(super) offset: u64,
    pub(super) size: u64,
}

pub(super) struct PipelineLayout<'a> {
    /// The entry points that it is for; `None` if it serves the whole output.
    pub(super) only_for: Option<Vec<usize>>,
    pub(super) sets: Map<u32, SetLayout<'a>>,
    pub(super) ranges: Vec<PushRange>,
}

impl<'a> PipelineLayout<'a> {
    pub(super) fn entries(&self) -> impl Iterator<Item = &Descriptor<'a>> {
        self.sets.values().flat_map(|set| set.entries.values())
    }

    fn harmful(&self) -> Vec<(u32, u32)> {
        let harmful = self.entries().filter(|it| !it.is_harmless);
        harmful
            .map(|it| (it.resource.set, it.resource.binding))
            .collect()
    }
}

/// For each output of the family: one layout, or one for each pipeline if its entry points disagree
/// about a slot. The error says what stands in the way.
pub(super) fn layouts<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
    api: Api,
) -> Result<Vec<Vec<PipelineLayout<'a>>>, String> {
    let mut bindings = family.members.iter().flat_map(|it| &it.reflection.bindings);
    if let Some(far) = bindings.find(|b| b.set >= MOST_SETS) {
        let (name, set) = (&far.name, far.set);
        return Err(format!("`{name}` is in set {set}, which no device has"));
    }
    let for_each = |parts: &[Option<&[usize]>]| {
        let of = |output| {
            parts
                .iter()
                .map(|&only| layout(output, options, api, only))
                .collect()
        };
        family
            .members
            .iter()
            .map(of)
            .collect::<Result<Vec<Vec<_>>, _>>()
    };
    let split =
        |parts: &[Vec<usize>]| for_each(&Vec::from_iter(parts.iter().map(|it| Some(&it[..]))));
    let whole = for_each(&[None]);
    // Where the manifest has asked for neither, layouts keep the names that they were released with.
    if (options.shares_sets || family.key.has_axes())
        && let Some(pipelines) = &family.pipelines
    {
        let each = split(pipelines)?;
        let binds_too_much = |whole: &Vec<Vec<PipelineLayout>>| {
            let mut pairs = whole.iter().zip(&each);
            api == Api::Wgpu
                && pairs
                    .any(|(whole, each)| each.iter().any(|it| it.harmful() != whole[0].harmful()))
        };
        return Ok(whole.ok().filter(|it| !binds_too_much(it)).unwrap_or(each));
    }
    whole.or_else(|_| split(&combinations(family.first().reflection)?))
}

/// The sets of entry points that can form a pipeline, going by their stages alone.
fn combinations(reflection: &Reflection) -> Result<Vec<Vec<usize>>, String> {
    let (mut all, mut rays) = (Vec::new(), Vec::new());
    let mut by_stage: Map<Stage, Vec<usize>> = Map::new();
    for (index, entry) in reflection.entry_points.iter().enumerate() {
        match entry.stage {
            stage if stage.is_graphics() => by_stage.entry(stage).or_default().push(index),
            stage if stage.is_ray_tracing() => rays.push(index),
            _ => all.push(vec![index]),
        }
    }
    let mut graphics = vec![Vec::new()];
    for choices in by_stage.values() {
        if graphics.len() * choices.len() > MOST_PIPELINES {
            return Err(format!(
                "its stages combine into over {MOST_PIPELINES} pipelines that need their own layouts"
            ));
        }
        let pairs = graphics.iter().flat_map(|start| repeat(start).zip(choices));
        graphics = Vec::from_iter(pairs.map(|(start, &next)| [&start[..], &[next]].concat()));
    }
    all.extend(graphics);
    all.push(rays);
    all.retain(|entries| !entries.is_empty());
    Ok(all)
}

fn layout<'a>(
    output: &OutputInterface<'a>,
    options: &GenerateOptions,
    api: Api,
    only: Option<&[usize]>,
) -> Result<PipelineLayout<'a>, String> {
    let reflection = output.reflection;
    let mut sets: Map<u32, SetLayout<'a>> = Map::new();
    for (resource, &size) in reflection.bindings.iter().zip(&output.buffer_sizes) {
        let stages = stages_among(reflection, &resource.used_by, only);
        if stages.is_empty() {
            continue;
        }
        let mut entry = Descriptor {
            resource,
            aliased: false,
            kind: resource.kind,
            stages,
            count: Some(resource.count).filter(|&count| count > 0),
            // An image that is never sampled takes every format, filterable or not.
            filtering: resource.sampling.is_some(),
            stated_filtering: None,
            is_harmless: resource.is_harmless_if_unused(),
            dynamic_offset: false,
            size,
        };
        layout_keys::apply(&mut entry, output.linked.table(), options);
        let entries = &mut sets.entry(resource.set).or_default().entries;
        let Some(first) = entries.get_mut(&resource.binding) else {
            entries.insert(resource.binding, entry);
            continue;
        };
        let Some(kind) = first
            .kind
            .shared_with(entry.kind)
            .filter(|_| api == Api::Vulkan)
        else {
            let (one, other, slot) = (&first.resource.name, &resource.name, resource.slot());
            return Err(format!("`{one}` and `{other}` are both at {slot}"));
        };
        first.absorb(&entry);
        (first.kind, first.aliased) = (kind, true);
    }
    if api == Api::Wgpu {
        match_samplers(&mut sets)?;
    }
    Ok(PipelineLayout {
        only_for: only.map(Vec::from),
        sets,
        ranges: ranges(output, only),
    })
}

fn stages_among(reflection: &Reflection, users: &[usize], only: Option<&[usize]>) -> Set<Stage> {
    let is_among = |user: &&usize| only.is_none_or(|only| only.contains(user));
    let stage = |&user: &usize| reflection.entry_points[user].stage;
    users.iter().filter(is_among).map(stage).collect()
}

/// Vulkan allows a stage only one range, so each gets one that spans all the blocks it reads. A push must
/// name the stages of all ranges that it touches, so those that overlap become one.
pub(super) fn ranges(output: &OutputInterface<'_>, only: Option<&[usize]>) -> Vec<PushRange> {
    let reflection = output.reflection;
    let mut spans: Map<Stage, (u64, u64)> = Map::new();
    for (block, &(start, end)) in reflection.push_constants.iter().zip(&output.push_spans) {
        for stage in stages_among(reflection, &block.used_by, only) {
            let span = spans.entry(stage).or_insert((start, end));
            *span = (span.0.min(start), span.1.max(end));
        }
    }
    let mut spans = Vec::from_iter(spans);
    spans.order_by_key(|it| it.1);
    let mut ranges: Vec<PushRange> = Vec::new();
    for (stage, (offset, end)) in spans {
        match ranges.last_mut() {
            Some(last) if offset < last.offset + last.size || offset == last.offset => {
                last.stages.insert(stage);
                last.size = last.size.max(end - last.offset);
            }
            _ => ranges.push(PushRange {
                stages: Set::from_iter([stage]),
                offset,
                size: end - offset,
            }),
        }
    }
    ranges
}

impl Descriptor<'_> {
    pub(super) fn absorb(&mut self, other: &Self) {
        self.stages.extend(&other.stages);
        self.count = self.count.zip(other.count).map(|(a, b)| a.max(b));
        self.filtering |= other.filtering;
        self.dynamic_offset |= other.dynamic_offset;
        self.size = self.size.max(other.size);
    }
}

/// wgpu lets only a sampler that does not filter sample integers, or an image that cannot be filtered.
fn match_samplers(sets: &mut Map<u32, SetLayout>) -> Result<(), String> {
    let is_unfilterable = |it: &&Descriptor| {
        let scalar = it
            .resource
            .image
            .as_ref()
            .and_then(|image| image.sampled_type);
        scalar.is_some_and(|scalar| !scalar.is_float() || !it.filtering)
    };
    let images = sets
        .values()
        .flat_map(|it| it.entries.values())
        .filter(is_unfilterable);
    let images = Set::from_iter(images.map(|it| it.resource.name.clone()));
    for sampler in sets.values_mut().flat_map(|it| it.entries.values_mut()) {
        let Some(image) = sampler
            .resource
            .images
            .iter()
            .find(|&it| images.contains(it))
        else {
            continue;
        };
        if sampler.stated_filtering == Some(true) {
            return Err(format!(
                "`{}` has `filtering = true`, but samples `{image}`, which cannot be filtered",
                sampler.resource.name
            ));
        }
        sampler.filtering = false;
    }
    Ok(())
}
