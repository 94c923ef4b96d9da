//! Turns the types of one output into Rust types.

use std::collections::HashMap;

use super::LinkedOutput;
use super::rust_type::{RustType, Vectors};
use super::structs::{Definition, Field, Items, Structs};
use crate::base::Sort;
use crate::reflect::{Member, Scalar, Shape, Std140Copy, TypeId, stored_vectors};

/// Types that nest deeper become plain bytes, to stay within rustc's recursion limit.
const DEEPEST: u32 = 32;
/// A larger type would not compile for a 32-bit target.
const LARGEST: u64 = i32::MAX as u64;

/// What WGSL's rules give a type, which is what wgpu demands of a buffer.
#[derive(Clone, Copy)]
struct Natural {
    /// Rounded up to `align`, with one item in an array that has no length.
    size: u64,
    align: u64,
    depth: u32,
}

pub(super) struct Translator<'a, 's> {
    structs: &'a mut Structs<'s>,
    vectors: Vectors,
    /// Whether wgpu may be what binds its buffers.
    is_for_wgpu: bool,
    output: LinkedOutput<'a>,
    natural: Vec<Natural>,
    made: HashMap<(TypeId, u64, bool), RustType>,
    /// The shader's name and the identifier of each struct that this output uses.
    pub(super) used: Vec<(String, String)>,
}

impl<'a, 's> Translator<'a, 's> {
    pub(super) fn new(
        structs: &'a mut Structs<'s>,
        output: LinkedOutput<'a>,
        is_for_wgpu: bool,
    ) -> Self {
        let reflection = output.reflection;
        let mut natural: Vec<Natural> = Vec::with_capacity(reflection.types.len());
        for (index, ty) in reflection.types.iter().enumerate() {
            let (size, align, depth) = match ty.shape {
                Shape::Vector { scalar, components } => {
                    (ty.size, scalar.vector_alignment(components), 0)
                }
                Shape::Matrix {
                    scalar,
                    columns,
                    rows,
                    row_major,
                    ..
                } => (
                    ty.size,
                    scalar.vector_alignment(stored_vectors(columns, rows, row_major).1),
                    0,
                ),
                Shape::Array {
                    element, stride, ..
                } => {
                    let element = natural[element.0];
                    (ty.size.max(stride), element.align, element.depth + 1)
                }
                Shape::Struct { ref members, .. } => {
                    let (mut end, mut align, mut depth) = (0, 1, 0);
                    for member in members {
                        let inner = natural[member.ty.0];
                        end = member.offset.saturating_add(inner.size).max(end);
                        align = inner.align.max(align);
                        depth = inner.depth.max(depth);
                    }
                    let stated = output.codegen_info.stated_size(TypeId(index));
                    (
                        round_up(end, align).max(stated.unwrap_or(0)),
                        align,
                        depth + 1,
                    )
                }
                _ => (ty.size, ty.size.max(1), 0),
            };
            natural.push(Natural { size, align, depth });
        }
        Self {
            vectors: Vectors {
                math: structs.options.math,
                allows_simd: true,
            },
            is_for_wgpu,
            structs,
            output,
            natural,
            made: HashMap::new(),
            used: Vec::new(),
        }
    }

    /// The smallest buffer that wgpu accepts for a block.
    pub(super) fn binding_size(&self, block: TypeId) -> u64 {
        self.natural[block.0].size
    }

    /// The struct of a block, named `variable` if it has no name of its own.
    ///
    /// A `tight` one has no padding at its end. `None` if it is no struct, or too large for Rust.
    pub(super) fn block(
        &mut self,
        mut id: TypeId,
        variable: &str,
        tight: bool,
    ) -> Option<RustType> {
        let Shape::Struct { name, members } = &self.output.reflection[id].shape else {
            return None;
        };
        // naga wraps each buffer's type in a nameless block.
        if let [only @ Member { offset: 0, .. }] = &members[..]
            && name.is_empty()
            && only.name.is_empty()
            && let Shape::Struct { .. } = &self.output.reflection[only.ty].shape
            && !self
                .output
                .codegen_info
                .copy(only.ty)
                .is_some_and(|copy| copy.is_unnamed)
        {
            id = only.ty;
        }
        let size = self.output.reflection[id].size;
        let room = if tight { round_up(size, 4) } else { u64::MAX };
        (size < LARGEST).then(|| self.of_struct(id, variable, room))
    }

    fn define(&mut self, definition: Definition) -> String {
        let name = definition.name.clone();
        let identifier = self.structs.intern(definition, self.output.table());
        self.used.push((name, identifier.clone()));
        identifier
    }

