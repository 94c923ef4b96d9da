//! The listings of an output's WGSL inputs, tied to the module that their SPIR-V is linked in.

use spirv::Decoration;

use super::listing::{Declaration, Hole, Index, Kind, Listing, Override};
use crate::base::{Error, Map, Result, Set, Sort, Stored};
use crate::module::{Id, Module};

/// The position of a declaration in [`Sources::items`].
pub(super) type ItemId = usize;

fn linked_id(module: &Module, item: ItemId) -> Id {
    module.tracked.wgsl_items[item]
}

/// The set, binding or constant id that the link has given to `item`.
pub(super) fn number(module: &Module, item: ItemId, kind: Decoration) -> Option<u32> {
    module.decoration_value(linked_id(module, item), kind)
}

pub(super) struct Item {
    pub declaration: Declaration,
    /// The position of its listing.
    pub file: usize,
    /// The first item of that listing.
    first: ItemId,
    /// Its id before linking.
    id: Id,
}

impl Item {
    pub fn sibling(&self, index: Index) -> ItemId {
        self.first + index.0
    }

    /// What its text names, itself included.
    pub fn references(&self) -> impl Iterator<Item = ItemId> {
        self.declaration
            .holes
            .iter()
            .filter_map(|(_, hole)| match *hole {
                Hole::Name(index) => Some(self.sibling(index)),
                _ => None,
            })
    }
}

#[derive(Default)]
pub(crate) struct Sources {
    /// Their declarations have been moved to `items`.
    pub(super) listings: Vec<Listing>,
    pub(super) items: Vec<Item>,
    are_all_inputs: bool,
}

/// The items that an output holds.
pub(super) struct Program {
    /// For each item, the item that its name refers to now that the files are linked.
    pub resolved: Vec<ItemId>,
    /// The item of each of the module's entry points that has one.
    pub entry_points: Vec<ItemId>,
    /// The items that are used, each after those that it refers to.
    pub reached: Vec<ItemId>,
}

