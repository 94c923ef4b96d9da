//! Reads `[packages]`, and the `wesl.toml` in which WESL's own tools keep the same facts.

use toml::de::DeTable;

use super::value::{Parsed, Value, invalid_toml};
use crate::base::{Location, Map, Result, TextFile, decode, is_word};
use crate::compile::ModulePackage;
use crate::host::walk::Exclusions;

/// Where the shaders are that imports call by one name.
#[derive(Clone, Debug, Default)]
pub(crate) struct PackageEntry {
    pub location: Location,
    /// The package's folder, from the manifest's folder. Without it, the package is a crate.
    pub path: Option<String>,
    /// The crate's name, if it is not the entry's.
    pub crate_name: Option<String>,
    /// The folder of its modules, from the package's folder.
    pub root: Option<String>,
}

/// The entries by the name that imports use, which has `_` for `-`.
pub(crate) type PackageEntries = Map<String, PackageEntry>;

pub(super) fn read(whole: Value) -> Parsed<PackageEntries> {
    let mut entries = PackageEntries::new();
    for package in whole.entries()? {
        let name = package.key.replace('-', "_");
        let is_reserved = matches!(&*name, ModulePackage::OWN | "super" | "constants");
        if is_reserved || name.is_empty() || !name.chars().all(is_word) {
            let message = format!("an import cannot name a package {:?}", package.key);
            return Err(package.key_fault(message));
        }
        if entries.insert(name.clone(), entry(package)?).is_some() {
            return Err(package.key_fault(format!("`[packages]` lists `{name}` twice")));
        }
    }
    Ok(entries)
}

fn entry(whole: Value) -> Parsed<PackageEntry> {
    let mut package = PackageEntry {
        location: whole.key_location(),
        ..PackageEntry::default()
    };
    let place = format!("the package `{}`", whole.key);
    for entry in whole.entries()? {
        match entry.key {
            "path" => package.path = Some(entry.path()?.value),
            "crate" => package.crate_name = Some(entry.string()?),
            "root" => package.root = Some(entry.path()?.value),
            _ => return Err(entry.unknown(&place, &["path crate root"])),
        }
    }
    if package.path.is_some() && package.crate_name.is_some() {
        return Err(whole.fault(format!("{place} takes either `path` or `crate`")));
    }
    Ok(package)
}

/// What a `wesl.toml` says about its package. Other tools own that file, so unknown keys are ignored.
#[derive(Debug, Default)]
pub(crate) struct WeslManifest {
    /// The name by which the package's files may import each other.
    pub name: Option<String>,
    pub root: Option<(String, Location)>,
    /// These patterns start at the file's own folder.
    pub exclude: Exclusions,
    pub dependencies: PackageEntries,
}

impl WeslManifest {
    pub const FILE_NAME: &str = "wesl.toml";

    pub fn parse(name: String, bytes: &[u8]) -> Result<Self> {
        let (file, mut manifest) = (TextFile::new(name, decode(bytes)), Self::default());
        let document = DeTable::parse(&file.text).map_err(|cause| invalid_toml(&file, &cause));
        let read = document.and_then(|document| {
            Value::all(&file, document.get_ref()).try_for_each(|entry| manifest.read_key(entry))
        });
        read.map(|()| manifest).map_err(|mut fault| {
            file.quote(&mut fault);
            fault.into()
        })
    }

    /// Published files have their keys under `[package]`, or at the top.
    fn read_key(&mut self, entry: Value) -> Parsed<()> {
        match entry.key {
            "package" => entry.entries()?.try_for_each(|it| self.read_key(it))?,
            "name" => self.name = Some(entry.text()?.replace('-', "_")),
            "root" => self.root = Some((entry.path()?.value, entry.location())),
            "exclude" => self.exclude = entry.exclusions()?,
            // It can also be the string "auto".
            "dependencies" if entry.get().is_table() => {
                for package in entry.entries()? {
                    let name = package.key.replace('-', "_");
                    self.dependencies.insert(name, wesl_dependency(package)?);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn wesl_dependency(whole: Value) -> Parsed<PackageEntry> {
    let mut package = PackageEntry {
        location: whole.key_location(),
        ..PackageEntry::default()
    };
    for entry in whole.entries().into_iter().flatten() {
        match entry.key {
            "path" => package.path = Some(entry.path()?.value),
            "package" => package.crate_name = Some(entry.string()?),
            _ => {}
        }
    }
    Ok(package)
}
