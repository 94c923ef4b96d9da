//! Compiles a file so that its items survive, though compilers drop unreachable code.
//!
//! Each function, constant and struct gets a small wrapper function, which an added entry point calls.

use spirv::Op;

use super::declarations::{Declaration, Kind, TypeName};
use super::entry_points::EntryPoint;
use super::run::{Compiled, Refusal, Source};
use super::tools::{Job, Purpose, Tool};
use crate::base::{Map, Result, Set, Stage};
use crate::compile::compiled::{functions_by_name, remove_variables, variable_named};
use crate::compile::frontend::CompileState;
use crate::compile::preprocess::lines::{Position, Token};
use crate::compile::preprocess::tag::Tag;
use crate::compile::text::fault;
use crate::module::{Direction, Function, Id, Inst, Module, View};

const MAIN: &str = "spirv_link_main";

/// A wrapper's name is this prefix and its item's index.
const WRAPPER: &str = "spirv_link_item";
const PARAMETER: &str = "spirv_link_";
const CALLS: &str = "spirv_link_calls";

/// Each wrapper adds to this variable, so that Slang can neither drop the wrapper nor inline it.
const EFFECT: &str = "spirv_link_effect";

/// Slang starts the name of each variable that it makes for a debugger with this.
const DEBUG_COPY: &str = "_dbgvar_";

/// The most times that a compiler may refuse some of a library's items.
const MOST_REFUSALS: usize = 64;

fn arguments(count: usize) -> String {
    Vec::from_iter((0..count).map(|at| format!("{PARAMETER}{at}"))).join(", ")
}

/// The result's type, each parameter, and the body.
type Wrapper<'a> = (&'a str, Vec<(Direction, TypeName)>, String);

fn wrapper(item: &Declaration) -> Option<Wrapper<'_>> {
    let path = format!("{}{}", item.scope, item.name);
    let read = |ty| ((Direction::Out, ty), format!("{PARAMETER}0 = {path};"));
    let (parameter, body) = match &item.kind {
        Kind::Function { result, parameters } => {
            let prefix = if result == "void" { "" } else { "return " };
            let call = format!("{prefix}{path}({});", arguments(parameters.len()));
            let declared = parameters.iter().map(|it| (it.direction, it.ty.clone()));
            return Some((result, declared.collect(), call));
        }
        Kind::Constant(ty) => read(ty.clone()),
        Kind::EnumValue => read(TypeName::new(item.scope.trim_end_matches(':').into())),
        Kind::Struct => ((Direction::InOut, TypeName::new(path)), String::new()),
        Kind::Variable(_) | Kind::Generic | Kind::Unavailable(_) => return None,
    };
    Some(("void", vec![parameter], body))
}

/// The texts that go before and after the file's own. As Slang is told to ignore what a stage allows,
/// a fragment shader can call every function.
fn texts(items: &[Declaration], tool: Tool) -> [String; 2] {
    let (attribute, effect) = match tool {
        Tool::Slangc => ("[noinline]", format!("{EFFECT} += 1;")),
        Tool::Dxc => ("export", String::new()),
    };
    let (mut text, mut calls) = (String::new(), String::new());
    for (at, item) in items.iter().enumerate() {
        let Some((result, parameters, body)) = wrapper(item) else {
            continue;
        };
        let (mut listed, mut locals) = (Vec::new(), String::new());
        for (number, (direction, TypeName { head, lengths })) in parameters.iter().enumerate() {
            let declared = format!("{head} {PARAMETER}{number}{lengths}");
            locals += &format!("{declared}; ");
            listed.push(match direction {
                Direction::In => declared,
                Direction::Out => format!("out {declared}"),
                _ => format!("inout {declared}"),
            });
        }
        let (tag, listed) = (Tag::Probe(at).directive(1), listed.join(", "));
        text +=
            &format!("{tag}{attribute} {result} {WRAPPER}{at}({listed}) {{ {effect} {body} }}\n");
        calls += &format!(
            "{tag}{{ {locals}{WRAPPER}{at}({}); }}\n",
            arguments(parameters.len())
        );
    }
    let tag = Tag::Main.directive(1);
    match tool {
        Tool::Slangc => [
            format!("{tag}static int {EFFECT};\n"),
            format!(
                "{text}{tag}{attribute} void {CALLS}() {{ {effect}\n{calls}{tag}}}\nvoid {MAIN}() {{ {CALLS}(); }}\n"
            ),
        ],
        // DXC aborts at an entry point that follows an `export` function.
        Tool::Dxc => [
            format!("{tag}[shader(\"pixel\")] void {MAIN}() {{}}\n"),
            text,
        ],
    }
}

