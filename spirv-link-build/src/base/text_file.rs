//! The text of a shader or a manifest, and places in it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::render::Excerpt;
use super::{Diagnostic, Location, SourceMap};

/// UTF-8, or the UTF-16 that a byte-order mark announces. What is neither becomes U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

#[derive(Debug, Default)]
pub(crate) struct TextFile {
    /// The path that messages show.
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// The bytes that excerpts have searched.
    searched: AtomicUsize,
    /// The files that the text is joined from, if it is no file itself. The first includes the others.
    pub parts: Vec<Part>,
    /// Leads to `parts`, by index.
    map: SourceMap<usize>,
}

/// A file that a joined text holds pieces of.
#[derive(Debug)]
pub(crate) struct Part {
    pub file: Arc<TextFile>,
    /// The includes that lead to it, the nearest first.
    #[cfg(feature = "wgsl")]
    pub chain: Vec<Location>,
}

impl TextFile {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            ..Self::default()
        }
    }

    /// A text whose places are those of the files that it is joined from. `parts` is not empty.
    #[cfg(feature = "wgsl")]
    pub fn joined(text: String, parts: Vec<Part>, map: SourceMap<usize>) -> Self {
        let whole = Self::new(&*parts[0].file.name, text);
        Self {
            parts,
            map,
            ..whole
        }
    }

    /// A line ends with LF, CR LF, the CR CR LF of a double conversion, or a lone CR.
    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let (bytes, mut starts) = (self.text.as_bytes(), vec![0]);
            let mut at = 0;
            while at < bytes.len() {
                if let b'\n' | b'\r' = bytes[at]
                    && !matches!(bytes[at..], [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..])
                {
                    starts.push(at + 1);
                }
                at += 1;
            }
            starts
        })
    }

    /// The offset of a line, counted from 1.
    #[cfg(feature = "wgsl")]
    pub fn start_of_line(&self, line: u32) -> usize {
        let start = self.line_starts().get((line as usize).saturating_sub(1));
        start.copied().unwrap_or(self.text.len())
    }

    /// The place of the byte at `offset`.
    pub fn locate(&self, offset: usize) -> Location {
        if !self.parts.is_empty() {
            let (part, offset) = self.map.source_of(offset);
            return self.parts[part].file.locate(offset);
        }
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        let before = self.text.get(starts[line - 1]..offset.min(self.text.len()));
        let column = before.map_or(0, |before| before.chars().count() + 1);
        Location::new(&*self.name, line as u32, column as u32)
    }

    /// The line at `location`, with `name` marked. `None` if the text there does not fit them.
    pub fn excerpt(&self, location: &Location, name: Option<&str>) -> Option<Excerpt> {
        // Thousands of faults in one minified line must not take quadratic time.
        const MOST_SEARCHED: usize = 16 << 20;
        let (starts, number) = (self.line_starts(), location.line as usize);
        let start = *starts.get(number.checked_sub(1)?)?;
        let end = starts.get(number).map_or(self.text.len(), |&end| end);
        let line = self.text[start..end].trim_end_matches(['\n', '\r']);
        if self.searched.fetch_add(line.len(), Ordering::Relaxed) > MOST_SEARCHED {
            return None;
        }
        let mut location = location.clone();
        let whole = line.len() - line.trim_start().len()..line.trim_end().len();
        let name = name.filter(|name| !name.is_empty());
        let marked = match (location.column.checked_sub(1), name) {
            (Some(skipped), _) => {
                let mut offsets = line.char_indices().map(|(at, _)| at).chain([line.len()]);
                let at = offsets.nth(skipped as usize)?;
                let token = name.unwrap_or_else(|| first_token(&line[at..]));
                line[at..].strip_prefix(token)?;
                at..at + token.len()
            }
            (None, Some(name)) => {
                let mut found = occurrences(line, name);
                match (found.next()?, found.next()) {
                    (only, None) => {
                        location.column = self.locate(start + only.start).column;
                        only
                    }
                    _ => whole,
                }
            }
            (None, None) if whole.is_empty() => return None,
            (None, None) => whole,
        };
        Some(Excerpt::new(location, (start, line), marked))
    }

    /// Gives its excerpts to a diagnostic that lies wholly in this file.
    pub fn quote(&self, diagnostic: &mut Diagnostic) {
        diagnostic.add_excerpts(|label| self.excerpt(&label.location, label.name.as_deref()));
    }
}

/// Whether `word` stands in `text`, other than within a longer word.
pub(crate) fn mentions(text: &str, word: &str) -> bool {
    occurrences(text, word).next().is_some()
}

pub(crate) fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Where `token` stands in `line`, other than within a longer word.
fn occurrences(line: &str, token: &str) -> impl Iterator<Item = Range<usize>> {
    line.match_indices(token).filter_map(|(at, _)| {
        let end = at + token.len();
        let is_joined = line[..at].ends_with(is_word) || line[end..].starts_with(is_word);
        (!is_joined || !token.contains(is_word)).then_some(at..end)
    })
}

/// The string, number, key, id or single character that starts `text`, in any of our languages.
fn first_token(text: &str) -> &str {
    let mut rest = text.chars();
    let rest = match rest.next() {
        Some(quote @ ('"' | '\'')) => rest.as_str().split_once(quote).map_or("", |it| it.1),
        Some('0'..='9') => text.trim_start_matches(|c| is_word(c) || c == '.'),
        Some(first) if is_word(first) || "%-".contains(first) => {
            rest.as_str().trim_start_matches(|c| is_word(c) || c == '-')
        }
        _ => rest.as_str(),
    };
    &text[..text.len() - rest.len()]
}