    /// A type of at most `room` bytes, which must be at least the reflected size.
    fn translate(&mut self, id: TypeId, hint: &str, room: u64) -> RustType {
        let ty = &self.output.reflection[id];
        let made = match ty.shape {
            _ if self.natural[id.0].depth > DEEPEST => None,
            Shape::Scalar { scalar } => Some(RustType::scalar(scalar)),
            Shape::Vector { scalar, components } => {
                Some(self.vectors.vector(scalar, components.into()))
            }
            Shape::Matrix {
                scalar,
                stride,
                rows,
                row_major,
                ..
            } if stride > 0 && stride % scalar.size() == 0 => Some(self.vectors.matrix(
                scalar,
                ty.size / stride,
                stride / scalar.size(),
                (!row_major).then_some(rows.into()),
            )),
            Shape::Array {
                element,
                length: Some(length),
                stride,
            } => self
                .element(element, hint, stride)
                .map(|item| item.array(length)),
            Shape::Struct { .. } => Some(self.of_struct(id, hint, room)),
            Shape::Pointer { .. } => Some(RustType::scalar(Scalar::U64)),
            _ => None,
        };
        made.filter(|made| made.size <= room)
            .unwrap_or_else(|| RustType::bytes(ty.size))
    }

    /// An array's element, padded to `stride`.
    fn element(&mut self, id: TypeId, hint: &str, stride: u64) -> Option<RustType> {
        if self.output.reflection[id].size > stride {
            return None;
        }
        let item = self.at(stride, |it| it.translate(id, hint, stride));
        stride
            .is_multiple_of(item.align)
            .then(|| match item.size < stride {
                true => self.structs.padded(item, stride),
                false => item,
            })
    }

    /// Makes a type that lies at a multiple of `bytes`.
    fn at(&mut self, bytes: u64, make: impl FnOnce(&mut Self) -> RustType) -> RustType {
        let outer = self.vectors;
        self.vectors.allows_simd &= bytes.is_multiple_of(16);
        let made = make(self);
        self.vectors = outer;
        made
    }

    fn of_struct(&mut self, id: TypeId, hint: &str, room: u64) -> RustType {
        let reflection = self.output.reflection;
        let Shape::Struct { name, members } = &reflection[id].shape else {
            return RustType::bytes(reflection[id].size);
        };
        let mut size = self.natural[id.0].size.min(room).min(LARGEST);
        let key = (id, size, self.vectors.allows_simd);
        // Rust rounds the size of a struct up to its alignment.
        let is_open =
            |it: &&Member| matches!(reflection[it.ty].shape, Shape::Array { length: None, .. });
        let fixed = members.iter().find(is_open).map_or(size, |it| it.offset);
        if let Some(made) = self.made.get(&key) {
            return made.clone();
        }
        let mut sorted: Vec<_> = members.iter().enumerate().collect();
        sorted.order_by_key(|(_, member)| member.offset);
        let (mut fields, mut items, mut end, mut align) = (Vec::new(), None, 0, 1);
        for (position, &(index, member)) in sorted.iter().enumerate() {
            let Member { offset, ty, .. } = *member;
            let name = match &*member.name {
                "" if members.len() == 1 => "value".into(),
                "" => format!("member{index}"),
                name => name.into(),
            };
            let next = sorted.get(position + 1).map(|(_, next)| next.offset);
            if let Shape::Array {
                element,
                length: None,
                stride,
            } = reflection[ty].shape
            {
                if next.is_none() && offset >= end {
                    size = offset;
                    if (reflection[element].size.max(1)..LARGEST).contains(&stride) {
                        let ty = self.at(stride, |it| {
                            it.translate(element, &format!("{hint} item"), stride)
                        });
                        let least = Some(self.natural[id.0].size)
                            .filter(|&it| self.is_for_wgpu && it > offset.saturating_add(stride));
                        items = Some(Items {
                            first: Field { name, offset, ty },
                            stride,
                            least: least.unwrap_or(0).min(LARGEST),
                        });
                    }
                }
            } else if offset >= end {
                let room = next
                    .unwrap_or(size)
                    .saturating_sub(offset)
                    .max(reflection[ty].size);
                let mut ty = self.at(offset | fixed, |it| it.translate(ty, &name, room));
                if !offset.is_multiple_of(ty.align) {
                    ty = RustType::bytes(ty.size);
                }
                end = offset + ty.size;
                align = ty.align.max(align);
                fields.push(Field { name, offset, ty });
            }
        }
        let size = round_up(size.max(end), align);
        let mut name = if name.is_empty() { hint } else { name };
        // The application is shown the type that the shader declares.
        if let Some(copy) = self.output.codegen_info.copy(id) {
            (name, fields) = (&copy.name, join_columns(fields, copy));
        }
        let text = match &fields[..] {
            // The copy of a lone matrix.
            [only] if only.name.is_empty() => only.ty.text.clone(),
            _ => self.define(Definition {
                name: name.into(),
                fields,
                size,
                items,
                depth: self.natural[id.0].depth,
                is_padded_element: false,
            }),
        };
        let made = RustType::named(text, size, align);
        self.made.insert(key, made.clone());
        made
    }
}

/// Turns the fields that are columns back into their matrices.
fn join_columns(mut fields: Vec<Field>, copy: &Std140Copy) -> Vec<Field> {
    for (name, columns) in &copy.matrices {
        fields.retain(|field| !columns[1..].contains(&field.offset));
        if let Some(first) = fields.iter_mut().find(|it| it.offset == columns[0]) {
            first.name.clone_from(name);
            first.ty = first.ty.clone().array(columns.len() as u64);
        }
    }
    fields
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
