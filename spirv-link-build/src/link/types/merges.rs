//! Ids that are to become one, collected so that a single pass rewrites all their uses.

use super::deduplicate::deduplicate_after;
use crate::base::Result;
use crate::module::{Id, Module};

pub(in crate::link) struct Merges {
    /// The id that replaces each id, or 0 if it stays.
    into: Vec<u32>,
    merged: Vec<Id>,
    /// Whether types were merged or made, which can leave other types equal.
    pub types_changed: bool,
}

impl Merges {
    pub fn new(module: &Module) -> Self {
        Self {
            into: vec![0; module.bound()],
            merged: Vec::new(),
            types_changed: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.merged.is_empty()
    }

    /// The id that `id` will become.
    pub fn find(&self, mut id: Id) -> Id {
        while let Some(&next @ 1..) = self.into.get(id.index()) {
            id = Id(next);
        }
        id
    }

    pub fn merge(&mut self, from: Id, into: Id) {
        let (from, into) = (self.find(from), self.find(into));
        if from != into {
            if from.index() >= self.into.len() {
                self.into.resize(from.index() + 1, 0);
            }
            self.into[from.index()] = into.0;
            self.merged.push(from);
        }
    }

    pub fn apply(mut self, module: &mut Module) -> Result<()> {
        // Going backwards keeps each `find` short, since later merges are nearer the root.
        for &id in self.merged.iter().rev() {
            self.into[id.index()] = self.find(id).0;
        }
        if self.types_changed {
            module.replace_ids_in_globals(&self.into);
            module.sort_globals();
            deduplicate_after(module, &self.into)?;
        } else if !self.is_empty() {
            module.replace_ids(&self.into);
        }
        Ok(())
    }
}
