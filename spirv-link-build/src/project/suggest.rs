//! Suggests the folder that a setting may have meant.

use std::path::Path;

use crate::base::Diagnostic;
use crate::host::walk;

/// Adds "did you mean" if a folder beside the missing one has a similar name.
pub(super) fn suggest_folder(fault: Diagnostic, missing: &Path) -> Diagnostic {
    let known = walk::folders_beside(missing);
    let name = missing.file_name().unwrap_or_default().to_string_lossy();
    fault.suggest(&name, known.iter().map(String::as_str))
}
