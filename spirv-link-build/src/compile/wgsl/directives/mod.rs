//! Carries out the preprocessor directives that projects add to `.wgsl` files.
//!
//! The result is one text whose places lead back to the files that it was joined from.

mod conditionals;
mod line;

use std::path::PathBuf;
use std::sync::Arc;

use conditionals::{Conditionals, Definitions, too_large};
use line::DirectiveLine;

use super::edits::Edited;
use super::lexer::{Token, text_file, tokenize};
use super::scan::is_wesl_file;
use super::tokens::{MAX_DEPTH, Step};
use crate::base::{Diagnostic, ErrorKind, Label, Location, Part, Set, TextFile};
use crate::compile::headers::{Headers, SourceFile};
use crate::compile::request::{Define, IncludeDir};

const TEMPLATE_HELP: &str =
    "to fill in a template, let build.rs give the finished text to `Builder::module`";

/// WGSL itself has no use for `#`.
pub(super) fn has_directives(tokens: &[Token]) -> bool {
    tokens.iter().any(|it| it.text == "#")
}

/// Finds included files, beside their includer and then in `folders`.
pub(super) struct IncludeSearch<'a, 'h> {
    pub headers: &'a mut Headers<'h>,
    pub folders: Vec<&'a IncludeDir>,
}

impl IncludeSearch<'_, '_> {
    fn find(&mut self, path: &str, includer: &SourceFile) -> Step<Arc<SourceFile>> {
        let beside = includer.folder();
        let folders = [&beside].into_iter().chain(self.folders.iter().copied());
        self.headers.find_in(path, folders)
    }

    /// The files that `source` includes under any defines.
    pub fn included_by(&mut self, source: &SourceFile) -> Vec<PathBuf> {
        let file = text_file(&source.name, &source.bytes);
        let tokens = tokenize(&file.text);
        let is_include = |at: &usize| {
            tokens[at - 1].text == "#" && matches!(tokens[*at].text, "include" | "import")
        };
        let paths = (1..tokens.len()).filter(is_include);
        let paths =
            paths.filter_map(|at| DirectiveLine::at(&file, &tokens[at - 1..]).included_path());
        let found = paths.filter_map(|path| Some(self.find(&path, source).ok()?.identity()));
        found.filter(|it| *it != source.identity()).collect()
    }
}

/// The text of `source` with its includes brought in, its macros replaced and its inactive branches gone.
pub(super) fn expand(
    source: &SourceFile,
    defines: &[(String, Define)],
    search: IncludeSearch,
) -> Step<Arc<TextFile>> {
    if is_wesl_file(&source.name) {
        return Err(refuse_in_wesl(&text_file(&source.name, &source.bytes)));
    }
    let mut expander = Expander {
        search,
        definitions: Definitions::new(defines),
        macro_names: Set::new(),
        included: Set::from([source.identity()]),
        parts: Vec::new(),
        joined: Edited::default(),
    };
    expander.file(source, Vec::new())?;
    let Edited { text, map } = expander.joined;
    Ok(TextFile::joined(text, expander.parts, map).into())
}

fn refuse_in_wesl(file: &TextFile) -> Diagnostic {
    let tokens = tokenize(&file.text);
    let first = tokens.iter().position(|it| it.text == "#");
    let line = DirectiveLine::at(file, &tokens[first.unwrap_or_default()..]);
    let fault = line.fault(format!("WESL has no `#{}`", line.name));
    match line.name {
        "#" => fault.help(TEMPLATE_HELP),
        _ => fault
            .help(line.as_wesl())
            .help("or name the file `.wgsl`, in which `#include` and `#ifdef` work"),
    }
}

struct Expander<'a, 'h> {
    search: IncludeSearch<'a, 'h>,
    definitions: Definitions<'a>,
    /// The names that a `#define` has, even in an inactive branch. Only these are replaced in code.
    macro_names: Set<String>,
    included: Set<PathBuf>,
    parts: Vec<Part>,
    /// Its pieces come from `parts`, by index.
    joined: Edited<usize>,
}

