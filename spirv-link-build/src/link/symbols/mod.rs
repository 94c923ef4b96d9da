//! Matches imports to exports.

mod adapter;
mod by_value;
mod publish;
mod report;
mod signature;
mod table;

use std::collections::HashMap;

pub(super) use publish::{declare_linkage, publish};
pub(super) use report::demangle;
use signature::{Fit, Mismatch};
use table::{Symbol, Table};

use super::merges::Merges;
use super::types::{reconcile_promises, unify};
use super::{Graph, LinkOptions};
use crate::base::{Error, Result};
use crate::module::{Id, Linkage, Module};

/// Why an import has no definition.
enum Cause {
    /// No export has its name, or none of these overloads has its parameters.
    Missing(Vec<Id>),
    /// An export is meant, and does not fit.
    Mismatch(Id, Mismatch),
    Ambiguous(Vec<Id>),
}

struct Unresolved {
    import: Id,
    cause: Cause,
}

/// What is left to do, or to report, once the imports are replaced.
pub(super) struct Resolution {
    unresolved: Vec<Unresolved>,
    /// Adapters that hold a texture or sampler, and call a function that wants its address.
    holding_handles: Vec<Id>,
}

pub(super) fn resolve(
    module: &mut Module,
    merges: &mut Merges,
    scopes: &[Option<&[usize]>],
    options: &LinkOptions,
) -> Result<Resolution> {
    let table = Table::new(module, merges)?;

    let mut resolution = Resolution {
        unresolved: Vec::new(),
        holding_handles: Vec::new(),
    };
    let mut adapters = adapter::Adapters::default();
    let mut leftovers: HashMap<(&str, Id), Id> = HashMap::new();
    for import in &table.imports {
        let scope = module
            .source_of(import.id)
            .and_then(|source| *scopes.get(source)?);
        match choose(module, import, table.exports_named(import), scope, options) {
            Ok((export, Fit::Same(pairs))) => {
                unify(module, merges, &pairs);
                bind(module, merges, import.id, export);
            }
            Ok((export, Fit::Casts(pairs))) => {
                unify(module, merges, &pairs);
                adapters.cast.push(export);
                bind(module, merges, import.id, export);
            }
            Ok((export, Fit::Adapted(pairs))) => {
                unify(module, merges, &pairs);
                adapters.wrap.push([import.id, export]);
            }
            Err(cause) => {
                // Imports that stay are declared once.
                let def = module.def(import.id);
                let ty = module.id(def, if def.is_variable() { 1 } else { 4 });
                let first = *leftovers.entry((&import.name, ty)).or_insert(import.id);
                let directions = |id| module.notes.get(&id).map(|note| &note.directions);
                let stays = options.allow_partial_linkage && matches!(cause, Cause::Missing(_));
                if stays && first != import.id && directions(first) == directions(import.id) {
                    merges.merge(import.id, first);
                } else {
                    resolution.unresolved.push(Unresolved {
                        import: import.id,
                        cause,
                    });
                }
            }
        }
    }
    resolution.holding_handles = adapters.build(module, merges)?;
    Ok(resolution)
}

fn bind(module: &mut Module, merges: &mut Merges, import: Id, export: Id) {
    if module.def(import).is_variable() {
        reconcile_promises(module, export, import);
    }
    merges.merge(import, export);
}

/// The export that `import` means, among those of its name.
fn choose(
    module: &Module,
    import: &Symbol,
    named: &[Symbol],
    scope: Option<&[usize]>,
    options: &LinkOptions,
) -> Result<(Id, Fit), Cause> {
    if let [export] = named
        && import.only_type.is_some()
        && import.only_type == export.only_type
    {
        return Ok((export.id, Fit::Same(Vec::new())));
    }
    let in_scope = |id| {
        scope.is_none_or(|scope| {
            module
                .source_of(id)
                .is_some_and(|at| scope.binary_search(&at).is_ok())
        })
    };
    let mut found = Vec::new();
    for export in named {
        let adapts = import.is_from_source || export.is_from_source;
        let Some((distance, fit)) = signature::fit(module, import.id, export.id, adapts, options)
        else {
            continue;
        };
        if named.len() == 1 {
            return fit
                .map(|fit| (export.id, fit))
                .map_err(|mismatch| Cause::Mismatch(export.id, mismatch));
        }
        found.push((
            (
                !in_scope(export.id),
                export.linkage == Linkage::Weak,
                distance,
            ),
            export.id,
            fit,
        ));
    }
    let best = found.iter().map(|candidate| candidate.0).min();
    found.retain(|candidate| Some(candidate.0) == best);
    if found.len() > 1 {
        return Err(Cause::Ambiguous(
            found.iter().map(|candidate| candidate.1).collect(),
        ));
    }
    match found.pop() {
        Some((_, export, fit)) => fit
            .map(|fit| (export, fit))
            .map_err(|mismatch| Cause::Mismatch(export, mismatch)),
        None => Err(Cause::Missing(
            named.iter().map(|export| export.id).collect(),
        )),
    }
}

impl Resolution {
    pub fn complete_adapters(&self, module: &mut Module) -> Result<()> {
        by_value::pass_handles(module, &self.holding_handles)
    }

    /// The unresolved imports that will be in the output, or that disagree with their export.
    fn needed<'a>(
        &'a self,
        module: &Module,
        graph: &Graph,
        options: &LinkOptions,
    ) -> Vec<&'a Unresolved> {
        if self.unresolved.is_empty() || !options.remove_dead_code {
            return self.unresolved.iter().collect();
        }
        let is_root = |&id: &Id| {
            options.create_library
                && module
                    .linkage(id)
                    .is_some_and(|(_, linkage)| linkage != Linkage::Import)
        };
        let mut pending: Vec<Id> = module.linkable().filter(is_root).collect();
        pending.extend(module.entry_points.iter().map(|entry| entry.function));
        let mut reached = vec![false; graph.uses.node_count()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reached[graph.uses.node(id)], true) {
                pending.extend(graph.uses.direct(id));
            }
        }
        let is_needed = |left: &&Unresolved| {
            reached[graph.uses.node(left.import)]
                || matches!(left.cause, Cause::Mismatch(..))
                    && !module.notes.contains_key(&left.import)
        };
        self.unresolved.iter().filter(is_needed).collect()
    }

    /// Whether no import stays for a later link.
    pub fn is_complete(&self, module: &Module, graph: &Graph, options: &LinkOptions) -> bool {
        !options.allow_partial_linkage || self.needed(module, graph, options).is_empty()
    }

    pub fn check(&self, module: &Module, graph: &Graph, options: &LinkOptions) -> Result<()> {
        let mut faults = self.needed(module, graph, options);
        faults.retain(|left| {
            !(options.allow_partial_linkage && matches!(left.cause, Cause::Missing(_)))
        });
        Error::check(report::explain_all(module, graph, &faults))
    }
}
