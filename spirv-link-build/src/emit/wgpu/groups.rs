//! A struct for each bind group.

use super::DEVICE;
use super::binding_types::{binding_type, is_external};
use crate::emit::code::{Code, bracketed, commas, literal, quoted, stage_constant, union};
use crate::emit::family::Family;
use crate::emit::key::Key;
use crate::emit::layout::Descriptor;
use crate::emit::names::{Case, Namer};
use crate::emit::sets::{DescriptorSet, SetSlot, declare};
use crate::emit::shared::SharedSet;
use crate::reflect::BindingKind;

struct Group<'a> {
    name: &'a str,
    label: String,
    index: u32,
    set: &'a DescriptorSet<'a>,
    key: &'a Key<'a>,
}

pub(super) fn write(family: &Family, index: u32, set: &DescriptorSet, code: &mut Code) {
    let (name, label) = (
        &format!("BindGroup{index}"),
        literal(&format!("{} group {index}", family.name)),
    );
    code.item(format!("The resources of bind group {index}."));
    Group {
        name,
        label,
        index,
        set,
        key: &family.key,
    }
    .write(code);
}

pub(in crate::emit) fn write_shared(shared: &SharedSet, name: &str, code: &mut Code) {
    let (index, set) = (
        shared.index,
        &DescriptorSet::new(vec![Some(&shared.layout)], &mut Namer::new(Case::Snake)),
    );
    code.item(match &*shared.libraries {
        "" => format!("The pinned resources of bind group {index}."),
        libraries => format!(
            "The resources of {}, which are bind group {index}.",
            quoted(libraries)
        ),
    });
    if !shared.without.is_empty() {
        code.doc(format!(
            "It is for passes that do not use {}, and so may write there.",
            quoted(&shared.without)
        ));
    }
    Group {
        name,
        label: literal(&format!("shared group {index}")),
        index,
        set,
        key: &Key::default(),
    }
    .write(code);
}

impl Group<'_> {
    fn write(&self, code: &mut Code) {
        let Self { name, index, .. } = self;
        code.line("#[derive(Clone, Debug)]");
        code.open(format!("pub struct {name}<'a> {{"));
        self.set.write_fields(code, |slot| field_type(slot.first));
        code.close("}");
        code.item("");
        code.open(format!("impl {name}<'_> {{"));
        code.doc("The number to give `set_bind_group`.");
        code.line(format!("pub const INDEX: u32 = {index};"));
        self.write_layout(code);
        self.write_create(code);
        code.close("}");
    }

    fn write_layout(&self, code: &mut Code) {
        let entries = self.set.elements(|slot, entry| {
            let count = match entry.resource.array {
                true => format!("::core::num::NonZeroU32::new({})", slot.count_in(entry)),
                false => "None".into(),
            };
            let stages = union(
                "wgpu::ShaderStages",
                entry.stages.iter().map(|&stage| stage_constant(stage)),
            );
            let (binding, ty) = (
                entry.resource.binding,
                binding_type(entry).unwrap_or_default(),
            );
            let fields = [
                format!("binding: {binding}"),
                format!("visibility: {stages}"),
                format!("ty: {ty}"),
                format!("count: {count}"),
            ];
            bracketed("wgpu::BindGroupLayoutEntry {", fields, "}")
        });
        let declared = commas([self.key.parameter(code), declare(self.set.counts())]);
        let passed = commas(
            [self.key.argument()]
                .into_iter()
                .chain(self.set.counts().map(String::as_str)),
        );
        code.item("What the layout is made of.");
        self.key.list(
            code,
            &format!("layout_entries({declared})"),
            "wgpu::BindGroupLayoutEntry",
            entries,
        );
        let fields = [
            format!("label: Some({})", self.label),
            format!("entries: &Self::layout_entries({passed})"),
        ];
        code.item("The layout of the group.");
        code.function(
            format!(
                "create_layout({}) -> wgpu::BindGroupLayout",
                commas([DEVICE, &declared])
            ),
            bracketed(
                "device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {",
                fields,
                "})",
            ),
        );
    }

    fn write_create(&self, code: &mut Code) {
        let length = |slot: &SetSlot| match slot.is_optional() {
            true => format!("self.{}.map_or(0, <[_]>::len) as u32", slot.field),
            false => format!("self.{}.len() as u32", slot.field),
        };
        let lengths = self
            .set
            .slots
            .iter()
            .filter(|it| it.count.is_some())
            .map(length);
        let arguments = commas(
            ["device".into(), self.key.argument().into()]
                .into_iter()
                .chain(lengths),
        );
        let entries = self.set.elements(|slot, entry| {
            let fields = [
                format!("binding: {}", entry.resource.binding),
                format!(
                    "resource: wgpu::BindingResource::{}",
                    resource(entry, &slot.value())
                ),
            ];
            bracketed("wgpu::BindGroupEntry {", fields, "}")
        });
        let (start, entries) = match self.key.has_axes() {
            true => (
                format!(
                    "let entries: Vec<wgpu::BindGroupEntry<'_>> = {};\n",
                    self.key.vector(code, entries)
                ),
                "entries: &entries".into(),
            ),
            false => (
                String::new(),
                bracketed("entries: &[", entries.into_iter().flatten().flatten(), "]"),
            ),
        };
        let fields = [
            format!("label: Some({})", self.label),
            format!("layout: &Self::create_layout({arguments})"),
            entries,
        ];
        code.item("Makes a bind group of these resources.");
        if self.set.slots.iter().any(SetSlot::is_optional) {
            code.doc("Panics if one that the permutation needs is `None`.");
        }
        code.function(
            format!(
                "create({}) -> wgpu::BindGroup",
                commas(["&self", DEVICE, &self.key.parameter(code)])
            ),
            start
                + &bracketed(
                    "device.create_bind_group(&wgpu::BindGroupDescriptor {",
                    fields,
                    "})",
                ),
        );
    }
}

fn field_type(entry: &Descriptor) -> String {
    let one = match entry.kind {
        BindingKind::UniformBuffer | BindingKind::StorageBuffer => "wgpu::BufferBinding<'a>",
        BindingKind::Sampler => "&'a wgpu::Sampler",
        BindingKind::AccelerationStructure => "&'a wgpu::Tlas",
        _ if is_external(entry) => "&'a wgpu::ExternalTexture",
        _ => "&'a wgpu::TextureView",
    };
    if entry.resource.array {
        format!("&'a [{one}]")
    } else {
        one.into()
    }
}

/// A variant of `wgpu::BindingResource` that holds `value`.
fn resource(entry: &Descriptor, value: &str) -> String {
    let variant = match (entry.size, entry.kind, entry.resource.array) {
        // A binding that runs to the end of its buffer could take no offset.
        (Some((size, false)), _, false) if entry.dynamic_offset => {
            return format!(
                "Buffer(wgpu::BufferBinding {{\n    size: {value}.size.or(wgpu::BufferSize::new({size})),\n    ..{value}\n}})"
            );
        }
        (Some(_), _, false) => return format!("Buffer({value}.clone())"),
        (Some(_), ..) => "Buffer",
        (_, BindingKind::Sampler, _) => "Sampler",
        (_, BindingKind::AccelerationStructure, _) => "AccelerationStructure",
        _ if is_external(entry) => "ExternalTexture",
        _ => "TextureView",
    };
    format!(
        "{variant}{}({value})",
        if entry.resource.array { "Array" } else { "" }
    )
}
