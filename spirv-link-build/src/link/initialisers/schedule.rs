//! Makes each entry point call the initialisers that it needs, in dependency order.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use spirv::{Op, StorageClass};

use super::{is_initialiser, written_in};
use crate::analysis::{CallGraph, FunctionIndex};
use crate::base::{ErrorKind, Result};
use crate::link::conflict;
use crate::module::{EntryPoint, Id, Module, TranslationUnit};
use crate::rewrite::Editor;

struct Initialiser {
    function: Id,
    unit: TranslationUnit,
    /// The variables that it initialises.
    sets: Vec<Id>,
    /// Every `Private` variable that it reaches.
    touches: Vec<Id>,
}

struct Initialisers<'a> {
    module: &'a Module,
    positions: &'a FunctionIndex,
    all: Vec<Initialiser>,
    /// By variable: the positions in `all` of those that may write it, through calls too.
    writers: BTreeMap<Id, Vec<usize>>,
}

/// Returns the graph as it then is.
pub(crate) fn call_initialisers(module: &mut Module, graph: CallGraph) -> Result<CallGraph> {
    let found = module
        .functions
        .iter()
        .filter(|it| is_initialiser(module, it));
    let mut functions: Vec<Id> = found.map(|function| function.def.id).collect();
    if functions.is_empty() {
        return Ok(graph);
    }
    functions.sort_by_key(|&function| module.unit_of(function));
    let positions = FunctionIndex::new(module);
    let initialisers = Initialisers::new(module, &positions, &graph, &functions);
    let mut schedules = BTreeMap::new();
    for (entry, reach) in module.entry_points.iter().zip(&graph.reaches) {
        let needed = initialisers.needed_by(&reach.ids);
        initialisers.check_reads(entry, &needed)?;
        schedules.insert(entry.function, initialisers.order(&needed)?);
    }
    let mut editor = Editor::new(module);
    for (entry, schedule) in schedules {
        for function in schedule {
            editor.call(function, &[])?;
        }
        editor.prepend_to(positions.of(entry));
    }
    Ok(CallGraph::new(module))
}

fn private_among(module: &Module, ids: &[Id]) -> Vec<Id> {
    let is_private = |&id: &Id| module.is_in(id, StorageClass::Private);
    ids.iter().copied().filter(is_private).collect()
}

impl<'a> Initialisers<'a> {
    fn new(
        module: &'a Module,
        positions: &'a FunctionIndex,
        graph: &CallGraph,
        functions: &[Id],
    ) -> Self {
        let mut written: HashMap<Id, Vec<Id>> = HashMap::new();
        let mut written_by = |id: Id| {
            let find = || written_in(module, &module.functions[positions.of(id)]);
            written.entry(id).or_insert_with(find).clone()
        };
        let (mut all, mut writers) = (Vec::new(), BTreeMap::<Id, Vec<usize>>::new());
        let reaches = graph.uses.reach_each(functions.iter().copied());
        for (&function, reach) in functions.iter().zip(reaches) {
            let calls = reach
                .ids
                .iter()
                .filter(|&&id| module.def(id).op == Op::Function);
            for variable in BTreeSet::from_iter(calls.flat_map(|&id| written_by(id))) {
                writers.entry(variable).or_default().push(all.len());
            }
            all.push(Initialiser {
                function,
                unit: module.unit_of(function),
                sets: written_by(function),
                touches: private_among(module, &reach.ids),
            });
        }
        Self {
            module,
            positions,
            all,
            writers,
        }
    }

    /// Those that write a variable among `reached`, and those that they need in turn.
    fn needed_by(&self, reached: &[Id]) -> BTreeSet<usize> {
        let mut needed = BTreeSet::new();
        let mut pending = private_among(self.module, reached);
        let mut seen: HashSet<Id> = pending.iter().copied().collect();
        while let Some(variable) = pending.pop() {
            let writers = self.writers.get(&variable).into_iter().flatten();
            for &index in writers.filter(|&&index| needed.insert(index)) {
                pending.extend(
                    self.all[index]
                        .touches
                        .iter()
                        .filter(|&&it| seen.insert(it)),
                );
            }
        }
        needed
    }

    /// An entry point sets its own globals only after the initialisers have run.
    fn check_reads(&self, entry: &EntryPoint, needed: &BTreeSet<usize>) -> Result<()> {
        let module = self.module;
        let own = written_in(module, &module.functions[self.positions.of(entry.function)]);
        let is_late = |&&id: &&Id| {
            own.contains(&id) && !self.writers.contains_key(&id) && module.initializer(id).is_none()
        };
        for initialiser in needed.iter().map(|&index| &self.all[index]) {
            if let Some(&variable) = initialiser.touches.iter().find(is_late) {
                let message = format!(
                    "an initialiser of {} reads {} before `{}` sets it",
                    module.location(initialiser.function).file,
                    module.mention(variable),
                    entry.name
                );
                let error = module.fault(ErrorKind::Link, variable, message);
                return Err(error
                    .help("move that variable into a library, or make it `const`")
                    .into());
            }
        }
        Ok(())
    }

    /// A file's statements keep their order where it matters, and a variable is set before another
    /// file uses it.
    fn order(&self, needed: &BTreeSet<usize>) -> Result<Vec<Id>> {
        let Self {
            module,
            all,
            writers,
            ..
        } = self;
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
        for &variable in stuck.take(20) {
            error = error
                .note(format!("{} cannot be set first", module.mention(variable)))
                .label(module.label(variable, ""));
        }
        Err(error.into())
    }
}
