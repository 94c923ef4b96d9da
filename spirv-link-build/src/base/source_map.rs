//! Leads each byte of a text that is joined from pieces back to the place that it comes from.

/// `File` says which file a piece comes from.
#[derive(Debug, Default)]
pub(crate) struct SourceMap<File>(Vec<Piece<File>>);

#[derive(Debug)]
struct Piece<File> {
    start: usize,
    file: File,
    /// The offset in `file` that the piece was copied from, or was written for.
    origin: usize,
    is_copy: bool,
}

impl<File: Copy + Default> SourceMap<File> {
    /// Adds the piece that starts at the offset `start` of the joined text, after all earlier ones.
    #[cfg(feature = "wgsl")]
    pub fn push(&mut self, start: usize, (file, origin): (File, usize), is_copy: bool) {
        self.0.push(Piece {
            start,
            file,
            origin,
            is_copy,
        });
    }

    /// The file, and the offset in it, that `offset` comes from.
    pub fn source_of(&self, offset: usize) -> (File, usize) {
        let after = self.0.partition_point(|it| it.start <= offset);
        match self.0.get(after.saturating_sub(1)) {
            Some(piece) if piece.is_copy => (piece.file, piece.origin + offset - piece.start),
            Some(piece) => (piece.file, piece.origin),
            None => (File::default(), offset),
        }
    }
}
