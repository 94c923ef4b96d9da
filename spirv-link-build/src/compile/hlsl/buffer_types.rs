//! Gives the types in buffers the names and the shapes that the source gives them.
//!
//! Slang wraps each array, and some matrices, in a struct, and both compilers decorate the names. Generated
//! code would show that, and importers would get other types than the module's functions take.

use spirv::{Decoration, Op, StorageClass};

use super::declarations::{Declaration, Kind};
use super::slang::CBUFFER_PREFIX;
use crate::analysis::members_of;
use crate::base::{Map, Result, Set};
use crate::module::{Id, Inst, Module, View};
use crate::rewrite::Editor;

pub(super) fn restore(module: &mut Module, declarations: &[Declaration]) -> Result<()> {
    unwrap(module)?;
    let declared = Set::from_iter(
        declarations
            .iter()
            .filter(|it| it.kind == Kind::Struct)
            .map(|it| &*it.name),
    );
    let mut cbuffers = Set::new();
    for ty in structs(module) {
        let name = module.name(ty).unwrap_or_default().into_owned();
        if holds_one_value(module, ty, &name) {
            module.retain_attached(ty, |_, inst| !inst.is_name());
        } else if !declared.contains(&*name) {
            let (own, is_cbuffer) = source_name(&name);
            cbuffers.extend(is_cbuffer.then_some(ty));
            if own != name {
                module.rename(ty, own);
            }
        }
    }
    // The members of a block without an instance name are global, as those of a `cbuffer` are.
    for variable in Vec::from_iter(
        module
            .variables()
            .filter(|&id| cbuffers.contains(&module.content_type(id))),
    ) {
        module.retain_attached(variable, |_, inst| !inst.is_name());
    }
    Ok(())
}

fn structs(module: &Module) -> Vec<Id> {
    let structs = module.globals.iter().filter(|it| it.op == Op::TypeStruct);
    structs.map(|it| it.id).collect()
}

/// Whether a struct is the block that a compiler has put around a buffer's array or value.
fn holds_one_value(module: &Module, ty: Id, name: &str) -> bool {
    let is_of_dxc = name.starts_with("type.")
        && ["StructuredBuffer.", "ByteAddressBuffer", "ACSBuffer."]
            .iter()
            .any(|it| name.contains(it));
    module.members(ty).count() == 1
        && (is_of_dxc
            || module
                .member_name(ty, 0)
                .is_some_and(|it| it == "__member0"))
}

/// Returns a struct's name in the source, and whether it is that of a `cbuffer`.
fn source_name(name: &str) -> (&str, bool) {
    if let Some(rest) = name.strip_prefix("type.").filter(|it| !it.starts_with('$')) {
        return rest
            .split_once('.')
            .map_or((rest, true), |it| (it.1, false));
    }
    let name = name.strip_suffix("_logical").unwrap_or(name);
    let layouts = ["_std140", "_std430", "_natural", "_c", "_default"];
    let name = layouts
        .iter()
        .find_map(|it| name.strip_suffix(it))
        .unwrap_or(name);
    name.strip_prefix(CBUFFER_PREFIX)
        .map_or((name, false), |it| (it, true))
}

const MATRIX_LAYOUT: [Decoration; 3] = [
    Decoration::RowMajor,
    Decoration::ColMajor,
    Decoration::MatrixStride,
];

