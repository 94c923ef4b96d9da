//! Turns `Uniform` variables of `BufferBlock` types into `StorageBuffer` variables of `Block` types.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};

use crate::base::{Diagnostic, ErrorKind, Result};
use crate::module::{Id, Inst, Module};

struct Upgrade<'a> {
    module: &'a mut Module,
    /// By `Uniform` pointer type: its `StorageBuffer` twin.
    twins: HashMap<Id, Id>,
    /// By id: whether it is a pointer into an upgraded buffer.
    moved: Vec<bool>,
}

/// Whether a buffer of one name is declared in the old form and in the new.
pub(super) fn has_both_forms(module: &Module) -> bool {
    let of_class = |class| {
        module
            .linkable()
            .filter(move |&id| module.storage_class(id) == Some(class))
    };
    let new: HashSet<_> = of_class(StorageClass::StorageBuffer)
        .map(|id| module.resource_name(id))
        .collect();
    let is_old = |&id: &Id| {
        module
            .decoration(
                module.without_arrays(module.content_type(id)),
                Decoration::BufferBlock,
            )
            .is_some()
    };
    !new.is_empty()
        && of_class(StorageClass::Uniform)
            .filter(is_old)
            .any(|id| new.contains(&module.resource_name(id)))
}

pub(super) fn run(module: &mut Module) -> Result<()> {
    let is_buffer = |module: &Module, ty| module.decoration(ty, Decoration::BufferBlock).is_some();
    let blocks: Vec<Id> = module
        .globals
        .iter()
        .filter(|inst| inst.op == Op::TypeStruct && is_buffer(module, inst.id))
        .map(|inst| inst.id)
        .collect();
    if blocks.is_empty() {
        return Ok(());
    }
    let mut upgrade = Upgrade {
        moved: vec![false; module.bound()],
        twins: HashMap::new(),
        module,
    };
    let mut values: Vec<Inst> = upgrade
        .module
        .globals
        .iter()
        .copied()
        .filter(|inst| inst.op == Op::Variable)
        .collect();
    values.extend(
        upgrade
            .module
            .functions
            .iter()
            .flat_map(|function| function.parameters()),
    );
    // Whatever points at a whole buffer, a parameter too, can only point at such a buffer.
    for value in values {
        if let Some((StorageClass::Uniform, content)) =
            upgrade.module.pointer(upgrade.module.id(value, 1))
            && is_buffer(upgrade.module, upgrade.module.without_arrays(content))
        {
            upgrade.retype(value);
        }
    }
    upgrade.follow_pointers()?;
    upgrade.retype_signatures();

    for block in blocks {
        module.remove_decoration(block, Decoration::BufferBlock);
        module.set_decoration(block, Decoration::Block, &[]);
    }
    module.sort_globals();
    Ok(())
}

impl Upgrade<'_> {
    fn is_moved(&self, id: Id) -> bool {
        self.moved.get(id.index()) == Some(&true)
    }

    /// Whether it changed `value`.
    fn retype(&mut self, value: Inst) -> bool {
        let module = &mut *self.module;
        let old = module.id(value, 1);
        let Some((StorageClass::Uniform, content)) = module.pointer(old) else {
            return false;
        };
        let twin = *self.twins.entry(old).or_insert_with(|| {
            let twin = module.push_global(
                Op::TypePointer,
                Id::NONE,
                &[StorageClass::StorageBuffer as u32, content.0],
            );
            module.copy_attached(old, twin, |_, inst| inst.op != Op::Name);
            twin
        });
        module.set_word(value, 1, twin.0);
        if value.op == Op::Variable {
            module.set_word(value, 3, StorageClass::StorageBuffer as u32);
        }
        self.moved[value.id.index()] = true;
        true
    }

    fn follow_pointers(&mut self) -> Result<()> {
        let positions = self.module.function_positions();
        let functions = std::mem::take(&mut self.module.functions);
        // Only a call, or a loop's phi, carries a pointer backwards.
        let mut pending: Vec<usize> = (0..functions.len()).rev().collect();
        while let Some(at) = pending.pop() {
            for &inst in &functions[at].body {
                match inst.op {
                    Op::AccessChain
                    | Op::InBoundsAccessChain
                    | Op::PtrAccessChain
                    | Op::InBoundsPtrAccessChain
                    | Op::CopyObject
                    | Op::Select
                    | Op::Phi => {
                        let derives = self.module.ids_from(inst, 3).any(|id| self.is_moved(id));
                        if derives && self.retype(inst) && inst.op == Op::Phi {
                            pending.push(at);
                        }
                    }
                    Op::FunctionCall => {
                        let callee = positions[self.module.id(inst, 3).index()] as usize - 1;
                        for (parameter, index) in functions[callee].parameters().zip(4..) {
                            if self.is_moved(self.module.id(inst, index)) && self.retype(parameter)
                            {
                                pending.push(callee);
                            }
                        }
                    }
                    _ => {}
                }
            }
        }
        self.module.functions = functions;
        self.check_escapes(&positions)
    }

    /// Refuses a pointer that is a storage buffer's on one path and not on another.
    fn check_escapes(&self, positions: &[u32]) -> Result<()> {
        let module = &*self.module;
        for function in &module.functions {
            for &inst in &function.body {
                let moved = |index| self.is_moved(module.id(inst, index));
                let escapes = match inst.op {
                    Op::ReturnValue => moved(1),
                    Op::Store => moved(2),
                    Op::Select => moved(4) != moved(5),
                    Op::Phi => moved(2) && !(3..module.words(inst).len()).step_by(2).all(moved),
                    Op::FunctionCall => {
                        let callee =
                            &module.functions[positions[module.id(inst, 3).index()] as usize - 1];
                        callee
                            .parameters()
                            .zip(4..)
                            .any(|(parameter, index)| self.is_moved(parameter.id) != moved(index))
                    }
                    _ => false,
                };
                if escapes {
                    let (id, version) = (function.def.id, module.version);
                    let message = format!(
                        "cannot upgrade {} to SPIR-V {version}",
                        module.location(id).file
                    );
                    let note = format!(
                        "in `{}`, a pointer may be to a uniform or to a storage buffer",
                        module.display_name(id)
                    );
                    let error = Diagnostic::new(ErrorKind::Unsupported, message).note(note);
                    return Err(error
                        .help(format!("compile it for SPIR-V {version}"))
                        .into());
                }
            }
        }
        Ok(())
    }

    fn retype_signatures(&mut self) {
        for at in 0..self.module.functions.len() {
            let function = &self.module.functions[at];
            if function
                .parameters()
                .any(|parameter| self.is_moved(parameter.id))
            {
                let def = function.def;
                let types: Vec<u32> = [def]
                    .into_iter()
                    .chain(function.parameters())
                    .map(|inst| self.module.word(inst, 1))
                    .collect();
                let signature = self.module.push_global(Op::TypeFunction, Id::NONE, &types);
                self.module.set_word(def, 4, signature.0);
            }
        }
    }
}
