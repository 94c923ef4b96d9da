//! Turns the members of an output into the inputs of its link.

use std::collections::HashMap;
use std::sync::Arc;

use super::object::Object;
use super::objects::Objects;
use crate::base::{Error, Map, Result, Set};
use crate::project::{CompilationId, OutputPlan};

/// One input of a link.
pub(super) struct Part<'a> {
    pub name: &'a str,
    pub object: &'a Object,
    /// The positions, ascending, of the parts that its imports look in first.
    pub scope: Option<Arc<[usize]>>,
    /// The files that it imports from, sorted, each with its position.
    pub modules: Vec<(&'a str, usize)>,
    pub is_internal: bool,
}

/// Fails with the errors of the members that did not compile.
pub(super) fn parts_of<'a>(output: &OutputPlan, objects: &'a Objects) -> Result<Vec<Part<'a>>> {
    let errors = output.compilations().filter_map(|id| objects.error(id));
    Error::check(errors.flat_map(|it| it.diagnostics.clone()).collect())?;
    let mut members = Vec::new();
    let mut by_contents = HashMap::new();
    let mut positions: Map<CompilationId, usize> = Map::new();
    for member in &output.members {
        let Some(Ok(object)) = objects.get(member.compilation) else {
            continue;
        };
        let name = objects.name(member.compilation);
        // Two tables that list one file, with defines that do not touch it, share one module.
        let position = *by_contents
            .entry((name, object.digest))
            .or_insert(members.len());
        if position == members.len() {
            members.push((name, object, member));
        }
        positions.insert(member.compilation, position);
    }
    let mut scopes = Map::new();
    let mut scope_of = |ids: &Arc<[CompilationId]>| {
        let scope = scopes.entry(Arc::as_ptr(ids)).or_insert_with(|| {
            let found = ids.iter().filter_map(|id| positions.get(id));
            Set::from_iter(found.copied()).into_iter().collect()
        });
        Arc::clone(scope)
    };
    // An output's own files come before what they import, so the first of two tells whether it is one.
    let parts = members.into_iter().map(|(name, object, member)| {
        let modules = objects
            .linked(member.compilation)
            .iter()
            .filter_map(|(file, id)| Some((&*file.name, *positions.get(id)?)));
        let modules = Vec::from_iter(Map::from_iter(modules));
        Part {
            name,
            object,
            scope: member.looks_first_in.as_ref().map(&mut scope_of),
            modules,
            is_internal: member.is_internal,
        }
    });
    Ok(parts.collect())
}
