//! Makes each entry point call the initialisers that it needs, in dependency order.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use spirv::{Op, StorageClass};

use super::{is_initialiser, written_in};
use crate::base::Result;
use crate::link::{Graph, conflict, mention};
use crate::module::{Id, Module, Unit};

struct Initialiser {
    function: Id,
    unit: Unit,
    /// The variables that it initialises.
    sets: Vec<Id>,
    /// Every `Private` variable that it reaches.
    touches: Vec<Id>,
}

/// Returns whether it added a call.
pub(in crate::link) fn call(module: &mut Module, graph: &Graph) -> Result<bool> {
    let found = module
        .functions
        .iter()
        .filter(|function| is_initialiser(module, function));
    let mut functions: Vec<Id> = found.map(|function| function.def.id).collect();
    if functions.is_empty() {
        return Ok(false);
    }
    functions.sort_by_key(|&function| module.unit_of(function));
    let positions = module.function_positions();
    let position = |function: Id| positions[function.index()] as usize - 1;
    let mut written: HashMap<Id, Vec<Id>> = HashMap::new();
    let mut written_by = |function: Id| {
        written
            .entry(function)
            .or_insert_with(|| written_in(module, &module.functions[position(function)]))
            .clone()
    };
    let is_private = |id: &Id| module.storage_class(*id) == Some(StorageClass::Private);

    let mut all = Vec::new();
    let mut writers: BTreeMap<Id, Vec<usize>> = BTreeMap::new();
    for (&function, reach) in functions
        .iter()
        .zip(graph.uses.reach_each(functions.iter().copied()))
    {
        let calls = reach
            .ids
            .iter()
            .copied()
            .filter(|&id| module.def(id).op == Op::Function);
        let writes: BTreeSet<Id> = calls.flat_map(&mut written_by).collect();
        for &variable in &writes {
            writers.entry(variable).or_default().push(all.len());
        }
        let touches = reach.ids.into_iter().filter(is_private).collect();
        all.push(Initialiser {
            function,
            unit: module.unit_of(function),
            sets: written_by(function),
            touches,
        });
    }

    let mut schedules = BTreeMap::new();
    for (entry, reach) in module.entry_points.iter().zip(&graph.reaches) {
        let mut needed = BTreeSet::new();
        let mut pending: Vec<Id> = reach.ids.iter().copied().filter(is_private).collect();
        let mut seen: HashSet<Id> = pending.iter().copied().collect();
        while let Some(variable) = pending.pop() {
            for &index in writers
                .get(&variable)
                .into_iter()
                .flatten()
                .filter(|&&index| needed.insert(index))
            {
                pending.extend(
                    all[index]
                        .touches
                        .iter()
                        .filter(|&&other| seen.insert(other)),
                );
            }
        }
        let own = written_by(entry.function);
        for initialiser in needed.iter().map(|&index| &all[index]) {
            let is_late = |variable: &&Id| {
                own.contains(variable)
                    && !writers.contains_key(variable)
                    && module.id(module.def(**variable), 4) == Id::NONE
            };
            if let Some(&variable) = initialiser.touches.iter().find(is_late) {
                let message = format!(
                    "an initialiser of {} reads {} before `{}` sets it",
                    module.location(initialiser.function).file,
                    mention(module, variable),
                    entry.name
                );
                return Err(conflict(message)
                    .help("move that variable into a library, or make it `const`")
                    .into());
            }
        }
        schedules.insert(entry.function, order(module, &all, &needed, &writers)?);
    }

    let mut changed = false;
    for (entry, schedule) in schedules {
        let calls: Vec<_> = schedule
            .into_iter()
            .map(|function| {
                module.make_value(Op::FunctionCall, module.type_of(function), &[function.0])
            })
            .collect();
        changed |= !calls.is_empty();
        let function = &mut module.functions[position(entry)];
        let start = function.code_start();
        function.body.splice(start..start, calls);
    }
    Ok(changed)
}

/// A file's statements keep their order where it matters, and a variable is set before another
/// file uses it.
fn order(
    module: &Module,
    all: &[Initialiser],
    needed: &BTreeSet<usize>,
    writers: &BTreeMap<Id, Vec<usize>>,
) -> Result<Vec<Id>> {
    // Each pair is an initialiser and one that waits for it.
    let mut edges = BTreeSet::new();
    for &user in needed {
        for variable in &all[user].touches {
            for &writer in writers
                .get(variable)
                .into_iter()
                .flatten()
                .filter(|&&writer| writer != user)
            {
                if all[writer].unit == all[user].unit {
                    edges.insert((writer.min(user), writer.max(user)));
                } else if all[writer].sets.contains(variable) {
                    edges.insert((writer, user));
                }
            }
        }
    }
    let mut waits = vec![0; all.len()];
    edges.iter().for_each(|&(_, later)| waits[later] += 1);
    let mut ready: BTreeSet<usize> = needed
        .iter()
        .copied()
        .filter(|&index| waits[index] == 0)
        .collect();
    let mut schedule = Vec::new();
    while let Some(next) = ready.pop_first() {
        schedule.push(all[next].function);
        for &(_, later) in edges.range((next, 0)..(next + 1, 0)) {
            waits[later] -= 1;
            if waits[later] == 0 {
                ready.insert(later);
            }
        }
    }
    if schedule.len() == needed.len() {
        return Ok(schedule);
    }
    let mut error = conflict("global initialisers depend on each other in a cycle".into());
    let stuck = needed
        .iter()
        .filter(|&&index| waits[index] != 0)
        .filter_map(|&index| all[index].sets.last());
    error.notes.extend(
        stuck
            .take(20)
            .map(|&variable| format!("{} cannot be set first", mention(module, variable))),
    );
    Err(error.into())
}
