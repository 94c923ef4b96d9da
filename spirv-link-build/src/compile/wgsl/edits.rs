//! Edits a source text without changing its line numbers, and maps offsets back to the original.

use std::ops::Range;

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
    pieces: Vec<Piece<File>>,
}

struct Piece<File> {
    start: usize,
    file: File,
    /// The offset in `file` that the piece was copied from, or was written for.
    origin: usize,
    is_copy: bool,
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
        replacements.sort_by_key(|(range, _)| range.start);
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
    pub fn push(&mut self, (file, origin): (File, usize), text: &str, is_copy: bool) {
        self.pieces.push(Piece {
            start: self.text.len(),
            file,
            origin,
            is_copy,
        });
        self.text += text;
    }

    /// The file, and the offset in it, that `offset` comes from.
    pub fn source_of(&self, offset: usize) -> (File, usize) {
        let after = self.pieces.partition_point(|it| it.start <= offset);
        match self.pieces.get(after.saturating_sub(1)) {
            Some(piece) if piece.is_copy => (piece.file, piece.origin + offset - piece.start),
            Some(piece) => (piece.file, piece.origin),
            None => (File::default(), offset),
        }
    }
}
