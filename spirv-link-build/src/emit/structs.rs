//! `#[repr(C)]` structs that lie in memory as a shader's blocks do.

use std::collections::HashMap;

use super::LinkedOutput;
use super::code::{Code, quoted};
use super::names::{Case, Namer};
use crate::reflect::{Member, Scalar, Shape, Std140Copy, TypeId};

/// Types that nest deeper become plain bytes, to stay within rustc's recursion limit.
const DEEPEST: u32 = 32;
/// A larger type would not compile for a 32-bit target.
const LARGEST: u64 = i32::MAX as u64;

/// A Rust type as the generated `types` module spells it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct RustType {
    pub(super) text: String,
    pub(super) size: u64,
    pub(super) align: u64,
}

impl RustType {
    /// A half float is its bits, and a Boolean a word.
    pub(super) fn vector(scalar: Scalar, components: u64) -> Self {
        let text = match scalar {
            Scalar::Bool => "u32".into(),
            Scalar::F16 => "u16".into(),
            _ => scalar.to_string(),
        };
        let (size, align) = (scalar.size(), scalar.size());
        match components {
            1 => Self { text, size, align },
            _ => Self { text, size, align }.array(components),
        }
    }

    fn bytes(size: u64) -> Self {
        Self::vector(Scalar::U8, 1).array(size)
    }

    fn array(self, length: u64) -> Self {
        Self {
            text: format!("[{}; {length}]", self.text),
            size: self.size.saturating_mul(length),
            align: self.align,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) offset: u64,
    pub(super) ty: RustType,
}

/// Two of these that are equal are one Rust type, whichever outputs they come from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Definition {
    pub(super) name: String,
    /// By offset, without overlap.
    pub(super) fields: Vec<Field>,
    pub(super) size: u64,
    /// A closing array without a length: one item, and the stride.
    pub(super) items: Option<(Field, u64)>,
}

/// The structs of all outputs.
pub(super) struct Structs {
    namer: Namer,
    identifiers: HashMap<Definition, String>,
    in_order: Vec<Definition>,
}

impl Structs {
    pub(super) fn new() -> Self {
        let mut namer = Namer::new(Case::Camel);
        namer.all(&["Padded", "ShaderData"]);
        Self {
            namer,
            identifiers: HashMap::new(),
            in_order: Vec::new(),
        }
    }

    fn intern(&mut self, definition: Definition, output: &str) -> String {
        if let Some(identifier) = self.identifiers.get(&definition) {
            return identifier.clone();
        }
        let identifier = match self.namer.is_taken(&definition.name) {
            true => self.namer.one(&format!("{output} {}", definition.name)),
            false => self.namer.one(&definition.name),
        };
        self.in_order.push(definition.clone());
        self.identifiers.insert(definition, identifier.clone());
        identifier
    }

    pub(super) fn write(&self, code: &mut Code) {
        code.lines(include_str!("templates/types.rs"));
        for definition in &self.in_order {
            definition.write(&self.identifiers[definition], code);
        }
    }
}

impl Definition {
    fn write(&self, identifier: &str, code: &mut Code) {
        let names: Vec<_> = self.fields.iter().map(|field| &field.name).collect();
        let names = Namer::new(Case::Snake).all(&names);
        code.item(format!("{}, {} bytes.", quoted(&self.name), self.size));
        if let Some((item, _)) = &self.items {
            let name = quoted(&item.name);
            code.doc(format!("The array {name} follows: see `to_bytes_with`."));
        }
        code.line("#[repr(C)]");
        code.line("#[derive(Clone, Copy, Debug, PartialEq)]");
        code.open(format!("pub struct {identifier} {{"));
        let (mut end, mut offsets, mut paddings) = (0, Vec::new(), Vec::new());
        let mut pad = |code: &mut Code, from: u64, to: u64| {
            if from < to {
                code.line("#[doc(hidden)]");
                code.line(format!("pub _pad{}: [u8; {}],", paddings.len(), to - from));
                paddings.push(format!("_pad{}", paddings.len()));
            }
        };
        for (field, name) in self.fields.iter().zip(&names) {
            pad(code, end, field.offset);
            code.doc(format!("{}, at {}.", quoted(&field.name), field.offset));
            code.line(format!("pub {name}: {},", field.ty.text));
            offsets.push(format!("{name}: {}", field.offset));
            end = field.offset + field.ty.size;
        }
        pad(code, end, self.size);
        code.close("}");
        let (size, offsets, paddings) = (self.size, offsets.join(", "), paddings.join(", "));
        let line = format!("layout!({identifier}, {size}, {{ {offsets} }}, {{ {paddings} }});");
        code.line(line.replace("{  }", "{}"));
        if let Some((Field { offset, ty, .. }, stride)) = &self.items {
            let item = &ty.text;
            code.line(format!(
                "items!({identifier}, {item}, offset: {offset}, stride: {stride});"
            ));
        }
    }
}

