//! The assembler's errors, before they have a line and a column.

use super::lexer::Token;
use crate::base::{Diagnostic, ErrorKind, Label, TextFile};

pub(super) struct Fault {
    offset: usize,
    diagnostic: Box<Diagnostic>,
    /// Where the id that is at fault was defined before.
    pub earlier: Option<usize>,
}

pub(super) type Step<T = ()> = Result<T, Fault>;

impl Fault {
    pub fn suggest<'a>(mut self, word: &str, known: impl Iterator<Item = &'a str>) -> Self {
        *self.diagnostic = self.diagnostic.suggest(word, known);
        self
    }

    pub fn located(self, file: &TextFile) -> Diagnostic {
        let mut diagnostic = self.diagnostic.at(file.locate(self.offset));
        if let Some(earlier) = self.earlier {
            diagnostic = diagnostic.label(Label::new(file.locate(earlier), "first defined here"));
        }
        file.quote(&mut diagnostic);
        diagnostic
    }
}

pub(super) fn fault(offset: usize, message: impl Into<String>) -> Fault {
    Fault {
        offset,
        diagnostic: Diagnostic::new(ErrorKind::Compile, message).into(),
        earlier: None,
    }
}

pub(super) fn expected(what: &str, found: Token) -> Fault {
    let shown = format!("{:.60}", String::from_utf8_lossy(found.bytes));
    let shown = shown.escape_debug().to_string().replace("\\\"", "\"");
    fault(found.offset, format!("expected {what}, found `{shown}`"))
}

pub(super) fn unknown(what: &str, word: &str, at: Token, known: Vec<String>) -> Fault {
    let unknown = fault(at.offset, format!("unknown {what} `{word:.100}`"));
    unknown.suggest(word, known.iter().map(String::as_str))
}
