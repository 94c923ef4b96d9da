//! Pipeline layouts, apart from any graphics API: which descriptors, in which sets, for which stages.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat;

use super::code::{Code, quoted};
use super::interface::OutputInterface;
use super::names::{Case, Namer};
use super::options::GenerateOptions;
use super::overrides::{self, is_sampler_of};
use crate::base::Stage;
use crate::reflect::{Access, Binding, BindingKind, Reflection, Sampling};

/// Far above what any device takes. Layouts list every set up to the last one used.
const MOST_SETS: u32 = 256;
/// The limit on combinations of graphics stages that each need their own layout.
const MOST_PIPELINES: usize = 64;

/// One slot of a set.
#[derive(Clone)]
pub(super) struct Descriptor<'a> {
    /// The first resource on the slot.
    pub(super) resource: &'a Binding,
    /// Whether other resources lie on it too.
    pub(super) aliased: bool,
    pub(super) kind: BindingKind,
    pub(super) stages: BTreeSet<Stage>,
    /// `None` leaves the length of an array to the application.
    pub(super) count: Option<u32>,
    pub(super) filtering: bool,
    pub(super) dynamic_offset: bool,
    /// The smallest buffer that can be bound, and whether a larger one is of use.
    pub(super) size: Option<(u64, bool)>,
}

#[derive(Clone, Default)]
pub(super) struct SetLayout<'a> {
    pub(super) entries: BTreeMap<u32, Descriptor<'a>>,
    /// Whether several outputs use this very layout.
    pub(super) shared: bool,
}

pub(super) struct PushRange {
    pub(super) stages: BTreeSet<Stage>,
    pub(super) offset: u64,
    pub(super) size: u64,
}

pub(super) struct PipelineLayout<'a> {
    /// The entry points that it is for; `None` if it serves the whole output.
    pub(super) only_for: Option<String>,
    pub(super) sets: BTreeMap<u32, SetLayout<'a>>,
    pub(super) ranges: Vec<PushRange>,
}

impl PipelineLayout<'_> {
    /// Each set's number, up to the last one used.
    pub(super) fn set_numbers(&self) -> std::ops::Range<u32> {
        0..self.sets.keys().last().map_or(0, |last| last + 1)
    }

    /// Starts a module for it, unless it serves the whole output. Returns whether it did.
    pub(super) fn open_own_module(&self, modules: &mut Namer, code: &mut Code) -> bool {
        let Some(entries) = &self.only_for else {
            return false;
        };
        let (shown, name) = (quoted(entries), modules.one(&format!("for {entries}")));
        code.item(format!(
            "For {shown} alone, since others use its slots differently."
        ));
        code.open(format!("pub mod {name} {{"));
        true
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Descriptor<'_>> {
        self.sets.values().flat_map(|set| set.entries.values())
    }

    /// The [`count_parameters`] of the whole layout, by the set that takes them.
    pub(super) fn counts_by_set(&self) -> BTreeMap<u32, Vec<String>> {
        let mut names = count_parameters(self.entries()).into_iter();
        let sets = self.sets.iter().map(|(&index, set)| {
            let open = set.entries.values().filter(|entry| entry.count.is_none());
            (index, names.by_ref().take(open.count()).collect())
        });
        sets.collect()
    }
}

/// The parameters of a function: `first`, and then `counts`.
pub(super) fn declare<'a>(first: &[&str], counts: impl IntoIterator<Item = &'a String>) -> String {
    let counts = counts.into_iter().map(|name| format!("{name}: u32"));
    Vec::from_iter(first.iter().map(|&it| it.to_owned()).chain(counts)).join(", ")
}

/// A parameter for each array among `entries` whose length the application chooses.
pub(super) fn count_parameters<'a>(
    entries: impl Iterator<Item = &'a Descriptor<'a>>,
) -> Vec<String> {
    let open = entries.filter(|entry| entry.count.is_none());
    let names: Vec<_> = open.map(|e| format!("{} count", e.resource.name)).collect();
    Namer::new(Case::Snake).all(&names)
}

/// One layout for the output, or one for each pipeline if its entry points disagree about a slot.
///
/// `aliases` allows several resources on a slot, as Vulkan does. The error says what stands in the way.
pub(super) fn layouts<'a>(
    output: &OutputInterface<'a>,
    options: &GenerateOptions,
    aliases: bool,
) -> Result<Vec<PipelineLayout<'a>>, String> {
    let reflection = output.reflection;
    if let Some(far) = reflection.bindings.iter().find(|b| b.set >= MOST_SETS) {
        let (name, set) = (&far.name, far.set);
        return Err(format!("`{name}` is in set {set}, which no device has"));
    }
    if let Ok(whole) = layout(output, options, aliases, None) {
        return Ok(vec![whole]);
    }
    let each = pipelines(reflection)?.into_iter();
    each.map(|entries| layout(output, options, aliases, Some(&entries)))
        .collect()
}

