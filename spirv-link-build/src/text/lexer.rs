//! Splits assembly text into words.

use crate::base::Version;

/// A run of bytes between blanks. Within quotes, blanks and `;` belong to it.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// This is never empty.
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Token<'a> {
    /// Only a string can hold other bytes than ASCII, so nothing that matters is lost.
    pub fn text(self) -> &'a str {
        str::from_utf8(self.bytes).unwrap_or("\u{FFFD}")
    }

    pub fn is_opcode(self) -> bool {
        matches!(self.bytes, [b'O', b'p', b'A'..=b'Z', ..])
    }

    /// The bytes that a quoted string stands for.
    pub fn string(self) -> Option<Vec<u8>> {
        let mut rest = self.bytes.strip_prefix(b"\"")?;
        let mut bytes = Vec::with_capacity(rest.len());
        loop {
            match rest {
                [b'"'] => return Some(bytes),
                [] | [b'"' | 0, ..] | [b'\\', 0, ..] => return None,
                [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                    bytes.push(*byte);
                    rest = after;
                }
            }
        }
    }
}

/// Fails with the offset of a string that has no end.
pub(super) fn tokenize(text: &[u8]) -> Result<Vec<Token<'_>>, usize> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let offset = at;
        let mut quoted = false;
        while at < text.len() {
            match text[at] {
                b'"' => quoted = !quoted,
                b'\\' if quoted => at += 1,
                b' ' | b'\t'..=b'\r' | b';' | b'=' if !quoted => break,
                _ => {}
            }
            at += 1;
        }
        if quoted {
            return Err(offset);
        }
        if at == offset {
            at += 1;
            while text[offset] == b';' && at < text.len() && !matches!(text[at], b'\n' | b'\r') {
                at += 1;
            }
            if text[offset] != b'=' {
                continue;
            }
        }
        tokens.push(Token {
            bytes: &text[offset..at],
            offset,
        });
    }
    Ok(tokens)
}

/// Reads `; Version: 1.N` from the comments before the first instruction.
pub(super) fn stated_version(comments: &[u8]) -> Option<Version> {
    let comments = String::from_utf8_lossy(comments);
    comments.split(['\n', '\r']).find_map(|line| {
        let comment = line.trim().strip_prefix(';')?.trim_start();
        let stated = comment.strip_prefix("Version:")?.trim_start();
        Version::ALL.into_iter().find(|it| stated == it.to_string())
    })
}
