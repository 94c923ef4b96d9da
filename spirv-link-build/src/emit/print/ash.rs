//! Prints the module `ash` of a family: its shader module, device features, stages and layouts.

use super::code::*;
use super::common::*;
use crate::base::{Set, Stage};
use crate::emit::model::*;
use crate::reflect::BindingKind;

const BINDING: &str = "vk::VertexInputBindingDescription";
const SET_BINDING: &str = "vk::DescriptorSetLayoutBinding<'static>";
const ATTRIBUTE: &str = "vk::VertexInputAttributeDescription";

pub fn print(family: &Family, vertex: &[VertexStage], module: &VulkanModule, code: &mut Code) {
    let (key, argument) = (&family.key, family.key.argument());
    code.item("Its layouts, stages and descriptor writes for ash.");
    code.open_module("ash");
    code.line("use ::ash::vk;");
    code.item("What `create_shader_module` takes.");
    code.function(
        "shader_module_info",
        &[&key.parameter(code)],
        "vk::ShaderModuleCreateInfo<'static>",
        format!("vk::ShaderModuleCreateInfo::default().code(super::words({argument}))"),
    );
    require(&module.requirements, code);
    stages(family, code);
    vertex.iter().for_each(|it| vertex_input(key, it, code));
    each_layout(
        family,
        &module.layouts,
        "use super::vk;",
        code,
        |layout, code| {
            sets(key, layout, code);
            push_constants(key, layout, code);
        },
    );
    code.close();
}

pub fn support(feature_structs: &Set<FeatureStruct>, code: &mut Code) {
    let fields = feature_structs.iter().filter_map(|it| {
        let name = match it {
            FeatureStruct::Core(minor) => format!("Vulkan1{minor}Features"),
            FeatureStruct::Extension(name, vendor) => format!("{name}Features{vendor}"),
        };
        Some(format!("{}: PhysicalDevice{name}", it.field()?))
    });
    code.lines(include_str!("../templates/ash.rs"));
    code.blank_line();
    code.list("device_needs! {", fields, "}");
}

fn require(requirements: &Requirements, code: &mut Code) {
    let is_empty = requirements.features.is_empty() && requirements.extensions.is_empty();
    let parameter = if is_empty { "_needs" } else { "needs" };
    code.item("Adds the features and extensions that its device must have.");
    document_unknown_extensions(requirements, code);
    code.open(format!(
        "pub fn require({parameter}: &mut super::super::DeviceNeeds)"
    ));
    for feature in &requirements.features {
        let owner = match feature.owner.field() {
            Some(field) => format!("{field}.get_or_insert_with(Default::default)"),
            None => "features".into(),
        };
        code.line(format!("needs.{owner}.{} = vk::TRUE;", feature.name));
    }
    for extension in &requirements.extensions {
        code.line(format!("needs.add_extension(c\"VK_{extension}\");"));
    }
    code.close();
}

fn stages(family: &Family, code: &mut Code) {
    const INFO: &str = "vk::PipelineShaderStageCreateInfo<'static>";
    const MODULE: &str = "module: vk::ShaderModule";
    code.item("Every stage, in the order of `ENTRY_POINTS`.");
    let calls = (family.entries.iter()).map(|it| format!("stages::{}(module)", it.function));
    if family.has_optional_entries() {
        let of_entry = |(at, call): (usize, String)| {
            PerPermutation(Vec::from_iter(
                family
                    .outputs
                    .iter()
                    .map(|it| it.has_entry(at).then(|| call.clone())),
            ))
        };
        let (key, calls) = (&family.key, calls.enumerate().map(of_entry).collect());
        key.list_function(
            code,
            "stage_infos",
            &[MODULE, &key.parameter(code)],
            INFO,
            calls,
        );
    } else {
        code.array_function("stage_infos", &[MODULE], INFO, calls);
    }
    code.item("Each stage by name.");
    code.open_module("stages");
    code.line("use super::vk;");
    for entry in &family.entries {
        let (name, stage) = (literal(entry.name), flag(entry.stage));
        let methods = format!("    .stage({stage})\n    .module(module)\n    .name(c{name})");
        let body = format!("vk::PipelineShaderStageCreateInfo::default()\n{methods}");
        code.item(entry_doc(entry));
        code.function(&entry.function, &[MODULE], INFO, body);
    }
    code.close();
}

/// `binding` is the text of the field that holds the number of the vertex binding.
fn buffer(binding: &str, it: &VertexBuffer) -> String {
    let rate = match it.step {
        StepMode::Vertex => "vk::VertexInputRate::VERTEX",
        StepMode::Instance => "vk::VertexInputRate::INSTANCE",
    };
    let stride = it.stride;
    format!("{BINDING} {{ {binding}, stride: {stride}, input_rate: {rate} }}")
}

