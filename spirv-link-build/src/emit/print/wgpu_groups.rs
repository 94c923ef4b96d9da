//! Prints a struct for each bind group, with functions that make its layout and the group itself.

use super::code::*;
use super::common::*;
use crate::emit::model::*;
use crate::reflect::Image;

pub const DEVICE: &str = "device: &wgpu::Device";

/// Makes a call of `device.create_OBJECT`, with the descriptor struct that belongs to `ty`.
pub fn create(object: &str, ty: &str, label: &str, fields: impl Items) -> String {
    let label = [format!("label: Some({})", literal(label))];
    let open = format!("device.create_{object}({ty}Descriptor {{");
    bracketed(&open, label.into_iter().chain(fields), "})")
}

pub fn print(family: &Family, layout: &FamilyLayout, code: &mut Code) {
    for set @ DescriptorSet { index, .. } in &layout.sets {
        let name = format!("BindGroup{index}");
        if let Some(shared) = set.shared() {
            code.item("One bind group of this type serves every output that has the type.");
            code.line(format!("pub type {name}<'a> = {}<'a>;", code.path(shared)));
            if dynamic_bindings(set).next().is_some() {
                code.item("The dynamic offsets of that group.");
                code.line(format!(
                    "pub type {name}Offsets = {}Offsets;",
                    code.path(shared)
                ));
            }
        } else {
            code.item(format!("The resources of bind group {index}."));
            group_type(&name, family.name, &family.key, set, code);
        }
    }
    if let Some(DescriptorSet { index, .. }) = layout.own_set() {
        code.item("The one group that it shares with no other output, whichever number that has.");
        code.line(format!("pub type OwnGroup<'a> = BindGroup{index}<'a>;"));
    }
}

pub fn shared_group(shared: &SharedSet, code: &mut Code) {
    let (set, index, libraries) = (&shared.set, shared.set.index, quoted(&shared.libraries));
    code.item(match shared.libraries.is_empty() {
        true => format!("The pinned resources of bind group {index}."),
        false => format!("The resources of {libraries}, which are bind group {index}."),
    });
    if !shared.without.is_empty() {
        let without = quoted(&shared.without);
        code.doc(format!(
            "It is for passes that do not use {without}, and so may write there."
        ));
    }
    group_type(&shared.name.word, "shared", &Key::default(), set, code);
}

/// `owner` starts the debug label of the group.
fn group_type(name: &str, owner: &str, key: &Key, set: &DescriptorSet, code: &mut Code) {
    let label = format!("{owner} group {}", set.index);
    code.line("#[derive(Clone, Debug)]");
    set_struct(&format!("{name}<'a>"), &set.bindings, code, field_type);
    code.open(format!("impl {name}<'_>"));
    code.doc("The number to give `set_bind_group`.");
    code.constant("INDEX", "u32", set.index);
    layout_functions(&label, key, set, code);
    create_function(&label, key, set, code);
    code.close();
    offsets_type(name, key, set, code);
}

fn dynamic_bindings<'s, 'a>(
    set: &'s DescriptorSet<'a>,
) -> impl Iterator<Item = &'s SetBinding<'a>> {
    let is_dynamic = |it: &&SetBinding| it.descriptors.present().any(|it| it.dynamic_offset);
    set.bindings.iter().filter(is_dynamic)
}

fn offsets_type(group: &str, key: &Key, set: &DescriptorSet, code: &mut Code) {
    let offsets =
        dynamic_bindings(set).map(|it| it.descriptors.map(|_| format!("self.{}", it.field)));
    let offsets = Vec::from_iter(offsets);
    if offsets.is_empty() {
        return;
    }
    code.item(format!(
        "Where each buffer of `{group}` with a dynamic offset is read from, in bytes."
    ));
    code.line("#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]");
    code.open(format!("pub struct {group}Offsets"));
    for binding in dynamic_bindings(set) {
        code.doc(format!(
            "{}.",
            quoted(&binding.descriptors.first().resource.name)
        ));
        code.line(format!("pub {}: u32,", binding.field));
    }
    code.close();
    code.blank_line();
    code.open(format!("impl {group}Offsets"));
    code.doc("The offsets as `set_bind_group` takes them.");
    key.list_function(
        code,
        "in_order",
        &["self", &key.parameter(code)],
        "u32",
        offsets,
    );
    code.close();
}

fn layout_functions(label: &str, key: &Key, set: &DescriptorSet, code: &mut Code) {
    const ENTRY: &str = "wgpu::BindGroupLayoutEntry";
    let entries = binding_elements(&set.bindings, |binding, entry| {
        let count = binding.descriptor_count(entry);
        let count = match entry.resource.array {
            true => format!("::core::num::NonZeroU32::new({count})"),
            false => "None".into(),
        };
        let stages = stage_union("wgpu::ShaderStages", &entry.stages);
        let fields = [
            format!("binding: {}", entry.resource.binding),
            format!("visibility: {stages}"),
            format!("ty: wgpu::BindingType::{}", binding_type(entry)),
            format!("count: {count}"),
        ];
        struct_literal(ENTRY, fields)
    });
    let parameters = key.parameters_with(&set.counts, code);
    let arguments = key.arguments_with(&set.counts);
    code.item("What the layout is made of.");
    key.list_function(code, "layout_entries", &[&parameters], ENTRY, entries);
    let fields = [format!("entries: &Self::layout_entries({arguments})")];
    let body = create("bind_group_layout", "&wgpu::BindGroupLayout", label, fields);
    let parameters = [DEVICE, &parameters];
    code.item("The layout of the group.");
    code.function("create_layout", &parameters, "wgpu::BindGroupLayout", body);
}

