//! Removes what no entry point or export reaches.

use spirv::{Decoration, Op, StorageClass};

use super::debug::number;
use super::{Id, Inst, Linkage, Module};

struct Marker<'a> {
    module: &'a Module,
    /// By id: one more than the function's position.
    functions: Vec<u32>,
    live: Vec<bool>,
    pending: Vec<Id>,
}

impl Marker<'_> {
    fn mark(&mut self, id: Id) {
        self.pending.push(id);
        self.settle();
    }

    fn mark_operands(&mut self, inst: Inst) {
        self.pending.extend(self.module.operand_ids(inst));
        self.settle();
    }

    fn settle(&mut self) {
        let module = self.module;
        let (arena, is_id) = (module.arena.as_slice(), module.is_id.as_slice());
        let live = self.live.as_mut_slice();
        while let Some(id) = self.pending.pop() {
            if std::mem::replace(&mut live[id.index()], true) {
                continue;
            }
            let body = match self.functions[id.index()] {
                0 => &[][..],
                at => &module.functions[at as usize - 1].body,
            };
            // Locals first, so that only globals and callees are queued.
            let mut index = 0;
            while index < body.len() {
                live[body[index].id.index()] = true;
                index += 1;
            }
            let line = module.lines.get(&id).copied().unwrap_or(Inst::NONE);
            for list in [&[module.def(id), line], body] {
                let mut index = 0;
                while index < list.len() {
                    let (mut at, end) = (list[index].start as usize, list[index].end as usize);
                    while at < end {
                        if is_id[at] && !live[arena[at] as usize] {
                            self.pending.push(Id(arena[at]));
                        }
                        at += 1;
                    }
                    if module.attached.has_ids {
                        module.decoration_ids(list[index].id, &mut self.pending);
                    }
                    index += 1;
                }
            }
        }
    }

    /// Nothing refers to some extended instructions: they stay if what they describe does.
    fn mark_descriptions(&mut self) {
        let module = self.module;
        let sets = module.debug_sets();
        let described = || {
            module
                .globals
                .iter()
                .chain(&module.trailer)
                .copied()
                .filter(|inst| inst.is_extended())
        };
        for inst in described() {
            let is_subject =
                |id: &Id| module.def(*id).is_variable() || module.def(*id).op == Op::Function;
            let mut subjects = module.operand_ids(inst).filter(is_subject).peekable();
            let stays = match module.debug_number(inst, &sets) {
                Some(number::ENTRY_POINT) => self.live[module.id(inst, 5).index()],
                Some(number::GLOBAL_VARIABLE | number::FUNCTION) => {
                    subjects.peek().is_some() && subjects.all(|id| self.live[id.index()])
                }
                Some(_) => false,
                None => {
                    let mut needs = module
                        .operand_ids(inst)
                        .filter(|id| is_subject(id) || module.def(*id).is_extended());
                    needs.all(|id| self.live[id.index()])
                }
            };
            if stays {
                self.mark(inst.id);
            }
        }
        let mut source_is_live = false;
        for inst in described() {
            match module.debug_number(inst, &sets) {
                Some(number::SOURCE) => source_is_live = self.live[inst.id.index()],
                Some(number::SOURCE_CONTINUED) if source_is_live => self.mark(inst.id),
                _ => {}
            }
        }
    }
}

impl Module {
    /// Removes what neither an entry point nor a remaining export reaches, and the capabilities
    /// that only it needed. Declared stage inputs and outputs stay.
    pub(crate) fn remove_dead_code(&mut self) {
        let mut marker = Marker {
            module: self,
            functions: self.function_positions(),
            live: vec![false; self.bound()],
            pending: Vec::new(),
        };
        for entry in &self.entry_points {
            let is_stage_io = |id: &&Id| {
                matches!(
                    self.storage_class(**id),
                    Some(StorageClass::Input | StorageClass::Output)
                )
            };
            marker
                .pending
                .extend(entry.interface.iter().filter(is_stage_io));
            marker.mark(entry.function);
        }
        for &mode in &self.modes {
            marker.mark_operands(mode);
        }
        for def in self
            .globals
            .iter()
            .chain(self.functions.iter().map(|function| &function.def))
        {
            let is_root = match def.op {
                Op::ConstantComposite | Op::SpecConstantComposite => {
                    !self.entry_points.is_empty()
                        && self.decoration(def.id, Decoration::BuiltIn).is_some()
                }
                Op::Function | Op::Variable | Op::UntypedVariableKHR => self
                    .linkage(def.id)
                    .is_some_and(|(_, linkage)| linkage != Linkage::Import),
                _ => false,
            };
            if is_root {
                marker.mark(def.id);
            }
        }
        marker.mark_descriptions();

        // Types and constants do not count: a file's own may stand for an equal one of another.
        let mut contributes = vec![false; self.sources.len()];
        for id in self.linkable() {
            if marker.live[id.index()]
                && let Some(source) = self.source_of(id)
            {
                contributes[source] = true;
            }
        }
        let source_at = |inst: &Inst| {
            self.sources
                .partition_point(|source| source.first_word <= inst.start)
        };
        let history: Vec<Inst> = self
            .history
            .iter()
            .copied()
            .filter(|inst| contributes.get(source_at(inst).wrapping_sub(1)) != Some(&false))
            .collect();
        for &inst in &history {
            marker.mark_operands(inst);
        }

        let live = marker.live;
        let count = self.globals.len() + self.functions.len();
        self.history = history;
        self.retain_definitions(|id| live[id.index()]);
        for entry in &mut self.entry_points {
            entry.interface.retain(|id| live[id.index()]);
        }
        self.drop_requirements_of_idle_files(&contributes);
        if self.globals.len() + self.functions.len() < count {
            self.drop_unused_capabilities();
        }
        self.drop_unused_non_semantic_extensions();
    }

    /// By id: one more than the position in `functions`, or 0.
    pub(crate) fn function_positions(&self) -> Vec<u32> {
        let mut positions = vec![0; self.bound()];
        for (function, position) in self.functions.iter().zip(1..) {
            positions[function.def.id.index()] = position;
        }
        positions
    }
}
