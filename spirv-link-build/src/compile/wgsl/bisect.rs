//! Finds the place of an error that naga reports without one, by leaving out parts of the text.

use super::lexer::Token;
use super::scan::{self, Item};
use super::tokens::Tokens;
use crate::base::{Map, TextFile};

/// The offset of the statement or declaration because of which `text` `fails`.
pub(super) fn culprit(text: &str, fails: &dyn Fn(&str) -> bool) -> Option<usize> {
    let file = TextFile::new("", text);
    let tokens = Tokens::of(&file);
    let items = Vec::from_iter(scan::items(&tokens));
    let (functions, others): (Vec<_>, Vec<_>) = items.iter().partition(|it| it.keyword == "fn");
    let ends = Vec::from_iter(functions.iter().flat_map(|it| statement_ends(it)));
    if fails(&until(text, &functions, 0)) {
        return in_declarations(text, &others, fails);
    }
    let first = ends.partition_point(|it| !fails(&until(text, &functions, it.start)));
    let before = ends.get(first.checked_sub(1)?)?;
    Some(
        tokens.list[tokens.list.partition_point(|it| it.start <= before.start)..]
            .first()?
            .start,
    )
}

fn body<'a>(function: &Item<'a>) -> impl Iterator<Item = &'a Token<'a>> {
    let start = function.stop.start;
    function.tokens().iter().filter(move |it| it.start >= start)
}

/// The tokens of a function after which its text can be cut off.
fn statement_ends<'a>(function: &Item<'a>) -> impl Iterator<Item = &'a Token<'a>> {
    let mut parentheses = 0;
    body(function).filter(move |it| {
        parentheses += i32::from(it.text == "(") - i32::from(it.text == ")");
        parentheses == 0 && matches!(it.text, ";" | "{" | "}")
    })
}

/// `text` without the statements after the offset `last`.
fn until(text: &str, functions: &[&Item], last: usize) -> String {
    let (mut kept, mut copied) = (String::new(), 0);
    for function in functions.iter().filter(|it| it.range().end > last + 1) {
        let end = last.max(function.stop.start) + 1;
        let braces = body(function).take_while(|it| it.start < end);
        let depth: i32 = braces
            .map(|it| i32::from(it.text == "{") - i32::from(it.text == "}"))
            .sum();
        kept += &text[copied..end];
        kept += &"}".repeat(depth.max(0) as usize);
        copied = function.range().end;
    }
    kept + &text[copied..]
}

fn in_declarations(text: &str, items: &[&Item], fails: &dyn Fn(&str) -> bool) -> Option<usize> {
    // Each declaration is put after those that it names, so that every start of the list is complete.
    let mut unseen = Map::from_iter(
        items
            .iter()
            .filter(|it| it.is_declaration)
            .map(|it| (it.name.text, *it)),
    );
    let mut ordered = Vec::from_iter(items.iter().copied().filter(|it| !it.is_declaration));
    let mut pending = Vec::new();
    for &item in items.iter().filter(|it| it.is_declaration) {
        let is_new = unseen.remove(item.name.text).is_some() || item.keyword == "const_assert";
        pending.extend(is_new.then_some(item));
        while let Some(&last) = pending.last() {
            match last.tokens().iter().find_map(|it| unseen.remove(it.text)) {
                Some(named) => pending.push(named),
                None => ordered.extend(pending.pop()),
            }
        }
    }
    let counts = Vec::from_iter(1..=ordered.len());
    let spell = |count: usize| {
        String::from_iter(
            ordered[..count]
                .iter()
                .flat_map(|it| [&text[it.range()], "\n"]),
        )
    };
    Some(
        ordered
            .get(counts.partition_point(|&count| !fails(&spell(count))))?
            .name
            .start,
    )
}
