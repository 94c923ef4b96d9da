//! Makes a library of a file without an entry point, though compilers drop unreachable code.
//!
//! Each function, constant and struct gets a small wrapper function, which an added entry point calls.
//! The wrappers of functions are then exported, and the others are read and removed.

use spirv::Decoration;

use super::outline::{Function, Item, Kind, Outline, Variable, spell};
use super::tools::Tool;
use crate::analysis::FunctionIndex;
use crate::base::{Location, Map, Result, Set, Stage};
use crate::compile::compiled::{callee, functions_by_name, variable_named};
use crate::compile::interface::Interface;
use crate::compile::interface::describe::Describer;
use crate::compile::preprocess::lines::Token;
use crate::compile::preprocess::tag::Tag;
use crate::compile::request::Request;
use crate::compile::symbols::{self, Declared};
use crate::compile::text::fault;
use crate::module::{Direction, Id, Module, SourceSymbol, View};

pub(super) const MAIN: &str = "spirv_link_main";

/// A wrapper's name is this prefix and its item's index.
const WRAPPER: &str = "spirv_link_item";
const PARAMETER: &str = "spirv_link_";
const CALLS: &str = "spirv_link_calls";

/// Each wrapper sets this variable, so that slangc cannot drop the call of it.
const EFFECT: &str = "spirv_link_effect";

/// The stage is compute if the library needs a workgroup. A fragment shader can use all the rest.
pub(super) fn stage(tokens: &[Token]) -> Stage {
    let needs_group = |it: &Token| it.is("groupshared") || it.text.contains("MemoryBarrier");
    if tokens.iter().any(needs_group) {
        Stage::Compute
    } else {
        Stage::Fragment
    }
}

fn declaration(Variable { ty, lengths, .. }: &Variable, at: usize) -> String {
    format!("{} {PARAMETER}{at}{}", spell(ty), spell(lengths))
}

fn arguments(count: usize) -> String {
    Vec::from_iter((0..count).map(|at| format!("{PARAMETER}{at}"))).join(", ")
}

/// The result's type, each parameter with its direction, and the body.
type Wrapper = (String, Vec<(Direction, String)>, String);

fn wrapper(item: &Item) -> Option<Wrapper> {
    let name = &item.name.text;
    let (parameter, body) = match &item.kind {
        Kind::Function(Function { result, parameters }) => {
            let result = spell(result);
            let prefix = if result == "void" { "" } else { "return " };
            let call = format!("{prefix}{name}({});", arguments(parameters.len()));
            let declared = parameters.iter().enumerate();
            let declared = declared.map(|(at, it)| (it.0, declaration(&it.1, at)));
            return Some((result, declared.collect(), call));
        }
        Kind::Constant(constant) => (
            (Direction::Out, declaration(constant, 0)),
            format!("{PARAMETER}0 = {name};"),
        ),
        Kind::Struct => (
            (Direction::InOut, format!("{name} {PARAMETER}0")),
            String::new(),
        ),
        Kind::Unavailable(_) => return None,
    };
    Some(("void".into(), vec![parameter], body))
}

/// The wrappers and the entry point, which go after the file's own text.
pub(super) fn text(outline: &Outline, tool: Tool, stage: Stage) -> String {
    let (attribute, effect) = match tool {
        Tool::Slangc => ("[noinline]", format!("{EFFECT} = 1;")),
        Tool::Dxc => ("export", String::new()),
        Tool::Glslang => ("", String::new()),
    };
    let (mut text, mut calls) = (String::new(), String::new());
    for (at, item) in outline.items.iter().enumerate() {
        let Some((result, parameters, body)) = wrapper(item) else {
            continue;
        };
        let listed = parameters
            .iter()
            .map(|(direction, declared)| match direction {
                Direction::In => declared.clone(),
                Direction::Out => format!("out {declared}"),
                _ => format!("inout {declared}"),
            });
        let tag = Tag::Probe(at).directive(1);
        let listed = Vec::from_iter(listed).join(", ");
        text +=
            &format!("{tag}{attribute} {result} {WRAPPER}{at}({listed}) {{ {effect} {body} }}\n");
        let locals = String::from_iter(parameters.iter().map(|it| format!("{}; ", it.1)));
        let arguments = arguments(parameters.len());
        calls += &format!("{tag}{{ {locals}{WRAPPER}{at}({arguments}); }}\n");
    }
    let tag = Tag::Main.directive(1);
    let stage = match (stage, tool) {
        (Stage::Compute, Tool::Glslang) => "[numthreads(1, 1, 1)]",
        (Stage::Compute, _) => "[shader(\"compute\")] [numthreads(1, 1, 1)]",
        (_, Tool::Glslang) => "",
        _ => "[shader(\"pixel\")]",
    };
    match tool {
        Tool::Slangc => format!(
            "{tag}static int {EFFECT};\n{text}{tag}{attribute} void {CALLS}() {{ {effect}\n{calls}{tag}}}\n\
             {stage} void {MAIN}() {{ {CALLS}(); }}\n"
        ),
        _ => format!("{text}{tag}{stage} void {MAIN}() {{}}\n"),
    }
}

