//! Builds the table of types, with the sizes, offsets and strides that decorations give them.

use std::collections::HashMap;

use spirv::{Decoration, Op};

use super::Defaults;
use super::types::{Member, Scalar, Shape, Type, TypeId};
use crate::base::{Diagnostic, ErrorKind, Result};
use crate::module::{Id, Module, decode_string, decoration_of};

/// A type is listed once for each matrix layout that reaches it, so a small file can ask for many.
const MOST_TYPES: usize = 500_000;

/// The names of the types that the wgpu target puts in the place of arrays and matrices. Each is
/// shown as what it stands for, so that the generated structs are the same for every target.
pub(crate) mod stand_in {
    pub(crate) const ELEMENTS: &str = "[elements]";
    pub(crate) const COLUMNS: &str = "[columns]";
    pub(crate) const ROWS: &str = "[rows]";
}

/// How the matrices in a struct member lie, however many arrays are around them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct MatrixLayout {
    pub(crate) stride: Option<u32>,
    pub(crate) row_major: bool,
}

/// What a struct's names and decorations say about one member.
#[derive(Clone)]
pub(crate) struct MemberFacts {
    pub(crate) ty: Id,
    pub(crate) name: String,
    pub(crate) offset: Option<u32>,
    pub(crate) location: Option<u32>,
    pub(crate) matrix: MatrixLayout,
    /// Every decoration, by kind.
    pub(crate) decorations: Vec<Decoration>,
}

/// The members of a struct, in one pass over its decorations; none for another type.
pub(crate) fn members_of(module: &Module, ty: Id) -> Vec<MemberFacts> {
    if module.def(ty).op != Op::TypeStruct {
        return Vec::new();
    }
    let blank = |ty| MemberFacts {
        ty,
        name: String::new(),
        offset: None,
        location: None,
        matrix: MatrixLayout::default(),
        decorations: Vec::new(),
    };
    let mut members: Vec<_> = module.members(ty).map(blank).collect();
    for inst in module.attached(ty) {
        if let (Op::MemberName, [_, _, index, text @ ..]) = (inst.op, module.words(inst))
            && let Some(member) = members.get_mut(*index as usize)
        {
            member.name = decode_string(text).0.into_owned();
        } else if let Some((Some(index), kind, values)) = decoration_of(inst.op, module.words(inst))
            && let Some(member) = members.get_mut(index as usize)
            && let Some(kind) = Decoration::from_u32(kind)
        {
            member.decorations.push(kind);
            let value = values.first().copied();
            match kind {
                Decoration::Offset => member.offset = value,
                Decoration::Location => member.location = value,
                Decoration::MatrixStride => member.matrix.stride = value,
                Decoration::RowMajor => member.matrix.row_major = true,
                _ => {}
            }
        }
    }
    members
}

/// `None` for any other type, and for widths and encodings that Rust has no name for.
pub(crate) fn scalar_of(module: &Module, ty: Id) -> Option<Scalar> {
    let def = module.def(ty);
    Some(match (def.op, module.words(def).get(2..)?) {
        (Op::TypeBool, _) => Scalar::Bool,
        (Op::TypeInt, [8, 0]) => Scalar::U8,
        (Op::TypeInt, [8, _]) => Scalar::I8,
        (Op::TypeInt, [16, 0]) => Scalar::U16,
        (Op::TypeInt, [16, _]) => Scalar::I16,
        (Op::TypeInt, [32, 0]) => Scalar::U32,
        (Op::TypeInt, [32, _]) => Scalar::I32,
        (Op::TypeInt, [64, 0]) => Scalar::U64,
        (Op::TypeInt, [64, _]) => Scalar::I64,
        (Op::TypeFloat, [16]) => Scalar::F16,
        (Op::TypeFloat, [32]) => Scalar::F32,
        (Op::TypeFloat, [64]) => Scalar::F64,
        _ => return None,
    })
}

pub(super) struct TypeTable<'a> {
    module: &'a Module,
    defaults: &'a Defaults<'a>,
    pub(super) types: Vec<Type>,
    known: HashMap<(Id, MatrixLayout), TypeId>,
    /// Pointers whose pointee is still to be listed. Only they can close a cycle.
    pointers: Vec<(TypeId, Id)>,
}

