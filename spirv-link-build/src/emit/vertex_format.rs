//! Describes how a vertex attribute is stored in its buffer, and names that format for each API.

use std::fmt;

use crate::reflect::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Uint,
    Sint,
    Unorm,
    Snorm,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Packing {
    Plain { bits: u32, count: u32 },
    Bgra8,
    Rgb10A2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexFormat(Encoding, Packing);

impl VertexFormat {
    /// Lists the formats of WebGPU.
    pub fn all() -> impl Iterator<Item = Self> {
        use Encoding::*;
        let mut all = Vec::new();
        for (bits, encodings) in [
            (8, &[Uint, Sint, Unorm, Snorm][..]),
            (16, &[Uint, Sint, Unorm, Snorm, Float]),
            (32, &[Uint, Sint, Float]),
        ] {
            for packing in (1..=4).map(|count| Packing::Plain { bits, count }) {
                all.extend(encodings.iter().map(|&it| Self(it, packing)));
            }
        }
        all.extend([Self(Unorm, Packing::Bgra8), Self(Unorm, Packing::Rgb10A2)]);
        all.into_iter().filter(|it| it.exists_in_wgpu())
    }

    /// Returns the format that stores an input just as the shader declares it.
    pub(super) fn of(scalar: Scalar, count: u32) -> Self {
        let encoding = match scalar {
            _ if scalar.is_float() => Encoding::Float,
            _ if scalar.is_signed() => Encoding::Sint,
            _ => Encoding::Uint,
        };
        let bits = scalar.size() as u32 * 8;
        Self(encoding, Packing::Plain { bits, count })
    }

    pub(super) fn can_feed(self, scalar: Scalar) -> bool {
        scalar.size() < 8
            && match Self::of(scalar, 1).0 {
                Encoding::Float => !matches!(self.0, Encoding::Uint | Encoding::Sint),
                integer => self.0 == integer,
            }
    }

    /// Returns the type and the count of the numbers that the application writes.
    pub(super) fn stored(self) -> (Scalar, u64) {
        use Scalar::*;
        let (bits, count) = match self.1 {
            Packing::Plain { bits, count } => (bits, count),
            Packing::Bgra8 => (8, 4),
            Packing::Rgb10A2 => (32, 1),
        };
        let widths = match self.0 {
            Encoding::Uint | Encoding::Unorm => [U8, U16, U32, U64],
            Encoding::Sint | Encoding::Snorm => [I8, I16, I32, I64],
            Encoding::Float => [U8, F16, F32, F64],
        };
        (widths[bits.ilog2() as usize - 3], count.into())
    }

    pub(super) fn is_64_bits_wide(self) -> bool {
        matches!(self.1, Packing::Plain { bits: 64, .. })
    }

    /// wgpu has no three components of 8 or 16 bits. It reads four, of which the last is the padding
    /// before the next attribute, and the shader ignores it.
    pub(super) fn for_wgpu(self) -> Option<Self> {
        let packing = match self.1 {
            Packing::Plain {
                bits: bits @ ..32,
                count: 3,
            } => Packing::Plain { bits, count: 4 },
            other => other,
        };
        Some(Self(self.0, packing)).filter(|it| it.exists_in_wgpu())
    }

    fn exists_in_wgpu(self) -> bool {
        match self.1 {
            Packing::Plain { bits: 64, .. } => self.0 == Encoding::Float,
            Packing::Plain { bits, count: 3 } => bits >= 32,
            _ => true,
        }
    }

    pub(super) fn wgpu_name(self) -> String {
        match self.1 {
            Packing::Plain { bits, count: 1 } => format!("{:?}{bits}", self.0),
            Packing::Plain { bits, count } => format!("{:?}{bits}x{count}", self.0),
            Packing::Bgra8 => "Unorm8x4Bgra".into(),
            Packing::Rgb10A2 => "Unorm10_10_10_2".into(),
        }
    }

    pub(super) fn vulkan_name(self) -> String {
        let encoding = match self.0 {
            Encoding::Float => "SFLOAT".into(),
            other => format!("{other:?}").to_uppercase(),
        };
        match self.1 {
            Packing::Plain { bits, count } => {
                let channels = ["R", "G", "B", "A"].iter().take(count as usize);
                let channels = String::from_iter(channels.map(|it| format!("{it}{bits}")));
                format!("{channels}_{encoding}")
            }
            Packing::Bgra8 => "B8G8R8A8_UNORM".into(),
            Packing::Rgb10A2 => "A2B10G10R10_UNORM_PACK32".into(),
        }
    }
}

impl fmt::Display for VertexFormat {
    /// Spells the format as WebGPU and the manifest do.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1 {
            Packing::Plain { .. } => f.write_str(&self.wgpu_name().to_lowercase()),
            Packing::Bgra8 => f.write_str("unorm8x4-bgra"),
            Packing::Rgb10A2 => f.write_str("unorm10-10-10-2"),
        }
    }
}
