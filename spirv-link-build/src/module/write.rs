//! Writes a module out, with ids numbered in order of definition.

use spirv::{Capability, MAGIC_NUMBER, Op};

use super::order::ordered_globals;
use super::{Function, Id, Inst, Module, encode_string};
use crate::base::{Map, Set};

/// The generator word: Khronos's number for tools that have none of their own.
const GENERATOR: u32 = 0;

/// Replaces each id among `words` with `numbers[id]`.
pub(crate) fn renumber(words: &mut [u32], is_id: &[bool], numbers: &[u32]) {
    let mut at = words.len();
    while at > 0 {
        at -= 1;
        if is_id[at] {
            words[at] = numbers[words[at] as usize];
        }
    }
}

struct Writer<'a> {
    module: &'a Module,
    out: Vec<u32>,
    /// The number of each id in the output. An undefined id gets 0, which is never valid.
    numbers: Vec<u32>,
    next: u32,
    keeps_ids: bool,
    names: Vec<Inst>,
    decorations: Vec<Inst>,
    /// The output number of each note's `OpString`; empty if notes are not written.
    notes: Map<String, u32>,
    /// The global `OpLine` in force; `Inst::NONE` for a note's.
    line: Option<Inst>,
}

impl Module {
    /// The module as words, with compact ids and its declarations in a legal order.
    pub fn to_words(&self) -> Vec<u32> {
        self.write().0
    }

    /// Returns the words, and a table of each id's number in them (0 if it is not written).
    pub(crate) fn write(&self) -> (Vec<u32>, Vec<u32>) {
        let globals = ordered_globals(self);
        let (declarations, definitions): (Vec<_>, Vec<_>) =
            self.functions.iter().partition(|f| f.is_declaration());
        let functions = [declarations, definitions].concat();
        let keeps_ids = self.has_new_instructions();
        let mut writer = Writer {
            module: self,
            out: Vec::with_capacity(self.arena.len()),
            numbers: vec![0; self.bound()],
            next: if keeps_ids { self.bound() as u32 } else { 1 },
            keeps_ids,
            names: Vec::new(),
            decorations: Vec::new(),
            notes: Map::new(),
            line: None,
        };
        for section in [&self.ext_sets, &self.strings, &globals] {
            writer.number(section);
        }
        for function in &functions {
            writer.number(&[function.def]);
            writer.number(&function.body);
        }
        writer.number(&self.trailer);

        writer.preamble();
        writer.debug_and_annotations();
        if self.lines.is_empty() && writer.notes.is_empty() {
            writer.copy(&globals);
        } else {
            for &inst in &globals {
                writer.locate(inst.id);
                writer.copy(&[inst]);
            }
        }
        for function in functions {
            writer.function(function);
        }
        writer.copy(&self.trailer);
        writer.out[3] = writer.next;
        (writer.out, writer.numbers)
    }

    /// The module as the bytes of a `.spv` file, in little-endian order.
    pub fn to_bytes(&self) -> Vec<u8> {
        super::bytes_of(&self.to_words()).into_owned()
    }
}

