//! Evaluates `@if`, `@elif` and `@else`.

use std::ops::Range;

use crate::base::{Map, Sort};
use crate::compile::request::Define;
use crate::compile::wgsl::blocks::ConditionalBlocks;
use crate::compile::wgsl::composed::value_of;
use crate::compile::wgsl::tokens::{MAX_DEPTH, Step, Tokens};

/// A feature holds unless its define is missing, `false` or zero.
fn is_enabled(defines: &[(String, Define)], name: &str) -> bool {
    value_of(defines, name).is_some_and(|value| {
        let text = value.to_string();
        text.trim() != "false" && text.trim().trim_end_matches(['u', 'i', 'f']).parse() != Ok(0.0)
    })
}

/// The names that conditions test, whether or not they are reached.
pub fn features<'a>(tokens: &'a Tokens) -> impl Iterator<Item = &'a str> {
    let is_condition =
        |&at: &usize| tokens.byte(at) == b'@' && matches!(tokens.text(at + 1), "if" | "elif");
    let conditions = (0..tokens.list.len()).filter(is_condition);
    let words = conditions.flat_map(|at| at + 2..tokens.after(at + 2));
    words
        .filter(|&at| tokens.is_name(at))
        .map(|at| tokens.text(at))
}

/// What the conditions of a file leave of it.
#[derive(Default)]
pub(super) struct Decided {
    /// The token ranges to remove, in order: the attributes, the code that they turn off, and the braces
    /// around module-scope declarations.
    pub removed: Vec<Range<usize>>,
    /// The blocks in functions that are turned on.
    pub blocks: ConditionalBlocks,
}

pub(super) fn decide(tokens: &Tokens, defines: &[(String, Define)]) -> Step<Decided> {
    let (mut removed, mut blocks, mut at) = (Vec::new(), ConditionalBlocks::default(), 0);
    // The position after the body of the function or the struct that is being read.
    let mut body_end = 0;
    // Whether each chain has taken a branch, keyed by the position after its latest node.
    let mut chains: Map<usize, bool> = Map::new();
    while at < tokens.list.len() {
        if tokens.byte(at) != b'@' {
            if tokens.byte(at) == b'{' && at >= body_end {
                body_end = tokens.after(at);
            }
            at += 1;
            continue;
        }
        let (start, node) = (at, tokens.after_attributes(at));
        at = node;
        let Some(attribute) = conditional_among(tokens, start..node)? else {
            continue;
        };
        let keyword = tokens.text(attribute + 1);
        let is_taken = match (keyword, chains.get(&start)) {
            ("if", _) => false,
            (_, Some(&is_taken)) => is_taken,
            _ => {
                let message =
                    format!("`@{keyword}` must directly follow what has `@if` or `@elif`");
                return Err(tokens.fault(attribute + 1, message));
            }
        };
        let holds = keyword == "else"
            || Condition {
                tokens,
                defines,
                at: attribute + 2,
            }
            .whole()?;
        let end = end_of_node(tokens, node);
        if end == node {
            return Err(tokens.expected(node, &format!("what `@{keyword}` applies to")));
        }
        if keyword != "else" {
            let next = end + usize::from(tokens.byte(end) == b';');
            chains.insert(next, is_taken || holds);
        }
        if holds && !is_taken {
            removed.push(attribute..tokens.after_attribute(attribute));
            if tokens.byte(node) == b'{' && node >= body_end {
                removed.extend([node..node + 1, end - 1..end]);
                at += 1;
            } else if tokens.byte(node) == b'{' && removed.last() == Some(&(start..node)) {
                blocks.insert(tokens.list[node].start);
            }
        } else {
            removed.push(start..end);
            at = end;
        }
    }
    removed.order_by_key(|it| it.start);
    Ok(Decided { removed, blocks })
}

