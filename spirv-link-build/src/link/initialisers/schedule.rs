//! Makes each entry point call the initialisers that it needs, in dependency order.

use spirv::{Op, StorageClass};

use super::{is_initialiser, is_mutable, written_in};
use crate::analysis::{CallGraph, FunctionIndex};
use crate::base::{Diagnostic, ErrorKind, Map, Result, Set, Sort};
use crate::link::conflict;
use crate::module::{EntryPoint, Id, Module, TranslationUnit};
use crate::rewrite::Editor;

struct Initialiser {
    function: Id,
    unit: TranslationUnit,
    /// The entry functions that call it themselves.
    callers: Vec<Id>,
    /// The `Private` variables that it writes itself. The last is the one that it declares.
    sets: Vec<Id>,
    /// Every variable that it reaches, and that code can change.
    touches: Vec<Id>,
}

struct Initialisers<'a> {
    module: &'a Module,
    positions: &'a FunctionIndex,
    all: Vec<Initialiser>,
    /// For each variable, the positions in `all` of the initialisers that may write it.
    writers: Map<Id, Vec<usize>>,
    equal_composites: Map<Id, Id>,
}

/// Returns the updated call graph.
pub(crate) fn call_initialisers(module: &mut Module, graph: CallGraph) -> Result<CallGraph> {
    let found = module
        .functions
        .iter()
        .filter(|it| is_initialiser(module, it));
    let mut functions: Vec<Id> = found.map(|function| function.def.id).collect();
    if functions.is_empty() {
        return Ok(graph);
    }
    functions.order_by_key(|&function| module.unit_of(function));
    let positions = FunctionIndex::new(module);
    let initialisers = Initialisers::new(module, &positions, &graph, &functions);
    let mut schedules = Map::new();
    for (entry, reach) in module.entry_points.iter().zip(&graph.reaches) {
        let needed = initialisers.needed_by(entry.function, &reach.ids);
        initialisers.check_reads(entry, &needed)?;
        let order = initialisers.order(entry.function, &needed)?;
        schedules.insert(entry.function, initialisers.without_repeats(order)?);
    }
    let (mut editor, functions) = (Editor::new(module), Set::from_iter(functions));
    for (entry, schedule) in schedules {
        let mut body = std::mem::take(&mut editor.module.functions[positions.of(entry)].body);
        body.retain(|&inst| {
            editor
                .callee(inst)
                .is_none_or(|it| !functions.contains(&it))
        });
        editor.module.functions[positions.of(entry)].body = body;
        for function in schedule {
            editor.call(function, &[])?;
        }
        editor.prepend_to(positions.of(entry));
    }
    Ok(CallGraph::new(module))
}

fn mutable_among(module: &Module, ids: &[Id]) -> Vec<Id> {
    ids.iter()
        .copied()
        .filter(|&id| is_mutable(module, id))
        .collect()
}

impl<'a> Initialisers<'a> {
    fn new(
        module: &'a Module,
        positions: &'a FunctionIndex,
        graph: &CallGraph,
        functions: &[Id],
    ) -> Self {
        let mut written: Map<Id, Vec<Id>> = Map::new();
        let mut written_by = |id: Id| {
            let find = || written_in(module, &module.functions[positions.of(id)]);
            written.entry(id).or_insert_with(find).clone()
        };
        let (mut all, mut writers) = (Vec::new(), Map::<Id, Vec<usize>>::new());
        let mut callers: Map<Id, Vec<Id>> = functions.iter().map(|&id| (id, Vec::new())).collect();
        for caller in module.function_ids() {
            for &used in graph.uses.direct(caller) {
                callers.entry(used).and_modify(|it| it.push(caller));
            }
        }
        let reaches = graph.uses.reach_each(functions.iter().copied());
        for (&function, reach) in functions.iter().zip(reaches) {
            let calls = reach
                .ids
                .iter()
                .filter(|&&id| module.def(id).op == Op::Function);
            for variable in Set::from_iter(calls.flat_map(|&id| written_by(id))) {
                writers.entry(variable).or_default().push(all.len());
            }
            all.push(Initialiser {
                function,
                unit: module.unit_of(function),
                callers: callers.remove(&function).unwrap_or_default(),
                sets: module.of_class(&written_by(function), StorageClass::Private),
                touches: mutable_among(module, &reach.ids),
            });
        }
        Self {
            module,
            positions,
            all,
            writers,
            equal_composites: equal_composites(module),
        }
    }

