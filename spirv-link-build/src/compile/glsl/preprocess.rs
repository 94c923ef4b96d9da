//! Makes one text of a file and its headers, and works out what the preprocessor will leave of it.
//!
//! glslang still preprocesses that text itself, so macros and conditionals mean what it says they
//! mean. Our own reading decides only which headers are read and which functions are declared.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use super::condition::evaluate;
use super::dialect::Dialect;
use super::lines::{
    FileId, Line, Position, Token, cut_characters, directive, logical_lines, tokenize, word_length,
};
use super::macros::{Macros, TooLarge};
use super::modules::{self, Imports, ModuleHeader, Sought};
use super::tag::Tag;
use crate::base::{Diagnostic, ErrorKind, Label, Location, Map, Result, TextFile, decode};
use crate::compile::headers::{HeaderName, Headers, SourceFile};
use crate::compile::modules::through_import;
use crate::compile::{Define, Request, Stop, fault, parse_stage, with_line_feeds};

const DEEPEST_INCLUDE: usize = 100;
/// Of all the text, with each header counted as often as it is included.
const MOST_BYTES: usize = 64 << 20;

/// A file that was read, or a name that a `#line` gave.
pub(super) struct NamedFile {
    pub(super) name: String,
    pub(super) read: Option<TextFile>,
    /// The file itself, or the one that has the `#line`.
    pub(super) within: FileId,
}

/// A file with its headers.
#[derive(Default)]
pub(in crate::compile) struct Preprocessed {
    /// For glslang, without the `#version` line.
    pub(in crate::compile) text: String,
    /// Where in `text` the first line of code starts.
    pub(super) code_start: Option<usize>,
    /// The code that is left, with macros expanded.
    pub(in crate::compile) tokens: Vec<Token>,
    /// As they stand at the end.
    pub(super) macros: Macros,
    /// The file that was asked for comes first.
    pub(super) files: Vec<NamedFile>,
    pub(super) version_place: Position,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) imports: Imports,
}

impl Preprocessed {
    /// Marks `token` if it stands there: glslang's may come from a macro, or be a word of its own.
    pub(in crate::compile) fn label(&self, place: Position, token: &str) -> Label {
        let mut label = Label::new(self.location(place), "");
        if let Some(name) = self.imports.name_at(place) {
            return Label {
                name: Some(name.into()),
                ..label
            };
        }
        let file = self.files.get(place.file.0 as usize);
        let file = file.and_then(|file| file.read.as_ref());
        let excerpt = file.and_then(|file| file.excerpt(&label.location, Some(token)));
        label.name = excerpt.map(|_| token.into());
        label
    }

