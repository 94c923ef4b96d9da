//! Turns the types of one output into Rust types.

use std::collections::HashMap;

use super::rust_type::{RustType, TypeName, VectorTypes};
use super::structs::{Definition, Field, Purpose, RuntimeArray, StructUse, Structs};
use super::type_layout::{TypeLayout, round_up, type_layouts};
use crate::base::{Map, Sort};
use crate::emit::options::LinkedOutput;
use crate::reflect::{Member, Reflection, Scalar, Shape, Std140Copy, TypeId};

/// Types that nest deeper become plain bytes, to stay within rustc's recursion limit.
const MAX_DEPTH: u32 = 32;
/// A larger type would not compile for a 32-bit target.
const MAX_SIZE: u64 = i32::MAX as u64;

#[derive(Clone, Copy)]
pub enum EndPadding {
    Kept,
    Dropped,
    /// The struct is padded to the stride by which a shader steps from one to the next.
    UpTo(u64),
}

pub struct Translator<'a, 'm, 's> {
    structs: &'m mut Structs<'s>,
    vectors: VectorTypes,
    is_for_wgpu: bool,
    output: LinkedOutput<'a>,
    pub layouts: Vec<TypeLayout>,
    /// The bytes by which the shader steps an address of each of these types.
    strides: HashMap<TypeId, u64>,
    /// A struct is translated once for each size, and for each choice of vector types.
    made: HashMap<(TypeId, u64, bool), RustType>,
    pub used: Vec<StructUse>,
    /// The name of each of those structs, with the file of the block that brought it.
    pub origins: Vec<(String, &'a str)>,
    /// The file of the block that is being translated.
    file: &'a str,
    pub renamed: Map<(String, &'a str), String>,
}

impl<'a, 'm, 's> Translator<'a, 'm, 's> {
    pub fn new(structs: &'m mut Structs<'s>, output: LinkedOutput<'a>, is_for_wgpu: bool) -> Self {
        let strides = output
            .reflection
            .types
            .iter()
            .filter_map(|it| match it.shape {
                Shape::Pointer { pointee } => pointee.zip(it.pointee_stride),
                _ => None,
            });
        Self {
            strides: strides.collect(),
            vectors: structs.vector_types(),
            is_for_wgpu,
            structs,
            output,
            layouts: type_layouts(output),
            made: HashMap::new(),
            used: Vec::new(),
            origins: Vec::new(),
            file: "",
            renamed: Map::new(),
        }
    }

    /// Translates a block, which is named after its `variable` if it has no name of its own.
    /// Returns `None` if the block is not a struct, or is too large for Rust.
    pub fn block(
        &mut self,
        mut id: TypeId,
        (variable, file): (&str, &'a str),
        end: EndPadding,
    ) -> Option<RustType> {
        self.file = file;
        let (reflection, info) = (self.output.reflection, self.output.codegen_info);
        let Shape::Struct { name, members } = &reflection[id].shape else {
            return None;
        };
        // naga wraps each buffer's type in a nameless block.
        if let [only @ Member { offset: 0, .. }] = &members[..]
            && name.is_empty()
            && only.name.is_empty()
            && let Shape::Struct { .. } = &reflection[only.ty].shape
            && !info.copy(only.ty).is_some_and(|copy| copy.is_unnamed)
        {
            id = only.ty;
        }
        let size = reflection[id].size;
        let padded = match end {
            EndPadding::Kept => self.layouts[id.0].size,
            EndPadding::Dropped => self.layouts[id.0].size.min(round_up(size, 4)),
            EndPadding::UpTo(stride) => stride,
        };
        (size < MAX_SIZE).then(|| self.of_struct(id, variable, padded))
    }

    /// Translates a type that is written and read by itself.
    pub fn value(&mut self, id: TypeId) -> RustType {
        self.translate(id, "value", u64::MAX)
    }

    pub fn definition(&self, ty: &RustType) -> Option<&Definition> {
        let identifier = ty.clone().struct_identifier()?;
        Some(
            &self
                .structs
                .list
                .iter()
                .find(|it| it.identifier == identifier)?
                .definition,
        )
    }

    /// Translates all that the shader reaches by address.
    pub fn pointees(&mut self) {
        let reflection = self.output.reflection;
        for ty in &reflection.types {
            let Shape::Pointer { pointee: Some(id) } = ty.shape else {
                continue;
            };
            let end = match self.strides.get(&id) {
                Some(&stride) if stride >= reflection[id].size => EndPadding::UpTo(stride),
                _ if self.layouts[id.0].breaks_std430 => EndPadding::Dropped,
                _ => EndPadding::Kept,
            };
            if self.block(id, ("pointee", ""), end).is_none() && reflection[id].size < MAX_SIZE {
                self.translate(id, "pointee", u64::MAX);
            }
            self.address(id);
        }
    }

    /// An address holds only the name of its pointee, so a struct may hold the address of its own kind.
    fn address(&mut self, pointee: TypeId) -> RustType {
        let name = pointee_name(self.output.reflection, pointee);
        let value = RustType::scalar(Scalar::U64);
        let (size, align) = (value.size, value.align);
        let definition = Definition {
            name: format!("{name} address"),
            fields: vec![Field {
                name: "value".into(),
                offset: 0,
                ty: value,
            }],
            size,
            purpose: Purpose::Address {
                pointee: name,
                stride: self.strides.get(&pointee).copied(),
            },
            ..Definition::default()
        };
        let used = self.structs.intern(definition, self.output.family_name());
        self.used.push(used.clone());
        self.origins.push((used.name, self.file));
        RustType::new(TypeName::Struct(used.identifier), size, align)
    }

    /// Makes a type of at most `room` bytes. A struct without a name is named after `hint`.
    fn translate(&mut self, id: TypeId, hint: &str, room: u64) -> RustType {
        let ty = &self.output.reflection[id];
        let made = match ty.shape {
            _ if self.layouts[id.0].depth > MAX_DEPTH => None,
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
            } if stride > 0 && stride % scalar.size() == 0 => {
                let (count, length) = (ty.size / stride, stride / scalar.size());
                let rows = (!row_major).then_some(rows.into());
                Some(self.vectors.matrix(scalar, count, length, rows))
            }
            Shape::Array {
                element,
                length: Some(length),
                stride,
            } if self.output.reflection[element].size <= stride => {
                let item = self.translate_at(stride, element, hint, stride);
                let is_aligned = stride.is_multiple_of(item.align);
                is_aligned.then(|| self.structs.padded(item, stride).array(length))
            }
            Shape::Struct { .. } => {
                Some(self.of_struct(id, hint, room.min(self.layouts[id.0].size)))
            }
            Shape::Pointer {
                pointee: Some(pointee),
            } => Some(self.address(pointee)),
            Shape::Pointer { pointee: None } => Some(RustType::scalar(Scalar::U64)),
            _ => None,
        };
        made.filter(|made| made.size <= room)
            .unwrap_or_else(|| RustType::bytes(ty.size))
    }

    /// Translates a type whose address is known only to be a multiple of `step`.
    fn translate_at(&mut self, step: u64, id: TypeId, hint: &str, room: u64) -> RustType {
        let outer = self.vectors;
        self.vectors = outer.at_multiple_of(step);
        let made = self.translate(id, hint, room);
        self.vectors = outer;
        made
    }

    fn of_struct(&mut self, id: TypeId, hint: &str, padded_size: u64) -> RustType {
        let reflection = self.output.reflection;
        let Shape::Struct { name, members } = &reflection[id].shape else {
            return RustType::bytes(reflection[id].size);
        };
        let layout = self.layouts[id.0];
        let mut size = padded_size.min(MAX_SIZE);
        let key = (id, size, self.vectors.allows_simd);
        // Rust rounds the size of a struct up to its alignment, so the size limits the alignment.
        let is_runtime_sized =
            |it: &&Member| matches!(reflection[it.ty].shape, Shape::Array { length: None, .. });
        let fixed = members
            .iter()
            .find(is_runtime_sized)
            .map_or(size, |it| it.offset);
        if let Some(made) = self.made.get(&key) {
            return made.clone();
        }
        let mut sorted: Vec<_> = members.iter().enumerate().collect();
        sorted.order_by_key(|(_, member)| member.offset);
        let (mut fields, mut runtime_array, mut end, mut align) = (Vec::new(), None, 0, 1);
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
                if next.is_some() || offset < end {
                    continue;
                }
                size = offset;
                if (reflection[element].size.max(1)..MAX_SIZE).contains(&stride) {
                    let ty = self.translate_at(stride, element, &format!("{hint} item"), stride);
                    runtime_array = Some(RuntimeArray {
                        first: Field { name, offset, ty },
                        stride,
                        min_buffer_size: self.is_for_wgpu.then_some(layout.size.min(MAX_SIZE)),
                    });
                }
            } else if offset >= end {
                let gap = next.unwrap_or(size).saturating_sub(offset);
                let room = gap.max(reflection[ty].size);
                let mut ty = self.translate_at(offset | fixed, ty, &name, room);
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
        // naga copies types for std140, but the application should see the one that was declared.
        if let Some(copy) = self.output.codegen_info.copy(id) {
            (name, fields) = (&copy.name, join_columns(fields, copy));
        }
        let name = match &fields[..] {
            // A std140 copy of a bare matrix needs no struct around it.
            [only] if only.name.is_empty() => only.ty.name.clone(),
            _ => {
                let origin = (name.to_owned(), self.file);
                let definition = Definition {
                    name: self.renamed.get(&origin).unwrap_or(&origin.0).clone(),
                    fields,
                    size,
                    runtime_array,
                    depth: layout.depth,
                    purpose: Purpose::Data,
                };
                let used = self.structs.intern(definition, self.output.family_name());
                self.used.push(used.clone());
                self.origins.push(origin);
                TypeName::Struct(used.identifier)
            }
        };
        let made = RustType::new(name, size, align);
        self.made.insert(key, made.clone());
        made
    }
}

/// Spells what an address points to, as `Node`, `f32x3` or `Node address`.
fn pointee_name(reflection: &Reflection, mut id: TypeId) -> String {
    let mut words = Vec::new();
    for _ in 0..MAX_DEPTH {
        let (word, inner) = match &reflection[id].shape {
            Shape::Scalar { scalar } => (scalar.to_string(), None),
            Shape::Vector { scalar, components } => (format!("{scalar}x{components}"), None),
            Shape::Matrix {
                scalar,
                columns,
                rows,
                ..
            } => (format!("{scalar}x{columns}x{rows}"), None),
            Shape::Array { element, .. } => ("array".into(), Some(*element)),
            Shape::Pointer { pointee } => ("address".into(), *pointee),
            Shape::Struct { name, .. } if !name.is_empty() => (name.clone(), None),
            _ => ("pointee".into(), None),
        };
        words.insert(0, word);
        let Some(inner) = inner else { break };
        id = inner;
    }
    words.join(" ")
}

/// Joins the columns into which naga has split a matrix for std140.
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
