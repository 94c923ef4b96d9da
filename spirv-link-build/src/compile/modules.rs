//! How a compilation reaches the modules that its file imports.

use std::path::PathBuf;
use std::sync::Arc;

use super::interface::Interface;
use super::language::{CompilerCommand, Language};
use super::request::{Define, IncludeDir, InputOptions};
use crate::base::{Error, Location, Map, Result};

/// A crate's shaders, or the project's, as imports see them.
#[derive(Debug, Default)]
pub(crate) struct ModulePackage {
    /// The name of its manifest's folder, which tells it from all others.
    pub(crate) key: String,
    /// What the paths of its modules start with: a crate's name, or `package` for the project.
    pub(crate) name: String,
    pub(crate) root: IncludeDir,
    /// Its own settings, for importers from other packages.
    pub(crate) defines: Map<String, Define>,
    pub(crate) include_dirs: Vec<IncludeDir>,
    pub(crate) compilers: Vec<Arc<CompilerCommand>>,
    /// What its tables say of single files, by their names.
    pub(crate) options: Map<String, InputOptions>,
}

impl ModulePackage {
    pub(crate) const OWN: &str = "package";
}

/// The file of a module.
#[derive(Clone, Debug)]
pub(crate) struct ModuleFile {
    pub(crate) package: Arc<ModulePackage>,
    /// Its path in the package, without an extension; `package` for the package's own module.
    pub(crate) segments: Vec<String>,
    pub(crate) path: PathBuf,
    /// As messages show it.
    pub(crate) name: String,
    pub(crate) language: Language,
}

/// What a build tells a compilation. `None` is an answer that is not there yet: the compilation
/// should ask all else that it can, and end with `Stop::WaitingForImports`.
pub(crate) trait Modules: Sync {
    /// The crate that `user` depends on under `name`.
    fn package(&self, user: &ModulePackage, name: &str) -> Result<Option<Arc<ModulePackage>>>;

    fn file(&self, package: &Arc<ModulePackage>, segments: &[String]) -> Result<ModuleFile>;

    /// What `file` offers once it is compiled. Asking has it linked in.
    fn interface(&self, file: &ModuleFile) -> Result<Option<Arc<Interface>>>;

    /// Those that hold in `file`, sorted by name.
    #[cfg_attr(not(feature = "wgsl"), expect(dead_code))]
    fn defines(&self, file: &ModuleFile) -> Vec<(String, Define)>;
}

/// Puts the faults that have no place at `import`, and says of the others that it leads to them.
pub(super) fn through_import(mut error: Error, import: &Location) -> Error {
    for fault in &mut error.diagnostics {
        match fault.location {
            Some(_) => fault.imported_by(import.clone()),
            None => fault.location = Some(import.clone()),
        }
    }
    error
}
