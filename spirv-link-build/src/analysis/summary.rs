//! What a module offers and needs, for choosing which modules to link.

use spirv::Decoration;

use crate::base::{Result, Stage};
use crate::module::{INITIALISER_PREFIX, Linkage, Module, Role};

/// Overloads share a name here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    pub has_entry_points: bool,
    /// Whether one of them can stand between a vertex and a fragment stage.
    pub has_middle_stage: bool,
    pub imports: Vec<String>,
    pub exports: Vec<String>,
}

pub(crate) fn symbols_of(name: &str, words: &[u32]) -> Result<Summary> {
    let module = Module::read_words(name, words)?;
    let has_role = |id, role| module.notes.get(&id).is_some_and(|note| note.role == role);
    let mut summary = Summary {
        has_entry_points: module
            .entry_points
            .iter()
            .any(|entry| !has_role(entry.function, Role::SpareEntry)),
        has_middle_stage: module
            .entry_points
            .iter()
            .any(|entry| matches!(entry.stage, Stage::TessellationEvaluation | Stage::Geometry)),
        ..Summary::default()
    };
    for id in module.linkable() {
        let Some((name, linkage)) = module.linkage(id) else {
            continue;
        };
        if name.starts_with(INITIALISER_PREFIX)
            || module.decoration(id, Decoration::BuiltIn).is_some()
        {
            continue;
        }
        let list = if linkage == Linkage::Import {
            &mut summary.imports
        } else {
            &mut summary.exports
        };
        list.push(crate::link::plain_name(&name).to_owned());
    }
    Ok(summary)
}
