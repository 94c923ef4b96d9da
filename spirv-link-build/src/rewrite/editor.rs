//! Writes code into a module.

use std::ops::Deref;

use spirv::{Decoration, GlslStd450Op, Op, StorageClass};

use super::intern::Interner;
use crate::analysis::GLSL;
use crate::base::{Error, ErrorKind, Map, Result};
use crate::module::{Field, Function, Id, Inst, Module, encode_string};

/// Collects instructions, to take the place of one or to go into a function. It dereferences to the
/// module for looking things up. While it lives, globals may be added but not removed or sorted.
pub(crate) struct Editor<'m> {
    pub module: &'m mut Module,
    /// The function being edited, or the global that is being worked on. Errors point at it.
    pub owner: Id,
    /// The instructions that have been written and not yet placed.
    pub code: Vec<Inst>,
    pub(super) interner: Interner,
    /// For each id, whether it is a pointer that has changed its storage class.
    pub(super) moved: Vec<bool>,
    added: usize,
    limit: usize,
}

impl Deref for Editor<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        self.module
    }
}

impl<'m> Editor<'m> {
    pub fn new(module: &'m mut Module) -> Self {
        Self::with_limit(module, usize::MAX)
    }

    /// Makes an editor that fails once it has added `limit` instructions.
    pub fn with_limit(module: &'m mut Module, limit: usize) -> Self {
        Self {
            module,
            owner: Id::NONE,
            code: Vec::new(),
            interner: Interner::default(),
            moved: Vec::new(),
            added: 0,
            limit,
        }
    }

    /// Offers `lower` each instruction of each function. It returns whether it wrote a replacement.
    pub fn rewrite(
        &mut self,
        mut lower: impl FnMut(&mut Self, Inst) -> Result<bool>,
    ) -> Result<()> {
        (0..self.functions.len()).try_for_each(|at| self.rewrite_function(at, &mut lower))
    }

    /// [`Self::rewrite`] for one function, by its position.
    pub fn rewrite_function(
        &mut self,
        at: usize,
        mut lower: impl FnMut(&mut Self, Inst) -> Result<bool>,
    ) -> Result<()> {
        self.owner = self.module.functions[at].def.id;
        let body = std::mem::take(&mut self.module.functions[at].body);
        self.code.reserve(body.len());
        for inst in body {
            if !lower(self, inst)? {
                self.code.push(inst);
            }
        }
        self.module.functions[at].body = std::mem::take(&mut self.code);
        Ok(())
    }

    /// Moves what has been written to the start of a function, by its position.
    pub fn prepend_to(&mut self, function: usize) {
        let function = &mut self.module.functions[function];
        let start = function.code_start();
        function.body.splice(start..start, self.code.drain(..));
    }

    /// Counts `amount` instructions against the limit.
    pub fn spend(&mut self, amount: usize) -> Result<()> {
        self.added = self.added.saturating_add(amount);
        if self.added <= self.limit {
            return Ok(());
        }
        let limit = self.limit;
        let message = format!("lowering for the target would add more than {limit} instructions");
        Err(self.fault(ErrorKind::Limit, self.owner, message).into())
    }

    pub fn malformed(&self, fault: &str) -> Error {
        let message = format!("malformed module: {fault}");
        self.fault(ErrorKind::InvalidModule, self.owner, message)
            .into()
    }

    /// Makes an instruction without placing it. Operands come from the input, so they may not fit.
    pub fn make(&mut self, op: Op, operands: &[u32]) -> Result<Inst> {
        self.spend(1 + operands.len() / 8)?;
        let made = self.module.try_make(op, operands);
        made.map_err(|fault| self.malformed(&fault))
    }

    /// Makes a name or a decoration, and attaches it to its target.
    pub fn annotate(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        self.make(op, operands).map(|inst| self.module.attach(inst))
    }

    /// Decorates member `at` of the struct `ty`.
    pub fn decorate_member(
        &mut self,
        ty: Id,
        at: u32,
        kind: Decoration,
        values: &[u32],
    ) -> Result<()> {
        self.annotate(
            Op::MemberDecorate,
            &[&[ty.0, at, kind as u32], values].concat(),
        )
    }

