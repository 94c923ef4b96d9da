//! Other compilers, such as Slang, initialise globals at the start of each entry point, and do not
//! say where that ends. Their exports need those values under another file's entry point too.

use spirv::{Capability, Op, SourceLanguage, StorageClass};

use super::split::{ends, variables_and_code};
use super::{Pointers, is_entry, is_initialiser, written_in};
use crate::analysis::{CallGraph, FunctionIndex, Uses};
use crate::base::{Error, ErrorKind, Map, Result, Set};
use crate::module::{Function, Id, Inst, Module, TranslationUnit, View};
use crate::rewrite::Editor;

fn is_unset(module: &Module, id: Id) -> bool {
    module.is_in(id, StorageClass::Private) && module.initializer(id).is_none()
}

/// The files whose exports another tool has compiled. Ours have notes with parameter directions.
fn foreign_units(module: &Module, wanted: impl Fn(Id) -> bool) -> Set<TranslationUnit> {
    if !module.has_capability(Capability::Linkage)
        || !module.variables().any(|id| is_unset(module, id))
    {
        return Set::new();
    }
    let is_foreign = |id: Id| {
        module
            .notes
            .get(&id)
            .is_none_or(|it| it.directions.is_none())
    };
    let exports = module.functions.iter().filter(|it| {
        wanted(it.def.id) && module.is_export(it.def.id) && !is_initialiser(module, it)
    });
    exports
        .map(|it| it.def.id)
        .filter(|&id| is_foreign(id))
        .map(|id| module.unit_of(id))
        .collect()
}

/// Makes an initialiser of the leading statements of each such entry point.
pub(super) fn extract(module: &mut Module) -> Result<()> {
    let units = foreign_units(module, |id| {
        module.input_of(id).is_some_and(|it| it.has_entry_points)
    });
    if units.is_empty() {
        return Ok(());
    }
    let uses = Uses::new(module);
    let found = module
        .functions
        .iter()
        .enumerate()
        .filter_map(|(at, function)| {
            let id = function.def.id;
            (units.contains(&module.unit_of(id)) && is_entry(module, id)).then_some(())?;
            Some((at, last_initialisation(module, &uses, function)?))
        });
    let found = Vec::from_iter(found);
    let mut editor = Editor::new(module);
    found
        .into_iter()
        .try_for_each(|(at, last)| editor.extract_initialiser(at, last))
}

/// The last of the leading stores that each initialise a global, and that any stage could run
/// without other effects.
fn last_initialisation(module: &Module, uses: &Uses, entry: &Function) -> Option<Inst> {
    let (_, code) = variables_and_code(module, entry);
    let is_harmless = |id: Id| match module.storage_class(id) {
        None => !module.symbol(id).is_some_and(|it| it.is_initialiser()),
        Some(class) => class == StorageClass::Private || module.is_read_only(id),
    };
    let is_pure = |&inst: &Inst| {
        let leaves = matches!(inst.op, Op::Return | Op::Kill | Op::TerminateInvocation);
        let mut used = module.used_ids(inst).filter(|&id| uses.node(id) != 0);
        !leaves
            && used.all(|id| match module.callee(inst) {
                Some(_) => uses.reach(id).ids.into_iter().all(is_harmless),
                None => is_harmless(id),
            })
    };
    let (mut set, mut start, mut last) = (Set::new(), 0, None);
    for end in ends(module, entry, &code) {
        let is_first = matches!(module.view(code[end]), View::Store { pointer, .. } if is_unset(module, pointer) && set.insert(pointer));
        if !is_first || !code[start..=end].iter().all(is_pure) {
            break;
        }
        (start, last) = (end + 1, Some(code[end]));
    }
    last
}

