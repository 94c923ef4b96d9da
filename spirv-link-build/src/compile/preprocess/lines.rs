//! Splits C-like text into logical lines without comments, and those into tokens.

use std::sync::Arc;

/// A line after continuations are joined and comments have become spaces.
pub struct Line {
    /// Where it starts, counted from 1.
    pub number: u32,
    pub text: String,
}

/// Gives each line the text that `edit` returns for it, if that returns one.
pub fn edited(lines: &[Line], mut edit: impl FnMut(&str) -> Option<String>) -> Vec<Line> {
    Vec::from_iter(lines.iter().map(|line| Line {
        number: line.number,
        text: edit(&line.text).unwrap_or_else(|| line.text.clone()),
    }))
}

/// Blank lines are left out. Fails with the line number of a comment that never ends.
pub fn logical_lines(text: &str) -> Result<Vec<Line>, u32> {
    let bytes = text.as_bytes();
    let (mut lines, mut current) = (Vec::new(), String::new());
    let (mut number, mut first) = (1, 1);
    let mut finish = |current: &mut String, number: u32| {
        let text = std::mem::take(current);
        if !text.trim_ascii().is_empty() {
            lines.push(Line { number, text });
        }
    };
    let is_utf8 = std::cell::LazyCell::new(|| !text.contains(char::REPLACEMENT_CHARACTER));
    let continues_comment =
        |before: &str| before.ends_with('\\') && (!ends_in_half_character(before) || *is_utf8);
    // `text[copied..at]` belongs to the current line and is not yet in `current`.
    let (mut copied, mut at, mut quoted) = (0, 0, false);
    while at < bytes.len() {
        // Unoptimised, a slice for each byte would take most of the time.
        if !matches!(bytes[at], b'\n' | b'\\' | b'/') {
            quoted ^= bytes[at] == b'"';
            at += 1;
            continue;
        }
        let start = at;
        current.push_str(&text[copied..start]);
        match bytes[at..] {
            [b'\n', ..] => {
                finish(&mut current, first);
                (at, number, first, quoted) = (at + 1, number + 1, number + 1, false);
            }
            [b'\\', b'\n', ..] => (at, number) = (at + 2, number + 1),
            [b'/', b'/', ..] if !quoted => {
                while at < bytes.len() && (bytes[at] != b'\n' || continues_comment(&text[..at])) {
                    number += u32::from(bytes[at] == b'\n');
                    at += 1;
                }
            }
            [b'/', b'*', ..] if !quoted => {
                current.push(' ');
                at += 2 + text[at + 2..].find("*/").ok_or(number)? + 2;
                let breaks = text[start..at].matches('\n').count() as u32;
                number += breaks;
                // A directive goes on after a comment. Code keeps its own line numbers.
                if breaks > 0 && !current.trim_ascii_start().starts_with('#') {
                    finish(&mut current, first);
                    first = number;
                }
            }
            ref rest => {
                at += 1 + usize::from(quoted && matches!(rest, [b'\\', b'"' | b'\\', ..]));
                current.push_str(&text[start..at]);
            }
        }
        copied = at;
    }
    current.push_str(&text[copied..]);
    finish(&mut current, first);
    Ok(lines)
}

/// In Shift JIS, GBK and Big5, the second byte of a character can be that of a backslash.
fn ends_in_half_character(line: &str) -> bool {
    let rest = line.strip_suffix('\\').unwrap_or_default();
    rest.ends_with(|last: char| !last.is_ascii())
}

/// The first line whose comment a compiler would continue over the code on the next line, because it
/// takes half of a character for a backslash.
pub fn swallowing_comment(text: &str) -> Option<u32> {
    text.contains(char::REPLACEMENT_CHARACTER).then_some(())?;
    let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with("//");
    let mut pairs = text.lines().zip(text.lines().skip(1)).zip(1..);
    let found = pairs.find(|((line, next), _)| {
        line.contains("//") && ends_in_half_character(line) && is_code(next)
    });
    Some(found?.1)
}

/// The name and the rest of a line that starts with `#`.
pub fn directive(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim_ascii_start().strip_prefix('#')?;
    let rest = rest.trim_ascii_start();
    Some(rest.split_at(word_length(rest)))
}

pub fn word_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut length = 0;
    while length < bytes.len()
        && matches!(bytes[length], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_')
    {
        length += 1;
    }
    length
}

/// An index into the files of a preprocessed shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// Where a token was written; for one that comes from a macro, where the macro was used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub file: FileId,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Token {
    /// This is never empty. To change it, make a new token.
    pub text: Arc<str>,
    pub place: Position,
    first_byte: u8,
}

impl Token {
    pub fn new(text: &str, place: Position) -> Self {
        Self {
            first_byte: *text.as_bytes().first().unwrap_or(&0),
            text: text.into(),
            place,
        }
    }

    /// The same token at another place.
    #[inline(always)]
    pub fn at(&self, place: Position) -> Self {
        Self {
            text: self.text.clone(),
            first_byte: self.first_byte,
            place,
        }
    }

    // Unoptimised, these calls would take a tenth of the time for a large shader.
    #[inline(always)]
    pub fn is(&self, text: &str) -> bool {
        matches!(text.as_bytes(), [first, ..] if *first == self.first_byte) && *self.text == *text
    }

    #[inline(always)]
    pub fn first_byte(&self) -> u8 {
        self.first_byte
    }

    #[inline(always)]
    pub fn is_name(&self) -> bool {
        matches!(self.first_byte(), b'a'..=b'z' | b'A'..=b'Z' | b'_')
    }
}

pub fn tokenize(text: &str, place: Position) -> Vec<Token> {
    let bytes = text.as_bytes();
    let (mut tokens, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let length = match bytes[at..] {
            [0..=b' ', ..] => {
                at += 1;
                continue;
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => word_length(&text[at..]),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number_length(&bytes[at..]),
            [b'"', ..] => string_length(&bytes[at..]),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] => 2,
            [b'&' | b'|' | b'<' | b'>' | b'#' | b'^', second, ..] if second == bytes[at] => 2,
            _ => text[at..].chars().next().map_or(1, char::len_utf8),
        };
        tokens.push(Token::new(&text[at..at + length], place));
        at += length;
    }
    tokens
}

fn number_length(bytes: &[u8]) -> usize {
    let hexadecimal = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let mut length = 1;
    while length < bytes.len() {
        match (bytes[length - 1], bytes[length]) {
            (_, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.') => length += 1,
            (b'e' | b'E', b'+' | b'-') if !hexadecimal => length += 1,
            _ => break,
        }
    }
    length
}

fn string_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    while length < bytes.len() && bytes[length] != b'"' {
        length += if bytes[length] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(length + 1)
}

/// The tokens with a space between each two.
pub fn spell<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> String {
    let words: Vec<&str> = tokens.into_iter().map(|token| &*token.text).collect();
    words.join(" ")
}
