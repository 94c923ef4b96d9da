//! Imports and exports: reading their decorations, and marking a compiled file's functions.

use std::borrow::Cow;

use spirv::{Capability, Decoration, ExecutionMode, Op};

use super::{Id, Module, Role, Symbol, decode_string, encode_string};

/// Starts the linkage name of a function that initialises a library's globals.
pub(crate) const INITIALISER_PREFIX: &str = "spirv-link-build.init.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Linkage {
    Export,
    Import,
    /// `LinkOnceODR`: all definitions are the same, and one is kept.
    Once,
    /// `WeakAMD`: gives way to an export.
    Weak,
    Unknown(u32),
}

impl Linkage {
    /// `WeakLinkageAMD`, which is newer than the `spirv` crate.
    pub const WEAK_CAPABILITY: u32 = 5181;
    const BY_WORD: [Self; 4] = [Self::Export, Self::Import, Self::Once, Self::Weak];

    fn word(self) -> u32 {
        match self {
            Self::Export => 0,
            Self::Import => 1,
            Self::Once => 2,
            Self::Weak => 3,
            Self::Unknown(word) => word,
        }
    }
}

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
    /// The linkage name and type of a function or variable.
    pub(crate) fn linkage(&self, id: Id) -> Option<(Cow<'_, str>, Linkage)> {
        let (name, rest) = decode_string(self.decoration(id, Decoration::LinkageAttributes)?);
        let word = *rest.first()?;
        Some((
            name,
            *Linkage::BY_WORD
                .get(word as usize)
                .unwrap_or(&Linkage::Unknown(word)),
        ))
    }

    /// The global variables, then the functions: all that can have linkage.
    pub(crate) fn linkable(&self) -> impl Iterator<Item = Id> {
        let variables = self.globals.iter().filter(|inst| inst.is_variable());
        variables
            .map(|inst| inst.id)
            .chain(self.functions.iter().map(|function| function.def.id))
    }

    pub(crate) fn set_linkage(&mut self, id: Id, name: &str, linkage: Linkage) {
        // No instruction could hold more.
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

    fn mark(&mut self, function: Id, symbol: Symbol, linkage: Linkage) {
        self.set_linkage(function, &symbol.name, linkage);
        let note = self.notes.entry(function).or_default();
        (note.location, note.directions, note.role) =
            (symbol.location, symbol.directions, Role::Symbol);
    }

    /// Exports `function` by the rules of source files.
    pub(crate) fn mark_export(&mut self, function: Id, symbol: Symbol) {
        self.mark(function, symbol, Linkage::Export);
    }

    /// Makes `function` an import, and removes its body.
    pub(crate) fn mark_import(&mut self, function: Id, symbol: Symbol) {
        if let Some(stub) = self
            .functions
            .iter_mut()
            .find(|stub| stub.def.id == function)
        {
            stub.body = stub.parameters().collect();
        }
        self.mark(function, symbol, Linkage::Import);
    }

    /// Lets the entry point `function` give way to another of its name and stage.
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
        let (own, others) = self
            .modes
            .iter()
            .partition(|&&mode| self.id(mode, 1) == main);
        self.modes = others;
        let modes: Vec<u32> = Vec::into_iter(own)
            .map(|mode| self.word(mode, 2))
            .filter(|&mode| LIBRARY_MODES.iter().any(|&known| known as u32 == mode))
            .collect();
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
            self.set_linkage(main, &format!("{INITIALISER_PREFIX}0"), Linkage::Export);
        } else {
            self.functions.retain(|function| function.def.id != main);
        }
        self.forget_debug_entry_points(main);
    }
}
