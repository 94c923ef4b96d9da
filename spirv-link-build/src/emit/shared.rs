//! Gives one layout to the sets that several pipelines have in common, so that one group serves them.

use super::layout::{Api, Descriptor, SetLayout};
use super::layout_keys::is_sampler_of;
use super::options::GenerateOptions;
use crate::base::{Map, Set, Sort};
use crate::reflect::{Access, Binding, Sampling, module_name};

pub(super) struct SharedSet<'a> {
    pub(super) index: u32,
    /// The modules whose resources it holds, as words; empty if pins make it.
    pub(super) libraries: String,
    /// The resources that another layout of the same group has and this one lacks, as words.
    pub(super) without: String,
    pub(super) layout: SetLayout<'a>,
}

/// A set of one pipeline layout, with the libraries that its output says are in it.
pub(super) struct Candidate<'a, 'b> {
    pub(super) index: u32,
    pub(super) libraries: Option<&'a [String]>,
    pub(super) set: &'b mut SetLayout<'a>,
}

type Class<'a, 'b> = (SetLayout<'a>, Vec<&'b mut SetLayout<'a>>);

/// Replaces each candidate that is shared with its union, and returns those.
pub(super) fn share<'a>(
    candidates: Vec<Candidate<'a, '_>>,
    options: &GenerateOptions,
    api: Api,
) -> Vec<SharedSet<'a>> {
    let is_pinned = |entry: &Descriptor| {
        options.pinned.contains(&entry.resource.name)
            || options
                .pinned
                .iter()
                .any(|pin| is_sampler_of(pin, entry.resource))
    };
    let mut groups: Map<(u32, &[String]), Vec<Class>> = Map::new();
    for Candidate {
        index,
        libraries,
        set,
    } in candidates
    {
        let libraries = match options.shares_sets {
            true => libraries,
            false => set.entries.values().all(is_pinned).then_some(&[][..]),
        };
        let Some(libraries) = libraries else { continue };
        let classes = groups.entry((index, libraries)).or_default();
        let rule = Rule {
            api,
            shares_sets: options.shares_sets,
            is_library: !libraries.is_empty(),
        };
        match classes.iter().position(|it| rule.can_join(&it.0, set)) {
            Some(at) => {
                let (union, members) = &mut classes[at];
                for (&binding, entry) in &set.entries {
                    union
                        .entries
                        .entry(binding)
                        .or_insert_with(|| entry.clone())
                        .absorb(entry);
                }
                members.push(set);
            }
            None if options.shares_sets || classes.is_empty() => {
                classes.push((set.clone(), vec![set]))
            }
            None => {}
        }
    }
    let mut shared = Vec::new();
    for ((index, libraries), mut classes) in groups {
        classes.retain(|it| options.shares_sets || it.1.len() > 1);
        classes.order_by_key(|it| std::cmp::Reverse(it.0.entries.len()));
        let harmful = |set: &SetLayout<'a>| {
            Set::from_iter(
                set.entries
                    .values()
                    .filter(|it| !it.is_harmless)
                    .map(|it| &it.resource.name),
            )
        };
        let fullest = classes.first().map(|it| harmful(&it.0)).unwrap_or_default();
        let stems = libraries.iter().map(|it| module_name(it));
        let libraries = Vec::from_iter(stems).join(" ");
        for (mut layout, members) in classes {
            layout.shared = Some(shared.len());
            members.into_iter().for_each(|set| *set = layout.clone());
            let without =
                Vec::from_iter(fullest.difference(&harmful(&layout)).map(|it| it.as_str()))
                    .join(" ");
            shared.push(SharedSet {
                index,
                libraries: libraries.clone(),
                without,
                layout,
            });
        }
    }
    shared
}

struct Rule {
    api: Api,
    shares_sets: bool,
    is_library: bool,
}

impl Rule {
    fn can_join(&self, one: &SetLayout, other: &SetLayout) -> bool {
        let covers = |one: &SetLayout, other: &SetLayout| {
            one.entries
                .iter()
                .all(|(binding, entry)| match other.entries.get(binding) {
                    Some(twin) => self.are_alike(entry, twin),
                    // Binding what a pass does not need must not count as writing to it.
                    None if !self.shares_sets => entry.resource.access == Access::Read,
                    None => self.api == Api::Vulkan || entry.is_harmless,
                })
        };
        covers(one, other) && covers(other, one)
    }

    /// Whether one descriptor can serve both.
    fn are_alike(&self, one: &Descriptor, other: &Descriptor) -> bool {
        let (a, b) = (one.resource, other.resource);
        let settings = |it: &Descriptor| (it.kind, it.count, it.dynamic_offset, it.resource.array);
        if self.shares_sets && self.api == Api::Vulkan {
            return settings(one) == settings(other);
        }
        let compares = |resource: &Binding| resource.sampling == Some(Sampling::Comparison);
        (&a.name, a.access, &a.image, one.aliased) == (&b.name, b.access, &b.image, other.aliased)
            && compares(a) == compares(b)
            && settings(one) == settings(other)
            // Defines can give a library's struct another size, and the smaller must still be enough.
            && (!self.is_library || one.size == other.size)
            // Filtering can be granted to an output that never samples, but not to one that declined it.
            && (one.filtering == other.filtering || a.sampling.is_none() || b.sampling.is_none())
    }
}

impl SharedSet<'_> {
    /// Words for its type. `noun` follows its libraries, and `numbered` stands for a set of pins.
    pub(super) fn name(&self, noun: &str, numbered: &str) -> String {
        let stem = match &*self.libraries {
            "" => format!("{numbered}{}", self.index),
            libraries => format!("{libraries} {noun}"),
        };
        match &*self.without {
            "" => stem,
            without => format!("{stem} without {without}"),
        }
    }
}
