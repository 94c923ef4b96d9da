//! Finds where a file declares a name, for messages about what has no line in SPIR-V.

use super::{Language, glsl};
use crate::base::{Location, Map, TextFile};

/// What one file says, without the headers that it includes.
#[derive(Default)]
pub(crate) struct Declarations {
    /// Its global variables, blocks, constants and functions; `None` for a name that it repeats.
    pub(crate) names: Map<String, Option<Location>>,
    /// The operand of each `#include`.
    pub(crate) includes: Vec<String>,
    /// Whether a `#line` makes the compiler's line numbers differ from the file's.
    pub(crate) is_renumbered: bool,
}

impl Declarations {
    /// A file of no known language is read as a header, which has the preprocessor of C.
    pub(crate) fn of(file: &TextFile) -> Self {
        let mut found = Self::default();
        let names = match Language::of_path(file.name.as_ref(), &[]) {
            Some(Language::Binary) => Vec::new(),
            Some(Language::Assembly) => crate::text::declarations(file),
            #[cfg(feature = "wgsl")]
            Some(Language::Wgsl) => super::wgsl::declarations(file),
            _ => glsl::declarations(file, &mut found),
        };
        for (name, location) in names {
            let entry = found.names.entry(name).and_modify(|it| *it = None);
            entry.or_insert(Some(location));
        }
        found
    }
}
