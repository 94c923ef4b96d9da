//! The result of preprocessing, and the way back from its tokens to the user's files.

use std::sync::Arc;

use super::lines::{FileId, Position, Token};
use super::macros::Macros;
use crate::base::{Diagnostic, Label, Location, TextFile};

/// A file that was read or generated, or a file name that a `#line` gave.
pub struct NamedFile {
    pub name: String,
    pub read: Option<Arc<TextFile>>,
    /// The file itself, or the one that has the `#line`.
    pub within: FileId,
    /// Whether the build made its text, so that its line numbers mean nothing to the user.
    pub is_generated: bool,
}

/// A file with its headers.
#[derive(Default)]
pub struct Preprocessed {
    /// The text for the compiler. It has the headers inlined, and still has macros and conditionals.
    pub text: String,
    pub code_start: Option<usize>,
    /// The code of the branches that are taken, with macros expanded.
    pub tokens: Vec<Token>,
    /// The macros that are defined at the end of the file.
    pub macros: Macros,
    /// The main file comes first.
    pub files: Vec<NamedFile>,
    /// The error for a compiler that reads the files itself, if a condition means something else to it.
    pub misread: Option<Diagnostic>,
}

impl Preprocessed {
    pub fn file(&self, id: FileId) -> &NamedFile {
        &self.files[id.0 as usize]
    }

    /// Underlines `token` if the line has it. A token that a compiler quotes may come from a macro.
    pub fn label(&self, place: Position, token: &str) -> Label {
        let mut label = Label::new(self.location(place), "");
        let file = self.files.get(place.file.0 as usize);
        let file = file.and_then(|file| file.read.as_ref());
        let excerpt = file.and_then(|file| file.excerpt(&label.location, Some(token)));
        label.name = excerpt.map(|_| token.into());
        label
    }

    pub fn location(&self, place: Position) -> Location {
        match self.files.get(place.file.0 as usize).or(self.files.first()) {
            Some(file) if file.is_generated => Location::file(&file.name),
            file => Location::new(file.map_or("", |file| &file.name), place.line, 0),
        }
    }
}
