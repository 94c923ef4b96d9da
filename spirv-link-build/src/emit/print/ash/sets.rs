//! Prints set layouts, pool sizes and descriptor writes for ash.

use crate::base::Stage;
use crate::emit::model::{
    Descriptor, DescriptorSet, FamilyLayout, Key, SetBinding, SharedSet, constant_case,
};
use crate::emit::print::code::{Code, bracketed, quoted};
use crate::emit::print::common::{binding_elements, set_struct};
use crate::emit::print::vulkan::{stage_bit, stage_flags};
use crate::reflect::BindingKind;

const BINDING: &str = "vk::DescriptorSetLayoutBinding<'static>";

pub fn print(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    for (index, set) in &layout.sets {
        code.item(format!("The layout of set {index}."));
        if set.shared().is_some() {
            code.doc("Outputs that share the set have the same.");
        }
        bindings_function(&format!("set{index}_bindings"), key, set, code);
        if let Some(shared) = set.shared() {
            let (path, generics) = (code.path(shared), generics(set, "'a"));
            code.item("One descriptor set of this type serves every output that has the type.");
            code.line(format!("pub type Set{index}{generics} = {path}{generics};"));
        } else {
            code.item(format!("The descriptors of set {index}."));
            open_set_type(&format!("Set{index}"), key, set, code);
            code.close();
        }
    }
    if let Some(set) = layout.own_set() {
        let (index, generics) = (set.index, generics(set, "'a"));
        code.item("The one set that it shares with no other output, whichever number that has.");
        code.line(format!("pub type OwnSet{generics} = Set{index}{generics};"));
    }
    let sets = layout.sets_with_gaps().map(|set| {
        let Some(set) = set else {
            return "Vec::new()".into();
        };
        let (index, arguments) = (set.index, key.arguments_with(&set.count_parameters));
        let conversion = if key.has_axes() { "" } else { ".to_vec()" };
        format!("set{index}_bindings({arguments}){conversion}")
    });
    let parameters = key.parameters_with(&layout.count_parameters, code);
    code.item("The layout of every set up to the last one used, for the pipeline layout.");
    let ty = format!("Vec<{BINDING}>");
    code.array_function("set_layout_bindings", &[&parameters], &ty, sets);
    let (root, arguments) = (code.root(), key.arguments_with(&layout.count_parameters));
    code.item("What a pool needs to hold `copies` of each set.");
    code.function(
        "pool_sizes",
        &[&parameters, "copies: u32"],
        "Vec<vk::DescriptorPoolSize>",
        format!("{root}pool_sizes(&set_layout_bindings({arguments}).concat(), copies)"),
    );
}

pub fn shared_set(shared: &SharedSet, code: &mut Code) {
    let (index, libraries, key) = (shared.set.index, quoted(&shared.libraries), Key::default());
    code.item(match shared.libraries.is_empty() {
        true => format!("The pinned descriptors of set {index}."),
        false => format!("The descriptors of {libraries}, which are set {index}."),
    });
    open_set_type(&shared.name.word, &key, &shared.set, code);
    code.item("The layout of the set.");
    bindings_function("bindings", &key, &shared.set, code);
    code.close();
}

pub fn flag(stage: Stage) -> String {
    let suffix = match stage {
        Stage::Task | Stage::Mesh => "_EXT",
        _ if stage.is_ray_tracing() => "_KHR",
        _ => "",
    };
    format!("vk::ShaderStageFlags::{}{suffix}", stage_bit(stage))
}

fn descriptor_type(entry: &Descriptor) -> String {
    let suffix = match entry.kind {
        BindingKind::AccelerationStructure => "_KHR",
        _ if entry.dynamic_offset => "_DYNAMIC",
        _ => "",
    };
    let name = constant_case(entry.kind.name());
    format!("vk::DescriptorType::{name}{suffix}")
}

