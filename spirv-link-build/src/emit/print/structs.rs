//! Prints the contents of the module `types`, which holds the structs of all outputs.

use super::code::{Code, commas, quoted};
use super::constants::NumberTypes;
use crate::emit::model::{Purpose, RustStruct, RustType, SerdeAdapter, ShadersFile, TypePaths};
use crate::emit::options::{Math, TypeOptions};
use crate::reflect::Scalar;

pub fn print(structs: &[RustStruct], options: &TypeOptions, code: &mut Code) {
    code.lines(include_str!("../templates/types.rs"));
    match options.math {
        Math::Arrays => {}
        Math::Glam => code.lines(include_str!("../templates/glam.rs")),
        Math::Mint => code.lines(include_str!("../templates/mint.rs")),
    }
    if options.half {
        code.lines("\nlike_array! { ::half::f16: u16, Self::from_bits, Self::to_bits; }");
    }
    if options.serde {
        code.lines(include_str!("../templates/serde.rs"));
    }
    let (addresses, others): (Vec<_>, Vec<_>) = structs
        .iter()
        .partition(|it| matches!(it.definition.purpose, Purpose::Address { .. }));
    for it in others.into_iter().chain(addresses) {
        declaration(it, options, code);
        conversions(it, options, code);
    }
}

/// Spells a type in the module `types`.
fn spell(ty: &RustType, options: &TypeOptions) -> String {
    spell_with_prefixes(ty, options, "", "")
}

/// Spells a type in another module, from which `root` leads to the top of the file.
pub fn spell_outside(ty: &RustType, file: &ShadersFile, root: &str) -> String {
    spell_with_prefixes(
        ty,
        &file.options.types,
        &format!("{root}{}::", file.types_module),
        root,
    )
}

fn spell_with_prefixes(ty: &RustType, options: &TypeOptions, structs: &str, root: &str) -> String {
    let math_crate = match options.math {
        Math::Arrays => "",
        Math::Glam => "::glam",
        Math::Mint => "::mint",
    };
    let numbers = NumberTypes { half: options.half };
    ty.name.spell(&TypePaths {
        math_crate,
        half: &numbers.scalar(Scalar::F16),
        structs,
        root,
    })
}

fn declaration(it: &RustStruct, options: &TypeOptions, code: &mut Code) {
    let (name, definition, size) = (&it.identifier, &it.definition, it.definition.size);
    let shader_doc = |member: &str, code: &mut Code| {
        if let Some(doc) = it.docs.get(member) {
            code.shader_doc(doc);
            code.line("///");
        }
    };
    code.blank_line();
    shader_doc("", code);
    code.doc(match &definition.purpose {
        Purpose::Address { pointee, .. } => format!(
            "The device address of a {}. Make one from a `u64` with `.into()`.",
            quoted(pointee)
        ),
        _ => format!("{}, {size} bytes.", quoted(&definition.name)),
    });
    if let Some(array) = &definition.runtime_array {
        let array = quoted(&array.first.name);
        code.doc(format!("The array {array} follows: see `to_bytes_with`."));
    }
    let derives = commas(["Clone, Copy, Debug, PartialEq"].iter().chain(&it.derives));
    code.lines(format!("#[repr(C)]\n#[derive({derives})]"));
    if options.serde && definition.purpose != Purpose::Data {
        code.line("#[serde(transparent)]");
    }
    code.open(format!("pub struct {name}"));
    let (mut offsets, mut paddings, mut end) = (Vec::new(), Vec::new(), 0);
    let mut pad = |from: u64, to: u64, code: &mut Code| {
        if from < to {
            let name = format!("_pad{}", paddings.len());
            code.line("#[doc(hidden)]");
            if options.serde {
                code.line("#[serde(skip, default = \"ShaderData::zeroed\")]");
            }
            code.line(format!("pub {name}: [u8; {}],", to - from));
            paddings.push(name);
        }
    };
    for (field, name) in definition.fields.iter().zip(&it.field_names) {
        pad(end, field.offset, code);
        shader_doc(&field.name, code);
        code.doc(format!("{}, at {}.", quoted(&field.name), field.offset));
        match field.ty.serde_adapter.filter(|_| options.serde) {
            Some(SerdeAdapter::Sequence) => code.line("#[serde(with = \"as_sequence\")]"),
            Some(SerdeAdapter::Bytes) => code.line("#[serde(with = \"as_bytes\")]"),
            None => {}
        }
        code.line(format!("pub {name}: {},", spell(&field.ty, options)));
        offsets.push(format!("{name}: {}", field.offset));
        end = field.offset + field.ty.size;
    }
    pad(end, size, code);
    code.close();
    let braced = |items: Vec<String>| match items.is_empty() {
        true => "{}".into(),
        false => format!("{{ {} }}", items.join(", ")),
    };
    let (offsets, paddings) = (braced(offsets), braced(paddings));
    code.line(format!("layout!({name}, {size}, {offsets}, {paddings});"));
}

/// Calls the macros of `templates/types.rs` that only some structs need.
fn conversions(it: &RustStruct, options: &TypeOptions, code: &mut Code) {
    let name = &it.identifier;
    if let Some(array) = &it.definition.runtime_array {
        let (ty, offset) = (spell(&array.first.ty, options), array.first.offset);
        let (stride, least) = (array.stride, array.min_buffer_size.unwrap_or(0));
        let read = it
            .item_stack_copies
            .map_or("small_items".into(), |it| format!("large_items, {it}"));
        code.line(format!(
            "items!({name}, {ty}, offset: {offset}, stride: {stride}, least: {least}, {read});"
        ));
    }
    if let Some(copies) = it.stack_copies {
        code.line(format!("large!({name}, copies: {copies});"));
    }
    match it.definition.purpose {
        Purpose::Data => {}
        Purpose::PaddedElement => {
            let ty = spell(&it.definition.fields[0].ty, options);
            code.line(format!("padded!({name}, {ty});"));
        }
        Purpose::Address { stride: None, .. } => code.line(format!("address!({name});")),
        Purpose::Address {
            stride: Some(stride),
            ..
        } => code.line(format!("address!({name}, stride: {stride});")),
    }
    if options.bytemuck {
        code.line(format!("castable!({name});"));
    }
}
