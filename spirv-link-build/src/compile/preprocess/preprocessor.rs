//! Inlines a file's headers, and works out which tokens its compiler will see.
//!
//! The compiler preprocesses the resulting text again, and has the last word on its meaning. Our own
//! pass decides only which headers are read and which functions are declared.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::condition::evaluate;
use super::lines::{FileId, Line, Position, Token, directive, tokenize, word_length};
use super::macros::TooLarge;
use super::output::{NamedFile, Preprocessed};
use super::scanned::{ScannedFile, ScannedFiles};
use super::switches::{self, Switches};
use super::tag::Tag;
use crate::base::{Diagnostic, ErrorKind, Map, Result, Set, TextFile};
use crate::compile::headers::{HeaderName, Headers, SourceFile};
use crate::compile::modules::through_import;
use crate::compile::request::Define;
use crate::compile::text::fault;

const MAX_NESTING: usize = 100;
/// The limit on all the text, with each header counted as often as it is included.
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// No branch of this conditional has been taken yet.
    Waiting,
    Done,
}

/// An `#if` whose `#endif` has not been read.
struct Conditional {
    branch: Branch,
    start: Position,
    /// The defines that its conditions took for undefined because they are off.
    turned_off: Vec<Arc<str>>,
}

/// What one language adds to the preprocessor.
pub trait Dialect {
    /// The value of a macro that the language's compiler defines.
    fn predefined(&mut self, name: &str) -> Option<i32>;

    /// This is 1 where `#line` numbers its own line, and 0 where it numbers the next.
    fn line_bias(&self) -> u32 {
        0
    }

    /// The body of the macro for one of the manifest's defines.
    fn spell(&self, value: &Define) -> String {
        value.to_string()
    }

    /// Returns other lines for a file, or `None` to keep its own.
    fn edit_lines(&mut self, _: &[Line]) -> Option<Vec<Line>> {
        None
    }

    /// Handles a directive that is not C's. Returns the text that replaces it, or `None` to keep it.
    fn directive(&mut self, directive: &Directive) -> Result<Option<String>, Diagnostic>;

    /// Handles an `#include` that names no file. `missing` is the error that says so.
    fn include_missing(
        &mut self,
        _: HeaderName,
        missing: Diagnostic,
        _: &mut Preprocessed,
    ) -> Result<()> {
        Err(missing.into())
    }
}

/// A line such as `#name operand`.
pub struct Directive<'a> {
    pub line: &'a str,
    pub name: &'a str,
    pub operand: &'a str,
    pub word: &'a str,
    pub place: Position,
    pub is_in_header: bool,
    /// The lines after it in its file.
    rest: &'a [Line],
}

struct Preprocessor<'a, 'h> {
    headers: &'a mut Headers<'h>,
    scanned: &'a ScannedFiles,
    dialect: &'a mut dyn Dialect,
    shader: Preprocessed,
    /// Code that waits for expansion: a macro's arguments can span lines.
    waiting: Vec<Token>,
    switches: Switches<'a>,
    /// Whether one of them is a name of an axis, such as `QUALITY_HIGH`.
    has_choices: bool,
    conditionals: Vec<Conditional>,
    includers: Vec<Arc<SourceFile>>,
    file_ids: Map<(String, Option<FileId>), FileId>,
    /// Files with `#pragma once`, by their canonical paths.
    once: HashSet<PathBuf>,
    /// The position that the compiler will give the next line, or `None` if a `#line` is needed.
    next_place: Option<Position>,
    bytes_read: usize,
}

pub fn preprocess(
    file: Arc<SourceFile>,
    defines: &[(String, Define)],
    headers: &mut Headers,
    scanned: &ScannedFiles,
    dialect: &mut dyn Dialect,
) -> Result<Preprocessed> {
    let preprocessor = Preprocessor {
        headers,
        scanned,
        dialect,
        has_choices: defines
            .iter()
            .any(|it| matches!(it.1, Define::Choice { .. })),
        switches: switches::switches_of(defines),
        shader: Preprocessed::default(),
        waiting: Vec::new(),
        conditionals: Vec::new(),
        includers: Vec::new(),
        file_ids: Map::new(),
        once: HashSet::new(),
        next_place: None,
        bytes_read: 0,
    };
    preprocessor.run(file, defines)
}

