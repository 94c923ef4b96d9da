//! Gives one layout to the sets that pipelines have in common, so that one bind group fits all.

use std::cmp::Reverse;

use super::descriptor::{Api, Descriptor, SetLayout};
use super::layout_overrides::is_sampler_of;
use super::merge::PerPermutation;
use super::names::{Case, Identifier, Namer};
use super::sets::DescriptorSet;
use crate::base::{Map, Set, Sort};
use crate::emit::options::GenerateOptions;
use crate::reflect::{Access, Binding, Sampling, module_name};

pub struct SharedSet<'a> {
    pub name: Identifier,
    /// Names the libraries whose resources it holds. It is empty for a set of pinned resources.
    pub libraries: String,
    /// Names the resources that are left out because they are unsafe to bind without using them.
    pub without: String,
    pub set: DescriptorSet<'a>,
}

/// Collects sets into classes, whose members can all use one layout.
pub struct Sharing<'a, 'b> {
    api: Api,
    options: &'b GenerateOptions,
    /// The key is the number of the set, and the libraries in it.
    classes: Map<(u32, &'a [String]), Vec<Class<'a, 'b>>>,
}

struct Class<'a, 'b> {
    union: SetLayout<'a>,
    members: Vec<&'b mut SetLayout<'a>>,
}

impl<'a, 'b> Sharing<'a, 'b> {
    pub fn new(api: Api, options: &'b GenerateOptions) -> Self {
        let classes = Map::new();
        Self {
            api,
            options,
            classes,
        }
    }

    /// Adds a set, given the libraries in each of the sets that its output shares.
    pub fn add(&mut self, set: &'b mut SetLayout<'a>, shared_sets: &'a Map<u32, Vec<String>>) {
        let (pins, shares_sets) = (&self.options.pinned, self.options.shares_sets);
        let is_pinned = |&Descriptor { resource, .. }: &Descriptor| {
            pins.contains(&resource.name) || pins.iter().any(|pin| is_sampler_of(pin, resource))
        };
        let libraries = match shared_sets.get(&set.index) {
            Some(libraries) if shares_sets => &libraries[..],
            _ if !shares_sets && set.entries.values().all(is_pinned) => &[],
            _ => return,
        };
        let rule = Rule {
            api: self.api,
            shares_sets,
            is_library: !libraries.is_empty(),
        };
        let classes = self.classes.entry((set.index, libraries)).or_default();
        if let Some(class) = classes.iter_mut().find(|it| rule.can_join(&it.union, set)) {
            for (&binding, entry) in &set.entries {
                let merged = class.union.entries.entry(binding);
                merged.or_insert_with(|| entry.clone()).absorb(entry);
            }
            class.members.push(set);
        } else if shares_sets || classes.is_empty() {
            let (union, members) = (set.clone(), vec![set]);
            classes.push(Class { union, members });
        }
    }

    /// Replaces each shared set with the union of its class, and names that type in `module`.
    pub fn finish(self, module: &Identifier, namer: &mut Namer) -> Vec<SharedSet<'a>> {
        let unsafe_names = |set: &SetLayout<'a>| {
            let entries = set.entries.values().filter(|it| !it.is_safe_if_unused);
            Set::from_iter(entries.map(|it| &*it.resource.name))
        };
        let mut shared = Vec::new();
        for ((index, libraries), mut classes) in self.classes {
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
}

struct Rule {
    api: Api,
    shares_sets: bool,
    is_library: bool,
}

impl Rule {
    fn can_join(&self, one: &SetLayout, other: &SetLayout) -> bool {
        let fits =
            |entry: &Descriptor, set: &SetLayout| match set.entries.get(&entry.resource.binding) {
                Some(counterpart) => self.are_compatible(entry, counterpart),
                // Binding a resource that a pass does not need must not count as writing to it.
                None if !self.shares_sets => entry.resource.access == Access::Read,
                None => self.api == Api::Vulkan || entry.is_safe_if_unused,
            };
        one.entries.values().all(|it| fits(it, other))
            && other.entries.values().all(|it| fits(it, one))
    }

    fn are_compatible(&self, one: &Descriptor, other: &Descriptor) -> bool {
        let (a, b) = (one.resource, other.resource);
        let settings = |it: &Descriptor| (it.kind, it.count, it.dynamic_offset, it.resource.array);
        if self.shares_sets && self.api == Api::Vulkan {
            return settings(one) == settings(other);
        }
        let compares = |resource: &Binding| resource.sampling == Some(Sampling::Comparison);
        (&a.name, a.access, &a.image) == (&b.name, b.access, &b.image)
            && one.is_aliased == other.is_aliased
            && compares(a) == compares(b)
            && settings(one) == settings(other)
            // Defines can resize a library's struct, and the smaller buffer must still be accepted.
            && (!self.is_library || one.size == other.size)
            // An output that never samples the resource does not mind whether it is filtered.
            && (one.filtering == other.filtering || a.sampling.is_none() || b.sampling.is_none())
    }
}
