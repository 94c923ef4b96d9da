//! Prints errors and warnings in the formats of rustc's `--error-format`.

use std::path::Path;

use serde_json::{Value, json};

use super::streams::{print, say};
use crate::base::{Diagnostic, Excerpt, Label, Location, Result};
use crate::host::{files, paths};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum MessageFormat {
    #[default]
    Human,
    Short,
    Json,
}

impl MessageFormat {
    pub fn parse(name: &str) -> Result<Self> {
        match name {
            "human" => Ok(Self::Human),
            "short" => Ok(Self::Short),
            "json" => Ok(Self::Json),
            _ => Err(Diagnostic::config(format!(
                "`--message-format` takes human, short or json, not `{name}`"
            ))
            .into()),
        }
    }
}

#[derive(Default)]
pub(super) struct Messages {
    pub format: MessageFormat,
    /// Messages name files from the project's folder. Tools need them from the current one.
    folder: String,
}

impl Messages {
    pub fn set_manifest(&mut self, manifest: &Path) {
        let folder = if files::is_folder(manifest) {
            Some(manifest)
        } else {
            manifest.parent()
        };
        self.folder = paths::slashes(folder.unwrap_or(manifest).to_string_lossy().into());
    }

    /// `level` is `error` or `warning`.
    pub fn print(&self, level: &str, diagnostics: &[Diagnostic]) {
        for (at, diagnostic) in diagnostics.iter().enumerate() {
            match self.format {
                MessageFormat::Human if at > 0 && level == "error" => {
                    say(format_args!("\n{level}: {diagnostic}"))
                }
                MessageFormat::Human => say(format_args!("{level}: {diagnostic}")),
                MessageFormat::Short => say(self.short(level, diagnostic)),
                // Nobody reads a pipe that is closed.
                MessageFormat::Json => drop(print(format!("{}\n", self.json(level, diagnostic)))),
            }
        }
    }

    fn path(&self, location: &Location) -> String {
        match self.folder.is_empty() || Path::new(&location.file).is_absolute() {
            true => location.file.clone(),
            false => paths::shown(&format!("{}/{}", self.folder, location.file)),
        }
    }

    fn short(&self, level: &str, diagnostic: &Diagnostic) -> String {
        let place = diagnostic
            .places_with_excerpts()
            .into_iter()
            .next()
            .map(|(label, excerpt)| {
                let at = excerpt.map_or(&label.location, |it| &it.location);
                format!(
                    "{}:{}:{}: ",
                    self.path(at),
                    at.line.max(1),
                    at.column.max(1)
                )
            });
        format!(
            "{}{level}: {}",
            place.unwrap_or_default(),
            diagnostic.message
        )
        .replace(char::is_control, " ")
    }

    fn json(&self, level: &str, diagnostic: &Diagnostic) -> Value {
        let places = diagnostic.places_with_excerpts().into_iter().enumerate();
        let spans = places.map(|(at, (label, excerpt))| self.span(&label, excerpt, at == 0));
        let children = diagnostic.remarks().into_iter().map(|(level, message)| {
            json!({ "message": message, "code": null, "level": level, "spans": [], "children": [], "rendered": null })
        });
        json!({
            "$message_type": "diagnostic",
            "message": diagnostic.message,
            "code": null,
            "level": level,
            "spans": Vec::from_iter(spans),
            "children": Vec::from_iter(children),
            "rendered": format!("{level}: {diagnostic}\n"),
        })
    }

    fn span(&self, label: &Label, excerpt: Option<&Excerpt>, is_primary: bool) -> Value {
        let at = excerpt.map_or(&label.location, |it| &it.location);
        let (line, column) = (at.line.max(1), at.column.max(1) as usize);
        let (bytes, columns) = excerpt.map_or((0..0, column..column), |it| {
            (it.bytes.clone(), it.columns.clone())
        });
        let text = excerpt.map(|it| {
            let [start, end] =
                [it.marked.start, it.marked.end].map(|at| it.text[..at].chars().count() + 1);
            json!({ "text": it.text, "highlight_start": start, "highlight_end": end })
        });
        json!({
            "file_name": self.path(at),
            "byte_start": bytes.start,
            "byte_end": bytes.end,
            "line_start": line,
            "line_end": line,
            "column_start": columns.start,
            "column_end": columns.end,
            "is_primary": is_primary,
            "text": text.as_slice(),
            "label": Some(&label.text).filter(|it| !it.is_empty()),
            "suggested_replacement": null,
            "suggestion_applicability": null,
            "expansion": null,
        })
    }
}
