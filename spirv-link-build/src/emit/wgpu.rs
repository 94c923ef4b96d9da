//! Shader modules, layouts and bind groups for wgpu.

use super::code::{Code, literal, quoted, stage_constant, union};
use super::interface::OutputInterface;
use super::layout::{self, Descriptor, PipelineLayout, SetLayout, count_parameters, declare};
use super::names::{Case, Namer};
use super::options::GenerateOptions;
use super::vertex::VertexInput;
use crate::base::{Stage, Target};
use crate::reflect::{Access, Attribute, Binding, BindingKind, Dimension, Image, Sampling, Scalar};

const DEVICE: &[&str] = &["device: &wgpu::Device"];

/// The output's layouts, or what keeps wgpu from using it.
pub(super) fn layouts<'a>(
    output: &OutputInterface<'a>,
    options: &GenerateOptions,
) -> Result<Vec<PipelineLayout<'a>>, String> {
    let mut stages = output.reflection.entry_points.iter().map(|it| it.stage);
    let is_wgsl = output.reflection.loads_wgsl();
    let is_read = |stage| matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute);
    if let Some(stage) = stages.find(|&stage| !is_read(stage) && !is_wgsl) {
        return Err(format!("wgpu reads no {stage} stage from SPIR-V"));
    }
    let layouts = layout::layouts(output, options, false)?;
    for entry in layouts.iter().flat_map(PipelineLayout::entries) {
        // naga reads no array of buffers and no acceleration structure from SPIR-V.
        let needs_wgsl = entry.resource.array && entry.size.is_some()
            || entry.kind == BindingKind::AccelerationStructure;
        if binding_type(entry).is_none() || needs_wgsl && !is_wgsl {
            let Binding { name, source, .. } = entry.resource;
            let array = if entry.resource.array { " array" } else { "" };
            let resource = format!("{}{array} `{name}` from {source}", entry.kind.name());
            return Err(format!("wgpu has no binding for the {resource}"));
        }
    }
    Ok(layouts)
}

/// `shared` is the module that holds the bind groups of several outputs.
pub(super) fn write(
    output: &OutputInterface,
    layouts: &[PipelineLayout],
    shared: &str,
    code: &mut Code,
) {
    let label = literal(output.name);
    code.item("Its shader module, layouts and bind groups for wgpu.");
    code.open("pub mod wgpu {");
    let (feature, source) = match output.reflection.loads_wgsl() {
        true => ("wgsl", "Wgsl(super::wgsl().into())"),
        false => ("spirv", "SpirV(super::words().into())"),
    };
    code.lines(format!(
        "\
/// Loads the module. This needs wgpu's feature `{feature}`.
pub fn create_shader_module(device: &wgpu::Device) -> wgpu::ShaderModule {{
    device.create_shader_module(wgpu::ShaderModuleDescriptor {{
        label: Some({label}),
        source: wgpu::ShaderSource::{source},
    }})
}}"
    ));
    if output.target == Target::Wgpu && cfg!(feature = "wgsl") {
        let names = output.reflection.wgpu_features.iter();
        let features = String::from_iter(names.map(|it| format!(".union(wgpu::Features::{it})")));
        code.item("What the device must be opened with.");
        code.line(format!(
            "pub const FEATURES: wgpu::Features = wgpu::Features::empty(){features};"
        ));
    }
    for input in &output.vertex_inputs {
        vertex_layout(input, code);
    }
    let mut modules = Namer::new(Case::Snake);
    for layout in layouts {
        let mut root = "super::super".to_owned();
        if layout.open_own_module(&mut modules, code) {
            root += "::super";
        }
        for (&index, set) in &layout.sets {
            if set.shared {
                code.item("One bind group of this type serves every output that has the type.");
                code.line(format!(
                    "pub type BindGroup{index}<'a> = {root}::{shared}::BindGroup{index}<'a>;"
                ));
            } else {
                bind_group(output.name, index, set, code);
            }
        }
        pipeline_layout(&label, layout, code);
        if layout.only_for.is_some() {
            code.close("}");
        }
    }
    code.close("}");
}

