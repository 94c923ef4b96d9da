//! The global names of one file as it is written: no macro is expanded, and every branch is read.

use super::lines::{FileId, Line, Place, directive, logical_lines, tokenize};
use crate::base::{Location, TextFile};
use crate::compile::headers::HeaderName;
use crate::compile::{Declarations, with_line_feeds};

pub(in crate::compile) fn declarations(file: &TextFile) -> Declarations {
    let (mut found, mut tokens) = (Declarations::default(), Vec::new());
    let lines = logical_lines(&with_line_feeds(&file.text));
    for Line { number: line, text } in lines.unwrap_or_default() {
        match directive(&text) {
            Some(("include", rest)) => found
                .includes
                .extend(HeaderName::parse(rest).map(HeaderName::path)),
            Some((name, _)) => found.is_renumbered |= name == "line",
            None => tokens.extend(tokenize(
                &text,
                Place {
                    file: FileId(0),
                    line,
                },
            )),
        }
    }
    let (mut depth, mut in_initialiser) = (0_usize, false);
    for (token, next) in tokens.iter().zip(tokens.iter().skip(1)) {
        match token.first_byte() {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            b'=' => in_initialiser = true,
            b';' | b',' => in_initialiser = false,
            _ if token.is_name() && !in_initialiser && b";,=([{".contains(&next.first_byte()) => {
                let location = Location::new(&*file.name, token.place.line, 0);
                found.names.push((token.text.to_string(), location));
            }
            _ => {}
        }
    }
    found
}
