//! Lists types, with the sizes, offsets and strides that decorations give them.

use spirv::Op;

use super::types::{Member, Scalar, Shape, Type, TypeId, stored_vectors};
use crate::analysis::{Defaults, MatrixLayout, members_of};
use crate::base::{ErrorKind, Map, Result};
use crate::module::{Id, Module, StandIn, View};

/// A type is listed once for each matrix layout that reaches it, so a small file can ask for many.
const MOST_TYPES: usize = 500_000;

/// `None` for any other type, and for widths and encodings that Rust has no name for.
pub(crate) fn scalar_of(module: &Module, ty: Id) -> Option<Scalar> {
    use Scalar::*;
    let (choices, width) = match module.view_of(ty) {
        View::TypeInt {
            width,
            signed: true,
        } => (&[I8, I16, I32, I64][..], width),
        View::TypeInt { width, .. } => (&[U8, U16, U32, U64][..], width),
        View::TypeFloat {
            width,
            encoding: [],
        } => (&[F16, F32, F64][..], width),
        _ => return (module.def(ty).op == Op::TypeBool).then_some(Bool),
    };
    choices
        .iter()
        .copied()
        .find(|it| it.size() * 8 == u64::from(width))
}

pub(super) struct TypeList<'a> {
    module: &'a Module,
    defaults: &'a Defaults<'a>,
    pub types: Vec<Type>,
    known: Map<(Id, MatrixLayout), TypeId>,
    /// Pointers whose pointee is still to be listed. Only they can close a cycle.
    pointers: Vec<(TypeId, Id)>,
}

impl<'a> TypeList<'a> {
    pub fn new(module: &'a Module, defaults: &'a Defaults<'a>) -> Self {
        Self {
            module,
            defaults,
            types: Vec::new(),
            known: Map::new(),
            pointers: Vec::new(),
        }
    }

    pub fn add(&mut self, ty: Id) -> Result<TypeId> {
        let added = self.visit(ty, MatrixLayout::default())?;
        while let Some((pointer, target)) = self.pointers.pop() {
            let pointee = Some(self.visit(target, MatrixLayout::default())?);
            self.types[pointer.0].shape = Shape::Pointer { pointee };
        }
        Ok(added)
    }

    /// Recurses no deeper than the reader lets types nest.
    fn visit(&mut self, ty: Id, mut matrix: MatrixLayout) -> Result<TypeId> {
        if let Some(&StandIn::Padded(declared)) = self.module.declared.stand_ins.get(&ty)
            && let Some(unpadded) = &self.module.declared.unpadded
        {
            let padded = std::mem::replace(&mut self.module, unpadded);
            let visited = self.visit(declared, matrix);
            self.module = padded;
            return visited;
        }
        let view = self.module.view_of(ty);
        if !matches!(view, View::TypeMatrix { .. } | View::TypeArray { .. }) {
            matrix = MatrixLayout::default();
        }
        if let Some(&known) = self.known.get(&(ty, matrix)) {
            return Ok(known);
        }
        let made = match view {
            View::TypeStruct { .. } => self.structure(ty)?,
            View::TypeArray { element, length } => {
                let element = self.visit(element, matrix)?;
                let stride = self.module.array_stride(ty).map(u64::from);
                let stride = stride.unwrap_or(self.types[element.0].size);
                array_of(
                    element,
                    length.and_then(|id| self.defaults.bits(id)),
                    stride,
                )
            }
            _ => self.leaf(ty, matrix),
        };
        self.insert(ty, matrix, self.stood_in_for(ty, &made).unwrap_or(made))
    }

    /// Shows a type that was made for wgpu as it was declared, so structs are the same on all
    /// targets.
    fn stood_in_for(&self, ty: Id, made: &Type) -> Option<Type> {
        let stand_in = self.module.declared.stand_ins.get(&ty)?;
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
        let (scalar, columns, rows, row_major) = match (stand_in, &self.types[element.0].shape) {
            (StandIn::Elements, _) => return Some(array),
            (StandIn::Columns, &Shape::Vector { scalar, components }) => {
                (scalar, count, components, false)
            }
            (StandIn::Rows, &Shape::Vector { scalar, components }) => {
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
            return Err(self.module.fault(ErrorKind::Limit, ty, message).into());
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
        Ok(Type::new(Shape::Struct { name, members }, size))
    }

    fn leaf(&self, ty: Id, MatrixLayout { stride, row_major }: MatrixLayout) -> Type {
        let module = self.module;
        let (vector, columns) = match module.view_of(ty) {
            View::TypePointer { .. } => {
                let shape = Shape::Pointer { pointee: None };
                let pointee_stride = module.array_stride(ty).map(u64::from);
                return Type {
                    shape,
                    size: 8,
                    pointee_stride,
                };
            }
            View::TypeMatrix { column, count } => (column, Some(count)),
            _ => (ty, None),
        };
        let (component, components) = module.components(vector);
        let Some(scalar) = scalar_of(module, component) else {
            let size = u64::from(module.width(ty).div_ceil(8)) * u64::from(components);
            let shape = Shape::Opaque {
                name: module.describe_type(ty),
            };
            return Type::new(shape, size);
        };
        let size_of = |length| scalar.size() * u64::from(length);
        let (shape, size) = match columns {
            None if component == ty => (Shape::Scalar { scalar }, scalar.size()),
            None => (Shape::Vector { scalar, components }, size_of(components)),
            Some(columns) => {
                let rows = components;
                let (count, length) = stored_vectors(columns, rows, row_major);
                let stride = stride.map_or(size_of(length), u64::from);
                let shape = Shape::Matrix {
                    scalar,
                    columns,
                    rows,
                    stride,
                    row_major,
                };
                (shape, stride.saturating_mul(count.into()))
            }
        };
        Type::new(shape, size)
    }
}

fn array_of(element: TypeId, length: Option<u64>, stride: u64) -> Type {
    let shape = Shape::Array {
        element,
        length,
        stride,
    };
    Type::new(shape, stride.saturating_mul(length.unwrap_or(0)))
}
