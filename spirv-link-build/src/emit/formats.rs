//! How a vertex attribute lies in its buffer, and what each API calls that.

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
    /// Components of this many bits, and how many.
    Plain(u32, u32),
    Bgra8,
    Rgb10A2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct VertexFormat(Encoding, Packing);

impl VertexFormat {
    /// Those of WebGPU.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        use Encoding::*;
        let sizes = [8, 16, 32]
            .into_iter()
            .flat_map(|bits| (1..=4).map(move |count| Packing::Plain(bits, count)));
        let plain = sizes
            .flat_map(|it| [Uint, Sint, Unorm, Snorm, Float].map(|encoding| Self(encoding, it)));
        let exists = |it: &Self| {
            !matches!(
                it,
                Self(Float, Packing::Plain(8, _)) | Self(Unorm | Snorm, Packing::Plain(32, _))
            ) && it.wgpu().is_some()
        };
        plain
            .filter(exists)
            .chain([Self(Unorm, Packing::Bgra8), Self(Unorm, Packing::Rgb10A2)])
    }

    /// The one that holds an input as the shader has it.
    pub(super) fn of(scalar: Scalar, components: u32) -> Self {
        let encoding = match scalar {
            _ if scalar.is_float() => Encoding::Float,
            _ if scalar.is_signed() => Encoding::Sint,
            _ => Encoding::Uint,
        };
        Self(
            encoding,
            Packing::Plain(scalar.size() as u32 * 8, components),
        )
    }

    pub(super) fn can_feed(self, scalar: Scalar) -> bool {
        scalar.size() < 8
            && match Self::of(scalar, 1).0 {
                Encoding::Float => !matches!(self.0, Encoding::Uint | Encoding::Sint),
                integer => self.0 == integer,
            }
    }

    /// The numbers that the application writes.
    pub(super) fn stored(self) -> (Scalar, u32) {
        use Scalar::*;
        let (bits, count) = match self.1 {
            Packing::Plain(bits, count) => (bits, count),
            Packing::Bgra8 => (8, 4),
            Packing::Rgb10A2 => (32, 1),
        };
        let widths = match self.0 {
            Encoding::Uint | Encoding::Unorm => [U8, U16, U32, U64],
            Encoding::Sint | Encoding::Snorm => [I8, I16, I32, I64],
            Encoding::Float => [U8, F16, F32, F64],
        };
        (widths[bits.ilog2() as usize - 3], count)
    }

    /// A variant of `wgpu::VertexFormat`.
    pub(super) fn wgpu(self) -> Option<String> {
        let encoding = self.0;
        Some(match self.1 {
            Packing::Plain(64, _) if encoding != Encoding::Float => return None,
            Packing::Plain(..32, 3) => return None,
            Packing::Plain(bits, 1) => format!("{encoding:?}{bits}"),
            Packing::Plain(bits, count) => format!("{encoding:?}{bits}x{count}"),
            Packing::Bgra8 => "Unorm8x4Bgra".into(),
            Packing::Rgb10A2 => "Unorm10_10_10_2".into(),
        })
    }

    /// A `VkFormat`, without its prefix.
    pub(super) fn vulkan(self) -> String {
        let encoding = match self.0 {
            Encoding::Float => "SFLOAT".into(),
            other => format!("{other:?}").to_uppercase(),
        };
        match self.1 {
            Packing::Plain(bits, count) => {
                let channels = ["R", "G", "B", "A"].iter().take(count as usize);
                format!(
                    "{}_{encoding}",
                    String::from_iter(channels.map(|it| format!("{it}{bits}")))
                )
            }
            Packing::Bgra8 => "B8G8R8A8_UNORM".into(),
            Packing::Rgb10A2 => "A2B10G10R10_UNORM_PACK32".into(),
        }
    }
}

impl fmt::Display for VertexFormat {
    /// As WebGPU and the manifest spell it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.wgpu().unwrap_or_else(|| self.vulkan());
        f.write_str(
            &name
                .replace('_', "-")
                .replace("Bgra", "-bgra")
                .to_lowercase(),
        )
    }
}
