//! What wgpu calls each kind of resource.

use crate::emit::layout::Descriptor;
use crate::reflect::{Access, BindingKind, Dimension, Image, Sampling};

/// The `wgpu::BindingType` that naga's reading of the resource demands.
pub(super) fn binding_type(entry: &Descriptor) -> Option<String> {
    let resource = entry.resource;
    let compares = resource.sampling == Some(Sampling::Comparison);
    let variant = match (entry.kind, &resource.image) {
        _ if is_external(entry) => "ExternalTexture".into(),
        (BindingKind::AccelerationStructure, _) => format!(
            "AccelerationStructure {{ vertex_return: {} }}",
            resource.vertex_return
        ),
        (BindingKind::UniformBuffer | BindingKind::StorageBuffer, _) => {
            let read_only = resource.access == Access::Read;
            let ty = match entry.kind {
                BindingKind::UniformBuffer => "Uniform".into(),
                _ => format!("Storage {{ read_only: {read_only} }}"),
            };
            let (dynamic, size) = (entry.dynamic_offset, entry.size?.0);
            format!(
                "Buffer {{\n    ty: wgpu::BufferBindingType::{ty},\n    has_dynamic_offset: {dynamic},\n    \
                 min_binding_size: wgpu::BufferSize::new({size}),\n}}"
            )
        }
        (BindingKind::Sampler, _) => {
            let ty = match entry.filtering {
                _ if compares => "Comparison",
                true => "Filtering",
                false => "NonFiltering",
            };
            format!("Sampler(wgpu::SamplerBindingType::{ty})")
        }
        (BindingKind::SampledImage, Some(image)) => {
            let (dimension, multisampled) = (view_dimension(image)?, image.multisampled);
            let filterable = entry.filtering && !multisampled;
            let ty = match image.sampled_type? {
                _ if image.depth || compares => "Depth".into(),
                scalar if scalar.is_float() => format!("Float {{ filterable: {filterable} }}"),
                scalar if scalar.is_signed() => "Sint".into(),
                _ => "Uint".into(),
            };
            format!(
                "Texture {{\n    sample_type: wgpu::TextureSampleType::{ty},\n    {dimension},\n    \
                 multisampled: {multisampled},\n}}"
            )
        }
        (BindingKind::StorageImage, Some(image)) => {
            let access = match resource.access {
                _ if image.atomic => "Atomic",
                Access::Read | Access::None => "ReadOnly",
                Access::Write => "WriteOnly",
                Access::ReadWrite => "ReadWrite",
            };
            let format = texture_format(image.format.as_ref()?)?;
            let dimension = view_dimension(image)?;
            format!(
                "StorageTexture {{\n    access: wgpu::StorageTextureAccess::{access},\n    \
                 format: wgpu::TextureFormat::{format},\n    {dimension},\n}}"
            )
        }
        _ => return None,
    };
    Some(format!("wgpu::BindingType::{variant}"))
}

pub(super) fn is_external(entry: &Descriptor) -> bool {
    entry.resource.image.as_ref().is_some_and(|it| it.external)
}

fn view_dimension(image: &Image) -> Option<String> {
    let name = match (image.dimension, image.arrayed) {
        (Dimension::D1, false) => "D1",
        (Dimension::D2, false) => "D2",
        (Dimension::D2, true) => "D2Array",
        (Dimension::D3, false) => "D3",
        (Dimension::Cube, false) => "Cube",
        (Dimension::Cube, true) => "CubeArray",
        _ => return None,
    };
    Some(format!(
        "view_dimension: wgpu::TextureViewDimension::{name}"
    ))
}

/// wgpu's name for one of SPIR-V's image formats.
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