/// The position of the one conditional attribute of a run of attributes.
fn conditional_among(tokens: &Tokens, run: Range<usize>) -> Step<Option<usize>> {
    let mut found = None;
    for at in tokens.attributes(run.clone()) {
        if let keyword @ ("if" | "elif" | "else") = tokens.text(at + 1) {
            if found.replace(at).is_some() {
                let message = "only one of `@if`, `@elif` and `@else` can stand here";
                let help = "join conditions with `&&`";
                return Err(tokens.fault(at + 1, message).help(help));
            }
            if run.start > 0 && !b";{}(,".contains(&tokens.byte(run.start - 1)) {
                let misplaced = tokens.fault(at + 1, format!("`@{keyword}` cannot stand here"));
                return Err(misplaced.note(
                    "it goes before a declaration, a statement, a member, a parameter or a `case`",
                ));
            }
        }
    }
    Ok(found)
}

fn is_member(tokens: &Tokens, at: usize) -> bool {
    tokens.is_name(at)
        && tokens.text(at) != "default"
        && tokens.byte(at + 1) == b':'
        && !tokens.is_separator(at + 1)
}

/// The position after the declaration, statement, member or parameter that starts at `start`.
fn end_of_node(tokens: &Tokens, start: usize) -> usize {
    let past = |at: usize| {
        if b"{;,".contains(&tokens.byte(at)) {
            tokens.after(at)
        } else {
            at
        }
    };
    if is_member(tokens, start) {
        // A comma within a type, as in `array<f32, 4>`, has no member after it.
        let mut comma = tokens.find(start, b",");
        while tokens.byte(comma) == b','
            && !b"@)}".contains(&tokens.byte(comma + 1))
            && !is_member(tokens, comma + 1)
        {
            comma = tokens.find(comma + 1, b",");
        }
        return past(comma);
    }
    let keyword = start + usize::from(matches!(tokens.text(start), "public" | "private"));
    match tokens.text(keyword) {
        "if" => {
            let mut end = past(tokens.find(start, b"{;"));
            while tokens.text(end) == "else" {
                end = past(tokens.find(end, b"{;"));
            }
            end
        }
        "{" | "fn" | "struct" | "loop" | "for" | "while" | "switch" | "continuing" | "case"
        | "default" => past(tokens.find(start, b"{;")),
        _ => past(tokens.find(start, b";")),
    }
}

struct Condition<'a> {
    tokens: &'a Tokens<'a>,
    defines: &'a [(String, Define)],
    at: usize,
}

impl Condition<'_> {
    fn take(&mut self, text: &str) -> bool {
        let is_next = text
            .bytes()
            .zip(self.at..)
            .all(|(byte, at)| self.tokens.byte(at) == byte);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn whole(mut self) -> Step<bool> {
        match self.tokens.byte(self.at) {
            b'(' => self.operand(0),
            _ => Err(self.tokens.expected(self.at, "a condition in parentheses")),
        }
    }

    fn either(&mut self, depth: usize) -> Step<bool> {
        let (mut any, mut all) = (false, self.operand(depth)?);
        loop {
            if self.take("&&") {
                all &= self.operand(depth)?;
            } else if self.take("||") {
                (any, all) = (any || all, self.operand(depth)?);
            } else {
                return Ok(any || all);
            }
        }
    }

    fn operand(&mut self, depth: usize) -> Step<bool> {
        let (tokens, at) = (self.tokens, self.at);
        let unexpected = |at, what| {
            tokens
                .expected(at, what)
                .note("a condition has features, `true`, `false`, `!`, `&&`, `||` and parentheses")
        };
        self.at += 1;
        match tokens.text(at) {
            _ if depth > MAX_DEPTH => Err(tokens.too_deep(at, "this condition nests")),
            "!" => Ok(!self.operand(depth + 1)?),
            "(" => {
                let value = self.either(depth + 1)?;
                (self.take(")") || self.take(",)"))
                    .then_some(value)
                    .ok_or_else(|| unexpected(self.at, "`)`"))
            }
            "true" => Ok(true),
            "false" => Ok(false),
            name if tokens.is_name(at) => Ok(is_enabled(self.defines, name)),
            _ => Err(unexpected(at, "a feature")),
        }
    }
}
