//! Chooses the Rust types of numbers, vectors, matrices and arrays.

use super::names::Identifier;
use crate::emit::options::Math;
use crate::reflect::Scalar;

/// serde implements its traits for arrays up to this length.
const MAX_SERDE_ARRAY: u64 = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RustType {
    pub name: TypeName,
    pub size: u64,
    pub align: u64,
    pub serde_adapter: Option<SerdeAdapter>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum TypeName {
    Scalar(Scalar),
    /// The type of this name is in glam or mint, whichever the project uses.
    Math(String),
    Struct(Identifier),
    Array {
        item: Box<Self>,
        length: u64,
    },
    Padded {
        item: Box<Self>,
        padding: u64,
    },
}

/// Names the module of `templates/serde.rs` that serializes an array that is too long for serde.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SerdeAdapter {
    Sequence,
    Bytes,
}

impl TypeName {
    pub fn spell(&self, paths: &TypePaths) -> String {
        match self {
            Self::Scalar(Scalar::F16) => paths.half.into(),
            Self::Scalar(scalar) => scalar.to_string(),
            Self::Math(name) => format!("{}::{name}", paths.math_crate),
            Self::Struct(identifier) => format!("{}{identifier}", paths.structs),
            Self::Array { item, length } => format!("[{}; {length}]", item.spell(paths)),
            Self::Padded { item, padding } => {
                format!("{}Padded<{}, {padding}>", paths.root, item.spell(paths))
            }
        }
    }
}

/// Says how types are named in one place of the file.
#[derive(Default)]
pub struct TypePaths<'a> {
    pub math_crate: &'a str,
    /// The type of a half float.
    pub half: &'a str,
    /// The prefixes that lead to the module `types`, and to the top of the file.
    pub structs: &'a str,
    pub root: &'a str,
}

impl RustType {
    pub fn new(name: TypeName, size: u64, align: u64) -> Self {
        Self {
            name,
            size,
            align,
            serde_adapter: None,
        }
    }

    /// A Boolean is stored as 32 bits.
    pub fn scalar(scalar: Scalar) -> Self {
        let stored = match scalar {
            Scalar::Bool => Scalar::U32,
            _ => scalar,
        };
        Self::new(TypeName::Scalar(stored), scalar.size(), scalar.size())
    }

    pub fn struct_identifier(self) -> Option<Identifier> {
        match self.name {
            TypeName::Struct(identifier) => Some(identifier),
            _ => None,
        }
    }

    pub fn bytes(size: u64) -> Self {
        Self::scalar(Scalar::U8).array(size)
    }

    pub fn array(self, length: u64) -> Self {
        let item = Box::new(self.name);
        Self {
            name: TypeName::Array { item, length },
            size: self.size.saturating_mul(length),
            align: self.align,
            serde_adapter: match self.serde_adapter {
                Some(_) => Some(SerdeAdapter::Bytes),
                None => (length > MAX_SERDE_ARRAY).then_some(SerdeAdapter::Sequence),
            },
        }
    }
}

/// Chooses the types of vectors and matrices for one place in a buffer.
#[derive(Clone, Copy)]
pub struct VectorTypes {
    pub math: Math,
    /// The place is aligned to 16 bytes, as glam's SIMD types need.
    pub allows_simd: bool,
}

impl VectorTypes {
    pub fn at_multiple_of(mut self, bytes: u64) -> Self {
        self.allows_simd &= bytes.is_multiple_of(16);
        self
    }

    pub fn vector(self, scalar: Scalar, count: u64) -> RustType {
        let one = RustType::scalar(scalar);
        let is_simd = self.math == Math::Glam && scalar == Scalar::F32 && count == 4;
        let glam_prefix = match scalar {
            _ if count == 1 => return one,
            _ if !(2..=4).contains(&count) || is_simd && !self.allows_simd => None,
            Scalar::F32 => Some(""),
            Scalar::F64 => Some("D"),
            Scalar::I32 => Some("I"),
            Scalar::U32 => Some("U"),
            _ => None,
        };
        let name = match (self.math, glam_prefix) {
            (Math::Glam, Some(prefix)) => format!("{prefix}Vec{count}"),
            (Math::Mint, Some(_)) => format!("Vector{count}<{scalar}>"),
            _ => return one.array(count),
        };
        let align = if is_simd { 16 } else { one.align };
        RustType::new(TypeName::Math(name), one.size * count, align)
    }

    /// The matrix is stored as `count` vectors, each with room for `length` numbers.
    /// Only a column-major matrix has `rows`.
    pub fn matrix(self, scalar: Scalar, count: u64, length: u64, rows: Option<u64>) -> RustType {
        let array = self.vector(scalar, length).array(count);
        let name = TypeName::Math(match (self.math, count, length) {
            _ if scalar != Scalar::F32 || rows != Some(count) => return array,
            (Math::Glam, 3, 4) if self.allows_simd => "Mat3A".into(),
            (Math::Glam, 4, 4) if self.allows_simd => "Mat4".into(),
            (Math::Mint, 2..=4, _) if length == count => format!("ColumnMatrix{count}<f32>"),
            _ => return array,
        });
        RustType { name, ..array }
    }
}
