//! Removes what no entry point or export reaches.

use spirv::{Decoration, Op};

use crate::analysis::FunctionIndex;
use crate::module::{Id, Inst, Module, View, debug_op};

struct Marker<'a> {
    module: &'a Module,
    functions: FunctionIndex,
    live: Vec<bool>,
    pending: Vec<Id>,
}

impl<'a> Marker<'a> {
    fn new(module: &'a Module) -> Self {
        Self {
            module,
            functions: FunctionIndex::new(module),
            live: vec![false; module.bound()],
            pending: Vec::new(),
        }
    }

    fn mark(&mut self, id: Id) {
        self.pending.push(id);
        self.settle();
    }

    fn mark_operands(&mut self, inst: Inst) {
        self.pending.extend(self.module.used_ids(inst));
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
            let body = match self.functions.get(id) {
                Some(at) => &module.functions[at].body,
                None => &[][..],
            };
            // Local ids are marked first, so that only globals and callees are queued.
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

    fn mark_roots(&mut self) {
        let module = self.module;
        for entry in &module.entry_points {
            let stage_io = entry.interface.iter().filter(|&&id| module.is_stage_io(id));
            self.pending.extend(stage_io);
            self.mark(entry.function);
        }
        module
            .modes
            .iter()
            .for_each(|&mode| self.mark_operands(mode));
        module
            .tracked
            .overrides
            .iter()
            .for_each(|&id| self.mark(id));
        let functions = module.functions.iter().map(|function| &function.def);
        for def in module.globals.iter().chain(functions) {
            let is_root = match def.op {
                Op::ConstantComposite | Op::SpecConstantComposite => {
                    !module.entry_points.is_empty()
                        && module.is_decorated(def.id, Decoration::BuiltIn)
                }
                Op::Function | Op::Variable | Op::UntypedVariableKHR => module.is_export(def.id),
                _ => false,
            };
            if is_root {
                self.mark(def.id);
            }
        }
    }

    /// For each file, whether it has a live function or variable. Types and constants do not count,
    /// since they may have been merged with those of another file.
    fn contributing_files(&self) -> Vec<bool> {
        let mut contributes = vec![false; self.module.files.len()];
        let live = self.module.linkable().filter(|id| self.live[id.index()]);
        for file in live.filter_map(|id| self.module.file_of(id)) {
            contributes[file] = true;
        }
        contributes
    }

    /// Marks the debug instructions that nothing refers to, if what they describe is live.
    fn mark_descriptions(&mut self) {
        let module = self.module;
        let sets = module.debug_sets();
        let all = module.globals.iter().chain(&module.trailer).copied();
        let described = all.filter(|inst| inst.is_extended());
        for inst in described.clone() {
            let is_subject =
                |id: &Id| module.def(*id).is_variable() || module.def(*id).op == Op::Function;
            let mut subjects = module.used_ids(inst).filter(is_subject).peekable();
            let stays = match module.debug_number(inst, &sets) {
                Some(debug_op::ENTRY_POINT) => {
                    matches!(module.view(inst), View::ExtInst { operands, .. } if operands.take(1).all(|function| self.live[function.index()]))
                }
                Some(debug_op::GLOBAL_VARIABLE | debug_op::FUNCTION) => {
                    subjects.peek().is_some() && subjects.all(|id| self.live[id.index()])
                }
                Some(_) => false,
                None => {
                    let mut needs = module
                        .used_ids(inst)
                        .filter(|id| is_subject(id) || module.def(*id).is_extended());
                    needs.all(|id| self.live[id.index()])
                }
            };
            if stays {
                self.mark(inst.id);
            }
        }
        let mut source_is_live = false;
        for inst in described {
            match module.debug_number(inst, &sets) {
                Some(debug_op::SOURCE) => source_is_live = self.live[inst.id.index()],
                Some(debug_op::SOURCE_CONTINUED) if source_is_live => self.mark(inst.id),
                _ => {}
            }
        }
    }
}

impl Module {
    /// Removes what neither an entry point nor a remaining export reaches, and the capabilities
    /// that only it needed. Declared stage inputs and outputs stay.
    pub(crate) fn remove_dead_code(&mut self) {
        let mut marker = Marker::new(self);
        marker.mark_roots();
        marker.mark_descriptions();
        let contributes = marker.contributing_files();
        let mut history = self.history.clone();
        history.retain(|inst| {
            let after = self.files.partition_point(|it| it.first_word <= inst.start);
            contributes.get(after.wrapping_sub(1)) != Some(&false)
        });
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
        self.drop_requirements_of_unused_files(&contributes);
        if self.globals.len() + self.functions.len() < count {
            self.drop_capabilities(&self.unused_capabilities());
        }
        self.drop_unused_non_semantic_extensions();
    }

    /// Removes a function that nothing calls, with the types and constants that only it uses.
    pub(crate) fn remove_function(&mut self, id: Id) {
        let (mut own, mut others) = (Marker::new(self), Marker::new(self));
        own.mark(id);
        let functions = self.functions.iter().map(|function| &function.def);
        for def in self.globals.iter().chain(functions) {
            if !own.live[def.id.index()] || def.is_variable() || def.is_specializable() {
                others.mark(def.id);
            }
        }
        self.modes
            .iter()
            .for_each(|&mode| others.mark_operands(mode));
        let (live, count) = (others.live, self.globals.len());
        self.globals.retain(|inst| live[inst.id.index()]);
        self.functions.retain(|function| function.def.id != id);
        if self.globals.len() < count {
            self.drop_capabilities(&self.unused_capabilities());
        }
    }
}