    /// The initialisers that `entry` calls, those that write a variable in `reached`, and those
    /// that they need in turn.
    fn needed_by(&self, entry: Id, reached: &[Id]) -> Set<usize> {
        let is_own = |&index: &usize| self.all[index].callers.contains(&entry);
        let mut needed = Set::from_iter((0..self.all.len()).filter(is_own));
        // A file's other entry points have their own.
        let unit = self.module.unit_of(entry);
        let applies =
            |&&index: &&usize| self.all[index].unit != unit || self.all[index].callers.is_empty();
        let mut pending = mutable_among(self.module, reached);
        let mut seen: Set<Id> = pending.iter().copied().collect();
        while let Some(variable) = pending.pop() {
            let writers = self
                .writers
                .get(&variable)
                .into_iter()
                .flatten()
                .filter(applies);
            for &index in writers.filter(|&&index| needed.insert(index)) {
                let touched = self.all[index].touches.iter();
                pending.extend(touched.filter(|&&it| seen.insert(it)));
            }
        }
        needed
    }

    /// An entry point sets its own globals only after the initialisers have run.
    fn check_reads(&self, entry: &EntryPoint, needed: &Set<usize>) -> Result<()> {
        let module = self.module;
        let own = written_in(module, &module.functions[self.positions.of(entry.function)]);
        let is_late = |&&id: &&Id| {
            module.is_in(id, StorageClass::Private)
                && own.contains(&id)
                && !self.writers.contains_key(&id)
                && module.initializer(id).is_none()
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
                    .help("give that variable its value where it is declared")
                    .into());
            }
        }
        Ok(())
    }

    /// The initialisers that must run before each: earlier statements of its file where order
    /// matters, and for a variable that its file does not initialise, those of the first file that
    /// does.
    fn prerequisites(&self, entry: TranslationUnit, needed: &Set<usize>) -> Map<usize, Set<usize>> {
        let mut before: Map<usize, Set<usize>> = Map::new();
        for &user in needed {
            for variable in &self.all[user].touches {
                let writers = self.writers.get(variable).into_iter().flatten().copied();
                let (own, others): (Vec<usize>, Vec<usize>) = writers
                    .filter(|it| needed.contains(it))
                    .partition(|&it| self.all[it].unit == self.all[user].unit);
                for &writer in own.iter().filter(|&&it| it != user) {
                    before
                        .entry(writer.max(user))
                        .or_default()
                        .insert(writer.min(user));
                }
                let sets = |&it: &usize| self.all[it].sets.contains(variable);
                let declares = |&it: &usize| self.all[it].sets.last() == Some(variable);
                let first = others
                    .iter()
                    .copied()
                    .filter(sets)
                    .min_by_key(|&it| self.all[it].unit == entry);
                if let Some(first) = first
                    && !own.iter().any(|it| *it <= user && declares(it))
                {
                    let later = others
                        .into_iter()
                        .filter(|it| declares(it) && self.all[*it].unit == self.all[first].unit);
                    before.entry(user).or_default().extend(later.chain([first]));
                }
            }
        }
        before
    }

    /// Orders the initialisers as `#include` would: libraries in input order, each statement after
    /// what it needs, and the entry point's own file last.
    fn order(&self, entry: Id, needed: &Set<usize>) -> Result<Vec<usize>> {
        let unit = self.module.unit_of(entry);
        let mut before = self.prerequisites(unit, needed);
        let mut roots = Vec::from_iter(needed.iter().copied());
        roots.order_by_key(|&index| self.all[index].unit == unit);
        let (mut order, mut begun, mut done) = (Vec::new(), Set::new(), Set::new());
        for root in roots {
            let mut stack = Vec::from_iter(begun.insert(root).then_some(root));
            while let Some(&top) = stack.last() {
                match before.get_mut(&top).and_then(Set::pop_first) {
                    Some(next) if begun.insert(next) => stack.push(next),
                    Some(next) if done.contains(&next) => {}
                    Some(next) => {
                        return Err(self
                            .cycle(stack.into_iter().skip_while(|&it| it != next))
                            .into());
                    }
                    None => {
                        done.insert(top);
                        order.extend(stack.pop());
                    }
                }
            }
        }
        Ok(order)
    }

    fn cycle(&self, members: impl Iterator<Item = usize>) -> Diagnostic {
        let mut error = conflict("global initialisers depend on each other in a cycle".into());
        for &variable in members
            .filter_map(|index| self.all[index].sets.last())
            .take(20)
        {
            error = error
                .note(format!(
                    "{} cannot be set first",
                    self.module.mention(variable)
                ))
                .label(self.module.label(variable, ""));
        }
        error
    }

    /// Returns the functions to call. Every file that includes a header repeats its initialisers,
    /// and only those of the first file run.
    fn without_repeats(&self, order: Vec<usize>) -> Result<Vec<Id>> {
        let (mut first, mut met, mut calls) = (Map::new(), Set::new(), Vec::new());
        for own in order.into_iter().map(|index| &self.all[index]) {
            if let Some(&variable) = own.sets.last()
                && met.insert((variable, own.unit, &own.callers))
                && let Some(earlier) = first.get(&variable)
            {
                self.check_agree(variable, [*earlier, own])?;
                continue;
            }
            if let Some(&variable) = own.sets.last() {
                first.entry(variable).or_insert(own);
            }
            calls.push(own.function);
        }
        Ok(calls)
    }

    /// Checks that two copies agree, since a macro can give a header other values in each file.
    fn check_agree(&self, variable: Id, both: [&Initialiser; 2]) -> Result<()> {
        let module = self.module;
        let [a, b] = both.map(|it| {
            let body = &module.functions[self.positions.of(it.function)].body;
            let used = body.iter().flat_map(|&inst| module.used_ids(inst));
            let is_value = |&id: &Id| {
                matches!(
                    module.def(id).op,
                    Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantComposite
                )
            };
            Set::from_iter(
                used.filter(is_value)
                    .map(|id| *self.equal_composites.get(&id).unwrap_or(&id)),
            )
        });
        if a == b || both[0].unit == both[1].unit {
            return Ok(());
        }
        let [a, b] = both.map(|it| module.location(it.function).file);
        let message = format!(
            "{a} and {b} give {} different first values",
            module.mention(variable)
        );
        let error = module
            .fault(ErrorKind::Link, variable, message)
            .note("a header's variable is one variable for all who include it");
        Err(error
            .help("let both see the same macros, or declare it in each file")
            .into())
    }
}

/// Maps each composite constant to the first with the same parts. Their types may differ, since
/// glslang gives some a stride.
fn equal_composites(module: &Module) -> Map<Id, Id> {
    let (mut equals, mut by_parts) = (Map::new(), Map::<Vec<Id>, Id>::new());
    for &inst in module
        .globals
        .iter()
        .filter(|it| it.op == Op::ConstantComposite)
    {
        let parts = module
            .operands(inst)
            .map(|part| *equals.get(&part).unwrap_or(&part));
        let first = *by_parts.entry(parts.collect()).or_insert(inst.id);
        equals.insert(inst.id, first);
    }
    equals
}
