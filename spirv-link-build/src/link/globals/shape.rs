//! A hash that is equal for all types that could be merged, so that only those are compared.

use crate::base::Map;
use crate::module::{Id, Module, View};
use crate::rewrite::mix;

#[derive(Default)]
pub(super) struct Shapes {
    known: Map<Id, u64>,
}

impl Shapes {
    pub fn hash(&mut self, module: &Module, ty: Id) -> u64 {
        if let Some(&known) = self.known.get(&ty) {
            return known;
        }
        let hash = match module.view_of(ty) {
            // A wrapper has the shape of what it wraps.
            View::TypeStruct { members } if members.count() == 1 => {
                let [only] = members.leading();
                self.hash(module, only)
            }
            View::TypeStruct { members } => members.fold(1, |hash, member| {
                mix(hash, (self.hash(module, member) >> 32) as u32)
            }),
            View::TypeArray { element, length } => {
                let length = length.and_then(|id| module.constant_bits(id));
                mix(self.hash(module, element), length.unwrap_or(0) as u32)
            }
            View::TypePointer {
                pointee: Some(_), ..
            } => mix(1, 0),
            // All other types are unique by now.
            _ => mix(2, ty.0),
        };
        self.known.insert(ty, hash);
        hash
    }
}
