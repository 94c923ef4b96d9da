//! The two ways in which a module gives a workgroup size.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::{Inst, Module};

impl Module {
    /// The `WorkgroupSize` constants. A valid module has at most one, which overrides every mode.
    pub(crate) fn workgroup_constants(&self) -> impl Iterator<Item = Inst> {
        self.globals.iter().copied().filter(|inst| {
            matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite)
                && self.decoration_value(inst.id, Decoration::BuiltIn)
                    == Some(BuiltIn::WorkgroupSize as u32)
        })
    }

    pub(crate) fn sets_workgroup_size(&self, mode: Inst) -> bool {
        let mode = ExecutionMode::from_u32(self.word(mode, 2));
        matches!(
            mode,
            Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
        )
    }
}
