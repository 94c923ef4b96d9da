//! Telling debug instructions from others.

use super::grammar::NON_SEMANTIC;
use super::{Id, Inst, Module};
use crate::base::Set;

const SHADER_DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo.";

/// Instruction numbers of `NonSemantic.Shader.DebugInfo.100`.
pub(crate) mod debug_op {
    pub const COMPILATION_UNIT: u32 = 1;
    pub const TYPE_BASIC: u32 = 2;
    pub const GLOBAL_VARIABLE: u32 = 18;
    pub const FUNCTION: u32 = 20;
    pub const SOURCE: u32 = 35;
    pub const SOURCE_CONTINUED: u32 = 102;
    pub const LINE: u32 = 103;
    pub const ENTRY_POINT: u32 = 107;
    /// The last instruction of that version.
    pub const TYPE_MATRIX: u32 = 108;
}

fn is_debug_set(name: &str) -> bool {
    name.starts_with(SHADER_DEBUG_INFO) || matches!(name, "DebugInfo" | "OpenCL.DebugInfo.100")
}

/// Whether the instructions of a set can be removed from any module.
pub(super) fn is_inert_set(name: &str) -> bool {
    name.starts_with(NON_SEMANTIC) || is_debug_set(name)
}

impl Module {
    /// The imported sets that only describe the source. Others, such as printf, do something.
    pub(crate) fn debug_sets(&self) -> Set<Id> {
        let sets = self
            .ext_sets
            .iter()
            .filter(|&&set| is_debug_set(&self.text(set)));
        sets.map(|set| set.id).collect()
    }

    pub(crate) fn is_non_semantic(&self, set: Inst) -> bool {
        self.text(set).starts_with(NON_SEMANTIC)
    }

    /// The instruction's number within its set, if that set is one of `sets`.
    pub(crate) fn debug_number(&self, inst: Inst, sets: &Set<Id>) -> Option<u32> {
        (inst.is_extended() && sets.contains(&self.id(inst, 3))).then(|| self.word(inst, 4))
    }
}