impl Preprocessor<'_, '_> {
    fn run(mut self, file: Arc<SourceFile>, defines: &[(String, Define)]) -> Result<Preprocessed> {
        for (index, (name, value)) in defines.iter().enumerate() {
            let text = format!("{name} {}", self.dialect.spell(value));
            self.shader.macros.define(&text, value.is_constant(), None);
            self.shader.text += &format!("{}#define {text}\n", Tag::Define(index).directive(1));
        }
        self.file(file)?;
        self.expand_waiting()?;
        match self.conditionals.last() {
            Some(open) => Err(self
                .fault(open.start, "this conditional has no `#endif`")
                .into()),
            None => Ok(self.shader),
        }
    }

    fn fault(&self, place: Position, message: &str) -> Diagnostic {
        fault(message).at(self.shader.location(place))
    }

    fn limit(&self, place: Position, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(ErrorKind::Limit, message).at(self.shader.location(place))
    }

    fn too_large(&self, TooLarge(place): TooLarge) -> Diagnostic {
        let message = "this macro expands to too many tokens, or nests too deeply";
        self.limit(place, message)
    }

    /// `text` is the file's text if it was read, or else the file whose `#line` gave the name.
    fn file_id(&mut self, name: &str, text: Result<&Arc<TextFile>, FileId>) -> FileId {
        *self
            .file_ids
            .entry((name.into(), text.err()))
            .or_insert_with(|| {
                let id = FileId(self.shader.files.len() as u32);
                self.shader.files.push(NamedFile {
                    name: name.into(),
                    read: text.ok().cloned(),
                    within: text.err().unwrap_or(id),
                    is_generated: false,
                });
                id
            })
    }

    fn file(&mut self, file: Arc<SourceFile>) -> Result<()> {
        let mut scanned = self.scanned.get(&file);
        let own = self.file_id(&file.name, Ok(&scanned.source));
        let mut id = own;
        if let Some(line) = scanned.endless_comment {
            return Err(self
                .fault(Position { file: id, line }, "this comment has no end")
                .into());
        }
        if let Some(edited) = self.dialect.edit_lines(&scanned.lines) {
            scanned = ScannedFile::new(scanned.source.clone(), edited).into();
        }
        let lines = &scanned.lines;
        self.bytes_read += scanned.source.text.len() + 256;
        self.includers.push(file);
        // What a `#line` adds to the numbers.
        let mut shift = 0_u32;
        let mut at = 0;
        while let Some(Line { number, text }) = lines.get(at) {
            let line = number.wrapping_add(shift);
            let place = Position { file: id, line };
            match directive(text) {
                Some(("line", rest)) if self.is_active() => {
                    let (line, name) = self.line_directive(rest, place)?;
                    shift = line.wrapping_sub(number + 1);
                    id = name.map_or(id, |name| self.file_id(&name, Err(own)));
                }
                Some((name, rest)) => {
                    let operand = rest.trim_ascii();
                    self.directive(&Directive {
                        line: text,
                        name,
                        operand,
                        word: &operand[..word_length(operand)],
                        place,
                        is_in_header: self.includers.len() > 1,
                        rest: &lines[at + 1..],
                    })?;
                    // The compiler gets a branch that is not taken too, since it has the last word.
                    if let Some((skipped, end)) = scanned.branch(at).filter(|_| !self.is_active()) {
                        self.shader.text += skipped;
                        if let Some(next) = &mut self.next_place {
                            next.line = lines[end].number.wrapping_add(shift);
                        }
                        at = end;
                        continue;
                    }
                }
                None if self.is_active() => {
                    let first = self.waiting.len();
                    scanned.push_tokens(at, place, &mut self.waiting);
                    if self.has_choices {
                        switches::check_code(&self.waiting[first..], &self.switches, |it| {
                            self.shader.location(it)
                        })?;
                    }
                    self.emit(text, place);
                    let start = self.shader.text.len() - text.len() - 1;
                    self.shader.code_start.get_or_insert(start);
                }
                None => self.emit(text, place),
            }
            at += 1;
        }
        self.includers.pop();
        Ok(())
    }

    fn is_active(&self) -> bool {
        self.conditionals
            .last()
            .is_none_or(|it| it.branch == Branch::Taken)
    }

