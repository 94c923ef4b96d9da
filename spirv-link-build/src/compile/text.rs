//! What the front ends share for reading text and reporting on it.

use std::borrow::Cow;

use crate::base::{Diagnostic, ErrorKind};

pub(super) fn fault(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(ErrorKind::Compile, message)
}

/// Makes every line end in LF, by which naga counts lines. It also replaces NUL, which would end
/// the text for glslang and in debug information.
pub(super) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') && !text.contains('\0') {
        return text.into();
    }
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n");
    text.replace('\r', "\n").replace('\0', "\u{FFFD}").into()
}