fn create_function(label: &str, key: &Key, set: &DescriptorSet, code: &mut Code) {
    let arrays = (set.bindings.iter()).filter(|it| it.count.is_some());
    let lengths = commas(arrays.map(|it| match it.is_optional {
        true => format!("self.{}.map_or(0, <[_]>::len) as u32", it.field),
        false => format!("self.{}.len() as u32", it.field),
    }));
    let layout = call("Self::create_layout", &["device", key.argument(), &lengths]);
    let entries = binding_elements(&set.bindings, |binding, entry| {
        let resource = resource(entry, &binding.read("clone"));
        let fields = [
            format!("binding: {}", entry.resource.binding),
            format!("resource: wgpu::BindingResource::{resource}"),
        ];
        struct_literal("wgpu::BindGroupEntry", fields)
    });
    let mut body = String::new();
    let entries = if key.has_axes() {
        let entries = key.vector(code, entries);
        body = format!("let entries: Vec<wgpu::BindGroupEntry<'_>> = {entries};\n");
        "entries".into()
    } else {
        bracketed("[", entries.into_iter().flat_map(|it| it.0).flatten(), "]")
    };
    let fields = [format!("layout: &{layout}"), format!("entries: &{entries}")];
    body += &create("bind_group", "&wgpu::BindGroup", label, fields);
    code.item("Makes a bind group of these resources.");
    if set.bindings.iter().any(|it| it.is_optional) {
        code.doc("Panics if one that the permutation needs is `None`.");
    }
    let parameters = ["&self", DEVICE, &key.parameter(code)];
    code.function("create", &parameters, "wgpu::BindGroup", body);
}

fn type_of<'a>(entry: &Descriptor<'a>) -> BindingType<'a> {
    BindingType::of(entry).expect("the model has refused what wgpu cannot bind")
}

fn binding_type(entry: &Descriptor) -> String {
    let view = |image: &Image| {
        let (dimension, array) = (image.dimension, if image.arrayed { "Array" } else { "" });
        format!("view_dimension: wgpu::TextureViewDimension::{dimension:?}{array}")
    };
    match type_of(entry) {
        BindingType::Buffer(ty, size) => {
            let ty = match ty {
                BufferType::Uniform => "Uniform".into(),
                BufferType::Storage { read_only } => {
                    format!("Storage {{ read_only: {read_only} }}")
                }
            };
            let fields = [
                format!("ty: wgpu::BufferBindingType::{ty}"),
                format!("has_dynamic_offset: {}", entry.dynamic_offset),
                format!("min_binding_size: wgpu::BufferSize::new({})", size.minimum),
            ];
            struct_literal("Buffer", fields)
        }
        BindingType::Sampler(ty) => format!("Sampler(wgpu::SamplerBindingType::{ty:?})"),
        BindingType::Texture(ty, image) => {
            let ty = match ty {
                SampleType::Float { filterable } => format!("Float {{ filterable: {filterable} }}"),
                _ => format!("{ty:?}"),
            };
            let fields = [
                format!("sample_type: wgpu::TextureSampleType::{ty}"),
                view(image),
                format!("multisampled: {}", image.multisampled),
            ];
            struct_literal("Texture", fields)
        }
        BindingType::StorageTexture {
            access,
            format,
            image,
        } => {
            let fields = [
                format!("access: wgpu::StorageTextureAccess::{access:?}"),
                format!("format: wgpu::TextureFormat::{format}"),
                view(image),
            ];
            struct_literal("StorageTexture", fields)
        }
        BindingType::AccelerationStructure => {
            let vertex_return = entry.resource.vertex_return;
            format!("AccelerationStructure {{ vertex_return: {vertex_return} }}")
        }
        BindingType::ExternalTexture => "ExternalTexture".into(),
    }
}

fn field_type(binding: &SetBinding) -> String {
    let entry = binding.descriptors.first();
    let one = match type_of(entry) {
        BindingType::Buffer(..) => "wgpu::BufferBinding<'a>",
        BindingType::Sampler(_) => "&'a wgpu::Sampler",
        BindingType::AccelerationStructure => "&'a wgpu::Tlas",
        BindingType::ExternalTexture => "&'a wgpu::ExternalTexture",
        _ => "&'a wgpu::TextureView",
    };
    match entry.resource.array {
        true => format!("&'a [{one}]"),
        false => one.into(),
    }
}

fn resource(entry: &Descriptor, value: &str) -> String {
    let variant = match type_of(entry) {
        BindingType::Buffer(..) if entry.resource.array => "Buffer",
        // A binding that runs to the end of its buffer would leave no room for a dynamic offset.
        BindingType::Buffer(_, size) if entry.dynamic_offset && !size.has_runtime_array => {
            let size = format!("{value}.size.or(wgpu::BufferSize::new({}))", size.minimum);
            return format!("Buffer(wgpu::BufferBinding {{\n    size: {size},\n    ..{value}\n}})");
        }
        BindingType::Buffer(..) => return format!("Buffer({value}.clone())"),
        BindingType::Sampler(_) => "Sampler",
        BindingType::AccelerationStructure => "AccelerationStructure",
        BindingType::ExternalTexture => "ExternalTexture",
        _ => "TextureView",
    };
    let suffix = if entry.resource.array { "Array" } else { "" };
    format!("{variant}{suffix}({value})")
}
