//! Compiles a WGSL file on its own, with naga.
//!
//! What WGSL or naga's SPIR-V writer lacks (prototypes, defines, specialization constants) is done
//! by editing the text before naga reads it, and the module after naga has written it.

mod defines;
mod edits;
mod naga;
mod overrides;
mod scan;
mod specialize;

use std::collections::HashSet;

use super::symbols::{self, Declared};
use super::{Request, Session, debug, decode, fault, on_large_stack};
use crate::error::{Diagnostic, Location, Result};
use crate::module::{Direction, Module, Symbol};
use edits::Edits;
use overrides::Plan;
use scan::{Item, spell};

/// The entry point that a library is given if it has initialisers to run.
const STAND_IN: &str = "spirv_link_main";

/// A file and its declarations.
struct Source<'a> {
    request: &'a Request<'a>,
    text: &'a str,
    items: Vec<Item<'a>>,
}

impl Source<'_> {
    fn location(&self, offset: usize) -> Location {
        Location::of_offset(self.request.name, self.text.as_bytes(), offset)
    }

    fn functions(&self) -> impl Iterator<Item = &Item<'_>> {
        self.items.iter().filter(|item| item.keyword == "fn")
    }
}

pub(super) fn compile(session: &mut Session) -> Result<Vec<u32>> {
    let request = session.request;
    let (words, warnings) = on_large_stack("naga", || {
        let text = decode(request.source);
        let tokens = scan::tokenize(&text);
        compile_source(&Source {
            request,
            text: &text,
            items: scan::items(&tokens),
        })
    })?;
    session.warnings = warnings;
    Ok(words)
}

/// Makes the text for naga, and drops it.
#[cfg(fuzzing)]
pub(super) fn prepare(request: &Request) {
    let text = decode(request.source);
    let tokens = scan::tokenize(&text);
    let source = Source {
        request,
        text: &text,
        items: scan::items(&tokens),
    };
    let mut edits = Edits::default();
    if stub_prototypes(&source, &mut edits).is_ok() {
        let edited = edits.apply(&text);
        source.location(edited.origin(edited.text.len() / 2));
    }
}

fn compile_source(source: &Source) -> Result<(Vec<u32>, Vec<Diagnostic>)> {
    let request = source.request;
    let mut edits = Edits::default();
    let functions = stub_prototypes(source, &mut edits)?;
    defines::apply(source, &mut edits)?;
    let parsed = naga::parse(source, &edits)?;

    let (mut module, plan) = if parsed.module.overrides.is_empty() {
        (naga::write(source, &parsed)?, Plan::default())
    } else {
        let attempt = |fix_all| -> Result<_> {
            let mut edits = edits.clone();
            let plan = overrides::plan(source, &parsed.module, fix_all, &mut edits)?;
            Ok((naga::write(source, &naga::parse(source, &edits)?)?, plan))
        };
        // An override can stand where no variable can, as in the type of a `let`.
        attempt(false).or_else(|_| attempt(true))?
    };
    specialize::apply(&mut module, &plan)?;
    if request.debug_info {
        debug::describe_sources(&mut module, &[(request.name, Some(source.text))], |_| None);
    }

    let declared = declared(source, &functions, &parsed.module, &module)?;
    symbols::mark(&mut module, declared, request)?;
    if let Some(entry) = module
        .entry_points
        .iter()
        .find(|entry| entry.name == STAND_IN)
    {
        module.make_library(entry.function);
    }
    Ok((symbols::finish(module, request)?, plan.warnings))
}

/// Gives each import a body, and removes prototypes that say nothing new.
///
/// Returns the functions that are left, apart from entry points.
fn stub_prototypes<'a>(source: &'a Source, edits: &mut Edits) -> Result<Vec<&'a Item<'a>>> {
    let (prototypes, mut functions): (Vec<_>, Vec<_>) =
        source.functions().partition(|item| item.is_prototype());
    let mut names: HashSet<&str> = functions.iter().map(|item| item.name.text).collect();
    for item in prototypes {
        if item.is_entry_point() {
            let message = format!("the entry point `{}` has no body", item.name.text);
            return Err(fault(message).at(source.location(item.name.start)).into());
        }
        if !names.insert(item.name.text) {
            edits.replace(item.range(), "");
            continue;
        }
        let body = match item.ty {
            [] => "{}".to_owned(),
            ty => format!(
                "{{ var spirv_link_result: {}; return spirv_link_result; }}",
                spell(ty, |_| None)
            ),
        };
        edits.replace(item.stop.range(), body);
        functions.push(item);
    }
    functions.retain(|item| !item.is_entry_point());
    Ok(functions)
}

fn declared(
    source: &Source,
    items: &[&Item],
    parsed: &::naga::Module,
    module: &Module,
) -> Result<Vec<Declared>> {
    let mut written = symbols::functions_by_name(module);
    let mut directions = std::collections::HashMap::new();
    for (_, function) in parsed.functions.iter() {
        let each = function.arguments.iter().map(|argument| {
            match parsed.types[argument.ty].inner.pointer_space() {
                Some(_) => Direction::Pointer,
                None => Direction::In,
            }
        });
        directions.insert(function.name.as_deref().unwrap_or_default(), each.collect());
    }
    let starts: Vec<usize> = source
        .text
        .match_indices('\n')
        .map(|(at, _)| at + 1)
        .collect();
    let each = items.iter().map(|item| {
        let (name, offset) = (item.name.text, item.name.start);
        // Counting from the file's start for each function would take quadratic time.
        let line = starts.partition_point(|&start| start <= offset);
        let start = line.checked_sub(1).map_or(0, |before| starts[before]);
        let column = source.text[start..offset].chars().count();
        let location = Location::new(source.request.name, line as u32 + 1, column as u32 + 1);
        let Some(function) = written.get_mut(name).and_then(Vec::pop) else {
            return Err(fault(format!("naga's output has no function `{name}`"))
                .at(location)
                .into());
        };
        let symbol = Symbol {
            name: name.into(),
            location,
            directions: directions.remove(name),
        };
        Ok(Declared {
            function,
            symbol,
            is_stub: item.is_prototype(),
        })
    });
    each.collect()
}
