//! Buffer device addresses, and the memory that they point to.

use spirv::{Op, StorageClass};

use super::members_of;
use crate::base::Set;
use crate::module::{Id, Module, View};

impl Module {
    /// The type that `ty` points to, if it is a buffer address.
    pub(crate) fn addressed_type(&self, ty: Id) -> Option<Id> {
        let (class, pointee) = self.pointer(ty)?;
        (class == StorageClass::PhysicalStorageBuffer).then_some(pointee)
    }

    /// Whether `a` and `b` are addresses of memory that is laid out alike, so that one can be cast to the
    /// other. GLSL can point only to a block, so a struct of one member counts as that member.
    pub(crate) fn address_same_memory(&self, a: Id, b: Id) -> bool {
        let is_address = |ty| self.addressed_type(ty).is_some();
        let (mut seen, mut pending) = (Set::new(), vec![[a, b]]);
        while let Some(pair) = pending.pop() {
            if pair[0] == pair[1] || !seen.insert(pair) {
                continue;
            }
            let [own, others] = pair.map(|ty| members_of(self, ty));
            match (pair.map(|ty| self.view_of(ty)), &own[..], &others[..]) {
                _ if pair.into_iter().all(is_address) => {
                    pending.push(pair.map(|ty| self.addressed_type(ty).unwrap_or(ty)))
                }
                ([View::TypeStruct { .. }, View::TypeStruct { .. }], ..)
                    if own.len() == others.len() =>
                {
                    for (a, b) in own.iter().zip(&others) {
                        if (a.offset, a.matrix) != (b.offset, b.matrix) {
                            return false;
                        }
                        pending.push([a.ty, b.ty]);
                    }
                }
                (_, [only], _) if only.offset == Some(0) => pending.push([only.ty, pair[1]]),
                (_, _, [only]) if only.offset == Some(0) => pending.push([pair[0], only.ty]),
                (
                    [
                        View::TypeArray { element, length },
                        View::TypeArray {
                            element: other,
                            length: other_length,
                        },
                    ],
                    ..,
                ) => {
                    let [own, others] =
                        [length, other_length].map(|it| it.map(|id| self.constant_bits(id)));
                    if own != others || self.array_stride(pair[0]) != self.array_stride(pair[1]) {
                        return false;
                    }
                    pending.push([element, other]);
                }
                _ => return false,
            }
        }
        is_address(a) && is_address(b)
    }

    /// The types of the addresses that code makes from numbers, or from other addresses.
    pub(crate) fn cast_address_types(&self) -> Set<Id> {
        if self.addressing != spirv::AddressingModel::PhysicalStorageBuffer64 as u32 {
            return Set::new();
        }
        let casts = self
            .code()
            .filter(|it| matches!(it.op, Op::ConvertUToPtr | Op::Bitcast));
        let types = casts.map(|it| self.result_type(it));
        types
            .filter(|&ty| self.addressed_type(ty).is_some())
            .collect()
    }
}
