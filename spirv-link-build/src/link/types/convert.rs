//! Converts a value between two types that hold the same values in different layouts.

use spirv::Op;

use crate::base::{Diagnostic, ErrorKind, Result, Version};
use crate::module::{Id, Inst, Module};

/// The most instructions that one conversion may take.
const MAX_STEPS: usize = 60_000;

/// Appends to `out` the instructions that give `value` the type `to`; returns the new value.
/// `same` tells whether two types are, or will become, one.
pub(in crate::link) fn convert(
    module: &mut Module,
    out: &mut Vec<Inst>,
    value: Id,
    [from, to]: [Id; 2],
    same: &dyn Fn(Id, Id) -> bool,
) -> Result<Id> {
    let limit = out.len() + MAX_STEPS;
    Converter {
        module,
        out,
        same,
        limit,
    }
    .convert(value, from, to)
}

struct Converter<'a> {
    module: &'a mut Module,
    out: &'a mut Vec<Inst>,
    same: &'a dyn Fn(Id, Id) -> bool,
    limit: usize,
}

impl Converter<'_> {
    fn emit(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let inst = self.module.make_value(op, ty, operands);
        self.out.push(inst);
        inst.id
    }

    fn convert(&mut self, value: Id, from: Id, to: Id) -> Result<Id> {
        if (self.same)(from, to) {
            return Ok(value);
        }
        if self.module.version >= Version::V1_4
            && lengths_agree(self.module, from, to, &mut MAX_STEPS.clone())
        {
            return Ok(self.emit(Op::CopyLogical, to, &[value.0]));
        }
        let mut parts = Vec::new();
        for ((source, target), index) in parts_of(self.module, from)?
            .into_iter()
            .zip(parts_of(self.module, to)?)
            .zip(0..)
        {
            if self.out.len() > self.limit {
                return Err(too_large(self.module, from).into());
            }
            let part = self.emit(Op::CompositeExtract, source, &[value.0, index]);
            parts.push(self.convert(part, source, target)?.0);
        }
        Ok(self.emit(Op::CompositeConstruct, to, &parts))
    }
}

/// `OpCopyLogical` wants the very same constant for the lengths of two arrays.
fn lengths_agree(module: &Module, a: Id, b: Id, budget: &mut usize) -> bool {
    let (x, y) = (module.def(a), module.def(b));
    *budget = budget.saturating_sub(1);
    match x.op {
        _ if a == b => true,
        _ if *budget == 0 => false,
        Op::TypeArray => {
            module.id(x, 3) == module.id(y, 3)
                && lengths_agree(module, module.id(x, 2), module.id(y, 2), budget)
        }
        Op::TypeStruct => module
            .members(a)
            .zip(module.members(b))
            .all(|(a, b)| lengths_agree(module, a, b, budget)),
        _ => true,
    }
}

fn parts_of(module: &Module, ty: Id) -> Result<Vec<Id>> {
    let def = module.def(ty);
    let length = module.id(def, 3);
    match (def.op, module.constant_bits(length)) {
        (Op::TypeStruct, _) if module.words(def).len() < MAX_STEPS => {
            Ok(module.members(ty).collect())
        }
        (Op::TypeArray, Some(count))
            if module.def(length).op == Op::Constant && count < MAX_STEPS as u64 =>
        {
            Ok(vec![module.id(def, 2); count as usize])
        }
        _ => Err(too_large(module, ty).into()),
    }
}

fn too_large(module: &Module, ty: Id) -> Diagnostic {
    let message = format!(
        "cannot copy `{}` into another layout",
        module.describe_type(ty)
    );
    Diagnostic::new(ErrorKind::Limit, message)
        .at(module.location(ty))
        .note(format!(
            "it is copied part by part, which needs a fixed length and at most {MAX_STEPS} steps"
        ))
}

/// The constant `value` as one of type `to`. `made` keeps those already converted.
pub(in crate::link) fn convert_constant(
    module: &mut Module,
    made: &mut std::collections::HashMap<[Id; 2], Id>,
    value: Id,
    to: Id,
) -> Result<Id> {
    let def = module.def(value);
    if module.type_of(value) == to {
        return Ok(value);
    }
    if let Some(&known) = made.get(&[value, to]) {
        return Ok(known);
    }
    let mut parts = Vec::new();
    match def.op {
        Op::ConstantNull | Op::Undef => {}
        Op::ConstantComposite | Op::SpecConstantComposite => {
            let own: Vec<Id> = module.ids_from(def, 3).collect();
            for (part, ty) in own.into_iter().zip(parts_of(module, to)?) {
                parts.push(convert_constant(module, made, part, ty)?.0);
            }
        }
        _ => return Err(too_large(module, to).into()),
    }
    let converted = module.push_global(def.op, to, &parts);
    made.insert([value, to], converted);
    Ok(converted)
}
