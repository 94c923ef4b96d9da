//! Looking into a [`Module`], changing it, and building one from nothing.
//!
//! Most of the toolkit is methods of [`Module`]; these are the types that they take and give.
//! Whatever is added brings the capabilities and extensions that it needs, declarations may be
//! added in any order, and entry points list the variables that they reach by themselves. The
//! toolkit checks the shape of each instruction, but it is no validator.
//!
//! ```
//! use spirv_link_build::toolkit::spirv::{ExecutionMode, Op};
//! use spirv_link_build::toolkit::Type;
//! use spirv_link_build::{Module, Stage, Version};
//!
//! let mut module = Module::new(Version::V1_3);
//! let void = module.ty(Type::Void)?;
//! let main = module.add_function("main", void, &[])?;
//! module.edit(main)?.statement(Op::Return, &[])?;
//! module.add_entry_point(Stage::Compute, "main", main)?;
//! module.add_execution_mode(main, ExecutionMode::LocalSize, &[8.into(), 8.into(), 1.into()])?;
//! assert!(module.to_text()?.contains("LocalSize 8 8 1"));
//! # Ok::<(), spirv_link_build::Error>(())
//! ```

mod blocks;
mod declare;
mod editor;
mod inspect;
mod needs;
mod types;

pub use editor::Editor;
pub use inspect::{Block, EntryPoint, Function, Instruction};
/// The opcodes and enumerants of SPIR-V.
pub use spirv;
use spirv::Op;
pub use types::{Scalar, Type};

use crate::base::{Diagnostic, Error, ErrorKind, Result};
use crate::module::{Id, Inst, Module, encode_string, grammar};

/// One operand of an instruction. Write `id.into()`, `4.into()` or `"text".into()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand<'a> {
    /// An id of the same module.
    Id(Id),
    /// A number, an enumerant (`StorageClass::Input as u32`) or a mask. A wider literal is two of
    /// these, the low half first.
    Word(u32),
    /// A string.
    String(&'a str),
}

impl From<Id> for Operand<'_> {
    fn from(id: Id) -> Self {
        Self::Id(id)
    }
}

impl From<u32> for Operand<'_> {
    fn from(word: u32) -> Self {
        Self::Word(word)
    }
}

impl<'a> From<&'a str> for Operand<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text)
    }
}

fn misuse(message: impl Into<String>) -> Error {
    Diagnostic::new(ErrorKind::InvalidModule, message).into()
}

impl Module {
    /// Makes an instruction of `head` and `operands`, and declares what it needs.
    ///
    /// An id where the grammar wants a literal, or the reverse, is refused, since renumbering would
    /// silently corrupt it.
    fn checked(&mut self, op: Op, head: &[Operand], operands: &[Operand]) -> Result<Inst> {
        let (mut words, mut is_id) = (Vec::new(), Vec::new());
        for operand in head.iter().chain(operands) {
            match *operand {
                Operand::Id(Id(word)) | Operand::Word(word) => words.push(word),
                Operand::String(text) => encode_string(text, &mut words),
            }
            is_id.resize(words.len(), matches!(operand, Operand::Id(_)));
        }
        let inst = self.try_make(op, &words).map_err(misuse)?;
        let wanted = &self.is_id[inst.start as usize + 1..inst.end as usize];
        if let Some(at) = wanted
            .iter()
            .zip(&is_id)
            .position(|(wanted, given)| wanted != given)
        {
            let (name, what) = (
                grammar::info(op).name,
                if wanted[at] { "an id" } else { "a literal" },
            );
            self.defs[inst.id.index()] = Inst::NONE;
            return Err(misuse(format!(
                "word {} of Op{name} must be {what}",
                at + 1
            )));
        }
        self.declare_needs(inst);
        Ok(inst)
    }

    fn add_global(&mut self, op: Op, ty: Option<Id>, operands: &[Operand]) -> Result<Id> {
        let head: Vec<Operand> = ty
            .into_iter()
            .chain([self.fresh_id()])
            .map(Operand::Id)
            .collect();
        let inst = self.checked(op, &head, operands)?;
        self.globals.push(inst);
        Ok(inst.id)
    }

    fn expect_type(&self, id: Id) -> Result<Id> {
        match grammar::info(self.def(id).op).class {
            grammar::Class::Type => Ok(id),
            _ => Err(misuse(format!("`{}` is no type", self.name_or_number(id)))),
        }
    }

    fn expect_defined(&self, id: Id) -> Result<()> {
        match self.def(id).id == id {
            true => Ok(()),
            false => Err(misuse(format!("this module does not define %{}", id.0))),
        }
    }

    /// The position of a function in `functions`.
    fn expect_function(&self, id: Id) -> Result<usize> {
        let found = self
            .functions
            .iter()
            .rposition(|function| function.def.id == id);
        found.ok_or_else(|| misuse(format!("`{}` is no function", self.name_or_number(id))))
    }

    fn name_or_number(&self, id: Id) -> String {
        self.name(id)
            .map_or_else(|| format!("%{}", id.0), String::from)
    }
}
