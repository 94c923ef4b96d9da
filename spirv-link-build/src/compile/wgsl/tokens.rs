//! A file's tokens, with each bracket's partner.

use std::ops::Range;

use super::lexer::{Token, tokenize};
use crate::base::{Diagnostic, ErrorKind, Label, TextFile};
use crate::compile::text::fault;

/// How deeply conditions and import collections nest, and how many segments a path has.
pub(super) const MAX_DEPTH: usize = 64;

pub(super) type Step<T = ()> = Result<T, Diagnostic>;

#[derive(Clone, Debug)]
pub(super) struct Segment {
    pub text: String,
    pub start: usize,
}

pub(super) struct Tokens<'a> {
    pub file: &'a TextFile,
    pub list: Vec<Token<'a>>,
    /// For each token: the position of its closing bracket, or else its own position.
    ends: Vec<usize>,
    /// The first position from which brackets do not pair, and the error that says why.
    pub unpaired: Option<(usize, Diagnostic)>,
}

impl<'a> Tokens<'a> {
    pub fn of(file: &'a TextFile) -> Self {
        Self::new(file, tokenize(&file.text))
    }

    pub fn new(file: &'a TextFile, list: Vec<Token<'a>>) -> Self {
        let mut tokens = Self {
            file,
            ends: Vec::with_capacity(list.len()),
            list,
            unpaired: None,
        };
        let mut open = Vec::new();
        if let Err(fault) = tokens.pair_brackets(&mut open) {
            tokens.unpaired = Some((open.first().map_or(tokens.ends.len(), |it| it.0), fault));
        }
        tokens
    }

    /// `open` holds the position of each bracket that is not closed yet, and the byte that closes it.
    fn pair_brackets(&mut self, open: &mut Vec<(usize, u8)>) -> Step {
        for at in 0..self.list.len() {
            self.ends.push(at);
            match self.byte(at) {
                b'(' => open.push((at, b')')),
                b'[' => open.push((at, b']')),
                b'{' => open.push((at, b'}')),
                closer @ (b')' | b']' | b'}') => {
                    let Some(&(start, wanted)) = open.last() else {
                        return Err(self.fault(at, "this bracket closes nothing"));
                    };
                    if wanted != closer {
                        let fault = self.expected(at, &format!("`{}`", wanted as char));
                        return Err(fault.label(self.label(start, "to close this")));
                    }
                    self.ends[start] = at;
                    open.pop();
                }
                _ => {}
            }
        }
        match open.last() {
            Some(&(start, _)) => Err(self.fault(start, "this bracket is never closed")),
            None => Ok(()),
        }
    }

    pub fn check_brackets(&self) -> Step {
        self.unpaired.clone().map_or(Ok(()), |it| Err(it.1))
    }

    /// The offset of the first `if` that lies more than `most` levels deep. Each `else if` is one level.
    pub fn branch_deeper_than(&self, most: usize) -> Option<usize> {
        // The level at which the current block starts, and the level within it.
        let (mut around, mut start, mut level) = (Vec::new(), 0, 0);
        for at in 0..self.list.len() {
            match self.byte(at) {
                b'{' => {
                    around.push((start, level));
                    (start, level) = (level + 1, level + 1);
                }
                b'}' => (start, level) = around.pop().unwrap_or_default(),
                b'i' if self.text(at) == "if" => {
                    level = if at > 0 && self.text(at - 1) == "else" {
                        level + 1
                    } else {
                        start
                    };
                    if level > most {
                        return Some(self.list[at].start);
                    }
                }
                _ => {}
            }
        }
        None
    }

    pub fn slice(&self, range: Range<usize>) -> &[Token<'a>] {
        self.list.get(range).unwrap_or_default()
    }

    pub fn segment(&self, at: usize) -> Segment {
        Segment {
            text: self.text(at).into(),
            start: self.list[at].start,
        }
    }

    /// This is empty past the last token.
    #[inline(always)]
    pub fn text(&self, at: usize) -> &'a str {
        let list = self.list.as_slice();
        if at < list.len() { list[at].text } else { "" }
    }

    /// The token's first byte, or 0 past the last token.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        let list = self.list.as_slice();
        if at < list.len() {
            list[at].text.as_bytes()[0]
        } else {
            0
        }
    }

    #[inline(always)]
    pub fn is_name(&self, at: usize) -> bool {
        matches!(self.byte(at), b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80..)
    }

    /// Whether `::` starts here.
    #[inline(always)]
    pub fn is_separator(&self, at: usize) -> bool {
        self.byte(at) == b':'
            && self.byte(at + 1) == b':'
            && self.list[at].start + 1 == self.list[at + 1].start
    }

    /// The position after the token, or after the group that it opens.
    #[inline(always)]
    pub fn after(&self, at: usize) -> usize {
        let ends = self.ends.as_slice();
        if at < ends.len() {
            ends[at] + 1
        } else {
            at + 1
        }
    }

    /// The position after the attribute whose `@` is here.
    pub fn after_attribute(&self, at: usize) -> usize {
        let name = at + 1 + usize::from(self.byte(at + 1) == b'!');
        // What follows `@else` is a statement, which may start with a parenthesis.
        match self.byte(name + 1) == b'(' && self.text(name) != "else" {
            true => self.after(name + 1),
            false => name + 1,
        }
    }

    pub fn after_attributes(&self, mut at: usize) -> usize {
        while self.byte(at) == b'@' {
            at = self.after_attribute(at);
        }
        at
    }

    pub fn attributes(&self, run: Range<usize>) -> impl Iterator<Item = usize> {
        let starts = std::iter::successors(Some(run.start), |&at| Some(self.after_attribute(at)));
        starts.take_while(move |&at| at < run.end)
    }

    /// The first position from `at`, outside groups, whose token starts with one of `stops` or
    /// closes the group around it.
    pub fn find(&self, mut at: usize, stops: &[u8]) -> usize {
        while !matches!(self.byte(at), 0 | b')' | b']' | b'}') && !stops.contains(&self.byte(at)) {
            at = self.after(at);
        }
        at
    }

    pub fn bytes(&self, start: usize, end: usize) -> Range<usize> {
        self.list[start].start..self.list[end.min(self.list.len()) - 1].range().end
    }

    fn label(&self, at: usize, text: &str) -> Label {
        let token = self.list.get(at).or(self.list.last());
        let label = Label::new(self.file.locate(token.map_or(0, |it| it.start)), text);
        Label {
            name: token.map(|it| it.text.into()),
            ..label
        }
    }

    pub fn fault(&self, at: usize, message: impl Into<String>) -> Diagnostic {
        fault(message).label(self.label(at, ""))
    }

    pub fn expected(&self, at: usize, what: &str) -> Diagnostic {
        match self.text(at) {
            "" => self.fault(at, format!("expected {what}, found the end of the file")),
            found => self.fault(at, format!("expected {what}, found `{found}`")),
        }
    }

    pub fn too_deep(&self, at: usize, what: &str) -> Diagnostic {
        Diagnostic::new(
            ErrorKind::Limit,
            format!("{what} more than {MAX_DEPTH} deep"),
        )
        .label(self.label(at, ""))
    }
}
