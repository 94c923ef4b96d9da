//! Types as they lie in memory. They refer to each other by index, so sharing costs nothing.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::stored;

/// An index into [`Reflection::types`](super::Reflection::types).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TypeId(pub(crate) usize);

/// A number or Boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scalar {
    /// A boolean.
    Bool,
    /// A signed integer of 8 bits.
    I8,
    /// An unsigned integer of 8 bits.
    U8,
    /// A signed integer of 16 bits.
    I16,
    /// An unsigned integer of 16 bits.
    U16,
    /// A signed integer of 32 bits.
    I32,
    /// An unsigned integer of 32 bits.
    U32,
    /// A signed integer of 64 bits.
    I64,
    /// An unsigned integer of 64 bits.
    U64,
    /// A float of 16 bits.
    F16,
    /// A float of 32 bits.
    F32,
    /// A float of 64 bits.
    F64,
}

impl Scalar {
    /// In bytes. A Boolean counts as 4, as it does in specialization data.
    pub fn size(self) -> u64 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The alignment of a vector of `count` of these, in WGSL and std430.
    pub(crate) fn vector_alignment(self, count: u32) -> u64 {
        self.size() * u64::from(count).next_power_of_two()
    }

    /// The integer of this type that has these low bits.
    pub(crate) fn integer(self, bits: u64) -> i128 {
        let spare = 64 - 8 * self.size();
        match self.is_signed() {
            true => (((bits << spare) as i64) >> spare).into(),
            false => (bits << spare >> spare).into(),
        }
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A type and the room it takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Type {
    /// What it is made of.
    #[serde(flatten)]
    pub shape: Shape,
    /// In bytes. A struct ends with its last member, and an array without a length counts as 0.
    pub size: u64,
    /// For a buffer address: the bytes that adding 1 to it moves it by, if its language can do that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pointee_stride: Option<u64>,
}

impl Type {
    pub(crate) fn new(shape: Shape, size: u64) -> Self {
        Self {
            shape,
            size,
            pointee_stride: None,
        }
    }
}

/// What a [`Type`] is made of. Strides and offsets are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Shape {
    /// One number or boolean.
    Scalar {
        /// The type of each component.
        scalar: Scalar,
    },
    /// A row of scalars.
    Vector {
        /// The type of each component.
        scalar: Scalar,
        /// How many there are.
        components: u32,
    },
    /// Columns of floats.
    Matrix {
        /// The type of each component.
        scalar: Scalar,
        /// How many columns it has.
        columns: u32,
        /// How long each column is.
        rows: u32,
        /// From one column to the next, or one row to the next if `row_major`.
        stride: u64,
        /// Whether memory holds it row by row.
        row_major: bool,
    },
    /// Elements of one type.
    Array {
        /// The type of each element.
        element: TypeId,
        /// With specialization constants at their defaults; `None` for a runtime array.
        length: Option<u64>,
        /// From one element to the next, in bytes.
        stride: u64,
    },
    /// Named members.
    Struct {
        /// Empty if the module has no names.
        name: String,
        /// In the order of declaration.
        members: Vec<Member>,
    },
    /// A buffer device address.
    Pointer {
        /// `None` for an untyped pointer.
        pointee: Option<TypeId>,
    },
    /// A type with no layout that the application could use.
    Opaque {
        /// The type as messages spell it.
        name: String,
    },
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Empty if the module has no names.
    pub name: String,
    /// From the start of the struct, in bytes.
    pub offset: u64,
    /// What it holds.
    #[serde(rename = "type")]
    pub ty: TypeId,
}

/// How many vectors of a matrix lie in memory, and the length of each.
pub(crate) fn stored_vectors(columns: u32, rows: u32, row_major: bool) -> (u32, u32) {
    if row_major {
        (rows, columns)
    } else {
        (columns, rows)
    }
}

stored! {
    enum Scalar {
        0 => Bool, 1 => I8, 2 => U8, 3 => I16, 4 => U16, 5 => I32, 6 => U32, 7 => I64, 8 => U64,
        9 => F16, 10 => F32, 11 => F64,
    }
}
