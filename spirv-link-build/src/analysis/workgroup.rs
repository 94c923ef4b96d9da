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

    /// Each entry function that has a mode for its size, with that size.
    pub(crate) fn workgroup_modes(&self) -> impl Iterator<Item = (Id, WorkgroupSize)> {
        let modes = self.modes.iter();
        modes.filter_map(|&mode| Some((self.mode_owner(mode), self.workgroup_size(mode)?)))
    }
}
