//! Errors and warnings.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Excerpt;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What a [`Diagnostic`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written, or a program could not be run.
    Io,
    /// The manifest or an option is wrong.
    Config,
    /// A source file does not compile.
    Compile,
    /// A module is not well-formed SPIR-V.
    InvalidModule,
    /// Nothing exports what a module imports.
    Unresolved,
    /// The modules cannot form one program.
    Link,
    /// Resources or specialization constants collide, or cannot be placed.
    Binding,
    /// The target cannot express the program.
    Unsupported,
    /// A limit of size or nesting is exceeded.
    Limit,
}

/// A place in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// The path as the user would write it.
    pub file: String,
    /// Counted from 1; 0 if unknown.
    pub line: u32,
    /// Counted from 1, in characters; 0 if unknown.
    pub column: u32,
}

impl Location {
    pub(crate) fn new(file: impl Into<String>, line: u32, column: u32) -> Self {
        let file = file.into();
        Self { file, line, column }
    }

    pub(crate) fn file(file: impl Into<String>) -> Self {
        Self::new(file, 0, 0)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.column) {
            (0, _) => write!(f, "{}", self.file),
            (line, 0) => write!(f, "{}:{line}", self.file),
            (line, column) => write!(f, "{}:{line}:{column}", self.file),
        }
    }
}

/// One error or warning. Its `Display` form has no `error: ` or `warning: ` prefix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What it is about.
    pub kind: ErrorKind,
    /// The cause, in one line.
    pub message: String,
    /// Where to look.
    pub location: Option<Location>,
    /// Further facts, such as the other party to a conflict.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Vec<String>,
    /// Boxed, since a diagnostic is the error of many a `Result`.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub(super) labels: Box<Labels>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Labels {
    pub list: Vec<Label>,
    /// The imports that lead to the file of the fault, the nearest first.
    pub chain: Vec<Location>,
    /// One for each place that is shown, once they have been sought.
    #[serde(skip)]
    pub excerpts: Vec<Option<Excerpt>>,
}

impl Labels {
    fn is_empty(&self) -> bool {
        self.list.is_empty() && self.chain.is_empty()
    }
}

/// Words to show under a place in an excerpt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub location: Location,
    /// What stands there, as the source spells it. It finds the line when only the file is known.
    pub name: Option<String>,
    pub text: String,
}

impl Label {
    pub fn new(location: Location, text: impl Into<String>) -> Self {
        let (name, text) = (None, text.into());
        Self {
            location,
            name,
            text,
        }
    }
}

impl Diagnostic {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            location: None,
            notes: Vec::new(),
            help: Vec::new(),
            labels: Box::default(),
        }
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    /// `action` is a verb, as in "cannot read".
    pub(crate) fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        let message = format!("cannot {action} {}: {cause}", path.display());
        Self::new(ErrorKind::Io, message)
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.location = Some(location);
        self
    }

    /// The first label is the place of the fault, unless that is given.
    pub(crate) fn label(mut self, label: Label) -> Self {
        self.location.get_or_insert_with(|| label.location.clone());
        self.labels.list.push(label);
        self
    }

    /// Moves the fault to `location`, without the labels that it had.
    #[cfg(feature = "wgsl")]
    pub(crate) fn only_at(mut self, location: Location) -> Self {
        self.labels.list.clear();
        self.at(location)
    }

    /// Adds the next import on the way from the fault to the file that was asked for.
    pub(crate) fn imported_by(&mut self, import: Location) {
        // A long chain keeps its start and its end.
        const LONGEST: usize = 12;
        self.labels.chain.truncate(LONGEST - 1);
        self.labels.chain.push(import);
    }

    pub(crate) fn is_imported(&self) -> bool {
        !self.labels.chain.is_empty()
    }

    /// The same for one fault, whichever import leads to it.
    pub(crate) fn identity(&self) -> String {
        let mut bare = self.clone();
        bare.labels.chain.clear();
        bare.to_string()
    }

    /// The name that stands at the place of the fault.
    pub(crate) fn subject(&self) -> Option<&str> {
        let mut labels = self.labels.list.iter();
        labels
            .find(|it| Some(&it.location) == self.location.as_ref())?
            .name
            .as_deref()
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Adds "did you mean" if one of `known` is close to `word`.
    pub(crate) fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(word, known) {
            Some(near) => self.help(format!("did you mean `{near}`?")),
            None => self,
        }
    }
}

/// Why an operation failed: one or more [`Diagnostic`]s.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// Every fault that was found; never empty.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Fails if there is anything to report.
    pub(crate) fn check(diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.is_empty() {
            Ok(())
        } else {
            Err(Self { diagnostics })
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        let diagnostics = vec![diagnostic];
        Self { diagnostics }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n\n" };
            write!(f, "{gap}error: {diagnostic}")?;
        }
        Ok(())
    }
}

// `unwrap` and `?` in a build script print this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// The one of `known` that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    nearest_of(word, &mut known.into_iter())
}

fn nearest_of<'a>(word: &str, known: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    // The distance is quadratic in length, and nobody types names longer than this.
    const LONGEST: usize = 200;
    if word.len() > LONGEST {
        return None;
    }
    // A suggestion has at least one letter in common with the word.
    let limit = word.len().div_ceil(3).min(word.len().saturating_sub(1));
    let word = word.to_lowercase();
    known
        .filter(|name| name.len().abs_diff(word.len()) <= limit)
        .map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= limit)
        .min()
        .map(|(_, name)| name)
}
