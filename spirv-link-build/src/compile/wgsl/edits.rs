//! Changes to a source text that keep its line numbers, and lead back to the user's own text.

use std::ops::Range;

use crate::base::Sort;

#[derive(Clone, Default)]
pub(super) struct Edits {
    /// Each replaces a range of the original. None overlap.
    replacements: Vec<(Range<usize>, String)>,
    /// Each goes after the end, on behalf of an offset in the original.
    additions: Vec<(usize, String)>,
}

/// A text after its edits.
pub(super) struct Edited {
    pub(super) text: String,
    /// Where each piece starts in `text` and in the original, and whether it is a copy.
    pieces: Vec<(usize, usize, bool)>,
}

impl Edits {
    /// `text` is one line.
    pub(super) fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.replacements.push((range, text.into()));
    }

    pub(super) fn append(&mut self, cause: usize, text: impl Into<String>) {
        self.additions.push((cause, text.into()));
    }

    pub(super) fn apply(&self, source: &str) -> Edited {
        let mut replacements: Vec<_> = self.replacements.iter().collect();
        replacements.order_by_key(|(range, _)| range.start);
        let mut edited = Edited {
            text: String::with_capacity(source.len()),
            pieces: Vec::new(),
        };
        let mut copied = 0;
        for (range, text) in replacements {
            edited.push(copied, &source[copied..range.start], true);
            edited.push(range.start, text, false);
            edited.text.extend(source[range.clone()].matches('\n'));
            copied = range.end;
        }
        edited.push(copied, &source[copied..], true);
        for (cause, text) in &self.additions {
            edited.text.push('\n');
            edited.push(*cause, text, false);
        }
        edited
    }
}

impl Edited {
    fn push(&mut self, origin: usize, text: &str, is_copy: bool) {
        self.pieces.push((self.text.len(), origin, is_copy));
        self.text += text;
    }

    /// The offset in the original that `offset` comes from.
    pub(super) fn origin(&self, offset: usize) -> usize {
        let after = self.pieces.partition_point(|&(start, ..)| start <= offset);
        let (start, origin, is_copy) = self.pieces[after.saturating_sub(1)];
        if is_copy {
            origin + offset - start
        } else {
            origin
        }
    }
}
