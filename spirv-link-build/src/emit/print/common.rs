//! Prints the pieces that the printers of several APIs have in common.

use super::code::*;
use crate::base::{Set, Stage};
use crate::emit::model::*;

pub fn entry_doc(entry: &Entry) -> String {
    let rest = if entry.is_optional {
        ", which only some permutations have"
    } else {
        ""
    };
    format!("The {} stage {}{rest}.", entry.stage, quoted(entry.name))
}

pub fn optional_if(is_optional: bool, ty: &str) -> String {
    if is_optional {
        format!("Option<{ty}>")
    } else {
        ty.into()
    }
}

pub fn stage_union<'a>(flags: &str, stages: impl IntoIterator<Item = &'a Stage>) -> String {
    let flag = |stage: &Stage| format!("{flags}::{}", constant_case(stage.name()));
    let union = |all, next| format!("{all}.union({next})");
    let all = stages.into_iter().map(flag).reduce(union);
    all.unwrap_or_else(|| format!("{flags}::NONE"))
}

/// Runs `print` for each layout, inside its own module if it has one, after `imports`.
pub fn each_layout(
    family: &Family,
    layouts: &[FamilyLayout],
    imports: &str,
    code: &mut Code,
    print: impl Fn(&FamilyLayout, &mut Code),
) {
    for layout in layouts {
        let Some(module) = &layout.module else {
            print(layout, code);
            continue;
        };
        let entries = quoted(&family.join_entries(&module.entries));
        code.item(format!(
            "For {entries} alone, since others use other resources."
        ));
        code.open_module(&module.name);
        code.lines(imports);
        print(layout, code);
        code.close();
    }
}

pub fn binding_elements<'a: 'b, 'b>(
    bindings: impl IntoIterator<Item = &'b SetBinding<'a>>,
    element: impl Fn(&SetBinding, &Descriptor) -> String,
) -> Elements {
    Vec::from_iter(
        bindings
            .into_iter()
            .map(|it| it.descriptors.map(|entry| element(it, entry))),
    )
}

pub fn set_struct<'a: 'b, 'b>(
    name: &str,
    bindings: impl IntoIterator<Item = &'b SetBinding<'a>>,
    code: &mut Code,
    field_type: impl Fn(&SetBinding) -> String,
) {
    code.open(format!("pub struct {name}"));
    for binding in bindings {
        let (resource, mut ty) = (binding.descriptors.first().resource, field_type(binding));
        let aliases = binding.descriptors.first().aliases.iter();
        let others = aliases
            .filter(|it| **it != resource.name)
            .map(|it| format!(" and {}", quoted(it)));
        let (names, number) = (
            quoted(&resource.name) + &String::from_iter(others),
            resource.binding,
        );
        code.doc(format!("{names}, at binding {number}."));
        if binding.is_optional {
            code.doc("Only some permutations need it.");
            ty = format!("Option<{ty}>");
        }
        code.line(format!("pub {}: {ty},", binding.field));
    }
    code.close();
    code.blank_line();
}

impl SetBinding<'_> {
    /// Reads its field. An optional field is first converted with `method`, and then unwrapped.
    pub(super) fn read(&self, method: &str) -> String {
        let field = &self.field;
        match self.is_optional {
            true => format!("self.{field}.{method}().expect(\"this permutation needs `{field}`\")"),
            false => format!("self.{field}"),
        }
    }

    pub(super) fn descriptor_count(&self, entry: &Descriptor) -> String {
        match (entry.count, &self.count) {
            (None, Some(parameter)) => parameter.to_string(),
            (count, _) => count.unwrap_or(0).to_string(),
        }
    }
}

pub fn stage_bit(stage: Stage) -> String {
    match stage {
        Stage::RayGeneration => "RAYGEN".into(),
        _ => constant_case(stage.name()),
    }
}

pub fn stage_flags(stages: &Set<Stage>, flag: fn(Stage) -> String) -> String {
    Vec::from_iter(stages.iter().copied().map(flag)).join(" | ")
}

