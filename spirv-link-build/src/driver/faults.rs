//! Reports each fault once, though variants and the users of one library meet it again.

use crate::base::{Diagnostic, Error, Map, Result, Set};
use crate::project::discover::OutputPlan;

/// Of those that differ only in the imports that lead to them, the first with an import stays.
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

/// The value of every output; or `from_compilers`, and then each other fault with its outputs.
pub(super) fn of_outputs<T>(
    outputs: &[OutputPlan],
    results: Vec<Result<T>>,
    mut from_compilers: Vec<Diagnostic>,
) -> Result<Vec<T>> {
    let known: Set<String> = from_compilers.iter().map(Diagnostic::identity).collect();
    let mut values = Vec::with_capacity(results.len());
    let mut faults: Vec<(Diagnostic, Vec<&str>)> = Vec::new();
    let mut positions = Map::new();
    for (output, result) in outputs.iter().zip(results) {
        let diagnostics = result.map(|value| values.push(value)).err();
        for fault in diagnostics.map_or(Vec::new(), |it| distinct(it.diagnostics)) {
            let text = fault.identity();
            if !known.contains(&text) {
                let position = *positions.entry(text).or_insert(faults.len());
                if position == faults.len() {
                    faults.push((fault, Vec::new()));
                }
                faults[position].1.push(&output.name);
            }
        }
    }
    for (fault, names) in faults {
        from_compilers.push(fault.note(in_outputs(&names)));
    }
    Error::check(from_compilers).map(|()| values)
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
