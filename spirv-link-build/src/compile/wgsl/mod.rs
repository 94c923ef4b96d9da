//! Compiles a WGSL file on its own, with naga.
//!
//! What WGSL or naga's SPIR-V writer lacks (prototypes, defines, specialization constants) is done
//! by editing the text before naga reads it, and the module after naga has written it.

mod defines;
mod edits;
mod functions;
mod naga;
mod overrides;
mod pointers;
mod scan;
mod specialize;

use edits::Edits;
use overrides::Specializations;
use scan::Item;

use super::{CompileState, Request, debug, fault, on_large_stack, symbols, with_line_feeds};
use crate::base::{Diagnostic, Location, Result, TextFile, catch_panic, decode};

/// The entry point that a library is given if it has initialisers to run.
const STAND_IN: &str = "spirv_link_main";

/// The function that the entry points of any other file call to run them.
const INITIALISER: &str = "spirv_link_initialise";

/// A file and its declarations.
struct WgslFile<'a> {
    request: &'a Request<'a>,
    file: &'a TextFile,
    items: Vec<Item<'a>>,
}

impl WgslFile<'_> {
    fn location(&self, offset: usize) -> Location {
        self.file.locate(offset)
    }

    fn functions(&self) -> impl Iterator<Item = &Item<'_>> {
        self.items.iter().filter(|item| item.keyword == "fn")
    }
}

pub(super) fn compile(state: &mut CompileState) -> Result<Vec<u32>> {
    let request = state.request;
    let (words, warnings) = on_large_stack("naga", || {
        let compiled = catch_panic(|| with_source(request, compile_source));
        compiled.unwrap_or_else(|| Err(fault("naga crashed on this file").into()))
    })?;
    state.warnings = warnings;
    Ok(words)
}

fn with_source<T>(request: &Request, work: impl FnOnce(&WgslFile) -> T) -> T {
    let file = &TextFile::new(request.name, with_line_feeds(&decode(request.source)));
    let tokens = scan::tokenize(&file.text);
    work(&WgslFile {
        request,
        file,
        items: scan::items(&tokens),
    })
}

pub(super) fn declarations(file: &TextFile) -> Vec<(String, Location)> {
    let declared = |Item { name, .. }: &Item| (name.text.into(), file.locate(name.start));
    let tokens = scan::tokenize(&file.text);
    scan::items(&tokens).iter().map(declared).collect()
}

/// Makes the text for naga, and drops it.
#[cfg(fuzzing)]
pub(super) fn prepare(request: &Request) {
    with_source(request, |source| {
        let mut edits = Edits::default();
        if functions::stub_prototypes(source, &mut edits).is_ok() {
            let edited = edits.apply(&source.file.text);
            source.location(edited.origin(edited.text.len() / 2));
        }
    });
}

fn compile_source(source: &WgslFile) -> Result<(Vec<u32>, Vec<Diagnostic>)> {
    let request = source.request;
    let mut edits = Edits::default();
    let functions = functions::stub_prototypes(source, &mut edits)?;
    defines::apply(source, &mut edits)?;
    let parsed = naga::parse(source, &edits).map_err(|error| defines::blame(source, error))?;
    functions::check_repeats(source, &functions, &parsed.module)?;

    let (mut module, pending) = if parsed.module.overrides.is_empty() {
        (naga::write(source, &parsed)?, Specializations::default())
    } else {
        let attempt = |fix_lengths| -> Result<_> {
            let mut edits = edits.clone();
            let pending = overrides::lower(source, &parsed.module, fix_lengths, &mut edits)?;
            Ok((naga::write(source, &naga::parse(source, &edits)?)?, pending))
        };
        // An override can stand where no variable can, as in the type of a `let`.
        attempt(false).or_else(|_| attempt(true))?
    };
    specialize::apply(&mut module, &pending)?;
    if request.debug_info {
        debug::describe_sources(
            &mut module,
            &[(request.name, Some(&source.file.text))],
            |_| None,
        );
    }

    let declared = functions::declared(source, &functions, &parsed.module, &module)?;
    symbols::mark(&mut module, declared, request)?;
    if let Some(entry) = module
        .entry_points
        .iter()
        .find(|entry| entry.name == STAND_IN)
    {
        module.make_library(entry.function);
    } else if module.has_capability(spirv::Capability::Linkage)
        && let Some(&[function]) = symbols::functions_by_name(&module)
            .get(INITIALISER)
            .map(Vec::as_slice)
    {
        module.mark_initialiser(function, 0);
    }
    Ok((symbols::finish(module, request)?, pending.warnings))
}
