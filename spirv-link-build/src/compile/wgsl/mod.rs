//! Compiles a WGSL or WESL file, and the WGSL modules that it imports, with naga.
//!
//! Prototypes, defines and specialization constants, which naga lacks, are added by editing the text
//! before naga reads it, and the module after naga has written it.

mod aliases;
mod bisect;
mod blocks;
mod composed;
mod constants;
mod defines;
mod describe;
mod directives;
mod edits;
mod file;
mod functions;
mod lexer;
mod listing;
mod naga;
mod origins;
mod overrides;
mod pointers;
mod references;
mod scan;
mod size_constants;
mod sizes;
mod source_info;
mod specialize;
mod tokens;
mod uses;
mod versions;
mod wesl;

use std::path::{Path, PathBuf};

use composed::Composed;
use directives::{IncludeSearch, has_directives};
use edits::Edits;
use file::WgslFile;
use lexer::text_file;
use overrides::{DUMMY_MAIN, INITIALISER, Sizes};
use scan::{Item, is_wesl_file};
use tokens::Tokens;
pub(super) use versions::fit;
pub(crate) use wesl::callers::{callers, push_constants_as_buffer};
use wesl::loading::ParsedModules;
use wesl::syntax::is_wesl;

use super::compiled::functions_by_name;
use super::frontend::{CompileState, Compiler, Declarations, FileRole, Frontend, ImportStyle};
use super::headers::{Headers, SourceFile};
use super::request::{Define, Output, Stop};
use super::symbols;
use super::text::fault;
use crate::base::{
    Diagnostic, Error, ErrorKind, Location, Result, Stored, Target, TextFile, catch_panic, decode,
    on_large_stack,
};
use crate::host::{Digest, Observations, naga_identity};
use crate::module::Module;

pub(super) struct Wgsl;

impl Frontend for Wgsl {
    fn find_compiler(&self, _: Option<&str>, _: &Observations) -> Result<Box<dyn Compiler>> {
        Ok(Box::<Naga>::default())
    }

    fn import_style(&self) -> ImportStyle {
        ImportStyle::Composed
    }

    fn takes_text(&self) -> bool {
        true
    }

    fn role(&self, name: &str, source: &[u8]) -> FileRole {
        role_of(&text_file(name, source))
    }

    /// A file whose directives fail counts as a shader, so that its error is reported.
    fn has_entry_point(
        &self,
        file: SourceFile,
        defines: &[(String, Define)],
        headers: &mut Headers,
    ) -> bool {
        let folders = headers.folders();
        let expanded = directives::expand(&file, defines, IncludeSearch { headers, folders });
        expanded.map_or(true, |file| is_shader(&Tokens::of(&file)))
    }

    fn included_files(
        &self,
        (path, name, source): (&Path, &str, &[u8]),
        headers: &mut Headers,
    ) -> Vec<PathBuf> {
        if is_wesl_file(name) || !source.contains(&b'#') {
            return Vec::new();
        }
        let file = SourceFile {
            path: path.into(),
            name: name.into(),
            bytes: source.into(),
        };
        let folders = headers.folders();
        IncludeSearch { headers, folders }.included_by(&file)
    }

    fn marks_public(&self, source: &[u8]) -> bool {
        contains(&decode(source), "public") && {
            let file = text_file("", source);
            let is_mark = |pair: &[lexer::Token]| {
                pair[0].text == "public"
                    && (scan::starts_declaration(pair[1].text) || pair[1].text == "import")
            };
            lexer::tokenize(&file.text).windows(2).any(is_mark)
        }
    }

    fn defined_functions(&self, source: &[u8]) -> Vec<String> {
        let file = text_file("", source);
        let tokens = Tokens::of(&file);
        let defined = scan::items_in_all_blocks(&tokens)
            .filter(|it| it.keyword == "fn" && it.stop.text == "{");
        defined.map(|it| it.name.text.into()).collect()
    }

    fn reads_define(&self, text: &str, name: &str) -> bool {
        let file = text_file("", text.as_bytes());
        let tokens = Tokens::of(&file);
        let has = |word| tokens.list.iter().any(|it| it.text == word);
        scan::items_in_all_blocks(&tokens).any(|it| it.can_be_defined() && it.name.text == name)
            || wesl::conditions::features(&tokens).any(|it| it == name)
            || (has("constants") || has("#")) && has(name)
    }

