//! Prints the part of a family's module that needs no graphics crate.

use super::code::*;
use super::common::*;
use super::constants::{self, NumberTypes};
use super::key::{self, option};
use crate::emit::model::*;

pub fn print(family: &Family, items: &PlainItems, file: &ShadersFile, code: &mut Code) {
    if family.key.has_axes() {
        key::key_type(&family.key, family.name, code);
    }
    match items.has_spirv {
        true if family.key.has_axes() => spirv_by_key(family, &items.files, code),
        true => spirv(family, code),
        false => {}
    }
    if items.has_wgsl {
        wgsl(family, &items.files, code);
    }
    let entries = code.shared("", |code| entry_points(family, code));
    code.shared("", |code| resources(items, code));
    code.shared("", |code| push_constants(family, code));
    let numbers = NumberTypes::of(file);
    code.shared("", |code| {
        constants::fixed(&family.key, items, &file.constants_module, numbers, code)
    });
    code.shared("", |code| {
        constants::spec_constants(family, items, numbers, code)
    });
    // The methods that give a workgroup size refer to the entry points.
    let context = if constants::sizes_entry_points(family) {
        &entries
    } else {
        ""
    };
    code.shared(context, |code| {
        constants::overrides(family, items, numbers, code)
    });
    if !items.aliases.is_empty() {
        code.shared("", |code| {
            code.item("The structs of its buffers and push constants.");
            aliases_module("types", &items.aliases, code);
        });
    }
    for stage in &items.vertex_stages {
        vertex_module(family, stage, code);
    }
}

fn aliases_module(name: &str, aliases: &[TypeAlias], code: &mut Code) {
    code.open_module(name);
    if let Some(first) = aliases.first() {
        let each = aliases
            .iter()
            .map(|TypeAlias { name, target }| match *name == target.item {
                true => name.to_string(),
                false => format!("{} as {name}", target.item),
            });
        code.line(format!(
            "pub use {}{}::{};",
            code.root(),
            first.target.module,
            use_list(&Vec::from_iter(each))
        ));
    }
    code.close();
}

/// Defines the macro that [`spirv`] calls, if any output needs it.
pub fn embedding_macro(file: &ShadersFile, code: &mut Code) {
    let is_embedded = |it: &FamilyModule| it.plain.has_spirv && !it.family.key.has_axes();
    if file.modules.iter().any(is_embedded) {
        code.blank_line();
        code.lines(include_str!("../templates/embed.rs"));
    }
}

fn included_spirv(name: &str) -> String {
    format!("include_bytes!({})", literal(&format!("{name}.spv")))
}

fn spirv(family: &Family, code: &mut Code) {
    let arguments = [Some(included_spirv(family.name)), family.reloaded_code()];
    code.line(format!(
        "spirv_link_embed!({});",
        commas(arguments.iter().flatten())
    ));
}

/// Makes an expression for the position of the key's file among those that are embedded.
fn file_index(files: &Distinct) -> String {
    match files.firsts.len() == files.groups.len() {
        true => "key.index()".into(),
        false => format!("[{}][key.index()]", commas(&files.groups)),
    }
}

fn spirv_by_key(family: &Family, files: &Distinct, code: &mut Code) {
    let (count, index) = (files.firsts.len(), file_index(files));
    let blobs = files.firsts.iter().map(|&at| {
        let bytes = included_spirv(family.outputs[at].linked.stored_as);
        format!("super::Blob {{ code: &super::Aligned(*{bytes}), words: super::Words::new() }}")
    });
    let open = format!("static BLOBS: [super::Blob; {count}] = [");
    code.blank_line();
    code.list(&open, blobs, "];");
    code.item("A permutation's SPIR-V module, aligned to four bytes.");
    let body = format!("{}BLOBS[{index}].bytes()", family.return_reloaded("bytes"));
    code.function("bytes", &["key: Key"], "&'static [u8]", body);
    code.item("The same as words. The first call for a module makes a copy.");
    let body = format!("BLOBS[{index}].words()");
    code.function(
        "words",
        &["key: Key"],
        "&'static [u32]",
        family.return_reloaded("words") + &body,
    );
}

