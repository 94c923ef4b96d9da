//! Prints the descriptor sets for ash: their layouts, their pools, and the writes that fill them.

use super::code::*;
use super::common::*;
use crate::base::Stage;
use crate::emit::model::*;
use crate::reflect::BindingKind;

const SET_BINDING: &str = "vk::DescriptorSetLayoutBinding<'static>";

pub fn sets(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    for set in &layout.sets {
        code.shared("", |code| {
            set_type(key, set, code);
            if layout.own_set().is_some_and(|it| it.index == set.index) {
                let (index, generics) = (set.index, generics(set, "'a"));
                code.item(
                    "The one set that it shares with no other output, whichever number that has.",
                );
                code.line(format!("pub type OwnSet{generics} = Set{index}{generics};"));
            }
        });
    }
    // For a shared set these functions only lead to its type.
    if layout.sets.iter().any(|it| it.shared().is_some()) {
        layout_functions(key, layout, code);
    } else {
        code.shared("", |code| layout_functions(key, layout, code));
    }
}

fn layout_functions(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    layout
        .sets
        .iter()
        .for_each(|it| set_bindings(key, it, code));
    let call = |set: &DescriptorSet| {
        format!(
            "set{}_bindings({})",
            set.index,
            key.arguments_with(&set.counts)
        )
    };
    let conversion = if key.has_axes() { "" } else { ".to_vec()" };
    let bindings = layout
        .sets_with_gaps()
        .map(|set| set.map_or("Vec::new()".into(), |it| call(it) + conversion));
    let (parameters, root) = (key.parameters_with(&layout.counts, code), code.root());
    code.item(
        "The bindings of every set up to the last one used. `set_layouts` has their flags too.",
    );
    code.array_function(
        "set_layout_bindings",
        &[&parameters],
        &format!("Vec<{SET_BINDING}>"),
        bindings,
    );
    let layouts = layout.sets_with_gaps().map(|set| match set {
        Some(set) => set_layout(&root, &call(set), set),
        None => "Default::default()".into(),
    });
    code.item("The layout of every set up to the last one used, for the pipeline layout.");
    code.array_function(
        "set_layouts",
        &[&parameters],
        &format!("{root}SetLayout"),
        layouts,
    );
    let mut all = format!(
        "set_layout_bindings({})",
        key.arguments_with(&layout.counts)
    );
    if let Some(pushed) = layout.sets.iter().find(|it| it.is_pushed()) {
        all = format!(
            "{{ let mut sets = {all}; sets[{}].clear(); sets }}",
            pushed.index
        );
    }
    code.item("What a pool needs to hold `copies` of each set.");
    let body = format!("{root}pool_sizes(&{all}.concat(), copies)");
    code.function(
        "pool_sizes",
        &[&parameters, "copies: u32"],
        "Vec<vk::DescriptorPoolSize>",
        body,
    );
}

fn set_bindings(key: &Key, set: &DescriptorSet, code: &mut Code) {
    let (index, function) = (set.index, format!("set{}_bindings", set.index));
    code.item(format!("The bindings of set {index}."));
    let Some(shared) = set.shared() else {
        return bindings_function(&function, key, set, code);
    };
    let path = code.path(shared);
    let (parameters, call) = (
        key.parameters_with(&set.counts, code),
        format!("{path}::bindings({})", commas(&set.counts)),
    );
    code.doc("Outputs that share the set have the same.");
    if key.has_axes() {
        let each = set.uses.0.iter().map(|it| {
            it.as_ref()
                .map_or("Vec::new()".into(), |_| format!("{call}.to_vec()"))
        });
        let body = key.select(code, each);
        code.function(
            function,
            &[&parameters],
            &format!("Vec<{SET_BINDING}>"),
            body,
        );
    } else {
        code.function(
            function,
            &[&parameters],
            &format!("[{SET_BINDING}; {}]", set.bindings.len()),
            call,
        );
    }
}

fn set_type(key: &Key, set: &DescriptorSet, code: &mut Code) {
    let index = set.index;
    let Some(shared) = set.shared() else {
        code.item(format!("The descriptors of set {index}."));
        open_set_type(&format!("Set{index}"), key, set, code);
        return code.close();
    };
    let (path, generics) = (code.path(shared), generics(set, "'a"));
    code.item("One descriptor set of this type serves every output that has the type.");
    code.line(format!("pub type Set{index}{generics} = {path}{generics};"));
}

/// Makes an expression for a `SetLayout`, from one for the bindings.
fn set_layout(root: &str, bindings: &str, set: &DescriptorSet) -> String {
    let mut lines = vec![format!("{root}SetLayout::new(&{bindings})")];
    for binding in &set.bindings {
        let mutable = binding.descriptors.present().find(|it| it.is_mutable());
        let descriptor = mutable.unwrap_or(binding.descriptors.first());
        let number = descriptor.resource.binding;
        let flags = Vec::from_iter(
            binding_flag_names(descriptor).map(|it| format!("vk::DescriptorBindingFlags::{it}")),
        );
        lines.extend(descriptor.flags.push.then(|| format!(".pushed({number})")));
        lines.extend(
            (!flags.is_empty()).then(|| format!(".flagged({number}, {})", flags.join(" | "))),
        );
        lines.extend(mutable.map(|_| {
            let types = binding.kinds().into_iter().map(|it| kind_type(it, false));
            format!(".mutable({number}, &[{}])", commas(types))
        }));
    }
    lines.join("\n    ")
}

