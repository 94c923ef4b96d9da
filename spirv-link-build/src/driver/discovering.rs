//! Groups the discovered files into outputs, finds the libraries of those and of the tables, and links all.

use super::compiling::Objects;
use super::linking::{self, Product};
use super::scheduling::Lookups;
use super::{completing, sharing};
use crate::base::{Diagnostic, Error, ErrorKind, Result, Set, Sort, decode, mentions};
use crate::compile;
use crate::project::crates::Package;
use crate::project::discover::{ActionId, BuildPlan, Discovery, ExportIndex, OutputPlan, file_key};

/// `faults` has the compilers' so far. The outputs are sorted by name.
pub(super) fn link(
    project: &Package,
    plan: &BuildPlan,
    discovery: &Discovery,
    objects: &mut Objects,
    lookups: &mut Lookups,
    faults: &mut Vec<Diagnostic>,
) -> Result<(Vec<OutputPlan>, Vec<Result<Product>>)> {
    let mut index = ExportIndex::new(&objects.actions, discovery);
    describe(&mut index, objects)?;
    discovery.files.iter().for_each(|&id| index.add(id));
    let failed = Vec::from_iter(
        discovery
            .files
            .iter()
            .copied()
            .filter(|&id| has_failed(objects, id)),
    );
    let mut reserve_faults = add_reserves(&mut index, plan, discovery, objects, lookups)?;

    let mut outputs = index.outputs(&project.root, &failed)?;
    let discovered = outputs.len();
    outputs.extend(plan.listed.iter().cloned());
    // A library that a prototype brings in may import modules, which have prototypes in their turn.
    let mut count = 0;
    loop {
        completing::add_modules(&mut outputs, objects, lookups)?;
        let members = outputs.iter().map(|it| it.members.len()).sum();
        if std::mem::replace(&mut count, members) == members {
            break;
        }
        describe(&mut index, objects)?;
        for (at, output) in outputs
            .iter_mut()
            .enumerate()
            .filter(|it| !it.1.options.flags.allow_partial_linkage)
        {
            index.add_libraries(
                output,
                at >= discovered || completing::has_modules(output, objects),
            );
        }
        if !plan.listed.is_empty() {
            let members = Set::<_>::from_iter(
                outputs
                    .iter()
                    .flat_map(|it| &it.members)
                    .map(|it| it.action),
            );
            faults.extend(objects.compile(|id, _| members.contains(&id), lookups));
        }
        if objects.answers().next().is_none() {
            break;
        }
    }
    if !plan.listed.is_empty() {
        outputs.order_by_key(|it| file_key(&it.name));
        check_names(&outputs, objects)?;
    }

    let mut products = sharing::link_all(&project.manifest, &outputs, objects)?;
    let failed = Vec::from_iter(
        failed
            .iter()
            .map(|id| decode(&objects.actions[id.0].source.bytes)),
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

fn has_failed(objects: &Objects, id: ActionId) -> bool {
    matches!(objects.get(id), Some(Err(_)))
}

/// Tells `index` of all that has been compiled since it was last told.
fn describe(index: &mut ExportIndex, objects: &Objects) -> Result<()> {
    let new = Vec::from_iter(
        objects
            .results
            .keys()
            .copied()
            .filter(|&id| !index.is_described(id)),
    );
    for (id, symbols) in completing::summaries(objects, &new)? {
        index.describe(id, symbols);
    }
    Ok(())
}

/// Compiles the reserves that a prototype may need, and gives their faults.
fn add_reserves(
    index: &mut ExportIndex,
    plan: &BuildPlan,
    discovery: &Discovery,
    objects: &mut Objects,
    lookups: &mut Lookups,
) -> Result<Vec<Diagnostic>> {
    if index.lacking().is_empty() {
        return Ok(Vec::new());
    }
    objects.has_searched_reserves = true;
    let name = |id: &ActionId| objects.actions[id.0].source.name.clone();
    let listed = plan
        .listed
        .iter()
        .flat_map(|it| &it.members)
        .map(|it| &it.action);
    let no_libraries = listed.filter(|&&id| index.has_entry_points(id) || has_failed(objects, id));
    let no_libraries = Set::<_>::from_iter(no_libraries.map(name));
    let mut reserves = Vec::from_iter(
        discovery
            .reserves
            .iter()
            .copied()
            .filter(|id| !no_libraries.contains(&name(id))),
    );
    let modules = discovery.modules.iter().map(|&id| {
        let action = &objects.actions[id.0];
        (
            id,
            compile::functions_of(&action.language, &action.source.bytes),
        )
    });
    let (mut modules, mut faults) = (Vec::from_iter(modules), Vec::new());
    loop {
        let lacking = index.lacking();
        for is_last_resort in [false, true] {
            let is_wanted = |(id, functions): &mut (ActionId, Vec<String>)| {
                objects.actions[id.0].language.is_hlsl_or_slang() == is_last_resort
                    && functions.iter().any(|name| lacking.contains(name))
            };
            if !is_last_resort || reserves.is_empty() {
                reserves.extend(modules.extract_if(.., is_wanted).map(|it| it.0));
            }
        }
        if reserves.is_empty() {
            return Ok(faults);
        }
        let wanted = Set::<_>::from_iter(&reserves);
        faults.extend(objects.compile(|id, _| wanted.contains(&id), lookups));
        describe(index, objects)?;
        reserves.drain(..).for_each(|id| index.add(id));
    }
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