fn pipeline_layout(label: &str, layout: &PipelineLayout, code: &mut Code) {
    let counts = layout.counts_by_set();
    let groups = layout.set_numbers().map(|index| {
        let Some(counts) = counts.get(&index) else {
            return "None".into();
        };
        let counts = String::from_iter(counts.iter().map(|name| format!(", {name}")));
        format!("Some(&BindGroup{index}::create_layout(device{counts}))")
    });
    let ends = layout.ranges.iter().map(|range| range.offset + range.size);
    let size = ends.max().unwrap_or(0);
    code.item("The bytes of push constants, which wgpu calls immediates.");
    code.line(format!("pub const IMMEDIATE_SIZE: u32 = {size};"));
    code.item("The layout of its pipelines.");
    let parameters = declare(DEVICE, counts.values().flatten());
    code.open(format!(
        "pub fn create_pipeline_layout({parameters}) -> wgpu::PipelineLayout {{"
    ));
    code.open("device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {");
    code.line(format!("label: Some({label}),"));
    code.list("bind_group_layouts: &[", groups, "],");
    code.line("immediate_size: IMMEDIATE_SIZE,");
    code.close("})");
    code.close("}");
}

pub(super) fn bind_group(owner: &str, index: u32, set: &SetLayout, code: &mut Code) {
    let label = literal(&format!("{owner} group {index}"));
    let names: Vec<_> = set.entries.values().map(|e| &e.resource.name).collect();
    let fields = Namer::new(Case::Snake).all(&names);
    let fields = Vec::from_iter(set.entries.values().zip(fields));
    code.item(format!("The resources of bind group {index}."));
    code.line("#[derive(Clone, Debug)]");
    code.open(format!("pub struct BindGroup{index}<'a> {{"));
    for (entry, field) in &fields {
        let one = match entry.kind {
            BindingKind::UniformBuffer | BindingKind::StorageBuffer => "wgpu::BufferBinding<'a>",
            BindingKind::Sampler => "&'a wgpu::Sampler",
            BindingKind::AccelerationStructure => "&'a wgpu::Tlas",
            _ if is_external(entry) => "&'a wgpu::ExternalTexture",
            _ => "&'a wgpu::TextureView",
        };
        let (name, binding) = (quoted(&entry.resource.name), entry.resource.binding);
        code.doc(format!("{name}, at binding {binding}."));
        code.line(match entry.resource.array {
            true => format!("pub {field}: &'a [{one}],"),
            false => format!("pub {field}: {one},"),
        });
    }
    code.close("}");

    code.item("");
    code.open(format!("impl BindGroup{index}<'_> {{"));
    code.doc("The number to give `set_bind_group`.");
    code.line(format!("pub const INDEX: u32 = {index};"));
    group_layout(&label, set, code);
    create_group(&label, &fields, code);
    code.close("}");
}

fn group_layout(label: &str, set: &SetLayout, code: &mut Code) {
    let counts = count_parameters(set.entries.values());
    let mut open_counts = counts.iter();
    let entries = set.entries.values().map(|entry| {
        let count = match entry.count {
            _ if !entry.resource.array => "None".into(),
            Some(count) => format!("::core::num::NonZeroU32::new({count})"),
            None => format!("::core::num::NonZeroU32::new({})", open_counts.next().map_or("", String::as_str)),
        };
        format!(
            "wgpu::BindGroupLayoutEntry {{\n    binding: {},\n    visibility: {},\n    ty: {},\n    count: {count},\n}}",
            entry.resource.binding,
            union("wgpu::ShaderStages", entry.stages.iter().map(|&stage| stage_constant(stage))),
            binding_type(entry).unwrap_or_default().replace('\n', "\n    "),
        )
    });
    code.item("What the layout is made of.");
    let signature = format!("layout_entries({})", declare(&[], &counts));
    code.array_function(&signature, "wgpu::BindGroupLayoutEntry", entries);

    let (declared, passed) = (declare(DEVICE, &counts), counts.join(", "));
    code.lines(format!(
        "
/// The layout of the group.
pub fn create_layout({declared}) -> wgpu::BindGroupLayout {{
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {{
        label: Some({label}),
        entries: &Self::layout_entries({passed}),
    }})
}}"
    ));
}

