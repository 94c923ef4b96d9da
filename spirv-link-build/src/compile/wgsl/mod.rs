//! Compiles a WGSL or WESL file, with the WGSL modules that it imports, by naga.
//!
//! What WGSL or naga's SPIR-V writer lacks (prototypes, defines, specialization constants) is done
//! by editing the text before naga reads it, and the module after naga has written it.

mod aliases;
mod composed;
mod defines;
mod describe;
mod edits;
mod functions;
mod listing;
mod naga;
mod origins;
mod overrides;
mod pointers;
mod scan;
mod source_info;
mod specialize;
mod uses;
mod wesl;

use std::sync::Arc;

use composed::Composed;
use edits::Edits;
use overrides::Specializations;
use scan::Item;
use wesl::ParsedModules;

use super::frontend::{CompileState, Compiler, Declarations, FileRole, Frontend, ImportStyle};
use super::{Output, Request, Stop, fault, symbols, with_line_feeds};
use crate::base::{
    Diagnostic, Error, Location, Result, Stored, Target, TextFile, catch_panic, decode,
    on_large_stack,
};
use crate::host::cache::{Digest, naga_identity};
use crate::host::observations::Observations;
use crate::module::Module;

pub(super) struct Wgsl;

impl Frontend for Wgsl {
    fn find_compiler(&self, _: &Observations) -> Result<Box<dyn Compiler>> {
        Ok(Box::<Naga>::default())
    }

    fn import_style(&self) -> ImportStyle {
        ImportStyle::Composed
    }

    fn role(&self, name: &str, source: &[u8]) -> FileRole {
        match is_module(name, &decode(source)) {
            true => FileRole::Module,
            false => FileRole::Standalone,
        }
    }

    fn defined_functions(&self, source: &[u8]) -> Vec<String> {
        defined_functions(&decode(source))
    }

    fn declarations(&self, file: &TextFile) -> Declarations {
        Declarations::default().with(declarations(file))
    }
}

#[derive(Default)]
struct Naga {
    parsed: ParsedModules,
}

impl Compiler for Naga {
    fn release(&self) -> Digest {
        naga_identity()
    }

    fn compile(&self, state: &mut CompileState) -> Result<Output, Stop> {
        compile(state, &self.parsed)
    }
}

/// The entry point that a library is given if it has initialisers to run.
const STAND_IN: &str = "spirv_link_main";

/// The function that the entry points of any other file call to run them.
const INITIALISER: &str = "spirv_link_initialise";

/// A composed file and its declarations.
struct WgslFile<'a> {
    request: &'a Request<'a>,
    composed: &'a Composed,
    items: Vec<Item<'a>>,
}

impl WgslFile<'_> {
    fn text(&self) -> &str {
        self.composed.text()
    }

    fn location(&self, offset: usize) -> Location {
        self.composed.locate(offset)
    }

    fn functions(&self) -> impl Iterator<Item = &Item<'_>> {
        self.items.iter().filter(|item| item.keyword == "fn")
    }
}

fn compile(state: &mut CompileState, parsed: &ParsedModules) -> Result<Output, Stop> {
    let request = state.request;
    let file = Arc::new(TextFile::new(
        request.name,
        with_line_feeds(&decode(request.source)),
    ));
    let (mut tokens, composed) = (scan::tokenize(&file.text), &mut None);
    let composed = match wesl::is_wesl(&tokens) {
        true => composed.insert(wesl::compose(
            state,
            parsed,
            file.clone(),
            std::mem::take(&mut tokens),
        )?),
        false => composed.insert(Composed::plain(file.clone(), request.defines)),
    };
    if !composed.is_plain() {
        tokens = scan::tokenize(composed.text());
        state.composed = Some(composed.text().into());
    }
    let source = &WgslFile {
        request,
        composed,
        items: scan::items(&tokens),
    };
    let compiled = on_large_stack("naga", || {
        catch_panic(|| compile_source(source))
            .unwrap_or_else(|| Err(fault("naga crashed on this file").into()))
    });
    let (output, mut warnings) = compiled.map_err(|mut error| {
        error
            .diagnostics
            .iter_mut()
            .for_each(|it| composed.add_chain(it));
        error
    })?;
    state.warnings.append(&mut warnings);
    Ok(output)
}

fn declarations(file: &TextFile) -> Vec<(String, Location)> {
    let declared = |Item { name, .. }: &Item| (name.text.into(), file.locate(name.start));
    let mut tokens = scan::tokenize(&file.text);
    tokens.retain(|it| it.text != "public");
    scan::items(&tokens).iter().map(declared).collect()
}

/// Whether a file is a library that may compile only with its importers' features.
fn is_module(name: &str, text: &str) -> bool {
    let is_wesl_file = wesl::is_wesl_file(name);
    if !is_wesl_file && !["import", "::", "@if"].iter().any(|it| text.contains(it)) {
        return false;
    }
    let tokens = scan::tokenize(text);
    let reexports = || {
        tokens
            .windows(2)
            .any(|pair| pair[0].text == "public" && pair[1].text == "import")
    };
    !scan::has_entry_points(&tokens) && !reexports() && (is_wesl_file || wesl::is_wesl(&tokens))
}

