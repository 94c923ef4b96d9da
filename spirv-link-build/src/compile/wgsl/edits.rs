//! Edits a source text without changing its line numbers, and maps offsets back to the original.

use std::ops::Range;

use crate::base::{Sort, SourceMap};

#[derive(Clone, Default)]
pub(super) struct Edits {
    /// Each replaces a range of the original. None overlap.
    replacements: Vec<(Range<usize>, String)>,
    /// Each is appended to the text, and its errors are reported at an offset in the original.
    additions: Vec<(usize, String)>,
}

/// A text that is put together from pieces of others. `File` says which one a piece comes from.
#[derive(Default)]
pub(super) struct Edited<File = ()> {
    pub text: String,
    pub map: SourceMap<File>,
}

impl Edits {
    /// `text` is one line.
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.replacements.push((range, text.into()));
    }

    pub fn append(&mut self, cause: usize, text: impl Into<String>) {
        self.additions.push((cause, text.into()));
    }

    pub fn apply(&self, source: &str) -> Edited {
        let mut replacements: Vec<_> = self.replacements.iter().collect();
        replacements.order_by_key(|(range, _)| range.start);
        let mut edited = Edited::default();
        let mut copied = 0;
        for (range, text) in replacements {
            edited.push(((), copied), &source[copied..range.start], true);
            edited.push(((), range.start), text, false);
            edited.text.extend(source[range.clone()].matches('\n'));
            copied = range.end;
        }
        edited.push(((), copied), &source[copied..], true);
        for (cause, text) in &self.additions {
            edited.text.push('\n');
            edited.push(((), *cause), text, false);
        }
        edited
    }
}

impl<File: Copy + Default> Edited<File> {
    pub fn push(&mut self, origin: (File, usize), text: &str, is_copy: bool) {
        self.map.push(self.text.len(), origin, is_copy);
        self.text += text;
    }

    /// The file, and the offset in it, that `offset` comes from.
    pub fn source_of(&self, offset: usize) -> (File, usize) {
        self.map.source_of(offset)
    }
}
