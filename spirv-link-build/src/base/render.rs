//! Lays a diagnostic out as rustc lays out its own.

use std::fmt;
use std::ops::Range;

use codespan_reporting::diagnostic::{self as codespan, LabelStyle};
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::{Chars, Config, emit_into_string};

use super::{Diagnostic, Label, Location};

/// One line of a file, fit to print, with a part of it marked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    pub location: Location,
    /// A long line is shortened.
    pub text: String,
    pub marked: Range<usize>,
    /// The marked part in the file's text, and in its line's columns.
    pub bytes: Range<usize>,
    pub columns: Range<usize>,
}

impl Excerpt {
    /// The line begins at the byte `start` of its file.
    pub(super) fn new(
        location: Location,
        (start, line): (usize, &str),
        marked: Range<usize>,
    ) -> Self {
        /// How many characters are kept of the mark, and on each side of it.
        const KEPT: usize = 80;
        let head = |part: &str| match part.char_indices().nth(KEPT) {
            Some((cut, _)) => printable(&part[..cut]) + "...",
            None => printable(part),
        };
        let before = &line[..marked.start];
        let before = match before.char_indices().nth_back(KEPT) {
            Some((cut, _)) => format!("...{}", printable(&before[cut..])),
            None => printable(before),
        };
        let middle = head(&line[marked.clone()]);
        let is_cut = line[marked.clone()].chars().nth(KEPT).is_some();
        let after = if is_cut { "" } else { &line[marked.end..] };
        let column = |at: usize| line[..at].chars().count() + 1;
        Self {
            location,
            bytes: start + marked.start..start + marked.end,
            columns: column(marked.start)..column(marked.end),
            marked: before.len()..before.len() + middle.len(),
            text: before + &middle + &head(after),
        }
    }

    /// The line and its label, after a gutter that is `width` digits wide.
    fn draw(&self, style: LabelStyle, label: &str, width: usize) -> Result<String, Error> {
        let label = codespan::Label::new(style, (), self.marked.clone()).with_message(label);
        let config = Config {
            chars: Chars::ascii(),
            ..Config::default()
        };
        let drawn = codespan::Diagnostic::error().with_label(label);
        let drawn = emit_into_string(&config, self, &drawn)?;
        let indent = " ".repeat(width - self.digits());
        // codespan's heading and place are left out: it cannot omit the column, or the prefix.
        let lines = drawn.trim_end().lines().skip(2);
        let lines = lines.map(|line| format!("\n{indent}{}", line.trim_end()));
        Ok(lines.collect())
    }

    fn digits(&self) -> usize {
        self.location.line.to_string().len()
    }
}

impl<'a> Files<'a> for Excerpt {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, Error> {
        Ok(&self.location.file)
    }

    fn source(&'a self, (): ()) -> Result<&'a str, Error> {
        Ok(&self.text)
    }

    fn line_index(&self, (): (), _: usize) -> Result<usize, Error> {
        Ok(self.location.line as usize - 1)
    }

    fn line_range(&self, (): (), _: usize) -> Result<Range<usize>, Error> {
        Ok(0..self.text.len())
    }
}

/// Replaces control characters, and those that would reverse the direction of the line.
fn printable(text: &str) -> String {
    let is_unsafe = |character| match character {
        '\n' | '\t' => false,
        '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => true,
        _ => char::is_control(character),
    };
    text.replace(is_unsafe, "\u{FFFD}")
}

impl Diagnostic {
    /// Asks `find` for the excerpt of each place, unless the diagnostic has its excerpts.
    pub(crate) fn add_excerpts(&mut self, find: impl FnMut(&Label) -> Option<Excerpt>) {
        if self.labels.excerpts.is_empty() {
            self.labels.excerpts = self.places().iter().map(find).collect();
        }
    }

    pub(crate) fn places_with_excerpts(&self) -> Vec<(Label, Option<&Excerpt>)> {
        let excerpt = |at: usize| self.labels.excerpts.get(at)?.as_ref();
        Vec::from_iter(
            self.places()
                .into_iter()
                .enumerate()
                .map(|(at, label)| (label, excerpt(at))),
        )
    }

    /// The notes and the help, each with the word that introduces it.
    pub(crate) fn remarks(&self) -> Vec<(&'static str, String)> {
        let chain = self
            .labels
            .chain
            .iter()
            .map(|it| format!("imported by {it}"));
        let notes = self
            .notes
            .iter()
            .cloned()
            .chain(chain)
            .map(|it| ("note", it));
        notes
            .chain(self.help.iter().map(|it| ("help", it.clone())))
            .collect()
    }

    /// The labels, with the place of the fault first even if that has none.
    fn places(&self) -> Vec<Label> {
        let mut labels = self.labels.list.clone();
        if let Some(location) = &self.location {
            match labels.iter().position(|label| label.location == *location) {
                Some(primary) => labels[..=primary].rotate_right(1),
                None => labels.insert(0, Label::new(location.clone(), "")),
            }
        }
        labels
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let excerpts = self.labels.excerpts.iter().flatten();
        let width = excerpts.map(Excerpt::digits).max().unwrap_or(1);
        let (mut text, gutter) = (self.message.clone(), " ".repeat(width));
        for (index, (label, excerpt)) in self.places_with_excerpts().into_iter().enumerate() {
            let (arrow, style) = match index {
                0 => ("-->", LabelStyle::Primary),
                _ => (":::", LabelStyle::Secondary),
            };
            let drawn = excerpt.and_then(|it| Some((it, it.draw(style, &label.text, width).ok()?)));
            let place = match drawn {
                Some((excerpt, lines)) => format!("{}{lines}", excerpt.location),
                None if label.text.is_empty() => label.location.to_string(),
                None => format!("{}: {}", label.location, label.text),
            };
            text += &format!("\n{gutter}{arrow} {place}");
        }
        for (kind, remark) in self.remarks() {
            let remark = remark.replace('\n', &format!("\n{gutter}         "));
            text += &format!("\n{gutter} = {kind}: {remark}");
        }
        f.write_str(&printable(&text))
    }
}