/// The functions that have a body, under any features.
fn defined_functions(text: &str) -> Vec<String> {
    let (mut name, mut before, mut found) = (None, "", Vec::new());
    for token in scan::tokenize(text) {
        match (std::mem::replace(&mut before, token.text), token.text) {
            ("fn", text) => name = Some(text),
            (_, "{") => found.extend(name.take().map(String::from)),
            (_, ";") => name = None,
            _ => {}
        }
    }
    found
}

/// Makes the text for naga, and drops it.
#[cfg(fuzzing)]
pub(super) fn prepare(request: &Request) {
    let file = Arc::new(TextFile::new(
        request.name,
        with_line_feeds(&decode(request.source)),
    ));
    let (tokens, composed) = (
        scan::tokenize(&file.text),
        &Composed::plain(file.clone(), &[]),
    );
    let source = &WgslFile {
        request,
        composed,
        items: scan::items(&tokens),
    };
    let mut edits = Edits::default();
    if functions::stub_prototypes(source, &mut edits).is_ok() {
        let edited = edits.apply(source.text());
        source.location(edited.origin(edited.text.len() / 2));
    }
    wesl::parse(file.clone(), tokens.clone());
}

fn compile_source(source: &WgslFile) -> Result<(Output, Vec<Diagnostic>)> {
    let request = source.request;
    let mut edits = Edits::default();
    let functions = functions::stub_prototypes(source, &mut edits)?;
    defines::apply(source, &mut edits)?;
    let parsed = naga::parse(source, &edits).map_err(|error| defines::blame(source, error))?;
    functions::check_repeats(source, &functions, &parsed.module)?;

    let is_linked_as_text = request.target == Target::Wgpu;
    let attempt = |writer| {
        catch_panic(|| write(source, &parsed, &edits, writer))
            .unwrap_or_else(|| Err(fault("naga crashed on this file").into()))
    };
    let external = parsed
        .module
        .special_types
        .external_texture_params
        .map(|_| fault("SPIR-V has no `texture_external`").into());
    let mut no_spirv = None;
    let (mut module, pending) = match external.map_or_else(|| attempt(naga::write), Err) {
        Err(mut error) if is_linked_as_text => {
            let (module, mut pending) = attempt(naga::write_outline).map_err(|_| error.clone())?;
            let cause = error.diagnostics.remove(0);
            no_spirv = Some(cause.message.clone());
            let place = cause
                .location
                .clone()
                .unwrap_or(Location::file(request.name));
            pending.errors.push(cause.at(place).note(
                "such a file can be linked only with other WGSL, into a shader, and with no pass",
            ));
            (module, pending)
        }
        written => written?,
    };
    let ids = is_linked_as_text.then(|| listing::ids(&module));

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
    let is_described = request.always_describes || module.entry_points.is_empty();
    let interface = is_described.then(|| describe::describe(source, &parsed.module, &module));
    origins::restore(source, &mut module);
    let mut output = symbols::finish_with_listing(module, interface, request, |numbers| {
        let listing = ids.and_then(|ids| {
            let number = |name: &str| ids.get(name).map_or(0, |id| numbers[id.index()]);
            listing::list(source, &parsed, &pending, no_spirv, number)
        });
        listing.map(|it| it.to_record()).unwrap_or_default()
    })?;
    output.source_info = source_info::source_info(source, &parsed.module).to_record_unless_empty();
    // Whether they apply to a file with a listing depends on what it is linked with.
    if output.listing.is_empty() {
        Error::check(pending.errors)?;
        return Ok((output, pending.warnings));
    }
    Ok((output, Vec::new()))
}

type Writer = fn(&WgslFile, &naga::Parsed) -> Result<Module>;

/// The SPIR-V of `parsed`, which was read after `edits`, with its overrides as specialization constants.
fn write(
    source: &WgslFile,
    parsed: &naga::Parsed,
    edits: &Edits,
    writer: Writer,
) -> Result<(Module, Specializations)> {
    let write = |parsed: &naga::Parsed| -> Result<_> {
        let mut module = writer(source, parsed)?;
        if source.request.debug_info {
            origins::describe_sources(source, &parsed.edited, &mut module);
        }
        Ok(module)
    };
    if parsed.module.overrides.is_empty() {
        return Ok((write(parsed)?, Specializations::default()));
    }
    let attempt = |choices| -> Result<_> {
        let mut edits = edits.clone();
        let pending = overrides::lower(source, &parsed.module, choices, &mut edits)?;
        Ok((write(&naga::parse(source, &edits)?)?, pending))
    };
    // An override can stand where no variable can, as in the type of a `let`. And a size that is
    // worked out from 1 may be 0.
    let (mut module, pending) = attempt((false, 1))
        .or_else(|_| attempt((true, 1)))
        .or_else(|_| attempt((true, 64)))?;
    specialize::apply(&mut module, &pending)?;
    Ok((module, pending))
}
