//! A hash that is equal for types that may be one, so that only those are compared.

use spirv::Op;

use crate::link::types::mix;
use crate::module::{Id, Module};

pub(super) struct Shapes {
    /// By id; 0 if not computed.
    known: Vec<u64>,
}

impl Shapes {
    pub fn new(module: &Module) -> Self {
        Self {
            known: vec![0; module.bound()],
        }
    }

    pub fn hash(&mut self, module: &Module, ty: Id) -> u64 {
        if let Some(&known @ 1..) = self.known.get(ty.index()) {
            return known;
        }
        let def = module.def(ty);
        let hash = match def.op {
            // A wrapper has the shape of what it wraps.
            Op::TypeStruct if def.end - def.start == 3 => self.hash(module, module.id(def, 2)),
            Op::TypeStruct => module.members(ty).fold(1, |hash, member| {
                mix(hash, (self.hash(module, member) >> 32) as u32)
            }),
            Op::TypeArray | Op::TypeRuntimeArray => {
                let length = module.constant_bits(module.id(def, 3)).unwrap_or(0);
                mix(self.hash(module, module.id(def, 2)), length as u32)
            }
            Op::TypePointer => mix(1, 0),
            // All other types are unique by now.
            _ => mix(2, ty.0),
        };
        if let Some(known) = self.known.get_mut(ty.index()) {
            *known = hash;
        }
        hash
    }
}