    /// Adds a line to the text, so that the compiler numbers it as `place`.
    fn emit(&mut self, line: &str, place: Position) {
        let text = &mut self.shader.text;
        let next = self.next_place.filter(|next| next.file == place.file);
        match next.and_then(|next| place.line.checked_sub(next.line)) {
            Some(0) => {}
            Some(gap @ ..64) => text.extend((0..gap).map(|_| '\n')),
            _ => {
                let number = place.line.saturating_sub(self.dialect.line_bias());
                *text += &Tag::File(place.file).directive(number);
            }
        }
        text.push_str(line);
        text.push('\n');
        let line = place.line.saturating_add(1);
        self.next_place = Some(Position { line, ..place });
    }

    fn expand_waiting(&mut self) -> Result<()> {
        let expanded = self.shader.macros.expand(std::mem::take(&mut self.waiting));
        let mut expanded = expanded.map_err(|excess| self.too_large(excess))?;
        self.shader.tokens.append(&mut expanded);
        Ok(())
    }

    fn expand_operands(&mut self, text: &str, place: Position) -> Result<Vec<Token>> {
        let expanded = self.shader.macros.expand(tokenize(text, place));
        Ok(expanded.map_err(|excess| self.too_large(excess))?)
    }

    fn directive(&mut self, directive: &Directive) -> Result<()> {
        let Directive { operand, word, .. } = *directive;
        match directive.name {
            "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif" => {
                return self.conditional(directive);
            }
            _ if !self.is_active() => {}
            "include" => return self.include(operand, directive.place),
            "pragma" if word == "once" => {
                let file = self.includers.last();
                self.once.extend(file.map(|file| file.identity()));
                return Ok(());
            }
            // The manifest's value wins over a default.
            "define" if self.is_turned_off(word) => return Ok(()),
            "define" => {
                self.expand_waiting()?;
                self.shader
                    .macros
                    .define(operand, false, Some(directive.place.file));
            }
            "undef" => {
                self.expand_waiting()?;
                self.shader.macros.undefine(word);
            }
            _ => {
                let handled = self.dialect.directive(directive);
                let at = |fault: Diagnostic| fault.at(self.shader.location(directive.place));
                if let Some(replacement) = handled.map_err(at)? {
                    if !replacement.is_empty() {
                        self.emit(&replacement, directive.place);
                    }
                    self.next_place = None;
                    return Ok(());
                }
            }
        }
        self.emit(directive.line, directive.place);
        Ok(())
    }

    fn conditional(&mut self, directive: &Directive) -> Result<()> {
        let Directive { name, place, .. } = *directive;
        let opens = name.starts_with("if");
        let before = match self.conditionals.last() {
            _ if opens && self.is_active() => Branch::Waiting,
            _ if opens => Branch::Done,
            Some(open) => open.branch,
            None => Err(self.fault(place, &format!("`#{name}` without `#if`")))?,
        };
        let mut open = match opens {
            true => None,
            false => self.conditionals.pop(),
        };
        let turned_off = open.as_mut().map(|it| std::mem::take(&mut it.turned_off));
        let (mut line, mut turned_off) =
            (directive.line.to_owned(), turned_off.unwrap_or_default());
        let holds = match switches::condition_of(name, directive.operand, place) {
            _ if before != Branch::Waiting => false,
            Some(condition) => {
                let (value, is_ours) = self.decide(condition, directive, &mut turned_off)?;
                if let Some(value) = value.filter(|_| is_ours) {
                    let keyword = if opens { "if" } else { name };
                    line = format!("#{keyword} {}", u8::from(value != 0));
                }
                value.is_some_and(|value| value != 0)
            }
            None => true,
        };
        self.emit(&line, place);
        let branch = match before {
            Branch::Waiting if holds => Branch::Taken,
            Branch::Waiting => Branch::Waiting,
            _ => Branch::Done,
        };
        if name != "endif" {
            self.conditionals.push(Conditional {
                branch,
                start: open.map_or(place, |it| it.start),
                turned_off,
            });
        }
        // The compiler ignores a `#line` in a branch that it skips.
        if !opens && before != Branch::Taken {
            self.next_place = None;
        }
        Ok(())
    }

    fn is_turned_off(&self, name: &str) -> bool {
        let mut names = self.conditionals.iter().flat_map(|it| &it.turned_off);
        self.shader.macros.is_switch(name) && names.any(|it| &**it == name)
    }