fn bindings_function(name: &str, key: &Key, set: &DescriptorSet, code: &mut Code) {
    let bindings = binding_elements(set, |binding, entry| {
        let methods = [
            format!("// {}", quoted(&entry.resource.name)),
            format!(".binding({})", entry.resource.binding),
            format!(".descriptor_type({})", descriptor_type(entry)),
            format!(".descriptor_count({})", binding.descriptor_count(entry)),
            format!(".stage_flags({})", stage_flags(&entry.stages, flag)),
        ];
        let methods = methods.join("\n    ");
        format!("vk::DescriptorSetLayoutBinding::default()\n    {methods}")
    });
    let parameters = key.parameters_with(&set.count_parameters, code);
    key.list_function(code, name, &[&parameters], BINDING, bindings);
}

/// Says which struct describes a resource in a `vk::WriteDescriptorSet`.
#[derive(PartialEq)]
enum Info {
    Buffer,
    TexelBuffer,
    Image,
    AccelerationStructures,
}

impl Info {
    fn of(entry: &Descriptor) -> Self {
        match entry.kind {
            BindingKind::UniformBuffer | BindingKind::StorageBuffer => Self::Buffer,
            BindingKind::UniformTexelBuffer | BindingKind::StorageTexelBuffer => Self::TexelBuffer,
            BindingKind::AccelerationStructure => Self::AccelerationStructures,
            _ => Self::Image,
        }
    }
}

fn is_array(binding: &SetBinding) -> bool {
    binding.descriptors.present().any(|it| it.resource.array)
}

fn field_type(binding: &SetBinding) -> String {
    let one = match Info::of(binding.descriptors.first()) {
        Info::Buffer => "vk::DescriptorBufferInfo",
        Info::TexelBuffer => "vk::BufferView",
        Info::Image => "vk::DescriptorImageInfo",
        // One such struct lists a whole array.
        Info::AccelerationStructures => {
            return "&'a vk::WriteDescriptorSetAccelerationStructureKHR<'a>".into();
        }
    };
    match is_array(binding) {
        true => format!("&'a [{one}]"),
        false => one.into(),
    }
}

/// The struct of a set has a lifetime only if one of its fields is a reference.
fn generics(set: &DescriptorSet, lifetime: &str) -> String {
    let borrows = |it: &SetBinding| {
        is_array(it) || Info::of(it.descriptors.first()) == Info::AccelerationStructures
    };
    match set.bindings.iter().any(borrows) {
        true => format!("<{lifetime}>"),
        false => String::new(),
    }
}

/// Writes the struct of a set, and leaves its `impl` block open.
fn open_set_type(name: &str, key: &Key, set: &DescriptorSet, code: &mut Code) {
    code.line("#[derive(Clone, Copy, Debug)]");
    let declared = format!("{name}{}", generics(set, "'a"));
    set_struct(&declared, set, code, field_type);
    code.open(format!("impl {name}{}", generics(set, "'_")));
    code.doc("The number of the set.");
    code.constant("INDEX", "u32", set.index);
    code.item("What `update_descriptor_sets` takes to fill `set`.");
    let parameters = ["&self", &key.parameter(code), "set: vk::DescriptorSet"];
    let (ty, writes) = ("vk::WriteDescriptorSet<'_>", binding_elements(set, write));
    key.list_function(code, "writes", &parameters, ty, writes);
}

fn write(binding: &SetBinding, entry: &Descriptor) -> String {
    let (number, ty) = (entry.resource.binding, descriptor_type(entry));
    let start = format!(
        "vk::WriteDescriptorSet::default().dst_set(set).dst_binding({number}).descriptor_type({ty})"
    );
    let value = binding.read("clone");
    let method = match Info::of(entry) {
        Info::Buffer => "buffer_info",
        Info::TexelBuffer => "texel_buffer_view",
        Info::Image => "image_info",
        Info::AccelerationStructures => {
            let fields = [
                format!("p_next: ::core::ptr::from_ref({value}).cast()"),
                format!("descriptor_count: {value}.acceleration_structure_count"),
            ];
            let end = format!("    ..{start}\n}}");
            return bracketed("vk::WriteDescriptorSet {", fields, &end);
        }
    };
    let slice = match binding.is_optional {
        _ if is_array(binding) => value,
        true => format!("::core::slice::from_ref({})", binding.read("as_ref")),
        false => format!("::core::slice::from_ref(&{value})"),
    };
    format!("{start}\n    .{method}({slice})")
}
