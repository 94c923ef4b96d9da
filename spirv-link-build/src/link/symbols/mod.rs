//! Matches imports to exports.

mod adapter;
mod by_value;
mod choose;
mod publish;
mod signature;
mod table;
mod unresolved;

pub(crate) use publish::publish;
use signature::{Call, Fit};
use table::SymbolTable;
use unresolved::{Cause, Unresolved};

use super::modules::{self, Scopes};
use super::types::{reconcile_promises, unify};
use super::{Merges, globals, initialisers};
use crate::analysis::CallGraph;
use crate::base::{Error, LinkOptions, Map, Result};
use crate::module::{Id, Module};

/// The imports that have no definition.
pub(crate) struct Resolution {
    unresolved: Vec<Unresolved>,
}

/// Replaces imports with their exports, and makes one of what several files declare.
pub(crate) fn resolve_symbols(
    module: &mut Module,
    scopes: Scopes,
    options: &LinkOptions,
) -> Result<Resolution> {
    let mut passing_textures = modules::bind_variables(module, scopes)?;
    if module.files.len() > 1 {
        passing_textures.extend(globals::agree_on_depth(module, options)?);
    }
    initialisers::split(module)?;
    let mut merges = Merges::new(module);
    let (unresolved, adapters) = bind_imports(module, &mut merges, scopes, options)?;
    let holding_handles = adapters.build(module, &mut merges)?;
    globals::merge_descriptors(module, &mut merges, scopes, options);
    merges.apply(module)?;
    by_value::pass_handles(module, &[holding_handles, passing_textures].concat())?;
    if options.create_library && scopes.has_modules() {
        modules::hide_exports(module, scopes);
    }
    Ok(Resolution { unresolved })
}

fn bind_imports(
    module: &mut Module,
    merges: &mut Merges,
    scopes: Scopes,
    options: &LinkOptions,
) -> Result<(Vec<Unresolved>, adapter::Adapters)> {
    let table = SymbolTable::new(module, merges, scopes)?;
    let mut unresolved = Vec::new();
    let mut adapters = adapter::Adapters::default();
    let mut leftovers: Map<(&str, Id), Id> = Map::new();
    for import in &table.imports {
        match choose::choose(module, import, table.exports_named(import), scopes, options) {
            Ok((export, Fit(call, pairs))) => {
                unify(module, merges, &pairs);
                adapters.cast.extend((call == Call::Cast).then_some(export));
                match call {
                    Call::Adapted => adapters.wrap.push([import.id, export]),
                    _ => bind(module, merges, import.id, export),
                }
            }
            Err(cause) => {
                // Imports that stay are declared once.
                let ty = match module.signature(import.id) {
                    Id::NONE => module.type_of(import.id),
                    signature => signature,
                };
                let first = *leftovers.entry((&import.name, ty)).or_insert(import.id);
                let directions = |id| module.notes.get(&id).map(|note| &note.directions);
                let stays = options.allow_partial_linkage && matches!(cause, Cause::Missing(_));
                if stays && first != import.id && directions(first) == directions(import.id) {
                    merges.merge(import.id, first);
                } else {
                    unresolved.push(Unresolved {
                        import: import.id,
                        cause,
                    });
                }
            }
        }
    }
    Ok((unresolved, adapters))
}

fn bind(module: &mut Module, merges: &mut Merges, import: Id, export: Id) {
    if module.def(import).is_variable() {
        reconcile_promises(module, export, import);
    }
    merges.merge(import, export);
}

impl Resolution {
    /// The unresolved imports that will be in the output, or that disagree with their export.
    fn needed<'a>(
        &'a self,
        module: &Module,
        graph: &CallGraph,
        options: &LinkOptions,
    ) -> Vec<&'a Unresolved> {
        if self.unresolved.is_empty() || !options.remove_dead_code {
            return self.unresolved.iter().collect();
        }
        let is_root = |&id: &Id| options.create_library && module.is_export(id);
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

    /// Whether no later link will follow.
    pub fn is_final(&self, module: &Module, graph: &CallGraph, options: &LinkOptions) -> bool {
        !options.create_library
            && (!options.allow_partial_linkage || self.needed(module, graph, options).is_empty())
    }

    pub fn check(&self, module: &Module, graph: &CallGraph, options: &LinkOptions) -> Result<()> {
        let mut faults = self.needed(module, graph, options);
        faults.retain(|left| {
            !(options.allow_partial_linkage && matches!(left.cause, Cause::Missing(_)))
        });
        Error::check(unresolved::explain_all(module, graph, &faults))
    }
}