fn attribute(binding: &str, it: &BufferAttribute) -> String {
    let (location, offset) = (it.location, it.offset);
    let format = format!("format: vk::Format::{}", it.format.vulkan_name());
    format!("{ATTRIBUTE} {{ location: {location}, {binding}, {format}, offset: {offset} }}")
}

fn vertex_input(key: &Key, stage: &VertexStage, code: &mut Code) {
    let name = |suffix| format!("{}_{suffix}", stage.module);
    if let Some(vertex) = &stage.interleaved {
        let (module, parameters) = (&stage.module, &["binding: u32"]);
        code.item(format!(
            "A buffer of `{module}::Vertex` at the vertex binding `binding`."
        ));
        let body = buffer("binding", &vertex.buffer);
        code.function(name("binding"), parameters, BINDING, body);
        code.item("The attributes in that buffer.");
        let attributes = (vertex.buffer.attributes.iter()).map(|it| attribute("binding", it));
        code.array_function(name("attributes"), parameters, ATTRIBUTE, attributes);
    }
    let parameters = &[&*key.parameter(code)];
    let list = buffer_elements(stage, |slot, it| buffer(&format!("binding: {slot}"), it));
    code.item(buffers_doc(stage));
    key.list_function(code, &name("buffers"), parameters, BINDING, list);
    let list = attribute_elements(stage, |slot, it| attribute(&format!("binding: {slot}"), it));
    code.item("The attributes in those buffers.");
    let name = name("buffer_attributes");
    key.list_function(code, &name, parameters, ATTRIBUTE, list);
}

fn push_constants(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    const RANGE: &str = "vk::PushConstantRange";
    let ranges = range_elements(layout, |it| {
        let (stages, offset, size) = (stage_flags(&it.stages, flag), it.offset, it.size);
        format!("{RANGE}::default().stage_flags({stages}).offset({offset}).size({size})")
    });
    code.item("The ranges of the pipeline layout.");
    let parameter = key.parameter(code);
    key.list_function(code, "push_constant_ranges", &[&parameter], RANGE, ranges);
}

fn sets(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    for set @ DescriptorSet { index, .. } in &layout.sets {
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
        let (index, arguments) = (set.index, key.arguments_with(&set.counts));
        let conversion = if key.has_axes() { "" } else { ".to_vec()" };
        format!("set{index}_bindings({arguments}){conversion}")
    });
    let parameters = key.parameters_with(&layout.counts, code);
    code.item("The layout of every set up to the last one used, for the pipeline layout.");
    let ty = format!("Vec<{SET_BINDING}>");
    code.array_function("set_layout_bindings", &[&parameters], &ty, sets);
    let (root, arguments) = (code.root(), key.arguments_with(&layout.counts));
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

fn flag(stage: Stage) -> String {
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
    let parameters = key.parameters_with(&set.counts, code);
    key.list_function(code, name, &[&parameters], SET_BINDING, bindings);
}

/// Says how a `vk::WriteDescriptorSet` takes a resource.
struct Info {
    ty: &'static str,
    /// Acceleration structures have no setter. One struct in `p_next` lists a whole array of them.
    setter: Option<&'static str>,
}

fn info(entry: &Descriptor) -> Info {
    use BindingKind::*;
    let (ty, setter) = match entry.kind {
        UniformBuffer | StorageBuffer => ("vk::DescriptorBufferInfo", Some("buffer_info")),
        UniformTexelBuffer | StorageTexelBuffer => ("vk::BufferView", Some("texel_buffer_view")),
        AccelerationStructure => (
            "&'a vk::WriteDescriptorSetAccelerationStructureKHR<'a>",
            None,
        ),
        _ => ("vk::DescriptorImageInfo", Some("image_info")),
    };
    Info { ty, setter }
}

fn is_array(binding: &SetBinding) -> bool {
    binding.descriptors.present().any(|it| it.resource.array)
}

fn field_type(binding: &SetBinding) -> String {
    match info(binding.descriptors.first()) {
        Info { ty, setter } if setter.is_some() && is_array(binding) => format!("&'a [{ty}]"),
        Info { ty, .. } => ty.into(),
    }
}

/// The struct of a set has a lifetime only if one of its fields is a reference.
fn generics(set: &DescriptorSet, lifetime: &str) -> String {
    let borrows = |it: &SetBinding| is_array(it) || info(it.descriptors.first()).setter.is_none();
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
    let Some(method) = info(entry).setter else {
        let fields = [
            format!("p_next: ::core::ptr::from_ref({value}).cast()"),
            format!("descriptor_count: {value}.acceleration_structure_count"),
        ];
        let end = format!("    ..{start}\n}}");
        return bracketed("vk::WriteDescriptorSet {", fields, &end);
    };
    let slice = match binding.is_optional {
        _ if is_array(binding) => value,
        true => format!("::core::slice::from_ref({})", binding.read("as_ref")),
        false => format!("::core::slice::from_ref(&{value})"),
    };
    format!("{start}\n    .{method}({slice})")
}
