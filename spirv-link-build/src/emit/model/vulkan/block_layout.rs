//! Finds the device features that a tightly packed block needs.

use crate::reflect::{BindingKind, Reflection, Shape, stored_vectors};

#[derive(Clone, Copy)]
struct Packing {
    align: u64,
    /// The type breaks the rules of std430, even as Vulkan 1.1 relaxes them.
    breaks_std430: bool,
    /// The type holds an array, matrix or struct that is not aligned to 16 bytes.
    breaks_std140: bool,
}

pub fn block_features(reflection: &Reflection) -> impl Iterator<Item = &'static str> {
    let mut types: Vec<Packing> = Vec::with_capacity(reflection.types.len());
    for ty in &reflection.types {
        let plain = |align| Packing {
            align,
            breaks_std430: false,
            breaks_std140: false,
        };
        let strided = |of: Packing, stride: u64| Packing {
            align: of.align,
            breaks_std430: of.breaks_std430 || !stride.is_multiple_of(of.align),
            breaks_std140: of.breaks_std140 || !stride.is_multiple_of(16),
        };
        let packing = match &ty.shape {
            Shape::Vector { scalar, components } => plain(scalar.vector_alignment(*components)),
            &Shape::Matrix {
                scalar,
                columns,
                rows,
                stride,
                row_major,
            } => {
                let (_, length) = stored_vectors(columns, rows, row_major);
                strided(plain(scalar.vector_alignment(length)), stride)
            }
            Shape::Array {
                element, stride, ..
            } => strided(types[element.0], *stride),
            Shape::Struct { members, .. } => members.iter().fold(plain(1), |all, member| {
                let (own, ty, offset) = (types[member.ty.0], &reflection[member.ty], member.offset);
                let (is_misplaced, is_composite) = match ty.shape {
                    Shape::Vector { .. } => (offset % 16 + ty.size.min(16) > 16, false),
                    Shape::Scalar { .. } | Shape::Pointer { .. } => (false, false),
                    _ => (!offset.is_multiple_of(own.align), true),
                };
                Packing {
                    align: all.align.max(own.align),
                    breaks_std430: all.breaks_std430 || own.breaks_std430 || is_misplaced,
                    breaks_std140: all.breaks_std140
                        || own.breaks_std140
                        || is_composite && !offset.is_multiple_of(16),
                }
            }),
            _ => plain(ty.size.max(1)),
        };
        types.push(packing);
    }
    let buffers = reflection.bindings.iter().filter_map(|it| it.ty);
    let blocks = buffers.chain(reflection.push_constants.iter().map(|it| it.ty));
    let pointees = reflection.types.iter().filter_map(|it| match it.shape {
        Shape::Pointer { pointee } => pointee,
        _ => None,
    });
    let needs_scalar = blocks.chain(pointees).any(|it| types[it.0].breaks_std430);
    let needs_std430 = reflection.bindings.iter().any(|it| {
        it.kind == BindingKind::UniformBuffer && it.ty.is_some_and(|ty| types[ty.0].breaks_std140)
    });
    let scalar = needs_scalar.then_some("scalar_block_layout");
    let std430 = needs_std430.then_some("uniform_buffer_standard_layout");
    scalar.into_iter().chain(std430)
}
