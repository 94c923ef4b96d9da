//! Chooses the `wgpu::BindingType` that matches naga's reading of a resource.

use super::descriptor::Descriptor;
use super::interface::BufferSize;
use crate::reflect::{Access, BindingKind, Dimension, Image, Sampling};

/// The variants of the enums in this file have the names that wgpu gives them.
pub enum BindingType<'a> {
    Buffer(BufferType, BufferSize),
    Sampler(SamplerType),
    Texture(SampleType, &'a Image),
    StorageTexture {
        access: TextureAccess,
        format: String,
        image: &'a Image,
    },
    AccelerationStructure,
    ExternalTexture,
}

pub enum BufferType {
    Uniform,
    Storage { read_only: bool },
}

#[derive(Debug)]
pub enum SamplerType {
    Filtering,
    NonFiltering,
    Comparison,
}

#[derive(Debug)]
pub enum SampleType {
    Float { filterable: bool },
    Depth,
    Sint,
    Uint,
}

#[derive(Debug)]
pub enum TextureAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
    Atomic,
}

impl<'a> BindingType<'a> {
    /// Returns `None` if wgpu cannot bind the resource.
    pub fn of(entry: &Descriptor<'a>) -> Option<Self> {
        let resource = entry.resource;
        let compares = resource.sampling == Some(Sampling::Comparison);
        Some(match (entry.kind, &resource.image) {
            (_, Some(image)) if image.external => Self::ExternalTexture,
            (BindingKind::AccelerationStructure, _) => Self::AccelerationStructure,
            (BindingKind::UniformBuffer, _) => Self::Buffer(BufferType::Uniform, entry.size?),
            (BindingKind::StorageBuffer, _) => {
                let read_only = resource.access == Access::Read;
                Self::Buffer(BufferType::Storage { read_only }, entry.size?)
            }
            (BindingKind::Sampler, _) => Self::Sampler(match entry.filtering {
                _ if compares => SamplerType::Comparison,
                true => SamplerType::Filtering,
                false => SamplerType::NonFiltering,
            }),
            (_, Some(image)) if !has_view_dimension(image) => return None,
            (BindingKind::SampledImage, Some(image)) => {
                let filterable = entry.filtering && !image.multisampled;
                let sample_type = match image.sampled_type? {
                    _ if image.depth || compares => SampleType::Depth,
                    scalar if scalar.is_float() => SampleType::Float { filterable },
                    scalar if scalar.is_signed() => SampleType::Sint,
                    _ => SampleType::Uint,
                };
                Self::Texture(sample_type, image)
            }
            (BindingKind::StorageImage, Some(image)) => Self::StorageTexture {
                access: match resource.access {
                    _ if image.atomic => TextureAccess::Atomic,
                    Access::Read | Access::None => TextureAccess::ReadOnly,
                    Access::Write => TextureAccess::WriteOnly,
                    Access::ReadWrite => TextureAccess::ReadWrite,
                },
                format: texture_format(image.format.as_ref()?)?,
                image,
            },
            _ => return None,
        })
    }
}

fn has_view_dimension(image: &Image) -> bool {
    match image.dimension {
        Dimension::D2 | Dimension::Cube => true,
        Dimension::D1 | Dimension::D3 => !image.arrayed,
        _ => false,
    }
}

/// Translates SPIR-V's name for an image format into wgpu's.
fn texture_format(format: &str) -> Option<String> {
    let suffixes = [
        ("ui", "Uint"),
        ("i", "Sint"),
        ("f", "Float"),
        ("Snorm", "Snorm"),
        ("", "Unorm"),
    ];
    match format {
        "R64i" => None,
        "Rgb10A2" => Some("Rgb10a2Unorm".into()),
        "R11fG11fB10f" => Some("Rg11b10Ufloat".into()),
        _ => suffixes
            .iter()
            .find_map(|(old, new)| Some(format.strip_suffix(old)?.to_owned() + new)),
    }
}
