//! Reports each fault once, though variants and the users of one library meet it again.

use crate::base::{Diagnostic, Error, Map, Result};
use crate::project::OutputPlan;

/// Drops repeats. Where faults differ only in the imports that lead to them, the first with an import stays.
pub(super) fn distinct(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let (mut kept, mut positions) = (Vec::<Diagnostic>::new(), Map::new());
    for diagnostic in diagnostics {
        let position = *positions.entry(diagnostic.identity()).or_insert(kept.len());
        match kept.get_mut(position) {
            None => kept.push(diagnostic),
            Some(first) if !first.is_imported() => *first = diagnostic,
            Some(_) => {}
        }
    }
    kept
}

pub(super) fn without_repeats(error: Error) -> Error {
    let diagnostics = distinct(error.diagnostics);
    Error { diagnostics }
}

/// Returns the value of every output, or else each fault once, with the outputs that it stops.
/// The faults in `from_compilers` come first. They name their files, so they name only variants.
pub(super) fn of_outputs<T>(
    outputs: &[OutputPlan],
    results: Vec<Result<T>>,
    from_compilers: Vec<Diagnostic>,
) -> Result<Vec<T>> {
    let mut faults = Vec::from_iter(
        distinct(from_compilers)
            .into_iter()
            .map(|it| (it, Vec::new())),
    );
    let mut positions = Map::from_iter(faults.iter().map(|it| it.0.identity()).zip(0..));
    let (compile_faults, mut values) = (faults.len(), Vec::with_capacity(results.len()));
    for (output, result) in outputs.iter().zip(results) {
        let error = result.map(|value| values.push(value)).err();
        for fault in error.map_or(Vec::new(), |it| distinct(it.diagnostics)) {
            let position = *positions.entry(fault.identity()).or_insert(faults.len());
            if position == faults.len() {
                faults.push((fault, Vec::new()));
            }
            if position >= compile_faults || output.is_variant {
                faults[position].1.push(&*output.name);
            }
        }
    }
    let noted = faults.into_iter().map(|(fault, names)| match names[..] {
        [] => fault,
        _ => fault.note(in_outputs(&names)),
    });
    Error::check(noted.collect()).map(|()| values)
}

fn in_outputs(names: &[&str]) -> String {
    const SHOWN: usize = 3;
    let shown = names[..names.len().min(SHOWN)].join("`, `");
    match names.len() {
        1 => format!("in output `{shown}`"),
        ..=SHOWN => format!("in outputs `{shown}`"),
        count => format!("in outputs `{shown}` and {} more", count - SHOWN),
    }
}
