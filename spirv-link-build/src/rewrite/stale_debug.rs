//! Removes the debug information that describes what an edit has removed.

use crate::module::{Id, Inst, Module};

impl Module {
    /// Removes each debug instruction that refers to an id which is no longer defined.
    pub(crate) fn drop_stale_debug_info(&mut self) {
        let sets = self.debug_sets();
        if sets.is_empty() {
            return;
        }
        let mut is_defined = vec![false; self.bound()];
        let mut users = vec![Vec::<Id>::new(); self.bound()];
        let heads = self.functions.iter().map(|it| it.def);
        let sections = [&self.ext_sets, &self.strings, &self.globals, &self.trailer];
        let all = sections.into_iter().flatten().copied();
        for inst in all.chain(heads).chain(self.code()) {
            is_defined[inst.id.index()] = true;
            if self.debug_number(inst, &sets).is_some() {
                self.used_ids(inst)
                    .for_each(|id| users[id.index()].push(inst.id));
            }
        }
        let mut missing = Vec::from_iter((1..self.bound()).filter(|&at| !is_defined[at]));
        while let Some(at) = missing.pop() {
            for user in std::mem::take(&mut users[at]) {
                is_defined[user.index()] = false;
                missing.push(user.index());
            }
        }
        let stays = |inst: &Inst| !inst.is_extended() || is_defined[inst.id.index()];
        let bodies = self.functions.iter_mut().map(|it| &mut it.body);
        for list in bodies.chain([&mut self.globals, &mut self.trailer]) {
            list.retain(stays);
        }
    }
}
