//! Slang numbers a stage's inputs and outputs by their order. HLSL goes by their semantics.

use spirv::{Decoration, StorageClass};

use super::slang::RESULT_PREFIX;
use super::stated::Stated;
use crate::base::{Map, Stage};
use crate::compile::compiled::note_of;
use crate::module::{Module, Semantic};

/// Puts `SV_TargetN` at location N, and tells the linker the semantics of what passes between stages.
/// `semantics` is keyed by entry points and variables' names, and is empty for DXC.
pub(super) fn follow_semantics(
    module: &mut Module,
    semantics: &Map<String, Map<String, Semantic>>,
    stated: &Stated,
) {
    for entry in module.entry_points.clone() {
        for id in entry.interface {
            let name = module.name(id).unwrap_or_default().into_owned();
            let last = name.rsplit('.').next().unwrap_or_default();
            let semantic = match semantics.get(&entry.name) {
                Some(known) => known.get(&name).cloned(),
                // DXC names a variable after its semantic.
                None => name.contains(".var.").then(|| Semantic::parse(last)),
            };
            let Some(mut semantic) =
                semantic.filter(|_| module.is_decorated(id, Decoration::Location))
            else {
                continue;
            };
            let own = last.trim_start_matches(RESULT_PREFIX);
            let with_location = stated.locations.get(&semantic);
            if with_location.is_some_and(|names| semantics.is_empty() || names.contains(own)) {
                continue;
            }
            match (entry.stage, module.storage_class(id)) {
                (Stage::Fragment, Some(StorageClass::Output))
                    if semantic.name == "SV_TARGET"
                        && !module.is_decorated(id, Decoration::Index) =>
                {
                    module.set_decoration(id, Decoration::Location, &[semantic.index]);
                }
                (Stage::Fragment, Some(StorageClass::Output))
                | (Stage::Vertex, Some(StorageClass::Input)) => {}
                (_, Some(StorageClass::Input | StorageClass::Output)) => {
                    // Patch constants may have the same semantics as a control point's members.
                    if module.is_decorated(id, Decoration::Patch) {
                        semantic.name.insert_str(0, "PATCH.");
                    }
                    let location = module.location(id);
                    let note = note_of(module, id);
                    (note.location, note.semantic) = (location, Some(semantic));
                }
                _ => {}
            }
        }
    }
}

/// DXC gives the variables of all stages the same names, by which the linker would join them.
pub(super) fn name_after_entry_point(module: &mut Module) {
    for entry in module.entry_points.clone() {
        for id in entry.interface {
            let is_attribute =
                entry.stage == Stage::Vertex && module.is_in(id, StorageClass::Input);
            if let Some(name) = module
                .name(id)
                .filter(|_| module.is_stage_io(id) && !is_attribute)
            {
                module.rename(id, &format!("{}.{name}", entry.name));
            }
        }
    }
}
