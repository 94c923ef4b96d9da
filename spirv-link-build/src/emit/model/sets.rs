//! Merges pipeline layouts across the permutations of a family, and names their parts.

use std::ops::Range;

use super::descriptor::Descriptor;
use super::family::Family;
use super::interface::PushRange;
use super::layout::{OutputLayouts, SetLayout};
use super::merge::PerPermutation;
use super::names::{Case, Identifier, ItemPath, Namer};
use crate::base::Sort;
use crate::reflect::BindingKind;

/// Holds one pipeline layout of each permutation, all for the same entry points.
pub struct FamilyLayout<'a> {
    /// A layout that is for only some entry points has a module of its own.
    pub module: Option<LayoutModule>,
    pub sets: Vec<DescriptorSet<'a>>,
    pub counts: Vec<Identifier>,
    pub push_ranges: Vec<Vec<PushRange>>,
    pub immediates: Vec<ImmediateSetter<'a>>,
}

/// A function that sets the push constants of one type.
pub struct ImmediateSetter<'a> {
    pub function: Identifier,
    pub variable: &'a str,
    pub ty: ItemPath,
    /// The bytes of the type that each permutation reads.
    pub bytes: PerPermutation<Range<u64>>,
}

pub struct LayoutModule {
    pub name: Identifier,
    pub entries: Vec<usize>,
}

pub struct DescriptorSet<'a> {
    pub index: u32,
    /// Each permutation that has the set says which shared type it is, if any.
    pub uses: PerPermutation<Option<ItemPath>>,
    pub bindings: Vec<SetBinding<'a>>,
    /// Lists the `count` parameters of its bindings.
    pub counts: Vec<Identifier>,
}

pub struct SetBinding<'a> {
    pub field: Identifier,
    pub descriptors: PerPermutation<Descriptor<'a>>,
    pub is_optional: bool,
    /// The application passes the length of a runtime-sized array in this parameter.
    pub count: Option<Identifier>,
}

impl<'a> FamilyLayout<'a> {
    pub fn merge(family: &Family<'a>, layouts: OutputLayouts<'a>, types: &Identifier) -> Vec<Self> {
        let (mut modules, mut merged) = (Namer::new(Case::Snake), Vec::new());
        for each in PerPermutation::by_position(layouts.into_iter()) {
            let module = each.first().only_for.clone().map(|entries| LayoutModule {
                name: modules.one(&format!("for {}", family.join_entries(&entries))),
                entries,
            });
            let (mut lists, mut push_ranges) = (Vec::new(), Vec::new());
            for layout in each.0.into_iter().flatten() {
                lists.push(layout.sets.into_values());
                push_ranges.push(layout.push_ranges);
            }
            let mut sets = PerPermutation::merge(lists.into_iter(), |it| it.index);
            sets.order_by_key(|it| it.first().index);
            let mut namer = Namer::new(Case::Snake);
            let sets = Vec::from_iter(
                sets.into_iter()
                    .map(|it| DescriptorSet::new(it, &mut namer)),
            );
            let counts = sets.iter().flat_map(|it| it.counts.clone()).collect();
            merged.push(Self {
                immediates: immediate_setters(family, module.as_ref(), types),
                module,
                sets,
                counts,
                push_ranges,
            });
        }
        merged
    }

    /// Returns the set that is not shared, if there is exactly one.
    pub fn own_set(&self) -> Option<&DescriptorSet<'a>> {
        let is_own = |set: &&DescriptorSet| set.uses.present().all(Option::is_none);
        let mut own = self.sets.iter().filter(is_own);
        own.next().filter(|_| own.next().is_none())
    }

    /// Lists every set up to the last one used, with `None` for a number that is skipped.
    pub fn sets_with_gaps(&self) -> impl ExactSizeIterator<Item = Option<&DescriptorSet<'a>>> {
        let count = self.sets.last().map_or(0, |last| last.index + 1);
        (0..count).map(|index| self.sets.iter().find(|it| it.index == index))
    }
}

fn immediate_setters<'a>(
    family: &Family<'a>,
    module: Option<&LayoutModule>,
    types: &Identifier,
) -> Vec<ImmediateSetter<'a>> {
    let only = module.map(|it| &it.entries[..]);
    let lists = family.outputs.iter().map(|output| {
        let blocks = output
            .reflection
            .push_constants
            .iter()
            .zip(&output.push_blocks);
        let used = blocks.filter(move |it| !output.stages_of(&it.0.used_by, only).is_empty());
        used.filter_map(|(block, (bytes, ty))| Some((&*block.name, bytes, ty.as_ref()?)))
    });
    let merged = PerPermutation::merge(lists, |it| it.2);
    let mut namer = Namer::new(Case::Snake);
    Vec::from_iter(merged.iter().map(|each| {
        let &(variable, _, ty) = each.first();
        let suffix = if merged.len() == 1 { "" } else { &ty.word };
        ImmediateSetter {
            function: namer.one(&format!("set immediates {suffix}")),
            variable,
            ty: types.join(ty),
            bytes: each.map(|it| it.1.clone()),
        }
    }))
}

impl SetBinding<'_> {
    pub fn is_array(&self) -> bool {
        self.descriptors.present().any(|it| it.resource.array)
    }

    /// Every kind that it holds in some permutation.
    pub fn kinds(&self) -> Vec<BindingKind> {
        let mut kinds = Vec::from_iter(self.descriptors.present().flat_map(Descriptor::kinds));
        kinds.order_by_key(|it| it.name());
        kinds.dedup();
        kinds
    }
}

impl<'a> DescriptorSet<'a> {
    /// All sets of a layout share the `namer` of their `counts`.
    pub fn new(layouts: PerPermutation<SetLayout<'a>>, namer: &mut Namer) -> Self {
        let (index, uses) = (layouts.first().index, layouts.map(|it| it.shared.clone()));
        let entries = |it: Option<SetLayout<'a>>| it.unwrap_or_default().entries.into_values();
        let lists = layouts.0.into_iter().map(entries);
        let mut merged = PerPermutation::merge(lists, |it| it.resource.binding);
        merged.order_by_key(|it| it.first().resource.binding);
        let resources = merged.iter().map(|it| it.first().resource);
        let fields =
            Namer::new(Case::Snake).all_by_module(resources.map(|it| (&*it.name, &*it.source)));
        let mut bindings = Vec::new();
        for (descriptors, field) in merged.into_iter().zip(fields) {
            let needs_count = descriptors.present().any(|it| it.count.is_none());
            let count = needs_count.then(|| namer.one(&format!("{} count", field.word)));
            bindings.push(SetBinding {
                field,
                is_optional: !descriptors.is_in_all(),
                count,
                descriptors,
            });
        }
        Self {
            index,
            uses,
            counts: bindings.iter().flat_map(|it| it.count.clone()).collect(),
            bindings,
        }
    }

    /// The bindings that are fields of its struct for Vulkan.
    pub fn written_together(&self) -> impl Iterator<Item = &SetBinding<'a>> {
        self.bindings
            .iter()
            .filter(|it| !it.descriptors.present().any(Descriptor::is_written_apart))
    }

    pub fn is_pushed(&self) -> bool {
        self.bindings
            .iter()
            .any(|it| it.descriptors.first().flags.push)
    }

    /// Returns the shared type of the set, if every permutation that has the set agrees on it.
    pub fn shared(&self) -> Option<&ItemPath> {
        let first = self.uses.first();
        let all_agree = self.uses.present().all(|it| it == first);
        first.as_ref().filter(|_| all_agree)
    }
}
