//! The disassembler.

use spirv::Op;

use super::friendly::FriendlyNames;
use super::number::Number;
use super::scope::Scope;
use super::words::name_of;
use crate::base::Result;
use crate::module::grammar::{self, Context, ExtSet, OpInfo, OperandKind};
use crate::module::invalid;

/// The column at which opcodes start.
const INDENT: usize = 15;

/// The tools that most modules come from, by their numbers in Khronos's registry.
const GENERATORS: [(u32, &str); 10] = [
    (0, "Khronos"),
    (6, "Khronos LLVM/SPIR-V Translator"),
    (7, "Khronos SPIR-V Tools Assembler"),
    (8, "Khronos Glslang Reference Front End"),
    (13, "Google Shaderc over Glslang"),
    (14, "Google spiregg"),
    (15, "Google rspirv"),
    (17, "Khronos SPIR-V Tools Linker"),
    (28, "gfx-rs community Naga"),
    (40, "Khronos Slang Compiler"),
];

#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    /// Whether to print `%12` instead of `%float`.
    pub raw_ids: bool,
    pub no_header: bool,
    pub no_indent: bool,
}

struct Parts<'a> {
    scope: &'a Scope,
    operands: Vec<(OperandKind, std::ops::Range<usize>)>,
}

impl Context for Parts<'_> {
    fn literal_words(&self, id: u32) -> Option<usize> {
        self.scope.values.get(&id).map(|number| number.words())
    }

    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        self.scope.imports.get(&id).map(|import| import.set)
    }

    fn operand(&mut self, kind: OperandKind, start: usize, end: usize) {
        self.operands.push((kind, start..end));
    }
}

/// The text is UTF-8 if the module's strings are.
pub(crate) fn disassemble(name: &str, words: &[u32], style: Style) -> Result<Vec<u8>> {
    print(words, style).map_err(|cause| invalid(name, cause).into())
}

fn print(words: &[u32], style: Style) -> Result<Vec<u8>, String> {
    let Some((header, body)) = words.split_first_chunk() else {
        return Err("it ends within the header: it is truncated".into());
    };
    let instructions = split(body, header.len())?;
    let mut printer = Printer {
        style,
        ..Printer::default()
    };
    if !style.raw_ids {
        let mut scope = Scope::default();
        for &(info, words, _) in &instructions {
            scope.learn(info, words);
            printer.names.learn(info, words, &scope);
        }
    }
    if !style.no_header {
        printer.header(header);
    }
    for (info, words, at) in instructions {
        let printed = printer.instruction(info, words);
        printed.map_err(|fault| format!("Op{} at word {at} {fault}", info.name))?;
    }
    Ok(printer.out)
}

/// An opcode, its words, and their position in the module.
type Instruction<'a> = (&'static OpInfo, &'a [u32], usize);

fn split(mut words: &[u32], mut at: usize) -> Result<Vec<Instruction<'_>>, String> {
    let mut instructions = Vec::new();
    while let Some(&first) = words.first() {
        let (count, opcode) = (first as usize >> 16, first & 0xFFFF);
        let info = grammar::lookup(opcode)
            .ok_or_else(|| format!("unknown opcode {opcode} at word {at}"))?;
        let Some((own, rest)) = words.split_at_checked(count).filter(|_| count > 0) else {
            let fault = match count {
                0 => "has a word count of 0",
                _ => "runs past the end: the file is truncated",
            };
            return Err(format!("Op{} at word {at} {fault}", info.name));
        };
        instructions.push((info, own, at));
        (words, at) = (rest, at + count);
    }
    Ok(instructions)
}

#[derive(Default)]
struct Printer {
    style: Style,
    out: Vec<u8>,
    names: FriendlyNames,
    scope: Scope,
}

impl Printer {
    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn header(&mut self, &[_, version, generator, bound, schema]: &[u32; 5]) {
        let [_, major, minor, _] = version.to_be_bytes();
        let (tool, release) = (generator >> 16, generator & 0xFFFF);
        let known = GENERATORS.iter().find(|row| row.0 == tool);
        let tool = known.map_or_else(|| format!("Unknown({tool})"), |row| row.1.into());
        self.put(&format!(
            "; SPIR-V\n; Version: {major}.{minor}\n; Generator: {tool}; {release}\n; Bound: {bound}\n; Schema: {schema}\n"
        ));
    }

    fn id(&mut self, id: u32) -> String {
        if self.style.raw_ids {
            return format!("%{id}");
        }
        // An id that nothing defines must not take another's name.
        if self.names.get(id).is_none() {
            self.names.give(id, &id.to_string());
        }
        format!("%{}", self.names.get(id).unwrap_or_default())
    }

    fn instruction(&mut self, info: &OpInfo, words: &[u32]) -> Result<(), String> {
        let mut parts = Parts {
            scope: &self.scope,
            operands: Vec::new(),
        };
        grammar::walk(info, words, &mut parts)?;
        let operands = parts.operands;
        let result = words.get(info.result).filter(|_| info.result > 0);
        let head = result.map_or(String::new(), |&id| self.id(id) + " = ");
        let width = if self.style.no_indent { 0 } else { INDENT };
        self.put(&format!("{head:>width$}Op{}", info.name));
        // After one `!word`, an assembler no longer knows what the operands are.
        let mut raw = false;
        for (kind, range) in operands {
            let own = &words[range];
            let text = match own {
                _ if kind == OperandKind::IdResult => continue,
                &[id] if grammar::is_id(kind) => Some(self.id(id).into_bytes()),
                _ if kind == OperandKind::LiteralString => quoted(own),
                _ if raw => None,
                _ => self.literal(info.op, kind, words, own).map(Vec::from),
            };
            raw |= text.is_none();
            match text {
                Some(text) => self.out.extend([b" ", &text[..]].concat()),
                None => own.iter().for_each(|it| self.put(&format!(" !{it}"))),
            }
        }
        self.out.push(b'\n');
        self.scope.learn(info, words);
        Ok(())
    }

    /// Returns `None` for a value that has no spelling.
    fn literal(&self, op: Op, kind: OperandKind, words: &[u32], own: &[u32]) -> Option<String> {
        let &value = own.first()?;
        match (kind, words) {
            (OperandKind::LiteralInteger, _) => Some(value.to_string()),
            (OperandKind::LiteralFloat, _) => Number::FLOAT.print(own),
            (OperandKind::LiteralContextDependentNumber, _) => {
                self.scope.literal_type(op, words)?.print(own)
            }
            (OperandKind::LiteralSpecConstantOpInteger, _) => {
                Some(grammar::lookup(value)?.name.into())
            }
            (OperandKind::LiteralExtInstInteger, [_, _type, _result, set, ..]) => {
                let import = self.scope.imports.get(set)?;
                let known = import.set.instruction(value).filter(|_| import.is_named);
                Some(known.map_or_else(|| value.to_string(), |known| known.opname.into()))
            }
            _ => name_of(kind, value),
        }
    }
}

/// Returns `None` if the padding after the string's end is not zero.
fn quoted(words: &[u32]) -> Option<Vec<u8>> {
    let mut bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let mut text = vec![b'"'];
    for byte in bytes.by_ref().take_while(|&byte| byte != 0) {
        text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
        text.push(byte);
    }
    text.push(b'"');
    bytes.all(|byte| byte == 0).then_some(text)
}
