//! The assembler.

use spirv::{MAGIC_NUMBER, Op};

use super::fault::{Step, expected, fault, unknown};
use super::ids::Ids;
use super::lexer::{Token, stated_version, tokenize};
use super::number::Number;
use super::scope::Scope;
use super::words;
use crate::base::{Result, TextFile, Version};
use crate::module::grammar::{self, LogicalOperand, OpInfo, OperandKind, OperandQuantifier};
use crate::module::{HEADER_WORDS, MAX_INSTRUCTION_WORDS};

#[derive(Clone, Copy)]
pub(crate) struct Assembly {
    /// The module's version, whatever the text says.
    pub version: Option<Version>,
    /// Its version if neither that nor a `; Version:` comment gives one.
    pub default_version: Version,
    /// Whether `%12` keeps the number 12.
    pub preserve_numeric_ids: bool,
    /// Whether it is an error to use an id that is never defined.
    pub check_ids: bool,
}

impl Assembly {
    /// The options for text that will be read as a module.
    pub fn module(default_version: Version) -> Self {
        Self {
            version: None,
            default_version,
            preserve_numeric_ids: false,
            check_ids: true,
        }
    }
}

pub(crate) fn assemble(name: &str, text: &str, options: Assembly) -> Result<Vec<u32>> {
    let words = words_of(text.as_bytes(), options);
    Ok(words.map_err(|fault| fault.located(&TextFile::new(name, text)))?)
}

fn words_of(text: &[u8], options: Assembly) -> Step<Vec<u32>> {
    if text.starts_with(&MAGIC_NUMBER.to_le_bytes())
        || text.starts_with(&MAGIC_NUMBER.to_be_bytes())
    {
        return Err(fault(0, "this is a binary module, not assembly text"));
    }
    let tokens = tokenize(text).map_err(|at| fault(at, "this string has no closing quote"))?;
    let comments = &text[..tokens.first().map_or(text.len(), |token| token.offset)];
    let version = options
        .version
        .or_else(|| stated_version(comments))
        .unwrap_or(options.default_version);
    let mut assembler = Assembler {
        rest: &tokens,
        ids: Ids::new(&tokens, options.preserve_numeric_ids),
        scope: Scope::default(),
        out: vec![0; HEADER_WORDS],
        start: HEADER_WORDS,
        opcode: Token {
            bytes: b"Op",
            offset: 0,
        },
        result: None,
        raw: false,
    };
    while let Some(first) = assembler.take() {
        assembler.instruction(first)?;
    }
    if options.check_ids {
        assembler.ids.check()?;
    }
    let header = [MAGIC_NUMBER, version.word(), 0, assembler.ids.bound, 0];
    assembler.out[..HEADER_WORDS].copy_from_slice(&header);
    Ok(assembler.out)
}

struct Assembler<'a> {
    rest: &'a [Token<'a>],
    ids: Ids<'a>,
    scope: Scope,
    out: Vec<u32>,
    /// Where in `out` the current instruction starts.
    start: usize,
    opcode: Token<'a>,
    /// The result id, until it is written, and the word that it goes to.
    result: Option<(Token<'a>, usize)>,
    /// Whether a `!word` has put the grammar aside for the rest of the instruction.
    raw: bool,
}

impl<'a> Assembler<'a> {
    fn take(&mut self) -> Option<Token<'a>> {
        let (&first, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(first)
    }

    /// Whether the next token belongs to the current instruction.
    fn has_operand(&self) -> bool {
        match self.rest {
            [] | [_, Token { bytes: b"=", .. }, ..] => false,
            [next, ..] => !next.is_opcode(),
        }
    }

