//! Gives one layout to the sets that pipelines have in common, so that one bind group fits all.

use std::cmp::Reverse;

use super::descriptor::{Descriptor, is_sampler_of};
use super::family::Family;
use super::layout::{Api, ApiLayouts, SetLayout};
use super::merge::PerPermutation;
use super::names::{Case, Identifier, Namer};
use super::sets::DescriptorSet;
use crate::base::{Map, Set, Sort};
use crate::emit::options::{GenerateOptions, LinkedOutput};
use crate::reflect::{Access, Binding, Sampling, module_name};

pub struct SharedSet<'a> {
    pub name: Identifier,
    /// Names the libraries whose resources it holds. It is empty for a set of pinned resources.
    pub libraries: String,
    /// Names the resources that are left out because they are unsafe to bind without using them.
    pub without: String,
    pub set: DescriptorSet<'a>,
}

/// All members of a class can use one layout, which is their union.
pub struct Class<'a, 'b> {
    union: SetLayout<'a>,
    members: Vec<&'b mut SetLayout<'a>>,
}

/// The key is the number of a set, and the libraries in it.
type Classes<'a, 'b> = Map<(u32, &'a [String]), Vec<Class<'a, 'b>>>;

pub struct Sharing<'a> {
    pub api: Api,
    pub options: &'a GenerateOptions,
}

impl<'a> Sharing<'a> {
    /// Replaces each shared set with the union of its class, and names that type in `module`.
    pub fn unite(
        &self,
        all: Classes<'a, '_>,
        module: &Identifier,
        namer: &mut Namer,
    ) -> Vec<SharedSet<'a>> {
        let unsafe_names = |set: &SetLayout<'a>| {
            let entries = set.entries.values().filter(|it| !it.is_safe_if_unused);
            Set::from_iter(entries.map(|it| &*it.resource.name))
        };
        let mut shared = Vec::new();
        for ((index, libraries), mut classes) in all {
            classes.retain(|it| self.options.shares_sets || it.members.len() > 1);
            classes.order_by_key(|it| Reverse(it.union.entries.len()));
            let fullest = classes.first().map(|it| unsafe_names(&it.union));
            let fullest = fullest.unwrap_or_default();
            let libraries = Vec::from_iter(libraries.iter().map(|it| module_name(it))).join(" ");
            let stem = match (self.api, &*libraries) {
                (Api::Wgpu, "") => format!("bind group{index}"),
                (Api::Wgpu, _) => format!("{libraries} group"),
                (Api::Vulkan, "") => format!("set{index}"),
                (Api::Vulkan, _) => format!("{libraries} set"),
            };
            for Class { mut union, members } in classes {
                let own = unsafe_names(&union);
                let without = Vec::from_iter(fullest.difference(&own).copied()).join(" ");
                let name = match &*without {
                    "" => namer.one(&stem),
                    _ => namer.one(&format!("{stem} without {without}")),
                };
                union.shared = Some(module.join(&name));
                members.into_iter().for_each(|set| *set = union.clone());
                let layouts = PerPermutation(vec![Some(union)]);
                let set = DescriptorSet::new(layouts, &mut Namer::new(Case::Snake));
                shared.push(SharedSet {
                    name,
                    libraries: libraries.clone(),
                    without,
                    set,
                });
            }
        }
        shared
    }

    pub fn classify<'b>(
        &self,
        families: &[Family<'a>],
        layouts: &'b mut [ApiLayouts<'a>],
    ) -> Classes<'a, 'b> {
        let (pins, shares_sets) = (&self.options.pinned, self.options.shares_sets);
        let is_pinned = |&Descriptor { resource, .. }: &Descriptor| {
            pins.contains(&resource.name) || pins.iter().any(|pin| is_sampler_of(pin, resource))
        };
        let mut all = Classes::new();
        let mut add = |set: &'b mut SetLayout<'a>, output: LinkedOutput<'a>| {
            let libraries = match output.shared_sets.get(&set.index) {
                Some(libraries) if shares_sets => &libraries[..],
                _ if !shares_sets && set.entries.values().all(is_pinned) => &[],
                _ => return,
            };
            let classes = all.entry((set.index, libraries)).or_default();
            let fits = |one: &_, other: &_| self.fits(one, other, !libraries.is_empty());
            let can_join = |it: &&mut Class<'a, 'b>| {
                let has_conflict =
                    || self.api == Api::Wgpu && it.union.array_conflict_with(set).is_some();
                fits(&it.union, &*set) && fits(set, &it.union) && !has_conflict()
            };
            if let Some(class) = classes.iter_mut().find(can_join) {
                for (&binding, entry) in &set.entries {
                    let merged = class.union.entries.entry(binding);
                    let merged = merged.or_insert_with(|| entry.clone());
                    merged.absorb(entry);
                    merged.add_kinds(entry);
                }
                class.members.push(set);
            } else if shares_sets || classes.is_empty() {
                let (union, members) = (set.clone(), vec![set]);
                classes.push(Class { union, members });
            }
        };
        for (family, layouts) in families.iter().zip(layouts) {
            let Ok(Some(layouts)) = layouts else { continue };
            for (output, layouts) in family.outputs.iter().zip(layouts) {
                let sets = layouts.iter_mut().flat_map(|it| it.sets.values_mut());
                sets.for_each(|it| add(it, output.linked));
            }
        }
        all
    }

    /// Tests whether the descriptors of `one` may be added to `other`.
    fn fits(&self, one: &SetLayout, other: &SetLayout, is_library: bool) -> bool {
        let mut entries = one.entries.iter();
        entries.all(|(binding, entry)| match other.entries.get(binding) {
            Some(counterpart) => self.are_compatible(entry, counterpart, is_library),
            // Binding a resource that a pass does not need must not count as writing to it.
            None if !self.options.shares_sets => entry.resource.access == Access::Read,
            None => self.api == Api::Vulkan || entry.is_safe_if_unused,
        })
    }

    fn are_compatible(&self, one: &Descriptor, other: &Descriptor, is_library: bool) -> bool {
        let (a, b) = (one.resource, other.resource);
        let settings = |it: &Descriptor| (it.kind, it.count, it.dynamic_offset, it.resource.array);
        if self.options.shares_sets && self.api == Api::Vulkan {
            let is_one_heap = (one.is_heap() || other.is_heap())
                && a.is_unsized_array()
                && b.is_unsized_array()
                && one.count == other.count;
            return is_one_heap || settings(one) == settings(other);
        }
        let compares = |resource: &Binding| resource.sampling == Some(Sampling::Comparison);
        (&a.name, a.access, &a.image) == (&b.name, b.access, &b.image)
            && one.aliases.is_empty() == other.aliases.is_empty()
            && compares(a) == compares(b)
            && settings(one) == settings(other)
            // Defines can resize a library's struct, and the smaller buffer must still be accepted.
            && (!is_library || one.size == other.size)
            // An output that never samples the resource does not mind whether it is filtered.
            && (one.filtering == other.filtering || a.sampling.is_none() || b.sampling.is_none())
    }
}
