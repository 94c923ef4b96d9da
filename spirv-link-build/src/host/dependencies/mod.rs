//! Finds the folders of the crates that a package depends on.
//!
//! Cargo's `links` needs no second Cargo and so works everywhere; `cargo metadata` finds the rest.

#[cfg(feature = "metadata")]
mod metadata;
mod names;
#[cfg(feature = "metadata")]
mod remembered;
mod version;

use std::env;
use std::path::{Path, PathBuf};

#[cfg(feature = "metadata")]
pub(crate) use metadata::CargoMetadata;

use names::Declared;
pub(crate) use names::{is_own_name, same_crate};
pub(crate) use version::major_versions;

use crate::base::{Diagnostic, Result, Sort};
use crate::host::cache::{Digest, digest_of};
use crate::host::cargo;
use crate::host::observations::Observations;

/// Cargo hands the value to direct dependents as `DEP_<links>_<KEY>`.
const KEY: &str = "SPIRV_LINK_CRATE";

pub(crate) const EXPORT_HELP: &str = "a crate under [dependencies] is always found if it has a \
    `links` key and its build.rs calls `spirv_link_build::export()`";

#[derive(Clone, Debug, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct CrateLocation {
    pub name: String,
    pub folder: PathBuf,
    /// `links` reaches direct dependents only, so each crate passes on what it was told.
    pub exported: Vec<CrateLocation>,
}

impl CrateLocation {
    /// The crate whose build script is running, which must have a `links` key.
    pub fn own() -> Result<Self> {
        let (Ok(name), Some(folder)) = (env::var("CARGO_PKG_NAME"), cargo::package_folder()) else {
            return Err(Diagnostic::config("`export()` works only in a build script").into());
        };
        if env::var_os("CARGO_MANIFEST_LINKS").is_none() {
            let help = format!("add `links = \"{name}\"` under [package] in Cargo.toml");
            return Err(Diagnostic::config("`export()` needs a `links` key")
                .help(help)
                .into());
        }
        Ok(Self {
            name,
            folder,
            exported: exported(),
        })
    }

    /// Tells the build scripts of direct dependents.
    pub fn export(&self) -> serde_json::Result<()> {
        println!("cargo::metadata={KEY}={}", serde_json::to_string(self)?);
        Ok(())
    }
}

/// The direct dependencies of the running build script that have exported their location.
pub(crate) fn exported() -> Vec<CrateLocation> {
    let described = env::vars_os().filter_map(|(name, value)| {
        let name = name.as_encoded_bytes();
        let ours = name.starts_with(b"DEP_") && name.ends_with(KEY.as_bytes());
        ours.then(|| serde_json::from_slice(value.as_encoded_bytes()).ok())?
    });
    let mut crates: Vec<CrateLocation> = described.collect();
    crates.order_by(|a, b| a.name.cmp(&b.name));
    crates
}

/// Finds, among the crates that have `exported` their location, the one that the package in `user`
/// calls `name`. Returns `None` if it is not among them, or if only Cargo can tell which it is.
pub(crate) fn find_exported(
    exported: &[CrateLocation],
    user: &Path,
    name: &str,
    observed: &Observations,
) -> Result<Option<CrateLocation>> {
    if exported.is_empty() {
        return Ok(None);
    }
    let declared = names::declared(user, observed);
    let Some(wanted) = declared.iter().find(|it| same_crate(&it.name, name)) else {
        let renamed = declared.iter().find(|it| same_crate(&it.package, name));
        return renamed.map_or(Ok(None), |it| Err(was_renamed(name, &it.name).into()));
    };
    let is_other_version = |it: &Declared| it.package == wanted.package && it.name != wanted.name;
    let found = exported.iter().find(|it| it.name == wanted.package);
    Ok(found
        .filter(|_| !declared.iter().any(is_other_version))
        .cloned())
}

fn was_renamed(name: &str, new_name: &str) -> Diagnostic {
    let help = format!(
        "Cargo.toml renames it, so write `{}`",
        new_name.replace('-', "_")
    );
    cannot_find(name).help(help)
}

/// A digest of what the environment says about where crates are.
pub(crate) fn environment() -> Digest {
    let variables = ["TARGET", "CARGO_CFG_FEATURE", "CARGO_HOME"].map(env::var_os);
    digest_of((cargo::package_folder(), variables, exported()))
}

pub(crate) fn cannot_find(name: &str) -> Diagnostic {
    Diagnostic::config(format!("cannot find the crate `{name}`"))
}
