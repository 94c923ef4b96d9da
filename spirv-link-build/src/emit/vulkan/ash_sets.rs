//! Set layouts, pool sizes and descriptor writes for ash.

use super::ash::flag;
use super::{descriptor_name, stage_flags};
use crate::emit::code::{Code, bracketed, commas, quoted};
use crate::emit::family::Family;
use crate::emit::key::Key;
use crate::emit::layout::Descriptor;
use crate::emit::names::{Case, Namer};
use crate::emit::sets::{DescriptorSet, Layouts, SetSlot, declare};
use crate::emit::shared::SharedSet;
use crate::reflect::BindingKind;

const BINDING: &str = "vk::DescriptorSetLayoutBinding<'static>";

pub(super) fn write(family: &Family, layout: &Layouts, shared: &[String], code: &mut Code) {
    let key = &family.key;
    let passed = |counts: &mut dyn Iterator<Item = &String>| {
        commas(
            [key.argument()]
                .into_iter()
                .chain(counts.map(String::as_str)),
        )
    };
    for (&index, set) in &layout.sets {
        code.item(format!("The layout of set {index}."));
        if set.shared().is_some() {
            code.doc("Outputs that share the set have the same.");
        }
        let parameters = commas([key.parameter(code), declare(set.counts())]);
        key.list(
            code,
            &format!("set{index}_bindings({parameters})"),
            BINDING,
            bindings(set),
        );
        match set.shared() {
            Some(at) => {
                code.item("One descriptor set of this type serves every output that has the type.");
                let lifetime = lifetime(set);
                code.line(format!(
                    "pub type Set{index}{lifetime} = {}{}{lifetime};",
                    code.root(),
                    shared[at]
                ));
            }
            None => {
                code.item(format!("The descriptors of set {index}."));
                write_struct(&format!("Set{index}"), index, set, key, code);
                code.close("}");
            }
        }
    }
    if let Some(index) = layout.own_set() {
        let lifetime = lifetime(&layout.sets[&index]);
        code.item("The one set that it shares with no other output, whichever number that has.");
        code.line(format!("pub type OwnSet{lifetime} = Set{index}{lifetime};"));
    }
    let sets = layout
        .set_numbers()
        .map(|index| match layout.sets.get(&index) {
            Some(set) if key.has_axes() => {
                format!("set{index}_bindings({})", passed(&mut set.counts()))
            }
            Some(set) => format!(
                "set{index}_bindings({}).to_vec()",
                passed(&mut set.counts())
            ),
            None => "Vec::new()".into(),
        });
    let parameters = commas([key.parameter(code), declare(layout.counts())]);
    code.item("The layout of every set up to the last one used, for the pipeline layout.");
    code.array_function(
        &format!("set_layout_bindings({parameters})"),
        &format!("Vec<{BINDING}>"),
        sets,
    );
    code.item("What a pool needs to hold `copies` of each set.");
    code.function(
        format!(
            "pool_sizes({}) -> Vec<vk::DescriptorPoolSize>",
            commas([&parameters, "copies: u32"])
        ),
        format!(
            "{}pool_sizes(&set_layout_bindings({}).concat(), copies)",
            code.root(),
            passed(&mut layout.counts())
        ),
    );
}

pub(in crate::emit) fn write_shared(shared: &SharedSet, name: &str, code: &mut Code) {
    let (index, key) = (shared.index, &Key::default());
    let set = &DescriptorSet::new(vec![Some(&shared.layout)], &mut Namer::new(Case::Snake));
    code.item(match &*shared.libraries {
        "" => format!("The pinned descriptors of set {index}."),
        libraries => format!(
            "The descriptors of {}, which are set {index}.",
            quoted(libraries)
        ),
    });
    write_struct(name, index, set, key, code);
    code.item("The layout of the set.");
    key.list(
        code,
        &format!("bindings({})", declare(set.counts())),
        BINDING,
        bindings(set),
    );
    code.close("}");
}

