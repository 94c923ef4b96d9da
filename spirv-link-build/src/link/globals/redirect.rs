//! Points the uses of one variable at another that holds the same values in another layout.
//!
//! An importer's language may spell no such layout or storage class as the module's variable has.
//! Pointers get the types of the variable that stays, and values are converted.

use spirv::Op;

use crate::base::{Error, ErrorKind, Map, Result, Set};
use crate::link::types::differ_in_depth;
use crate::module::{Field, Id, Inst, Module, View};
use crate::rewrite::Editor;

/// Replaces the first variable of each pair with the second. Returns the functions that now pass a
/// texture of another type than their callee takes.
pub(in crate::link) fn redirect(module: &mut Module, pairs: &[[Id; 2]]) -> Result<Vec<Id>> {
    if pairs.is_empty() {
        return Ok(Vec::new());
    }
    let (mut redirector, mut files) = (Redirector::default(), Set::new());
    for &[import, definition] in pairs {
        let [own, wanted] = [import, definition].map(|id| module.content_type(id));
        let [only, second] = module.members(own).leading();
        if !holds_same_values(module, own, wanted) {
            if second != Id::NONE || !holds_same_values(module, only, wanted) {
                let message = format!(
                    "{} is not what its importer takes it for",
                    module.mention(definition)
                );
                let [own, wanted] = [own, wanted].map(|ty| module.describe_layout(ty));
                let fault = module.fault(ErrorKind::Link, definition, message);
                return Err(fault
                    .note(format!("it is `{wanted}`, and is imported as `{own}`"))
                    .into());
            }
            redirector.wrappers.insert(import);
        }
        redirector.roots.insert(import, definition);
        files.insert(module.file_of(import));
    }
    let mut editor = Editor::new(module);
    for at in 0..editor.functions.len() {
        if files.contains(&editor.file_of(editor.functions[at].def.id)) {
            editor.rewrite_function(at, |editor, inst| redirector.rewrite(editor, inst))?;
        }
    }
    let mut map = vec![0; module.bound()];
    for (pointer, variable) in redirector.roots {
        map[pointer.index()] = variable.0;
    }
    module.replace_ids(&map);
    redirector.passing_textures.dedup();
    Ok(redirector.passing_textures)
}

fn holds_same_values(module: &Module, a: Id, b: Id) -> bool {
    let (mut seen, mut pending) = (Set::new(), vec![[a, b]]);
    while let Some([a, b]) = pending.pop() {
        if a == b
            || !seen.insert([a, b])
            || differ_in_depth(module, a, b)
            || module.address_same_memory(a, b)
        {
            continue;
        }
        match [a, b].map(|ty| module.view_of(ty)) {
            [
                View::TypeStruct { members },
                View::TypeStruct { members: others },
            ] if members.count() == others.count() => {
                pending.extend(members.zip(others).map(<[Id; 2]>::from));
            }
            [
                View::TypeArray { element, length },
                View::TypeArray {
                    element: other,
                    length: other_length,
                },
            ] => {
                let [own, others] =
                    [length, other_length].map(|id| id.map(|id| module.constant_bits(id)));
                // glslang sizes an array of descriptors by the indices that a file uses.
                if own != others && others.is_some() {
                    return false;
                }
                pending.push([element, other]);
            }
            [
                View::TypeSampledImage { image },
                View::TypeSampledImage { image: other },
            ] => pending.push([image, other]),
            _ => return false,
        }
    }
    true
}

#[derive(Default)]
struct Redirector {
    /// The pointers that stand for a whole variable of a module, with that variable.
    roots: Map<Id, Id>,
    /// The imported variables that hold the module's value as the one member of a block.
    wrappers: Set<Id>,
    /// The pointers into a module's variables, with the pointee that their function expects.
    parts: Map<Id, Id>,
    passing_textures: Vec<Id>,
}

impl Redirector {
    /// The pointer that replaces `pointer`, and the pointee that its function expects.
    fn resolve(&self, module: &Module, pointer: Id) -> Option<(Id, Id)> {
        match self.roots.get(&pointer) {
            Some(&variable) => Some((variable, module.pointee(pointer))),
            None => Some((pointer, *self.parts.get(&pointer)?)),
        }
    }

