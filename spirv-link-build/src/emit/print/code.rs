//! Builds indented source text, and the literals and lists that go into it.

use std::fmt::Display;

use crate::emit::model::{ItemPath, PerPermutation};

pub trait Items: IntoIterator<Item = String> {}
impl<T: IntoIterator<Item = String>> Items for T {}

/// Holds each element of a list as an expression for each permutation that has it.
pub type Elements = Vec<PerPermutation<String>>;

#[derive(Default)]
pub struct Code {
    pub text: String,
    /// Each open block has the number of modules around its contents here.
    blocks: Vec<usize>,
    spacing: Spacing,
}

#[derive(Default, PartialEq)]
enum Spacing {
    /// The first line of a block never has a blank line before it.
    #[default]
    BlockStart,
    Tight,
    BlankLine,
}

impl Code {
    pub fn line(&mut self, line: impl AsRef<str>) {
        const SPACES: &str = "                                        ";
        if std::mem::replace(&mut self.spacing, Spacing::Tight) == Spacing::BlankLine {
            self.text.push('\n');
        }
        self.text += &SPACES[..SPACES.len().min(self.blocks.len() * 4)];
        self.text += line.as_ref();
        self.text.push('\n');
    }

    pub fn lines(&mut self, text: impl AsRef<str>) {
        for line in text.as_ref().lines() {
            match line {
                "" => self.blank_line(),
                _ => self.line(line),
            }
        }
    }

    /// Puts a blank line before the next line, unless that is at the start or the end of a block.
    pub fn blank_line(&mut self) {
        if self.spacing == Spacing::Tight {
            self.spacing = Spacing::BlankLine;
        }
    }

    /// Starts an item with a blank line and its documentation.
    pub fn item(&mut self, doc: impl AsRef<str>) {
        self.blank_line();
        self.doc(doc);
    }

    pub fn doc(&mut self, doc: impl AsRef<str>) {
        for line in doc.as_ref().lines() {
            match line {
                "" => self.line("///"),
                _ => self.line(format!("/// {line}")),
            }
        }
    }

    /// Writes a shader's comment as plain text. Rustdoc would run a code block in it as a test.
    pub fn shader_doc(&mut self, doc: &str) {
        let is_shown = |it: &char| {
            !it.is_control() && !matches!(it, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
        };
        for line in doc.lines() {
            let words = Vec::from_iter(line.split_whitespace()).join(" ");
            let mut text = String::from_iter(words.chars().filter(is_shown)).replace("```", "'''");
            // Every other piece lies between backticks, where Markdown takes nothing for a link or a tag.
            let pieces = text.split('`').enumerate().map(|(at, piece)| match at % 2 {
                0 => ["\\", "<", "[", "~"]
                    .iter()
                    .fold(piece.into(), |text: String, it| {
                        text.replace(it, &format!("\\{it}"))
                    }),
                _ => piece.into(),
            });
            text = Vec::from_iter(pieces).join("`");
            self.line(format!("/// {text}").trim_end());
        }
    }

    /// Writes `head` and an opening brace, and indents what follows until [`Self::close`].
    pub fn open(&mut self, head: impl Display) {
        self.start_block(&format!("{head} {{"), self.module_depth());
    }

    pub fn open_module(&mut self, name: impl Display) {
        self.start_block(&format!("pub mod {name} {{"), self.module_depth() + 1);
    }

    pub fn close(&mut self) {
        self.end_block("}");
    }

    fn start_block(&mut self, line: &str, module_depth: usize) {
        self.line(line);
        self.blocks.push(module_depth);
        self.spacing = Spacing::BlockStart;
    }

    fn end_block(&mut self, line: &str) {
        self.blocks.pop();
        self.spacing = Spacing::Tight;
        self.line(line);
    }

    fn module_depth(&self) -> usize {
        self.blocks.last().copied().unwrap_or(0)
    }

    /// Returns the prefix of a path from here to the top of the file.
    pub fn root(&self) -> String {
        "super::".repeat(self.module_depth())
    }

    /// Returns the prefix of a path from here to the module of the current family.
    pub fn family_root(&self) -> String {
        "super::".repeat(self.module_depth().saturating_sub(1))
    }

    pub fn path(&self, path: &ItemPath) -> String {
        format!("{}{}::{}", self.root(), path.module, path.item)
    }

    pub fn function(
        &mut self,
        name: impl Display,
        parameters: &[&str],
        result: &str,
        body: impl AsRef<str>,
    ) {
        self.open(format!("pub fn {} -> {result}", call(name, parameters)));
        self.lines(body);
        self.close();
    }

    pub fn array_function(
        &mut self,
        name: impl Display,
        parameters: &[&str],
        ty: &str,
        elements: impl Items,
    ) {
        let elements = Vec::from_iter(elements);
        let result = format!("[{ty}; {}]", elements.len());
        self.function(name, parameters, &result, bracketed("[", elements, "]"));
    }

    pub fn constant(&mut self, name: impl Display, ty: &str, value: impl Display) {
        self.lines(format!("pub const {name}: {ty} = {value};"));
    }

    pub fn struct_constant(&mut self, name: impl Display, ty: &str, fields: impl Items) {
        self.list(&format!("pub const {name}: {ty} = {ty} {{"), fields, "};");
    }

    /// Writes `open`, each item on lines of its own with a comma after it, and `close`.
    pub fn list(&mut self, open: &str, items: impl Items, close: &str) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_none() {
            return self.line(format!("{open}{close}"));
        }
        self.start_block(open, self.module_depth());
        items.for_each(|item| self.lines(item + ","));
        self.end_block(close);
    }
}

/// Makes a string literal in plain ASCII, since rustc refuses some characters even inside one.
pub fn literal(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}

/// Puts text in backticks for a comment, so that it can end neither the comment nor the code span.
pub fn quoted(text: &str) -> String {
    format!("`{}`", text.replace('`', "'").escape_default())
}

/// Returns what [`Code::list`] writes, as an expression.
pub fn bracketed(open: &str, items: impl Items, close: &str) -> String {
    let mut code = Code::default();
    code.list(open, items, close);
    code.text.pop();
    code.text
}

pub fn struct_literal(ty: &str, fields: impl Items) -> String {
    bracketed(&format!("{ty} {{"), fields, "}")
}

pub fn commas(items: impl IntoIterator<Item: ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(", ")
}

/// Joins parameters or arguments. Empty ones, such as a key without axes, are left out.
pub fn join_present(items: &[&str]) -> String {
    commas(items.iter().filter(|it| !it.is_empty()))
}

pub fn call(function: impl Display, arguments: &[&str]) -> String {
    format!("{function}({})", join_present(arguments))
}
