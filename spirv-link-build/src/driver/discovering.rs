//! Groups the discovered files into outputs, finds the libraries of those and of the tables, and links all.

use std::collections::HashSet;

use super::compiling::Objects;
use super::linking::{self, Product};
use crate::analysis::symbols_of;
use crate::base::{Diagnostic, Error, ErrorKind, Result, decode, mentions};
use crate::project::crates::Package;
use crate::project::discover::{ActionId, BuildPlan, Discovery, ExportIndex, OutputPlan, file_key};

/// `faults` has the compilers' so far. The outputs are sorted by name.
pub(super) fn link(
    project: &Package,
    plan: &BuildPlan,
    discovery: &Discovery,
    objects: &mut Objects,
    faults: &mut Vec<Diagnostic>,
) -> Result<(Vec<OutputPlan>, Vec<Result<Product>>)> {
    let mut index = ExportIndex::new(objects.actions, discovery);
    let listed = Vec::from_iter(
        plan.listed
            .iter()
            .flat_map(|it| &it.members)
            .map(|it| it.action),
    );
    describe(&mut index, objects, &[&*listed, &discovery.files].concat())?;
    discovery.files.iter().for_each(|&id| index.add(id));
    let has_failed = |objects: &Objects, id| matches!(objects.get(id), Some(Err(_)));
    let failed = Vec::from_iter(
        discovery
            .files
            .iter()
            .copied()
            .filter(|&id| has_failed(objects, id)),
    );
    let mut reserve_faults = Vec::new();
    if index.lacks_an_import() {
        let name = |id: &ActionId| &plan.actions[id.0].source.name;
        let no_libraries = listed
            .iter()
            .filter(|&&id| index.has_entry_points(id) || has_failed(objects, id));
        let no_libraries = HashSet::<_>::from_iter(no_libraries.map(name));
        let reserves = Vec::from_iter(
            discovery
                .reserves
                .iter()
                .copied()
                .filter(|id| !no_libraries.contains(name(id))),
        );
        let wanted = HashSet::<_>::from_iter(&reserves);
        reserve_faults = objects.compile(|id, _| wanted.contains(&id));
        describe(&mut index, objects, &reserves)?;
        reserves.iter().for_each(|&id| index.add(id));
    }
    let mut outputs = index.outputs(&project.root, &failed)?;
    if !plan.listed.is_empty() {
        let completed = plan.listed.iter().cloned().map(|output| {
            match output.options.flags.allow_partial_linkage {
                true => output,
                false => index.with_libraries(output, true),
            }
        });
        outputs.extend(completed);
        let members = HashSet::<_>::from_iter(
            outputs
                .iter()
                .flat_map(|it| &it.members)
                .map(|it| it.action),
        );
        faults.extend(objects.compile(|id, _| members.contains(&id)));
        outputs.sort_by_cached_key(|it| file_key(&it.name));
        check_names(&outputs, objects)?;
    }
    let mut products = linking::link_all(&outputs, objects);
    let failed = Vec::from_iter(
        failed
            .iter()
            .map(|id| decode(&plan.actions[id.0].source.bytes)),
    );
    for (output, product) in outputs.iter().zip(&mut products) {
        let Some(error) = product.as_mut().err().filter(|it| is_unresolved(it)) else {
            continue;
        };
        if let Some(wider) = index.with_near_misses(output)
            && let Some(Err(better)) = linking::link_all(&[wider], objects).pop()
            && is_unresolved(&better)
        {
            *error = better;
        }
        // A library that does not compile would show again as every import that it supplies.
        let is_explained = |fault: &Diagnostic| {
            fault.kind == ErrorKind::Unresolved
                && fault
                    .subject()
                    .is_some_and(|name| failed.iter().any(|text| mentions(text, name)))
        };
        error.diagnostics.retain(|fault| !is_explained(fault));
        if !error.diagnostics.is_empty() {
            faults.append(&mut reserve_faults);
        }
    }
    Ok((outputs, products))
}

fn is_unresolved(error: &Error) -> bool {
    error.diagnostics[0].kind == ErrorKind::Unresolved
}

fn describe(index: &mut ExportIndex, objects: &Objects, ids: &[ActionId]) -> Result<()> {
    let compiled = Vec::from_iter(
        ids.iter()
            .filter_map(|&id| Some((id, objects.get(id)?.ok()?))),
    );
    let symbols = objects.build.setup.jobs.map(&compiled, |(id, object)| {
        symbols_of(&objects.actions[id.0].source.name, &object.words)
    });
    for (&(id, _), symbols) in compiled.iter().zip(symbols) {
        index.describe(id, symbols?);
    }
    Ok(())
}

/// `outputs` are sorted, with a discovered one before a table's of the same name.
fn check_names(outputs: &[OutputPlan], objects: &Objects) -> Result<()> {
    let clashes = outputs
        .windows(2)
        .filter(|pair| file_key(&pair[0].name) == file_key(&pair[1].name));
    let faults = clashes.map(|pair| {
        let (file, name) = (
            &objects.actions[pair[0].members[0].action.0].source.name,
            &pair[1].name,
        );
        Diagnostic::new(
            ErrorKind::Config,
            format!("{file} and a table would both be the output `{name}`"),
        )
        .help("add the file to that table's `inputs`, or rename the table")
    });
    Error::check(faults.collect())
}
