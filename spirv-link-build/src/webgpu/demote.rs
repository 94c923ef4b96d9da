//! A demoted invocation runs on, so that its neighbours still get derivatives. wgpu ends one at
//! `discard`. So where a derivative may follow, the discard waits until the invocation would write to
//! memory or return.

use spirv::{Op, StorageClass};

use super::{editor, unsupported};
use crate::analysis::Uses;
use crate::base::{Result, Set, Stage};
use crate::module::{Function, Id, Inst, Module, View, grammar};
use crate::rewrite::Editor;

type Test = fn(&Module, Inst) -> bool;

fn demotes(_: &Module, inst: Inst) -> bool {
    inst.op == Op::DemoteToHelperInvocation
}

fn needs_neighbours(_: &Module, inst: Inst) -> bool {
    let name = grammar::info(inst.op).name;
    ["ImplicitLod", "DPd", "Fwidth", "Quad"]
        .iter()
        .any(|it| name.contains(it))
}

fn writes_memory(module: &Module, inst: Inst) -> bool {
    let name = grammar::info(inst.op).name;
    match module.view(inst) {
        View::Store { pointer, .. } => matches!(
            module.pointer(module.type_of(pointer)),
            Some((StorageClass::StorageBuffer | StorageClass::Uniform, _))
        ),
        _ => inst.op == Op::ImageWrite || name.starts_with("Atomic") && inst.op != Op::AtomicLoad,
    }
}

pub(super) fn defer(module: &mut Module) -> Result<()> {
    let fragments = module
        .entry_points
        .iter()
        .filter(|it| it.stage == Stage::Fragment);
    let entries = Set::from_iter(fragments.map(|it| it.function));
    if !module.code().any(|inst| demotes(module, inst)) {
        return Ok(());
    }
    let uses = Uses::new(module);
    let reached = Set::from_iter(entries.iter().flat_map(|&id| uses.reach(id).ids));
    let functions = Vec::from_iter(
        module
            .functions
            .iter()
            .filter(|it| reached.contains(&it.def.id)),
    );
    let follows = |earlier, later| first_to_follow(module, &functions, earlier, later);
    if follows(demotes, needs_neighbours).is_none() {
        return Ok(());
    }
    let guards_writes = follows(demotes, writes_memory).is_some();
    if let Some(function) = follows(writes_memory, needs_neighbours).filter(|_| guards_writes) {
        let construct = "a derivative after both a `demote` and a write to memory";
        let fault = unsupported(module, function, construct);
        return Err(fault.help("sample the textures before the write").into());
    }
    let mut editor = editor(module);
    let boolean = editor.ty(Op::TypeBool, &[]);
    let (no, yes) = (editor.scalar(boolean, 0), editor.scalar(boolean, 1));
    let pointer = editor.pointer_to(StorageClass::Private, boolean);
    let flag = editor.add_global(
        Op::Variable,
        Some(pointer),
        &[StorageClass::Private as u32, no.0],
    );
    editor.module.rename(flag, "is_demoted");
    let check = discard_if(&mut editor, flag)?;
    editor.rewrite(|editor, inst| {
        if demotes(editor, inst) {
            return editor.store(flag, yes).map(|()| true);
        }
        let ends = inst.op == Op::Return && entries.contains(&editor.owner);
        if ends || guards_writes && reached.contains(&editor.owner) && writes_memory(editor, inst) {
            editor.call(check, &[])?;
        }
        Ok(false)
    })
}

/// A function in which an instruction that passes `later` may run after one that passes `earlier`.
fn first_to_follow(
    module: &Module,
    functions: &[&Function],
    earlier: Test,
    later: Test,
) -> Option<Id> {
    let [with_earlier, with_later] = [earlier, later].map(|test| reaching(module, functions, test));
    let is = |inst, test: Test, callees: &Set<Id>| {
        test(module, inst) || module.callee(inst).is_some_and(|it| callees.contains(&it))
    };
    let found = functions.iter().find(|function| {
        let Some(first) = function
            .body
            .iter()
            .position(|&it| is(it, earlier, &with_earlier))
        else {
            return false;
        };
        // Blocks stand in the order in which they run, except that a loop starts again.
        let (before, after) = function.body.split_at(first + 1);
        let labels = Set::from_iter(after.iter().filter(|it| it.op == Op::Label).map(|it| it.id));
        let encloses = |&it: &Inst| {
            it.op == Op::LoopMerge && module.operands(it).any(|id| labels.contains(&id))
        };
        let start = before.iter().position(encloses).unwrap_or(first + 1);
        function.body[start..]
            .iter()
            .any(|&it| is(it, later, &with_later))
    });
    Some(found?.def.id)
}

/// The functions that have an instruction which passes `test`, or that call such a function.
fn reaching(module: &Module, functions: &[&Function], test: Test) -> Set<Id> {
    let (mut calls, mut pending) = (Set::new(), Vec::new());
    for function in functions {
        let (id, mut body) = (function.def.id, function.body.iter());
        calls.extend(
            body.clone()
                .filter_map(|&it| Some((module.callee(it)?, id))),
        );
        pending.extend(body.any(|&it| test(module, it)).then_some(id));
    }
    let mut found = Set::new();
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            pending.extend(
                calls
                    .iter_from(&(id, Id::NONE))
                    .take_while(|it| it.0 == id)
                    .map(|it| it.1),
            );
        }
    }
    found
}

/// Adds a function that discards the fragment if `flag` is set.
fn discard_if(editor: &mut Editor, flag: Id) -> Result<Id> {
    let [start, discard, end] = [(); 3].map(|()| editor.new_label());
    editor.code.push(start);
    let is_set = editor.load(flag)?;
    editor.write(Op::SelectionMerge, &[end.id.0, 0])?;
    editor.statement(Op::BranchConditional, &[is_set, discard.id, end.id])?;
    editor.code.push(discard);
    editor.statement(Op::Kill, &[])?;
    editor.code.push(end);
    editor.statement(Op::Return, &[])?;
    let (void, body) = (
        editor.ty(Op::TypeVoid, &[]),
        std::mem::take(&mut editor.code),
    );
    let function = editor.add_function(void, body);
    editor.module.rename(function, "discard_if_demoted");
    Ok(function)
}