fn descriptor_type(entry: &Descriptor) -> String {
    let suffix = if entry.kind == BindingKind::AccelerationStructure {
        "_KHR"
    } else {
        ""
    };
    format!("vk::DescriptorType::{}{suffix}", descriptor_name(entry))
}

fn bindings(set: &DescriptorSet) -> Vec<Vec<Option<String>>> {
    set.elements(|slot, entry| {
        let (name, binding, count) = (
            quoted(&entry.resource.name),
            entry.resource.binding,
            slot.count_in(entry),
        );
        let (ty, flags) = (descriptor_type(entry), stage_flags(&entry.stages, flag));
        format!(
            "\
vk::DescriptorSetLayoutBinding::default()
    // {name}
    .binding({binding})
    .descriptor_type({ty})
    .descriptor_count({count})
    .stage_flags({flags})"
        )
    })
}

/// The type of a descriptor, and the method of `WriteDescriptorSet` that takes a slice of those.
fn info(entry: &Descriptor) -> (&'static str, Option<&'static str>) {
    match entry.kind {
        BindingKind::UniformBuffer | BindingKind::StorageBuffer => {
            ("vk::DescriptorBufferInfo", Some("buffer_info"))
        }
        BindingKind::UniformTexelBuffer | BindingKind::StorageTexelBuffer => {
            ("vk::BufferView", Some("texel_buffer_view"))
        }
        BindingKind::AccelerationStructure => (
            "&'a vk::WriteDescriptorSetAccelerationStructureKHR<'a>",
            None,
        ),
        _ => ("vk::DescriptorImageInfo", Some("image_info")),
    }
}

/// Whether its field is a slice. Of an acceleration structure one value names all.
fn is_slice(slot: &SetSlot) -> bool {
    slot.each.iter().flatten().any(|it| it.resource.array) && info(slot.first).1.is_some()
}

fn lifetime(set: &DescriptorSet) -> &'static str {
    if set
        .slots
        .iter()
        .any(|it| is_slice(it) || info(it.first).1.is_none())
    {
        "<'a>"
    } else {
        ""
    }
}

/// Leaves its `impl` open.
fn write_struct(name: &str, index: u32, set: &DescriptorSet, key: &Key, code: &mut Code) {
    let lifetime = lifetime(set);
    code.line("#[derive(Clone, Copy, Debug)]");
    code.open(format!("pub struct {name}{lifetime} {{"));
    set.write_fields(code, |slot| {
        if is_slice(slot) {
            format!("&'a [{}]", info(slot.first).0)
        } else {
            info(slot.first).0.into()
        }
    });
    code.close("}");
    code.item("");
    code.open(format!("impl {name}{} {{", lifetime.replace("'a", "'_")));
    code.doc("The number of the set.");
    code.line(format!("pub const INDEX: u32 = {index};"));
    let writes = set.elements(|slot, entry| {
        let (field, binding, ty) = (&slot.field, entry.resource.binding, descriptor_type(entry));
        let start = format!("vk::WriteDescriptorSet::default().dst_set(set).dst_binding({binding}).descriptor_type({ty})");
        let reference = match slot.is_optional() {
            true => format!("self.{field}.as_ref().expect(\"this permutation needs `{field}`\")"),
            false => format!("&self.{field}"),
        };
        match info(entry).1 {
            Some(method) if is_slice(slot) => format!("{start}\n    .{method}({})", slot.value()),
            Some(method) => format!("{start}\n    .{method}(::core::slice::from_ref({reference}))"),
            None => {
                let fields = [format!("p_next: ::core::ptr::from_ref({}).cast()", slot.value()), format!("descriptor_count: {}.acceleration_structure_count", slot.value())];
                bracketed("vk::WriteDescriptorSet {", fields, &format!("    ..{start}\n}}"))
            }
        }
    });
    code.item("What `update_descriptor_sets` takes to fill `set`.");
    key.list(
        code,
        &format!(
            "writes({})",
            commas(["&self", &key.parameter(code), "set: vk::DescriptorSet"])
        ),
        "vk::WriteDescriptorSet<'_>",
        writes,
    );
}
