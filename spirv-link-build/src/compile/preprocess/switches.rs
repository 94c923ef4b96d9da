//! What the manifest's defines mean in a conditional, where that is more than a macro can say.
//!
//! - A define that is off counts as undefined, yet keeps its value in code.
//! - Beside its axis, a name such as `QUALITY_HIGH` is its position, and elsewhere it is true or false.
//!
//! A compiler that gets our text sees each such condition already decided. A compiler that reads the
//! files itself gets the defines that come closest, or is refused.

use super::lines::{Line, Position, Token, directive, logical_lines, tokenize, word_length};
use crate::base::{Diagnostic, Location, Map, Set, decode};
use crate::compile::headers::SourceFile;
use crate::compile::request::Define;
use crate::compile::text::{fault, with_line_feeds};

/// The manifest's constant defines, by name.
pub type Switches<'a> = Map<&'a str, &'a Define>;

pub fn switches_of(defines: &[(String, Define)]) -> Switches<'_> {
    let constants = defines.iter().filter(|it| it.1.is_constant());
    constants.map(|(name, value)| (&**name, value)).collect()
}

/// The positions of the names that stand in one comparison with their axis.
pub fn compared_choices(tokens: &[Token], switches: &Switches) -> Vec<usize> {
    let ends_comparison = |it: &Token| matches!(&*it.text, "&&" | "||" | "," | ";" | "?" | "{");
    let (mut found, mut start) = (Vec::new(), 0);
    for piece in tokens.split_inclusive(ends_comparison) {
        for (at, token) in piece.iter().enumerate() {
            if let Some(Define::Choice { axis, .. }) = switches.get(&*token.text)
                && (piece.iter().any(|it| it.is(axis)) || at > 0 && piece[at - 1].is("case"))
            {
                found.push(start + at);
            }
        }
        start += piece.len();
    }
    found
}

/// The error for a name at `location` that stands for its position where we cannot write that.
pub fn cannot_compare(name: &str, switches: &Switches, location: Location) -> Option<Diagnostic> {
    let Define::Choice { axis, position, .. } = switches.get(name)? else {
        return None;
    };
    let message = format!("`{name}` is true or false here, so `{axis}` cannot be compared with it");
    let help = format!("test `{name}` alone, or compare `{axis}` with its position, {position}");
    Some(fault(message).at(location).help(help))
}

/// Refuses such a comparison in code. `locate` gives the place of a token.
pub fn check_code(
    tokens: &[Token],
    switches: &Switches,
    locate: impl Fn(Position) -> Location,
) -> Result<(), Diagnostic> {
    let first = compared_choices(tokens, switches)
        .first()
        .map(|&at| &tokens[at]);
    let fault = first.and_then(|it| cannot_compare(&it.text, switches, locate(it.place)));
    fault.map_or(Ok(()), Err)
}

/// The positions of the names that a condition asks `defined` about.
pub fn tested_names(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let tests = (0..tokens.len()).filter(|&at| tokens[at].is("defined"));
    let names =
        tests.map(|at| at + 1 + usize::from(tokens.get(at + 1).is_some_and(|it| it.is("("))));
    names.filter(|&at| at < tokens.len())
}

/// The condition of a conditional directive, with `#ifdef` and `#ifndef` spelt out.
pub fn condition_of(name: &str, operand: &str, place: Position) -> Option<Vec<Token>> {
    let word = &operand[..word_length(operand)];
    let text = match name {
        "if" | "elif" => operand.into(),
        "ifdef" => format!("defined {word}"),
        "ifndef" => format!("!defined {word}"),
        _ => return None,
    };
    Some(tokenize(&text, place))
}

/// Whether `condition` only asks if the manifest has set a define, to give it a default or to demand
/// it. `rest` holds the lines after the condition. A define that is off has been set.
pub fn asks_if_set(condition: &[Token], rest: &[Line]) -> bool {
    let words = condition.iter().filter(|it| !it.is("(") && !it.is(")"));
    let words = Vec::from_iter(words.map(|it| &*it.text));
    let (["!", "defined", name] | ["defined", name]) = words[..] else {
        return false;
    };
    let mut directives = rest
        .iter()
        .map(|it| directive(&it.text).unwrap_or_default());
    let mut branch = directives
        .by_ref()
        .take_while(|it| !it.0.starts_with("if") && it.0 != "endif");
    // With `#ifdef`, the default follows an empty branch.
    (words[0] == "!" || branch.next().is_some_and(|it| it.0 == "else"))
        && branch
            .take_while(|it| !it.0.starts_with("el"))
            .enumerate()
            .any(|(at, (kind, operand))| {
                let operand = operand.trim_ascii();
                kind == "error" && at == 0
                    || kind == "define" && operand[..word_length(operand)] == *name
            })
}

/// The name and the value of each define, for a compiler that reads `files` itself. One that is off is
/// left out if a file tests it with `#ifdef`. Every branch is read, since that compiler picks them.
pub fn for_command_line<'a>(
    defines: &'a [(String, Define)],
    files: &[&SourceFile],
) -> Result<Vec<(&'a str, String)>, Diagnostic> {
    let switches = switches_of(defines);
    let is_special = |it: &&Define| it.is_off() || matches!(it, Define::Choice { .. });
    let mut uses = Uses::default();
    for file in files.iter().filter(|_| switches.values().any(is_special)) {
        uses.read(file, &switches)?;
    }
    let mut tested = uses.tested.iter();
    if let Some((name, place)) = tested.find(|it| uses.defaulted.contains(it.0)) {
        let message = format!("`{name}` is off, but its compiler would count it as defined here");
        return Err(fault(message)
            .at(place.clone())
            .note("it cannot be left undefined, since the source would then give it a default")
            .help(format!("test it with `#if {name}`")));
    }
    let passed = defines.iter().filter(|it| !uses.tested.contains_key(&it.0));
    Ok(Vec::from_iter(passed.map(|it| (&*it.0, it.1.as_number()))))
}

/// How files use the defines that are off.
#[derive(Default)]
struct Uses {
    /// Those that a condition tests without reading their value, each with the first such place.
    tested: Map<String, Location>,
    /// Those that a file would define or demand if they were missing.
    defaulted: Set<String>,
}

impl Uses {
    fn read(&mut self, file: &SourceFile, switches: &Switches) -> Result<(), Diagnostic> {
        let lines = logical_lines(&with_line_feeds(&decode(&file.bytes))).unwrap_or_default();
        let locate = |place: Position| Location::new(&*file.name, place.line, 0);
        for (at, line) in lines.iter().enumerate() {
            let place = Position {
                line: line.number,
                ..Position::default()
            };
            check_code(&tokenize(&line.text, place), switches, locate)?;
            let (name, operand) = directive(&line.text).unwrap_or_default();
            let operand = operand.trim_ascii();
            if name == "define" {
                self.defaulted
                    .insert(operand[..word_length(operand)].into());
            }
            let Some(condition) = condition_of(name, operand, place) else {
                continue;
            };
            let tests = Vec::from_iter(tested_names(&condition));
            for name in tests.iter().map(|&at| &*condition[at].text) {
                let mut tokens = condition.iter().enumerate();
                let reads_value = tokens.any(|(at, it)| it.is(name) && !tests.contains(&at));
                if asks_if_set(&condition, &lines[at + 1..]) {
                    self.defaulted.insert(name.into());
                } else if !reads_value && switches.get(name).is_some_and(|it| it.is_off()) {
                    self.tested.entry(name.into()).or_insert(locate(place));
                }
            }
        }
        Ok(())
    }
}