/// Names what the generated code cannot ask the device for.
pub fn document_unknown<'a>(names: impl Iterator<Item = &'a str>, code: &mut Code) {
    let names = commas(names.map(quoted));
    if !names.is_empty() {
        code.doc(format!(
            "\nThe application must itself add what is needed for {names}."
        ));
    }
}

/// Vulkan's names of the flags of a binding.
pub fn binding_flag_names(descriptor: &Descriptor) -> impl Iterator<Item = &'static str> {
    let flags = descriptor.flags;
    let all = [
        (flags.partially_bound, "PARTIALLY_BOUND"),
        (flags.update_after_bind, "UPDATE_AFTER_BIND"),
        (
            flags.update_unused_while_pending,
            "UPDATE_UNUSED_WHILE_PENDING",
        ),
        (flags.variable_count, "VARIABLE_DESCRIPTOR_COUNT"),
    ];
    all.into_iter()
        .filter_map(|(is_set, name)| is_set.then_some(name))
}

/// Names a function that writes some elements of each array in `set`, for each kind that the array holds.
pub fn array_writers<'a>(set: &DescriptorSet<'a>) -> Vec<(Identifier, Descriptor<'a>)> {
    let (mut namer, mut writers) = (Namer::new(Case::Snake), Vec::new());
    for binding in set.bindings.iter().filter(|it| it.is_array()) {
        let (first, kinds) = (binding.descriptors.first(), binding.kinds());
        for &kind in &kinds {
            let suffix = if kinds.len() > 1 || first.is_heap() {
                kind.name()
            } else {
                ""
            };
            let name = namer.one(&format!("write {} {suffix}", binding.field.word));
            writers.push((
                name,
                Descriptor {
                    kind,
                    other_kinds: Vec::new(),
                    ..first.clone()
                },
            ));
        }
    }
    writers
}

pub fn array_writer_doc(descriptor: &Descriptor) -> String {
    format!(
        "Writes elements of {}, from the element `first` on.",
        quoted(&descriptor.resource.name)
    )
}

pub fn shared_set_doc(shared: &SharedSet) -> String {
    let (index, libraries) = (shared.set.index, quoted(&shared.libraries));
    match shared.libraries.is_empty() {
        true => format!("The pinned descriptors of set {index}."),
        false => format!("The descriptors of {libraries}, which are set {index}."),
    }
}

pub fn buffers_doc(VertexStage { module, .. }: &VertexStage) -> String {
    format!("The buffers of `{module}::buffers`, each at its slot.")
}

pub fn range_elements(layout: &FamilyLayout, element: fn(&PushRange) -> String) -> Elements {
    PerPermutation::by_position(layout.push_ranges.iter().map(|it| it.iter().map(element)))
}

/// `element` gets each buffer with the number of its slot.
pub fn buffer_elements(
    stage: &VertexStage,
    element: fn(usize, &VertexBuffer) -> String,
) -> Elements {
    let slots = stage.slots.iter().enumerate();
    Vec::from_iter(slots.map(|(number, slot)| slot.map(|it| element(number, it))))
}

/// `element` gets each attribute with the number of its buffer's slot.
pub fn attribute_elements(
    stage: &VertexStage,
    element: fn(usize, &BufferAttribute) -> String,
) -> Elements {
    let mut all = Vec::new();
    for (number, slot) in stage.slots.iter().enumerate() {
        let lists = slot.0.iter().map(|buffer| {
            let attributes = buffer.iter().flat_map(|it| &it.attributes);
            attributes.map(|it| element(number, it))
        });
        all.extend(PerPermutation::by_position(lists));
    }
    all
}

/// Names a resource or an override in a comment. Its file is left out where the output has only one.
pub fn origin(items: &PlainItems, name: &str, source: &str) -> String {
    match items.has_several_sources {
        true => format!("{} from {}", quoted(name), quoted(source)),
        false => quoted(name),
    }
}

/// An application uses only a part of what is generated, under names that its shaders chose.
pub const ALLOW: &str = "#[allow(dead_code, unused_imports, unreachable_pub, clippy::all)]";
