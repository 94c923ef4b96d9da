//! Splits WGSL into its module-scope declarations. What is malformed is left for naga to report.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    /// Never empty.
    pub(super) text: &'a str,
    pub(super) start: usize,
}

impl Token<'_> {
    pub(super) fn range(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    fn first_byte(self) -> u8 {
        self.text.as_bytes()[0]
    }
}

/// The bytes from the first of `tokens` to the last.
pub(super) fn span(tokens: &[Token]) -> Option<Range<usize>> {
    Some(tokens.first()?.start..tokens.last()?.range().end)
}

/// The tokens on one line, each as `rename` has it, with a space where the source has a gap.
pub(super) fn spell(tokens: &[Token], rename: impl Fn(&str) -> Option<String>) -> String {
    let mut text = String::new();
    let mut before: Option<Token> = None;
    for &token in tokens {
        if before.is_some_and(|before| before.range().end < token.start) {
            text.push(' ');
        }
        let is_member = before.is_some_and(|before| before.text == ".");
        let renamed = rename(token.text).filter(|_| !is_member);
        text += renamed.as_deref().unwrap_or(token.text);
        before = Some(token);
    }
    text
}

/// Words, and single characters of punctuation.
pub(super) fn tokenize(text: &str) -> Vec<Token<'_>> {
    let bytes = text.as_bytes();
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        match bytes[at..] {
            [0..=b' ', ..] => at += 1,
            [b'/', b'/', ..] => {
                while at < bytes.len() && !breaks_line(&bytes[at..]) {
                    at += 1;
                }
            }
            [b'/', b'*', ..] => at += comment_length(&bytes[at..]),
            [0xC2, 0x85, ..] => at += 2,
            [0xE2, 0x80, 0x8E | 0x8F | 0xA8 | 0xA9, ..] => at += 3,
            _ => {
                while at < bytes.len() && continues_word(&bytes[at..]) {
                    at += 1;
                }
                at = at.max(start + 1);
                let text = &text[start..at];
                tokens.push(Token { text, start });
            }
        }
    }
    tokens
}

fn breaks_line(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [b'\n'..=b'\r', ..] | [0xC2, 0x85, ..] | [0xE2, 0x80, 0xA8 | 0xA9, ..]
    )
}

fn continues_word(bytes: &[u8]) -> bool {
    match bytes {
        [0xC2, 0x85, ..] | [0xE2, 0x80, 0x8E | 0x8F | 0xA8 | 0xA9, ..] => false,
        _ => matches!(bytes[0], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..),
    }
}

/// Block comments nest.
fn comment_length(bytes: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1_usize);
    while at < bytes.len() && depth > 0 {
        match bytes[at..] {
            [b'/', b'*', ..] => (at, depth) = (at + 2, depth + 1),
            [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    at
}

/// A name and its arguments.
type Attribute<'a> = (&'a str, &'a [Token<'a>]);

/// One module-scope declaration.
#[derive(Clone)]
pub(super) struct Item<'a> {
    /// All of it, from the first attribute to the `;` or `}`.
    pub(super) tokens: &'a [Token<'a>],
    attributes: Vec<Attribute<'a>>,
    /// `fn`, `const`, `override`, `var`, `alias`, `struct` or `const_assert`.
    pub(super) keyword: &'a str,
    /// What stands in `var<...>`, or nothing.
    pub(super) space: &'a str,
    pub(super) name: Token<'a>,
    /// A function's parameters with their parentheses.
    pub(super) parameters: &'a [Token<'a>],
    /// What follows the `:` of a value or the `->` of a function.
    pub(super) ty: &'a [Token<'a>],
    /// What follows the `=`.
    pub(super) value: &'a [Token<'a>],
    /// The `{` that opens the body, or the `;` that ends an item without one.
    pub(super) stop: Token<'a>,
}

