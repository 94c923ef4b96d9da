//! The work on a file that no define can change. A build does it once for all that include the file.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::lines::{Line, Position, Token, directive, logical_lines, tokenize};
use crate::base::{TextFile, decode, lock};
use crate::compile::headers::SourceFile;
use crate::compile::text::with_line_feeds;

pub struct ScannedFile {
    pub source: Arc<TextFile>,
    pub lines: Vec<Line>,
    /// The line of a comment that never ends. Such a file has no `lines`.
    pub endless_comment: Option<u32>,
    /// Each line is split into tokens when it is first met in a branch that is taken.
    tokens: Vec<OnceLock<Vec<Token>>>,
    /// For a line that starts a branch, the index of the `#elif`, `#else` or `#endif` that ends it.
    branch_ends: Vec<Option<usize>>,
    /// All lines, with as many blank ones between them as keep their numbers.
    laid_out: String,
    starts: Vec<usize>,
}

impl ScannedFile {
    fn read(file: &SourceFile) -> Self {
        let source = TextFile::new(&*file.name, with_line_feeds(&decode(&file.bytes)));
        let lines = logical_lines(&source.text);
        Self {
            endless_comment: lines.as_ref().err().copied(),
            ..Self::new(source.into(), lines.unwrap_or_default())
        }
    }

    pub fn new(source: Arc<TextFile>, lines: Vec<Line>) -> Self {
        let (mut branch_ends, mut open) = (vec![None; lines.len()], Vec::new());
        let (mut laid_out, mut starts, mut number) = (String::new(), Vec::new(), 1);
        for (at, line) in lines.iter().enumerate() {
            let (name, _) = directive(&line.text).unwrap_or_default();
            if matches!(name, "elif" | "else" | "endif")
                && let Some(start) = open.pop()
            {
                branch_ends[start] = Some(at);
            }
            if matches!(name, "if" | "ifdef" | "ifndef" | "elif" | "else") {
                open.push(at);
            }
            laid_out += &"\n".repeat((line.number - number) as usize);
            starts.push(laid_out.len());
            laid_out += &line.text;
            number = line.number;
        }
        Self {
            source,
            tokens: vec![OnceLock::new(); lines.len()],
            lines,
            endless_comment: None,
            branch_ends,
            laid_out,
            starts,
        }
    }

    /// Appends the tokens of the line `at` to `out`, as written at `place`.
    pub fn push_tokens(&self, at: usize, place: Position, out: &mut Vec<Token>) {
        for token in self.tokens[at].get_or_init(|| tokenize(&self.lines[at].text, place)) {
            out.push(token.at(place));
        }
    }

    /// The text of the branch that the line `at` starts, and the index of the line that ends it.
    pub fn branch(&self, at: usize) -> Option<(&str, usize)> {
        let end = self.branch_ends[at]?;
        let start = self.starts[at] + self.lines[at].text.len() + 1;
        Some((&self.laid_out[start..self.starts[end]], end))
    }
}

/// The files that one build has scanned, by name and contents. Threads share it.
#[derive(Default)]
pub struct ScannedFiles(Mutex<HashMap<(String, blake3::Hash), Arc<ScannedFile>>>);

impl ScannedFiles {
    pub fn get(&self, file: &SourceFile) -> Arc<ScannedFile> {
        let key = (file.name.clone(), blake3::hash(&file.bytes));
        if let Some(known) = lock(&self.0).get(&key) {
            return known.clone();
        }
        let scanned = Arc::new(ScannedFile::read(file));
        lock(&self.0).entry(key).or_insert(scanned).clone()
    }
}
