//! Takes explicit layout off the types of variables that the application cannot see.
//!
//! Vulkan forbids it for `Workgroup`, and from SPIR-V 1.5 for `Function` and `Private`. Pointers
//! get a plain twin of their pointee; values keep their types and convert as they load and store.

use std::collections::HashMap;

use spirv::{Capability, Decoration, MemoryAccess, Op, StorageClass};

use crate::base::{Result, Version};
use crate::link::types::{convert, convert_constant};
use crate::module::{Id, Inst, Module};

/// The memory operands that take one more word.
const WITH_PARAMETER: MemoryAccess = MemoryAccess::ALIGNED
    .union(MemoryAccess::MAKE_POINTER_AVAILABLE)
    .union(MemoryAccess::MAKE_POINTER_VISIBLE)
    .union(MemoryAccess::ALIAS_SCOPE_INTEL_MASK)
    .union(MemoryAccess::NO_ALIAS_INTEL_MASK);

fn is_layout(module: &Module, inst: Inst) -> bool {
    use Decoration::*;
    matches!(
        module.decoration_kind(inst),
        Some(Offset | ArrayStride | MatrixStride | RowMajor | ColMajor | Block | BufferBlock)
    )
}

pub(super) fn run(module: &mut Module) -> Result<()> {
    let explicit_workgroup = Capability::WorkgroupMemoryExplicitLayoutKHR as u32;
    let forbids_layout = |module: &Module, pointer: Id, class| match class {
        StorageClass::Function | StorageClass::Private => module.version >= Version::V1_5,
        StorageClass::Workgroup => module.source_of(pointer).is_none_or(|at| {
            !module.sources[at]
                .capabilities
                .contains(&explicit_workgroup)
        }),
        _ => false,
    };
    let mut twins = HashMap::new();
    // By id: whether it is a pointer type whose pointee was replaced.
    let mut changed = Vec::new();
    for at in 0..module.globals.len() {
        let pointer = module.globals[at];
        if matches!(pointer.op, Op::TypePointer)
            && let Some((class, content)) = module.pointer(pointer.id)
            && forbids_layout(module, pointer.id, class)
        {
            module.remove_decoration(pointer.id, Decoration::ArrayStride);
            let plain = plain_twin(module, &mut twins, content);
            if plain != content {
                module.set_word(pointer, 3, plain.0);
                changed.resize(module.bound(), false);
                changed[pointer.id.index()] = true;
            }
        }
    }
    if changed.is_empty() {
        return Ok(());
    }

    let mut rewriter = Rewriter {
        changed,
        constants: HashMap::new(),
    };
    for at in 0..module.globals.len() {
        rewriter.initialiser(module, module.globals[at])?;
    }
    module.rewrite_code(|module, inst, out| rewriter.instruction(module, inst, out))?;
    module.sort_globals();
    Ok(())
}

fn plain_twin(module: &mut Module, twins: &mut HashMap<Id, Id>, ty: Id) -> Id {
    let def = module.def(ty);
    if !matches!(def.op, Op::TypeStruct | Op::TypeArray) {
        return ty;
    }
    if let Some(&twin) = twins.get(&ty) {
        return twin;
    }
    let parts: Vec<Id> = module.ids_from(def, 2).collect();
    let plain: HashMap<Id, Id> = parts
        .into_iter()
        .map(|part| (part, plain_twin(module, twins, part)))
        .collect();
    let mut twin = ty;
    if plain.iter().any(|(part, twin)| part != twin)
        || module.attached(ty).any(|inst| is_layout(module, inst))
    {
        twin = module.fresh_id();
        let copy = module.duplicate(def, twin);
        module.map_ids(copy, |part| *plain.get(&part).unwrap_or(&part));
        module.globals.push(copy);
        module.copy_attached(ty, twin, |module, inst| !is_layout(module, inst));
        module.inherit(twin, ty);
    }
    twins.insert(ty, twin);
    twin
}

struct Rewriter {
    changed: Vec<bool>,
    constants: HashMap<[Id; 2], Id>,
}

impl Rewriter {
    fn is_changed(&self, module: &Module, pointer: Id) -> bool {
        self.changed.get(module.type_of(pointer).index()) == Some(&true)
    }

    fn initialiser(&mut self, module: &mut Module, inst: Inst) -> Result<()> {
        if inst.op == Op::Variable
            && module.id(inst, 4) != Id::NONE
            && self.is_changed(module, inst.id)
        {
            let (value, ty) = (module.id(inst, 4), module.content_type(inst.id));
            let converted = convert_constant(module, &mut self.constants, value, ty)?;
            module.set_word(inst, 4, converted.0);
        }
        Ok(())
    }

    fn instruction(&mut self, module: &mut Module, inst: Inst, out: &mut Vec<Inst>) -> Result<()> {
        let pointee = |module: &Module, pointer| {
            module
                .pointer(module.type_of(pointer))
                .map_or(Id::NONE, |found| found.1)
        };
        let same = |a: Id, b: Id| a == b;
        let [first, second, third] = [1, 2, 3].map(|index| module.id(inst, index));
        match inst.op {
            Op::Variable => self.initialiser(module, inst)?,
            Op::Load if self.is_changed(module, third) => {
                let (plain, id) = (pointee(module, third), module.fresh_id());
                let load = module.duplicate(inst, id);
                module.set_word(load, 1, plain.0);
                out.push(load);
                let value = convert(module, out, id, [plain, first], &same)?;
                out.push(module.make(Op::CopyObject, &[first.0, inst.id.0, value.0]));
                return Ok(());
            }
            Op::Store if self.is_changed(module, first) => {
                let types = [module.type_of(second), pointee(module, first)];
                let value = convert(module, out, second, types, &same)?;
                module.set_word(inst, 2, value.0);
            }
            Op::CopyMemory if self.is_changed(module, first) != self.is_changed(module, second) => {
                let types = [pointee(module, second), pointee(module, first)];
                // One set of memory operands holds for both; of two, the first is the target's.
                let access = module.words(inst)[3..].to_vec();
                let length = access.first().map_or(0, |mask| {
                    1 + (mask & WITH_PARAMETER.bits()).count_ones() as usize
                });
                let (of_target, of_source) = match access.split_at(length.min(access.len())) {
                    (both, []) => (both, both),
                    separate => separate,
                };
                let load =
                    module.make_value(Op::Load, types[0], &[&[second.0], of_source].concat());
                out.push(load);
                let value = convert(module, out, load.id, types, &same)?;
                out.push(module.make(Op::Store, &[&[first.0, value.0], of_target].concat()));
                return Ok(());
            }
            _ => {}
        }
        out.push(inst);
        Ok(())
    }
}
