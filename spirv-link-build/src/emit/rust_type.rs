//! The Rust types of numbers, vectors, matrices and arrays.

use super::options::Math;
use crate::reflect::Scalar;

/// serde has no impls for longer arrays.
const LONGEST_SERDE_ARRAY: u64 = 32;

/// A Rust type as the generated `types` module spells it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct RustType {
    pub(super) text: String,
    pub(super) size: u64,
    pub(super) align: u64,
    /// The module of `templates/serde.rs` that a field of this type needs.
    pub(super) serde_with: Option<&'static str>,
}

/// What vectors are at one place.
#[derive(Clone, Copy)]
pub(super) struct Vectors {
    pub(super) math: Math,
    /// Whether the place can hold glam's types that are aligned to 16 bytes.
    pub(super) allows_simd: bool,
}

impl RustType {
    pub(super) fn named(text: impl Into<String>, size: u64, align: u64) -> Self {
        Self {
            text: text.into(),
            size,
            align,
            serde_with: None,
        }
    }

    /// A half float is its bits, and a Boolean a word.
    pub(super) fn scalar(scalar: Scalar) -> Self {
        let text = match scalar {
            Scalar::Bool => "u32".into(),
            Scalar::F16 => "u16".into(),
            _ => scalar.to_string(),
        };
        Self::named(text, scalar.size(), scalar.size())
    }

    pub(super) fn bytes(size: u64) -> Self {
        Self::scalar(Scalar::U8).array(size)
    }

    pub(super) fn array(self, length: u64) -> Self {
        Self {
            text: format!("[{}; {length}]", self.text),
            size: self.size.saturating_mul(length),
            align: self.align,
            serde_with: match self.serde_with {
                Some(_) => Some("as_bytes"),
                None => (length > LONGEST_SERDE_ARRAY).then_some("as_sequence"),
            },
        }
    }
}

impl Vectors {
    pub(super) fn vector(self, scalar: Scalar, count: u64) -> RustType {
        let one = RustType::scalar(scalar);
        let prefix = match scalar {
            _ if count == 1 => return one,
            Scalar::F32 if count < 4 || self.allows_simd || self.math != Math::Glam => Some(""),
            Scalar::F64 => Some("D"),
            Scalar::I32 => Some("I"),
            Scalar::U32 => Some("U"),
            _ => None,
        };
        let (size, is_simd) = (one.size * count, scalar == Scalar::F32 && count == 4);
        match (self.math, prefix.filter(|_| (2..=4).contains(&count))) {
            (Math::Glam, Some(prefix)) => RustType::named(
                format!("::glam::{prefix}Vec{count}"),
                size,
                if is_simd { 16 } else { one.align },
            ),
            (Math::Mint, Some(_)) => RustType::named(
                format!("::mint::Vector{count}<{}>", one.text),
                size,
                one.align,
            ),
            _ => one.array(count),
        }
    }

    /// `count` columns, each with room for `length` numbers. `rows` is `None` if those are rows.
    pub(super) fn matrix(
        self,
        scalar: Scalar,
        count: u64,
        length: u64,
        rows: Option<u64>,
    ) -> RustType {
        let plain = self.vector(scalar, length).array(count);
        let text = match (self.math, count, length) {
            _ if scalar != Scalar::F32 || rows != Some(count) => return plain,
            (Math::Glam, 3, 4) if self.allows_simd => "::glam::Mat3A".into(),
            (Math::Glam, 4, 4) if self.allows_simd => "::glam::Mat4".into(),
            (Math::Mint, 2..=4, _) if length == count => {
                format!("::mint::ColumnMatrix{count}<f32>")
            }
            _ => return plain,
        };
        RustType { text, ..plain }
    }
}
