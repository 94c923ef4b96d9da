//! Keeps uncalled functions under glslc, which has no option for that.
//!
//! glslang keeps what its call graph reaches from `main`. A call within `int[1](…).length()` enters
//! that graph, and is then folded away, so neither it nor its arguments leave any code.

use super::dialect::GlslDialect;
use super::items;
use super::modules::print::starts_with_dimension;
use super::scan::Outline;
use super::stubs::undefine;
use crate::base::Set;
use crate::compile::compiled::remove_variables;
use crate::compile::preprocess::lines::word_length;
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::tag::Tag;
use crate::module::Module;

/// The name of the function that calls all others, and the start of its variables' names.
const KEEP_ALIVE: &str = "spirv_link_keep";

fn folded(call: &str) -> String {
    format!("int[1](({call}, 0)).length();")
}

/// Adds a call of each function to `text`. `more` names a further function without parameters.
pub(super) fn with_calls(
    text: &str,
    shader: &Preprocessed,
    outline: &Outline,
    dialect: &GlslDialect,
    more: Option<&str>,
) -> String {
    let functions = outline.definitions.iter().chain(&outline.prototypes);
    let functions = Vec::from_iter(functions.filter(|it| !it.name.is("main")));
    if !outline.is_complete || functions.is_empty() && more.is_none() {
        return text.into();
    }
    let types = Set::from_iter(
        functions
            .iter()
            .flat_map(|it| &it.types)
            .map(|ty| &ty[..word_length(ty)]),
    );
    let structs = items::structs(&shader.tokens).into_iter();
    let opaque_structs = Set::from_iter(structs.filter_map(|it| {
        let name = &*shader.tokens[it.name].text;
        (types.contains(name) && it.is_opaque()).then_some(name)
    }));
    let (mut globals, mut body) = (String::new(), String::new());
    let mut count = 0;
    for function in functions {
        globals += &undefine(shader, function.parameters.iter().chain([&function.name]));
        let mut arguments = Vec::new();
        for ty in &function.types {
            let name = format!("{KEEP_ALIVE}{count}");
            count += 1;
            match uniform_layout(ty, &opaque_structs, dialect) {
                Some(layout) => globals += &format!("{layout} {ty} {name};\n"),
                None => body += &format!("{ty} {name}; "),
            }
            arguments.push(name);
        }
        body += &folded(&format!("{}({})", function.name.text, arguments.join(", ")));
        body.push('\n');
    }
    body.extend(more.map(|name| folded(&format!("{name}()"))));

    let tag = Tag::KeepAlive.directive(1);
    let call = folded(&format!("{KEEP_ALIVE}()"));
    if dialect.is_profile("es") {
        // This profile allows no call outside a function.
        let text = within_main(text, &call);
        format!("{text}{tag}{globals}void {KEEP_ALIVE}() {{ precision highp float;\n{body}}}\n")
    } else {
        format!(
            "{text}{tag}{globals}void {KEEP_ALIVE}() {{\n{body}}}\nconst int {KEEP_ALIVE}er = {call}\n"
        )
    }
}

/// The qualifiers that declare a uniform of type `ty`, if no local variable can have that type.
fn uniform_layout(ty: &str, opaque_structs: &Set<&str>, dialect: &GlslDialect) -> Option<String> {
    let base = &ty[..word_length(ty)];
    let kinds = ["sampler", "texture", "image", "subpassInput"];
    let prefixes = [
        ("", "r32f"),
        ("i", "r32i"),
        ("u", "r32ui"),
        ("i64", "r64i"),
        ("u64", "r64ui"),
    ];
    let found = prefixes.into_iter().find_map(|(prefix, format)| {
        let rest = base.strip_prefix(prefix)?;
        let is_shape =
            |rest: &str| matches!(rest, "" | "Shadow" | "MS") || starts_with_dimension(rest);
        let kind = kinds
            .into_iter()
            .find(|kind| rest.strip_prefix(kind).is_some_and(is_shape))?;
        Some((kind, format))
    });
    let more = match found {
        Some(("image", format)) => format!(", {format}"),
        Some(("subpassInput", _)) => ", input_attachment_index = 0".into(),
        Some(_) => String::new(),
        None if base.starts_with("accelerationStructure") => String::new(),
        None if opaque_structs.contains(base) => return Some("uniform".into()),
        None => return None,
    };
    let needs_precision = found.is_some() && dialect.is_profile("es");
    let precision = if needs_precision { " highp" } else { "" };
    Some(format!("layout(binding = 0{more}) uniform{precision}"))
}

/// Puts `statement` first in each body of `main`, whichever branch is taken. No line moves.
fn within_main(text: &str, statement: &str) -> String {
    let (mut changed, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices("main") {
        let after = |text: &'_ str, word| Some(text.trim_start().strip_prefix(word)?.len());
        let rest = |left: usize| &text[text.len() - left..];
        let body = after(&text[at + 4..], "(")
            .map(|left| after(rest(left), "void").unwrap_or(left))
            .and_then(|left| after(rest(left), ")"))
            .and_then(|left| after(rest(left), "{"));
        let result = text[..at].trim_end().strip_suffix("void");
        if let (Some(left), Some(before)) = (body, result) {
            let (header, body) = (before.len(), text.len() - left);
            changed += &format!(
                "{}void {KEEP_ALIVE}(); {}{statement}",
                &text[copied..header],
                &text[header..body]
            );
            copied = body;
        }
    }
    changed + &text[copied..]
}

pub(super) fn remove(module: &mut Module) {
    let is_ours =
        |module: &Module, id| module.name(id).is_some_and(|it| it.starts_with(KEEP_ALIVE));
    let last = module.functions.last().map(|it| it.def.id);
    let Some(function) = last.filter(|&id| is_ours(module, id)) else {
        return;
    };
    module.remove_function(function);
    let uniforms = Vec::from_iter(module.variables().filter(|&id| is_ours(module, id)));
    if !uniforms.is_empty() {
        remove_variables(module, &uniforms);
    }
}