/// Removes the calls that kept the wrappers alive, and returns the functions by name.
fn remove_calls(module: &mut Module) -> Map<String, Vec<Id>> {
    let functions = functions_by_name(module);
    let effect = variable_named(module, EFFECT);
    let calls = functions.get(CALLS).map(|it| it[0]);
    let mut all = std::mem::take(&mut module.functions);
    for function in &mut all {
        function.body.retain(|&inst| match module.view(inst) {
            View::Store { pointer, .. } => Some(pointer) != effect,
            View::FunctionCall { callee, .. } => Some(callee) != calls,
            _ => true,
        });
    }
    all.retain(|function| Some(function.def.id) != calls);
    module.functions = all;
    module.retain_definitions(|id| Some(id) != effect);
    functions
}

/// Exports the functions of `module`, and returns its interface without the `ambiguous` globals.
pub(super) fn finish(
    module: &mut Module,
    outline: &Outline,
    ambiguous: &[Id],
    request: &Request,
    locate: &dyn Fn(&Token) -> Location,
) -> Result<Interface> {
    let functions = remove_calls(module);
    let wrapper_of = |at: usize| Some(*functions.get(&format!("{WRAPPER}{at}"))?.first()?);
    // If a file marks anything `public`, only its own package sees the rest.
    let has_public = outline.items.iter().any(|it| it.is_public);
    let (mut describer, mut declared, mut probes) = (Describer::default(), Vec::new(), Set::new());
    let (positions, mut hidden) = (FunctionIndex::new(module), Set::new());
    let globals = Set::from_iter(module.globals.iter().map(|it| it.id));
    for (at, item) in outline.items.iter().enumerate() {
        let (name, is_public) = (&*item.name.text, item.is_public || !has_public);
        let wrapper = wrapper_of(at).and_then(|id| Some(&module.functions[positions.get(id)?]));
        let parameters = Vec::from_iter(
            wrapper
                .iter()
                .flat_map(|it| it.parameters())
                .map(|it| it.id),
        );
        let kind = match (&item.kind, wrapper, &parameters[..]) {
            (Kind::Function(own), Some(wrapper), _) if own.parameters.len() == parameters.len() => {
                let function = wrapper.def.id;
                let directions = Some(own.parameters.iter().map(|it| it.0).collect());
                let symbol = SourceSymbol { name: name.into(), location: locate(item.name), directions };
                declared.push(Declared { function, symbol, is_stub: false });
                hidden.extend((!is_public).then_some(name));
                for (&id, (_, parameter)) in parameters.iter().zip(&own.parameters) {
                    module.rename(id, &parameter.name.text);
                }
                module.rename(function, name);
                continue;
            }
            (Kind::Constant(_), Some(wrapper), _) => {
                let mut stored = wrapper.body.iter().filter_map(|&inst| match module.view(inst) {
                    View::Store { value, .. } => Some(value),
                    _ => None,
                });
                match (stored.next(), stored.next()) {
                    (Some(value), None) if globals.contains(&value) => describer.constant(module, value),
                    _ => Err("its compiler does not work out its value".into()),
                }
            }
            (Kind::Struct, _, &[parameter]) => { let ty = module.type_of(parameter); describer.structure(module, module.pointer(ty).map_or(ty, |it| it.1)) }
            (Kind::Unavailable(reason), ..) => Err((*reason).into()),
            _ => Err("its compiler cannot pass a buffer or a writable texture to a function that is compiled apart".into()),
        };
        describer.add(name, is_public, kind);
        probes.extend(wrapper_of(at));
    }
    module.functions.retain(|it| !probes.contains(&it.def.id));
    for one in &declared {
        module.remove_decoration(one.function, Decoration::LinkageAttributes);
    }
    // The function itself is imported, and not its wrapper, since the file's own code calls it.
    let is_imported = |it: &&mut Declared| request.options.import.contains(&it.symbol.name);
    for one in declared.iter_mut().filter(is_imported) {
        let wrapper = module.functions.iter().find(|it| it.def.id == one.function);
        let called = wrapper.and_then(|it| it.body.iter().find_map(|&inst| callee(module, inst)));
        let SourceSymbol { name, location, .. } = &one.symbol;
        one.function = called.ok_or_else(|| {
            let inlined = fault(format!(
                "`import` lists `{name}`, which its compiler has inlined"
            ));
            inlined.at(location.clone()).help("give it `[noinline]`")
        })?;
    }
    symbols::mark(module, declared, request)?;
    let ambiguous = Set::from_iter(ambiguous);
    describer.globals(module, |id| !ambiguous.contains(&&id));
    describer.exports(module, |name| !hidden.contains(&name));
    if let Some(main) = module.entry_points.first() {
        module.make_library(main.function);
    }
    Ok(describer.finish())
}