    /// Makes a declaration with a fresh id, without placing it. The operands must fit.
    pub fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Inst {
        let head = Vec::from_iter(ty.into_iter().chain([self.module.fresh_id()]));
        self.module.make(op, &[&words(&head), operands].concat())
    }

    /// Makes an instruction with the result of `old`, without placing it.
    pub fn remake(&mut self, old: Inst, op: Op, operands: &[u32]) -> Result<Inst> {
        let head = [self.result_type(old).0, old.id.0];
        self.make(op, &[&head, operands].concat())
    }

    /// Makes a copy of `inst` with another opcode that takes the same operands.
    pub fn with_opcode(&mut self, inst: Inst, op: Op) -> Result<Inst> {
        let operands = self.operand_words(inst).to_vec();
        self.remake(inst, op, &operands)
    }

    /// Writes an instruction from all its operand words.
    pub fn write(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        self.make(op, operands).map(|inst| self.code.push(inst))
    }

    /// Writes an instruction that has no result.
    pub fn statement(&mut self, op: Op, operands: &[Id]) -> Result<()> {
        self.write(op, &words(operands))
    }

    /// Writes an instruction whose words after the result are `operands`.
    pub fn raw(&mut self, op: Op, ty: Id, operands: &[u32]) -> Result<Id> {
        let id = self.module.fresh_id();
        self.write(op, &[&[ty.0, id.0], operands].concat())?;
        Ok(id)
    }

    pub fn value(&mut self, op: Op, ty: Id, operands: &[Id]) -> Result<Id> {
        self.raw(op, ty, &words(operands))
    }

    /// Writes an instruction that defines the result of `old`. Returns `true`, for
    /// [`Self::rewrite`].
    pub fn redefine(&mut self, old: Inst, op: Op, operands: &[Id]) -> Result<bool> {
        let inst = self.remake(old, op, &words(operands))?;
        self.code.push(inst);
        Ok(true)
    }

    /// Gives the result of the replaced instruction `old` the value `new`.
    pub fn replace(&mut self, old: Inst, new: Id) -> Result<bool> {
        self.redefine(old, Op::CopyObject, &[new])
    }

    /// Writes an instruction whose only effect is that `variable` counts as used.
    pub fn keep_used(&mut self, variable: Id) -> Result<Id> {
        self.value(Op::CopyObject, self.type_of(variable), &[variable])
    }

    /// Writes an access chain to a `ty` in `class`. `chain` is the base, then the indices.
    pub fn access(&mut self, class: StorageClass, ty: Id, chain: &[Id]) -> Result<Id> {
        let pointer = self.pointer_to(class, ty);
        self.value(Op::AccessChain, pointer, chain)
    }

    /// Writes a pointer to each part of what `whole` points to. `parts` are their types.
    pub fn access_parts(
        &mut self,
        class: StorageClass,
        whole: Id,
        parts: &[Id],
    ) -> Result<Vec<Id>> {
        let pointers = (0..).zip(parts).map(|(index, &part)| {
            let (ty, index) = (self.pointer_to(class, part), self.index(index));
            self.value(Op::AccessChain, ty, &[whole, index])
        });
        pointers.collect()
    }

    pub fn load(&mut self, pointer: Id) -> Result<Id> {
        self.value(Op::Load, self.pointee(pointer), &[pointer])
    }

    /// Repeats a load, memory operands and all, from a pointer whose pointee has changed.
    pub fn reload(&mut self, load: Inst, pointer: Id) -> Result<Id> {
        let operands = self.operand_words(load).to_vec();
        self.raw(Op::Load, self.pointee(pointer), &operands)
    }

    pub fn store(&mut self, pointer: Id, value: Id) -> Result<()> {
        self.statement(Op::Store, &[pointer, value])
    }

    pub fn call(&mut self, function: Id, arguments: &[Id]) -> Result<Id> {
        let operands = [&[function], arguments].concat();
        self.value(Op::FunctionCall, self.type_of(function), &operands)
    }

    pub fn extract(&mut self, ty: Id, composite: Id, index: u32) -> Result<Id> {
        self.raw(Op::CompositeExtract, ty, &[composite.0, index])
    }