    fn take_operand(&mut self) -> Option<Token<'a>> {
        self.has_operand().then(|| self.take())?
    }

    fn instruction(&mut self, first: Token<'a>) -> Step {
        if first.bytes[0] == b'!' {
            self.raw_operand(first)?;
            return self.raw_operands();
        }
        let (result, opcode) = match self.rest {
            [Token { bytes: b"=", .. }, opcode, rest @ ..] => {
                self.rest = rest;
                (Some(first), *opcode)
            }
            _ => (None, first),
        };
        if !opcode.is_opcode() {
            let what = result.map_or("an opcode, or `%id =`", |_| "an opcode");
            return Err(expected(what, opcode));
        }
        let name = opcode.text();
        let info = name.strip_prefix("Op").and_then(words::opcode);
        let info = info.ok_or_else(|| unknown("opcode", name, opcode, words::opcode_names()))?;
        if result.is_some() != (info.result > 0) {
            let cause = match result {
                Some(_) => format!("{name} has no result"),
                None => format!("{name} needs a result: `%id = {name}`"),
            };
            return Err(fault(first.offset, cause));
        }
        (self.start, self.opcode, self.raw) = (self.out.len(), opcode, false);
        self.result = result.map(|token| (token, self.start + info.result));
        self.out.push(0);
        self.place_result()?;
        self.operands(info, info.operands)?;
        self.finish(info)
    }

    fn finish(&mut self, info: &OpInfo) -> Step {
        let name = info.name;
        if self.raw {
            self.raw_operands()?;
        } else if self.has_operand() && self.rest[0].bytes[0] != b'!' {
            return Err(expected(&format!("the end of Op{name}"), self.rest[0]));
        }
        let count = self.out.len() - self.start;
        if count > MAX_INSTRUCTION_WORDS {
            let cause = format!("Op{name} has {count} words; the limit is {MAX_INSTRUCTION_WORDS}");
            return Err(fault(self.opcode.offset, cause));
        }
        self.out[self.start] = (count as u32) << 16 | info.op as u32;
        self.scope.learn(info, &self.out[self.start..]);
        Ok(())
    }

    fn place_result(&mut self) -> Step {
        if let Some((token, _)) = self.result.take_if(|&mut (_, at)| at <= self.out.len()) {
            self.out.push(self.ids.define(token)?);
        }
        Ok(())
    }

    fn operands(&mut self, info: &OpInfo, operands: &[LogicalOperand]) -> Step {
        for &LogicalOperand { kind, quantifier } in operands {
            match quantifier {
                _ if kind == OperandKind::IdResult => {}
                OperandQuantifier::ZeroOrOne if !self.has_operand() => {}
                OperandQuantifier::ZeroOrMore => self.repeat(info, kind)?,
                _ => self.operand(info, kind)?,
            }
        }
        Ok(())
    }

    fn repeat(&mut self, info: &OpInfo, kind: OperandKind) -> Step {
        while self.has_operand() && !self.raw {
            self.operand(info, kind)?;
        }
        Ok(())
    }

    fn operand(&mut self, info: &OpInfo, kind: OperandKind) -> Step {
        use OperandKind::*;
        let pair = match kind {
            _ if self.raw => return Ok(()),
            PairIdRefIdRef => Some((IdRef, IdRef)),
            PairIdRefLiteralInteger => Some((IdRef, LiteralInteger)),
            PairLiteralIntegerIdRef => Some((LiteralContextDependentNumber, IdRef)),
            _ => None,
        };
        if let Some((first, second)) = pair {
            self.operand(info, first)?;
            return self.operand(info, second);
        }
        let Some(token) = self.take_operand() else {
            let cause = format!("Op{} lacks an operand: {}", info.name, describe(kind));
            return Err(fault(self.opcode.offset, cause));
        };
        match kind {
            _ if token.bytes[0] == b'!' => {
                self.raw = true;
                self.raw_operand(token)?;
            }
            _ if grammar::is_id(kind) => self.out.push(self.ids.get(token)?.id),
            LiteralString => self.string(token)?,
            LiteralInteger => self.number(Number::WORD, token)?,
            LiteralFloat => self.number(Number::FLOAT, token)?,
            LiteralContextDependentNumber => {
                let ty = self.scope.literal_type(info.op, &self.out[self.start..]);
                let cause = "this literal has no integer or float type that is defined before it";
                self.number(ty.ok_or_else(|| fault(token.offset, cause))?, token)?;
            }
            LiteralSpecConstantOpInteger => {
                let inner = words::opcode(token.text())
                    .filter(|inner| inner.result == 2 && inner.op != Op::SpecConstantOp);
                let Some(OpInfo {
                    op,
                    operands: [_type, _result, operands @ ..],
                    ..
                }) = inner
                else {
                    return Err(expected(
                        "an operation without its `Op`, such as `IAdd`",
                        token,
                    ));
                };
                self.out.push(*op as u32);
                self.operands(info, operands)?;
            }
            LiteralExtInstInteger => self.extended(info, token)?,
            _ => self.enumerant(info, kind, token)?,
        }
        self.place_result()
    }

    fn number(&mut self, ty: Number, token: Token) -> Step {
        let bits = ty.parse(token.text());
        let bits = bits.ok_or_else(|| expected(&ty.describe(), token))?;
        let words = [bits as u32, (bits >> 32) as u32];
        self.out.extend(&words[..ty.words()]);
        Ok(())
    }

    fn string(&mut self, token: Token) -> Step {
        let bytes = token.string();
        let mut bytes = bytes.ok_or_else(|| expected("a string in quotes", token))?;
        bytes.resize(bytes.len() / 4 * 4 + 4, 0);
        let words = bytes.as_chunks().0.iter().copied();
        self.out.extend(words.map(u32::from_le_bytes));
        Ok(())
    }

    fn enumerant(&mut self, info: &OpInfo, kind: OperandKind, token: Token) -> Step {
        let is_mask = words::is_mask(kind);
        let mut value = 0;
        for name in token.text().split(|c| is_mask && c == '|') {
            value |= words::value_of(kind, name)
                .ok_or_else(|| unknown(&describe(kind), name, token, words::names_of(kind)))?;
        }
        self.out.push(value);
        let bits = words::bits_of(if is_mask { value } else { 0 });
        for part in bits.chain((!is_mask).then_some(value)) {
            self.operands(info, &grammar::parameters(kind, part).unwrap_or_default())?;
        }
        // Some vendor loop controls take more literals than the grammar lists.
        if kind == OperandKind::LoopControl && value > 0xFFFF {
            self.repeat(info, OperandKind::LiteralInteger)?;
        }
        Ok(())
    }

    fn extended(&mut self, info: &OpInfo, token: Token) -> Step {
        let import = self.out.last().and_then(|set| self.scope.imports.get(set));
        let cause = "the id before this is no OpExtInstImport";
        let set = import.ok_or_else(|| fault(token.offset, cause))?.set;
        let name = token.text();
        let known = || set.instructions.iter().flatten();
        let named = known().find(|known| known.opname == name);
        let number = named.map_or(name.parse().ok(), |known| Some(known.opcode.into()));
        let names = || known().map(|known| known.opname.into()).collect();
        let number = number.ok_or_else(|| unknown("extended instruction", name, token, names()))?;
        self.out.push(number);
        match set.instruction(number).filter(|_| !set.non_semantic) {
            Some(known) => self.operands(info, known.operands),
            None => self.repeat(info, OperandKind::IdRef),
        }
    }

    fn raw_operands(&mut self) -> Step {
        while let Some(token) = self.take_operand() {
            self.raw_operand(token)?;
            self.place_result()?;
        }
        Ok(())
    }

    /// Reads an operand without the grammar, going by its spelling.
    fn raw_operand(&mut self, token: Token<'a>) -> Step {
        match token.bytes {
            [b'%', ..] => self.out.push(self.ids.get(token)?.id),
            [b'"', ..] => self.string(token)?,
            [b'!', bytes @ ..] if !bytes.is_empty() => {
                self.number(Number::WORD, Token { bytes, ..token })?
            }
            _ => {
                let types = [Number::WORD, Number::integer(32, true), Number::FLOAT];
                let bits = types.iter().find_map(|ty| ty.parse(token.text()));
                let what = "a number, a string or an id after a `!word`";
                self.out
                    .push(bits.ok_or_else(|| expected(what, token))? as u32);
            }
        }
        Ok(())
    }
}

fn describe(kind: OperandKind) -> String {
    use OperandKind::*;
    match kind {
        IdResultType => "the result's type".into(),
        _ if grammar::is_id(kind) => "an id".into(),
        LiteralString => "a string".into(),
        LiteralInteger | LiteralFloat | LiteralContextDependentNumber => "a number".into(),
        LiteralExtInstInteger | LiteralSpecConstantOpInteger => "an operation".into(),
        _ => format!("{kind:?}"),
    }
}