/// Refuses globals whose first value may be lost, once the initialisers are called.
pub(crate) fn check_lost_initialisers(module: &Module, graph: &CallGraph) -> Result<()> {
    let units = foreign_units(module, |_| true);
    if units.is_empty() {
        return Ok(());
    }
    let positions = FunctionIndex::new(module);
    let (mut set_by_entries, mut initialised) = (Set::new(), Set::new());
    for function in module
        .functions
        .iter()
        .filter(|it| units.contains(&module.unit_of(it.def.id)))
    {
        if is_initialiser(module, function) {
            initialised.insert(module.unit_of(function.def.id));
        } else if is_entry(module, function.def.id) {
            set_by_entries.extend(written_in(module, function));
        }
    }
    // Slang drops the initialisers of a module that has no entry point.
    let is_bare_slang = |id| {
        let is_slang = module
            .input_of(id)
            .is_some_and(|it| !it.has_entry_points && it.is_written_in(&[SourceLanguage::Slang]));
        is_slang && !initialised.contains(&module.unit_of(id))
    };
    // For each variable, whether every entry point that reaches it also sets it somewhere.
    let mut is_set_first = Map::new();
    for reach in &graph.reaches {
        let own = module.unit_of(reach.ids[0]);
        let is_at_risk = |&id: &Id| {
            is_unset(module, id)
                && module.unit_of(id) != own
                && (set_by_entries.contains(&id) || is_bare_slang(id))
        };
        for variable in reach.ids.iter().copied().filter(is_at_risk) {
            let mut functions = reach.ids.iter().filter_map(|&id| positions.get(id));
            *is_set_first.entry(variable).or_insert(true) &= match is_bare_slang(variable) {
                // Nothing shows whether it had a first value, so no read may come before a write.
                true => is_surely_set_first(module, graph, &positions, reach.ids[0], variable),
                false => {
                    functions.any(|at| sets_before_reading(module, &module.functions[at], variable))
                }
            };
        }
    }
    let explain = |id: Id| {
        let message = format!(
            "{} has no first value outside its own file's entry point",
            module.mention(id)
        );
        module.fault(ErrorKind::Link, id, message)
.help("compile that file with an entry point, even an empty one, and let its initialisers read no stage input or writable resource")
    };
    let unset = is_set_first.iter().filter(|it| !it.1);
    Error::check(unset.map(|it| explain(*it.0)).collect())
}

/// Whether the first thing that `function` does with `variable` is a store to all of it, on every path.
fn is_surely_set_first(
    module: &Module,
    graph: &CallGraph,
    positions: &FunctionIndex,
    mut function: Id,
    variable: Id,
) -> bool {
    let mut seen = Set::new();
    while let Some(at) = positions.get(function).filter(|_| seen.insert(function)) {
        let reaches = |id| {
            id == variable
                || positions.get(id).is_some() && graph.uses.reach(id).ids.contains(&variable)
        };
        // The labels that end the branches and loops which the code is in.
        let (mut merges, mut may_have_returned) = (Vec::new(), false);
        let first = module.functions[at].body.iter().find(|&&inst| {
            match inst.op {
                Op::SelectionMerge | Op::LoopMerge => merges.extend(module.operands(inst).next()),
                Op::Label => merges.retain(|&id| id != inst.id),
                Op::Return | Op::ReturnValue => may_have_returned = true,
                _ => {}
            }
            module.used_ids(inst).any(|id| id != inst.id && reaches(id))
        });
        // An entry point that returns early reads nothing afterwards.
        let is_sure = merges.is_empty() && (!may_have_returned || seen.len() == 1);
        match first.filter(|_| is_sure).map(|&inst| module.view(inst)) {
            Some(View::Store { pointer, .. }) => return pointer == variable,
            Some(View::FunctionCall { callee, .. }) => function = callee,
            _ => return false,
        }
    }
    false
}

fn sets_before_reading(module: &Module, function: &Function, variable: Id) -> bool {
    let mut pointers = Pointers::default();
    let first = function
        .body
        .iter()
        .find_map(|&inst| match module.view(inst) {
            View::Load { pointer } => {
                (pointers.variable(module, pointer) == Some(variable)).then_some(false)
            }
            _ => pointers
                .written_by(module, inst)
                .contains(&variable)
                .then_some(true),
        });
    first == Some(true)
}