    pub fn bitcast(&mut self, ty: Id, value: Id) -> Result<Id> {
        match self.type_of(value) == ty {
            true => Ok(value),
            false => self.value(Op::Bitcast, ty, &[value]),
        }
    }

    pub fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: &[Id]) -> Result<Id> {
        let set = self.ext_set(GLSL).unwrap_or_else(|| {
            let mut name = Vec::new();
            encode_string(GLSL, &mut name);
            let set = self.declare(Op::ExtInstImport, None, &name);
            self.module.ext_sets.push(set);
            set.id
        });
        let operands = [vec![set.0, op as u32], words(operands)].concat();
        self.raw(Op::ExtInst, ty, &operands)
    }

    pub fn new_label(&mut self) -> Inst {
        self.declare(Op::Label, None, &[])
    }

    /// Adds a type or constant even if an equal one exists, so that it can be decorated.
    pub fn add_global(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let inst = self.declare(op, ty, operands);
        self.module.globals.push(inst);
        inst.id
    }

    pub fn variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let pointer = self.pointer_to(class, ty);
        self.add_global(Op::Variable, Some(pointer), &[class as u32])
    }

    /// Declares a variable of a function, for [`Self::add_locals`].
    pub fn local(&mut self, ty: Id, initializer: Option<Id>) -> Inst {
        let pointer = self.pointer_to(StorageClass::Function, ty);
        let operands = [StorageClass::Function as u32]
            .into_iter()
            .chain(initializer.map(|it| it.0));
        self.declare(Op::Variable, Some(pointer), &Vec::from_iter(operands))
    }

    pub fn add_locals(&mut self, function: usize, locals: impl IntoIterator<Item = Inst>) {
        self.code.extend(locals);
        self.prepend_to(function);
    }

    /// Adds a global variable that stands for all or a part of `original`.
    pub fn variable_for(&mut self, original: Id, class: StorageClass, ty: Id) -> Id {
        let id = self.variable(class, ty);
        self.module.inherit(id, original);
        id
    }

    pub fn uninitialised(&mut self, variable: Inst) -> Result<Inst> {
        let storage = self.operand_words(variable).first().copied();
        self.remake(variable, Op::Variable, storage.as_slice())
    }

    /// Adds a function whose parameters are at the start of `body`.
    pub fn add_function(&mut self, result: Id, body: Vec<Inst>) -> Id {
        let def = self.declare(Op::Function, Some(result), &[0, 0]);
        self.place_function(Function { def, body })
    }

    /// Adds a function, with the type that its parameters now call for.
    pub fn place_function(&mut self, function: Function) -> Id {
        let id = function.def.id;
        self.update_signature(&function);
        self.module.functions.push(function);
        id
    }

    /// Gives a function the type that its parameters now call for.
    pub fn update_signature(&mut self, function: &Function) {
        let typed = [function.def].into_iter().chain(function.parameters());
        let types = Vec::from_iter(typed.map(|inst| self.result_type(inst).0));
        let signature = self.ty(Op::TypeFunction, &types);
        self.module.set(function.def, Field::SIGNATURE, signature);
    }

    /// A copy of `function` with fresh ids, which keep their names and decorations but no linkage.
    /// Debug instructions, which describe the original, are left out. The caller adds it.
    pub fn clone_function(&mut self, function: &Function) -> Function {
        let module = &mut *self.module;
        let sets = module.debug_sets();
        let mut body = [&[function.def], &*function.body].concat();
        body.retain(|&inst| module.debug_number(inst, &sets).is_none());
        let results = body.iter().filter(|inst| inst.id != Id::NONE);
        let fresh: Map<Id, Id> = results.map(|inst| (inst.id, module.fresh_id())).collect();
        for inst in &mut body {
            let original = inst.id;
            *inst = module.duplicate(*inst, *fresh.get(&original).unwrap_or(&Id::NONE));
            module.map_ids(*inst, |id| *fresh.get(&id).unwrap_or(&id));
            module.copy_attached(original, inst.id, |module, attached| {
                !module.applies(attached, Decoration::LinkageAttributes)
            });
        }
        let def = body.remove(0);
        module.inherit(def.id, function.def.id);
        Function { def, body }
    }
}

fn words(ids: &[Id]) -> Vec<u32> {
    ids.iter().map(|id| id.0).collect()
}
