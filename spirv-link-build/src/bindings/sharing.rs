//! Slots on which several outputs agree: those of a library's resources, and of a table's permutations.
//!
//! It works on the reflections of outputs that were linked each on its own. Resources are gathered
//! in groups, each group is given a set, and its resources are numbered.

use crate::base::{Map, Relocations, Set, Slot, Sort};
use crate::reflect::{Binding, BindingKind, DESCRIPTOR_HEAP};

/// As many sets as every device has, in WebGPU and in Vulkan.
pub(crate) const PORTABLE_SETS: u32 = 4;

/// An output, as it is linked on its own.
pub(crate) struct User<'a> {
    /// Its name, or that of its table if it is a permutation.
    pub family: &'a str,
    pub is_permutation: bool,
    /// Whether resources that one file puts on one slot stay together.
    pub has_aliases: bool,
    /// Whether what its shaders declare must stay in its set.
    pub keeps_sets: bool,
    pub resources: Vec<Resource<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Resource<'a> {
    pub binding: &'a Binding,
    /// The source or header that declares it.
    pub file: &'a str,
    pub owner: Owner,
    /// Whether its declared slot can differ from output to output.
    pub is_renumbered: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Shader,
    Library,
    /// It is pinned by the project if `is_shared`, and otherwise by the output's own table.
    Pin {
        is_shared: bool,
    },
}

/// What is agreed for one output.
#[derive(Default)]
pub(crate) struct Agreement {
    pub relocations: Relocations,
    /// For each set that it has in common with other outputs: the files of the libraries in it, which
    /// are none if pins make it.
    pub shared: Map<u32, Vec<String>>,
}

/// Groups choose their sets in the order of these variants.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum GroupName<'a> {
    /// A set that cannot move: that of the project's pins for `None`, or else one family's own.
    Pinned(Option<&'a str>),
    /// One library, or for `None` all the libraries that are packed into one set.
    Library(Option<&'a str>),
    Own(&'a str),
}

/// Which libraries that declare one set also share it.
#[derive(Clone, Copy)]
enum Packing {
    None,
    Harmless,
    All,
}

#[derive(Default)]
struct Group<'a> {
    /// Each resource, with the position of an output that uses it.
    uses: Vec<(usize, Resource<'a>)>,
    families: Set<&'a str>,
    set: u32,
}

impl Group<'_> {
    /// `taken` holds the sets that each family has given out.
    fn can_have(&self, set: u32, taken: &Set<(&str, u32)>) -> bool {
        self.families.iter().all(|&it| !taken.contains(&(it, set)))
    }
}

/// `shares_sets` is the manifest's choice. Without it only permutations agree, and sets stay.
pub(crate) fn agree(users: &[User], shares_sets: bool) -> Vec<Agreement> {
    let mut groups = Map::new();
    for packing in [Packing::None, Packing::Harmless, Packing::All] {
        groups = gather(users, shares_sets, packing);
        place(&mut groups);
        if groups
            .iter()
            .all(|((_, declared), it)| it.set < PORTABLE_SETS || it.set == *declared)
        {
            break;
        }
    }
    let mut agreements = Vec::from_iter(users.iter().map(|_| Agreement::default()));
    for ((name, declared), group) in &groups {
        let files = Set::from_iter(group.uses.iter().map(|it| it.1.file));
        let (shared, reason) = match name {
            GroupName::Library(_) => (
                Some(Vec::from_iter(files.into_iter().map(String::from))),
                "its library has this slot in every output",
            ),
            GroupName::Pinned(None) => (Some(Vec::new()), ""),
            _ if group.set == *declared => (None, "it has this slot in every permutation"),
            _ => (None, "a library or a pin has its set"),
        };
        for (&(user, Resource { binding: own, .. }), binding) in
            group.uses.iter().zip(number(group, users))
        {
            let (agreement, slot) = (
                &mut agreements[user],
                Slot {
                    set: group.set,
                    binding,
                },
            );
            if let Some(files) = &shared {
                agreement
                    .shared
                    .entry(group.set)
                    .or_insert_with(|| files.clone());
            }
            if slot != own.slot() {
                agreement
                    .relocations
                    .insert((own.slot(), own.name.clone()), (slot, reason.into()));
            }
        }
    }
    agreements
}

/// Keyed by the group's name and the set that its resources were declared in.
type Groups<'a> = Map<(GroupName<'a>, u32), Group<'a>>;

