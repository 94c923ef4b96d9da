//! The two ways in which a module gives a workgroup size.

use spirv::ExecutionMode::{LocalSize, LocalSizeId};
use spirv::{BuiltIn, Op};

use crate::module::{Id, Inst, Module, View};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WorkgroupSize {
    Literals([u32; 3]),
    Constants([Id; 3]),
}

impl Module {
    /// The `WorkgroupSize` constants. A valid module has at most one, which overrides every mode.
    pub(crate) fn workgroup_constants(&self) -> impl Iterator<Item = Inst> {
        let mut found = Vec::new();
        for inst in &self.globals {
            if matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite)
                && self.builtin_of(inst.id) == Some(BuiltIn::WorkgroupSize)
            {
                found.push(*inst);
            }
        }
        found.into_iter()
    }

    /// The size that such a constant gives, or an execution mode if it gives one.
    pub(crate) fn workgroup_size(&self, inst: Inst) -> Option<WorkgroupSize> {
        match self.view(inst) {
            View::ConstantComposite { parts } => Some(WorkgroupSize::Constants(parts.leading())),
            View::ExecutionMode {
                mode,
                parameters: &[x, y, z],
                ..
            } => match mode? {
                LocalSize => Some(WorkgroupSize::Literals([x, y, z])),
                LocalSizeId => Some(WorkgroupSize::Constants([x, y, z].map(Id))),
                _ => None,
            },
            _ => None,
        }
    }

    /// The execution modes of an entry function, each with its operands. Its workgroup size is always
    /// given as `LocalSize`, with zeros where a specialization constant sets it.
    pub(crate) fn layout_modes(&self, function: Id) -> Vec<Vec<u32>> {
        let for_all = self
            .workgroup_constants()
            .find_map(|it| self.workgroup_size(it));
        let own = self
            .modes
            .iter()
            .filter(|&&mode| self.mode_owner(mode) == function);
        let modes = own.map(|&mode| {
            let counts = match self.workgroup_size(mode).map(|own| for_all.unwrap_or(own)) {
                Some(WorkgroupSize::Literals(counts)) => counts,
                Some(WorkgroupSize::Constants(ids)) => ids.map(|id| {
                    let bits = self
                        .constant_bits(id)
                        .filter(|_| self.def(id).op == Op::Constant);
                    bits.unwrap_or(0) as u32
                }),
                None => return self.operand_words(mode)[1..].to_vec(),
            };
            [&[LocalSize as u32], &counts[..]].concat()
        });
        modes.collect()
    }

    /// Each entry function that has a mode for its size, with that size.
    pub(crate) fn workgroup_modes(&self) -> impl Iterator<Item = (Id, WorkgroupSize)> {
        let modes = self.modes.iter();
        modes.filter_map(|&mode| Some((self.mode_owner(mode), self.workgroup_size(mode)?)))
    }
}
