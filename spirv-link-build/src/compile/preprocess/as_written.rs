//! Reads one file as it is written: no macro is expanded, and every branch is read.

use super::lines::{Position, Token, directive, logical_lines, tokenize};
use crate::base::{Location, Set, TextFile};
use crate::compile::frontend::Declarations;
use crate::compile::headers::HeaderName;
use crate::compile::text::with_line_feeds;

/// The file's code, and what its directives declare.
pub fn read(text: &str) -> (Vec<Token>, Declarations) {
    let (mut tokens, mut found) = (Vec::new(), Declarations::default());
    let mut place = Position::default();
    for line in logical_lines(&with_line_feeds(text)).unwrap_or_default() {
        place.line = line.number;
        match directive(&line.text) {
            Some(("include", rest)) => {
                let header = HeaderName::parse(rest);
                found.includes.extend(header.map(HeaderName::path));
            }
            Some((name, _)) => found.is_renumbered |= name == "line",
            None => tokens.extend(tokenize(&line.text, place)),
        }
    }
    (tokens, found)
}

/// A built-in variable has no declaration, so its first use in an expression counts as one.
pub fn declarations(file: &TextFile, is_built_in: fn(&str) -> bool) -> Declarations {
    let (tokens, found) = read(&file.text);
    let is_use =
        |it: &&[Token]| is_built_in(&it[1].text) && !it[0].text.starts_with(char::is_alphabetic);
    let (uses, mut seen) = (tokens.windows(2).filter(is_use), Set::new());
    let mut names = Vec::from_iter(uses.map(|it| &it[1]).filter(|it| seen.insert(&it.text)));
    let declared = globals(&tokens).names.into_iter();
    names.extend(declared.filter(|it| !seen.contains(&it.text)));
    let locate = |it: &Token| Location::new(&*file.name, it.place.line, 0);
    found.with(names.iter().map(|it| (it.text.to_string(), locate(it))))
}

#[derive(Default)]
pub struct Globals<'a> {
    /// The names of variables, blocks, constants and functions, where they are declared.
    pub names: Vec<&'a Token>,
    /// Whether a variable that is no constant has an initialiser.
    pub has_initialisers: bool,
}

pub fn globals(tokens: &[Token]) -> Globals<'_> {
    let mut found = Globals::default();
    let (mut depth, mut in_initialiser, mut is_constant) = (0_usize, false, false);
    for (token, next) in tokens.iter().zip(tokens.iter().skip(1)) {
        match token.first_byte() {
            b'(' | b'[' | b'{' => depth += 1,
            byte @ (b')' | b']' | b'}') => {
                depth = depth.saturating_sub(1);
                is_constant &= in_initialiser || byte != b'}';
            }
            _ if depth > 0 => {}
            b'=' => {
                in_initialiser = true;
                found.has_initialisers |= !is_constant;
            }
            b',' => in_initialiser = false,
            b';' => (in_initialiser, is_constant) = (false, false),
            _ if token.is("const") => is_constant = true,
            _ if token.is_name() && !in_initialiser && b";,=([{:".contains(&next.first_byte()) => {
                found.names.push(token)
            }
            _ => {}
        }
    }
    found
}
