//! Decides which pipeline layouts an output needs, and which descriptors are in each.

use super::descriptor::Descriptor;
use super::family::{Family, MAX_PIPELINES};
use super::interface::{OutputInterface, PushRange};
use super::names::ItemPath;
use crate::base::{Map, Set, Stage};
use crate::emit::options::GenerateOptions;
use crate::reflect::Reflection;

/// No device has this many sets, and a layout lists every set up to the last one used.
const MAX_SETS: u32 = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    Wgpu,
    /// ash and vulkano use the same layouts.
    Vulkan,
}

#[derive(Clone, Default)]
pub struct SetLayout<'a> {
    pub index: u32,
    pub entries: Map<u32, Descriptor<'a>>,
    /// A set that several outputs share has this type.
    pub shared: Option<ItemPath>,
}

pub struct PipelineLayout<'a> {
    /// The layout is for these entry points, or for all if this is `None`.
    pub only_for: Option<Vec<usize>>,
    pub sets: Map<u32, SetLayout<'a>>,
    pub push_ranges: Vec<PushRange>,
}

impl<'a> PipelineLayout<'a> {
    pub fn entries(&self) -> impl Iterator<Item = &Descriptor<'a>> {
        self.sets.values().flat_map(|set| set.entries.values())
    }
}

pub type OutputLayouts<'a> = Vec<Vec<PipelineLayout<'a>>>;

/// The layouts are `None` for a library, and if the manifest does not ask for the API.
pub type ApiLayouts<'a> = Result<Option<OutputLayouts<'a>>, Refusal>;

pub struct Refusal {
    pub crate_name: &'static str,
    pub cause: String,
}

/// Gives each output one layout, or one for each pipeline if a single layout cannot suit them all.
/// The error says why the API cannot use the family.
pub fn layouts<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
    api: Api,
) -> Result<OutputLayouts<'a>, String> {
    let mut bindings = family.reflections().flat_map(|it| &it.bindings);
    if let Some(far) = bindings.find(|it| it.set >= MAX_SETS) {
        let (name, set) = (&far.name, far.set);
        return Err(format!("`{name}` is in set {set}, which no device has"));
    }
    let build = |parts: &[Option<&[usize]>]| -> Result<OutputLayouts, String> {
        let of_output = |output| {
            let layouts = parts.iter().map(|&only| layout(output, options, api, only));
            layouts.collect()
        };
        family.outputs.iter().map(of_output).collect()
    };
    let split = |parts: &[Vec<usize>]| build(&Vec::from_iter(parts.iter().map(|it| Some(&it[..]))));
    let whole = build(&[None]);
    // Splitting changes the paths of generated items, so other projects split only if they must.
    if (options.shares_sets || family.key.has_axes())
        && let Some(pipelines) = &family.pipelines
    {
        let split = split(pipelines)?;
        let is_usable =
            |whole: &OutputLayouts| api == Api::Vulkan || !binds_too_much(whole, &split);
        return Ok(whole.ok().filter(is_usable).unwrap_or(split));
    }
    whole.or_else(|_| split(&combinations(family.outputs[0].reflection)?))
}

/// Tests whether one layout would make a pipeline bind something that is unsafe to leave unused.
fn binds_too_much(whole: &OutputLayouts, split: &OutputLayouts) -> bool {
    let unsafe_slots = |layout: &PipelineLayout| {
        let entries = layout.entries().filter(|it| !it.is_safe_if_unused);
        Vec::from_iter(entries.map(|it| it.resource.slot()))
    };
    whole.iter().zip(split).any(|(whole, split)| {
        let all = unsafe_slots(&whole[0]);
        split.iter().any(|it| unsafe_slots(it) != all)
    })
}

/// Lists the groups of entry points that can form a pipeline, going by their stages alone.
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
        if graphics.len() * choices.len() > MAX_PIPELINES {
            return Err(format!(
                "its stages combine into over {MAX_PIPELINES} pipelines that need their own layouts"
            ));
        }
        let extend = |start: Vec<_>| choices.iter().map(move |&it| [&start[..], &[it]].concat());
        graphics = graphics.into_iter().flat_map(extend).collect();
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
    let mut sets: Map<u32, SetLayout<'a>> = Map::new();
    for (resource, &size) in output.reflection.bindings.iter().zip(&output.buffer_sizes) {
        let stages = output.stages_of(&resource.used_by, only);
        if stages.is_empty() {
            continue;
        }
        let mut entry = Descriptor {
            resource,
            aliases: Vec::new(),
            kind: resource.kind,
            stages,
            count: Some(resource.count).filter(|&count| count > 0),
            // An image that is never sampled takes every format, filterable or not.
            filtering: resource.sampling.is_some(),
            stated_filtering: None,
            is_safe_if_unused: resource.is_harmless_if_unused(),
            dynamic_offset: false,
            size,
        };
        entry.apply_overrides(output.linked.family_name(), &options.layout);
        let set = sets.entry(resource.set).or_default();
        set.index = resource.set;
        let Some(first) = set.entries.get_mut(&resource.binding) else {
            set.entries.insert(resource.binding, entry);
            continue;
        };
        let (Some(kind), Api::Vulkan) = (first.kind.shared_with(entry.kind), api) else {
            let (one, other, slot) = (&first.resource.name, &resource.name, resource.slot());
            return Err(format!("`{one}` and `{other}` are both at {slot}"));
        };
        first.absorb(&entry);
        first.kind = kind;
        first.aliases.push(&resource.name);
    }
    if api == Api::Wgpu {
        match_samplers(&mut sets)?;
    }
    Ok(PipelineLayout {
        only_for: only.map(Vec::from),
        sets,
        push_ranges: output.push_ranges(only),
    })
}

/// In wgpu, a sampler must not filter if it samples an integer image or an unfilterable one.
fn match_samplers(sets: &mut Map<u32, SetLayout>) -> Result<(), String> {
    let is_unfilterable = |it: &&Descriptor| {
        let scalar = it.resource.image.as_ref().and_then(|it| it.sampled_type);
        scalar.is_some_and(|scalar| !scalar.is_float() || !it.filtering)
    };
    let entries = sets.values().flat_map(|it| it.entries.values());
    let images = Set::from_iter(entries.filter(is_unfilterable).map(|it| &it.resource.name));
    for sampler in sets.values_mut().flat_map(|it| it.entries.values_mut()) {
        let (name, sampled) = (&sampler.resource.name, &sampler.resource.images);
        let Some(image) = sampled.iter().find(|it| images.contains(it)) else {
            continue;
        };
        if sampler.stated_filtering == Some(true) {
            return Err(format!(
                "`{name}` has `filtering = true`, but samples `{image}`, which cannot be filtered"
            ));
        }
        sampler.filtering = false;
    }
    Ok(())
}
