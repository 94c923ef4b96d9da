//! Writes code in place of an instruction.

use std::collections::HashMap;

use spirv::{GlslStd450Op, Op, StorageClass};

use super::unsupported;
use crate::base::{Diagnostic, ErrorKind, Result, Version};
use crate::module::{Id, Inst, Module, encode_string, grammar};
use crate::reflect::Defaults;

/// How many instructions one pass may add. Copying arrays piece by piece multiplies them.
const MOST_ADDED: usize = 100_000;

/// Types and constants by their opcode, type and operands.
type Globals = HashMap<(Op, Id, Vec<u32>), Id>;

pub(super) struct Editor<'m> {
    pub(super) module: &'m mut Module,
    /// The function being edited, or the global that is being worked on.
    pub(super) owner: Id,
    /// What has been written for it so far.
    pub(super) code: Vec<Inst>,
    interned: Option<Globals>,
    added: usize,
}

impl<'m> Editor<'m> {
    pub(super) fn new(module: &'m mut Module) -> Self {
        Self {
            module,
            owner: Id::NONE,
            code: Vec::new(),
            interned: None,
            added: 0,
        }
    }

    /// Offers `lower` each instruction of each function. It returns whether it wrote a replacement.
    pub(super) fn rewrite(
        &mut self,
        mut lower: impl FnMut(&mut Self, Inst) -> Result<bool>,
    ) -> Result<()> {
        for index in 0..self.module.functions.len() {
            self.owner = self.module.functions[index].def.id;
            for inst in std::mem::take(&mut self.module.functions[index].body) {
                if !lower(self, inst)? {
                    self.code.push(inst);
                }
            }
            self.module.functions[index].body = std::mem::take(&mut self.code);
        }
        Ok(())
    }

    /// Moves what has been written to the start of a function, by its position.
    pub(super) fn prepend_to(&mut self, function: usize) {
        let function = &mut self.module.functions[function];
        let start = function.code_start();
        function.body.splice(start..start, self.code.drain(..));
    }

    pub(super) fn unsupported(&self, construct: &str) -> Diagnostic {
        unsupported(self.module, self.owner, construct)
    }

    /// Counts `amount` instructions against the limit.
    pub(super) fn spend(&mut self, amount: usize) -> Result<()> {
        self.added = self.added.saturating_add(amount);
        if self.added <= MOST_ADDED {
            return Ok(());
        }
        let message = format!("lowering for wgpu would add more than {MOST_ADDED} instructions");
        Err(Diagnostic::new(ErrorKind::Limit, message)
            .at(self.module.location(self.owner))
            .into())
    }

    /// Makes an instruction without placing it. Operands come from the input, so they may not fit.
    pub(super) fn make(&mut self, op: Op, operands: &[u32]) -> Result<Inst> {
        self.spend(1 + operands.len() / 8)?;
        self.module
            .try_make(op, operands)
            .map_err(|fault| self.malformed(&fault).into())
    }

    pub(super) fn malformed(&self, fault: &str) -> Diagnostic {
        let message = format!("malformed module: {fault}");
        Diagnostic::new(ErrorKind::InvalidModule, message).at(self.module.location(self.owner))
    }

    /// Writes an instruction that has no result.
    pub(super) fn statement(&mut self, op: Op, operands: &[Id]) -> Result<()> {
        let inst = self.make(op, &words(operands))?;
        self.code.push(inst);
        Ok(())
    }

    /// Writes an instruction whose operands after the result are `operands`.
    pub(super) fn raw(&mut self, op: Op, ty: Id, operands: &[u32]) -> Result<Id> {
        let id = self.module.fresh_id();
        let inst = self.make(op, &[&[ty.0, id.0], operands].concat())?;
        self.code.push(inst);
        Ok(id)
    }

    pub(super) fn value(&mut self, op: Op, ty: Id, operands: &[Id]) -> Result<Id> {
        self.raw(op, ty, &words(operands))
    }

    /// Gives the result of the replaced instruction `old` the value `new`.
    pub(super) fn replace(&mut self, old: Inst, new: Id) -> Result<bool> {
        let copy = self.make(Op::CopyObject, &[self.module.word(old, 1), old.id.0, new.0])?;
        self.code.push(copy);
        Ok(true)
    }

