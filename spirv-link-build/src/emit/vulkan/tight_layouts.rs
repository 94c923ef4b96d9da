//! Whether a block lies more tightly than every Vulkan device allows.

use crate::reflect::{BindingKind, Reflection, Shape, stored_vectors};

/// How a type lies.
#[derive(Clone, Copy)]
struct Packing {
    /// Its base alignment.
    align: u64,
    /// Whether it breaks std430's rules, as relaxed by Vulkan 1.1.
    is_scalar: bool,
    /// Whether it has an array, matrix or struct off 16 bytes.
    breaks_std140: bool,
}

/// The names of the features that its blocks need.
pub(super) fn features(reflection: &Reflection) -> impl Iterator<Item = &'static str> {
    let mut types: Vec<Packing> = Vec::with_capacity(reflection.types.len());
    for ty in &reflection.types {
        let plain = |align| Packing {
            align,
            is_scalar: false,
            breaks_std140: false,
        };
        let strided = |of: Packing, stride: u64| Packing {
            align: of.align,
            is_scalar: of.is_scalar || !stride.is_multiple_of(of.align),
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
                    is_scalar: all.is_scalar || own.is_scalar || is_misplaced,
                    breaks_std140: all.breaks_std140
                        || own.breaks_std140
                        || is_composite && !offset.is_multiple_of(16),
                }
            }),
            _ => plain(ty.size.max(1)),
        };
        types.push(packing);
    }
    let blocks = reflection
        .bindings
        .iter()
        .filter_map(|it| it.ty)
        .chain(reflection.push_constants.iter().map(|it| it.ty));
    let pointees = reflection.types.iter().filter_map(|it| match it.shape {
        Shape::Pointer { pointee } => pointee,
        _ => None,
    });
    let is_scalar = blocks.chain(pointees).any(|it| types[it.0].is_scalar);
    let mut uniforms = reflection
        .bindings
        .iter()
        .filter(|it| it.kind == BindingKind::UniformBuffer)
        .filter_map(|it| it.ty);
    let is_std430 = uniforms.any(|it| types[it.0].breaks_std140);
    [
        is_scalar.then_some("scalar_block_layout"),
        is_std430.then_some("uniform_buffer_standard_layout"),
    ]
    .into_iter()
    .flatten()
}
