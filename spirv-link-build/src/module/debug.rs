//! Debug information.

use spirv::Op;

use super::{Id, Inst, Module};

const SHADER_DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo.";

/// Instruction numbers of `NonSemantic.Shader.DebugInfo.100`.
pub(super) mod number {
    pub const GLOBAL_VARIABLE: u32 = 18;
    pub const FUNCTION: u32 = 20;
    pub const SOURCE: u32 = 35;
    pub const SOURCE_CONTINUED: u32 = 102;
    pub const ENTRY_POINT: u32 = 107;
}

pub(super) fn is_debug_set(name: &str) -> bool {
    name.starts_with(SHADER_DEBUG_INFO) || matches!(name, "DebugInfo" | "OpenCL.DebugInfo.100")
}

impl Module {
    /// The imported sets that only describe the source. Others, such as printf, do something.
    pub(crate) fn debug_sets(&self) -> Vec<Id> {
        let sets = self
            .ext_sets
            .iter()
            .filter(|&&set| is_debug_set(&self.string(set, 2)));
        sets.map(|set| set.id).collect()
    }

    /// Which instruction of one of `sets` this is.
    pub(crate) fn debug_number(&self, inst: Inst, sets: &[Id]) -> Option<u32> {
        (inst.is_extended() && sets.contains(&self.id(inst, 3))).then(|| self.word(inst, 4))
    }

    /// Removes the debug information that calls `function` an entry point.
    pub(crate) fn forget_debug_entry_points(&mut self, function: Id) {
        let (sets, unit) = (self.debug_sets(), self.source_of(function));
        let globals = self.globals.iter().copied().filter(|&inst| {
            let is_entry = self.debug_number(inst, &sets) == Some(number::ENTRY_POINT);
            !(is_entry && self.source_of(inst.id) == unit
                || inst.is_extended() && self.operand_ids(inst).any(|id| id == function))
        });
        self.globals = globals.collect();
    }

    /// Removes names, lines, source text and debug instructions.
    pub(crate) fn strip_debug(&mut self) {
        let sets = self.debug_sets();
        let is_debug = |module: &Self, inst: Inst| {
            matches!(inst.op, Op::Line | Op::NoLine) || module.debug_number(inst, &sets).is_some()
        };
        self.history.clear();
        self.lines.clear();
        self.ext_sets.retain(|set| !sets.contains(&set.id));

        let mut used = vec![false; self.bound()];
        let mut functions = std::mem::take(&mut self.functions);
        let (mut globals, mut trailer) = (
            std::mem::take(&mut self.globals),
            std::mem::take(&mut self.trailer),
        );
        let bodies = functions.iter_mut().map(|function| &mut function.body);
        for list in bodies.chain([&mut globals, &mut trailer]) {
            list.retain(|&inst| !is_debug(self, inst));
            for &inst in list.iter().filter(|inst| inst.is_extended()) {
                self.operand_ids(inst)
                    .for_each(|id| used[id.index()] = true);
            }
        }
        (self.functions, self.globals, self.trailer) = (functions, globals, trailer);
        self.strings.retain(|string| used[string.id.index()]);

        let is_name = |inst: Inst| matches!(inst.op, Op::Name | Op::MemberName);
        for id in (1..self.bound() as u32).map(Id) {
            if self.attached(id).any(is_name) {
                self.retain_attached(id, |_, inst| !is_name(inst));
            }
        }
        self.drop_unused_non_semantic_extensions();
    }

    pub(super) fn drop_unused_non_semantic_extensions(&mut self) {
        if !self
            .ext_sets
            .iter()
            .any(|&set| self.string(set, 2).starts_with("NonSemantic."))
        {
            self.extensions.remove("SPV_KHR_non_semantic_info");
            self.extensions
                .remove("SPV_KHR_relaxed_extended_instruction");
        }
    }
}
