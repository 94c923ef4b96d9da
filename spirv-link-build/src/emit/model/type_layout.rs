//! Measures the types of an output by the layout rules of WGSL and Vulkan.

use crate::emit::options::LinkedOutput;
use crate::reflect::{Shape, TypeId, stored_vectors};

#[derive(Clone, Copy, Default)]
pub struct TypeLayout {
    /// wgpu demands a buffer of this size, which counts one element of a runtime-sized array.
    pub size: u64,
    pub align: u64,
    /// Counts the levels of arrays and structs in the type.
    pub depth: u32,
    /// The type breaks the rules of std430, even as Vulkan 1.1 relaxes them.
    pub breaks_std430: bool,
    /// The type holds an array, matrix or struct that is not aligned to 16 bytes.
    pub breaks_std140: bool,
}

impl TypeLayout {
    fn nest(&mut self, inner: Self) {
        self.align = self.align.max(inner.align);
        self.depth = self.depth.max(inner.depth + 1);
        self.breaks_std430 |= inner.breaks_std430;
        self.breaks_std140 |= inner.breaks_std140;
    }

    fn check_offset(&mut self, offset: u64, align: u64) {
        self.breaks_std430 |= !offset.is_multiple_of(align);
        self.breaks_std140 |= !offset.is_multiple_of(16);
    }
}

pub fn type_layouts(output: LinkedOutput) -> Vec<TypeLayout> {
    let mut all: Vec<TypeLayout> = Vec::new();
    for (index, ty) in output.reflection.types.iter().enumerate() {
        let mut own = TypeLayout {
            size: ty.size,
            align: 1,
            ..TypeLayout::default()
        };
        match ty.shape {
            Shape::Vector { scalar, components } => own.align = scalar.vector_alignment(components),
            Shape::Matrix {
                scalar,
                columns,
                rows,
                stride,
                row_major,
            } => {
                own.align = scalar.vector_alignment(stored_vectors(columns, rows, row_major).1);
                own.check_offset(stride, own.align);
            }
            Shape::Array {
                element, stride, ..
            } => {
                own.nest(all[element.0]);
                own.check_offset(stride, own.align);
                own.size = ty.size.max(stride);
            }
            Shape::Struct { ref members, .. } => {
                (own.size, own.depth) = (0, 1);
                for member in members {
                    let (inner, offset) = (all[member.ty.0], member.offset);
                    own.nest(inner);
                    own.size = own.size.max(offset.saturating_add(inner.size));
                    let straddles = offset % 16 + inner.size.min(16) > 16;
                    match output.reflection[member.ty].shape {
                        Shape::Vector { .. } => own.breaks_std430 |= straddles,
                        Shape::Scalar { .. } | Shape::Pointer { .. } => {}
                        _ => own.check_offset(offset, inner.align),
                    }
                }
                let stated = output.codegen_info.stated_size(TypeId(index));
                own.size = round_up(own.size, own.align).max(stated.unwrap_or(0));
            }
            _ => own.align = ty.size.max(1),
        }
        all.push(own);
    }
    all
}

pub fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