    fn declarations(&self, file: &TextFile) -> Declarations {
        let tokens = Tokens::of(file);
        let names = scan::items_in_all_blocks(&tokens).filter(|it| it.is_declaration);
        let locate = |it: Item| (it.name.text.into(), file.locate(it.name.start));
        Declarations::default().with(names.map(locate))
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

/// In an unoptimised build, `str::contains` is several times slower.
fn contains(text: &str, word: &str) -> bool {
    text.matches(word).next().is_some()
}

/// Whether a file has an entry point under any defines, or may pass one on.
fn is_shader(tokens: &Tokens) -> bool {
    scan::items_in_all_blocks(tokens).any(|it| it.is_entry_point() || it.is_reexport())
}

/// A library is a module if it may compile only with its importers' defines.
fn role_of(file: &TextFile) -> FileRole {
    let is_wesl_file = is_wesl_file(&file.name);
    let has = |word| contains(&file.text, word);
    if !(is_wesl_file
        || has("import")
        || has("::")
        || has("@if")
        || file.text.as_bytes().contains(&b'#'))
    {
        return FileRole::Standalone;
    }
    let tokens = Tokens::of(file);
    match () {
        () if is_shader(&tokens) => FileRole::Standalone,
        () if has_directives(&tokens.list) => FileRole::Unclear,
        () if is_wesl_file || is_wesl(&tokens.list) => FileRole::Module,
        () => FileRole::Standalone,
    }
}

/// SPIR-V allows 1,023 levels of control flow.
const MOST_BRANCH_LEVELS: usize = 1000;

fn compile(state: &mut CompileState, parsed: &ParsedModules) -> Result<Output, Stop> {
    let request = state.request;
    let file = text_file(request.name, request.source);
    let (mut tokens, composed_file) = (Tokens::of(&file), &mut None);
    let mut composed = if has_directives(&tokens.list) {
        let search = IncludeSearch {
            headers: &mut state.headers,
            folders: request
                .include_dirs
                .iter()
                .chain([&request.package.root])
                .collect(),
        };
        let file = directives::expand(&SourceFile::of(request), request.defines, search)?;
        // Composing also moves each included `enable` to the top.
        wesl::compose(state, parsed, file.clone(), &Tokens::of(&file))?
    } else if is_wesl(&tokens.list) || request.options.only_declarations {
        wesl::compose(state, parsed, file.clone(), &tokens)?
    } else {
        Composed::plain(file.clone(), request.defines)
    };
    if !composed.is_plain {
        let text = state.composed.insert(composed.edited.text.clone());
        tokens = Tokens::of(composed_file.insert(TextFile::new(request.name, &**text)));
    }
    let attempt = |composed: &Composed, tokens: &Tokens| {
        let source = &WgslFile::new(request, composed, tokens);
        if let Some(offset) = tokens.branch_deeper_than(MOST_BRANCH_LEVELS) {
            let message = format!(
                "branches nest more than {MOST_BRANCH_LEVELS} deep, with each `else if` as one level"
            );
            let fault = Diagnostic::new(ErrorKind::Limit, message).at(source.location(offset));
            return Err(fault.help("a `switch` can have more cases").into());
        }
        on_large_stack("naga", || catch_crash(|| compile_source(source)))
    };
    let mut compiled = attempt(&composed, &tokens);
    // The file may have been written for an older wgpu.
    if compiled.is_err()
        && let Some(updated) = versions::update(&tokens)
    {
        let file = TextFile::new(request.name, &*updated.text);
        composed.update(updated);
        compiled = attempt(&composed, &Tokens::of(&file));
    }
    let output = compiled.map_err(|mut error| {
        for fault in &mut error.diagnostics {
            composed.add_chain(fault);
        }
        error
    })?;
    Ok(output)
}

fn catch_crash<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_panic(work).unwrap_or_else(|| Err(fault("naga crashed on this file").into()))
}

/// Scans a file, makes the text for naga and composes it, without running naga.
#[cfg(fuzzing)]
pub(super) fn prepare(state: &mut CompileState) {
    let file = text_file(state.request.name, state.request.source);
    let (tokens, composed) = (Tokens::of(&file), Composed::plain(file.clone(), &[]));
    let source = &WgslFile::new(state.request, &composed, &tokens);
    let mut edits = Edits::default();
    if functions::stub_prototypes(source, &mut edits).is_ok() {
        let edited = edits.apply(source.text());
        source.location(edited.source_of(edited.text.len() / 2).1);
    }
    role_of(&file);
    let search = IncludeSearch {
        headers: &mut state.headers,
        folders: Vec::new(),
    };
    let _ = directives::expand(
        &SourceFile::of(state.request),
        state.request.defines,
        search,
    );
    let _ = wesl::compose(state, &ParsedModules::default(), file.clone(), &tokens);
}

fn compile_source(source: &WgslFile) -> Result<Output> {
    let source = &WgslFile {
        settings: &defines::settings(source)?,
        ..source.with_items(source.items.clone())
    };
    let request = source.request;
    let mut edits = Edits::default();
    let functions = functions::stub_prototypes(source, &mut edits)?;
    defines::apply(source, &mut edits);
    let parsed = naga::parse(source, &edits).map_err(|error| defines::add_notes(source, error))?;
    functions::check_repeats(source, &functions, &parsed.module)?;

    let is_linked_as_text = request.target == Target::Wgpu;
    let attempt = |writer| catch_crash(|| write(source, &parsed, &edits, writer));
    let external = parsed.module.special_types.external_texture_params;
    let external = external.map(|_| fault("SPIR-V has no `texture_external`").into());
    let mut no_spirv = None;
    let (mut module, faults) = match external.map_or_else(|| attempt(naga::write), Err) {
        Err(mut error) if is_linked_as_text => {
            let (module, mut faults) = attempt(naga::write_outline).map_err(|_| error.clone())?;
            let cause = error.diagnostics.remove(0);
            no_spirv = Some(cause.message.clone());
            let place = cause.location.clone();
            let place = place.unwrap_or(Location::file(request.name));
            faults.push(cause.at(place).note(
                "such a file can be linked only with other WGSL, into a shader, and with no pass",
            ));
            (module, faults)
        }
        written => written?,
    };
    let is_linked = !request.options.only_declarations;
    let ids = (is_linked_as_text && is_linked).then(|| uses::ids(&module));

    let declared = functions::declared(source, &functions, &parsed.module, &module)?;
    symbols::mark(&mut module, declared, request)?;
    if let Some(entry) = module.entry_points.iter().find(|it| it.name == DUMMY_MAIN) {
        module.make_library(entry.function);
    } else if module.has_capability(spirv::Capability::Linkage)
        && let Some(&[function]) = functions_by_name(&module)
            .get(INITIALISER)
            .map(Vec::as_slice)
    {
        module.mark_initialiser(function, 0);
    }
    let is_described = request.always_describes || module.entry_points.is_empty();
    let interface = is_described.then(|| describe::describe(source, &parsed.module, &module));
    origins::mark_private(source, &mut module);
    origins::restore(source, &mut module);
    let mut output = symbols::finish_with_listing(module, interface, request, |numbers| {
        let listing = ids.and_then(|ids| {
            let number = |name: &str| ids.get(name).map_or(0, |id| numbers[id.index()]);
            listing::list(source, &parsed, &faults, no_spirv, number)
        });
        listing.map(|it| it.to_record()).unwrap_or_default()
    })?;
    if is_linked {
        output.source_info =
            source_info::source_info(source, &parsed.module).to_record_unless_empty();
    }
    // A listing carries these messages itself, since they apply only if it is linked as SPIR-V.
    if output.listing.is_empty() {
        Error::check(faults)?;
    }
    Ok(output)
}

type Writer = fn(&WgslFile, &naga::Parsed) -> Result<Module>;

/// The SPIR-V of `parsed`, which was read after `edits`, with its overrides as specialization constants.
/// For wgpu, it also returns why that SPIR-V cannot stand for the text, if it cannot.
fn write(
    source: &WgslFile,
    parsed: &naga::Parsed,
    edits: &Edits,
    writer: Writer,
) -> Result<(Module, Vec<Diagnostic>)> {
    let write = |parsed: &naga::Parsed| -> Result<_> {
        let mut module = writer(source, parsed)?;
        if source.request.debug_info.has_lines() {
            origins::describe_sources(source, &parsed.edited, &mut module);
        }
        Ok(module)
    };
    if parsed.module.overrides.is_empty() {
        return Ok((write(parsed)?, Vec::new()));
    }
    let attempt = |sizes| -> Result<_> {
        let mut edits = edits.clone();
        let plan = overrides::lower(source, &parsed.module, sizes, &mut edits)?;
        let mut module = write(&naga::parse(source, &edits)?)?;
        specialize::apply(&mut module, &plan).map(|()| module)
    };
    match attempt(Sizes::Open) {
        // A size that is computed from 1 may be 0, so the last try uses 64.
        Err(error) if source.request.target == Target::Wgpu => {
            let module = attempt(Sizes::Fixed(1)).or_else(|_| attempt(Sizes::Fixed(64)))?;
            Ok((module, error.diagnostics))
        }
        module => Ok((module?, Vec::new())),
    }
}