    /// Returns the value of a condition, and whether the compiler would find another. That is so if
    /// it has `true` or `false` from the manifest, or one of the cases of [`switches`].
    fn decide(
        &mut self,
        condition: Vec<Token>,
        directive: &Directive,
        turned_off: &mut Vec<Arc<str>>,
    ) -> Result<(Option<i32>, bool)> {
        let place = directive.place;
        let asks_if_set = switches::asks_if_set(&condition, directive.rest);
        let expanded = self.shader.macros.expand_condition(condition);
        let mut tokens = expanded.map_err(|excess| self.too_large(excess))?;
        let tests = Set::from_iter(switches::tested_names(&tokens));
        let compared = Set::from_iter(switches::compared_choices(&tokens, &self.switches));
        let (mut is_ours, mut undefined) = (false, Vec::new());
        for (at, token) in tokens.iter_mut().enumerate() {
            let value = self.switches.get(&*token.text);
            let Some(value) = value.filter(|_| self.shader.macros.is_switch(&token.text)) else {
                continue;
            };
            match value {
                _ if tests.contains(&at) => {
                    undefined.extend((value.is_off() && !asks_if_set).then(|| token.text.clone()));
                }
                Define::Choice { position, .. } if compared.contains(&at) => {
                    let location = self.shader.location(place);
                    let fault = switches::cannot_compare(&token.text, &self.switches, location);
                    self.shader.misread = self.shader.misread.take().or(fault);
                    (*token, is_ours) = (Token::new(&position.to_string(), token.place), true);
                }
                _ => {
                    is_ours |= value.truth().is_some();
                    *token = Token::new(&value.as_number(), token.place);
                }
            }
        }
        let value = evaluate(&tokens, &mut |name| {
            let is_undefined = undefined.iter().any(|it| &**it == name);
            self.lookup(name, place).filter(|_| !is_undefined)
        });
        is_ours |= !undefined.is_empty();
        turned_off.append(&mut undefined);
        Ok((value, is_ours))
    }

    fn lookup(&mut self, name: &str, place: Position) -> Option<i32> {
        match name {
            _ if self.shader.macros.is_defined(name) => Some(0),
            "__LINE__" => Some(place.line.cast_signed()),
            "__FILE__" => Some(0),
            _ => self.dialect.predefined(name),
        }
    }

    /// The number of the next line, and the name of its file if one is given.
    fn line_directive(&mut self, operands: &str, place: Position) -> Result<(u32, Option<String>)> {
        let tokens = self.expand_operands(operands, place)?;
        let number = evaluate(&tokens, &mut |name| self.lookup(name, place));
        let number = number.and_then(|number| u32::try_from(number).ok());
        let number = number.ok_or_else(|| self.fault(place, "`#line` needs a line number"))?;
        let last = tokens.last().map_or("", |token| &token.text);
        let name = last.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        Ok((number + self.dialect.line_bias(), name.map(String::from)))
    }

    fn include(&mut self, operand: &str, place: Position) -> Result<()> {
        let mut operand = operand.to_owned();
        if HeaderName::parse(&operand).is_none() {
            let tokens = self.expand_operands(&operand, place)?;
            operand = tokens.iter().map(|token| &*token.text).collect();
        }
        let header = HeaderName::parse(&operand)
            .ok_or_else(|| self.fault(place, "`#include` needs a name, as \"name\" or <name>"))?;
        if self.includers.len() > MAX_NESTING {
            let message = format!("includes nest more than {MAX_NESTING} deep");
            let help = "a header that includes itself needs a guard or `#pragma once`";
            return Err(self.limit(place, message).help(help).into());
        }
        if self.bytes_read > MAX_BYTES {
            let message = format!("the included text exceeds {} MiB", MAX_BYTES >> 20);
            return Err(self.limit(place, message).into());
        }
        let file = match self.headers.find(header, &self.includers) {
            Ok(file) => file,
            Err(missing) if missing.kind == ErrorKind::Compile => {
                self.expand_waiting()?;
                self.next_place = None;
                let included = self
                    .dialect
                    .include_missing(header, missing, &mut self.shader);
                return included
                    .map_err(|error| through_import(error, &self.shader.location(place)));
            }
            Err(unreadable) => return Err(unreadable.at(self.shader.location(place)).into()),
        };
        if self.once.is_empty() || !self.once.contains(&file.identity()) {
            self.file(file)?;
        }
        Ok(())
    }
}