    pub(super) fn extract(&mut self, ty: Id, composite: Id, index: u32) -> Result<Id> {
        self.raw(Op::CompositeExtract, ty, &[composite.0, index])
    }

    pub(super) fn bitcast(&mut self, ty: Id, value: Id) -> Result<Id> {
        match self.module.type_of(value) == ty {
            true => Ok(value),
            false => self.value(Op::Bitcast, ty, &[value]),
        }
    }

    pub(super) fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: &[Id]) -> Result<Id> {
        let set = match self.glsl_set() {
            Some(set) => set,
            None => {
                let mut name = Vec::new();
                encode_string("GLSL.std.450", &mut name);
                let set = self.module.make_value(Op::ExtInstImport, Id::NONE, &name);
                self.module.ext_sets.push(set);
                set.id
            }
        };
        self.raw(
            Op::ExtInst,
            ty,
            &[&[set.0, op as u32], &words(operands)[..]].concat(),
        )
    }

    pub(super) fn glsl_set(&self) -> Option<Id> {
        let mut sets = self.module.ext_sets.iter();
        sets.find(|&&set| self.module.string(set, 2) == "GLSL.std.450")
            .map(|set| set.id)
    }

    /// Finds or adds a type (`ty` is [`Id::NONE`]) or a constant.
    pub(super) fn global(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let module = &mut *self.module;
        // `Module::intern` scans the globals each time, and a pass can ask for thousands.
        let known = self
            .interned
            .get_or_insert_with(|| undecorated_globals(module));
        *known
            .entry((op, ty, operands.to_vec()))
            .or_insert_with(|| module.push_global(op, ty, operands))
    }

    pub(super) fn pointer_to(&mut self, class: StorageClass, ty: Id) -> Id {
        self.global(Op::TypePointer, Id::NONE, &[class as u32, ty.0])
    }

    /// The type that the value `pointer` points to.
    pub(super) fn pointee(&self, pointer: Id) -> Id {
        let found = self.module.pointer(self.module.type_of(pointer));
        found.map_or(Id::NONE, |(_, pointee)| pointee)
    }

    /// `scalar` itself for one component.
    pub(super) fn vector_of(&mut self, scalar: Id, components: u32) -> Id {
        match components {
            1 => scalar,
            _ => self.global(Op::TypeVector, Id::NONE, &[scalar.0, components]),
        }
    }

    pub(super) fn index(&mut self, value: u32) -> Id {
        let uint = self.global(Op::TypeInt, Id::NONE, &[32, 0]);
        self.global(Op::Constant, uint, &[value])
    }

    /// A constant of 32-bit components that all have these bits.
    pub(super) fn splat(&mut self, ty: Id, bits: u32) -> Id {
        let (scalar, count) = self.components(ty);
        let one = self.global(Op::Constant, scalar, &[bits]);
        match count {
            1 => one,
            _ => self.global(
                Op::ConstantComposite,
                ty,
                &vec![one.0; count.min(16) as usize],
            ),
        }
    }

    /// The Boolean type with as many components as `ty`.
    pub(super) fn booleans_like(&mut self, ty: Id) -> Id {
        let boolean = self.global(Op::TypeBool, Id::NONE, &[]);
        self.vector_of(boolean, self.components(ty).1)
    }

    /// In bits, of a number or of the components of a vector.
    pub(super) fn width(&self, ty: Id) -> u32 {
        self.module.word(self.module.def(self.components(ty).0), 2)
    }

    /// The scalar type and the number of components of a scalar or vector type.
    pub(super) fn components(&self, ty: Id) -> (Id, u32) {
        let def = self.module.def(ty);
        match def.op {
            Op::TypeVector => (self.module.id(def, 2), self.module.word(def, 3)),
            _ => (ty, 1),
        }
    }

    /// The types of a struct's members, an array's elements or a matrix's columns.
    pub(super) fn parts(&mut self, ty: Id) -> Result<Option<Vec<Id>>> {
        let (module, def) = (&*self.module, self.module.def(ty));
        let count = match def.op {
            Op::TypeStruct => return Ok(Some(module.members(ty).collect())),
            Op::TypeMatrix => module.word(def, 3).into(),
            Op::TypeArray => {
                let length = module.id(def, 3);
                module
                    .constant_bits(length)
                    .or_else(|| Defaults::new(module).bits(length))
                    .unwrap_or(0)
            }
            _ => return Ok(None),
        };
        let (part, count) = (
            module.id(def, 2),
            usize::try_from(count).unwrap_or(usize::MAX),
        );
        self.spend(count)?;
        Ok(Some(vec![part; count]))
    }

    /// Adds a global variable that stands for a part of `ancestor`.
    pub(super) fn variable(&mut self, class: StorageClass, ty: Id, ancestor: Id) -> Id {
        let pointer = self.pointer_to(class, ty);
        let id = self
            .module
            .push_global(Op::Variable, pointer, &[class as u32]);
        self.module.inherit(id, ancestor);
        id
    }

    /// Makes a global variable hold `ty` in `class`. Pointers derived from it are the caller's.
    pub(super) fn retype(&mut self, variable: Id, class: StorageClass, ty: Id) {
        let (pointer, def) = (self.pointer_to(class, ty), self.module.def(variable));
        self.module.set_word(def, 1, pointer.0);
        self.module.set_word(def, 3, class as u32);
    }

    /// Puts each derived pointer in the storage class of its base, after variables were moved.
    pub(super) fn follow_storage_classes(&mut self) -> Result<()> {
        self.rewrite(|editor, inst| {
            let class_of = |id| editor.module.pointer(editor.module.type_of(id));
            if matches!(
                inst.op,
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject
            ) && let Some((class, _)) = class_of(editor.module.id(inst, 3))
                && let Some((own, pointee)) = class_of(inst.id)
                && own != class
            {
                let pointer = editor.pointer_to(class, pointee);
                editor.module.set_word(inst, 1, pointer.0);
            }
            Ok(false)
        })
    }

    /// Finishes the move of inputs and outputs to private variables. For each such variable of each
    /// entry point, `heirs` returns what takes its place, and writes what the entry point starts with.
    pub(super) fn replace_in_interfaces(
        &mut self,
        mut heirs: impl FnMut(&mut Self, Id) -> Result<Option<Vec<Id>>>,
    ) -> Result<()> {
        self.follow_storage_classes()?;
        let lists_private = self.module.version >= Version::V1_4;
        let positions = self.module.function_positions();
        for entry in 0..self.module.entry_points.len() {
            self.owner = self.module.entry_points[entry].function;
            let mut interface = Vec::new();
            for variable in std::mem::take(&mut self.module.entry_points[entry].interface) {
                let heirs = heirs(self, variable)?;
                interface.extend((heirs.is_none() || lists_private).then_some(variable));
                interface.extend(heirs.into_iter().flatten());
            }
            self.prepend_to(positions[self.owner.index()] as usize - 1);
            self.module.entry_points[entry].interface = interface;
        }
        Ok(())
    }
}

fn undecorated_globals(module: &Module) -> Globals {
    let is_plain = |inst: &&Inst| module.attached(inst.id).all(|it| it.op == Op::Name);
    let entry = |&inst: &Inst| {
        let result = grammar::info(inst.op).result;
        let ty = if result == 2 {
            module.id(inst, 1)
        } else {
            Id::NONE
        };
        (
            (inst.op, ty, module.words(inst)[result + 1..].to_vec()),
            inst.id,
        )
    };
    // Of two that are alike, the first is kept.
    module
        .globals
        .iter()
        .rev()
        .filter(is_plain)
        .map(entry)
        .collect()
}

fn words(ids: &[Id]) -> Vec<u32> {
    ids.iter().map(|id| id.0).collect()
}

/// The global variables in a storage class.
pub(super) fn variables_in(module: &Module, class: StorageClass) -> Vec<Id> {
    let variables = module
        .globals
        .iter()
        .filter(|inst| inst.op == Op::Variable)
        .map(|inst| inst.id);
    variables
        .filter(|&id| module.storage_class(id) == Some(class))
        .collect()
}
