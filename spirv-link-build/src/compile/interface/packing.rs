//! Finds the rules by which the memory behind a buffer address is laid out, so that an importer can state them.

use super::Packing;
use crate::analysis::{MatrixLayout, members_of};
use crate::base::Map;
use crate::module::{Id, Module, View};

/// The rules that give a type its layout, with the alignment that they give it.
pub(super) struct Fit {
    pub packing: Packing,
    pub is_row_major: bool,
    pub alignment: u32,
}

/// The members of `pointee` itself may lie anywhere after each other, since an importer states their offsets.
pub(super) fn find(module: &Module, pointee: Id) -> Option<Fit> {
    [Packing::Scalar, Packing::Std430, Packing::Std140]
        .into_iter()
        .find_map(|packing| {
            [false, true].into_iter().find_map(|is_row_major| {
                let mut rules = Rules {
                    module,
                    packing,
                    is_row_major,
                    outermost: pointee,
                    known: Map::new(),
                };
                let alignment = rules.extent(pointee, MatrixLayout::default())?.align;
                Some(Fit {
                    packing,
                    is_row_major,
                    alignment,
                })
            })
        })
}

#[derive(Clone, Copy)]
struct Extent {
    size: u32,
    align: u32,
}

struct Rules<'a> {
    module: &'a Module,
    packing: Packing,
    is_row_major: bool,
    outermost: Id,
    known: Map<Id, Option<Extent>>,
}

impl Rules<'_> {
    /// Returns `None` if the type's decorations are not those that the rules would give it.
    fn extent(&mut self, ty: Id, matrix: MatrixLayout) -> Option<Extent> {
        let module = self.module;
        match module.view_of(ty) {
            View::TypeStruct { .. } => {
                if !self.known.contains_key(&ty) {
                    let extent = self.structure(ty);
                    self.known.insert(ty, extent);
                }
                self.known[&ty]
            }
            View::TypeArray { element, length } => {
                let count = length.map_or(Some(1), |id| module.constant_bits(id))?;
                let element = self.extent(element, matrix)?;
                self.array(element, count.try_into().ok()?, module.array_stride(ty)?)
            }
            View::TypeMatrix { column, count } if matrix.row_major == self.is_row_major => {
                let rows = module.components(column).1;
                let (vectors, length) = if matrix.row_major {
                    (rows, count)
                } else {
                    (count, rows)
                };
                self.array(
                    self.vector(module.width(column) / 8, length)?,
                    vectors,
                    matrix.stride?,
                )
            }
            View::TypeMatrix { .. } => None,
            View::TypePointer { .. } => self.vector(8, 1),
            _ => self.vector(module.width(ty) / 8, module.components(ty).1),
        }
    }

    fn vector(&self, width: u32, length: u32) -> Option<Extent> {
        let align = match self.packing {
            Packing::Scalar => width,
            _ => width.checked_mul(length.checked_next_power_of_two()?)?,
        };
        Some(Extent {
            size: width.checked_mul(length)?,
            align,
        })
    }

    fn least_alignment(&self) -> u32 {
        if self.packing == Packing::Std140 {
            16
        } else {
            1
        }
    }

    /// Only the scalar rules let the next member lie in the padding at the end of an array or a struct.
    fn finish(&self, end: u32, align: u32) -> Option<Extent> {
        let size = match self.packing {
            Packing::Scalar => end,
            _ => end.checked_next_multiple_of(align)?,
        };
        Some(Extent { size, align })
    }

    fn array(&self, element: Extent, count: u32, stride: u32) -> Option<Extent> {
        let align = element.align.max(self.least_alignment());
        (element.size.checked_next_multiple_of(align)? == stride).then_some(())?;
        self.finish(
            stride
                .checked_mul(count.checked_sub(1)?)?
                .checked_add(element.size)?,
            align,
        )
    }

    fn structure(&mut self, ty: Id) -> Option<Extent> {
        let (mut end, mut align) = (0_u32, self.least_alignment());
        for member in members_of(self.module, ty) {
            let (offset, extent) = (member.offset?, self.extent(member.ty, member.matrix)?);
            let earliest = end.checked_next_multiple_of(extent.align)?;
            let is_stated =
                ty == self.outermost && offset > earliest && offset.is_multiple_of(extent.align);
            (offset == earliest || is_stated).then_some(())?;
            (end, align) = (offset.checked_add(extent.size)?, align.max(extent.align));
        }
        self.finish(end, align)
    }
}
