//! One package of shaders: the project, a crate or a vendored folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::{Diagnostic, Location, Result};
use crate::compile::{IncludeDir, InputOptions, ModulePackage};
use crate::host::dependencies::CrateLocation;
use crate::host::files::is_missing;
use crate::host::{FileNames, GivenFiles, Observations, WatchList, cargo, files, paths, rerun};
use crate::project::manifest::{FILE_NAME, Manifest, PackageEntry, WeslManifest};

/// Where a package keeps its shaders if no file says so.
const DEFAULT_ROOT: &str = "shaders";

/// The files in which a package describes itself. It needs neither.
pub(super) struct Manifests {
    pub own: Option<Manifest>,
    pub wesl: WeslManifest,
}

impl Manifests {
    /// Reads the manifest at `path`, and the `wesl.toml` beside it.
    pub fn read(path: &Path, names: &FileNames, observed: &Observations) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let read = |path: &Path| match observed.read(path) {
            Ok(bytes) => Ok(Some((names.name(path), bytes))),
            Err(cause) if is_missing(&cause) => Ok(None),
            Err(cause) => Err(Diagnostic::io("read", names.name(path).as_ref(), cause)),
        };
        let own = read(path)?.map(|(name, bytes)| Manifest::parse(name, &bytes, folder));
        let wesl = read(&folder.join(WeslManifest::FILE_NAME))?;
        let wesl = wesl.map(|(name, bytes)| WeslManifest::parse(name, &bytes));
        Ok(Self {
            own: own.transpose()?,
            wesl: wesl.transpose()?.unwrap_or_default(),
        })
    }

    /// The shader folder, and the place that states it. A line of `[packages]` wins over both files.
    pub fn root(&self, entry: Option<&PackageEntry>) -> (String, Option<Location>) {
        let listed = entry.and_then(|it| Some((it.root.clone()?, it.location.clone())));
        let own = self.own.as_ref().and_then(|manifest| {
            let root = manifest.root.as_ref()?;
            Some((root.value.clone(), manifest.locate(root.offset)))
        });
        match listed.or(own).or_else(|| self.wesl.root.clone()) {
            Some((root, location)) => (root, Some(location)),
            None => (DEFAULT_ROOT.into(), None),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PackageKind {
    Project,
    Crate,
    /// A folder that a manifest names by its path.
    Folder,
}

/// How a package was found.
pub(super) struct FoundPackage<'a> {
    pub kind: PackageKind,
    /// The name by which imports know it.
    pub name: String,
    pub folder: PathBuf,
    pub entry: Option<&'a PackageEntry>,
    pub exported: Vec<CrateLocation>,
    pub given: Arc<GivenFiles>,
}

pub(crate) struct Package {
    pub(super) kind: PackageKind,
    /// The canonical path of the folder that holds the manifest.
    pub folder: PathBuf,
    /// The folder that the manifest's paths start from.
    pub root: PathBuf,
    /// The place that states the root, unless that is the default.
    pub root_location: Option<Location>,
    pub manifest: Manifest,
    pub(super) has_manifest: bool,
    pub wesl: WeslManifest,
    /// Its dependencies that call [`export`].
    pub(super) exported: Vec<CrateLocation>,
    /// The package as imports see it.
    pub modules: Arc<ModulePackage>,
}

impl Package {
    pub(super) fn new(found: FoundPackage, manifests: Manifests, names: &FileNames) -> Self {
        let (root, root_location) = manifests.root(found.entry);
        let root = paths::join(&found.folder, &root);
        let has_manifest = manifests.own.is_some();
        let manifest = manifests.own.unwrap_or_default();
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
            key: format!("{}\n{}", names.name(&found.folder), names.name(&root)),
            name: found.name,
            folder: found.folder.clone(),
            root: named(root.clone()),
            is_listed: found.entry.is_some(),
            given: found.given,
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
            kind: found.kind,
            folder: found.folder,
            root,
            root_location,
            manifest,
            has_manifest,
            wesl: manifests.wesl,
            exported: found.exported,
            modules,
        }
    }

    /// What its `[packages]`, or else its `wesl.toml`, says about the package `name`.
    pub(super) fn entry(&self, name: &str) -> Option<&PackageEntry> {
        let listed = self.manifest.packages.get(name);
        listed.or_else(|| self.wesl.dependencies.get(name))
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&String, &PackageEntry)> {
        self.manifest.packages.iter().chain(&self.wesl.dependencies)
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
    let manifests = Manifests::read(&path, &FileNames::new(own.folder.clone()), observed)?;
    let mut tables = manifests.own.iter().flat_map(|it| it.tables.values());
    let (root, _) = manifests.root(None);
    if !tables.any(|it| it.flags.create_library) && !files::is_folder(&own.folder.join(&root)) {
        let message = format!("there is no folder `{root}` and no library to export");
        return Err(Diagnostic::config(message)
            .help("put the shaders there, or set `root` in spirv-link.toml")
            .into());
    }
    let exported = own.export();
    Ok(exported.map_err(|cause| Diagnostic::io("export", &path, cause))?)
}
