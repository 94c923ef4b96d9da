//! Marking a compiled file's functions as imports and exports.

use spirv::{Capability, Decoration, ExecutionMode, Op};

use super::Editor;
use crate::base::{Result, Set};
use crate::module::{
    Function, INITIALISER_PREFIX, Id, Inst, Linkage, Module, Role, SourceSymbol, encode_string,
};

/// Fragment modes that say what a function does, rather than how its shader is set up.
const LIBRARY_MODES: [ExecutionMode; 10] = [
    ExecutionMode::EarlyFragmentTests,
    ExecutionMode::PostDepthCoverage,
    ExecutionMode::PixelInterlockOrderedEXT,
    ExecutionMode::PixelInterlockUnorderedEXT,
    ExecutionMode::SampleInterlockOrderedEXT,
    ExecutionMode::SampleInterlockUnorderedEXT,
    ExecutionMode::ShadingRateInterlockOrderedEXT,
    ExecutionMode::ShadingRateInterlockUnorderedEXT,
    ExecutionMode::DerivativeGroupQuadsKHR,
    ExecutionMode::DerivativeGroupLinearKHR,
];

impl Module {
    pub(crate) fn set_linkage(&mut self, id: Id, name: &str, linkage: Linkage) {
        // A longer name would not fit in one instruction.
        const LONGEST: usize = 60_000;
        let mut parameters = Vec::new();
        encode_string(
            &String::from_iter(name.chars().take(LONGEST)),
            &mut parameters,
        );
        parameters.push(linkage.word());
        self.set_decoration(id, Decoration::LinkageAttributes, &parameters);
        self.capabilities.insert(Capability::Linkage as u32);
    }

    fn mark(&mut self, function: Id, symbol: SourceSymbol, linkage: Linkage) {
        self.set_linkage(function, &symbol.name, linkage);
        let note = self.notes.entry(function).or_default();
        (note.location, note.directions, note.role) =
            (symbol.location, symbol.directions, Role::Symbol);
    }

    /// Exports `function` with [`Role::Symbol`].
    pub(crate) fn mark_export(&mut self, function: Id, symbol: SourceSymbol) {
        self.mark(function, symbol, Linkage::Export);
    }

    /// Makes `function` an import, and removes its body.
    pub(crate) fn mark_import(&mut self, function: Id, symbol: SourceSymbol) {
        if let Some(stub) = self
            .functions
            .iter_mut()
            .find(|stub| stub.def.id == function)
        {
            stub.body = stub.parameters().collect();
        }
        self.mark(function, symbol, Linkage::Import);
    }

    /// Exports `function` as one that initialises globals. `number` tells it from the others.
    pub(crate) fn mark_initialiser(&mut self, function: Id, number: usize) {
        let name = format!("{INITIALISER_PREFIX}{number}");
        self.set_linkage(function, &name, Linkage::Export);
    }

    /// Lets another entry point of the same name and stage replace `function`.
    pub(crate) fn mark_spare_entry(&mut self, function: Id) {
        let location = self.location(function);
        let note = self.notes.entry(function).or_default();
        (note.location, note.role) = (location, Role::SpareEntry);
        self.capabilities.insert(Capability::Linkage as u32);
    }

    /// Forgets the lines and columns of notes, so that an edited comment changes no byte.
    pub(crate) fn clear_note_positions(&mut self) {
        for note in self.notes.values_mut() {
            (note.location.line, note.location.column) = (0, 0);
        }
    }

    /// Makes a library of a file that was compiled with the stand-in entry point `main`, whose
    /// body holds the file's global initialisers. Mark the exports first.
    pub(crate) fn make_library(&mut self, main: Id) {
        let is_kept = |it: &(Id, _)| it.0 == main && LIBRARY_MODES.contains(&it.1);
        let modes = Vec::from_iter(self.execution_modes().filter(is_kept).map(|it| it.1 as u32));
        self.retain_modes(|module, mode| module.mode_owner(mode) != main);
        for note in self
            .notes
            .values_mut()
            .filter(|note| note.role == Role::Symbol)
        {
            note.modes.clone_from(&modes);
        }
        self.entry_points.retain(|entry| entry.function != main);
        self.capabilities.insert(Capability::Linkage as u32);

        let body = self
            .functions
            .iter()
            .find(|function| function.def.id == main);
        let acts = |op| {
            !matches!(
                op,
                Op::Label | Op::Return | Op::Line | Op::NoLine | Op::ExtInst
            )
        };
        if body.is_some_and(|function| function.body.iter().any(|inst| acts(inst.op))) {
            self.rename(main, "initialiser");
            self.mark_initialiser(main, 0);
        } else {
            self.functions.retain(|function| function.def.id != main);
        }
        self.forget_debug_entry_points(main);
    }
}

impl Editor<'_> {
    /// Moves the code of an entry function, up to and with `last`, into an initialiser that it calls.
    /// The rest of the function must use no value of that code.
    pub fn extract_initialiser(&mut self, position: usize, last: Inst) -> Result<()> {
        let entry = self.functions[position].clone();
        let Some(end) = entry.body.iter().position(|&inst| inst == last) else {
            return Ok(());
        };
        let (head, code) = entry.body.split_at(entry.code_start());
        let (moved, rest) = code.split_at(end + 1 - head.len());
        let used_in = |module: &Module, code: &[Inst]| {
            Set::from_iter(code.iter().flat_map(|&it| module.used_ids(it)))
        };
        let (used, made) = (
            used_in(self, moved),
            Set::from_iter(moved.iter().map(|it| it.id)),
        );
        let needed = head
            .iter()
            .filter(|it| it.op == Op::Label || used.contains(&it.id));
        let mut body = Vec::from_iter(needed.chain(moved).copied());
        body.push(self.make(Op::Return, &[])?);
        let block = body.iter().copied().rfind(|it| it.op == Op::Label);
        let initialiser = self.clone_function(&Function { body, ..entry });
        let id = initialiser.def.id;
        self.module.functions.push(initialiser);
        self.module.rename(id, "initialiser");
        self.module.mark_initialiser(id, position);

        // The rest continues under the label where the moved code ended, which an `OpPhi` may name.
        let sets = self.debug_sets();
        let stays = |&inst: &Inst| {
            self.debug_number(inst, &sets).is_some()
                && self.used_ids(inst).all(|id| !made.contains(&id))
        };
        let debug = Vec::from_iter(moved.iter().copied().filter(stays));
        self.call(id, &[])?;
        let head = head
            .iter()
            .map(|&it| block.filter(|_| it.op == Op::Label).unwrap_or(it));
        let body = head
            .chain(debug)
            .chain(self.code.drain(..))
            .chain(rest.iter().copied());
        self.module.functions[position].body = body.collect();
        Ok(())
    }
}
