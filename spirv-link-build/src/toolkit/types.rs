//! Finding or making types and constants.

use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use super::{Operand, misuse};
use crate::base::Result;
use crate::module::{Id, Module, grammar};
use crate::rewrite::Editor;

/// A type, for [`Module::ty`]. Its parts are types of the same module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type<'a> {
    /// What a function returns if it returns nothing.
    Void,
    /// A boolean.
    Bool,
    /// A signed integer of this many bits.
    Int(u32),
    /// An unsigned integer of this many bits.
    Uint(u32),
    /// A float of this many bits.
    Float(u32),
    /// A component type, and how many components there are.
    Vector(Id, u32),
    /// A column type, and how many columns there are.
    Matrix(Id, u32),
    /// An array.
    Array {
        /// The type of each element.
        element: Id,
        /// `None` for a runtime array.
        length: Option<u32>,
        /// The bytes from one element to the next, for an array in a buffer.
        stride: Option<u32>,
    },
    /// A struct of these members. Each call makes a new one, to be named and decorated.
    Struct(&'a [Id]),
    /// A pointer into a storage class, and what it points at.
    Pointer(StorageClass, Id),
    /// A return type, and the parameters' types.
    Function(Id, &'a [Id]),
    /// An image without multisampling.
    Image {
        /// The type of a texel's components.
        component: Id,
        /// Its dimensions.
        dim: Dim,
        /// Whether it has layers.
        arrayed: bool,
        /// The format of a storage image; `None` for one that is sampled.
        storage: Option<ImageFormat>,
    },
    /// A sampler.
    Sampler,
    /// An image of this type, combined with a sampler.
    SampledImage(Id),
}

/// The value of a scalar constant. Write `1.5_f32`, `7_u64` or `true`; each converts into this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    ty: Type<'static>,
    /// A signed integer is extended, as SPIR-V asks of a literal.
    bits: u64,
}

impl Scalar {
    /// A 16-bit float, from its bits.
    pub fn f16_from_bits(bits: u16) -> Self {
        Self {
            ty: Type::Float(16),
            bits: bits.into(),
        }
    }
}

macro_rules! scalars {
    ($($rust:ty => $ty:expr, $bits:expr;)*) => {$(
        impl From<$rust> for Scalar {
            fn from(value: $rust) -> Self {
                Self { ty: $ty, bits: $bits(value) as u64 }
            }
        }
    )*};
}

scalars! {
    bool => Type::Bool, u8::from;
    u8 => Type::Uint(8), u64::from;
    u16 => Type::Uint(16), u64::from;
    u32 => Type::Uint(32), u64::from;
    u64 => Type::Uint(64), u64::from;
    i8 => Type::Int(8), i64::from;
    i16 => Type::Int(16), i64::from;
    i32 => Type::Int(32), i64::from;
    i64 => Type::Int(64), i64::from;
    f32 => Type::Float(32), f32::to_bits;
    f64 => Type::Float(64), f64::to_bits;
}

impl Module {
    /// Finds a type, or adds it.
    pub fn ty(&mut self, ty: Type<'_>) -> Result<Id> {
        let part = |id: Id| self.expect_type(id).map(|id| id.0);
        let parts = |ids: &[Id]| ids.iter().copied().map(part).collect::<Result<Vec<_>>>();
        let (op, operands) = match ty {
            Type::Void => (Op::TypeVoid, vec![]),
            Type::Bool => (Op::TypeBool, vec![]),
            Type::Int(width @ (8 | 16 | 32 | 64)) => (Op::TypeInt, vec![width, 1]),
            Type::Uint(width @ (8 | 16 | 32 | 64)) => (Op::TypeInt, vec![width, 0]),
            Type::Float(width @ (16 | 32 | 64)) => (Op::TypeFloat, vec![width]),
            Type::Vector(component, count @ 2..=4) => {
                (Op::TypeVector, vec![part(component)?, count])
            }
            Type::Matrix(column, count @ 2..=4) => (Op::TypeMatrix, vec![part(column)?, count]),
            Type::Array {
                element,
                length: length @ (None | Some(1..)),
                stride,
            } => {
                let mut operands = vec![part(element)?];
                operands.extend(length.map(|length| self.constant(length).0));
                let op = length.map_or(Op::TypeRuntimeArray, |_| Op::TypeArray);
                return self.find_or_add(op, None, &operands, stride);
            }
            Type::Struct(members) => {
                let members: Vec<Operand> = parts(members)?
                    .into_iter()
                    .map(|member| Id(member).into())
                    .collect();
                return self.add_global(Op::TypeStruct, None, &members);
            }
            Type::Pointer(class, pointee) => (Op::TypePointer, vec![class as u32, part(pointee)?]),
            Type::Function(result, parameters) => (
                Op::TypeFunction,
                [vec![part(result)?], parts(parameters)?].concat(),
            ),
            Type::Image {
                component,
                dim,
                arrayed,
                storage,
            } => {
                let (usage, format) = storage.map_or((1, 0), |format| (2, format as u32));
                (
                    Op::TypeImage,
                    vec![
                        part(component)?,
                        dim as u32,
                        0,
                        arrayed.into(),
                        0,
                        usage,
                        format,
                    ],
                )
            }
            Type::Sampler => (Op::TypeSampler, vec![]),
            Type::SampledImage(image) => (Op::TypeSampledImage, vec![part(image)?]),
            _ => return Err(misuse(format!("shaders have no type {ty:?}"))),
        };
        self.find_or_add(op, None, &operands, None)
    }

    fn find_or_add(
        &mut self,
        op: Op,
        ty: Option<Id>,
        operands: &[u32],
        stride: Option<u32>,
    ) -> Result<Id> {
        if operands.len() > 0xFFFF - 3 {
            return Err(misuse(format!(
                "Op{} has too many operands",
                grammar::info(op).name
            )));
        }
        let id = Editor::new(self).intern(op, ty, operands, stride);
        self.declare_needs(self.def(id));
        Ok(id)
    }

    fn scalar_type(&mut self, value: Scalar) -> Id {
        let ty = self.ty(value.ty);
        ty.unwrap_or_else(|_| unreachable!("shaders have the type of every `Scalar`"))
    }

    /// Finds a scalar constant, or adds it and its type.
    pub fn constant(&mut self, value: impl Into<Scalar>) -> Id {
        let value = value.into();
        let ty = self.scalar_type(value);
        Editor::new(self).scalar(ty, value.bits)
    }

    /// Finds or adds a vector, matrix, array or struct of constants. With no parts it is all zeros.
    pub fn composite_constant(&mut self, ty: Id, parts: &[Id]) -> Result<Id> {
        let infos = || parts.iter().map(|&part| grammar::info(self.def(part).op));
        if infos().any(|info| info.class != grammar::Class::Constant) {
            return Err(misuse("the parts of a constant must be constants"));
        }
        let op = match parts {
            [] => Op::ConstantNull,
            _ if infos().any(|info| info.name.starts_with("Spec")) => Op::SpecConstantComposite,
            _ => Op::ConstantComposite,
        };
        let words: Vec<u32> = parts.iter().map(|part| part.0).collect();
        self.find_or_add(op, Some(self.expect_type(ty)?), &words, None)
    }

    /// Adds a specialization constant with this `SpecId` and default.
    pub fn add_spec_constant(&mut self, spec_id: u32, default: impl Into<Scalar>) -> Id {
        let value = default.into();
        let ty = self.scalar_type(value);
        let constant = Editor::new(self).add_specializable(ty, value.bits);
        self.set_decoration(constant, Decoration::SpecId, &[spec_id]);
        constant
    }
}