impl<'a> TypeTable<'a> {
    pub(super) fn new(module: &'a Module, defaults: &'a Defaults<'a>) -> Self {
        Self {
            module,
            defaults,
            types: Vec::new(),
            known: HashMap::new(),
            pointers: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, ty: Id) -> Result<TypeId> {
        let added = self.visit(ty, MatrixLayout::default())?;
        while let Some((pointer, target)) = self.pointers.pop() {
            let pointee = Some(self.visit(target, MatrixLayout::default())?);
            self.types[pointer.0].shape = Shape::Pointer { pointee };
        }
        Ok(added)
    }

    /// Recurses no deeper than the reader lets types nest.
    fn visit(&mut self, ty: Id, mut matrix: MatrixLayout) -> Result<TypeId> {
        let def = self.module.def(ty);
        if !matches!(
            def.op,
            Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray
        ) {
            matrix = MatrixLayout::default();
        }
        if let Some(&known) = self.known.get(&(ty, matrix)) {
            return Ok(known);
        }
        let made = match def.op {
            Op::TypeStruct => self.structure(ty)?,
            Op::TypeArray | Op::TypeRuntimeArray => {
                let element = self.visit(self.module.id(def, 2), matrix)?;
                self.array(ty, element)
            }
            _ => self.leaf(ty, matrix),
        };
        self.insert(ty, matrix, self.stood_in_for(ty, &made).unwrap_or(made))
    }

    fn stood_in_for(&self, ty: Id, made: &Type) -> Option<Type> {
        let (element, count, stride) = match &made.shape {
            &Shape::Array {
                element,
                length,
                stride,
            } => (element, length?, stride),
            Shape::Struct { members, .. } => {
                let stride = members.get(1).map_or(made.size, |second| second.offset);
                (members.first()?.ty, members.len() as u64, stride)
            }
            _ => return None,
        };
        let array = array_of(element, Some(count), stride);
        let count = u32::try_from(count).ok()?;
        let (scalar, columns, rows, row_major) =
            match (&*self.module.name(ty)?, &self.types[element.0].shape) {
                (stand_in::ELEMENTS, _) => return Some(array),
                (stand_in::COLUMNS, &Shape::Vector { scalar, components }) => {
                    (scalar, count, components, false)
                }
                (stand_in::ROWS, &Shape::Vector { scalar, components }) => {
                    (scalar, components, count, true)
                }
                _ => return None,
            };
        let shape = Shape::Matrix {
            scalar,
            columns,
            rows,
            stride,
            row_major,
        };
        Some(Type { shape, ..array })
    }

    fn insert(&mut self, ty: Id, matrix: MatrixLayout, made: Type) -> Result<TypeId> {
        if self.types.len() == MOST_TYPES {
            let message = format!("the module's interface has more than {MOST_TYPES} types");
            return Err(Diagnostic::new(ErrorKind::Limit, message)
                .at(self.module.location(ty))
                .into());
        }
        let id = TypeId(self.types.len());
        self.types.push(made);
        self.known.insert((ty, matrix), id);
        if let Some((_, pointee)) = self.module.pointer(ty) {
            self.pointers.push((id, pointee));
        }
        Ok(id)
    }

    /// Without decorations, as in a stage's inputs, members and elements follow each other closely.
    fn structure(&mut self, ty: Id) -> Result<Type> {
        let (mut members, mut size) = (Vec::new(), 0);
        for member in members_of(self.module, ty) {
            let ty = self.visit(member.ty, member.matrix)?;
            let offset = member.offset.map_or(size, u64::from);
            size = offset.saturating_add(self.types[ty.0].size).max(size);
            members.push(Member {
                name: member.name,
                offset,
                ty,
            });
        }
        let name = self.module.name(ty).unwrap_or_default().into_owned();
        Ok(Type {
            shape: Shape::Struct { name, members },
            size,
        })
    }

    fn array(&self, ty: Id, element: TypeId) -> Type {
        let stride = self.module.decoration_value(ty, Decoration::ArrayStride);
        let stride = stride.map_or(self.types[element.0].size, u64::from);
        let length = self.defaults.bits(self.module.id(self.module.def(ty), 3));
        array_of(element, length, stride)
    }

    fn leaf(&self, ty: Id, MatrixLayout { stride, row_major }: MatrixLayout) -> Type {
        let module = self.module;
        let def = module.def(ty);
        let vector = |ty: Id| {
            let def = Some(module.def(ty)).filter(|def| def.op == Op::TypeVector)?;
            Some((scalar_of(module, module.id(def, 2))?, module.word(def, 3)))
        };
        let (shape, size) = if let Some(scalar) = scalar_of(module, ty) {
            (Shape::Scalar { scalar }, scalar.size())
        } else if let Some((scalar, components)) = vector(ty) {
            (
                Shape::Vector { scalar, components },
                scalar.size() * u64::from(components),
            )
        } else if def.op == Op::TypeMatrix
            && let Some((scalar, rows)) = vector(module.id(def, 2))
        {
            let columns = module.word(def, 3);
            let (count, length) = if row_major {
                (rows, columns)
            } else {
                (columns, rows)
            };
            let stride = stride.map_or(scalar.size() * u64::from(length), u64::from);
            let size = stride.saturating_mul(count.into());
            (
                Shape::Matrix {
                    scalar,
                    columns,
                    rows,
                    stride,
                    row_major,
                },
                size,
            )
        } else if matches!(def.op, Op::TypePointer | Op::TypeUntypedPointerKHR) {
            (Shape::Pointer { pointee: None }, 8)
        } else {
            let (part, count) = match def.op {
                Op::TypeVector => (module.def(module.id(def, 2)), module.word(def, 3)),
                _ => (def, 1),
            };
            let is_number = matches!(part.op, Op::TypeInt | Op::TypeFloat);
            let bits = if is_number { module.word(part, 2) } else { 0 };
            let name = module.describe_type(ty);
            (
                Shape::Opaque { name },
                u64::from(bits.div_ceil(8)) * u64::from(count),
            )
        };
        Type { shape, size }
    }
}

fn array_of(element: TypeId, length: Option<u64>, stride: u64) -> Type {
    Type {
        shape: Shape::Array {
            element,
            length,
            stride,
        },
        size: stride.saturating_mul(length.unwrap_or(0)),
    }
}
