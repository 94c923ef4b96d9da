//! The text that naga compiles, with a map from each of its parts back to the user's files.

use std::ops::Range;
use std::sync::Arc;

use naga::FastHashMap;

use super::edits::Edited;
use super::scan::Visibility;
use crate::base::{Diagnostic, Location, Set, SourceMap, TextFile};
use crate::compile::request::Define;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct UnitId(pub usize);

impl UnitId {
    pub const ROOT: Self = Self(0);
}

/// A file that contributes to the text.
pub(super) struct Unit {
    pub file: Arc<TextFile>,
    pub defines: Vec<(String, Define)>,
    /// The names that its conditions test.
    pub features: Set<String>,
    /// Whether it is in another language, so that `file` holds only its stubs.
    pub is_foreign: bool,
    /// The imports that lead to it, the nearest first.
    pub chain: Vec<Location>,
}

/// Where a declaration of the text comes from.
#[derive(Clone)]
pub(super) struct Origin {
    pub unit: UnitId,
    /// Its name in its own file.
    pub name: String,
    /// Its name as the compiled file exports it, which `public import` can change.
    pub exposed: String,
    /// Its visibility as an item of the compiled file.
    pub visibility: Visibility,
    /// Whether its own module keeps it from importers, by `private` or by a leading `_`.
    pub is_private: bool,
    pub is_marked_private: bool,
    /// The expression that a define gives it, with the names of the composed text.
    pub defined_as: Option<String>,
}

impl Origin {
    pub fn is_public(&self) -> bool {
        self.visibility == Visibility::Public
    }
}

#[derive(Default)]
pub(super) struct Composed {
    pub edited: Edited<UnitId>,
    /// Leads from the text back to what it was before an [update](Self::update).
    pub before_update: SourceMap<()>,
    pub units: Vec<Unit>,
    /// These are keyed by the name in the composed text.
    pub origins: FastHashMap<String, Origin>,
    /// Whether the text is the compiled file as it stands.
    pub is_plain: bool,
}

impl Composed {
    pub fn plain(file: Arc<TextFile>, defines: &[(String, Define)]) -> Self {
        let unit = Unit {
            file,
            defines: defines.into(),
            features: Set::new(),
            is_foreign: false,
            chain: Vec::new(),
        };
        let mut plain = Self {
            units: vec![unit],
            is_plain: true,
            ..Self::default()
        };
        plain.copy(UnitId::ROOT, 0..plain.units[0].file.text.len());
        plain
    }

    pub fn copy(&mut self, unit: UnitId, bytes: Range<usize>) {
        let text = &self.units[unit.0].file.text[bytes.clone()];
        self.edited.push((unit, bytes.start), text, true);
    }

    /// Adds generated `text`, whose errors are reported at `origin`.
    pub fn write(&mut self, unit: UnitId, origin: usize, text: &str) {
        self.edited.push((unit, origin), text, false);
    }

    /// Replaces the text with an edited copy of it.
    pub fn update(&mut self, updated: Edited) {
        (self.edited.text, self.before_update) = (updated.text, updated.map);
    }

    /// A stub gets no line number, so that moving lines in its module does not change the importer.
    pub fn locate(&self, offset: usize) -> Location {
        let (unit, offset) = self
            .edited
            .source_of(self.before_update.source_of(offset).1);
        let unit = &self.units[unit.0];
        match unit.is_foreign {
            true => Location::file(&*unit.file.name),
            false => unit.file.locate(offset),
        }
    }

    /// The user's text from the place that `offset` comes from.
    pub fn rest_of_source(&self, offset: usize) -> &str {
        let (unit, offset) = self
            .edited
            .source_of(self.before_update.source_of(offset).1);
        let text = &self.units[unit.0].file.text;
        text.get(offset..).unwrap_or_default()
    }

    /// Adds to `fault` the imports that lead to its file.
    pub fn add_chain(&self, fault: &mut Diagnostic) {
        let file = fault.location.as_ref().map(|at| &at.file);
        let chain = self.units.iter().find_map(|unit| {
            let part = unit
                .file
                .parts
                .iter()
                .find(|it| Some(&it.file.name) == file);
            let includes = part.into_iter().flat_map(|it| &it.chain);
            (part.is_some() || Some(&unit.file.name) == file).then(|| includes.chain(&unit.chain))
        });
        for import in chain.into_iter().flatten() {
            fault.imported_by(import.clone());
        }
    }
}

/// The last of several defines of one name holds.
pub(super) fn value_of<'a>(defines: &'a [(String, Define)], name: &str) -> Option<&'a Define> {
    Some(&defines.iter().rfind(|it| it.0 == name)?.1)
}
