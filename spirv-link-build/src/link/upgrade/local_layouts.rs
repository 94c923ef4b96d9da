//! Takes explicit layout off the types of variables that the application cannot see.
//!
//! Vulkan forbids it for `Workgroup`, and from SPIR-V 1.5 for `Function` and `Private`. Pointers
//! get a copy of their pointee without layout. Values keep their types, and loads and stores
//! convert.

use spirv::{Capability, Decoration, MemoryAccess, Op, StorageClass};

use crate::base::{Map, Result, Version};
use crate::module::{Field, Id, Inst, Module, View};
use crate::rewrite::Editor;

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
        StorageClass::Workgroup => module
            .file_of(pointer)
            .is_none_or(|at| !module.files[at].capabilities.contains(&explicit_workgroup)),
        _ => false,
    };
    let (mut editor, mut copies) = (Editor::new(module), Map::new());
    let mut accesses = Accesses::default();
    for at in 0..editor.module.globals.len() {
        let pointer = editor.module.globals[at];
        if matches!(pointer.op, Op::TypePointer)
            && let Some((class, content)) = editor.pointer(pointer.id)
            && forbids_layout(&editor, pointer.id, class)
        {
            editor
                .module
                .remove_decoration(pointer.id, Decoration::ArrayStride);
            let plain = without_layout(&mut editor, &mut copies, content);
            if plain != content {
                editor.module.set(pointer, Field::POINTEE, plain);
                accesses.changed.resize(editor.bound(), false);
                accesses.changed[pointer.id.index()] = true;
            }
        }
    }
    if accesses.changed.is_empty() {
        return Ok(());
    }
    for variable in editor
        .globals
        .clone()
        .into_iter()
        .filter(|it| it.is_variable())
    {
        accesses.convert(&mut editor, variable)?;
    }
    editor.rewrite(|editor, inst| accesses.convert(editor, inst))?;
    module.sort_globals();
    Ok(())
}

fn without_layout(editor: &mut Editor, copies: &mut Map<Id, Id>, ty: Id) -> Id {
    let def = editor.def(ty);
    if !matches!(def.op, Op::TypeStruct | Op::TypeArray) {
        return ty;
    }
    if let Some(&copy) = copies.get(&ty) {
        return copy;
    }
    let parts = Vec::from_iter(editor.operands(def));
    let plain = Vec::from_iter(parts.iter().map(|&it| without_layout(editor, copies, it)));
    let copy = match plain != parts || editor.attached(ty).any(|inst| is_layout(editor, inst)) {
        true => editor.copy_type(ty, &plain, |module, inst| !is_layout(module, inst)),
        false => ty,
    };
    copies.insert(ty, copy);
    copy
}

#[derive(Default)]
struct Accesses {
    /// For each id, whether it is a pointer type whose pointee was replaced.
    changed: Vec<bool>,
    constants: Map<[Id; 2], Id>,
}

impl Accesses {
    fn convert(&mut self, editor: &mut Editor, inst: Inst) -> Result<bool> {
        let is_changed = |ty: Id| self.changed.get(ty.index()) == Some(&true);
        let has_changed = |pointer| is_changed(editor.type_of(pointer));
        let same = |a: Id, b: Id| a == b;
        match editor.view(inst) {
            View::Variable {
                pointer,
                id,
                initializer: Some(value),
                ..
            } if is_changed(pointer) => {
                let value =
                    editor.convert_constant(&mut self.constants, value, editor.pointee(id))?;
                editor.module.set(inst, Field::INITIALIZER, value);
            }
            View::Load { pointer } if has_changed(pointer) => {
                let plain = editor.reload(inst, pointer)?;
                let value = editor.convert(plain, editor.result_type(inst), &same)?;
                return editor.replace(inst, value);
            }
            View::Store { pointer, value } if has_changed(pointer) => {
                let value = editor.convert(value, editor.pointee(pointer), &same)?;
                editor.module.set(inst, Field::STORED_VALUE, value);
            }
            View::CopyMemory {
                target,
                source,
                access,
            } if has_changed(target) != has_changed(source) => {
                let [of_target, of_source] = split_access(access).map(<[u32]>::to_vec);
                let value = editor.raw(
                    Op::Load,
                    editor.pointee(source),
                    &[vec![source.0], of_source].concat(),
                )?;
                let value = editor.convert(value, editor.pointee(target), &same)?;
                editor.write(Op::Store, &[vec![target.0, value.0], of_target].concat())?;
                return Ok(true);
            }
            _ => {}
        }
        Ok(false)
    }
}

/// One set of memory operands holds for both sides of a copy; of two, the first is the target's.
fn split_access(access: &[u32]) -> [&[u32]; 2] {
    let length = |mask: &u32| 1 + (mask & WITH_PARAMETER.bits()).count_ones() as usize;
    match access.split_at(access.first().map_or(0, length).min(access.len())) {
        (both, []) => [both; 2],
        separate => separate.into(),
    }
}