/// Slang's wrapper structs, each with the type that it holds.
fn wrappers(module: &Module) -> Map<Id, Id> {
    let pointers = module.globals.iter().filter_map(|it| module.pointer(it.id));
    let addressed = Set::from_iter(
        pointers
            .filter(|it| it.0 == StorageClass::PhysicalStorageBuffer)
            .map(|it| module.without_arrays(it.1)),
    );
    // What a stored address points to has to stay a struct.
    let members = structs(module)
        .into_iter()
        .flat_map(|ty| module.members(ty));
    let forward = module
        .forward_pointers
        .iter()
        .flat_map(|&it| module.used_ids(it));
    let stored = members
        .chain(forward)
        .filter_map(|ty| module.pointer(module.without_arrays(ty)));
    let pointees = Set::from_iter(stored.map(|it| it.1));
    let found = structs(module).into_iter().filter_map(|ty| {
        module
            .name(ty)
            .filter(|it| it.starts_with("_Array_") || it.starts_with("_MatrixStorage_"))?;
        let [only] = &members_of(module, ty)[..] else {
            return None;
        };
        // Behind an address, only the wrapper can say how its matrices lie.
        let is_needed = module.is_block(ty)
            || pointees.contains(&ty)
            || only.matrix.stride.is_some() && addressed.contains(&ty);
        (!is_needed).then_some((ty, only.ty))
    });
    found.collect()
}

fn unwrap(module: &mut Module) -> Result<()> {
    let wrappers = wrappers(module);
    if wrappers.is_empty() {
        return Ok(());
    }
    // Inner structs come first, so a layout passes through every wrapper around its matrices.
    for ty in structs(module) {
        for (member, at) in Vec::from_iter(module.members(ty)).into_iter().zip(0..) {
            let wrapper = module.without_arrays(member);
            let is_layout = |&inst: &Inst| {
                module
                    .decoration_kind(inst)
                    .is_some_and(|it| MATRIX_LAYOUT.contains(&it))
            };
            let layout = module
                .attached(wrapper)
                .filter(is_layout)
                .filter(|_| wrappers.contains_key(&wrapper));
            for inst in Vec::from_iter(layout) {
                let copy = module.duplicate(inst, Id::NONE);
                module.map_member(copy, |_| at);
                module.attach_to(ty, copy);
            }
        }
    }
    let mut replaced = wrappers.clone();
    for &inst in &module.globals {
        if inst.op == Op::ConstantComposite && wrappers.contains_key(&module.result_type(inst)) {
            replaced.extend(module.operands(inst).map(|part| (inst.id, part)));
        }
    }
    Editor::new(module).rewrite(|editor, inst| {
        let Some(words) = without_wrappers(editor, inst, &wrappers) else {
            return Ok(false);
        };
        match (inst.op, &words[..]) {
            (_, &[same]) | (Op::CompositeInsert, &[same, _]) => {
                replaced.insert(inst.id, Id(same));
            }
            _ => {
                let shorter = editor.remake(inst, inst.op, &words)?;
                editor.code.push(shorter);
            }
        }
        Ok(true)
    })?;
    let mut map = vec![0; module.bound()];
    for &id in replaced.keys() {
        map[id.index()] = std::iter::successors(Some(id), |it| replaced.get(it).copied())
            .last()
            .unwrap_or(id)
            .0;
    }
    module.replace_ids(&map);
    Ok(())
}

/// The operands of `inst` without the indices that enter wrappers, or `None` if it stays as it is.
fn without_wrappers(module: &Module, inst: Inst, wrappers: &Map<Id, Id>) -> Option<Vec<u32>> {
    let (words, [first, second]) = (module.operand_words(inst), module.operands(inst).leading());
    let (start, mut ty, has_literals) = match inst.op {
        Op::CompositeConstruct => {
            return wrappers
                .contains_key(&module.result_type(inst))
                .then(|| words.into());
        }
        Op::AccessChain | Op::InBoundsAccessChain => (1, module.pointee(first), false),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (2, module.pointee(first), false),
        Op::CompositeExtract => (1, module.type_of(first), true),
        Op::CompositeInsert => (2, module.type_of(second), true),
        _ => return None,
    };
    let mut kept = words[..start].to_vec();
    for &index in &words[start..] {
        kept.extend((!wrappers.contains_key(&ty)).then_some(index));
        ty = match module.view_of(ty) {
            View::TypeStruct { mut members } if has_literals => members.nth(index as usize)?,
            _ if has_literals => module.operands(module.def(ty)).next()?,
            _ => module.part(ty, Id(index))?,
        };
    }
    (kept.len() < words.len()).then_some(kept)
}
