//! Splits WGSL into tokens.

use std::ops::Range;
use std::sync::Arc;

use crate::base::{TextFile, decode};
use crate::compile::text::with_line_feeds;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    /// This is never empty.
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

pub(super) fn span(tokens: &[Token]) -> Option<Range<usize>> {
    Some(tokens.first()?.start..tokens.last()?.range().end)
}

/// The tokens on one line, with a space wherever the source has a gap.
pub(super) fn spell(tokens: &[Token]) -> String {
    spell_renamed(tokens, |_| None)
}

pub(super) fn spell_renamed(tokens: &[Token], rename: impl Fn(&str) -> Option<String>) -> String {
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

pub(super) fn text_file(name: &str, bytes: &[u8]) -> Arc<TextFile> {
    Arc::new(TextFile::new(name, with_line_feeds(&decode(bytes))))
}

/// A token is a word or a single character of punctuation.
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
