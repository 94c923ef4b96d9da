//! The global names of one file as it is written: no macro is expanded, and every branch is read.

use super::lines::{Position, Token, directive, logical_lines, tokenize};
use crate::base::{Location, Set, TextFile};
use crate::compile::headers::HeaderName;
use crate::compile::{Declarations, with_line_feeds};

pub(in crate::compile) fn declarations(file: &TextFile) -> Declarations {
    let mut found = Declarations::default();
    let mut tokens = Vec::new();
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
    let mut names = super::items::globals(&tokens).names;
    // A built-in has no declaration, so its first use in an expression stands for one.
    let mut seen = Set::new();
    let uses = tokens.windows(2).filter(|it| {
        it[1].text.starts_with("gl_") && !it[0].text.starts_with(|it: char| it.is_alphabetic())
    });
    let uses = Vec::from_iter(uses.map(|it| &it[1]).filter(|it| seen.insert(&it.text)));
    names.retain(|it| !seen.contains(&it.text));
    let names = names.into_iter().chain(uses);
    found.with(
        names
            .map(|it| {
                (
                    it.text.to_string(),
                    Location::new(&*file.name, it.place.line, 0),
                )
            })
            .collect(),
    )
}

/// The code of all branches, with no macro expanded.
pub(in crate::compile) fn tokens_as_written(text: &str) -> Vec<Token> {
    let lines = logical_lines(&with_line_feeds(text)).unwrap_or_default();
    let code = lines.iter().filter(|line| directive(&line.text).is_none());
    code.flat_map(|line| tokenize(&line.text, Position::default()))
        .collect()
}

/// The operand of each `#include`, and each module that a line imports as Slang does, in any branch.
pub(in crate::compile) fn references(text: &str) -> (Vec<String>, Vec<String>) {
    let (mut includes, mut imports) = (Vec::new(), Vec::new());
    for line in logical_lines(&with_line_feeds(text)).unwrap_or_default() {
        if let Some(("include", rest)) = directive(&line.text) {
            includes.extend(HeaderName::parse(rest).map(HeaderName::path));
        }
        for statement in line.text.split(';') {
            if let [
                ..,
                "import" | "__import" | "__include" | "implementing",
                name,
            ] = Vec::from_iter(statement.split_whitespace())[..]
            {
                imports.push(name.into());
            }
        }
    }
    (includes, imports)
}