/// What WGSL's rules give a type, which is what wgpu demands of a buffer.
#[derive(Clone, Copy)]
struct Natural {
    /// Rounded up to `align`, with one item in an array that has no length.
    size: u64,
    align: u64,
    depth: u32,
}

/// Turns the types of one output into Rust types.
pub(super) struct Translator<'a> {
    structs: &'a mut Structs,
    output: LinkedOutput<'a>,
    natural: Vec<Natural>,
    made: HashMap<(TypeId, u64), RustType>,
    /// The shader's name and the identifier of each struct that this output uses.
    pub(super) used: Vec<(String, String)>,
}

impl<'a> Translator<'a> {
    pub(super) fn new(structs: &'a mut Structs, output: LinkedOutput<'a>) -> Self {
        let reflection = output.reflection;
        let mut natural: Vec<Natural> = Vec::with_capacity(reflection.types.len());
        for ty in &reflection.types {
            let lanes =
                |scalar: Scalar, count: u32| scalar.size() * u64::from(count).next_power_of_two();
            let (size, align, depth) = match ty.shape {
                Shape::Vector { scalar, components } => (ty.size, lanes(scalar, components), 0),
                Shape::Matrix {
                    scalar,
                    columns,
                    rows,
                    row_major,
                    ..
                } => (
                    ty.size,
                    lanes(scalar, if row_major { columns } else { rows }),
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
                    (round_up(end, align), align, depth + 1)
                }
                _ => (ty.size, ty.size.max(1), 0),
            };
            natural.push(Natural { size, align, depth });
        }
        Self {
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
                .supplement
                .copy(only.ty)
                .is_some_and(|copy| copy.is_unnamed)
        {
            id = only.ty;
        }
        let size = self.output.reflection[id].size;
        let room = if tight { round_up(size, 4) } else { u64::MAX };
        (size < LARGEST).then(|| self.of_struct(id, variable, room))
    }

    pub(super) fn define(&mut self, definition: Definition) -> String {
        let name = definition.name.clone();
        let identifier = self.structs.intern(definition, self.output.name);
        self.used.push((name, identifier.clone()));
        identifier
    }

    /// A type of at most `room` bytes, which must be at least the reflected size.
    fn translate(&mut self, id: TypeId, hint: &str, room: u64) -> RustType {
        let ty = &self.output.reflection[id];
        let made = match ty.shape {
            _ if self.natural[id.0].depth > DEEPEST => None,
            Shape::Scalar { scalar } => Some(RustType::vector(scalar, 1)),
            Shape::Vector { scalar, components } => {
                Some(RustType::vector(scalar, components.into()))
            }
            Shape::Matrix { scalar, stride, .. } if stride > 0 && stride % scalar.size() == 0 => {
                Some(RustType::vector(scalar, stride / scalar.size()).array(ty.size / stride))
            }
            Shape::Array {
                element,
                length: Some(length),
                stride,
            } => self
                .element(element, hint, stride)
                .map(|item| item.array(length)),
            Shape::Struct { .. } => Some(self.of_struct(id, hint, room)),
            Shape::Pointer { .. } => Some(RustType::vector(Scalar::U64, 1)),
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
        let mut item = self.translate(id, hint, stride);
        if item.size < stride {
            item.text = format!("Padded<{}, {}>", item.text, stride - item.size);
            item.size = stride;
        }
        stride.is_multiple_of(item.align).then_some(item)
    }

    fn of_struct(&mut self, id: TypeId, hint: &str, room: u64) -> RustType {
        let reflection = self.output.reflection;
        let Shape::Struct { name, members } = &reflection[id].shape else {
            return RustType::bytes(reflection[id].size);
        };
        let mut size = self.natural[id.0].size.min(room).min(LARGEST);
        let key = (id, size);
        if let Some(made) = self.made.get(&key) {
            return made.clone();
        }
        let mut sorted: Vec<_> = members.iter().enumerate().collect();
        sorted.sort_by_key(|(_, member)| member.offset);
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
                        let ty = self.translate(element, &format!("{hint} item"), stride);
                        items = Some((Field { name, offset, ty }, stride));
                    }
                }
            } else if offset >= end {
                let room = next
                    .unwrap_or(size)
                    .saturating_sub(offset)
                    .max(reflection[ty].size);
                let mut ty = self.translate(ty, &name, room);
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
        if let Some(copy) = self.output.supplement.copy(id) {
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
            }),
        };
        let made = RustType { text, size, align };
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
