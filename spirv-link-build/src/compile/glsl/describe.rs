//! Reads the interface of a GLSL file, and its constants for generated code.
//!
//! glslang emits a constant or a struct only if code uses it. So we add a function with a local
//! variable for each, called a probe, which is read from the module and then removed.

use super::items;
use super::modules::Imports;
use super::stubs::undefine;
use crate::base::{Map, Set};
use crate::compile::interface::Interface;
use crate::compile::interface::describe::{Describer, SourceFacts, StatedReference};
use crate::compile::preprocess::lines::{Token, spell};
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::tag::Tag;
use crate::compile::tool::glslang_log::Message;
use crate::module::{Function, Id, Module, Role, View};
use crate::reflect::Constant;

pub(super) const PROBE: &str = "spirv_link_probe";

pub(super) struct Probe {
    name: Token,
    /// What stands before and after the name in a constant's declaration; `None` for a struct.
    constant: Option<[Vec<Token>; 2]>,
    /// Whether glslang has reported an error in this probe.
    is_refused: bool,
}

/// Unless the file `is_described`, only the constants that are numbers, vectors or matrices are probed.
pub(super) fn probes(shader: &Preprocessed, is_described: bool) -> Vec<Probe> {
    let tokens = &shader.tokens;
    let is_basic = |word: &Token| {
        let letters = word
            .text
            .trim_end_matches("_t")
            .replace(|it: char| it.is_ascii_digit() || it == 'x', "");
        let stem = letters.strip_suffix("vec").or(letters.strip_suffix("mat"));
        matches!(stem, Some("" | "i" | "u" | "b" | "d" | "f"))
            || matches!(&*letters, "float" | "double" | "int" | "uint" | "bool")
    };
    let structs = is_described
        .then(|| items::structs(tokens))
        .into_iter()
        .flatten()
        .filter(|it| !it.is_opaque())
        .map(|it| (&tokens[it.name], None));
    let constants = items::constants(tokens)
        .into_iter()
        .filter(|it| is_described || it.ty.iter().any(is_basic))
        .map(|it| (it.name, Some([it.ty.into(), it.lengths.into()])));
    let own = structs.chain(constants).filter(|(name, _)| {
        !name.text.starts_with('_') && !shader.file(name.place.file).is_generated
    });
    own.map(|(name, constant)| Probe {
        name: name.clone(),
        constant,
        is_refused: false,
    })
    .collect()
}

/// The function that holds the probes, or nothing if there are none.
pub(super) fn text(probes: &[Probe], shader: &Preprocessed) -> String {
    let mut statements = String::new();
    for (index, probe) in probes.iter().enumerate().filter(|it| !it.1.is_refused) {
        let tokens = probe.constant.iter().flatten().flatten();
        statements += &undefine(shader, tokens.chain([&probe.name]));
        let (local, name) = (format!("{PROBE}{index}"), &probe.name.text);
        statements += &Tag::Probe(index).directive(1);
        statements += &match &probe.constant {
            Some([ty, lengths]) => format!("{} {local}{} = {name};\n", spell(ty), spell(lengths)),
            None => format!("{name} {local}; {local} = {local};\n"),
        };
    }
    match statements.is_empty() {
        true => statements,
        false => format!(
            "{}void {PROBE}() {{\n{statements}}}\n",
            Tag::Main.directive(1)
        ),
    }
}

/// Removes the probes' messages. Returns whether they were the only errors, so that glslang should run
/// again without the refused probes.
pub(super) fn drop_refused(probes: &mut [Probe], messages: &mut Vec<Message>) -> bool {
    let index = |message: &Message| match message.tag {
        Some(Tag::Probe(index)) if index < probes.len() => Some(index),
        _ => None,
    };
    let refused = Vec::from_iter(messages.iter().filter(|it| it.is_error).filter_map(index));
    messages.retain(|it| index(it).is_none());
    // glslang may stop at each bad probe in turn, so a second failure drops all probes.
    let is_second = probes.iter().any(|it| it.is_refused);
    for (index, probe) in probes.iter_mut().enumerate() {
        probe.is_refused |= !refused.is_empty() && (is_second || refused.contains(&index));
    }
    !refused.is_empty() && !messages.iter().any(|it| it.is_error && it.line > 0)
}

