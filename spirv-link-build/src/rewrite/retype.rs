//! Gives variables and pointers another storage class or pointee.

use spirv::{Decoration, Op, StorageClass};

use super::Editor;
use crate::analysis::FunctionIndex;
use crate::base::{ErrorKind, Result};
use crate::module::{Field, Function, Id, Inst, Module, View};

impl Editor<'_> {
    /// Makes `pointer` point to a `pointee` in `class`. If the class changes, call
    /// [`Self::follow_moves`] afterwards. If the pointee changes, the caller must update the uses.
    pub fn retype(&mut self, pointer: Id, class: StorageClass, pointee: Id) {
        let (def, old) = (self.def(pointer), self.type_of(pointer));
        let moves = self.pointer(old).is_some_and(|(own, _)| own != class);
        let keeps_stride = moves && class == StorageClass::StorageBuffer;
        let stride = self.array_stride(old).filter(|_| keeps_stride);
        let ty = self.intern(Op::TypePointer, None, &[class as u32, pointee.0], stride);
        self.module.set(def, Field::RESULT_TYPE, ty);
        if def.op == Op::Variable {
            self.module.set_storage(def, class);
        }
        if moves {
            if self.moved.len() <= pointer.index() {
                self.moved.append(&mut vec![false; self.bound()]);
            }
            self.moved[pointer.index()] = true;
        }
    }

    fn is_moved(&self, id: Id) -> bool {
        id.index() < self.moved.len() && self.moved.as_slice()[id.index()]
    }

    /// Puts `pointer` in the class of `base`, if that has moved. Returns whether it did.
    fn follow(&mut self, pointer: Id, base: Id) -> bool {
        if self.is_moved(base)
            && !self.is_moved(pointer)
            && let [Some((class, _)), Some((_, pointee))] =
                [base, pointer].map(|id| self.pointer(self.type_of(id)))
        {
            self.retype(pointer, class, pointee);
            return self.is_moved(pointer);
        }
        false
    }

    /// Moves each pointer that is derived from a moved one, through calls too.
    pub fn follow_moves(&mut self) -> Result<()> {
        let positions = FunctionIndex::new(self);
        let functions = std::mem::take(&mut self.module.functions);
        // Only a call, or a loop's phi, carries a pointer backwards.
        let mut pending: Vec<usize> = (0..functions.len()).rev().collect();
        while let Some(at) = pending.pop() {
            for &inst in &functions[at].body {
                if is_derivation(inst.op)
                    && let Some(base) = self.operands(inst).find(|&id| self.is_moved(id))
                {
                    pending
                        .extend((self.follow(inst.id, base) && inst.op == Op::Phi).then_some(at));
                } else if matches!(inst.op, Op::FunctionCall)
                    && let View::FunctionCall { callee, arguments } = self.view(inst)
                {
                    let callee = positions.of(callee);
                    for (parameter, argument) in functions[callee]
                        .parameters()
                        .zip(Vec::from_iter(arguments))
                    {
                        pending.extend(self.follow(parameter.id, argument).then_some(callee));
                    }
                }
            }
        }
        for function in &functions {
            if function.parameters().any(|it| self.is_moved(it.id)) {
                self.update_signature(function);
            }
        }
        self.module.functions = functions;
        let escapes = |it: &&Function| it.body.iter().any(|&inst| self.escapes(inst, &positions));
        let Some(id) = self.functions.iter().find(escapes).map(|it| it.def.id) else {
            return Ok(());
        };
        let message = "cannot move a variable to another storage class";
        let note = format!(
            "in `{}`, a pointer may be to it or to a variable that stays",
            self.display_name(id)
        );
        Err(self
            .fault(ErrorKind::Unsupported, id, message)
            .note(note)
            .into())
    }

    /// Whether `inst` mixes a moved pointer with an unmoved one, or stores or returns it.
    fn escapes(&self, inst: Inst, positions: &FunctionIndex) -> bool {
        let moved = |id| self.is_moved(id);
        match self.view(inst) {
            View::ReturnValue { value } | View::Store { value, .. } => moved(value),
            View::Select { accept, reject, .. } => moved(accept) != moved(reject),
            View::FunctionCall { callee, arguments } => {
                let parameters = self.functions[positions.of(callee)].parameters();
                parameters
                    .zip(arguments)
                    .any(|(own, given)| moved(own.id) != moved(given))
            }
            // Its operands are pairs of a value and a block.
            _ => {
                matches!(inst.op, Op::Phi)
                    && moved(inst.id)
                    && !self.operands(inst).step_by(2).all(moved)
            }
        }
    }

    /// Turns `Uniform` variables of `BufferBlock` types into `StorageBuffer` variables of `Block`
    /// types. Returns whether there were any such types.
    pub fn upgrade_buffer_blocks(&mut self) -> Result<bool> {
        let is_buffer = |module: &Module, ty| module.is_decorated(ty, Decoration::BufferBlock);
        let structs = self
            .globals
            .iter()
            .filter(|it| matches!(it.op, Op::TypeStruct));
        let blocks = Vec::from_iter(structs.map(|it| it.id).filter(|&id| is_buffer(self, id)));
        if blocks.is_empty() {
            return Ok(false);
        }
        // Whatever points at a whole buffer, a parameter too, can only point at such a buffer.
        let parameters = self.functions.iter().flat_map(Function::parameters);
        for pointer in Vec::from_iter(self.variables().chain(parameters.map(|it| it.id))) {
            if let Some((StorageClass::Uniform, content)) = self.pointer(self.type_of(pointer))
                && is_buffer(self, self.without_arrays(content))
            {
                self.retype(pointer, StorageClass::StorageBuffer, content);
            }
        }
        self.follow_moves()?;
        for block in blocks {
            self.module
                .remove_decoration(block, Decoration::BufferBlock);
            self.module.set_decoration(block, Decoration::Block, &[]);
        }
        Ok(true)
    }

    /// Adds a copy of a struct or array type that holds `parts`, with the names and decorations
    /// that `keep` accepts.
    pub fn copy_type(&mut self, ty: Id, parts: &[Id], keep: impl Fn(&Module, Inst) -> bool) -> Id {
        let module = &mut *self.module;
        let id = module.fresh_id();
        let copy = module.duplicate(module.def(ty), id);
        for ((field, _), &part) in module.operands(copy).fields().into_iter().zip(parts) {
            module.set(copy, field, part);
        }
        module.globals.push(copy);
        module.copy_attached(ty, id, keep);
        module.inherit(id, ty);
        id
    }
}

#[inline(always)]
fn is_derivation(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain
    ) || matches!(op, CopyObject | Select | Phi)
}
