//! Marks a compiled module's imports and exports, and applies what its input table says.

use spirv::StorageClass;

use super::compiled::{drop_stray_modes, functions_by_name};
use super::interface::Interface;
use super::request::{InputOptions, Output, Request};
use crate::analysis::{FunctionIndex, Summary, Uses};
use crate::base::{Diagnostic, Error, Location, Result, Set, Stored};
use crate::module::{Direction, Id, Module, SourceSymbol};

/// A function of a source file, other than an entry point.
pub(super) struct Declared {
    pub function: Id,
    pub symbol: SourceSymbol,
    /// Whether we gave it a placeholder body, because it is defined elsewhere.
    pub is_stub: bool,
}

/// A parameter's direction, from the qualifiers that it `has`.
pub(super) fn direction(has: impl Fn(&str) -> bool) -> Direction {
    match ["in", "out", "inout"].map(has) {
        [_, _, true] | [true, true, _] => Direction::InOut,
        [_, true, _] => Direction::Out,
        _ => Direction::In,
    }
}

/// Imports the stubs that are called, removes the others, and exports the definitions.
pub(super) fn mark(module: &mut Module, declared: Vec<Declared>, request: &Request) -> Result<()> {
    let options = request.options;
    let names = declared.iter().map(|one| &*one.symbol.name);
    check_lists(names.collect(), request)?;
    let mut called = Set::new();
    if declared.iter().any(|one| one.is_stub) {
        called.extend(module.code().filter_map(|inst| module.callee(inst)));
    }
    let mut unused = Set::new();
    for one in declared {
        let (function, symbol) = (one.function, one.symbol);
        let is_public = match options.export.is_empty() {
            true => !symbol.name.starts_with('_'),
            false => options.export.contains(&symbol.name),
        };
        if one.is_stub && !called.contains(&function) {
            unused.insert(function);
        } else if one.is_stub || options.import.contains(&symbol.name) {
            module.mark_import(function, symbol);
        } else if is_public {
            module.mark_export(function, symbol);
        }
    }
    module.functions.retain(|it| !unused.contains(&it.def.id));
    Ok(())
}

fn check_lists(known: Set<&str>, request: &Request) -> Result<()> {
    let (file, options) = (request.name, request.options);
    let imports = options.import.iter().map(|name| ("import", name));
    let mut faults = Vec::new();
    for (key, name) in imports.chain(options.export.iter().map(|name| ("export", name))) {
        if !known.contains(&**name) {
            let message =
                format!("`{key}` lists `{name}`, but {file} has no function of that name");
            let missing = Diagnostic::config(message).suggest(name, known.iter().copied());
            faults.push(match missing.help.is_empty() {
                true => missing.help(
                    "the compiler must keep the function and its name: no inlining, no stripping",
                ),
                false => missing,
            });
        } else if key == "import" && options.export.contains(name) {
            faults.push(Diagnostic::config(format!(
                "`{name}` is listed in both `import` and `export`"
            )));
        }
    }
    Error::check(faults)
}

/// Marks the functions that `import` and `export` list, in a module from some other compiler.
pub(super) fn mark_listed(module: &mut Module, request: &Request) -> Result<()> {
    let options = request.options;
    let mut functions = functions_by_name(module);
    check_lists(functions.keys().map(String::as_str).collect(), request)?;
    let positions = FunctionIndex::new(module);
    let mut exported = Set::new();
    for name in options.import.iter().chain(&options.export) {
        for function in functions.remove(name).unwrap_or_default() {
            let symbol = SourceSymbol::plain(name, Location::file(request.name));
            if options.import.contains(name) {
                module.mark_import(function, symbol);
            } else if module.functions[positions.of(function)].is_declaration() {
                return Err(Diagnostic::config(format!(
                    "`export` lists `{name}`, which has no body"
                ))
                .into());
            } else {
                module.mark_export(function, symbol);
                exported.insert(function);
            }
        }
    }
    if let [entry] = &module.entry_points[..]
        && !exported.is_empty()
        && options.rename_entry.is_empty()
        && is_dummy_main(module, entry.function, &exported)
    {
        module.make_library(entry.function);
    } else if !exported.is_empty() {
        for entry in module.entry_points.clone() {
            module.mark_spare_entry(entry.function);
        }
    }
    Ok(())
}

/// Whether an entry point only initialises globals, and so exists because a compiler needed a `main`.
fn is_dummy_main(module: &Module, entry: Id, exported: &Set<Id>) -> bool {
    let reached = Uses::new(module).reach(entry).ids;
    reached
        .into_iter()
        .all(|id| match module.storage_class(id) {
            None => !exported.contains(&id),
            Some(StorageClass::Private | StorageClass::Input) => true,
            Some(_) => module.is_read_only(id),
        })
}

/// Finishes a module from another tool. Its words stay unchanged unless its input table has options.
pub(super) fn finish_foreign(words: Vec<u32>, request: &Request) -> Result<Output> {
    let mut module = Module::read_words(request.name, &words)?;
    if *request.options != InputOptions::default() {
        mark_listed(&mut module, request)?;
        return finish(module, None, request);
    }
    Ok(Output {
        words,
        summary: Summary::of(&module),
        interface: Vec::new(),
        listing: Vec::new(),
        source_info: Vec::new(),
    })
}

/// Applies `stage` and `rename-entry`, and writes the module out.
pub(super) fn finish(
    module: Module,
    interface: Option<Interface>,
    request: &Request,
) -> Result<Output> {
    finish_with_listing(module, interface, request, |_| Vec::new())
}

/// `list` makes the listing, given the number that each id has in the output.
pub(super) fn finish_with_listing(
    mut module: Module,
    interface: Option<Interface>,
    request: &Request,
    list: impl FnOnce(&[u32]) -> Vec<u8>,
) -> Result<Output> {
    let (file, options) = (request.name, request.options);
    let entries = module.entry_points.iter();
    let names = Vec::from_iter(entries.map(|it| format!("`{}` ({})", it.name, it.stage)));
    let present = match names.is_empty() {
        true => "it has no entry point".to_owned(),
        false => format!("it has {}", names.join(", ")),
    };
    if let Some(stage) = options.stage.filter(|_| !names.is_empty()) {
        module.entry_points.retain(|entry| entry.stage == stage);
        if module.entry_points.is_empty() {
            return Err(
                Diagnostic::config(format!("{file} has no {stage} entry point"))
                    .note(present)
                    .into(),
            );
        }
        drop_stray_modes(&mut module);
    }
    for (old, new) in &options.rename_entry {
        if !module.entry_points.iter().any(|entry| entry.name == *old) {
            let message =
                format!("`rename-entry` names `{old}`, which is no entry point of {file}");
            return Err(Diagnostic::config(message).note(present).into());
        }
        if new.is_empty() || new.len() > 1024 || new.contains('\0') {
            return Err(Diagnostic::config(format!(
                "`rename-entry` cannot rename `{old}` to {new:?}"
            ))
            .into());
        }
    }
    for at in 0..module.entry_points.len() {
        let entry = &mut module.entry_points[at];
        if let Some(new) = options.new_entry_name(&entry.name) {
            entry.name.clone_from(new);
            let function = entry.function;
            module.rename(function, new);
        }
    }
    module.drop_stale_debug_info();
    module.check_new_instructions()?;
    let (words, numbers) = module.write();
    Ok(Output {
        words,
        listing: list(&numbers),
        source_info: Vec::new(),
        summary: Summary::of(&module),
        interface: interface.map(|it| it.to_record()).unwrap_or_default(),
    })
}