fn create_group(label: &str, fields: &[(&Descriptor, String)], code: &mut Code) {
    let open = fields.iter().filter(|(entry, _)| entry.count.is_none());
    let lengths = String::from_iter(open.map(|(_, field)| format!(", self.{field}.len() as u32")));
    let entries = fields.iter().map(|(entry, field)| {
        let (binding, resource) = (entry.resource.binding, resource(entry, field));
        format!("wgpu::BindGroupEntry {{\n    binding: {binding},\n    resource: wgpu::BindingResource::{resource},\n}}")
    });
    code.item("Makes a bind group of these resources.");
    code.open("pub fn create(&self, device: &wgpu::Device) -> wgpu::BindGroup {");
    code.open("device.create_bind_group(&wgpu::BindGroupDescriptor {");
    code.line(format!("label: Some({label}),"));
    code.line(format!("layout: &Self::create_layout(device{lengths}),"));
    code.list("entries: &[", entries, "],");
    code.close("})");
    code.close("}");
}

/// A variant of `wgpu::BindingResource` that holds the field.
fn resource(entry: &Descriptor, field: &str) -> String {
    match (entry.size, entry.kind, entry.resource.array) {
        // A binding that runs to the end of its buffer could take no offset.
        (Some((size, false)), _, false) if entry.dynamic_offset => format!(
            "Buffer(wgpu::BufferBinding {{\n        size: self.{field}.size.or(wgpu::BufferSize::new({size})),\n        ..self.{field}\n    }})"
        ),
        (Some(_), _, true) => format!("BufferArray(self.{field})"),
        (Some(_), ..) => format!("Buffer(self.{field}.clone())"),
        (_, BindingKind::Sampler, true) => format!("SamplerArray(self.{field})"),
        (_, BindingKind::Sampler, false) => format!("Sampler(self.{field})"),
        (_, BindingKind::AccelerationStructure, true) => {
            format!("AccelerationStructureArray(self.{field})")
        }
        (_, BindingKind::AccelerationStructure, false) => {
            format!("AccelerationStructure(self.{field})")
        }
        _ if is_external(entry) => format!("ExternalTexture(self.{field})"),
        (_, _, true) => format!("TextureViewArray(self.{field})"),
        (_, _, false) => format!("TextureView(self.{field})"),
    }
}

/// The `wgpu::BindingType` that naga's reading of the resource demands.
fn binding_type(entry: &Descriptor) -> Option<String> {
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

fn is_external(entry: &Descriptor) -> bool {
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

fn vertex_format(attribute: &Attribute) -> Option<String> {
    let (scalar, components) = (attribute.scalar, attribute.components);
    let bits = scalar.size() * 8;
    let kind = match scalar {
        Scalar::Bool | Scalar::I64 | Scalar::U64 => return None,
        _ if bits < 32 && components == 3 => return None,
        _ if scalar.is_float() => "Float",
        _ if scalar.is_signed() => "Sint",
        _ => "Uint",
    };
    Some(match components {
        1 => format!("{kind}{bits}"),
        _ => format!("{kind}{bits}x{components}"),
    })
}

fn vertex_layout(input: &VertexInput, code: &mut Code) {
    let attributes = input.attributes.iter().map(|(attribute, offset)| {
        let (format, location) = (vertex_format(attribute)?, attribute.location);
        Some(format!(
            "wgpu::VertexAttribute {{ format: wgpu::VertexFormat::{format}, offset: {offset}, shader_location: {location} }}"
        ))
    });
    let Some(attributes) = attributes.collect::<Option<Vec<_>>>() else {
        return;
    };
    code.item(format!("A buffer of `{}::Vertex`.", input.module));
    code.open(format!(
        "pub const {}_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {{",
        input.module.to_uppercase()
    ));
    code.line(format!("array_stride: {},", input.stride));
    code.line("step_mode: wgpu::VertexStepMode::Vertex,");
    code.list("attributes: &[", attributes, "],");
    code.close("};");
}