fn gather<'a>(users: &[User<'a>], shares_sets: bool, packing: Packing) -> Groups<'a> {
    let harmful = users
        .iter()
        .flat_map(|it| &it.resources)
        .filter(|it| !it.binding.is_harmless_if_unused());
    let harmful = Set::from_iter(harmful.map(|it| (it.file, it.binding.set)));
    // If a set is private to one permutation, it is private to all of its family.
    let mut private = Set::new();
    for user in users {
        let stays = |it: &&Resource| {
            it.owner == Owner::Pin { is_shared: false }
                || it.owner == Owner::Shader && user.keeps_sets
        };
        private.extend(
            user.resources
                .iter()
                .filter(stays)
                .map(|it| (user.family, it.binding.set)),
        );
    }
    // Slang gives a library's `ParameterBlock` the first set that each shader has free.
    let variable = |it: &Resource<'a>| (it.file, it.binding.name.split('.').next());
    let mut highest = Map::new();
    for it in users.iter().flat_map(|it| &it.resources) {
        if shares_sets && it.is_renumbered && it.owner == Owner::Library {
            let set = highest.entry(variable(it)).or_default();
            *set = it.binding.set.max(*set);
        }
    }
    let mut groups = Groups::new();
    for (at, user) in users.iter().enumerate() {
        for &resource in &user.resources {
            let agreed = highest
                .get(&variable(&resource))
                .filter(|_| resource.owner == Owner::Library);
            let set = agreed.copied().unwrap_or(resource.binding.set);
            let name = match resource.owner {
                _ if !shares_sets => GroupName::Pinned(Some(user.family)),
                Owner::Library => GroupName::Library(match packing {
                    Packing::All => None,
                    Packing::Harmless if !harmful.contains(&(resource.file, set)) => None,
                    _ => Some(resource.file),
                }),
                _ if private.contains(&(user.family, set)) => GroupName::Pinned(Some(user.family)),
                Owner::Pin { .. } => GroupName::Pinned(None),
                Owner::Shader => GroupName::Own(user.family),
            };
            let group = groups.entry((name, set)).or_default();
            group.uses.push((at, resource));
            group.families.insert(user.family);
        }
    }
    groups
}

/// Groups that meet in an output get different sets: each its own if that is free, else the lowest.
fn place(groups: &mut Groups) {
    let mut taken = Set::new();
    let mut order = Vec::from_iter(groups.iter_mut());
    // The library with the most users changes least often, so it goes first.
    order.order_by_key(|((name, _), group)| match name {
        GroupName::Library(_) => (1, std::cmp::Reverse(group.families.len())),
        GroupName::Own(_) => (2, std::cmp::Reverse(0)),
        _ => (0, std::cmp::Reverse(0)),
    });
    let mut displaced = Vec::new();
    for ((name, declared), group) in order {
        let is_fixed = matches!(name, GroupName::Pinned(_));
        if is_fixed || group.can_have(*declared, &taken) {
            group.set = *declared;
            taken.extend(group.families.iter().map(|&it| (it, *declared)));
        } else {
            displaced.push(group);
        }
    }
    for group in displaced {
        let is_free = |&set: &u32| group.can_have(set, &taken);
        group.set = (0..).find(is_free).unwrap_or_default();
        taken.extend(group.families.iter().map(|&it| (it, group.set)));
    }
}

/// Returns a binding number for each use. Two resources get different numbers even if no output
/// uses both, since the shared layout lists them both.
fn number(group: &Group, users: &[User]) -> Vec<u32> {
    let renumbered = group.uses.iter().filter(|it| it.1.is_renumbered);
    let renumbered = Set::from_iter(renumbered.map(|it| (it.1.file, &it.1.binding.name)));
    let identity = |&(user, Resource { binding, file, .. }): &(usize, Resource<'_>)| {
        let name = (binding.name.clone(), binding.kind.name(), binding.array);
        (
            file.to_owned(),
            if binding.name == DESCRIPTOR_HEAP {
                Err(Slot {
                    set: 0,
                    ..binding.declared
                })
            } else if users[user].has_aliases && !renumbered.contains(&(file, &binding.name)) {
                Err(binding.declared)
            } else {
                Ok(name)
            },
        )
    };
    let is_settled = |&(user, it): &(usize, Resource)| match it.owner {
        Owner::Pin { .. } => true,
        Owner::Shader => !users[user].is_permutation,
        Owner::Library => false,
    };
    let (settled, mut open): (Vec<&(usize, Resource)>, Vec<_>) =
        group.uses.iter().partition(|it| is_settled(it));
    let mut taken = Set::from_iter(settled.iter().map(|it| it.1.binding.binding));
    // The order does not depend on which outputs there are. A split sampler follows its image.
    open.order_by_key(|(_, it)| {
        let Binding {
            declared,
            kind,
            name,
            ..
        } = it.binding;
        (
            it.owner == Owner::Library,
            it.file,
            *declared,
            *kind == BindingKind::Sampler,
            name,
        )
    });
    let mut numbers = Map::new();
    for it in &open {
        let declared = it.1.binding.declared.binding;
        if !numbers.contains_key(&identity(it)) && taken.insert(declared) {
            numbers.insert(identity(it), declared);
        }
    }
    let mut free = (0..).filter(|it| !taken.contains(it));
    for it in &open {
        numbers
            .entry(identity(it))
            .or_insert_with(|| free.next().unwrap_or_default());
    }
    let number_of = |it| match is_settled(it) {
        true => it.1.binding.binding,
        false => numbers[&identity(it)],
    };
    group.uses.iter().map(number_of).collect()
}
