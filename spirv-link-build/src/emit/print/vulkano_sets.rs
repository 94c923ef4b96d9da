//! Prints the structs that make the descriptor writes of each set for vulkano.

use super::code::*;
use super::common::*;
use crate::emit::model::*;
use crate::reflect::BindingKind;

/// Shared sets are in a module of this name within `shared`, since ash's have the same names.
pub const SHARED_MODULE: &str = "vulkano";

pub fn sets(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    for set @ DescriptorSet { index, .. } in &layout.sets {
        if let Some(ItemPath { module, item }) = set.shared() {
            code.item("One descriptor set of this type serves every output that has the type.");
            code.line(format!(
                "pub type Set{index} = {}{module}::{SHARED_MODULE}::{item};",
                code.root()
            ));
        } else {
            code.item(format!("The descriptors of set {index}."));
            set_type(&format!("Set{index}"), key, set, code);
        }
    }
    if let Some(set) = layout.own_set() {
        code.item("The one set that it shares with no other output, whichever number that has.");
        code.line(format!("pub type OwnSet = Set{};", set.index));
    }
}

pub fn shared_set(shared: &SharedSet, code: &mut Code) {
    code.item(shared_set_doc(shared));
    set_type(&shared.name.word, &Key::default(), &shared.set, code);
}

/// Returns the type of one element, and the function of `WriteDescriptorSet` that takes a list of them.
fn element(kind: BindingKind) -> (&'static str, &'static str) {
    use BindingKind::*;
    match kind {
        UniformBuffer | StorageBuffer => ("vk::Subbuffer<[u8]>", "buffer_array"),
        UniformTexelBuffer | StorageTexelBuffer => ("vk::Arc<vk::BufferView>", "buffer_view_array"),
        AccelerationStructure => (
            "vk::Arc<vk::AccelerationStructure>",
            "acceleration_structure_array",
        ),
        Sampler => ("vk::Arc<vk::Sampler>", "sampler_array"),
        CombinedImageSampler => (
            "(vk::Arc<vk::ImageView>, vk::Arc<vk::Sampler>)",
            "image_view_sampler_array",
        ),
        _ => ("vk::Arc<vk::ImageView>", "image_view_array"),
    }
}

fn set_type(name: &str, key: &Key, set: &DescriptorSet, code: &mut Code) {
    code.line("#[derive(Clone, Debug)]");
    set_struct(name, set.written_together(), code, |binding| match element(
        binding.descriptors.first().kind,
    ) {
        (ty, _) if binding.is_array() => format!("Vec<{ty}>"),
        (ty, _) => ty.into(),
    });
    code.open(format!("impl {name}"));
    code.doc("The number of the set.");
    code.constant("INDEX", "u32", set.index);
    let writes = binding_elements(set.written_together(), |binding, entry| {
        let (function, value) = (
            element(binding.descriptors.first().kind).1,
            binding.read("as_ref"),
        );
        let list = if binding.is_array() {
            format!("{value}.clone()")
        } else {
            format!("[{value}.clone()]")
        };
        format!(
            "vk::WriteDescriptorSet::{function}({}, 0, {list})",
            entry.resource.binding
        )
    });
    if !writes.is_empty() {
        code.item("What `DescriptorSet::new` and `push_descriptor_set` take.");
        key.list_function(
            code,
            "writes",
            &["&self", &key.parameter(code)],
            "vk::WriteDescriptorSet",
            writes,
        );
    }
    for (name, entry) in array_writers(set) {
        let (ty, function) = element(entry.kind);
        code.item(array_writer_doc(&entry));
        let body = format!(
            "vk::WriteDescriptorSet::{function}({}, first, elements)",
            entry.resource.binding
        );
        code.function(
            name,
            &[
                "first: u32",
                &format!("elements: impl IntoIterator<Item = {ty}>"),
            ],
            "vk::WriteDescriptorSet",
            body,
        );
    }
    code.close();
}