fn wgsl(family: &Family, files: &Distinct, code: &mut Code) {
    let key = &family.key;
    let texts = files.firsts.iter().map(|&at| {
        let output = family.outputs[at].linked;
        let file = literal(&format!("{}.wgsl", output.stored_as));
        match output.reflection.has_wgsl() {
            true => format!("include_str!({file})"),
            false => literal(""),
        }
    });
    let body = if key.has_axes() {
        code.item("A permutation as WGSL; empty if WGSL cannot express it.");
        let texts = bracketed("static TEXTS: &[&str] = &[", texts, "];");
        format!("{texts}\nTEXTS[{}]", file_index(files))
    } else {
        code.item("The module as WGSL.");
        texts.collect()
    };
    code.function(
        "wgsl",
        &[&key.parameter(code)],
        "&'static str",
        family.return_reloaded("wgsl") + &body,
    );
    code.item("What `wgsl()` calls each of `ENTRY_POINTS`, since WGSL has each name only once.");
    let names = family.outputs.iter().map(|output| {
        let entries = output.reflection.entry_points.iter().enumerate();
        let present = entries.filter(|it| output.has_entry(it.0));
        bracketed("&[", present.map(|it| literal(it.1.name_in_wgsl())), "]")
    });
    let ty = format!("{0}[{0}str]", key.static_reference());
    key.value(code, &key.value_name("WGSL_ENTRY_POINTS"), &ty, names);
}

fn entry_points(family: &Family, code: &mut Code) {
    let (key, entries) = (&family.key, &family.entries);
    let paths = (entries.iter()).map(|it| format!("entry_points::{}", key.value_of(&it.value)));
    code.item("Every entry point.");
    if family.has_optional_entries() {
        let each = entries
            .iter()
            .zip(paths)
            .map(|(entry, path)| match entry.is_optional {
                true => path,
                false => option(Some(path)),
            });
        let body = bracketed("vec![", each, "].into_iter().flatten().collect()");
        code.function(
            "entry_points",
            &["key: Key"],
            "Vec<super::EntryPoint>",
            body,
        );
    } else if key.has_axes() {
        code.array_function("entry_points", &["key: Key"], "super::EntryPoint", paths);
    } else {
        let paths = bracketed("&[", paths, "]");
        code.constant("ENTRY_POINTS", "&[super::EntryPoint]", paths);
    }
    if entries.is_empty() {
        return;
    }
    code.item("Each entry point by name.");
    code.open_module("entry_points");
    code.line("use super::super::{EntryPoint, Stages};");
    for (at, entry) in entries.iter().enumerate() {
        let values = family.outputs.iter().map(|output| {
            let size = output.reflection.entry_points[at].workgroup_size;
            let fields = [
                format!("name: {}", literal(output.entry_point_name(at))),
                format!("stage: {}", stage_union("Stages", [&entry.stage])),
                format!("workgroup_size: {:?}", size.unwrap_or([1; 3])),
            ];
            let value = struct_literal("EntryPoint", fields);
            match entry.is_optional {
                true => option(output.has_entry(at).then_some(value)),
                false => value,
            }
        });
        code.item(entry_doc(entry));
        if constants::has_unknown_size(family, at) {
            code.doc(
                "Overrides give its workgroup size in a way that the app must work out itself.",
            );
        }
        key.value(
            code,
            &entry.value,
            &optional_if(entry.is_optional, "EntryPoint"),
            values,
        );
    }
    code.close();
}

