//! Workgroup variables that start as zeros, as all of WGSL's do.
//!
//! SPIR-V says so with a null initialiser, which Vulkan allows only with a device feature and naga
//! not at all. wgpu zeroes these variables itself; for Vulkan each entry point gets a prologue.

use std::collections::{BTreeMap, BTreeSet};

use spirv::{
    BuiltIn, Capability, Decoration, MemoryAccess, MemoryModel, MemorySemantics, Op, Scope,
    StorageClass,
};

use super::Graph;
use crate::base::Target;
use crate::module::{Function, Id, Module};

pub(super) fn lower(module: &mut Module, graph: &Graph, target: Target) {
    // A library keeps its initialisers for the link that knows the entry points.
    if matches!(target, Target::Spirv(_)) || module.has_capability(Capability::Linkage) {
        return;
    }
    let zeros = take_initialisers(module);
    if zeros.is_empty() || target == Target::Wgpu {
        return;
    }
    let mut done = BTreeSet::new();
    for (at, reach) in graph.reaches.iter().enumerate() {
        let entry = module.entry_points[at].function;
        let reached = reach.ids.iter();
        let stores: Vec<(Id, Id)> = reached
            .filter_map(|id| Some((*id, *zeros.get(id)?)))
            .collect();
        if stores.is_empty() || !done.insert(entry) {
            continue;
        }
        let index = invocation_index(module, at);
        let prologue = prologue(module, entry, index, &stores);
        let call = module.make_value(Op::FunctionCall, module.type_of(entry), &[prologue.0]);
        if let Some(function) = module.functions.iter_mut().find(|one| one.def.id == entry) {
            let start = function.code_start();
            function.body.insert(start, call);
        }
    }
}

/// Removes each null initialiser of a workgroup variable, and gives it by its variable.
fn take_initialisers(module: &mut Module) -> BTreeMap<Id, Id> {
    let mut zeros = BTreeMap::new();
    for at in 0..module.globals.len() {
        let inst = module.globals[at];
        if matches!(inst.op, Op::Variable)
            && module.word(inst, 3) == StorageClass::Workgroup as u32
            && module.def(module.id(inst, 4)).op == Op::ConstantNull
        {
            zeros.insert(inst.id, module.id(inst, 4));
            let head = module.words(inst)[1..4].to_vec();
            module.globals[at] = module.make(Op::Variable, &head);
        }
    }
    zeros
}

/// The `LocalInvocationIndex` of an entry point, which may list only one.
fn invocation_index(module: &mut Module, entry: usize) -> Id {
    const INDEX: u32 = BuiltIn::LocalInvocationIndex as u32;
    let mut listed = module.entry_points[entry].interface.iter();
    if let Some(&id) =
        listed.find(|&&id| module.decoration_value(id, Decoration::BuiltIn) == Some(INDEX))
    {
        return id;
    }
    let input = StorageClass::Input as u32;
    let uint = module.intern(Op::TypeInt, Id::NONE, &[32, 0]);
    let pointer = module.intern(Op::TypePointer, Id::NONE, &[input, uint.0]);
    let index = module.push_global(Op::Variable, pointer, &[input]);
    module.set_decoration(index, Decoration::BuiltIn, &[INDEX]);
    let function = module.entry_points[entry].function;
    for entry in &mut module.entry_points {
        entry
            .interface
            .extend((entry.function == function).then_some(index));
    }
    index
}

/// Adds a function in which the first invocation makes `stores`, and the others wait for it.
fn prologue(module: &mut Module, entry: Id, index: Id, stores: &[(Id, Id)]) -> Id {
    let uint = module.intern(Op::TypeInt, Id::NONE, &[32, 0]);
    let boolean = module.intern(Op::TypeBool, Id::NONE, &[]);
    let ordering = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    let [zero, scope, ordering] = [0, Scope::Workgroup as u32, ordering.bits()]
        .map(|value| module.intern(Op::Constant, uint, &[value]).0);
    // The Vulkan memory model orders only the accesses that ask for it.
    let shared = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::NON_PRIVATE_POINTER;
    let access: &[u32] = match module.memory == MemoryModel::Vulkan as u32 {
        true => &[shared.bits(), scope],
        false => &[],
    };

    let signature = module.word(module.def(entry), 4);
    let def = module.make_value(Op::Function, module.type_of(entry), &[0, signature]);
    let [start, fill, wait] = [(); 3].map(|()| module.make_value(Op::Label, Id::NONE, &[]));
    let own = module.make_value(Op::Load, module.content_type(index), &[index.0]);
    let is_first = module.make_value(Op::IEqual, boolean, &[own.id.0, zero]);
    let mut body = vec![
        start,
        own,
        is_first,
        module.make(Op::SelectionMerge, &[wait.id.0, 0]),
        module.make(
            Op::BranchConditional,
            &[is_first.id.0, fill.id.0, wait.id.0],
        ),
        fill,
    ];
    for &(variable, zeros) in stores {
        body.push(module.make(Op::Store, &[&[variable.0, zeros.0], access].concat()));
    }
    body.extend([
        module.make(Op::Branch, &[wait.id.0]),
        wait,
        module.make(Op::ControlBarrier, &[scope, scope, ordering]),
        module.make(Op::Return, &[]),
    ]);
    module.functions.push(Function { def, body });
    module.rename(def.id, "zero_workgroup_memory");
    def.id
}
