//! How a compilation reaches the modules that its file imports.

use std::path::PathBuf;
use std::sync::Arc;

use super::interface::Interface;
use super::language::{CompilerCommand, Language};
use super::request::{Define, IncludeDir, InputOptions, LanguageTables};
use crate::base::{Error, Location, Map, Result};
use crate::host::GivenFiles;
use crate::reflect::CallValue;

/// A crate's shaders, or the project's, as imports see them.
#[derive(Debug, Default)]
pub(crate) struct ModulePackage {
    /// The names of its folder and its root, which identify it.
    pub key: String,
    /// The first segment of its modules' paths: a crate's name, or `package` for the project.
    pub name: String,
    /// The folder that its manifests are in, if it has any.
    pub folder: PathBuf,
    pub root: IncludeDir,
    /// Whether a line of `[packages]` names it.
    pub is_listed: bool,
    /// Its files that the build script gives as text.
    pub given: Arc<GivenFiles>,
    /// Its own settings, for importers from other packages.
    pub defines: Map<String, Define>,
    pub include_dirs: Vec<IncludeDir>,
    pub language_tables: LanguageTables,
    pub compilers: Vec<Arc<CompilerCommand>>,
    /// The options of its input tables, by file name.
    pub options: Map<String, InputOptions>,
}

impl ModulePackage {
    pub const OWN: &str = "package";
}

#[derive(Clone, Debug)]
pub(crate) struct ModuleFile {
    pub package: Arc<ModulePackage>,
    /// Its path in the package, without an extension; `package` for the package's own module.
    pub segments: Vec<String>,
    pub path: PathBuf,
    /// The path that messages show.
    pub name: String,
    pub language: Language,
}

/// What a compilation can ask the build. `None` means that the result is not ready: the compilation
/// should make all its other requests, and then end with `Stop::WaitingForImports`.
pub(crate) trait Modules: Sync {
    /// The crate that `user` depends on under `name`.
    fn package(&self, user: &ModulePackage, name: &str) -> Result<Option<Arc<ModulePackage>>>;

    fn file(&self, package: &Arc<ModulePackage>, segments: &[String]) -> Result<ModuleFile>;

    /// The interface of `file` once it is compiled. Asking for it also links the file in.
    fn interface(&self, file: &ModuleFile) -> Result<Option<Arc<Interface>>>;

    /// Whether other packages may import the items that `package` does not mark `public`.
    fn offers_unmarked(&self, package: &ModulePackage) -> bool;

    /// The defines that apply to `file`, sorted by name.
    #[cfg_attr(not(feature = "wgsl"), expect(dead_code))]
    fn defines(&self, file: &ModuleFile) -> Vec<(String, Define)>;
}

/// Finds the module path of a file by its name.
pub(crate) type PathOf<'a> = dyn Fn(&str) -> Option<String> + 'a;

/// The name of a function, with the shader that calls it for a test, or the reason why none can.
pub(crate) type Caller = (
    String,
    std::result::Result<(String, Vec<CallValue>), String>,
);

/// Places each error that has no location at `import`, and notes on the others that it led to them.
pub(super) fn through_import(mut error: Error, import: &Location) -> Error {
    for fault in &mut error.diagnostics {
        match fault.location {
            Some(_) => fault.imported_by(import.clone()),
            None => fault.location = Some(import.clone()),
        }
    }
    error
}
