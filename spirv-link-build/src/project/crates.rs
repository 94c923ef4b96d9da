//! The project and the shader crates that it uses, each with its manifest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::{Diagnostic, Map, Result};
use crate::compile::{IncludeDir, InputOptions, ModulePackage};
#[cfg(feature = "metadata")]
use crate::host::dependencies::CargoMetadata;
use crate::host::dependencies::{self, CrateLocation};
use crate::host::files::is_missing;
use crate::host::{FileNames, Observations, WatchList, cargo, files, paths, rerun};
use crate::project::manifest::{FILE_NAME, Manifest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PackageId(usize);

impl PackageId {
    pub const PROJECT: Self = Self(0);
}

pub(crate) struct Package {
    /// The canonical path of the folder that holds the manifest.
    pub folder: PathBuf,
    /// The folder that the manifest's paths start from.
    pub root: PathBuf,
    pub manifest: Manifest,
    /// Its dependencies that call [`export`].
    exported: Vec<CrateLocation>,
    /// The package as imports see it.
    pub modules: Arc<ModulePackage>,
    /// Why a crate has no libraries for `uses`, if it has no manifest.
    without_manifest: Option<Diagnostic>,
}

pub(crate) struct Packages {
    list: Vec<Arc<Package>>,
    found: Map<(PackageId, String), Result<PackageId>>,
    pub names: FileNames,
    #[cfg(feature = "metadata")]
    metadata: CargoMetadata,
}

impl Packages {
    /// Reads the project's manifest, given as a file, or as a folder that may have none.
    pub fn open(path: &Path, observed: &Observations) -> Result<Self> {
        let (folder, name, required) = match path.file_name() {
            Some(name) if !files::is_folder(path) => (path.with_file_name("."), name, true),
            _ => (path.into(), FILE_NAME.as_ref(), false),
        };
        let folder = observed
            .real_path(&folder)
            .map_err(|cause| Diagnostic::io("read", path, cause))?;
        let manifest = match observed.read(&folder.join(name)) {
            Ok(bytes) => Manifest::parse(name.to_string_lossy().into(), &bytes, &folder)?,
            Err(cause) if is_missing(&cause) && !required => Manifest::default(),
            Err(cause) => return Err(Diagnostic::io("read", path, cause).into()),
        };
        let names = FileNames::new(folder.clone());
        Ok(Self {
            #[cfg(feature = "metadata")]
            metadata: CargoMetadata::new(&folder),
            list: vec![
                Package::new(
                    ModulePackage::OWN,
                    folder,
                    manifest,
                    dependencies::exported(),
                    &names,
                )
                .into(),
            ],
            names,
            found: Map::new(),
        })
    }

    pub fn get(&self, id: PackageId) -> Arc<Package> {
        self.list[id.0].clone()
    }

    pub fn with_key(&self, key: &str) -> Option<&Arc<ModulePackage>> {
        self.list
            .iter()
            .map(|it| &it.modules)
            .find(|it| it.key == key)
    }

    /// The crate that the package with the key `user` imports from under `name`. It needs no manifest.
    pub fn imported(
        &mut self,
        user: &str,
        name: &str,
        observed: &Observations,
    ) -> Result<Arc<ModulePackage>> {
        let user = self.list.iter().position(|it| it.modules.key == user);
        let id = self.find(
            PackageId(user.ok_or_else(|| dependencies::cannot_find(name))?),
            name,
            observed,
        )?;
        Ok(self.get(id).modules.clone())
    }

    /// The crate that `user` has libraries from under `name`.
    pub fn dependency(
        &mut self,
        user: PackageId,
        name: &str,
        observed: &Observations,
    ) -> Result<PackageId> {
        let id = self.find(user, name, observed)?;
        self.get(id)
            .without_manifest
            .clone()
            .map_or(Ok(id), |fault| Err(fault.into()))
    }

    fn find(&mut self, user: PackageId, name: &str, observed: &Observations) -> Result<PackageId> {
        let key = (user, name.to_owned());
        if let Some(known) = self.found.get(&key) {
            return known.clone();
        }
        let found = self.locate(&self.get(user), name, observed);
        let found = found.and_then(|found| self.load(found, observed));
        self.found.insert(key, found.clone());
        found
    }

    fn locate(
        &mut self,
        user: &Package,
        name: &str,
        observed: &Observations,
    ) -> Result<CrateLocation> {
        // A build script's manifest may lie anywhere, but the dependencies are its package's.
        let is_project = user.modules.name == ModulePackage::OWN;
        let folder = cargo::package_folder().filter(|_| is_project);
        let folder = folder.as_ref().unwrap_or(&user.folder);
        if let Some(found) = dependencies::find_exported(&user.exported, folder, name, observed)? {
            return Ok(found);
        }
        #[cfg(feature = "metadata")]
        return self.metadata.locate(&user.folder, name, observed);
        #[cfg(not(feature = "metadata"))]
        Err(dependencies::cannot_find(name)
            .suggest(name, user.exported.iter().map(|found| &*found.name))
            .help(dependencies::EXPORT_HELP)
            .help("or turn on the feature `metadata` of spirv-link-build")
            .into())
    }

    fn load(&mut self, found: CrateLocation, observed: &Observations) -> Result<PackageId> {
        let folder = observed.real_path(&found.folder);
        let folder = folder.map_err(|cause| Diagnostic::io("read", &found.folder, cause))?;
        if let Some(index) = self.list.iter().position(|known| known.folder == folder) {
            return Ok(PackageId(index));
        }
        let path = folder.join(FILE_NAME);
        let unreadable = |cause| {
            let message = format!("the crate `{}` has no shader libraries", found.name);
            Diagnostic::config(message).note(Diagnostic::io("read", &path, cause).message)
        };
        let (bytes, without_manifest) = match observed.read(&path) {
            Ok(bytes) => (bytes, None),
            Err(cause) if is_missing(&cause) => (Vec::new(), Some(unreadable(cause))),
            Err(cause) => return Err(unreadable(cause).into()),
        };
        self.names.add_crate(&found.name, &folder);
        let manifest = Manifest::parse(self.names.name(&path), &bytes, &folder)?;
        let package = Package::new(
            &found.name.replace('-', "_"),
            folder,
            manifest,
            found.exported,
            &self.names,
        );
        self.list.push(Arc::new(Package {
            without_manifest,
            ..package
        }));
        Ok(PackageId(self.list.len() - 1))
    }
}

impl Package {
    fn new(
        name: &str,
        folder: PathBuf,
        manifest: Manifest,
        exported: Vec<CrateLocation>,
        names: &FileNames,
    ) -> Self {
        let root = paths::join(&folder, manifest.root());
        let named = |path: PathBuf| IncludeDir {
            name: names.name(&path),
            path,
        };
        let inputs = Vec::from_iter(manifest.tables.values().flat_map(|table| &table.inputs));
        let options = inputs
            .into_iter()
            .rev()
            .filter(|it| it.options != InputOptions::default());
        let options = options.map(|it| {
            (
                paths::shown(&names.name(&paths::join(&root, &it.pattern.value))),
                it.options.clone(),
            )
        });
        let modules = Arc::new(ModulePackage {
            key: names.name(&folder),
            name: name.into(),
            root: named(root.clone()),
            defines: manifest.settings.defines.clone(),
            include_dirs: manifest
                .settings
                .include_dirs
                .iter()
                .map(|it| named(paths::join(&root, &it.value)))
                .collect(),
            language_tables: manifest.settings.language_tables.clone(),
            compilers: manifest.compilers.clone(),
            options: options.collect(),
        });
        Self {
            root,
            folder,
            manifest,
            exported,
            modules,
            without_manifest: None,
        }
    }
}

/// Offers this crate's shader modules, and the libraries in its `spirv-link.toml`, to the crates
/// that depend on it.
///
/// Call it from `build.rs`, and give the package a `links` key. Dependents then find it even
/// where `cargo metadata` cannot run, as in vendored builds. Nothing is compiled here: each
/// dependent compiles what it uses, for its own target.
///
/// A fault in the manifest is reported to Cargo, and ends the build script.
pub fn export() {
    let observed = Observations::default();
    try_export(&observed).unwrap_or_else(|error| cargo::fail(&error));
    // The path is absolute, so Cargo also runs the script again once the crate has moved.
    rerun::print_files(&WatchList::of(&observed).files);
}

fn try_export(observed: &Observations) -> Result<()> {
    let own = CrateLocation::own()?;
    let path = own.folder.join(FILE_NAME);
    let bytes = match observed.read(&path) {
        Err(cause) if is_missing(&cause) => Vec::new(),
        read => read.map_err(|cause| Diagnostic::io("read", &path, cause))?,
    };
    let manifest = Manifest::parse(FILE_NAME.into(), &bytes, &own.folder)?;
    let has_library = manifest.tables.values().any(|it| it.flags.create_library);
    if !has_library && !files::is_folder(&own.folder.join(manifest.root())) {
        let fault = Diagnostic::config(format!(
            "there is no folder `{}` and no library to export",
            manifest.root()
        ));
        return Err(fault
            .help("put the shaders there, or set `root` in spirv-link.toml")
            .into());
    }
    let exported = own.export();
    Ok(exported.map_err(|cause| Diagnostic::io("export", &path, cause))?)
}