/// The sets of entry points that can form a pipeline.
fn pipelines(reflection: &Reflection) -> Result<Vec<Vec<usize>>, String> {
    let (mut all, mut rays) = (Vec::new(), Vec::new());
    let mut by_stage: BTreeMap<Stage, Vec<usize>> = BTreeMap::new();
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
    aliases: bool,
    only: Option<&[usize]>,
) -> Result<PipelineLayout<'a>, String> {
    let reflection = output.reflection;
    let mut sets: BTreeMap<u32, SetLayout<'a>> = BTreeMap::new();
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
            dynamic_offset: false,
            size,
        };
        overrides::apply(&mut entry, output.name, options);
        let entries = &mut sets.entry(resource.set).or_default().entries;
        let Some(first) = entries.get_mut(&resource.binding) else {
            entries.insert(resource.binding, entry);
            continue;
        };
        let Some(kind) = first.kind.shared_with(entry.kind).filter(|_| aliases) else {
            let (one, other, slot) = (&first.resource.name, &resource.name, resource.slot());
            return Err(format!("`{one}` and `{other}` are both at {slot}"));
        };
        first.absorb(&entry);
        (first.kind, first.aliased) = (kind, true);
    }
    let name = |&index: &usize| &*output.entry_constants[index];
    Ok(PipelineLayout {
        only_for: only.map(|entries| entries.iter().map(name).collect::<Vec<_>>().join(" ")),
        sets,
        ranges: ranges(output, only),
    })
}

fn stages_among(
    reflection: &Reflection,
    users: &[usize],
    only: Option<&[usize]>,
) -> BTreeSet<Stage> {
    let is_among = |user: &&usize| only.is_none_or(|only| only.contains(user));
    let stage = |&user: &usize| reflection.entry_points[user].stage;
    users.iter().filter(is_among).map(stage).collect()
}

/// Vulkan allows a stage only one range, so each gets one that spans all the blocks it reads.
pub(super) fn ranges(output: &OutputInterface<'_>, only: Option<&[usize]>) -> Vec<PushRange> {
    let reflection = output.reflection;
    let mut spans: BTreeMap<Stage, (u64, u64)> = BTreeMap::new();
    for (block, &(start, end)) in reflection.push_constants.iter().zip(&output.push_spans) {
        for stage in stages_among(reflection, &block.used_by, only) {
            let span = spans.entry(stage).or_insert((start, end));
            *span = (span.0.min(start), span.1.max(end));
        }
    }
    let mut by_span: BTreeMap<(u64, u64), BTreeSet<Stage>> = BTreeMap::new();
    for (stage, span) in spans {
        by_span.entry(span).or_default().insert(stage);
    }
    let range = |((offset, end), stages)| PushRange {
        stages,
        offset,
        size: end - offset,
    };
    by_span.into_iter().map(range).collect()
}

impl Descriptor<'_> {
    fn absorb(&mut self, other: &Self) {
        self.stages.extend(&other.stages);
        self.count = self.count.zip(other.count).map(|(a, b)| a.max(b));
        self.filtering |= other.filtering;
        self.dynamic_offset |= other.dynamic_offset;
        self.size = self.size.max(other.size);
    }

    /// Whether one descriptor can serve both, which come from different outputs.
    fn is_like(&self, other: &Self) -> bool {
        let (a, b) = (self.resource, other.resource);
        let compares = |resource: &Binding| resource.sampling == Some(Sampling::Comparison);
        let settings = |e: &Self| (e.kind, e.count, e.dynamic_offset, e.aliased);
        (&a.name, a.access, a.array, &a.image) == (&b.name, b.access, b.array, &b.image)
            && compares(a) == compares(b)
            && settings(self) == settings(other)
            // Filtering can be granted to an output that never samples, but not to one that declined it.
            && (self.filtering == other.filtering || a.sampling.is_none() || b.sampling.is_none())
    }
}

impl SetLayout<'_> {
    fn can_join(&self, other: &Self) -> bool {
        let covers = |one: &Self, other: &Self| {
            let mut entries = one.entries.iter();
            entries.all(|(binding, entry)| match other.entries.get(binding) {
                Some(twin) => entry.is_like(twin),
                // Binding what a pass does not need must not count as writing to it.
                None => entry.resource.access == Access::Read,
            })
        };
        covers(self, other) && covers(other, self)
    }
}

/// Gives one layout to the sets that hold only pinned resources, so that one bind group serves
/// all their pipelines. Returns those layouts by set.
pub(super) fn share<'a>(
    outputs: &mut [Result<Vec<PipelineLayout<'a>>, String>],
    pinned: &BTreeSet<String>,
) -> BTreeMap<u32, SetLayout<'a>> {
    let is_pinned = |entry: &Descriptor<'_>| {
        pinned.contains(&entry.resource.name)
            || pinned.iter().any(|pin| is_sampler_of(pin, entry.resource))
    };
    let mut joined: BTreeMap<u32, (SetLayout<'a>, Vec<&mut SetLayout<'a>>)> = BTreeMap::new();
    for layout in outputs.iter_mut().flatten().flatten() {
        for (&index, set) in &mut layout.sets {
            if !set.entries.values().all(is_pinned) {
                continue;
            }
            let (union, members) = joined.entry(index).or_insert_with(|| (set.clone(), vec![]));
            if union.can_join(set) {
                for (&binding, entry) in &set.entries {
                    let slot = union.entries.entry(binding);
                    slot.or_insert_with(|| entry.clone()).absorb(entry);
                }
                members.push(set);
            }
        }
    }
    let mut shared = BTreeMap::new();
    for (index, (mut union, members)) in joined {
        if members.len() > 1 {
            union.shared = true;
            members.into_iter().for_each(|set| *set = union.clone());
            shared.insert(index, union);
        }
    }
    shared
}
