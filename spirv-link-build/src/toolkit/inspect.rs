//! Looking into a module.

use std::fmt;

use spirv::{Decoration, Op};

use super::Operand;
use crate::analysis::Uses;
use crate::base::{Result, Set, Stage};
use crate::module::{self, Id, Inst, Module};
use crate::reflect::{Reflection, reflect};

/// An entry point of a [`Module`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EntryPoint<'a> {
    /// What a pipeline calls it.
    pub name: &'a str,
    /// Its stage.
    pub stage: Stage,
    /// The function that it runs.
    pub function: Id,
}

/// A function of a [`Module`].
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    module: &'a Module,
    function: &'a module::Function,
}

/// A block of a [`Function`].
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    module: &'a Module,
    /// Its instructions, starting with the label.
    insts: &'a [Inst],
}

/// One instruction of a [`Module`].
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    module: &'a Module,
    inst: Inst,
}

impl Module {
    /// The entry points, in order.
    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        let entries = self.entry_points.iter();
        entries.map(|entry| EntryPoint {
            name: &entry.name,
            stage: entry.stage,
            function: entry.function,
        })
    }

    /// The functions, imported ones included.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.functions.iter().map(|function| Function {
            module: self,
            function,
        })
    }

    /// The function `id`.
    pub fn function(&self, id: Id) -> Option<Function<'_>> {
        self.functions().find(|function| function.id() == id)
    }

    /// The types, constants and global variables.
    pub fn globals(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.globals
            .iter()
            .map(|&inst| Instruction { module: self, inst })
    }

    /// The first function, variable, constant or type that [`Self::name_of`] calls `name`, sought
    /// in that order.
    pub fn find(&self, name: &str) -> Option<Id> {
        let functions = self.functions.iter().map(|function| &function.def);
        let (variables, others) = self
            .globals
            .iter()
            .partition::<Vec<_>, _>(|inst| inst.is_variable());
        let mut all = functions.chain(variables).chain(others).map(|inst| inst.id);
        all.find(|&id| self.name_of(id).is_some_and(|found| found == name))
    }

    /// The name that the source gave `id`, without the parameter types that glslang appends.
    ///
    /// A block without an instance name goes by its type's name, and a stripped function by its
    /// linkage name or its entry point's name.
    pub fn name_of(&self, id: Id) -> Option<String> {
        self.expect_defined(id).ok()?;
        self.declared_name(id)
    }

    /// The instruction whose result is `id`.
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        self.expect_defined(id).ok()?;
        Some(Instruction {
            module: self,
            inst: self.def(id),
        })
    }

    /// The parameters of a decoration of `id`, if it has that decoration.
    pub fn decoration_of(&self, id: Id, decoration: Decoration) -> Option<&[u32]> {
        self.decoration(id, decoration)
    }

    /// What the module asks of the application: entry points, resources and their layouts.
    pub fn reflect(&self) -> Result<Reflection> {
        reflect(self)
    }

    /// `function`, then the functions, global variables and specialization constants that it uses,
    /// directly or through calls, nearest first.
    pub fn reachable_from(&self, function: Id) -> Vec<Id> {
        let mut ids = Uses::new(self).reach(function).ids;
        ids.retain(|&id| self.def(id).op == Op::Function || self.type_of(id) != Id::NONE);
        ids
    }
}

impl<'a> Function<'a> {
    /// Its id.
    pub fn id(self) -> Id {
        self.function.def.id
    }

    /// Its parameters' ids.
    pub fn parameters(self) -> impl Iterator<Item = Id> + 'a {
        self.function.parameters().map(|parameter| parameter.id)
    }

    /// Its blocks, the entry block first. An imported function has none.
    pub fn blocks(self) -> impl Iterator<Item = Block<'a>> {
        super::blocks::split(&self.function.body)
            .1
            .map(move |insts| Block {
                module: self.module,
                insts,
            })
    }

    /// The functions that it calls itself, each once, in the order of the first calls.
    pub fn callees(self) -> Vec<Id> {
        let body = self.function.body.iter();
        let callees = body.filter_map(|&inst| self.module.callee(inst));
        let mut seen = Set::new();
        callees.filter(|&callee| seen.insert(callee)).collect()
    }
}

impl<'a> Block<'a> {
    /// Its label.
    pub fn id(self) -> Id {
        self.insts[0].id
    }

    /// The instructions after the label.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'a>> {
        self.insts[1..].iter().map(move |&inst| Instruction {
            module: self.module,
            inst,
        })
    }

    /// The blocks that it branches to.
    pub fn successors(self) -> Vec<Id> {
        super::blocks::targets(self.module, self.insts.last()).collect()
    }
}

impl<'a> Instruction<'a> {
    /// Its opcode, or `Nop` for an instruction that is newer than this crate.
    pub fn op(self) -> Op {
        if self.module.is_new(self.inst) {
            Op::Nop
        } else {
            self.inst.op
        }
    }

    /// Its result's id, if it has one.
    pub fn id(self) -> Option<Id> {
        Some(self.inst.id).filter(|&id| id != Id::NONE)
    }

    /// Its result's type, if it has one.
    pub fn ty(self) -> Option<Id> {
        Some(self.module.type_of(self.inst.id)).filter(|&id| id != Id::NONE)
    }

    /// The operands after its type and result, one for each word: a string comes as its words.
    pub fn operands(self) -> Vec<Operand<'static>> {
        let (module, inst) = (self.module, self.inst);
        let words = module
            .operand_words(inst)
            .iter()
            .zip(module.operand_flags(inst));
        words
            .map(|(&word, &is_id)| if is_id { Id(word).into() } else { word.into() })
            .collect()
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instruction")
            .field("op", &self.op())
            .field("id", &self.id())
            .field("ty", &self.ty())
            .field("operands", &self.operands())
            .finish()
    }
}
