//! The text that is compiled, with the way back from each of its parts to the user's files.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use naga::FastHashMap;

use super::wesl::unmarked;
use crate::base::{Diagnostic, Location, TextFile};
use crate::compile::Define;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Visibility {
    Private,
    Package,
    Public,
}

/// A position in [`Composed::units`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct UnitId(pub usize);

impl UnitId {
    /// The file that is compiled.
    pub const ROOT: Self = Self(0);
}

/// A file that has a part in the text.
pub(super) struct Unit {
    pub file: Arc<TextFile>,
    pub defines: Vec<(String, Define)>,
    /// Whether it is in another language, so that `file` holds only its stubs.
    pub is_foreign: bool,
    /// The imports that lead to it, the nearest first.
    pub chain: Vec<Location>,
}

/// Where a declaration of the text comes from.
#[derive(Clone)]
pub(super) struct Origin {
    pub unit: UnitId,
    /// In its own file.
    pub name: String,
    /// As the compiled file offers it: `public import` can rename.
    pub exposed: String,
    /// As an item of the compiled file.
    pub visibility: Visibility,
}

struct Piece {
    start: usize,
    unit: UnitId,
    origin: usize,
    is_copy: bool,
}

pub(super) struct Composed {
    text: String,
    /// In order; none if the text is the compiled file itself.
    pieces: Vec<Piece>,
    pub units: Vec<Unit>,
    /// By the name in the text.
    pub origins: FastHashMap<String, Origin>,
    is_plain: bool,
}

impl Composed {
    pub fn new(units: Vec<Unit>) -> Self {
        Self {
            text: String::new(),
            pieces: Vec::new(),
            units,
            origins: FastHashMap::default(),
            is_plain: false,
        }
    }

    /// A file that is WGSL as it stands.
    pub fn plain(file: Arc<TextFile>, defines: &[(String, Define)]) -> Self {
        let unit = Unit {
            file,
            defines: defines.into(),
            is_foreign: false,
            chain: Vec::new(),
        };
        Self {
            is_plain: true,
            ..Self::new(vec![unit])
        }
    }

    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub fn text(&self) -> &str {
        if self.is_plain {
            &self.units[0].file.text
        } else {
            &self.text
        }
    }

    pub fn copy(&mut self, unit: UnitId, bytes: Range<usize>) {
        self.pieces.push(Piece {
            start: self.text.len(),
            unit,
            origin: bytes.start,
            is_copy: true,
        });
        self.text += &self.units[unit.0].file.text[bytes];
    }

    /// Adds `text` on behalf of what stands at `origin`.
    pub fn write(&mut self, unit: UnitId, origin: usize, text: &str) {
        self.pieces.push(Piece {
            start: self.text.len(),
            unit,
            origin,
            is_copy: false,
        });
        self.text += text;
    }

    /// The file, and the offset in it, that `offset` comes from.
    pub fn source_of(&self, offset: usize) -> (UnitId, usize) {
        let after = self.pieces.partition_point(|it| it.start <= offset);
        match self.pieces.get(after.saturating_sub(1)) {
            Some(piece) if piece.is_copy => (piece.unit, piece.origin + offset - piece.start),
            Some(piece) => (piece.unit, piece.origin),
            None => (UnitId::ROOT, offset),
        }
    }

    /// A stub has no line, so that no edit of its module's lines reaches the importer.
    pub fn locate(&self, offset: usize) -> Location {
        let (unit, offset) = self.source_of(offset);
        match &self.units[unit.0] {
            Unit {
                file,
                is_foreign: true,
                ..
            } => Location::file(&*file.name),
            Unit { file, .. } => file.locate(offset),
        }
    }

    /// The user's text from the place that `offset` comes from.
    pub fn rest_of_source(&self, offset: usize) -> &str {
        let (unit, offset) = self.source_of(offset);
        self.units[unit.0]
            .file
            .text
            .get(offset..)
            .unwrap_or_default()
    }

    /// Of what the text calls `name`.
    pub fn origin(&self, name: &str) -> Cow<'_, Origin> {
        self.origins
            .get(name)
            .map(Cow::Borrowed)
            .unwrap_or_else(|| {
                let visibility = unmarked(&self.units[0].file.name, name);
                Cow::Owned(Origin {
                    unit: UnitId::ROOT,
                    name: name.into(),
                    exposed: name.into(),
                    visibility,
                })
            })
    }

    /// Says which imports lead to the file of `fault`.
    pub fn add_chain(&self, fault: &mut Diagnostic) {
        let is_in = |unit: &&Unit| {
            fault
                .location
                .as_ref()
                .is_some_and(|at| at.file == unit.file.name)
        };
        for import in self
            .units
            .iter()
            .find(is_in)
            .into_iter()
            .flat_map(|it| &it.chain)
        {
            fault.imported_by(import.clone());
        }
    }
}