fn resources(items: &PlainItems, code: &mut Code) {
    let resources = &items.resources;
    code.item("Every resource that an entry point uses, by set and binding.");
    let paths = (resources.iter()).map(|it| format!("bindings::{}", it.constant));
    code.list("pub const BINDINGS: &[super::Binding] = &[", paths, "];");
    if resources.is_empty() {
        return;
    }
    code.item("Each resource by name, with its final numbers.");
    code.open_module("bindings");
    code.line("use super::super::{Binding, BindingKind, Stages};");
    for resource in resources {
        let binding = resource.first;
        let origin = origin(items, &binding.name, &binding.source);
        code.item(match binding.declared == binding.slot() {
            true => format!("{origin}."),
            false => format!("{origin}, moved here from {}.", binding.declared),
        });
        let fields = [
            format!("name: {}", literal(&binding.name)),
            format!("set: {}", binding.set),
            format!("binding: {}", binding.binding),
            format!("kind: BindingKind::{:?}", binding.kind),
            format!("count: {}", resource.count),
            format!("stages: {}", stage_union("Stages", &resource.stages)),
        ];
        code.constant(
            &resource.constant,
            "Binding",
            format!("Binding {{ {} }}", commas(fields)),
        );
    }
    code.close();
}

fn push_constants(family: &Family, code: &mut Code) {
    const RANGE: &str = "super::PushConstantRange";
    let key = &family.key;
    let ranges = |output: &OutputInterface| {
        let ranges = output.push_ranges(None).into_iter().map(|it| {
            let (offset, size) = (it.offset, it.size);
            let stages = stage_union("super::Stages", &it.stages);
            format!("{RANGE} {{ stages: {stages}, offset: {offset}, size: {size} }}")
        });
        match bracketed("&[", ranges, "]") {
            // A function can return a static reference only to a constant.
            list if key.has_axes() => format!("const {{ {list} }}"),
            list => list,
        }
    };
    code.item("The push constants that its stages read. No stage and no byte is in two ranges.");
    let name = key.value_name("PUSH_CONSTANT_RANGES");
    let ty = format!("{}[{RANGE}]", key.static_reference());
    key.value(code, &name, &ty, family.outputs.iter().map(ranges));
}

fn vertex_module(family: &Family, stage: &VertexStage, code: &mut Code) {
    let name = quoted(family.entries[stage.entry].name);
    code.item(format!("The inputs of the vertex stage {name}."));
    code.open_module(&stage.module);
    if let Some(vertex) = &stage.interleaved {
        interleaved(vertex, code);
    }
    code.item("An element of each buffer that its pipelines read.");
    aliases_module("buffers", &stage.aliases, code);
    code.item("Where each buffer is bound.");
    code.open_module("slots");
    for (number, slot) in stage.slots.iter().enumerate() {
        let name = quoted(&slot.first().element.name);
        match slot.present().any(|it| it.step == StepMode::Instance) {
            true => code.doc(format!("One {name} for each instance.")),
            false => code.doc(format!("One {name} for each vertex.")),
        }
        code.constant(&stage.slot_names[number], "u32", number);
    }
    code.close();
    code.close();
}

fn interleaved(vertex: &InterleavedVertex, code: &mut Code) {
    code.item("One vertex, for a buffer that interleaves every attribute.");
    code.line(format!("pub type Vertex = {};", code.path(&vertex.element)));
    code.item("Every attribute, by location.");
    let paths = (vertex.constants.iter()).map(|name| format!("attributes::{name}"));
    let paths = bracketed("&[", paths, "]");
    code.constant("ATTRIBUTES", "&[super::super::VertexAttribute]", paths);
    code.item("Each attribute by name.");
    code.open_module("attributes");
    code.line("use super::super::super::{Scalar, VertexAttribute};");
    for (at, attribute) in vertex.attributes.iter().enumerate() {
        code.item(format!("{}.", quoted(&attribute.name)));
        let fields = [
            format!("name: {}", literal(&attribute.name)),
            format!("location: {}", attribute.location),
            format!("scalar: Scalar::{:?}", attribute.scalar),
            format!("components: {}", attribute.components),
            format!("offset: {}", vertex.buffer.attributes[at].offset),
        ];
        code.struct_constant(&vertex.constants[at], "VertexAttribute", fields);
    }
    code.close();
}