    fn rewrite(&mut self, editor: &mut Editor, inst: Inst) -> Result<bool> {
        // A sampled image that was loaded before may now be of another depth.
        if let View::Image { combined } = editor.view(inst)
            && let View::TypeSampledImage { image } = editor.view_of(editor.type_of(combined))
        {
            editor.module.set(inst, Field::RESULT_TYPE, image);
        }
        let mut used = editor.used_ids(inst);
        let Some((pointer, (actual, expected))) =
            used.find_map(|id| Some((id, self.resolve(editor, id)?)))
        else {
            return Ok(false);
        };
        drop(used);
        let held = editor.pointee(actual);
        match editor.view(inst) {
            View::AccessChain { indices, .. } => {
                let indices = Vec::from_iter(indices.skip(self.wrappers.contains(&pointer).into()));
                self.chain(editor, inst, actual, &indices)
            }
            View::FunctionCall { callee, .. } => self.call(editor, inst, callee),
            View::ArrayLength { .. } => Ok(false),
            _ if held == expected => Ok(false),
            View::Load { .. } if editor.is_handle(held) => {
                editor.module.set(inst, Field::RESULT_TYPE, held);
                self.passing_textures.push(editor.owner);
                Ok(false)
            }
            // Neither naga nor every driver takes a block as a value.
            View::Load { .. } if editor.is_block(held) => {
                let parts = members(editor, actual)?
                    .into_iter()
                    .zip(Vec::from_iter(editor.members(expected)))
                    .map(|(member, ty)| {
                        let value = editor.load(member)?;
                        editor.convert(value, ty, &|a, b| a == b)
                    });
                let parts = parts.collect::<Result<Vec<_>>>()?;
                editor.redefine(inst, Op::CompositeConstruct, &parts)
            }
            View::Store { value, .. } if editor.is_block(held) => {
                let parts = members(editor, actual)?
                    .into_iter()
                    .zip(Vec::from_iter(editor.members(expected)));
                for ((member, ty), index) in parts.zip(0..) {
                    let part = editor.extract(ty, value, index)?;
                    let part = editor.convert(part, editor.pointee(member), &|a, b| a == b)?;
                    editor.store(member, part)?;
                }
                Ok(true)
            }
            View::Load { .. } if !self.wrappers.contains(&pointer) => {
                editor.module.set(inst, Field::LOADED_POINTER, actual);
                let value = editor.reload(inst, actual)?;
                let value = editor.convert(value, expected, &|a, b| a == b)?;
                editor.replace(inst, value)
            }
            View::Store { value, .. } if !self.wrappers.contains(&pointer) => {
                let value = editor.convert(value, held, &|a, b| a == b)?;
                editor.module.set(inst, Field::STORED_VALUE, value);
                Ok(false)
            }
            _ => Err(cannot_follow(editor)),
        }
    }

    fn chain(&mut self, editor: &mut Editor, inst: Inst, base: Id, indices: &[Id]) -> Result<bool> {
        if indices.is_empty() && editor.def(base).is_variable() {
            self.roots.insert(inst.id, base);
            editor.module.detach_all(inst.id);
            return Ok(true);
        }
        let pointee = |(class, whole)| {
            Some((
                class,
                indices
                    .iter()
                    .try_fold(whole, |ty, &index| editor.part(ty, index))?,
            ))
        };
        let (class, pointee) = editor
            .pointer(editor.type_of(base))
            .and_then(pointee)
            .ok_or_else(|| cannot_follow(editor))?;
        self.parts.insert(inst.id, editor.pointee(inst.id));
        let ty = editor.pointer_to(class, pointee);
        editor.module.set(inst, Field::RESULT_TYPE, ty);
        editor.redefine(inst, inst.op, &[&[base], indices].concat())
    }

    /// A texture that differs in depth is passed by value, since the callee can be copied to take
    /// it.
    fn call(&mut self, editor: &mut Editor, inst: Inst, callee: Id) -> Result<bool> {
        let taken = Vec::from_iter(
            editor
                .parameter_types(callee)
                .map(|ty| editor.pointer(ty).map_or(ty, |it| it.1)),
        );
        for ((field, argument), taken) in editor
            .operands(inst)
            .fields()
            .into_iter()
            .skip(1)
            .zip(taken)
        {
            match self.resolve(editor, argument) {
                Some((actual, _)) if differ_in_depth(editor, editor.pointee(actual), taken) => {
                    let texture = editor.load(actual)?;
                    editor.module.set(inst, field, texture);
                    self.passing_textures.push(editor.owner);
                }
                Some((actual, _)) if editor.pointee(actual) != taken => {
                    return Err(cannot_follow(editor));
                }
                _ => {}
            }
        }
        Ok(false)
    }
}

fn members(editor: &mut Editor, block: Id) -> Result<Vec<Id>> {
    let (class, ty) = editor
        .pointer(editor.type_of(block))
        .ok_or_else(|| cannot_follow(editor))?;
    let members = Vec::from_iter(editor.members(ty));
    editor.access_parts(class, block, &members)
}

fn cannot_follow(editor: &Editor) -> Error {
    let message = format!(
        "{} uses the address of an imported variable, whose type differs in its own module",
        editor.mention(editor.owner)
    );
    editor
        .fault(ErrorKind::Unsupported, editor.owner, message)
        .help("copy the value into a local variable first")
        .into()
}
