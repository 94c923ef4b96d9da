//! Slang gives a byte-address buffer one variable for each type that is loaded from it. WebGPU has no
//! aliases, and forbids binding a writable buffer twice. So on wgpu all accesses go to one array of words.

use spirv::{Decoration, Op, StorageClass};

use crate::base::{ErrorKind, Map, Result, Set};
use crate::compile::compiled::remove_variables;
use crate::module::{Id, Inst, Module, View};
use crate::rewrite::Editor;

pub(super) fn join_views(module: &mut Module) -> Result<()> {
    Editor::new(module).upgrade_buffer_blocks()?;
    let mut groups = Map::<_, Vec<Id>>::new();
    for id in module.variables_in(StorageClass::StorageBuffer) {
        if module.element_type(id) == module.content_type(id) {
            groups
                .entry((
                    module.name(id).map(String::from),
                    module.bind_point(module.def(id)),
                ))
                .or_default()
                .push(id);
        }
    }
    for ((name, _), views) in groups {
        if name.is_some() && views.len() > 1 {
            join(module, &views)?;
        }
    }
    Ok(())
}

fn join(module: &mut Module, views: &[Id]) -> Result<()> {
    let mut editor = Editor::new(module);
    let uint = editor.uint();
    let holds_words = |&id: &Id| {
        editor.without_arrays(editor.members(editor.content_type(id)).leading::<1>()[0]) == uint
    };
    let words = match views.iter().copied().find(holds_words) {
        Some(words) => words,
        None => add_view(&mut editor, views[0])?,
    };
    let others = Vec::from_iter(views.iter().copied().filter(|&id| id != words));
    // The index of the first word of each element that a pointer points to.
    let (mut starts, views) = (Map::new(), Set::from_iter(others.iter().copied()));
    editor.rewrite(|editor, inst| match editor.view(inst) {
        View::AccessChain { base, indices } if views.contains(&base) && indices.count() == 2 && editor.width(editor.pointee(inst.id)) == 32 => {
            let array = editor.members(editor.content_type(base)).leading::<1>()[0];
            let ([_, index], stride) = (indices.leading(), editor.array_stride(array).unwrap_or(4));
            let (index, step) = (editor.bitcast(uint, index)?, editor.index(stride / 4));
            starts.insert(inst.id, editor.value(Op::IMul, uint, &[index, step])?);
            Ok(true)
        }
        View::Load { pointer } | View::Store { pointer, .. } if starts.contains_key(&pointer) => {
            access(editor, inst, words, (starts[&pointer], editor.pointee(pointer)))
        }
        _ if editor.used_ids(inst).any(|id| views.contains(&id) || starts.contains_key(&id)) => {
            let message = format!("on wgpu, the byte-address buffer `{}` cannot be accessed both as this type and as another", editor.display_name(words));
            let help = "load and store only 32-bit numbers and vectors of them, and use its atomics with `uint`";
            Err(editor.fault(ErrorKind::Unsupported, words, message).help(help).into())
        }
        _ => Ok(false),
    })?;
    remove_variables(module, &others);
    Ok(())
}

fn add_view(editor: &mut Editor, like: Id) -> Result<Id> {
    let uint = editor.uint();
    let array = editor.intern(Op::TypeRuntimeArray, None, &[uint.0], Some(4));
    let block = editor.add_global(Op::TypeStruct, None, &[array.0]);
    editor.module.set_decoration(block, Decoration::Block, &[]);
    editor.decorate_member(block, 0, Decoration::Offset, &[0])?;
    let view = editor.variable_for(like, StorageClass::StorageBuffer, block);
    editor.module.copy_attached(like, view, |_, _| true);
    Ok(view)
}

/// Replaces a load or a store of a `ty` with one for each word from `start`.
fn access(editor: &mut Editor, inst: Inst, words: Id, (start, ty): (Id, Id)) -> Result<bool> {
    let (uint, count) = (editor.uint(), editor.components(ty).1);
    let (bits, member) = (editor.vector_of(uint, count), editor.index(0));
    let stored = match editor.view(inst) {
        View::Store { value, .. } => Some(editor.bitcast(bits, value)?),
        _ => None,
    };
    let mut loaded = Vec::new();
    for at in 0..count {
        let offset = editor.index(at);
        let index = editor.value(Op::IAdd, uint, &[start, offset])?;
        let pointer = editor.access(StorageClass::StorageBuffer, uint, &[words, member, index])?;
        match stored {
            Some(value) if count == 1 => editor.store(pointer, value)?,
            Some(value) => editor
                .extract(uint, value, at)
                .and_then(|word| editor.store(pointer, word))?,
            None => loaded.push(editor.load(pointer)?),
        }
    }
    let value = match loaded[..] {
        [] => return Ok(true),
        [only] => only,
        _ => editor.value(Op::CompositeConstruct, bits, &loaded)?,
    };
    let value = editor.bitcast(ty, value)?;
    editor.replace(inst, value)
}