    pub(in crate::compile) fn location(&self, place: Position) -> Location {
        let file = self.files.get(place.file.0 as usize).or(self.files.first());
        // No edit of a module's lines may reach its importers.
        let line = if self.imports.is_header(place.file) {
            0
        } else {
            place.line
        };
        Location::new(file.map_or("", |file| &file.name), line, 0)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// No branch of this conditional has been taken yet.
    Waiting,
    Done,
}

type Step<T = ()> = Result<T, Stop>;

struct Preprocessor<'a, 'h> {
    request: &'a Request<'a>,
    headers: &'a mut Headers<'h>,
    dialect: &'a mut Dialect,
    /// Whether `#pragma shader_stage` may set the stage.
    open_stage: bool,
    shader: Preprocessed,
    /// Code that waits for expansion: a macro's arguments can span lines.
    waiting: Vec<Token>,
    conditionals: Vec<(Branch, Position)>,
    includers: Vec<Rc<SourceFile>>,
    file_ids: Map<(String, Option<FileId>), FileId>,
    /// Files with `#pragma once`, by their canonical paths.
    once: HashSet<PathBuf>,
    /// The place that glslang will give the next line of the text; `None` if it must be told.
    next_place: Option<Position>,
    bytes_read: usize,
    /// Whether a module that is included is not compiled yet.
    is_waiting: bool,
}

pub(super) fn preprocess(
    file: Rc<SourceFile>,
    request: &Request,
    headers: &mut Headers,
    dialect: &mut Dialect,
) -> Step<Preprocessed> {
    let preprocessor = Preprocessor {
        request,
        is_waiting: false,
        headers,
        dialect,
        open_stage: request.options.stage.is_none(),
        shader: Preprocessed::default(),
        waiting: Vec::new(),
        conditionals: Vec::new(),
        includers: Vec::new(),
        file_ids: Map::new(),
        once: HashSet::new(),
        next_place: None,
        bytes_read: 0,
    };
    preprocessor.run(file, request.defines)
}

impl Preprocessor<'_, '_> {
    fn run(mut self, file: Rc<SourceFile>, defines: &[(String, Define)]) -> Step<Preprocessed> {
        for (index, (name, value)) in defines.iter().enumerate() {
            let text = format!("{name} {value}");
            let truth = match value {
                Define::Bool(truth) => Some(*truth),
                Define::Text(_) => None,
            };
            self.shader.macros.define(&text, truth);
            self.shader.text += &format!("{}#define {text}\n", Tag::Define(index).directive(1));
        }
        self.file(file)?;
        self.expand_waiting()?;
        match self.conditionals.last() {
            _ if self.is_waiting => Err(Stop::WaitingForImports),
            Some(&(_, place)) => Err(self.fault(place, "this conditional has no `#endif`").into()),
            None => Ok(modules::declare(&mut self.shader).map(|()| self.shader)?),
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

    /// `text` is that of a file that was read, or else the file whose `#line` gives the name.
    fn file_id(&mut self, name: &str, text: Result<&str, FileId>) -> FileId {
        *self
            .file_ids
            .entry((name.into(), text.err()))
            .or_insert_with(|| {
                let id = FileId(self.shader.files.len() as u32);
                self.shader.files.push(NamedFile {
                    name: name.into(),
                    read: text.ok().map(|text| TextFile::new(name, text)),
                    within: text.err().unwrap_or(id),
                });
                id
            })
    }

    fn file(&mut self, file: Rc<SourceFile>) -> Step {
        let text = with_line_feeds(&decode(&file.bytes)).into_owned();
        let own = self.file_id(&file.name, Ok(&text));
        let mut id = own;
        for line in cut_characters(&text) {
            let warning = self.fault(
                Position { file: own, line },
                "this comment ends in a backslash, so the next line is part of it",
            );
            self.shader.warnings.push(warning.note("in Shift JIS, GBK and Big5 that byte can be the second half of a character").help("save the file as UTF-8"));
        }
        let lines = logical_lines(&text)
            .map_err(|line| self.fault(Position { file: id, line }, "this comment has no end"))?;
        self.bytes_read += text.len() + 256;
        self.includers.push(file);
        // What a `#line` adds to the numbers.
        let mut shift = 0_u32;
        for Line { number, text } in &lines {
            let line = number.wrapping_add(shift);
            let place = Position { file: id, line };
            match directive(text) {
                Some(("line", rest)) if self.is_active() => {
                    let (line, name) = self.line_directive(rest, place)?;
                    shift = line.wrapping_sub(number + 1);
                    id = name.map_or(id, |name| self.file_id(&name, Err(own)));
                }
                Some((name, rest)) => self.directive(name, rest, text, place)?,
                None if self.is_active() => {
                    self.waiting.append(&mut tokenize(text, place));
                    self.emit(text, place);
                    let start = self.shader.text.len() - text.len() - 1;
                    self.shader.code_start.get_or_insert(start);
                }
                None => self.emit(text, place),
            }
        }
        self.includers.pop();
        Ok(())
    }

    fn is_active(&self) -> bool {
        matches!(self.conditionals.last(), None | Some((Branch::Taken, _)))
    }

    /// Adds a line to the text, so that glslang numbers it as `place`.
    fn emit(&mut self, line: &str, place: Position) {
        let text = &mut self.shader.text;
        let next = self.next_place.filter(|next| next.file == place.file);
        match next.and_then(|next| place.line.checked_sub(next.line)) {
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

    fn expand_waiting(&mut self) -> Step {
        let expanded = self.shader.macros.expand(std::mem::take(&mut self.waiting));
        let mut expanded = expanded.map_err(|excess| self.too_large(excess))?;
        self.shader.tokens.append(&mut expanded);
        Ok(())
    }

    fn expand_operands(&mut self, text: &str, place: Position) -> Step<Vec<Token>> {
        let expanded = self.shader.macros.expand(tokenize(text, place));
        Ok(expanded.map_err(|excess| self.too_large(excess))?)
    }

    fn directive(&mut self, name: &str, rest: &str, line: &str, place: Position) -> Step {
        let operand = rest.trim_ascii();
        let word = &operand[..word_length(operand)];
        match name {
            "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif" => {
                return self.conditional(name, operand, line, place);
            }
            _ if !self.is_active() => {}
            "include" => return self.include(operand, place),
            "version" if self.dialect.version.is_none() => {
                self.dialect.version = Some(operand.into());
                self.shader.version_place = place;
                self.next_place = None;
                return Ok(());
            }
            // A library that is still also included keeps its own `#version`.
            "version" if self.includers.len() > 1 => return Ok(()),
            "extension" if INCLUDE_EXTENSIONS.contains(&word) => return Ok(()),
            "extension" if word == "all" => {
                self.emit(line, place);
                self.shader.text += &Tag::enable();
                self.next_place = None;
                return Ok(());
            }
            "pragma" if word == "once" => {
                self.once
                    .extend(self.includers.last().map(|file| file.identity()));
                return Ok(());
            }
            "pragma" if word == "shader_stage" => {
                let stage = operand[word.len()..].trim_matches(['(', ')', ' ', '\t']);
                let stage = parse_stage(stage)
                    .map_err(|unknown| unknown.at(self.shader.location(place)))?;
                if std::mem::take(&mut self.open_stage) {
                    (self.dialect.stage, self.dialect.is_stage_stated) = (stage, true);
                }
            }
            "define" => {
                self.expand_waiting()?;
                self.shader.macros.define(operand, None);
            }
            "undef" => {
                self.expand_waiting()?;
                self.shader.macros.undefine(word);
            }
            _ => {}
        }
        self.emit(line, place);
        Ok(())
    }

    fn conditional(&mut self, name: &str, operand: &str, line: &str, place: Position) -> Step {
        let opens = name.starts_with("if");
        let before = match self.conditionals.last() {
            _ if opens && self.is_active() => Branch::Waiting,
            _ if opens => Branch::Done,
            Some(&(branch, _)) => branch,
            None => {
                return Err(self
                    .fault(place, &format!("`#{name}` without `#if`"))
                    .into());
            }
        };
        let word = &operand[..word_length(operand)];
        let mut line = line.to_owned();
        let holds = match name {
            _ if before != Branch::Waiting => false,
            "ifdef" => self.lookup(word, place).is_some(),
            "ifndef" => self.lookup(word, place).is_none(),
            "if" | "elif" => {
                let expanded = self
                    .shader
                    .macros
                    .expand_condition(tokenize(operand, place));
                let (tokens, saw_truth) = expanded.map_err(|excess| self.too_large(excess))?;
                let value = evaluate(&tokens, &mut |name| self.lookup(name, place));
                // glslang would read `true` as an unknown name, and so as 0.
                if let Some(value) = value.filter(|_| saw_truth) {
                    line = format!("#{name} {}", u8::from(value != 0));
                }
                value.is_some_and(|value| value != 0)
            }
            _ => true,
        };
        self.emit(&line, place);
        let start = if opens { None } else { self.conditionals.pop() };
        let branch = match before {
            Branch::Waiting if holds => Branch::Taken,
            Branch::Waiting => Branch::Waiting,
            _ => Branch::Done,
        };
        if name != "endif" {
            self.conditionals
                .push((branch, start.map_or(place, |(_, start)| start)));
        }
        // glslang passes over a `#line` in a branch that it skips.
        if !opens && before != Branch::Taken {
            self.next_place = None;
        }
        Ok(())
    }

    fn lookup(&mut self, name: &str, place: Position) -> Option<i32> {
        if self.shader.macros.is_defined(name) {
            Some(0)
        } else {
            self.dialect.predefined(name, place.line)
        }
    }

    /// The number of the next line, and the name of its file if one is given.
    fn line_directive(&mut self, operands: &str, place: Position) -> Step<(u32, Option<String>)> {
        let tokens = self.expand_operands(operands, place)?;
        let mut lookup = |name: &str| self.dialect.predefined(name, place.line);
        let number = evaluate(&tokens, &mut lookup);
        let number = number.and_then(|number| u32::try_from(number).ok());
        let number = number.ok_or_else(|| self.fault(place, "`#line` needs a line number"))?;
        let last = tokens.last().map_or("", |token| &token.text);
        let name = last.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        Ok((number + self.dialect.line_bias(), name.map(String::from)))
    }

    fn include(&mut self, operand: &str, place: Position) -> Step {
        let mut operand = operand.to_owned();
        if HeaderName::parse(&operand).is_none() {
            let tokens = self.expand_operands(&operand, place)?;
            operand = tokens.iter().map(|token| &*token.text).collect();
        }
        let header = HeaderName::parse(&operand)
            .ok_or_else(|| self.fault(place, "`#include` needs a name, as \"name\" or <name>"))?;
        if self.includers.len() > DEEPEST_INCLUDE {
            let message = format!("includes nest more than {DEEPEST_INCLUDE} deep");
            let help = "a header that includes itself needs a guard or `#pragma once`";
            return Err(self.limit(place, message).help(help).into());
        }
        if self.bytes_read > MOST_BYTES {
            let message = format!("the included text exceeds {} MiB", MOST_BYTES >> 20);
            return Err(self.limit(place, message).into());
        }
        let file = match self.headers.find(header, &self.includers) {
            Ok(file) => file,
            Err(missing)
                if missing.kind == ErrorKind::Compile && self.dialect.foreign_macros.is_none() =>
            {
                return self.include_module(header, missing, place);
            }
            Err(unreadable) => return Err(unreadable.at(self.shader.location(place)).into()),
        };
        if self.once.is_empty() || !self.once.contains(&file.identity()) {
            self.file(file)?;
        }
        Ok(())
    }

    /// Keeps the place for the module's declarations, which depend on the rest of the file.
    fn include_module(&mut self, header: HeaderName, missing: Diagnostic, place: Position) -> Step {
        let sought = modules::seek(self.request, header, missing);
        match sought.map_err(|error| through_import(error, &self.shader.location(place)))? {
            Sought::Module(module, interface) => {
                self.expand_waiting()?;
                let Preprocessed {
                    files,
                    imports,
                    macros,
                    text,
                    tokens,
                    ..
                } = &mut self.shader;
                if imports
                    .headers
                    .iter()
                    .all(|it| files[it.file.0 as usize].name != module.name)
                {
                    let (file, renamed) = (
                        FileId(files.len() as u32),
                        ModuleHeader::renames(&interface, macros),
                    );
                    let is_own_package = module.package.key == self.request.package.key;
                    files.push(NamedFile {
                        name: module.name,
                        read: None,
                        within: file,
                    });
                    imports.headers.push(ModuleHeader {
                        file,
                        interface,
                        is_own_package,
                        offset: text.len(),
                        tokens_before: tokens.len(),
                        renamed,
                    });
                    self.next_place = None;
                }
            }
            Sought::Nothing => {}
            Sought::Waiting => self.is_waiting = true,
        }
        Ok(())
    }
}

/// Includes are ours to read, and not every glslang knows all of these.
pub(super) const INCLUDE_EXTENSIONS: [&str; 3] = [
    "GL_GOOGLE_include_directive",
    Tag::EXTENSION,
    "GL_ARB_shading_language_include",
];
