//! The global names of one file as it is written: no macro is expanded, and every branch is read.

use super::lines::{Position, directive, logical_lines, tokenize};
use crate::base::{Location, TextFile};
use crate::compile::headers::HeaderName;
use crate::compile::{Declarations, with_line_feeds};

/// Notes the directives in `found`.
pub(in crate::compile) fn declarations(
    file: &TextFile,
    found: &mut Declarations,
) -> Vec<(String, Location)> {
    let (mut names, mut tokens) = (Vec::new(), Vec::new());
    let includes = &mut found.includes;
    let mut place = Position::default();
    for line in logical_lines(&with_line_feeds(&file.text)).unwrap_or_default() {
        place.line = line.number;
        match directive(&line.text) {
            Some(("include", rest)) => {
                includes.extend(HeaderName::parse(rest).map(HeaderName::path))
            }
            Some((name, _)) => found.is_renumbered |= name == "line",
            None => tokens.extend(tokenize(&line.text, place)),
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
            _ if token.is_name() && !in_initialiser && b";,=([{:".contains(&next.first_byte()) => {
                let location = Location::new(&*file.name, token.place.line, 0);
                names.push((token.text.to_string(), location));
            }
            _ => {}
        }
    }
    names
}
