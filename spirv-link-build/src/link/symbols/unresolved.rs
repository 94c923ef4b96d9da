//! The imports that have no definition, and the errors that say why.

use super::signature::{Mismatch, declared};
use crate::analysis::{CallGraph, demangle, plain_name};
use crate::base::{Diagnostic, ErrorKind, nearest};
use crate::link::conflict;
use crate::link::types::strict_decorations;
use crate::module::{Id, Linkage, Module};

/// Past this many, the rest are only counted.
const SHOWN: usize = 20;

/// Why an import has no definition.
pub(super) enum Cause {
    /// No export has its name, or none of these overloads has its parameters.
    Missing(Vec<Id>),
    /// This export is the one that is meant, but it does not match.
    Mismatch(Id, Mismatch),
    Ambiguous(Vec<Id>),
}

pub(super) struct Unresolved {
    pub import: Id,
    pub cause: Cause,
}

pub(super) fn explain_all(
    module: &Module,
    graph: &CallGraph,
    faults: &[&Unresolved],
) -> Vec<Diagnostic> {
    let mut errors: Vec<Diagnostic> = faults
        .iter()
        .take(SHOWN)
        .map(|fault| explain(module, graph, fault))
        .collect();
    if faults.len() > SHOWN {
        errors.push(Diagnostic::new(
            ErrorKind::Unresolved,
            format!("{} more imports are unresolved", faults.len() - SHOWN),
        ));
    }
    errors
}

fn explain(
    module: &Module,
    graph: &CallGraph,
    &Unresolved { import, ref cause }: &Unresolved,
) -> Diagnostic {
    let wanted = module.describe_symbol(import);
    let mut error = match cause {
        Cause::Missing(overloads) => missing(module, import, overloads),
        Cause::Mismatch(export, mismatch) => {
            let error = conflict(format!(
                "the import `{wanted}` does not match its definition: {}",
                difference(module, import, *export, mismatch)
            ));
            error
                .note(declared(module, "imported", import))
                .note(declared(module, "exported", *export))
                .label(module.label(*export, "defined here"))
        }
        Cause::Ambiguous(exports) => {
            let mut error = conflict(format!(
                "the import `{wanted}` has more than one definition"
            ));
            for &export in exports.iter().take(SHOWN) {
                error = error
                    .note(declared(module, "exported", export))
                    .label(module.label(export, "one definition"));
            }
            error.help("rename one; a name that starts with `_` stays private to its file")
        }
    };
    let name = module.linkage_name(import);
    if demangle(&name) != name {
        error = error.note(format!("its linkage name is `{name}`"));
    }
    if let Some(mut chain) = graph
        .reaches
        .iter()
        .map(|reach| reach.chain(import))
        .find(|chain| !chain.is_empty())
    {
        chain.pop();
        error = match chain[..] {
            [entry] => error.note(format!(
                "reached from `{}`",
                demangle(&module.display_name(entry))
            )),
            _ => error.note(module.call_chain(&chain)),
        };
    }
    error
        .label(module.label(import, "imported here"))
        .at(module.location(import))
}

fn missing(module: &Module, import: Id, overloads: &[Id]) -> Diagnostic {
    let mut error = Diagnostic::new(
        ErrorKind::Unresolved,
        format!("unresolved import `{}`", module.describe_symbol(import)),
    );
    if !overloads.is_empty() {
        error = error
            .note("no function of that name has these parameter types")
            .note(declared(module, "imported", import));
        for &export in overloads.iter().take(SHOWN) {
            error.help.push(declared(module, "exported", export));
        }
        return error;
    }
    let readable = |id| plain_name(&demangle(&module.linkage_name(id))).to_owned();
    let exports = module.symbols().filter(|it| it.linkage != Linkage::Import);
    let exports = Vec::from_iter(exports.map(|it| (it.id, readable(it.id))));
    let name = readable(import);
    let near = nearest(&name, exports.iter().map(|(_, name)| name.as_str()));
    if let Some(&(export, _)) = exports.iter().find(|(_, name)| Some(name.as_str()) == near) {
        error.help(format!(
            "`{}` is exported by {}",
            module.describe_symbol(export),
            module.location(export).file
        ))
    } else if name.starts_with('_') && module.notes.contains_key(&import) {
        error.help("a name that starts with `_` is private to the file that defines it")
    } else {
        error.help("add the module that defines it, or leave it for a later link with `allow-partial-linkage`")
    }
}

fn difference(module: &Module, import: Id, export: Id, mismatch: &Mismatch) -> String {
    match mismatch {
        Mismatch::Kind => "one is a function and the other a variable".into(),
        Mismatch::Type => "the types differ".into(),
        Mismatch::Return => "the return types differ".into(),
        Mismatch::Count => "the numbers of parameters differ".into(),
        Mismatch::Parameter(index) => format!("parameter {} differs in type", index + 1),
        Mismatch::Direction(index) => format!(
            "parameter {} differs in direction, or in how it is passed",
            index + 1
        ),
        Mismatch::Decorations => {
            let (a, b) = (
                strict_decorations(module, import),
                strict_decorations(module, export),
            );
            let kind = a.first_difference(&b).and_then(|it| it.known());
            kind.map_or("the decorations differ".into(), |kind| {
                format!("the {kind:?} decorations differ")
            })
        }
    }
}
