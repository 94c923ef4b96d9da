//! A pipeline layout across the permutations of a family, as the writers for each API need it.

use super::code::{Code, quoted};
use super::family::Family;
use super::layout::{Descriptor, PipelineLayout, PushRange, SetLayout};
use super::names::{Case, Namer};
use crate::base::{Map, Set};

/// One pipeline layout of each permutation, all for the same entry points.
pub(super) struct Layouts<'a> {
    pub(super) each: Vec<&'a PipelineLayout<'a>>,
    /// Its own module, and the entry points that it is for; `None` if it serves the whole output.
    module: Option<(String, String)>,
    pub(super) sets: Map<u32, DescriptorSet<'a>>,
}

pub(super) struct DescriptorSet<'a> {
    /// By permutation.
    pub(super) each: Vec<Option<&'a SetLayout<'a>>>,
    pub(super) slots: Vec<SetSlot<'a>>,
}

pub(super) struct SetSlot<'a> {
    /// Of the first permutation that has it.
    pub(super) first: &'a Descriptor<'a>,
    pub(super) each: Vec<Option<&'a Descriptor<'a>>>,
    pub(super) field: String,
    /// The parameter for the length of an array that the application chooses.
    pub(super) count: Option<String>,
}

impl<'a> Layouts<'a> {
    /// `members` has the layouts of each permutation.
    pub(super) fn all(family: &Family, members: &'a [Vec<PipelineLayout<'a>>]) -> Vec<Self> {
        let mut modules = Namer::new(Case::Snake);
        let of = |(at, first): (usize, &PipelineLayout)| {
            let each = Vec::from_iter(members.iter().map(|it| &it[at]));
            let entries = first.only_for.as_ref().map(|it| family.name_entries(it));
            let numbers = Set::from_iter(each.iter().flat_map(|it| it.sets.keys().copied()));
            let mut counts = Namer::new(Case::Snake);
            let sets = numbers.into_iter().map(|index| {
                (
                    index,
                    DescriptorSet::new(
                        each.iter().map(|it| it.sets.get(&index)).collect(),
                        &mut counts,
                    ),
                )
            });
            Self {
                sets: sets.collect(),
                module: entries.map(|it| (modules.one(&format!("for {it}")), it)),
                each,
            }
        };
        members
            .first()
            .into_iter()
            .flatten()
            .enumerate()
            .map(of)
            .collect()
    }

    /// Runs `write` in its own module, if it has one.
    pub(super) fn write(&self, code: &mut Code, write: impl FnOnce(&mut Code)) {
        let Some((name, entries)) = &self.module else {
            return write(code);
        };
        code.item(format!(
            "For {} alone, since others use other resources.",
            quoted(entries)
        ));
        code.module(name);
        write(code);
        code.close("}");
    }

    /// The path to its items from the API's module, ending in `::` unless it is empty.
    pub(super) fn path(&self) -> String {
        self.module
            .as_ref()
            .map_or(String::new(), |it| format!("{}::", it.0))
    }

    /// How many entry points it is for; 0 if for all.
    pub(super) fn entry_count(&self) -> usize {
        self.each[0].only_for.as_ref().map_or(0, Vec::len)
    }

    pub(super) fn serves(&self, entries: &[usize]) -> bool {
        self.each[0]
            .only_for
            .as_ref()
            .is_none_or(|own| entries.iter().all(|it| own.contains(it)))
    }

    /// The number of the set that is not shared, if there is just one.
    pub(super) fn own_set(&self) -> Option<u32> {
        let mut own = self
            .sets
            .iter()
            .filter(|it| it.1.each.iter().flatten().all(|set| set.shared.is_none()));
        own.next().filter(|_| own.next().is_none()).map(|it| *it.0)
    }

    /// Each set's number, up to the last one used.
    pub(super) fn set_numbers(&self) -> std::ops::Range<u32> {
        0..self.sets.keys().last().map_or(0, |last| last + 1)
    }

    /// For each push-constant range, what `element` makes of it in each permutation.
    pub(super) fn ranges(
        &self,
        element: impl Fn(&PushRange) -> String,
    ) -> Vec<Vec<Option<String>>> {
        let most = self
            .each
            .iter()
            .map(|it| it.ranges.len())
            .max()
            .unwrap_or(0);
        (0..most)
            .map(|at| {
                self.each
                    .iter()
                    .map(|it| it.ranges.get(at).map(&element))
                    .collect()
            })
            .collect()
    }

    pub(super) fn counts(&self) -> impl Iterator<Item = &String> {
        self.sets.values().flat_map(DescriptorSet::counts)
    }
}

