//! Chooses the `wgpu::BindingType` that matches naga's reading of a resource.

use crate::emit::model::descriptor::Descriptor;
use crate::emit::model::interface::BufferSize;
use crate::reflect::{Access, BindingKind, Dimension, Image, Sampling};

/// The enums of this file mirror those of wgpu, so their `Debug` text is wgpu's spelling.
pub enum BindingType {
    Buffer(BufferType, BufferSize),
    Sampler(SamplerType),
    Texture {
        sample_type: SampleType,
        dimension: ViewDimension,
        multisampled: bool,
    },
    StorageTexture {
        access: TextureAccess,
        format: String,
        dimension: ViewDimension,
    },
    AccelerationStructure {
        vertex_return: bool,
    },
    ExternalTexture,
}

#[derive(Debug)]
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

#[derive(Debug)]
pub enum ViewDimension {
    D1,
    D2,
    D2Array,
    D3,
    Cube,
    CubeArray,
}

impl BindingType {
    /// Returns `None` if wgpu cannot bind the resource.
    pub fn of(entry: &Descriptor) -> Option<Self> {
        let resource = entry.resource;
        let compares = resource.sampling == Some(Sampling::Comparison);
        Some(match (entry.kind, &resource.image) {
            (_, Some(image)) if image.external => Self::ExternalTexture,
            (BindingKind::AccelerationStructure, _) => Self::AccelerationStructure {
                vertex_return: resource.vertex_return,
            },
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
            (BindingKind::SampledImage, Some(image)) => Self::Texture {
                sample_type: match image.sampled_type? {
                    _ if image.depth || compares => SampleType::Depth,
                    scalar if scalar.is_float() => SampleType::Float {
                        filterable: entry.filtering && !image.multisampled,
                    },
                    scalar if scalar.is_signed() => SampleType::Sint,
                    _ => SampleType::Uint,
                },
                dimension: view_dimension(image)?,
                multisampled: image.multisampled,
            },
            (BindingKind::StorageImage, Some(image)) => Self::StorageTexture {
                access: match resource.access {
                    _ if image.atomic => TextureAccess::Atomic,
                    Access::Read | Access::None => TextureAccess::ReadOnly,
                    Access::Write => TextureAccess::WriteOnly,
                    Access::ReadWrite => TextureAccess::ReadWrite,
                },
                format: texture_format(image.format.as_ref()?)?,
                dimension: view_dimension(image)?,
            },
            _ => return None,
        })
    }
}

fn view_dimension(image: &Image) -> Option<ViewDimension> {
    Some(match (image.dimension, image.arrayed) {
        (Dimension::D1, false) => ViewDimension::D1,
        (Dimension::D2, false) => ViewDimension::D2,
        (Dimension::D2, true) => ViewDimension::D2Array,
        (Dimension::D3, false) => ViewDimension::D3,
        (Dimension::Cube, false) => ViewDimension::Cube,
        (Dimension::Cube, true) => ViewDimension::CubeArray,
        _ => return None,
    })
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