pub(super) fn run(
    source: &Source,
    state: &mut CompileState,
    items: &[Declaration],
    purpose: Purpose,
) -> Result<Compiled, Refusal> {
    let (name, [before, after]) = (
        &Token::new(MAIN, Position::default()),
        texts(items, source.tool()),
    );
    let entries = &[EntryPoint {
        name,
        stage: Some(Stage::Fragment),
        has_attribute: false,
    }];
    source.run(
        state,
        Job {
            entries,
            added: Some([&before, &after]),
            keeps_functions: true,
            purpose,
        },
    )
}

/// Compiles as many of `items` as the compiler takes. The others become unavailable.
pub(super) fn compile(
    source: &Source,
    state: &mut CompileState,
    items: &mut [Declaration],
) -> Result<Compiled> {
    for _ in 0..MOST_REFUSALS {
        let refusal = match run(source, state, items, Purpose::Code) {
            Ok(compiled) => return Ok(compiled),
            Err(refusal) => refusal,
        };
        let refused = match refusal.wrappers.is_empty() {
            true => first_refused(source, state, items, refusal)?,
            false => refusal.wrappers,
        };
        for (at, message) in refused {
            if let Some(item) = items.get_mut(at) {
                item.kind = Kind::Unavailable(format!(
                    "its compiler cannot compile it apart from its callers: {message}"
                ));
            }
        }
    }
    let message = format!(
        "{} refuses over {MOST_REFUSALS} of this library's items",
        source.tool().name()
    );
    Err(fault(message)
        .help("move what other languages import to a file of its own")
        .into())
}

/// Finds the first item that causes an error outside its wrapper. Fails if the file itself has the error.
fn first_refused(
    source: &Source,
    state: &mut CompileState,
    items: &[Declaration],
    mut refusal: Refusal,
) -> Result<Map<usize, String>> {
    run(source, state, &[], Purpose::Code).map_err(|it| it.error)?;
    // The first `good` items compile, and the first `bad` do not.
    let (mut good, mut bad) = (0, items.len());
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        match run(source, state, &items[..middle], Purpose::Code) {
            Ok(_) => good = middle,
            Err(found) => (bad, refusal) = (middle, found),
        }
    }
    Ok(Map::from([(
        good,
        refusal.error.diagnostics.swap_remove(0).message,
    )]))
}

/// Removes the code that kept the wrappers alive. Returns the wrapper of each item that has one.
pub(super) fn detach(module: &mut Module) -> Map<usize, Id> {
    let functions = functions_by_name(module);
    let effect = Vec::from_iter(variable_named(module, EFFECT));
    let mut removed = Set::from_iter(
        functions
            .get(CALLS)
            .into_iter()
            .flatten()
            .chain(&effect)
            .copied(),
    );
    let (mut all, debug_sets) = (std::mem::take(&mut module.functions), module.debug_sets());
    all.retain(|function| !removed.contains(&function.def.id));
    for function in &mut all {
        // A wrapper has no source that a debugger could show.
        let is_described = !debug_sets.is_empty() && is_wrapper(module, function.def.id);
        let is_for_debugger = |inst: Inst| {
            module.debug_number(inst, &debug_sets).is_some()
                || module
                    .name(inst.id)
                    .is_some_and(|it| it.starts_with(DEBUG_COPY))
        };
        function.body.retain(|&inst| {
            let goes = is_described && is_for_debugger(inst)
                || module.used_ids(inst).any(|id| removed.contains(&id));
            removed.extend((goes && inst.id != Id::NONE).then_some(inst.id));
            !goes
        });
    }
    module.functions = all;
    remove_variables(module, &effect);
    let numbered = functions
        .iter()
        .filter_map(|(name, ids)| Some((name.strip_prefix(WRAPPER)?.parse().ok()?, ids[0])));
    numbered.collect()
}

/// The function `name`, if `wrapper` only passes its own parameters to that.
pub(super) fn forwarded_to(module: &Module, wrapper: &Function, name: &str) -> Option<Id> {
    use Op::{FunctionEnd, FunctionParameter, Label, Line, NoLine, Return, ReturnValue};
    let acts = |it: &&Inst| {
        !matches!(
            it.op,
            FunctionParameter | Label | Line | NoLine | Return | ReturnValue | FunctionEnd
        )
    };
    let [&only] = Vec::from_iter(wrapper.body.iter().filter(acts))[..] else {
        return None;
    };
    let View::FunctionCall { callee, arguments } = module.view(only) else {
        return None;
    };
    let is_same = arguments.eq(wrapper.parameters().map(|it| it.id))
        && module.signature(callee) == module.signature(wrapper.def.id);
    (is_same && module.display_name(callee) == name).then_some(callee)
}

pub(super) fn is_wrapper(module: &Module, function: Id) -> bool {
    module.display_name(function).starts_with(WRAPPER)
}
