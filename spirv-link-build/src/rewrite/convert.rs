//! Converts a value between two types that hold the same values in different layouts.

use spirv::Op;

use super::Editor;
use crate::base::{Error, ErrorKind, Map, Result, Version};
use crate::module::{Id, Module, View};

/// The most instructions that one conversion may take.
const MAX_STEPS: usize = 60_000;

/// Tells whether two types are, or will become, one.
type Same<'a> = &'a dyn Fn(Id, Id) -> bool;

impl Editor<'_> {
    /// The types of a struct's members, an array's elements or a matrix's columns.
    pub fn parts(&mut self, ty: Id) -> Result<Option<Vec<Id>>> {
        let (part, count) = match self.view_of(ty) {
            View::TypeStruct { members } => return Ok(Some(members.collect())),
            View::TypeMatrix { column, count } => (column, Some(count.into())),
            View::TypeArray { element, length } => {
                let fixed = length.filter(|&id| self.def(id).op == Op::Constant);
                (element, fixed.and_then(|id| self.constant_bits(id)))
            }
            _ => return Ok(None),
        };
        let count = count.filter(|&count| count < MAX_STEPS as u64);
        let count = count.ok_or_else(|| self.too_large(ty))? as usize;
        self.spend(count)?;
        Ok(Some(vec![part; count]))
    }

    /// The number of [`Self::parts`], or of a vector's components.
    pub fn part_count(&mut self, ty: Id) -> Result<u32> {
        let components = self.components(ty).1;
        Ok(self.parts(ty)?.map_or(components, |it| it.len() as u32))
    }

    /// Writes code that converts `value` to the type `to`, and returns the new value.
    pub fn convert(&mut self, value: Id, to: Id, same: Same) -> Result<Id> {
        let may_copy = self.version >= Version::V1_4;
        self.convert_within(self.code.len() + MAX_STEPS, value, to, same, may_copy)
    }

    /// Like `convert`, but never with `OpCopyLogical`.
    pub fn convert_by_parts(&mut self, value: Id, to: Id) -> Result<Id> {
        self.convert_within(
            self.code.len() + MAX_STEPS,
            value,
            to,
            &|a, b| a == b,
            false,
        )
    }

    fn convert_within(
        &mut self,
        limit: usize,
        value: Id,
        to: Id,
        same: Same,
        may_copy: bool,
    ) -> Result<Id> {
        let from = self.type_of(value);
        if same(from, to) {
            return Ok(value);
        }
        if self.addressed_type(from).is_some() {
            return self.bitcast(to, value);
        }
        if may_copy && lengths_agree(self, from, to, &mut MAX_STEPS.clone()) {
            return self.value(Op::CopyLogical, to, &[value]);
        }
        let (Some(sources), Some(targets)) = (self.parts(from)?, self.parts(to)?) else {
            return Err(self.malformed("a copy joins types that do not match"));
        };
        let mut parts = Vec::new();
        for ((source, target), index) in sources.into_iter().zip(targets).zip(0..) {
            if self.code.len() > limit {
                return Err(self.too_large(from));
            }
            let part = self.extract(source, value, index)?;
            parts.push(self.convert_within(limit, part, target, same, may_copy)?);
        }
        self.value(Op::CompositeConstruct, to, &parts)
    }

    /// The constant `value` as one of type `to`. `made` keeps those already converted.
    pub fn convert_constant(
        &mut self,
        made: &mut Map<[Id; 2], Id>,
        value: Id,
        to: Id,
    ) -> Result<Id> {
        if self.type_of(value) == to {
            return Ok(value);
        }
        if let Some(&known) = made.get(&[value, to]) {
            return Ok(known);
        }
        let (op, mut converted) = (self.def(value).op, Vec::new());
        match self.view_of(value) {
            View::ConstantComposite { parts } => {
                for (part, ty) in Vec::from_iter(parts)
                    .into_iter()
                    .zip(self.parts(to)?.unwrap_or_default())
                {
                    converted.push(self.convert_constant(made, part, ty)?.0);
                }
            }
            _ if matches!(op, Op::ConstantNull | Op::Undef) => {}
            _ => return Err(self.too_large(to)),
        }
        let converted = self.add_global(op, Some(to), &converted);
        made.insert([value, to], converted);
        Ok(converted)
    }

    fn too_large(&self, ty: Id) -> Error {
        let message = format!(
            "cannot copy `{}` into another layout",
            self.describe_type(ty)
        );
        let note = format!(
            "it is copied part by part, which needs a fixed length and at most {MAX_STEPS} steps"
        );
        self.fault(ErrorKind::Limit, ty, message).note(note).into()
    }
}

/// `OpCopyLogical` wants the very same constant for the lengths of two arrays.
fn lengths_agree(module: &Module, a: Id, b: Id, budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(1);
    let [of_a, of_b] = [a, b].map(|ty| module.operands(module.def(ty)));
    match module.def(a).op {
        _ if a == b => true,
        _ if *budget == 0 => false,
        Op::TypeArray | Op::TypeStruct => of_a
            .zip(of_b)
            .all(|(a, b)| lengths_agree(module, a, b, budget)),
        Op::TypePointer => false,
        // Scalar types agree, but two different constants for a length do not.
        _ => module.type_of(a) == Id::NONE,
    }
}
