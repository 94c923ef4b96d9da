//! Makes calls work between functions of different conventions.

use std::collections::HashSet;
use std::convert::Infallible;

use spirv::{Decoration, Op, StorageClass};

use super::signature::{Parameter, differ_in_depth, parameters};
use crate::base::{Diagnostic, ErrorKind, Result};
use crate::link::merges::Merges;
use crate::link::types::{Likeness, compare, convert};
use crate::module::{Direction, Id, Inst, Module};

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
        if !self.cast.is_empty() {
            cast_arguments(module, merges, &self.cast.into_iter().collect());
        }
        let mut holding_handles = Vec::new();
        let positions = if self.wrap.is_empty() {
            Vec::new()
        } else {
            module.function_positions()
        };
        for [import, export] in self.wrap {
            let at = positions[import.index()] as usize - 1;
            let declared: Vec<Inst> = module.functions[at].parameters().collect();
            let mut adapter = Adapter {
                module,
                merges,
                variables: Vec::new(),
                code: Vec::new(),
                holds_handle: false,
            };
            adapter.call(import, export, &declared)?;
            let Adapter {
                variables,
                code,
                holds_handle,
                ..
            } = adapter;
            if holds_handle {
                holding_handles.push(import);
            }
            let label = module.make_value(Op::Label, Id::NONE, &[]);
            module.functions[at].body = [declared, vec![label], variables, code].concat();
            module.remove_decoration(import, Decoration::LinkageAttributes);
            merges.types_changed = true;
        }
        Ok(holding_handles)
    }
}

fn cast_arguments(module: &mut Module, merges: &Merges, exports: &HashSet<Id>) {
    let Ok(()) = module.rewrite_code(|module, inst, out| {
        if inst.op == Op::FunctionCall
            && let callee = merges.find(module.id(inst, 3))
            && exports.contains(&callee)
        {
            for (parameter, index) in parameters(module, callee).into_iter().zip(4..) {
                let argument = module.id(inst, index);
                if compare(
                    module,
                    module.type_of(argument),
                    parameter.declared,
                    Likeness::Layout,
                )
                .is_none()
                {
                    let cast = module.make_value(Op::Bitcast, parameter.declared, &[argument.0]);
                    module.set_word(inst, index, cast.id.0);
                    out.push(cast);
                }
            }
        }
        out.push(inst);
        Ok::<(), Infallible>(())
    });
}

/// Writes the body of one import.
struct Adapter<'a> {
    module: &'a mut Module,
    merges: &'a Merges,
    variables: Vec<Inst>,
    code: Vec<Inst>,
    holds_handle: bool,
}

impl Adapter<'_> {
    fn emit(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let inst = self.module.make_value(op, ty, operands);
        self.code.push(inst);
        inst.id
    }

    fn store(&mut self, pointer: Id, value: Id) {
        self.code
            .push(self.module.make(Op::Store, &[pointer.0, value.0]));
    }

    fn convert(&mut self, value: Id, types: [Id; 2]) -> Result<Id> {
        let merges = self.merges;
        convert(self.module, &mut self.code, value, types, &|a, b| {
            merges.find(a) == merges.find(b)
        })
    }

    fn call(&mut self, import: Id, export: Id, declared: &[Inst]) -> Result<()> {
        let (own, wanted) = (
            parameters(self.module, import),
            parameters(self.module, export),
        );
        let mut operands = vec![export.0];
        let mut copied = Vec::new();
        for ((&own, &wanted), parameter) in own.iter().zip(&wanted).zip(declared) {
            let argument = self.argument(parameter.id, own, wanted, import)?;
            let is_written =
                own.direction != Some(Direction::In) && wanted.direction != Some(Direction::In);
            if is_written && argument != parameter.id {
                copied.push((parameter.id, argument, [wanted.value, own.value]));
            }
            operands.push(argument.0);
        }

        let returns = [export, import].map(|function| self.module.type_of(function));
        let result = self.emit(Op::FunctionCall, returns[0], &operands);
        for (parameter, variable, types) in copied {
            let value = self.emit(Op::Load, types[0], &[variable.0]);
            let value = self.convert(value, types)?;
            self.store(parameter, value);
        }
        let end = if self.module.def(returns[1]).op == Op::TypeVoid {
            self.module.make(Op::Return, &[])
        } else {
            let result = self.convert(result, returns)?;
            self.module.make(Op::ReturnValue, &[result.0])
        };
        self.code.push(end);
        Ok(())
    }

    fn argument(
        &mut self,
        parameter: Id,
        own: Parameter,
        wanted: Parameter,
        import: Id,
    ) -> Result<Id> {
        if own.class == wanted.class
            && self.merges.find(own.value) == self.merges.find(wanted.value)
        {
            return Ok(parameter);
        }
        let value = match own.class {
            Some(_) => self.emit(Op::Load, own.value, &[parameter.0]),
            None => parameter,
        };
        if differ_in_depth(self.module, own.value, wanted.value) {
            self.holds_handle = true;
            return Ok(value);
        }
        let value = self.convert(value, [own.value, wanted.value])?;
        let is_handle = matches!(
            self.module.def(wanted.value).op,
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
        );
        match wanted.class {
            None => Ok(value),
            Some(StorageClass::Function | StorageClass::UniformConstant) if is_handle => {
                self.holds_handle = true;
                Ok(value)
            }
            Some(StorageClass::Function) => {
                let variable = self.module.make_value(
                    Op::Variable,
                    wanted.declared,
                    &[StorageClass::Function as u32],
                );
                if self
                    .module
                    .pointer(self.module.without_arrays(wanted.value))
                    .is_some()
                {
                    self.module
                        .set_decoration(variable.id, Decoration::AliasedPointer, &[]);
                }
                self.variables.push(variable);
                self.store(variable.id, value);
                Ok(variable.id)
            }
            Some(_) => {
                let [from, to] =
                    [own.declared, wanted.declared].map(|ty| self.module.describe_layout(ty));
                let message = format!(
                    "a call to `{}` cannot pass `{from}` as `{to}`",
                    self.module.display_name(import)
                );
                Err(Diagnostic::new(ErrorKind::Link, message)
                    .at(self.module.location(import))
                    .into())
            }
        }
    }
}
