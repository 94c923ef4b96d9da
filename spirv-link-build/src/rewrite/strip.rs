//! Removing debug information.

use spirv::Op;

use crate::base::Set;
use crate::module::{Id, Inst, Module, debug_op};

impl Module {
    /// Removes the debug information that calls `function` an entry point.
    pub(crate) fn forget_debug_entry_points(&mut self, function: Id) {
        let (sets, file) = (self.debug_sets(), self.file_of(function));
        let globals = self.globals.iter().copied().filter(|&inst| {
            let is_entry = self.debug_number(inst, &sets) == Some(debug_op::ENTRY_POINT);
            !(is_entry && self.file_of(inst.id) == file
                || inst.is_extended() && self.used_ids(inst).any(|id| id == function))
        });
        self.globals = globals.collect();
    }

    /// Removes the debug information on the global `id`, which another file describes better.
    pub(crate) fn forget_debug_variable(&mut self, id: Id) {
        if !self.debug_sets().is_empty() {
            let describes =
                |inst: Inst| inst.is_extended() && self.used_ids(inst).any(|it| it == id);
            self.globals = self
                .globals
                .iter()
                .copied()
                .filter(|&it| !describes(it))
                .collect();
        }
    }

    /// Removes `sets` and their instructions, the lines of globals, and what else `keep` refuses.
    pub(crate) fn remove_sets(
        &mut self,
        sets: &Set<Id>,
        mut keep: impl FnMut(&Self, Inst) -> bool,
    ) {
        self.lines.clear();
        self.ext_sets.retain(|set| !sets.contains(&set.id));
        let mut functions = std::mem::take(&mut self.functions);
        let [mut globals, mut trailer] = [&mut self.globals, &mut self.trailer].map(std::mem::take);
        let bodies = functions.iter_mut().map(|function| &mut function.body);
        for list in bodies.chain([&mut globals, &mut trailer]) {
            list.retain(|&inst| self.debug_number(inst, sets).is_none() && keep(self, inst));
        }
        (self.functions, self.globals, self.trailer) = (functions, globals, trailer);
    }

    /// Removes names, lines, source text and debug instructions.
    pub(crate) fn strip_debug(&mut self) {
        let mut used = vec![false; self.bound()];
        self.remove_sets(&self.debug_sets(), |module, inst| {
            if inst.is_extended() {
                module.used_ids(inst).for_each(|id| used[id.index()] = true);
            }
            !matches!(inst.op, Op::Line | Op::NoLine)
        });
        self.history.clear();
        self.strings.retain(|string| used[string.id.index()]);
        self.remove_attached(|_, inst| inst.is_name());
        self.drop_unused_non_semantic_extensions();
    }

    /// Removes the names and decorations that `goes` accepts, from every id.
    pub(crate) fn remove_attached(&mut self, goes: impl Fn(&Self, Inst) -> bool) {
        for id in (1..self.bound() as u32).map(Id) {
            if self.attached(id).any(|inst| goes(self, inst)) {
                self.retain_attached(id, |module, inst| !goes(module, inst));
            }
        }
    }

    pub(super) fn drop_unused_non_semantic_extensions(&mut self) {
        if !self.ext_sets.iter().any(|&set| self.is_non_semantic(set)) {
            self.extensions.remove("SPV_KHR_non_semantic_info");
            self.extensions
                .remove("SPV_KHR_relaxed_extended_instruction");
        }
    }
}