impl Expander<'_, '_> {
    /// `chain` has the directives that lead to `source`, the nearest first.
    fn file(&mut self, source: &SourceFile, chain: Vec<Location>) -> Step {
        let (file, part) = (text_file(&source.name, &source.bytes), self.parts.len());
        self.parts.push(Part {
            file: file.clone(),
            chain,
        });
        let tokens = tokenize(&file.text);
        let mut conditionals = Conditionals::default();
        let (mut at, mut copied) = (0, 0);
        while let Some(&token) = tokens.get(at) {
            let is_active = conditionals.is_active();
            let name = match token.text {
                "#" => self.value_reference(&tokens[at..]),
                name if self.macro_names.contains(name) && self.definitions.has(name) => {
                    Some((name, 1))
                }
                _ => {
                    at += 1;
                    continue;
                }
            };
            if is_active {
                let before = &file.text[copied..token.start];
                self.joined.push((part, copied), before, true);
            }
            if let Some((name, length)) = name {
                at += length;
                if is_active {
                    let text = self.definitions.replacement(name);
                    let text = text.ok_or_else(|| too_large(file.locate(token.start)))?;
                    self.joined.push((part, token.start), &text, false);
                }
            } else {
                let line = DirectiveLine::at(&file, &tokens[at..]);
                at += line.tokens.len();
                if let ("define", Some(name)) = (line.name, line.tokens.get(2)) {
                    self.macro_names.insert(name.text.into());
                }
                if Conditionals::is_conditional(line.name) {
                    conditionals.follow(line, &mut self.definitions)?;
                } else if is_active {
                    self.directive(&line, source, part)?;
                }
            }
            copied = tokens[at - 1].range().end;
        }
        conditionals.finish()?;
        self.joined.push((part, copied), &file.text[copied..], true);
        self.joined.push((part, file.text.len()), "\n", false);
        Ok(())
    }

    /// Reads `#{NAME}` or `#NAME`, which stand for a define's value. Also returns the number of tokens.
    fn value_reference<'t>(&self, tokens: &[Token<'t>]) -> Option<(&'t str, usize)> {
        let found = match tokens {
            [_, open, name, close, ..] if open.text == "{" && close.text == "}" => (name.text, 4),
            [_, name, ..] if name.text.starts_with(char::is_uppercase) => (name.text, 2),
            _ => return None,
        };
        self.definitions.has(found.0).then_some(found)
    }

    fn directive(&mut self, line: &DirectiveLine, source: &SourceFile, part: usize) -> Step {
        match line.name {
            "include" | "import" => return self.include(line, source, part),
            "define" => return self.definitions.define(line),
            "undef" => self.definitions.undefine(&line.operand()),
            "pragma" if line.operand() == "once" => {}
            "error" => return Err(line.fault(format!("#error {}", line.operand()))),
            "define_import_path" => return Err(refuse_naga_oil(line)),
            "{" => {
                let name = line.tokens.get(2).map_or("", |it| it.text);
                let fault = line.fault(format!("`{name}` has no value, since it is no define"));
                return Err(fault.help("set it in `defines`"));
            }
            "#" => return Err(line.fault("WGSL has no `##`").help(TEMPLATE_HELP)),
            name => {
                return Err(line.fault(format!("`#{name}` is no directive and no define")).note(
                    "the directives are #include, #import, #if, #ifdef, #ifndef, #elif, #else, #endif, \
                     #define, #undef and #error",
                ));
            }
        }
        Ok(())
    }

    fn include(&mut self, line: &DirectiveLine, includer: &SourceFile, part: usize) -> Step {
        if line.tokens.len() < 3 {
            return Err(line.fault(format!("this `#{}` names no file", line.name)));
        }
        let path = line.included_path().ok_or_else(|| refuse_naga_oil(line))?;
        let (chain, place) = (&self.parts[part].chain, line.location());
        let found = self.search.find(&path, includer);
        let found = found.map_err(|missing| missing.label(Label::new(place.clone(), "")))?;
        if !self.included.insert(found.identity()) {
            return Ok(());
        } else if chain.len() >= MAX_DEPTH {
            let message = format!("includes nest more than {MAX_DEPTH} deep");
            return Err(Diagnostic::new(ErrorKind::Limit, message).at(place));
        }
        let place = Location { column: 0, ..place };
        let chain = [std::slice::from_ref(&place), chain].concat();
        self.file(&found, chain).map_err(|mut fault| {
            fault.imported_by(place);
            fault
        })
    }
}

fn refuse_naga_oil(line: &DirectiveLine) -> Diagnostic {
    let message = format!("this `#{}` is naga_oil's, which WESL replaces", line.name);
    line.fault(message).help(line.as_wesl())
}
