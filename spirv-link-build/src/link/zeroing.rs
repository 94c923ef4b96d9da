//! Workgroup variables that start as zeros, as all of WGSL's do.
//!
//! SPIR-V says so with a null initialiser, which Vulkan allows only with a device feature and naga
//! not at all. wgpu zeroes these variables itself; for Vulkan each entry point gets a prologue.

use spirv::{
    BuiltIn, Capability, Decoration, MemoryAccess, MemoryModel, MemorySemantics, Op, Scope,
    StorageClass,
};

use crate::analysis::{CallGraph, FunctionIndex};
use crate::base::{Map, Result, Set, Target};
use crate::module::{Id, Module, View};
use crate::rewrite::Editor;

pub(crate) fn zero_workgroup_memory(
    module: &mut Module,
    graph: &CallGraph,
    target: Target,
) -> Result<()> {
    // A library keeps its initialisers for the link that knows the entry points.
    if matches!(target, Target::Spirv(_)) || module.has_capability(Capability::Linkage) {
        return Ok(());
    }
    let mut editor = Editor::new(module);
    let zeros = take_initialisers(&mut editor)?;
    if zeros.is_empty() || target == Target::Wgpu {
        return Ok(());
    }
    let (positions, mut done) = (FunctionIndex::new(&editor), Set::new());
    for (at, reach) in graph.reaches.iter().enumerate() {
        let entry = editor.entry_points[at].function;
        let reached = reach.ids.iter();
        let stores = Vec::from_iter(reached.filter_map(|id| Some((*id, *zeros.get(id)?))));
        if !stores.is_empty() && done.insert(entry) {
            let index = invocation_index(&mut editor, at);
            let prologue = prologue(&mut editor, entry, index, &stores)?;
            editor.call(prologue, &[])?;
            editor.prepend_to(positions.of(entry));
        }
    }
    Ok(())
}

/// Removes the null initialiser of each workgroup variable, and returns them by variable.
fn take_initialisers(editor: &mut Editor) -> Result<Map<Id, Id>> {
    let mut zeros = Map::new();
    for at in 0..editor.globals.len() {
        let inst = editor.globals[at];
        if let View::Variable {
            id,
            storage,
            initializer: Some(value),
            ..
        } = editor.view(inst)
            && storage == Some(StorageClass::Workgroup)
            && editor.def(value).op == Op::ConstantNull
        {
            zeros.insert(id, value);
            editor.module.globals[at] = editor.uninitialised(inst)?;
        }
    }
    Ok(zeros)
}

/// The `LocalInvocationIndex` of an entry point, which may list only one.
fn invocation_index(editor: &mut Editor, entry: usize) -> Id {
    const INDEX: BuiltIn = BuiltIn::LocalInvocationIndex;
    let mut listed = editor.entry_points[entry].interface.iter();
    if let Some(&id) = listed.find(|&&id| editor.builtin_of(id) == Some(INDEX)) {
        return id;
    }
    let uint = editor.uint();
    let index = editor.variable(StorageClass::Input, uint);
    let module = &mut *editor.module;
    module.set_decoration(index, Decoration::BuiltIn, &[INDEX as u32]);
    let function = module.entry_points[entry].function;
    for entry in &mut module.entry_points {
        entry
            .interface
            .extend((entry.function == function).then_some(index));
    }
    index
}

/// Adds a function in which the first invocation makes `stores`, and the others wait for it.
fn prologue(editor: &mut Editor, entry: Id, index: Id, stores: &[(Id, Id)]) -> Result<Id> {
    let uint = editor.uint();
    let boolean = editor.booleans_like(uint);
    let ordering = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    let [zero, scope, ordering] =
        [0, Scope::Workgroup as u32, ordering.bits()].map(|value| editor.index(value));
    // The Vulkan memory model orders only the accesses that ask for it.
    let shared = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::NON_PRIVATE_POINTER;
    let access: &[u32] = match editor.memory == MemoryModel::Vulkan as u32 {
        true => &[shared.bits(), scope.0],
        false => &[],
    };
    let [start, fill, wait] = [(); 3].map(|()| editor.new_label());
    editor.code.push(start);
    let own = editor.load(index)?;
    let is_first = editor.value(Op::IEqual, boolean, &[own, zero])?;
    editor.write(Op::SelectionMerge, &[wait.id.0, 0])?;
    editor.statement(Op::BranchConditional, &[is_first, fill.id, wait.id])?;
    editor.code.push(fill);
    for &(variable, zeros) in stores {
        editor.write(Op::Store, &[&[variable.0, zeros.0], access].concat())?;
    }
    editor.statement(Op::Branch, &[wait.id])?;
    editor.code.push(wait);
    editor.statement(Op::ControlBarrier, &[scope, scope, ordering])?;
    editor.statement(Op::Return, &[])?;
    let body = std::mem::take(&mut editor.code);
    let function = editor.add_function(editor.type_of(entry), body);
    editor.module.rename(function, "zero_workgroup_memory");
    Ok(function)
}