pub fn shared_set(shared: &SharedSet, code: &mut Code) {
    let key = Key::default();
    code.item(shared_set_doc(shared));
    open_set_type(&shared.name.word, &key, &shared.set, code);
    code.item("The bindings of the set.");
    bindings_function("bindings", &key, &shared.set, code);
    let (root, counts) = (code.root(), &shared.set.counts);
    code.item("The layout of the set, with its flags.");
    let body = set_layout(
        &root,
        &format!("Self::bindings({})", commas(counts)),
        &shared.set,
    );
    code.function(
        "layout",
        &[&key.parameters_with(counts, code)],
        &format!("{root}SetLayout"),
        body,
    );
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
    match entry.is_mutable() {
        true => "vk::DescriptorType::MUTABLE_EXT".into(),
        false => kind_type(entry.kind, entry.dynamic_offset),
    }
}

fn kind_type(kind: BindingKind, is_dynamic: bool) -> String {
    let suffix = match kind {
        BindingKind::AccelerationStructure => "_KHR",
        _ if is_dynamic => "_DYNAMIC",
        _ => "",
    };
    format!("vk::DescriptorType::{}{suffix}", constant_case(kind.name()))
}

fn bindings_function(name: &str, key: &Key, set: &DescriptorSet, code: &mut Code) {
    let bindings = binding_elements(&set.bindings, |binding, entry| {
        let (number, count) = (entry.resource.binding, binding.descriptor_count(entry));
        let (ty, stages) = (descriptor_type(entry), stage_flags(&entry.stages, flag));
        format!(
            "vk::DescriptorSetLayoutBinding::default().binding({number}).descriptor_type({ty}).descriptor_count({count}).stage_flags({stages})"
        )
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

fn field_type(binding: &SetBinding) -> String {
    match info(binding.descriptors.first()) {
        Info { ty, setter } if setter.is_some() && binding.is_array() => format!("&'a [{ty}]"),
        Info { ty, .. } => ty.into(),
    }
}

/// The struct of a set has a lifetime only if one of its fields is a reference.
fn generics(set: &DescriptorSet, lifetime: &str) -> String {
    let borrows = |it: &SetBinding| it.is_array() || info(it.descriptors.first()).setter.is_none();
    match set.written_together().any(borrows) {
        true => format!("<{lifetime}>"),
        false => String::new(),
    }
}

/// Writes the struct of a set, and leaves its `impl` block open.
fn open_set_type(name: &str, key: &Key, set: &DescriptorSet, code: &mut Code) {
    code.line("#[derive(Clone, Copy)]");
    set_struct(
        &format!("{name}{}", generics(set, "'a")),
        set.written_together(),
        code,
        field_type,
    );
    let ty = format!("{name}{}", generics(set, "'_"));
    // The fields can be shown only with ash's feature `debug`.
    code.open(format!("impl ::core::fmt::Debug for {ty}"));
    code.line(format!("fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{ f.write_str(\"{name}\") }}"));
    code.close();
    code.blank_line();
    code.open(format!("impl {ty}"));
    code.doc("The number of the set.");
    code.constant("INDEX", "u32", set.index);
    let root = code.root();
    let writes = binding_elements(set.written_together(), |binding, entry| {
        write(&root, binding, entry)
    });
    if !writes.is_empty() {
        code.item(match set.is_pushed() {
            true => {
                "What `cmd_push_descriptor_set` takes. Vulkan ignores `set`, which may be null."
            }
            false => "What `update_descriptor_sets` takes to fill `set`.",
        });
        let parameters = ["&self", &key.parameter(code), "set: vk::DescriptorSet"];
        key.list_function(
            code,
            "writes",
            &parameters,
            "vk::WriteDescriptorSet<'_>",
            writes,
        );
    }
    for (function, entry) in array_writers(set) {
        let elements = match info(&entry) {
            Info {
                ty,
                setter: Some(_),
            } => format!("elements: &'e [{ty}]"),
            Info { ty, setter: None } => format!("elements: {}", ty.replace("'a", "'e")),
        };
        code.item(array_writer_doc(&entry));
        let body = write_value(&root, &entry, ".dst_array_element(first)", "elements");
        code.function(
            format!("{function}<'e>"),
            &["set: vk::DescriptorSet", "first: u32", &elements],
            "vk::WriteDescriptorSet<'e>",
            body,
        );
    }
}

fn write(root: &str, binding: &SetBinding, entry: &Descriptor) -> String {
    let Some(setter) = info(entry).setter.filter(|_| !binding.is_array()) else {
        return write_value(root, entry, "", &binding.read("clone"));
    };
    let value = match binding.is_optional {
        true => binding.read("as_ref"),
        false => format!("&{}", binding.read("clone")),
    };
    let (number, ty) = (entry.resource.binding, descriptor_type(entry));
    format!("{root}write_{setter}(set, {number}, {ty}, {value})")
}

/// `value` is a slice of infos, or the struct that lists acceleration structures.
fn write_value(root: &str, entry: &Descriptor, more_methods: &str, value: &str) -> String {
    let (number, ty) = (entry.resource.binding, descriptor_type(entry));
    let start = format!("{root}write_to(set, {number}, {ty}){more_methods}");
    let Some(method) = info(entry).setter else {
        let fields = [
            format!("p_next: ::core::ptr::from_ref({value}).cast()"),
            format!("descriptor_count: {value}.acceleration_structure_count"),
        ];
        return bracketed(
            "vk::WriteDescriptorSet {",
            fields,
            &format!("    ..{start}\n}}"),
        );
    };
    format!("{start}.{method}({value})")
}
