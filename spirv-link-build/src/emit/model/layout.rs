//! Decides which pipeline layouts an output needs, and which descriptors are in each.

use super::descriptor::Descriptor;
use super::family::Family;
use super::interface::{OutputInterface, PushRange};
use super::names::ItemPath;
use super::pipelines::MAX_PIPELINES;
use crate::base::{Addition, Map, Set, Slot, Stage};
use crate::emit::options::{BindingFlags, GenerateOptions};
use crate::reflect::{Binding, BindingKind, DESCRIPTOR_HEAP, Reflection, Sampling};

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

    /// The slots of the resources that wgpu does not let a pass have bound without using them.
    pub fn unsafe_slots(&self) -> Vec<Slot> {
        let entries = self.entries().filter(|it| !it.is_safe_if_unused);
        Vec::from_iter(entries.map(|it| it.resource.slot()))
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
    let build = |parts: &[Option<&[usize]>]| layouts_for(family, options, api, parts);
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

/// Gives each output a layout for each of `parts`, which lists its entry points or is for all.
pub fn layouts_for<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
    api: Api,
    parts: &[Option<&[usize]>],
) -> Result<OutputLayouts<'a>, String> {
    let of_output = |output| {
        parts
            .iter()
            .map(|&only| layout(output, options, api, only))
            .collect()
    };
    family.outputs.iter().map(of_output).collect()
}

/// The least that any layout of the app's own must hold for wgpu.
pub fn layouts_by_entry_point<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
) -> OutputLayouts<'a> {
    let of_output = |output| {
        let each =
            (0..family.entries.len()).map(|at| layout(output, options, Api::Wgpu, Some(&[at])));
        each.flatten().collect()
    };
    family.outputs.iter().map(of_output).collect()
}

/// Refuses an entry point whose resources no layout of wgpu's can hold, whoever makes the layout.
pub fn check_arrays(family: &Family) -> Result<(), String> {
    for resources in family.reflections().map(|it| &it.bindings) {
        for array in resources.iter().filter(|it| it.array) {
            let mut uniforms = resources
                .iter()
                .filter(|it| it.kind == BindingKind::UniformBuffer && !it.array);
            if let Some(uniform) = uniforms.find(|it| {
                it.set == array.set && it.used_by.iter().any(|it| array.used_by.contains(it))
            }) {
                return Err(array_conflict(array, uniform));
            }
        }
    }
    Ok(())
}

fn array_conflict(array: &Binding, buffer: &Binding) -> String {
    let (name, source, set) = (&array.name, &array.source, array.set);
    format!(
        "wgpu refuses a bind group that has an array, `{name}` from {source}, beside a uniform buffer or a \
         dynamic offset, `{}`; move one out of group {set}, as a pin can",
        buffer.name
    )
}

impl SetLayout<'_> {
    /// Says why wgpu would refuse a group that has both its own resources and those of `other`.
    pub fn array_conflict_with(&self, other: &Self) -> Option<String> {
        let mut entries = self.entries.values().chain(other.entries.values());
        let array = entries.clone().find(|it| it.resource.array)?;
        let is_uniform =
            |it: &Descriptor| it.kind == BindingKind::UniformBuffer && !it.resource.array;
        let buffer = entries.find(|it| it.dynamic_offset || is_uniform(it))?;
        Some(array_conflict(array.resource, buffer.resource))
    }
}

/// Tests whether one layout would make a pipeline bind something that is unsafe to leave unused.
fn binds_too_much(whole: &OutputLayouts, split: &OutputLayouts) -> bool {
    whole.iter().zip(split).any(|(whole, split)| {
        let all = whole[0].unsafe_slots();
        split.iter().any(|it| it.unsafe_slots() != all)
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
            other_kinds: Vec::new(),
            flags: BindingFlags {
                partially_bound: resource.name == DESCRIPTOR_HEAP,
                ..BindingFlags::default()
            },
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
        // Entry points that each see one kind get layouts of their own, which any device takes.
        let is_read_together = first
            .resource
            .used_by
            .iter()
            .any(|it| resource.used_by.contains(it));
        let are_unsized = first.resource.is_unsized_array() && resource.is_unsized_array();
        match (api, first.kind.shared_with(entry.kind)) {
            (Api::Vulkan, Some(kind)) if !first.is_heap() => first.kind = kind,
            (Api::Vulkan, _) if are_unsized && (is_read_together || first.is_heap()) => {
                first.add_kinds(&entry)
            }
            _ => {
                let (one, other, slot) = (&first.resource.name, &resource.name, resource.slot());
                return Err(format!("`{one}` and `{other}` are both at {slot}"));
            }
        }
        first.absorb(&entry);
        first.aliases.push(&resource.name);
    }
    let push_ranges = output.push_ranges(only);
    if api == Api::Wgpu {
        match_samplers(&mut sets)?;
        sets.values()
            .find_map(|it| it.array_conflict_with(it))
            .map_or(Ok(()), Err)?;
        let stages = Set::from_iter(push_ranges.iter().flat_map(|it| &it.stages));
        if stages.contains(&Stage::Compute)
            && stages.len() > 1
            && !options.version().has(Addition::IMMEDIATES)
        {
            return Err("its compute and graphics stages cannot share push constants".into());
        }
    }
    Ok(PipelineLayout {
        only_for: only.map(Vec::from),
        sets,
        push_ranges,
    })
}

/// In wgpu, a sampler must not filter if it samples an integer image or an unfilterable one. Browsers
/// count a depth image as unfilterable too, unless the sampler compares.
fn match_samplers(sets: &mut Map<u32, SetLayout>) -> Result<(), String> {
    let (mut unfilterable, mut depth) = (Set::new(), Set::new());
    for entry in sets.values().flat_map(|it| it.entries.values()) {
        let (name, Some(image)) = (&entry.resource.name, &entry.resource.image) else {
            continue;
        };
        if image
            .sampled_type
            .is_some_and(|it| !it.is_float() || !entry.filtering)
        {
            unfilterable.insert(name);
        } else if (image.depth || entry.resource.sampling == Some(Sampling::Comparison))
            && entry.stated_filtering.is_none()
        {
            depth.insert(name);
        }
    }
    for sampler in sets.values_mut().flat_map(|it| it.entries.values_mut()) {
        let (name, sampled) = (&sampler.resource.name, &sampler.resource.images);
        match (
            sampled.iter().find(|it| unfilterable.contains(it)),
            sampler.stated_filtering,
        ) {
            (Some(image), Some(true)) => {
                return Err(format!(
                    "`{name}` has `filtering = true`, but samples `{image}`, which cannot be filtered"
                ));
            }
            (Some(_), _) => sampler.filtering = false,
            (None, None) => sampler.filtering &= !sampled.iter().any(|it| depth.contains(it)),
            (None, Some(_)) => {}
        }
    }
    Ok(())
}
