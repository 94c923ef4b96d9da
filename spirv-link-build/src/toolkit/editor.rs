//! Changing the code of one function.

use std::ops::{Deref, Range};

use spirv::{Op, StorageClass};

use super::{Operand, Type, blocks, misuse};
use crate::base::Result;
use crate::module::grammar::{self, Class};
use crate::module::{Id, Inst, Module};
use crate::rewrite;

/// A cursor in a function, from [`Module::edit`]. New instructions go before it.
///
/// When it is dropped, the blocks are put in a legal order and the entry points list the
/// variables that they now reach. It dereferences to the module, for looking things up.
#[derive(Debug)]
pub struct Editor<'a> {
    module: &'a mut Module,
    /// The function's position in the module.
    function: usize,
    /// The position in the function's body.
    at: usize,
    changed_branches: bool,
}

impl Module {
    /// Edits a function. The cursor starts in its first block, after the local variables.
    pub fn edit(&mut self, function: Id) -> Result<Editor<'_>> {
        let function = self.expect_body(function)?;
        let at = self.functions[function].code_start();
        Ok(Editor {
            module: self,
            function,
            at,
            changed_branches: false,
        })
    }
}

impl Editor<'_> {
    fn body(&mut self) -> &mut Vec<Inst> {
        &mut self.module.functions[self.function].body
    }

    /// Finds a type, or adds it, as [`Module::ty`] does.
    pub fn ty(&mut self, ty: Type<'_>) -> Result<Id> {
        self.module.ty(ty)
    }

    /// Finds a scalar constant, or adds it, as [`Module::constant`] does.
    pub fn constant(&mut self, value: impl Into<super::Scalar>) -> Id {
        self.module.constant(value)
    }

    /// The function's parameters.
    pub fn parameters(&self) -> Vec<Id> {
        self.module.functions[self.function]
            .parameters()
            .map(|parameter| parameter.id)
            .collect()
    }

    /// The block that the cursor is in.
    pub fn block(&self) -> Id {
        let before = &self.module.functions[self.function].body[..self.at];
        before
            .iter()
            .rfind(|inst| inst.op == Op::Label)
            .map_or(Id::NONE, |label| label.id)
    }

    /// Adds an empty block, and leaves the cursor where it is.
    pub fn add_block(&mut self) -> Id {
        let label = rewrite::Editor::new(self.module).new_label();
        self.body().push(label);
        self.changed_branches = true;
        label.id
    }

    /// The positions of a block's instructions.
    fn extent(&mut self, block: Id) -> Result<Range<usize>> {
        let body = self.body();
        let label = body
            .iter()
            .rposition(|inst| inst.op == Op::Label && inst.id == block);
        let start = 1 + label
            .ok_or_else(|| misuse(format!("%{} is no block of this function", block.0)))?;
        let rest = body[start..].iter().take_while(|it| it.op != Op::Label);
        Ok(start..start + rest.count())
    }

    /// Moves to the end of a block: before its merge instruction and branch, if it has them.
    pub fn move_to_end(&mut self, block: Id) -> Result<()> {
        let extent = self.extent(block)?;
        let ends = |inst: &Inst| grammar::is_terminator(inst.op) || inst.is_merge();
        self.at = self.body()[extent.clone()]
            .iter()
            .position(ends)
            .map_or(extent.end, |at| extent.start + at);
        Ok(())
    }

    /// Moves before the instruction that [`Block::instructions`](super::Block::instructions) gives
    /// at `index`.
    pub fn move_to(&mut self, block: Id, index: usize) -> Result<()> {
        let extent = self.extent(block)?;
        if index > extent.len() {
            return Err(misuse(format!(
                "block %{} has only {} instructions",
                block.0,
                extent.len()
            )));
        }
        self.at = extent.start + index;
        Ok(())
    }

    /// Removes the instruction after the cursor. Its result must have no uses left when the module
    /// is written.
    pub fn remove(&mut self) -> Result<()> {
        let at = self.at;
        let next = self
            .body()
            .get(at)
            .copied()
            .filter(|inst| inst.op != Op::Label);
        let next = next.ok_or_else(|| misuse("the cursor is at the end of its block"))?;
        self.body().remove(at);
        self.module.defs[next.id.index()] = Inst::NONE;
        Ok(())
    }

    /// Adds a local variable that holds a `content`, at the start of the function.
    pub fn local(&mut self, content: Id) -> Result<Id> {
        let pointer = self
            .module
            .ty(Type::Pointer(StorageClass::Function, content))?;
        let storage = [StorageClass::Function as u32];
        let variable =
            rewrite::Editor::new(self.module).declare(Op::Variable, Some(pointer), &storage);
        let start = self.module.functions[self.function].code_start();
        self.body().insert(start, variable);
        self.at += usize::from(start <= self.at);
        Ok(variable.id)
    }

    /// Adds an instruction that has no result, such as a store or a branch.
    pub fn statement(&mut self, op: Op, operands: &[Operand<'_>]) -> Result<()> {
        self.insert(op, &[], operands)
    }

    /// Adds an instruction whose result is of type `ty`.
    pub fn value(&mut self, op: Op, ty: Id, operands: &[Operand<'_>]) -> Result<Id> {
        let id = self.reserve();
        self.define(id, op, ty, operands).map(|()| id)
    }

    /// An id for [`Self::define`], so that an `Op::Phi` can name a value that comes later.
    pub fn reserve(&mut self) -> Id {
        self.module.fresh_id()
    }

    /// As [`Self::value`], for an id that was reserved or whose instruction was removed.
    pub fn define(&mut self, id: Id, op: Op, ty: Id, operands: &[Operand<'_>]) -> Result<()> {
        if self.module.expect_defined(id).is_ok() {
            return Err(misuse(format!(
                "`{}` is defined already",
                self.module.name_or_number(id)
            )));
        }
        self.insert(
            op,
            &[self.module.expect_type(ty)?.into(), id.into()],
            operands,
        )
    }

    /// Calls a function. The result is of its return type.
    pub fn call(&mut self, function: Id, arguments: &[Id]) -> Result<Id> {
        let callee = &self.module.functions[self.module.expect_function(function)?];
        let wanted = callee
            .parameters()
            .map(|parameter| self.module.type_of(parameter.id));
        if !wanted.eq(arguments
            .iter()
            .map(|&argument| self.module.type_of(argument)))
        {
            let name = self.module.name_or_number(function);
            return Err(misuse(format!(
                "the arguments are not of the types that `{name}` takes"
            )));
        }
        let operands: Vec<Operand> = [function]
            .iter()
            .chain(arguments)
            .map(|&id| id.into())
            .collect();
        self.value(Op::FunctionCall, self.module.type_of(function), &operands)
    }

    fn insert(&mut self, op: Op, head: &[Operand], operands: &[Operand]) -> Result<()> {
        let info = grammar::info(op);
        let cause = match op {
            Op::Label => "comes from `Editor::add_block`",
            Op::Variable => "comes from `Editor::local`",
            Op::FunctionParameter => "comes from `Module::add_function`",
            _ if !matches!(info.class, Class::Code | Class::Either) => "cannot stand in a function",
            _ if info.result > head.len() => "has a result: add it with `Editor::value`",
            _ if info.result < head.len() => "has no result: add it with `Editor::statement`",
            _ if grammar::is_terminator(
                self.module.functions[self.function].body[self.at - 1].op,
            ) =>
            {
                "cannot follow the end of its block"
            }
            _ => "",
        };
        if !cause.is_empty() {
            return Err(misuse(format!("Op{} {cause}", info.name)));
        }
        let (inst, at) = (self.module.checked(op, head, operands)?, self.at);
        self.body().insert(at, inst);
        self.at += 1;
        self.changed_branches |= grammar::is_terminator(op);
        Ok(())
    }
}

impl Deref for Editor<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        self.module
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if self.changed_branches {
            *self.body() = blocks::ordered(self.module, &self.module.functions[self.function].body);
        }
        self.module.list_reached_variables();
    }
}
