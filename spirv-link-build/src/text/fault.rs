//! The assembler's errors, before they have a line and a column.

use super::lexer::Token;
use crate::base::{Diagnostic, ErrorKind};

/// What is wrong, and at which byte.
pub(super) type Fault = (usize, Diagnostic);
pub(super) type Step<T = ()> = Result<T, Fault>;

pub(super) fn fault(offset: usize, message: impl Into<String>) -> Fault {
    (offset, Diagnostic::new(ErrorKind::Compile, message))
}

pub(super) fn expected(what: &str, found: Token) -> Fault {
    let shown: String = String::from_utf8_lossy(found.bytes)
        .chars()
        .take(60)
        .collect();
    fault(
        found.offset,
        format!(
            "expected {what}, found `{}`",
            shown.escape_debug().to_string().replace("\\\"", "\"")
        ),
    )
}

pub(super) fn unknown(
    what: &str,
    word: &str,
    at: Token,
    known: impl IntoIterator<Item = String>,
) -> Fault {
    let known: Vec<String> = known.into_iter().collect();
    let shown: String = word.chars().take(100).collect();
    let (offset, unknown) = fault(at.offset, format!("unknown {what} `{shown}`"));
    (
        offset,
        unknown.suggest(word, known.iter().map(String::as_str)),
    )
}