fn function(module: &Module) -> Option<&Function> {
    module
        .functions
        .last()
        .filter(|it| module.display_name(it.def.id) == PROBE)
}

/// The value that is stored in each probe, by the probe's name.
fn values(module: &Module) -> Map<String, Id> {
    let code = function(module).into_iter().flat_map(|it| &it.body);
    let stores = code.filter_map(|&inst| match module.view(inst) {
        View::Store { pointer, value } => Some((module.name(pointer)?.into_owned(), value)),
        _ => None,
    });
    stores.collect()
}

pub(super) fn remove_probes(module: &mut Module) {
    if let Some(id) = function(module).map(|it| it.def.id) {
        module.remove_function(id);
    }
}

pub(super) fn constants(module: &Module, probes: &[Probe], shader: &Preprocessed) -> Vec<Constant> {
    let (values, mut describer) = (values(module), Describer::default());
    let constants = probes
        .iter()
        .enumerate()
        .filter(|it| it.1.constant.is_some());
    let constants = constants.filter_map(|(index, Probe { name, .. })| {
        let kind = describer
            .constant(module, *values.get(&format!("{PROBE}{index}"))?)
            .ok()?;
        kind.to_constant(&name.text, &shader.location(name.place).file)
    });
    constants.collect()
}

/// `module` must have its exports marked already. `of_layout` names what depends on the file's own layout.
pub(super) fn describe(
    module: &Module,
    probes: &[Probe],
    facts: SourceFacts,
    of_layout: &Set<String>,
) -> Interface {
    let (values, mut describer) = (values(module), Describer::new(facts));
    for (index, probe) in probes.iter().enumerate() {
        let kind = match (values.get(&format!("{PROBE}{index}")), &probe.constant) {
            _ if of_layout.contains(&*probe.name.text) => {
                Err("it depends on its own file's `gl_WorkGroupSize` or layout, and not on the importer's".into())
            }
            (Some(&value), Some(_)) => describer.constant(module, value),
            (Some(&value), None) => describer.structure(module, module.type_of(value)),
            (None, _) => Err("no local variable can have its type".into()),
        };
        describer.add(&probe.name.text, true, kind);
    }
    let is_own = |id| {
        module
            .notes
            .get(&id)
            .is_none_or(|note| note.role == Role::Included)
    };
    describer.globals(module, is_own);
    describer.exports(module, |_| true);

    describer.finish()
}

pub(super) fn facts(
    shader: &Preprocessed,
    imports: &Imports,
    references: Map<String, StatedReference>,
) -> SourceFacts {
    let mut facts = SourceFacts {
        references,
        ..SourceFacts::default()
    };
    imports.add_facts(&mut facts);

    // `owner` is the function, struct or block that a token lies in.
    let (mut depth, mut owner, mut ty) = (0_usize, "", "");
    for pair in shader.tokens.windows(2) {
        let (token, name, next) = (&pair[0], &*pair[0].text, &pair[1]);
        match token.first_byte() {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => (depth, ty) = (depth.saturating_sub(1), ""),
            b';' => ty = "",
            _ if !token.is_name() => {}
            _ if depth == 0 && (next.is("(") || next.is("{")) => owner = name,
            _ if next.is_name() => ty = name,
            _ if ty == "samplerShadow" => {
                let function = if depth == 0 { "" } else { owner };
                facts.comparisons.insert((function.into(), name.into()));
            }
            _ if ty == "bool" || ty.starts_with("bvec") => {
                facts.booleans.insert((owner.into(), name.into()));
            }
            _ => {}
        }
    }
    facts
}
