//! Overload resolution: chooses among the exports that have an import's name.

use super::signature::{self, Call, Distance, Fit, Mismatch};
use super::table::SymbolEntry;
use super::unresolved::Cause;
use crate::analysis::parameters;
use crate::base::LinkOptions;
use crate::link::Scopes;
use crate::module::{Id, Linkage, Module};

struct Candidate {
    id: Id,
    distance: Distance,
    is_weak: bool,
    fit: Result<Fit, Mismatch>,
}

pub(super) fn choose(
    module: &Module,
    import: &SymbolEntry,
    named: &[SymbolEntry],
    scopes: Scopes,
    options: &LinkOptions,
) -> Result<(Id, Fit), Cause> {
    if let [export] = named
        && import.only_type.is_some()
        && import.only_type == export.only_type
    {
        return Ok((export.id, Fit(Call::Direct, Vec::new())));
    }
    let source = scopes.source_of(module, import.id);
    let named = named
        .iter()
        .filter(|it| source.is_none() || module.file_of(it.id) == source);
    let mut found = Vec::from_iter(named.clone().filter_map(|export| {
        let adapts = import.is_from_source || export.is_from_source;
        let (distance, fit) = signature::fit(module, import.id, export.id, adapts, options)?;
        Some(Candidate {
            id: export.id,
            distance,
            is_weak: export.linkage == Linkage::Weak,
            fit,
        })
    }));
    drop_own_overloads(module, import.id, &mut found);
    // A later link may bring an exact match, so an inexact one is left for it to choose.
    if options.create_library && options.allow_partial_linkage && source.is_none() {
        found.retain(|it| it.distance == Distance::Exact);
    }
    if found.len() > 1 {
        let scope = scopes.of(module, import.id).first;
        let in_scope = |id| {
            let file = module.file_of(id);
            scope.is_none_or(|scope| file.is_some_and(|at| scope.binary_search(&at).is_ok()))
        };
        // A composed module calls back into the file that it is a part of, before any other.
        let is_apart = |id| module.file_of(id) != module.file_of(import.id);
        let is_internal = |id| scopes.of(module, id).is_internal;
        let rank = |it: &Candidate| {
            (
                it.distance,
                is_apart(it.id),
                !in_scope(it.id),
                is_internal(it.id),
                it.is_weak,
            )
        };
        let best = found.iter().map(rank).min();
        found.retain(|it| Some(rank(it)) == best);
        drop_included_copies(module, &mut found);
    }
    if found.len() > 1 {
        return Err(Cause::Ambiguous(found.iter().map(|it| it.id).collect()));
    }
    match found.pop() {
        Some(Candidate { id, fit, .. }) => fit
            .map(|fit| (id, fit))
            .map_err(|why| Cause::Mismatch(id, why)),
        None => Err(Cause::Missing(named.map(|export| export.id).collect())),
    }
}

/// Drops the importer's own inexact overloads, which its compiler has already rejected for this
/// call, and the copies of those in other files.
fn drop_own_overloads(module: &Module, import: Id, found: &mut Vec<Candidate>) {
    let is_own = |it: &&Candidate| {
        it.distance > Distance::Exact && module.unit_of(it.id) == module.unit_of(import)
    };
    let own = found.iter().filter(is_own);
    for own in Vec::from_iter(own.map(|it| parameters(module, it.id))) {
        found.retain(|other| {
            let mut pairs = own.iter().zip(parameters(module, other.id));
            pairs.any(|(a, b)| {
                signature::distance_between(module, a.value, b.value) > Distance::Exact
            })
        });
    }
}

/// Prefers a library's own export to the copy in a file that includes the library.
fn drop_included_copies(module: &Module, found: &mut Vec<Candidate>) {
    let is_original = |id| {
        module
            .input_of(id)
            .is_some_and(|it| it.name == module.location(id).file)
    };
    let originals = found.iter().filter(|it| is_original(it.id));
    let files = Vec::from_iter(originals.map(|it| module.location(it.id).file));
    found.retain(|it| is_original(it.id) || !files.contains(&module.location(it.id).file));
}
