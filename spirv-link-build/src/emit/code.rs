//! Indented source text, and the literals that go into it.

use crate::base::Stage;
use crate::reflect::EntryPoint;

#[derive(Default)]
pub(super) struct Code {
    text: String,
    /// For each open bracket: whether it is a module's.
    open: Vec<bool>,
    /// A blank line is due, unless the block closes first.
    gap: bool,
}

impl Code {
    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        const SPACES: &str = "                                        ";
        if std::mem::take(&mut self.gap) && !self.text.ends_with("{\n") {
            self.text.push('\n');
        }
        self.text += &SPACES[..SPACES.len().min(self.open.len() * 4)];
        self.text += line.as_ref();
        self.text.push('\n');
    }

    pub(super) fn lines(&mut self, text: impl AsRef<str>) {
        for line in text.as_ref().lines() {
            if line.is_empty() {
                self.gap = true;
            } else {
                self.line(line);
            }
        }
    }

    /// Starts an item, after a blank line, with its documentation.
    pub(super) fn item(&mut self, doc: impl AsRef<str>) {
        self.gap = true;
        self.doc(doc);
    }

    pub(super) fn doc(&mut self, doc: impl AsRef<str>) {
        for line in doc.as_ref().lines() {
            self.line(format!("/// {line}").trim_end());
        }
    }

    /// Writes a line that ends in an opening bracket, and indents what follows.
    pub(super) fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.open.push(false);
    }

    pub(super) fn module(&mut self, name: &str) {
        self.line(format!("pub mod {name} {{"));
        self.open.push(true);
    }

    /// The path from here to the top of the file, ending in `::`.
    pub(super) fn root(&self) -> String {
        "super::".repeat(self.open.iter().filter(|&&it| it).count())
    }

    /// The path from here to the module of the output, ending in `::` unless it is empty.
    pub(super) fn output(&self) -> String {
        self.root().replacen("super::", "", 1)
    }

    pub(super) fn function(&mut self, signature: impl AsRef<str>, body: impl AsRef<str>) {
        self.open(format!("pub fn {} {{", signature.as_ref()));
        self.lines(body);
        self.close("}");
    }

    pub(super) fn close(&mut self, line: &str) {
        self.open.pop();
        self.gap = false;
        self.line(line);
    }

    /// `open`, a line for each of `lines` with a comma after it, and `close`.
    pub(super) fn list(
        &mut self,
        open: impl AsRef<str>,
        lines: impl IntoIterator<Item = String>,
        close: &str,
    ) {
        let mut lines = lines.into_iter().peekable();
        if lines.peek().is_none() {
            return self.line(format!("{}{close}", open.as_ref()));
        }
        self.open(open);
        lines.for_each(|line| self.lines(line + ","));
        self.close(close);
    }

    /// A function that returns an array of `elements`.
    pub(super) fn array_function(
        &mut self,
        signature: &str,
        ty: &str,
        elements: impl ExactSizeIterator<Item = String>,
    ) {
        let length = elements.len();
        self.open(format!("pub fn {signature} -> [{ty}; {length}] {{"));
        self.list("[", elements, "]");
        self.close("}");
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// A string literal in plain ASCII, since rustc refuses some characters even inside one.
pub(super) fn literal(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}

/// `text` as a code span that cannot end the comment or the span.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", text.replace('`', "'").escape_default())
}

pub(super) fn entry_point_doc(entry: &EntryPoint) -> String {
    format!("The {} stage {}.", entry.stage, quoted(&entry.name))
}

/// The name of the stage's constant in the generated `Stages`.
pub(super) fn stage_constant(stage: Stage) -> String {
    stage.name().replace('-', "_").to_uppercase()
}

/// A constant expression of type `flags` for the union of the constants `names`.
pub(super) fn union(flags: &str, names: impl IntoIterator<Item = String>) -> String {
    let names = names.into_iter().map(|name| format!("{flags}::{name}"));
    let all = names.reduce(|all, next| format!("{all}.union({next})"));
    all.unwrap_or_else(|| format!("{flags}::NONE"))
}

/// `open`, each of `items` on its own indented lines with a comma, and `close`.
pub(super) fn bracketed(
    open: &str,
    items: impl IntoIterator<Item = String>,
    close: &str,
) -> String {
    let mut code = Code::default();
    code.list(open, items, close);
    code.text.trim_end().into()
}

/// Parameters or arguments.
pub(super) fn commas<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    Vec::from_iter(
        items
            .into_iter()
            .map(|it| it.as_ref().to_owned())
            .filter(|it| !it.is_empty()),
    )
    .join(", ")
}
