//! Finds the packages that the project uses, by the names that imports and `uses` give them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::package::{FoundPackage, Manifests, Package, PackageKind};
use crate::base::{Diagnostic, Map, Result};
use crate::compile::ModulePackage;
#[cfg(feature = "metadata")]
use crate::host::dependencies::CargoMetadata;
use crate::host::dependencies::{self, CrateLocation, same_crate};
use crate::host::walk::suggest_folder;
use crate::host::{Cache, FileNames, GivenFiles, Observations, cargo, files, paths};
use crate::project::manifest::{FILE_NAME, PackageEntry};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PackageId(usize);

impl PackageId {
    pub const PROJECT: Self = Self(0);
}

pub(crate) struct Packages {
    list: Vec<Arc<Package>>,
    /// The package that each user has under each name.
    found: Map<(PackageId, String), Result<PackageId>>,
    pub names: FileNames,
    #[cfg(feature = "metadata")]
    metadata: CargoMetadata,
}

impl Packages {
    /// Reads the project's manifest, given as a file, or as a folder that may have none. `given` has
    /// the modules that the build script gives as text, by their paths from the root.
    pub fn open(
        path: &Path,
        given: &Map<String, String>,
        #[cfg_attr(not(feature = "metadata"), expect(unused_variables))] cache: &Arc<Cache>,
        observed: &Observations,
    ) -> Result<Self> {
        let (folder, name, is_required) = match path.file_name() {
            Some(name) if !files::is_folder(path) => (path.with_file_name("."), name, true),
            _ => (path.into(), FILE_NAME.as_ref(), false),
        };
        let folder = observed
            .real_path(&folder)
            .map_err(|cause| Diagnostic::io("read", path, cause))?;
        let names = FileNames::new(folder.clone());
        let manifests = Manifests::read(&folder.join(name), &names, observed)?;
        if is_required && manifests.own.is_none() {
            let cause = files::read(path).err();
            let cause = cause.unwrap_or(ErrorKind::NotFound.into());
            return Err(Diagnostic::io("read", path, cause).into());
        }
        let root = paths::join(&folder, &manifests.root(None).0);
        let found = FoundPackage {
            kind: PackageKind::Project,
            name: ModulePackage::OWN.into(),
            folder: folder.clone(),
            entry: None,
            exported: dependencies::exported(),
            given: observed.give(GivenFiles::new(&root, given)),
        };
        Ok(Self {
            #[cfg(feature = "metadata")]
            metadata: CargoMetadata::new(&folder, cache.clone()),
            list: vec![Package::new(found, manifests, &names).into()],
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

    /// The package that the one with the key `user` imports from under `name`. It needs no manifest.
    pub fn imported(
        &mut self,
        user: &str,
        name: &str,
        observed: &Observations,
    ) -> Result<Arc<ModulePackage>> {
        let user = self.list.iter().position(|it| it.modules.key == user);
        let user = PackageId(user.ok_or_else(|| dependencies::cannot_find(name))?);
        let id = self.find(user, name, observed)?;
        Ok(self.get(id).modules.clone())
    }

    /// The package that `user` has libraries from under `name`.
    pub fn dependency(
        &mut self,
        user: PackageId,
        name: &str,
        observed: &Observations,
    ) -> Result<PackageId> {
        let id = self.find(user, name, observed)?;
        let package = self.get(id);
        if package.has_manifest {
            return Ok(id);
        }
        let fault = Diagnostic::config(format!("the crate `{name}` has no shader libraries"));
        let path = package.folder.join(FILE_NAME);
        Err(fault.note(format!("there is no {}", path.display())).into())
    }

    /// The folders below the project's root that belong to the packages which its manifests list.
    pub fn folders_below_root(&mut self, observed: &Observations) -> Vec<PathBuf> {
        let project = self.get(PackageId::PROJECT);
        let mut folders = Vec::new();
        for (name, _) in project.entries() {
            // A package that cannot be found is an error only for a shader that imports it.
            let Ok(id) = self.find(PackageId::PROJECT, name, observed) else {
                continue;
            };
            let (package, root) = (self.get(id), paths::absolute(&project.root));
            let below = [&package.folder, &package.root].into_iter().find_map(|it| {
                let rest = paths::absolute(it).strip_prefix(&root).ok()?.to_owned();
                (!rest.as_os_str().is_empty()).then(|| project.root.join(rest))
            });
            folders.extend(below);
        }
        folders
    }

    fn find(&mut self, user: PackageId, name: &str, observed: &Observations) -> Result<PackageId> {
        let key = (user, name.to_owned());
        if !self.found.contains_key(&key) {
            let found = self.search(user, name, observed);
            self.found.insert(key.clone(), found);
        }
        self.found[&key].clone()
    }

    fn search(&mut self, id: PackageId, name: &str, observed: &Observations) -> Result<PackageId> {
        let (user, project) = (self.get(id), self.get(PackageId::PROJECT));
        let listed_name = &name.replace('-', "_");
        if let Some(entry) = user.entry(listed_name) {
            return self.load_listed(&user, listed_name, entry, observed);
        }
        let own_names = [Some(&user.modules.name), user.wesl.name.as_ref()];
        if own_names.contains(&Some(listed_name))
            || dependencies::is_own_name(&crate_folder(&user), name, observed)
        {
            return Ok(id);
        }
        // The project's lines hold for other packages too, though a crate's own dependency comes first.
        let is_listed = project.entry(listed_name).is_some();
        if is_listed && user.kind == PackageKind::Folder {
            return self.find(PackageId::PROJECT, name, observed);
        }
        match self.locate(&user, name, observed) {
            Ok(found) => self.load_crate(found, None, observed),
            Err(_) if is_listed => self.find(PackageId::PROJECT, name, observed),
            Err(mut error) => {
                error.diagnostics[0].help.push(format!(
                    "for a folder, add `{listed_name} = {{ path = \"…\" }}` to `[packages]` in {FILE_NAME}"
                ));
                Err(error)
            }
        }
    }

    fn load_listed(
        &mut self,
        user: &Package,
        name: &str,
        entry: &PackageEntry,
        observed: &Observations,
    ) -> Result<PackageId> {
        let Some(path) = &entry.path else {
            let wanted = entry.crate_name.as_deref().unwrap_or(name);
            let found = self.locate(user, wanted, observed);
            #[cfg(feature = "metadata")]
            let found = found.or_else(|error| {
                let indirect = self.metadata.locate_anywhere(wanted, observed)?;
                indirect.ok_or(error)
            });
            return self.load_crate(found?, Some((name, entry)), observed);
        };
        let path = paths::join(&user.folder, path);
        let Some(folder) = observed
            .real_path(&path)
            .ok()
            .filter(|it| files::is_folder(it))
        else {
            let shown = paths::shown(&self.names.name(&path));
            let message = format!("there is no folder `{shown}` for the package `{name}`");
            let fault = Diagnostic::config(message).at(entry.location.clone());
            return Err(suggest_folder(fault, &path).into());
        };
        let found = FoundPackage {
            kind: PackageKind::Folder,
            name: name.into(),
            folder,
            entry: Some(entry),
            exported: Vec::new(),
            given: Arc::default(),
        };
        self.load(found, observed)
    }

    /// `listed` is the importer's own line for the crate, with the name that it gives.
    fn load_crate(
        &mut self,
        found: CrateLocation,
        listed: Option<(&str, &PackageEntry)>,
        observed: &Observations,
    ) -> Result<PackageId> {
        let folder = observed.real_path(&found.folder);
        let folder = folder.map_err(|cause| Diagnostic::io("read", &found.folder, cause))?;
        let project = self.get(PackageId::PROJECT);
        let is_this_crate = |(name, entry): &(&String, &PackageEntry)| match &entry.path {
            Some(path) => paths::absolute(&paths::join(&project.folder, path)) == folder,
            None => same_crate(entry.crate_name.as_ref().unwrap_or(name), &found.name),
        };
        let in_project = project.entries().find(is_this_crate);
        let in_project = in_project.map(|(name, entry)| (&**name, entry));
        let listed = listed.filter(|it| it.1.root.is_some() || in_project.is_none());
        let listed = listed.or(in_project);
        if self.list.iter().all(|known| known.folder != folder) {
            self.names.add_crate(&found.name, &folder);
        }
        let found = FoundPackage {
            kind: PackageKind::Crate,
            name: listed.map_or(found.name.replace('-', "_"), |it| it.0.into()),
            folder,
            entry: listed.map(|it| it.1),
            exported: found.exported,
            given: Arc::default(),
        };
        self.load(found, observed)
    }

    fn load(&mut self, found: FoundPackage, observed: &Observations) -> Result<PackageId> {
        let manifests = Manifests::read(&found.folder.join(FILE_NAME), &self.names, observed)?;
        let package = Package::new(found, manifests, &self.names);
        let mut known = self.list.iter();
        let known = known.position(|it| it.modules.key == package.modules.key);
        Ok(PackageId(known.unwrap_or_else(|| {
            self.list.push(package.into());
            self.list.len() - 1
        })))
    }

    /// The crate that `user` depends on under `name`.
    fn locate(
        &mut self,
        user: &Package,
        name: &str,
        observed: &Observations,
    ) -> Result<CrateLocation> {
        let folder = &crate_folder(user);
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
}

/// The folder of a package's `Cargo.toml`. A build script's manifest may lie anywhere.
fn crate_folder(package: &Package) -> PathBuf {
    let running = cargo::package_folder().filter(|_| package.kind == PackageKind::Project);
    running.unwrap_or_else(|| package.folder.clone())
}
