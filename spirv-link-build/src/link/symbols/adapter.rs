//! Makes calls work between functions of different conventions.

use spirv::{Decoration, Op, StorageClass};

use crate::analysis::{FunctionIndex, Parameter, parameters};
use crate::base::{ErrorKind, Map, Result, Set};
use crate::link::types::{Equality, Merges, compare, differ_in_depth};
use crate::module::{Direction, Id, Inst, Module, View};
use crate::rewrite::Editor;

#[derive(Default)]
pub(super) struct Adapters {
    /// Each import that gets a body, with the export that the body calls.
    pub wrap: Vec<[Id; 2]>,
    /// Exports whose callers cast their pointer arguments.
    pub cast: Vec<Id>,
}

impl Adapters {
    /// Returns the adapters that pass a texture or sampler where its address is wanted.
    pub fn build(self, module: &mut Module, merges: &mut Merges) -> Result<Vec<Id>> {
        let mut editor = Editor::new(module);
        if !self.cast.is_empty() {
            cast_arguments(&mut editor, merges, &self.cast.into_iter().collect())?;
        }
        if self.wrap.is_empty() {
            return Ok(Vec::new());
        }
        merges.types_changed = true;
        let exports = Map::from_iter(self.wrap.iter().map(|&[import, export]| (import, export)));
        for id in &mut editor.module.tracked.wgsl_items {
            *id = *exports.get(id).unwrap_or(id);
        }

        let (positions, mut holding_handles) = (FunctionIndex::new(&editor), Vec::new());
        let mut adapter = Adapter {
            editor,
            merges,
            variables: Vec::new(),
            holds_handle: false,
        };
        for [import, export] in self.wrap {
            adapter.fill(positions.of(import), export)?;
            holding_handles.extend(std::mem::take(&mut adapter.holds_handle).then_some(import));
        }
        Ok(holding_handles)
    }
}

fn cast_arguments(editor: &mut Editor, merges: &Merges, exports: &Set<Id>) -> Result<()> {
    editor.rewrite(|editor, inst| {
        if let View::FunctionCall { callee, arguments } = editor.view(inst)
            && exports.contains(&merges.find(callee))
        {
            let wanted = parameters(editor, merges.find(callee));
            for ((field, argument), wanted) in arguments.fields().into_iter().zip(wanted) {
                let given = editor.type_of(argument);
                if compare(editor, given, wanted.declared, Equality::Layout).is_none() {
                    let cast = editor.bitcast(wanted.declared, argument)?;
                    editor.module.set(inst, field, cast);
                }
            }
        }
        Ok(false)
    })
}

/// Writes the bodies of imports.
struct Adapter<'a> {
    editor: Editor<'a>,
    merges: &'a Merges,
    variables: Vec<Inst>,
    holds_handle: bool,
}

impl Adapter<'_> {
    /// Gives the import at `position` a body that calls `export`.
    fn fill(&mut self, position: usize, export: Id) -> Result<()> {
        let import = &self.editor.functions[position];
        let (import, mut body) = (import.def.id, Vec::from_iter(import.parameters()));
        self.editor.owner = import;
        self.call(export, &body)?;
        body.push(self.editor.new_label());
        body.extend(self.variables.drain(..).chain(self.editor.code.drain(..)));
        let module = &mut *self.editor.module;
        module.functions[position].body = body;
        module.remove_decoration(import, Decoration::LinkageAttributes);
        Ok(())
    }

    fn convert(&mut self, value: Id, to: Id) -> Result<Id> {
        let same = |a, b| self.merges.find(a) == self.merges.find(b);
        self.editor.convert(value, to, &same)
    }

    fn call(&mut self, export: Id, declared: &[Inst]) -> Result<()> {
        let import = self.editor.owner;
        let [own, wanted] = [import, export].map(|id| parameters(&self.editor, id));
        let (mut arguments, mut copied) = (Vec::new(), Vec::new());
        for ((own, wanted), parameter) in own.into_iter().zip(wanted).zip(declared) {
            let argument = self.argument(parameter.id, own, wanted)?;
            let is_written = ![own.direction, wanted.direction].contains(&Some(Direction::In));
            if is_written && argument != parameter.id {
                copied.push((argument, parameter.id));
            }
            arguments.push(argument);
        }
        let result = self.editor.call(export, &arguments)?;
        for (variable, parameter) in copied {
            let value = self.editor.load(variable)?;
            let value = self.convert(value, self.editor.pointee(parameter))?;
            self.editor.store(parameter, value)?;
        }
        let returns = self.editor.type_of(import);
        if self.editor.def(returns).op == Op::TypeVoid {
            return self.editor.statement(Op::Return, &[]);
        }
        let result = self.convert(result, returns)?;
        self.editor.statement(Op::ReturnValue, &[result])
    }

    fn argument(&mut self, parameter: Id, own: Parameter, wanted: Parameter) -> Result<Id> {
        if own.class == wanted.class
            && self.merges.find(own.value) == self.merges.find(wanted.value)
        {
            return Ok(parameter);
        }
        let value = match own.class {
            Some(_) => self.editor.load(parameter)?,
            None => parameter,
        };
        if differ_in_depth(&self.editor, own.value, wanted.value) {
            self.holds_handle = true;
            return Ok(value);
        }
        let value = self.convert(value, wanted.value)?;
        let editor = &mut self.editor;
        let is_handle = matches!(
            editor.def(wanted.value).op,
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
        );
        match wanted.class {
            None => Ok(value),
            Some(StorageClass::Function | StorageClass::UniformConstant) if is_handle => {
                self.holds_handle = true;
                Ok(value)
            }
            Some(class @ StorageClass::Function) => {
                let variable = editor.declare(Op::Variable, Some(wanted.declared), &[class as u32]);
                let holds_address = editor
                    .pointer(editor.without_arrays(wanted.value))
                    .is_some();
                editor
                    .module
                    .set_flag(variable.id, Decoration::AliasedPointer, holds_address);
                self.variables.push(variable);
                editor.store(variable.id, value).map(|()| variable.id)
            }
            Some(_) => {
                let [from, to] = [own, wanted].map(|it| editor.describe_layout(it.declared));
                let name = editor.display_name(editor.owner);
                let message = format!("a call to `{name}` cannot pass `{from}` as `{to}`");
                Err(editor.fault(ErrorKind::Link, editor.owner, message).into())
            }
        }
    }
}