impl<'a> Item<'a> {
    pub(super) fn range(&self) -> Range<usize> {
        span(self.tokens).unwrap_or_default()
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&'a [Token<'a>]> {
        Some(self.attributes.iter().find(|it| it.0 == name)?.1)
    }

    pub(super) fn is_prototype(&self) -> bool {
        self.keyword == "fn" && self.stop.text == ";"
    }

    pub(super) fn is_entry_point(&self) -> bool {
        self.attributes.iter().any(|it| is_stage(it.0))
    }
}

fn is_stage(attribute: &str) -> bool {
    let stages = "vertex fragment compute task mesh ray_generation any_hit closest_hit miss";
    stages.split(' ').any(|stage| stage == attribute)
}

/// Under any features.
pub(super) fn has_entry_points(tokens: &[Token]) -> bool {
    tokens
        .windows(2)
        .any(|pair| pair[0].text == "@" && is_stage(pair[1].text))
}

pub(super) fn items<'a>(tokens: &'a [Token<'a>]) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    let (mut start, mut depth) = (0, 0_usize);
    for (at, token) in tokens.iter().enumerate() {
        match token.first_byte() {
            b'{' => depth += 1,
            b'}' if depth > 1 => depth -= 1,
            b';' if depth > 0 => {}
            b'}' | b';' => {
                items.extend(item(&tokens[start..=at]));
                (start, depth) = (at + 1, 0);
            }
            _ => {}
        }
    }
    items
}

/// Splits a bracketed group off the front, if one is there.
fn group<'a>(
    tokens: &'a [Token<'a>],
    open: &str,
    close: &str,
) -> Option<(&'a [Token<'a>], &'a [Token<'a>])> {
    if tokens.first()?.text != open {
        return Some((&[], tokens));
    }
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += isize::from(token.text == open) - isize::from(token.text == close);
        depth == 0
    })?;
    Some(tokens.split_at(last + 1))
}

fn attributes<'a>(mut tokens: &'a [Token<'a>]) -> Option<(Vec<Attribute<'a>>, &'a [Token<'a>])> {
    let mut found = Vec::new();
    while let [Token { text: "@", .. }, name, rest @ ..] = tokens {
        let (list, rest) = group(rest, "(", ")")?;
        let arguments = list.get(1..list.len().saturating_sub(1));
        found.push((name.text, arguments.unwrap_or_default()));
        tokens = rest;
    }
    Some((found, tokens))
}

fn item<'a>(tokens: &'a [Token<'a>]) -> Option<Item<'a>> {
    let (attributes, rest) = attributes(tokens)?;
    let (keyword, rest) = rest.split_first()?;
    if keyword.text == "const_assert" {
        return Some(Item {
            tokens,
            attributes,
            keyword: keyword.text,
            space: "",
            name: *keyword,
            parameters: &[],
            ty: &[],
            value: &[],
            stop: *tokens.last()?,
        });
    }
    if !["fn", "const", "override", "var", "alias", "struct"].contains(&keyword.text) {
        return None;
    }
    let (space, rest) = group(rest, "<", ">")?;
    let (&name, rest) = rest.split_first()?;
    let (parameters, rest) = group(rest, "(", ")")?;
    let stop = rest.iter().position(|it| matches!(it.text, "{" | ";"))?;
    let (head, tail) = rest.split_at(stop);
    let equals = head.iter().position(|token| token.text == "=");
    let equals = equals.filter(|_| keyword.text != "fn");
    let ty = match &head[..equals.unwrap_or(head.len())] {
        [Token { text: ":", .. }, ty @ ..] => ty,
        [Token { text: "-", .. }, Token { text: ">", .. }, ty @ ..] => self::attributes(ty)?.1,
        [] => &[],
        _ => return None,
    };
    Some(Item {
        tokens,
        attributes,
        keyword: keyword.text,
        space: space.get(1).map_or("", |token| token.text),
        name,
        parameters,
        ty,
        value: equals.map_or(&[], |equals| &head[equals + 1..]),
        stop: tail[0],
    })
}
