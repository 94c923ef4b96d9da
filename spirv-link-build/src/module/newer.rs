//! Instructions that are newer than our grammar.
//!
//! Nothing tells which of their words are ids. So a module that has one keeps all its ids as they are,
//! and each word that could be an id counts as a use of it. A link that has to change one of those words
//! is refused. In a list of instructions, such an instruction has the opcode of a placeholder: a rare
//! instruction of the same outward shape, which no phase looks at. The arena holds its real words.

use spirv::{Capability, Op};

use super::grammar::{self, Class};
use super::{Id, Inst, Module};
use crate::base::{Diagnostic, ErrorKind, Location, Map, Result, Set};

const VALUE: Op = Op::AsmCallINTEL;
const STATEMENT: Op = Op::SubgroupBlockWriteINTEL;
const TERMINATOR: Op = Op::Unreachable;
const TYPE: Op = Op::TypePipeStorage;
const CONSTANT: Op = Op::ConstantPipeStorage;

/// The operands that each new instruction was read with, keyed by its start in the arena.
pub(crate) type NewInstructions = Map<u32, Vec<u32>>;

/// Every new instruction comes with a new capability. Without one, an unknown opcode is damage.
pub(super) fn declares_new_capability(words: &[u32]) -> bool {
    let pairs = words.chunks_exact(2);
    let mut capabilities = pairs.take_while(|it| it[0] == 2 << 16 | Op::Capability as u32);
    capabilities.any(|it| Capability::from_u32(it[1]).is_none())
}

/// Picks the placeholder for an instruction. `def` looks up the ids that are defined before it, and
/// gives `None` for a word that is no id. `next` is the first word of the following instruction.
pub(super) fn placeholder(
    words: &[u32],
    next: Option<u32>,
    is_in_function: bool,
    def: impl Fn(u32) -> Option<Inst>,
) -> Op {
    let def = |at: usize| def(*words.get(at)?);
    let is_undefined = |at| def(at) == Some(Inst::NONE);
    let has_type = def(1).is_some_and(|it| grammar::info(it.op).class == Class::Type);
    let next = next.and_then(|word| Op::from_u32(word & 0xFFFF));
    match is_in_function {
        true if matches!(next, Some(Op::Label | Op::FunctionEnd)) => TERMINATOR,
        true if has_type && is_undefined(2) => VALUE,
        false if has_type && is_undefined(2) => CONSTANT,
        false if is_undefined(1) => TYPE,
        _ => STATEMENT,
    }
}

impl Module {
    pub(crate) fn has_new_instructions(&self) -> bool {
        !self.new_instructions.is_empty()
    }

    pub(crate) fn is_new(&self, inst: Inst) -> bool {
        self.has_new_instructions() && self.word(inst, 0) & 0xFFFF != inst.op as u32
    }

    /// Marks the words of the new instructions among `insts` that could be ids. `insts` is all of the file
    /// `name`, which must be the module's first, since only that one keeps its ids.
    pub(super) fn adopt_new_instructions(&mut self, name: &str, insts: &[Inst]) -> Result<()> {
        let entries = insts.iter().filter(|it| it.op == Op::EntryPoint);
        let entries = Set::from_iter(entries.map(|&it| self.id(it, 2)));
        let is_function = |it: &&Inst| it.op == Op::Function;
        let starts = Vec::from_iter(insts.iter().filter(is_function).map(|it| it.start));
        let function_at = |position: u32| starts.partition_point(|&it| it <= position);
        for &inst in insts {
            let opcode = self.word(inst, 0) & 0xFFFF;
            if opcode == inst.op as u32 {
                continue;
            }
            let function = function_at(inst.start);
            if !self.files.is_empty() || function == 0 && inst.id == Id::NONE {
                return Err(too_new(name, opcode).into());
            }
            let first = inst.start as usize + 1 + grammar::info(inst.op).result;
            for at in first..inst.end as usize {
                let def = self.def(Id(self.arena[at]));
                let owner = function_at(def.start);
                self.is_id[at] = match def.op {
                    Op::Nop | Op::String | Op::ExtInstImport | Op::DecorationGroup => false,
                    Op::Function => {
                        function != 0 && owner != function && !entries.contains(&def.id)
                    }
                    Op::Label => owner == function,
                    // Debug information has the type `void`, and is no operand of anything else.
                    _ if def.is_extended() && self.def(self.id(def, 1)).op == Op::TypeVoid => false,
                    _ => def.start < inst.start && (owner == 0 || owner == function),
                };
            }
            let operands = self.operand_words(inst).into();
            self.new_instructions.insert(inst.start, operands);
        }
        Ok(())
    }

    /// Fails if a new instruction has been changed or copied, since a literal may have been taken for an id.
    pub(crate) fn check_new_instructions(&self) -> Result<()> {
        self.refuse_new_instructions(|inst| {
            let read = self.new_instructions.get(&inst.start);
            read.is_none_or(|it| it != self.operand_words(inst))
        })
    }

    /// Fails at the first new instruction that `is_refused`.
    pub(crate) fn refuse_new_instructions(&self, is_refused: impl Fn(Inst) -> bool) -> Result<()> {
        if !self.has_new_instructions() {
            return Ok(());
        }
        let mut all = self.globals.iter().copied().chain(self.code());
        match all.find(|&it| self.is_new(it) && is_refused(it)) {
            Some(inst) => Err(too_new(&self.files[0].name, self.word(inst, 0) & 0xFFFF).into()),
            None => Ok(()),
        }
    }
}

fn too_new(file: &str, opcode: u32) -> Diagnostic {
    let instruction = match grammar::lookup(opcode) {
        Some(info) => format!("a form of Op{}", info.name),
        None => format!("an instruction, opcode {opcode},"),
    };
    let message = format!("{file} has {instruction} that is too new for this linker");
    Diagnostic::new(ErrorKind::Unsupported, message)
        .at(Location::file(file))
        .note("such an instruction can be passed through to Vulkan, but not rewritten or moved between modules")
        .help("use it only in the first file of an output, or in a header that this file includes")
}