impl<'a> DescriptorSet<'a> {
    /// `counts` names the parameters of the whole layout.
    pub(super) fn new(each: Vec<Option<&'a SetLayout<'a>>>, counts: &mut Namer) -> Self {
        let mut firsts = Map::new();
        for (&binding, entry) in each.iter().flatten().flat_map(|it| &it.entries) {
            firsts.entry(binding).or_insert(entry);
        }
        let names = Vec::from_iter(firsts.values().map(|it| &it.resource.name));
        let slots = firsts.iter().zip(Namer::new(Case::Snake).all(&names)).map(
            |((binding, &first), field)| {
                let each = Vec::from_iter(
                    each.iter()
                        .map(|it| it.and_then(|set| set.entries.get(binding))),
                );
                let is_open = each.iter().flatten().any(|it| it.count.is_none());
                SetSlot {
                    first,
                    each,
                    field,
                    count: is_open.then(|| counts.one(&format!("{} count", first.resource.name))),
                }
            },
        );
        Self {
            slots: slots.collect(),
            each,
        }
    }

    pub(super) fn counts(&self) -> impl Iterator<Item = &String> {
        self.slots.iter().filter_map(|it| it.count.as_ref())
    }

    /// The shared set that it is in every permutation that has it.
    pub(super) fn shared(&self) -> Option<usize> {
        let mut each = self.each.iter().flatten().map(|it| it.shared);
        let first = each.next()?;
        first.filter(|_| each.all(|it| it == first))
    }

    /// For each slot, what `element` makes of it in each permutation.
    pub(super) fn elements(
        &self,
        element: impl Fn(&SetSlot, &Descriptor) -> String,
    ) -> Vec<Vec<Option<String>>> {
        let of = |slot: &SetSlot| {
            slot.each
                .iter()
                .map(|it| it.map(|entry| element(slot, entry)))
                .collect()
        };
        self.slots.iter().map(of).collect()
    }

    /// The fields of its struct.
    pub(super) fn write_fields(&self, code: &mut Code, ty: impl Fn(&SetSlot) -> String) {
        for slot in &self.slots {
            let (resource, ty) = (slot.first.resource, ty(slot));
            code.doc(format!(
                "{}, at binding {}.",
                quoted(&resource.name),
                resource.binding
            ));
            match slot.is_optional() {
                true => {
                    code.doc("Only some permutations need it.");
                    code.line(format!("pub {}: Option<{ty}>,", slot.field));
                }
                false => code.line(format!("pub {}: {ty},", slot.field)),
            }
        }
    }
}

impl SetSlot<'_> {
    pub(super) fn is_optional(&self) -> bool {
        self.each.iter().any(Option::is_none)
    }

    /// An expression for the resource in its struct.
    pub(super) fn value(&self) -> String {
        let field = &self.field;
        match self.is_optional() {
            true => format!("self.{field}.clone().expect(\"this permutation needs `{field}`\")"),
            false => format!("self.{field}"),
        }
    }

    /// The number of descriptors.
    pub(super) fn count_in(&self, entry: &Descriptor) -> String {
        entry
            .count
            .map(|it| it.to_string())
            .or(self.count.clone())
            .unwrap_or_default()
    }
}

/// The parameters for `counts`.
pub(super) fn declare<'a>(counts: impl IntoIterator<Item = &'a String>) -> String {
    super::code::commas(counts.into_iter().map(|name| format!("{name}: u32")))
}
