//! Builds indented source text, and the literals and lists that go into it.

use std::collections::HashMap;
use std::fmt::Display;

use crate::base::{Map, Set};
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
    /// The names of the open modules.
    modules: Vec<String>,
    spacing: Spacing,
    /// Whether the current family may share items. The items of one with permutations take its own key.
    pub shares_items: bool,
    /// The first family that has some items, by their modules within it and their text.
    shared: HashMap<(Vec<String>, String), String>,
    /// For each open module, the names that it re-exports when it is closed, by their path from the top.
    reexports: Vec<Map<String, Vec<String>>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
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
        self.open_module_as("pub ", name);
    }

    pub fn open_module_as(&mut self, visibility: &str, name: impl Display) {
        self.reexports.push(Map::new());
        self.modules.push(name.to_string());
        self.start_block(
            &format!("{visibility}mod {name} {{"),
            self.module_depth() + 1,
        );
    }

    /// Writes the items that `print` writes, or re-exports them if an earlier family has the same.
    ///
    /// They may refer to each other and to the top of the file. `context` is the text of any other item
    /// of the family that they refer to. Returns their own text.
    pub fn shared(&mut self, context: &str, print: impl FnOnce(&mut Self)) -> String {
        let (start, spacing) = (self.text.len(), self.spacing);
        print(self);
        self.share_from(start, spacing, context)
    }

    /// `start` and `spacing` are those from before the items were written.
    fn share_from(&mut self, start: usize, spacing: Spacing, context: &str) -> String {
        let text = self.text[start..].trim_start_matches('\n').to_owned();
        if !self.shares_items || text.is_empty() {
            return text;
        }
        let (family, within) = (&self.modules[0], &self.modules[1..]);
        let key = (within.to_vec(), format!("{context}{text}"));
        let first = self.shared.entry(key).or_insert_with(|| family.clone());
        if let Some(reexports) = self.reexports.last_mut().filter(|_| first != family) {
            let path = [std::slice::from_ref(first), within].concat().join("::");
            let names = public_names(&text, self.blocks.len()).into_iter();
            reexports
                .entry(path)
                .or_default()
                .extend(names.map(String::from));
            self.text.truncate(start);
            self.spacing = spacing;
        }
        text
    }

    pub fn close(&mut self) {
        let outer_depth = self.blocks.iter().nth_back(1).copied().unwrap_or(0);
        if self.module_depth() > outer_depth {
            self.modules.pop();
            let reexports = self.reexports.pop().unwrap_or_default();
            if !reexports.is_empty() {
                let paths = reexports
                    .iter()
                    .map(|(path, names)| format!("{path}::{}", use_list(names)));
                self.blank_line();
                self.line(format!(
                    "pub use {}{};",
                    self.root(),
                    use_list(&Vec::from_iter(paths))
                ));
            }
        }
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
        self.write_list(open, &mut items.into_iter(), close);
    }

    fn write_list(&mut self, open: &str, items: &mut dyn Iterator<Item = String>, close: &str) {
        let mut items = items.peekable();
        if items.peek().is_none() {
            return self.line(format!("{open}{close}"));
        }
        self.start_block(open, self.module_depth());
        items.for_each(|item| self.lines(item + ","));
        self.end_block(close);
    }
}

/// Joins the paths of a `use`, in braces if there are several.
pub fn use_list(paths: &[String]) -> String {
    match paths {
        [only] => only.clone(),
        _ => format!("{{{}}}", paths.join(", ")),
    }
}

/// The names of the public items that `text` declares at this level of indentation.
fn public_names(text: &str, level: usize) -> Set<&str> {
    let start = format!("{}pub ", "    ".repeat(level));
    let names = text.lines().filter_map(|line| {
        let mut words = line.strip_prefix(&start)?.split([' ', '(', '<', ':']);
        words.find(|it| !matches!(*it, "const" | "fn" | "mod" | "struct" | "type"))
    });
    names.collect()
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
    let (mut text, mut separator) = (String::new(), "");
    for item in items {
        text += separator;
        text += &item.to_string();
        separator = ", ";
    }
    text
}

/// Joins parameters or arguments. Empty ones, such as a key without axes, are left out.
pub fn join_present(items: &[&str]) -> String {
    commas(items.iter().filter(|it| !it.is_empty()))
}

pub fn call(function: impl Display, arguments: &[&str]) -> String {
    format!("{function}({})", join_present(arguments))
}