impl Writer<'_> {
    /// Numbers the results of `insts`, and collects their names and decorations.
    fn number(&mut self, insts: &[Inst]) {
        let module = self.module;
        let (numbers, has_attached) = (self.numbers.as_mut_slice(), module.attached.table());
        let mut index = 0;
        while index < insts.len() {
            let id = insts[index].id;
            index += 1;
            if id.0 == 0 {
                continue;
            }
            if self.keeps_ids {
                numbers[id.index()] = id.0;
            } else {
                numbers[id.index()] = self.next;
                self.next += 1;
            }
            if has_attached[id.index()] == 0 {
                continue;
            }
            let first = self.decorations.len();
            for inst in module.attached(id) {
                match inst.op {
                    Op::Name | Op::MemberName => self.names.push(inst),
                    _ => self.decorations.push(inst),
                }
            }
            if self.decorations.len() > first + 1 {
                drop_repeats(module, &mut self.decorations, first);
            }
        }
    }

    fn copy(&mut self, insts: &[Inst]) {
        let (arena, is_id) = (self.module.arena.as_slice(), self.module.is_id.as_slice());
        let numbers = self.numbers.as_slice();
        let mut index = 0;
        while index < insts.len() {
            // Instructions that are adjacent in the arena are copied together.
            let (start, mut end) = (insts[index].start as usize, insts[index].end as usize);
            index += 1;
            while index < insts.len() && insts[index].start as usize == end {
                end = insts[index].end as usize;
                index += 1;
            }
            let to = self.out.len();
            self.out.extend_from_slice(&arena[start..end]);
            renumber(&mut self.out[to..], &is_id[start..end], numbers);
        }
    }

    fn emit(&mut self, op: Op, before: &[u32], text: Option<&str>, after: &[Id]) {
        let start = self.out.len();
        self.out.push(0);
        self.out.extend_from_slice(before);
        if let Some(text) = text {
            encode_string(text, &mut self.out);
        }
        for id in after {
            self.out.push(self.numbers[id.index()]);
        }
        self.out[start] = ((self.out.len() - start) as u32) << 16 | op as u32;
    }

    fn preamble(&mut self) {
        let module = self.module;
        self.out
            .extend([MAGIC_NUMBER, module.version.word(), GENERATOR, 0, 0]);
        for &capability in &module.capabilities {
            self.emit(Op::Capability, &[capability], None, &[]);
        }
        for extension in &module.extensions {
            self.emit(Op::Extension, &[], Some(extension), &[]);
        }
        self.copy(&module.ext_sets);
        self.emit(
            Op::MemoryModel,
            &[module.addressing, module.memory],
            None,
            &[],
        );
        if let Some(width) = module.handle_width {
            self.emit(Op::SamplerImageAddressingModeNV, &[width], None, &[]);
        }
        for entry in &module.entry_points {
            let head = [entry.model, self.numbers[entry.function.index()]];
            self.emit(Op::EntryPoint, &head, Some(&entry.name), &entry.interface);
        }
        self.copy(&module.modes);
    }

    fn debug_and_annotations(&mut self) {
        let module = self.module;
        self.copy(&module.strings);
        // Only a module that can be linked again has a use for notes.
        if module.has_capability(Capability::Linkage) {
            for (id, note) in &module.notes {
                let text = note.text();
                if self.numbers[id.index()] != 0 && !self.notes.contains_key(&text) {
                    self.emit(Op::String, &[self.next], Some(&text), &[]);
                    self.notes.insert(text, self.next);
                    self.next += 1;
                }
            }
        }
        let (processed, sources): (Vec<Inst>, Vec<Inst>) = module
            .history
            .iter()
            .partition(|inst| inst.op == Op::ModuleProcessed);
        let (names, decorations) = (
            std::mem::take(&mut self.names),
            std::mem::take(&mut self.decorations),
        );
        for section in [sources, names, processed, decorations] {
            self.copy(&section);
        }
    }

    /// Writes the note and the line of the global or function `id`.
    fn locate(&mut self, id: Id) {
        let module = self.module;
        let line = module.lines.get(&id).copied();
        if !self.notes.is_empty()
            && let Some(note) = module.notes.get(&id)
            && let Some(&string) = self.notes.get(&note.text())
        {
            self.emit(
                Op::Line,
                &[string, note.location.line, note.location.column],
                None,
                &[],
            );
            self.line = Some(Inst::NONE);
            if line.is_none() {
                return;
            }
        }
        match line {
            _ if line == self.line => {}
            Some(line) => self.copy(&[line]),
            None => self.emit(Op::NoLine, &[], None, &[]),
        }
        self.line = line;
    }

    fn function(&mut self, function: &Function) {
        self.locate(function.def.id);
        self.line = None;
        self.copy(&[function.def]);
        self.copy(&function.body);
        self.out.push(1 << 16 | Op::FunctionEnd as u32);
    }
}

/// Removes repeated instructions from `list[first..]`.
fn drop_repeats(module: &Module, list: &mut Vec<Inst>, first: usize) {
    // A bit set over member and kind rules out repeats quickly in nearly every case.
    let arena = module.arena.as_slice();
    let (insts, mut seen) = (list.as_slice(), [0u64; 32]);
    let mut index = first;
    while index < insts.len() {
        let at = insts[index].start as usize;
        let (row, bit) = match insts[index].op {
            Op::MemberDecorate => (
                arena[at + 2].wrapping_add(1) % 32,
                1 << (arena[at + 3] % 64),
            ),
            _ => (0, 1 << (arena[at + 2] % 64)),
        };
        if seen[row as usize] & bit != 0 {
            let mut seen = Set::new();
            let tail: Vec<Inst> = list
                .drain(first..)
                .filter(|&inst| seen.insert(module.words(inst)))
                .collect();
            list.extend(tail);
            return;
        }
        seen[row as usize] |= bit;
        index += 1;
    }
}
