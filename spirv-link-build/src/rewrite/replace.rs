//! Making one id of two, and removing definitions.

use spirv::Op;

use crate::module::{Id, Inst, Module, ordered_globals, renumber};

impl Module {
    /// Points every use of an id at `map[id]`, where that is not 0, and removes the globals and
    /// functions so replaced. A replacement must not itself be replaced.
    pub(crate) fn replace_ids(&mut self, map: &[u32]) {
        let mut numbers = vec![0; self.bound()];
        let (numbers, mut id) = (numbers.as_mut_slice(), 1);
        while id < numbers.len() {
            numbers[id] = if id < map.len() && map[id] != 0 {
                map[id]
            } else {
                id as u32
            };
            id += 1;
        }
        renumber(&mut self.arena, &self.is_id, numbers);
        let stays = |id: Id| id.index() >= map.len() || map[id.index()] == 0;
        let replace = |ids: &mut [Id]| {
            for id in ids {
                if !stays(*id) {
                    *id = Id(map[id.index()]);
                }
            }
        };
        for entry in &mut self.entry_points {
            replace(&mut entry.interface);
            replace(std::slice::from_mut(&mut entry.function));
        }
        replace(self.tracked.aliases.as_flattened_mut());
        replace(&mut self.tracked.declared_by_shaders);
        replace(&mut self.tracked.wgsl_items);
        replace(&mut self.tracked.overrides);
        self.retain_definitions(stays);
    }

    /// The part of `replace_ids` that comparing and ordering the globals needs.
    pub(crate) fn replace_ids_in_globals(&mut self, map: &[u32]) {
        let replacement = |id: Id| map.get(id.index()).copied().filter(|&new| new != 0).map(Id);
        self.globals.retain(|inst| replacement(inst.id).is_none());
        let mut insts = [&*self.globals, &self.forward_pointers].concat();
        if self.attached.has_ids {
            insts.extend(
                self.globals
                    .iter()
                    .flat_map(|global| self.attached(global.id)),
            );
        }
        for inst in insts {
            self.map_ids(inst, |id| replacement(id).unwrap_or(id));
        }
    }

    pub(crate) fn retain_definitions(&mut self, keep: impl Fn(Id) -> bool) {
        for section in [
            &mut self.ext_sets,
            &mut self.strings,
            &mut self.globals,
            &mut self.trailer,
        ] {
            section.retain(|inst| keep(inst.id));
        }
        self.functions.retain(|function| keep(function.def.id));
    }

    /// Puts each global after what it uses.
    pub(crate) fn sort_globals(&mut self) {
        self.globals = ordered_globals(self);
        self.globals
            .retain(|inst| inst.op != Op::TypeForwardPointer);
    }

    pub(crate) fn retain_modes(&mut self, keep: impl Fn(&Self, Inst) -> bool) {
        let modes = self.modes.iter().copied();
        self.modes = modes.filter(|&mode| keep(self, mode)).collect();
    }
}