impl Sources {
    /// `listings` has an entry for each file of `module`. It is empty unless the file is WGSL.
    pub fn read<'a>(module: &mut Module, listings: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut sources = Self::default();
        for (bytes, input) in listings.zip(&module.files).filter(|it| !it.0.is_empty()) {
            let Some(mut listing) = Listing::from_record(bytes) else {
                continue;
            };
            let (file, first) = (sources.listings.len(), sources.items.len());
            for declaration in listing.declarations.drain(..) {
                let id = match declaration.number {
                    0 => Id::NONE,
                    number => Id(input.ids.start - 1 + number),
                };
                sources.items.push(Item {
                    declaration,
                    file,
                    first,
                    id,
                });
            }
            sources.listings.push(listing);
        }
        sources.are_all_inputs = sources.listings.len() == module.files.len();
        module.tracked.wgsl_items = sources.items.iter().map(|it| it.id).collect();
        sources
    }

    pub fn are_all_inputs(&self) -> bool {
        self.are_all_inputs
    }

    /// Keeps each override that the linked text will have, since a pipeline may set any of those.
    pub fn keep_overrides(&self, module: &mut Module) {
        let overrides = self
            .program(module)
            .reached
            .into_iter()
            .filter(|&it| self.as_override(it).is_some());
        module.tracked.overrides = overrides
            .map(|it| linked_id(module, it))
            .filter(|&id| id != Id::NONE)
            .collect();
    }

    /// Fails if a file's SPIR-V cannot stand for its text.
    pub fn check_as_spirv(&self) -> Result<()> {
        Error::check(
            self.listings
                .iter()
                .flat_map(|it| it.spirv_errors.clone())
                .collect(),
        )
    }

    pub(super) fn as_override(&self, item: ItemId) -> Option<Override> {
        match self.items[item].declaration.kind {
            Kind::Override(facts) => Some(facts),
            _ => None,
        }
    }

    /// Each override with what the source says of it, by its final id.
    pub(super) fn overrides(&self, module: &Module) -> Map<u32, (ItemId, Override)> {
        let live = Set::from_iter(module.globals.iter().map(|it| it.id));
        let all = (0..self.items.len()).rev().filter_map(|item| {
            let facts = self
                .as_override(item)
                .filter(|_| live.contains(&linked_id(module, item)))?;
            Some((number(module, item, Decoration::SpecId)?, (item, facts)))
        });
        all.collect()
    }

    pub(super) fn program(&self, module: &Module) -> Program {
        let (resolved, owners) = self.resolved(module);
        let entry_points = module
            .entry_points
            .iter()
            .filter_map(|it| owners.get(&(it.function, 0)).copied());
        let entry_points = Vec::from_iter(entry_points);
        let mut is_shader = vec![false; self.listings.len()];
        entry_points
            .iter()
            .for_each(|&it| is_shader[self.items[it].file] = true);
        let overrides = (0..self.items.len()).filter(|&it| {
            self.as_override(it).is_some_and(|facts| facts.is_own) && is_shader[self.items[it].file]
        });

        let roots = overrides.chain(entry_points.iter().copied());
        let mut pending = Vec::from_iter(roots.map(|it| (resolved[it], false)));
        let (mut reached, mut is_seen) = (Vec::new(), vec![false; self.items.len()]);
        while let Some((item, is_done)) = pending.pop() {
            if is_done {
                reached.push(item);
            } else if !std::mem::replace(&mut is_seen[item], true) {
                pending.push((item, true));
                let named = self.items[item]
                    .references()
                    .chain(self.definition(module, &owners, item));
                pending.extend(
                    named
                        .map(|it| (resolved[it], false))
                        .filter(|it| !is_seen[it.0]),
                );
            }
        }
        let mut program = Program {
            resolved,
            entry_points,
            reached,
        };
        if self.listings.len() > 1 {
            self.merge_copies(&mut program);
        }
        program
    }

    /// Merges the items that the SPIR-V link has merged, as far as WGSL's stricter types allow.
    /// Also returns the item that represents each id.
    fn resolved(&self, module: &Module) -> (Vec<ItemId>, Owners) {
        let key = |item: ItemId| match (&self.items[item].declaration.kind, linked_id(module, item))
        {
            (&Kind::Struct { fingerprint, .. }, _) => Some((Id::NONE, fingerprint)),
            (_, Id::NONE) => None,
            (&Kind::Variable { fingerprint, .. }, id) => Some((id, fingerprint)),
            (_, id) => Some((id, 0)),
        };
        let mut order = Vec::from_iter(0..self.items.len());
        order.order_by_key(|&at| {
            let Item {
                declaration, id, ..
            } = &self.items[at];
            (
                matches!(
                    declaration.kind,
                    Kind::Variable {
                        is_writable: false,
                        ..
                    }
                ),
                *id != linked_id(module, at),
            )
        });
        let (mut resolved, mut owners) = (Vec::from_iter(0..self.items.len()), Owners::new());
        for &item in &order {
            if let Some(key) = key(item) {
                resolved[item] = *owners.entry(key).or_insert(item);
            }
        }
        for item in order {
            if !self.have_one_signature(&resolved, item, resolved[item]) {
                resolved[item] = item;
            }
        }
        (resolved, owners)
    }

    /// The function that `item` is a prototype of, if that is another.
    fn definition(&self, module: &Module, owners: &Owners, item: ItemId) -> Option<ItemId> {
        matches!(self.items[item].declaration.kind, Kind::Function(_)).then_some(())?;
        owners
            .get(&(linked_id(module, item), 0))
            .copied()
            .filter(|&it| it != item)
    }

    /// Maps each used prototype that needs an adapter to its definition.
    pub(super) fn adapters(&self, module: &Module, program: &Program) -> Map<ItemId, ItemId> {
        let owners = self.resolved(module).1;
        let pairs = program
            .reached
            .iter()
            .filter_map(|&it| Some((it, program.resolved[self.definition(module, &owners, it)?])));
        pairs.collect()
    }

    /// Merges the copies of a module that several files import, since the text of each holds one.
    fn merge_copies(
        &self,
        Program {
            resolved,
            entry_points,
            reached,
        }: &mut Program,
    ) {
        let (mut firsts, mut same) = (Map::new(), Vec::from_iter(0..self.items.len()));
        reached.retain(|&at| {
            let item = &self.items[at];
            let can_merge = match &item.declaration.kind {
                Kind::Function(function) => !function.is_prototype && !entry_points.contains(&at),
                kind => matches!(kind, Kind::Constant | Kind::Alias(_)),
            };
            if can_merge {
                let named = Vec::from_iter(
                    item.references()
                        .filter(|&it| it != at)
                        .map(|it| same[resolved[it]]),
                );
                same[at] = *firsts
                    .entry((
                        &item.declaration.text,
                        &self.listings[item.file].filters,
                        named,
                    ))
                    .or_insert(at);
            }
            same[at] == at
        });
        resolved.iter_mut().for_each(|it| *it = same[*it]);
    }
}

/// Keyed by an id after linking and the item's fingerprint, or 0 if it has none.
type Owners = Map<(Id, u64), ItemId>;
