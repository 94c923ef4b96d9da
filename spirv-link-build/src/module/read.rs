//! Reads a file's words into a module's sections.

use std::borrow::Cow;

use spirv::{MAGIC_NUMBER, Op};

use super::bytes::{HEADER_WORDS, grow, words_of};
use super::decode::{Decoder, Numbering};
use super::grammar::{Class, Infos};
use super::newer::declares_new_capability;
use super::verify::Verifier;
use super::{
    EntryPoint, Function, Id, InputFile, Inst, Module, Note, PORTABLE_ID_BOUND, decode_string,
};
use crate::base::{Diagnostic, ErrorKind, Location, Map, Result, Stage, Version};

/// The limit for all files of one module together, which is 1 GiB.
const MAX_WORDS: usize = 1 << 28;

/// How many words the decoration groups of one file may expand to.
const MAX_GROUP_WORDS: usize = 1 << 22;

pub(crate) fn invalid(name: &str, cause: impl AsRef<str>) -> Diagnostic {
    let message = format!("{name} is not valid SPIR-V: {}", cause.as_ref());
    Diagnostic::new(ErrorKind::InvalidModule, message).at(Location::file(name))
}

/// The words of the binary file `name`, in this machine's byte order.
pub(crate) fn words_from_bytes(name: &str, bytes: &[u8]) -> Result<Vec<u32>> {
    let magic = bytes.first_chunk().map(|&first| u32::from_ne_bytes(first));
    if magic != Some(MAGIC_NUMBER) && magic != Some(MAGIC_NUMBER.swap_bytes()) {
        return Err(not_binary(name, bytes).into());
    }
    if !bytes.len().is_multiple_of(4) {
        let cause = format!(
            "its {} bytes are no whole number of words: it is truncated",
            bytes.len()
        );
        return Err(invalid(name, cause).into());
    }
    let mut words = words_of(bytes);
    if words[0] != MAGIC_NUMBER {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    Ok(words)
}

fn not_binary(name: &str, bytes: &[u8]) -> Diagnostic {
    let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    if bytes.is_empty() {
        invalid(name, "the file is empty")
    } else if bytes.starts_with(b"version https://git-lfs") {
        invalid(name, "it is a Git LFS pointer").help("run `git lfs pull` to fetch the real file")
    } else if bytes.iter().take(256).all(is_text) {
        invalid(name, "it is text, with no magic number").help("compile or assemble it first")
    } else if bytes.len() < 4 {
        invalid(name, "it ends within the magic number: it is truncated")
    } else {
        invalid(name, "it does not start with the magic number")
    }
}

impl Module {
    /// Reads a binary module in either byte order. Errors call it `name`.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self> {
        Self::read_words(name, &words_from_bytes(name, bytes)?)
    }

    /// Reads a module from words in either byte order. Errors call it `name`.
    pub fn read_words(name: &str, words: &[u32]) -> Result<Self> {
        let mut module = Self::empty(Version::V1_0);
        module.append(name, words)?;
        Ok(module)
    }

    pub(crate) fn reserve(&mut self, words: usize) {
        let words = words.min(MAX_WORDS);
        // Linking adds a little; without the margin its first edit would copy the arena.
        self.arena.reserve(words + words / 8);
        self.is_id.reserve(words + words / 8);
        self.defs.reserve(words / 4);
        self.attached.reserve(words / 4);
        self.globals.reserve(words / 8);
    }

    /// Adds a file's contents, with ids of their own. After an error, drop the module.
    pub(crate) fn append(&mut self, name: &str, words: &[u32]) -> Result<()> {
        let words = match words.first() {
            Some(&MAGIC_NUMBER) => Cow::Borrowed(words),
            _ => Cow::Owned(words_from_bytes(name, bytemuck::cast_slice(words))?),
        };
        if self.arena.len() + words.len() > MAX_WORDS {
            let message = format!("{name} takes the inputs past the limit of 1 GiB");
            return Err(Diagnostic::new(ErrorKind::Limit, message).into());
        }
        self.append_native(name, &words)
    }

    fn append_native(&mut self, name: &str, words: &[u32]) -> Result<()> {
        let invalid = |cause: String| invalid(name, cause);
        let (version, bound, words) = read_header(words).map_err(invalid)?;
        let (base, first_id) = (self.arena.len(), self.bound());
        let may_be_newer = declares_new_capability(words);
        let keeps_ids = may_be_newer && self.files.is_empty();
        let numbering = Numbering::new(first_id as u32 - 1, bound, words, keeps_ids);
        self.arena.extend_from_slice(words);
        grow(&mut self.is_id, words.len(), &[false; 1024]);
        grow(&mut self.defs, numbering.count(), &[Inst::NONE; 256]);
        self.attached.grow(numbering.count());

        let (arena, is_id, defs) = (&mut *self.arena, &mut *self.is_id, &mut *self.defs);
        let insts = Decoder {
            words,
            base,
            arena,
            is_id,
            defs,
            numbering: &numbering,
            may_be_newer,
        }
        .run()
        .map_err(invalid)?;
        if may_be_newer {
            self.adopt_new_instructions(name, &insts)?;
        }
        Verifier::new(self, &numbering, base)
            .run(&insts)
            .map_err(invalid)?;

        let source = InputFile {
            name: name.to_owned(),
            version,
            addressing: 0,
            memory: 0,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            ids: first_id as u32..self.bound() as u32,
            first_word: base as u32,
            languages: Vec::new(),
            has_entry_points: false,
            is_header_only: insts.last().is_some_and(|it| it.op == Op::MemoryModel),
        };
        let mut placer = Placer {
            module: self,
            source,
            line: None,
            note: None,
            notes: Map::new(),
        };
        placer.run(&insts).map_err(invalid)?;
        let source = placer.source;
        if self.files.is_empty() {
            (self.addressing, self.memory) = (source.addressing, source.memory);
        }
        self.version = self.version.max(version);
        self.files.push(source);
        Ok(())
    }
}

