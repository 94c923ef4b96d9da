//! Splits the tokens of an HLSL or Slang declaration into its parts.

use crate::base::is_word;
use crate::compile::preprocess::lines::Token;

/// Words that may precede a type and are not part of it.
const MODIFIERS: &str = "public internal export static inline const precise uniform in out inout \
    no_diff row_major column_major nointerpolation noperspective linear centroid";

/// A parameter or a constant, as `ty name lengths` declares it.
pub(super) struct Variable<'a> {
    pub ty: &'a [Token],
    pub name: &'a Token,
    pub lengths: &'a [Token],
}

/// Joins tokens, with a space only between two words: `::` is two tokens.
pub(super) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        text.extend((text.ends_with(is_word) && token.text.starts_with(is_word)).then_some(' '));
        text += &token.text;
    }
    text
}

pub(super) fn has(tokens: &[Token], word: &str) -> bool {
    tokens.iter().any(|it| it.is(word))
}

/// The first position outside all brackets at which `found` holds. `<` and `>` count as brackets.
pub(super) fn position(tokens: &[Token], found: impl Fn(usize) -> bool) -> Option<usize> {
    let (mut depth, mut angles) = (0_usize, 0_usize);
    for (at, token) in tokens.iter().enumerate() {
        if depth + angles == 0 && found(at) {
            return Some(at);
        }
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "<" if depth == 0 => angles += 1,
            ">" | ">>" if depth == 0 => angles = angles.saturating_sub(token.text.len()),
            _ => {}
        }
    }
    None
}

pub(super) fn split_at_commas(mut tokens: &[Token]) -> Vec<&[Token]> {
    let mut parts = Vec::new();
    while let Some(at) = position(tokens, |at| tokens[at].is(",")) {
        parts.push(&tokens[..at]);
        tokens = &tokens[at + 1..];
    }
    parts.extend((!tokens.is_empty()).then_some(tokens));
    parts
}

/// Whether a value or a semantic starts at `at`.
pub(super) fn ends_declarator(tokens: &[Token], at: usize) -> bool {
    let is_colon = |at: usize| tokens.get(at).is_some_and(|it| it.is(":"));
    tokens[at].is("=") || is_colon(at) && !is_colon(at + 1) && !is_colon(at.wrapping_sub(1))
}

/// Splits off the leading attributes and modifiers.
pub(super) fn split_modifiers(tokens: &[Token]) -> (&[Token], &[Token]) {
    let is_modifier = |it: &Token| it.is("[") || MODIFIERS.split(' ').any(|word| it.is(word));
    tokens.split_at(position(tokens, |at| !is_modifier(&tokens[at])).unwrap_or(tokens.len()))
}

/// Reads a declarator. `ty` is empty for the `b` of `float a, b`.
pub(super) fn variable(tokens: &[Token]) -> Option<Variable<'_>> {
    let end = position(tokens, |at| ends_declarator(tokens, at)).unwrap_or(tokens.len());
    let is_name =
        |at: usize| tokens[at].is_name() && (at + 1 == end || at > 0 && tokens[at + 1].is("["));
    let at = position(&tokens[..end], is_name)?;
    Some(Variable {
        ty: &tokens[..at],
        name: &tokens[at],
        lengths: &tokens[at + 1..end],
    })
}

/// A statement outside all braces.
pub(super) struct Statement<'a> {
    /// Its attributes and modifiers.
    pub modifiers: &'a [Token],
    pub head: &'a [Token],
    /// This is empty if the statement ends with `;`.
    pub body: &'a [Token],
}

pub(super) fn statements(tokens: &[Token]) -> Vec<Statement<'_>> {
    let (mut found, mut depth, mut start) = (Vec::new(), 0_usize, 0);
    let (mut body, mut has_value) = (None, false);
    for (at, token) in tokens.iter().enumerate() {
        match token.first_byte() {
            byte @ (b'{' | b'(' | b'[') => {
                if byte == b'{' && depth == 0 && !has_value {
                    body = Some(at);
                }
                depth += 1;
                continue;
            }
            b'}' | b')' | b']' => depth = depth.saturating_sub(1),
            b'=' if depth == 0 => has_value = true,
            _ => {}
        }
        if depth == 0 && (body.is_some() || token.is(";")) {
            let end = body.take().unwrap_or(at);
            let (modifiers, head) = split_modifiers(&tokens[start..end]);
            found.push(Statement {
                modifiers,
                head,
                body: &tokens[end..at],
            });
            (start, has_value) = (at + 1, false);
        }
    }
    found
}

/// The parts of a function's head.
pub(super) struct Signature<'a> {
    pub result: &'a [Token],
    pub name: &'a Token,
    pub is_generic: bool,
    pub parameters: Vec<&'a [Token]>,
    /// What follows the parameters, such as the result's semantic.
    pub tail: &'a [Token],
}

impl<'a> Statement<'a> {
    /// Returns `None` unless it defines a function.
    pub fn function(&self) -> Option<Signature<'a>> {
        let head = self.head;
        let open = position(head, |at| head[at].is("(") || ends_declarator(head, at))?;
        let (before, after) = (&head[..open], &head[open + 1..]);
        (head[open].is("(") && !self.body.is_empty()).then_some(())?;
        let is_name = |at: usize| {
            at > 0 && before[at].is_name() && (at + 1 == before.len() || before[at + 1].is("<"))
        };
        let at = position(before, |at| at + 1 == before.len() && is_name(at))
            .or_else(|| position(before, is_name))?;
        let close = position(after, |at| after[at].is(")"))?;
        let mut parameters = split_at_commas(&after[..close]);
        parameters.retain(|it| !matches!(it, [only] if only.is("void")));
        Some(Signature {
            result: &before[..at],
            name: &before[at],
            is_generic: at + 1 < before.len() || has(before, "template"),
            parameters,
            tail: &after[close..],
        })
    }

    /// The names of the variables or constants that it declares, each with the type of the first.
    pub fn variables(&self) -> Vec<Variable<'a>> {
        let declared = split_at_commas(self.head).into_iter().filter_map(variable);
        let mut ty = None;
        Vec::from_iter(declared.map(|it| Variable {
            ty: ty.get_or_insert(it.ty),
            ..it
        }))
    }
}
