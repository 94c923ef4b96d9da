//! The project and the shader crates that it uses, each with its manifest.

mod links;
#[cfg(feature = "metadata")]
mod metadata;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use links::export;

use crate::base::{Diagnostic, ErrorKind, Result};
use crate::host::consulted::{Consulted, is_missing};
use crate::host::paths;
use crate::host::paths::Names;
use crate::project::manifest::{FILE_NAME, Manifest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PackageId(usize);

impl PackageId {
    pub(crate) const PROJECT: Self = Self(0);
}

pub(crate) struct Package {
    /// Canonical; holds the manifest.
    pub(crate) folder: PathBuf,
    /// The folder that the manifest's paths start from.
    pub(crate) root: PathBuf,
    pub(crate) manifest: Manifest,
    /// Those of its dependencies that call [`export`].
    exported: Vec<Crate>,
}

/// Where a dependency lies.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Crate {
    name: String,
    folder: PathBuf,
    exported: Vec<Crate>,
}

pub(crate) struct Packages {
    list: Vec<Rc<Package>>,
    found: HashMap<(PackageId, String), Result<PackageId>>,
    pub(crate) names: Names,
    #[cfg(feature = "metadata")]
    graph: metadata::Graph,
}

impl Packages {
    /// Reads the project's manifest, given as a file, or as a folder that may have none.
    pub(crate) fn open(path: &Path, consulted: &mut Consulted) -> Result<Self> {
        let (folder, name, required) = match path.file_name() {
            Some(name) if !path.is_dir() => (path.with_file_name("."), name, true),
            _ => (path.into(), FILE_NAME.as_ref(), false),
        };
        let folder = paths::canonical(&folder).map_err(|cause| {
            consulted.note(path.into(), false);
            Diagnostic::io("read", path, cause)
        })?;
        let manifest = match consulted.read(&folder.join(name)) {
            Ok(bytes) => Manifest::parse(name.to_string_lossy().into(), &bytes, &folder)?,
            Err(cause) if is_missing(&cause) && !required => Manifest::default(),
            Err(cause) => return Err(Diagnostic::io("read", path, cause).into()),
        };
        Ok(Self {
            names: Names::new(folder.clone()),
            #[cfg(feature = "metadata")]
            graph: metadata::Graph::new(&folder),
            list: vec![Package::new(folder, manifest, links::direct_dependencies())],
            found: HashMap::new(),
        })
    }

    pub(crate) fn get(&self, id: PackageId) -> Rc<Package> {
        self.list[id.0].clone()
    }

    pub(crate) fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.list.iter().map(|package| &package.manifest)
    }

    /// The crate that `user` depends on under `name`.
    pub(crate) fn dependency(
        &mut self,
        user: PackageId,
        name: &str,
        consulted: &mut Consulted,
    ) -> Result<PackageId> {
        let key = (user, name.to_owned());
        if let Some(known) = self.found.get(&key) {
            return known.clone();
        }
        let found = self.locate(&self.get(user), name, consulted);
        let found = found.and_then(|found| self.load(found, consulted));
        self.found.insert(key, found.clone());
        found
    }

    #[cfg_attr(not(feature = "metadata"), expect(unused_variables))]
    fn locate(&mut self, user: &Package, name: &str, consulted: &mut Consulted) -> Result<Crate> {
        let mut exported = user.exported.iter();
        if let Some(found) = exported.find(|found| same_crate(&found.name, name)) {
            return Ok(found.clone());
        }
        #[cfg(feature = "metadata")]
        return self.graph.locate(&user.folder, name, consulted);
        #[cfg(not(feature = "metadata"))]
        Err(cannot_find(name)
            .suggest(name, user.exported.iter().map(|found| &*found.name))
            .help(EXPORT_HELP)
            .help("or turn on the feature `metadata` of spirv-link-build")
            .into())
    }

    fn load(&mut self, found: Crate, consulted: &mut Consulted) -> Result<PackageId> {
        let folder = paths::canonical(&found.folder);
        let folder = folder.map_err(|cause| Diagnostic::io("read", &found.folder, cause))?;
        if let Some(index) = self.list.iter().position(|known| known.folder == folder) {
            return Ok(PackageId(index));
        }
        let path = folder.join(FILE_NAME);
        let bytes = consulted.read(&path).map_err(|cause| {
            let message = format!("the crate `{}` has no shader libraries", found.name);
            Diagnostic::new(ErrorKind::Config, message)
                .note(Diagnostic::io("read", &path, cause).message)
        })?;
        self.names.add_crate(&found.name, &folder);
        let manifest = Manifest::parse(self.names.name(&path), &bytes, &folder)?;
        self.list
            .push(Package::new(folder, manifest, found.exported));
        Ok(PackageId(self.list.len() - 1))
    }
}

impl Package {
    fn new(folder: PathBuf, manifest: Manifest, exported: Vec<Crate>) -> Rc<Self> {
        let root = manifest.root.as_ref().map_or("shaders", |root| &root.value);
        Rc::new(Self {
            root: paths::join(&folder, root),
            folder,
            manifest,
            exported,
        })
    }
}

const EXPORT_HELP: &str = "a crate under [dependencies] is always found if it has a `links` key \
                           and its build.rs calls `spirv_link_build::export()`";

fn cannot_find(name: &str) -> Diagnostic {
    Diagnostic::new(ErrorKind::Config, format!("cannot find the crate `{name}`"))
}

/// Cargo takes `-` and `_` for the same.
fn same_crate(a: &str, b: &str) -> bool {
    a.replace('-', "_") == b.replace('-', "_")
}