/// The version, the id bound, and the words that follow.
fn read_header(words: &[u32]) -> Result<(Version, u32, &[u32]), String> {
    let Some((&[_, version, _, bound, _], words)) = words.split_first_chunk::<HEADER_WORDS>()
    else {
        return Err("it ends within the header: it is truncated".into());
    };
    let version = Version::from_word(version).ok_or_else(|| {
        let [_, major, minor, _] = version.to_be_bytes();
        format!("its version, {major}.{minor} ({version:#010x}), is not one of 1.0 to 1.6")
    })?;
    if bound > PORTABLE_ID_BOUND + 1 && bound as usize > words.len() {
        return Err(format!(
            "its id bound {bound} is above the limit of {PORTABLE_ID_BOUND}"
        ));
    }
    Ok((version, bound, words))
}

/// Puts verified instructions where they belong.
struct Placer<'a> {
    module: &'a mut Module,
    source: InputFile,
    /// The global `OpLine` in force.
    line: Option<Inst>,
    /// The note for the next global or function.
    note: Option<Note>,
    /// The file's notes, keyed by the id of the `OpString` that holds each.
    notes: Map<Id, Note>,
}

impl Placer<'_> {
    fn run(&mut self, insts: &[Inst]) -> Result<(), String> {
        let (infos, mut groups) = (Infos::new(), Vec::new());
        let mut past_globals = false;
        let mut at = 0;
        while at < insts.len() {
            let inst = insts[at];
            at += 1;
            match (infos.of(inst.op).class, inst.op) {
                (Class::Attachment, _) => self.module.attach(inst),
                (_, Op::Function) => {
                    let start = at;
                    while !matches!(insts[at].op, Op::FunctionEnd) {
                        at += 1;
                    }
                    let mut body = insts[start..at].to_vec();
                    // Another tool may have copied a note's `OpLine` into the function's body.
                    if !self.notes.is_empty() {
                        let is_note = |inst: &Inst| {
                            inst.op == Op::Line
                                && self.notes.contains_key(&self.module.id(*inst, 1))
                        };
                        body.retain(|inst| !is_note(inst));
                    }
                    self.locate(inst.id);
                    self.module.functions.push(Function { def: inst, body });
                    (self.line, past_globals) = (None, true);
                }
                (_, Op::GroupDecorate | Op::GroupMemberDecorate) => groups.push(inst),
                (Class::Structure, _) => self.structure(inst)?,
                _ if past_globals => self.module.trailer.push(inst),
                _ => {
                    self.locate(inst.id);
                    self.module.globals.push(inst);
                }
            }
        }
        self.expand(&groups)
    }

    #[inline(always)]
    fn locate(&mut self, id: Id) {
        if let Some(line) = self.line {
            self.module.lines.insert(id, line);
        }
        if let Some(note) = &self.note {
            self.module.notes.insert(id, note.clone());
            self.note = None;
        }
    }

    fn structure(&mut self, inst: Inst) -> Result<(), String> {
        let module = &mut *self.module;
        let first = module.word(inst, 1);
        match inst.op {
            Op::Capability => {
                self.source.capabilities.push(first);
                module.capabilities.insert(first);
            }
            Op::Extension => {
                let name = module.text(inst).into_owned();
                module.extensions.insert(name);
                self.source.extensions.push(inst);
            }
            Op::ExtInstImport => module.ext_sets.push(inst),
            Op::MemoryModel => {
                (self.source.addressing, self.source.memory) = (first, module.word(inst, 2))
            }
            Op::SamplerImageAddressingModeNV
                if *module.handle_width.get_or_insert(first) != first =>
            {
                return Err("its bindless handles differ in width from an earlier input's".into());
            }
            Op::EntryPoint => {
                let (name, interface) = decode_string(&module.words(inst)[3..]);
                let stage = Stage::from_model(first);
                let entry = EntryPoint {
                    stage: stage.ok_or_else(|| {
                        format!("`{name}` has the unknown execution model {first}")
                    })?,
                    model: first,
                    function: module.id(inst, 2),
                    name: name.into_owned(),
                    interface: interface.iter().map(|&word| Id(word)).collect(),
                };
                module.entry_points.push(entry);
                self.source.has_entry_points = true;
            }
            Op::ExecutionMode | Op::ExecutionModeId => module.modes.push(inst),
            Op::String => match Note::parse(&module.text(inst))? {
                Some(note) => drop(self.notes.insert(inst.id, note)),
                None => module.strings.push(inst),
            },
            Op::Source => {
                self.source.languages.push(first);
                module.history.push(inst);
            }
            Op::SourceExtension | Op::ModuleProcessed => module.history.push(inst),
            Op::TypeForwardPointer => module.forward_pointers.push(inst),
            Op::Line => match self.notes.get(&Id(first)) {
                Some(note) => {
                    let mut note = note.clone();
                    (note.location.line, note.location.column) =
                        (module.word(inst, 2), module.word(inst, 3));
                    (self.note, self.line) = (Some(note), None);
                }
                None => self.line = Some(inst),
            },
            Op::NoLine => self.line = None,
            _ => {}
        }
        Ok(())
    }

    /// Replaces decoration groups with the decorations that they stand for.
    fn expand(&mut self, groups: &[Inst]) -> Result<(), String> {
        let module = &mut *self.module;
        let limit = module.arena.len() + MAX_GROUP_WORDS;
        for &group in groups {
            let operands = module.words(group)[2..].to_vec();
            let decorations: Vec<Inst> = module.attached(module.id(group, 1)).collect();
            let width = if group.op == Op::GroupDecorate { 1 } else { 2 };
            for target in operands.chunks(width) {
                for &decoration in &decorations {
                    let op = match (decoration.op, width) {
                        (op @ (Op::Decorate | Op::DecorateId | Op::DecorateString), 1) => op,
                        (Op::Decorate, _) => Op::MemberDecorate,
                        (Op::DecorateId, _) => Op::MemberDecorateIdEXT,
                        (Op::DecorateString, _) => Op::MemberDecorateString,
                        (Op::Name, _) if decorations.len() < 256 => continue,
                        _ => return Err("a decoration group carries what no group can".into()),
                    };
                    let inst =
                        module.try_make(op, &[target, &module.words(decoration)[2..]].concat())?;
                    module.attach(inst);
                    if module.arena.len() > limit {
                        return Err("its decoration groups expand past the limit of 16 MiB".into());
                    }
                }
            }
        }
        Ok(())
    }
}
