//! Finds shader crates through `links`, which needs no second Cargo and so works everywhere.

use std::env;
use std::path::PathBuf;

use super::Crate;
use crate::base::{Diagnostic, ErrorKind, Result};
use crate::host::cargo;
use crate::host::consulted::Consulted;
use crate::project::manifest::{FILE_NAME, Manifest};

/// Cargo hands the value to direct dependents as `DEP_<links>_<KEY>`.
const KEY: &str = "SPIRV_LINK_CRATE";

/// Offers the libraries in this crate's `spirv-link.toml` to the crates that depend on it.
///
/// Call it from `build.rs`, and give the package a `links` key. Dependents then find it even
/// where `cargo metadata` cannot run, as in vendored builds. Nothing is compiled here: each
/// dependent compiles what it uses, for its own target.
///
/// A fault in the manifest is reported to Cargo, and ends the build script.
pub fn export() {
    let mut consulted = Consulted::default();
    match describe(&mut consulted) {
        Ok(description) => println!("cargo::metadata={KEY}={description}"),
        Err(error) => cargo::fail(&error),
    }
    // The path is absolute, so Cargo also runs the script again once the crate has moved.
    cargo::print_files(&consulted.files);
}

fn describe(consulted: &mut Consulted) -> Result<String> {
    let config = |message: &str| Diagnostic::new(ErrorKind::Config, message);
    let (Ok(name), Some(folder)) = (env::var("CARGO_PKG_NAME"), cargo::package_folder()) else {
        return Err(config("`export()` works only in a build script").into());
    };
    if env::var_os("CARGO_MANIFEST_LINKS").is_none() {
        let fault = config("`export()` needs a `links` key");
        let help = format!("add `links = \"{name}\"` under [package] in Cargo.toml");
        return Err(fault.help(help).into());
    }
    let path: PathBuf = folder.join(FILE_NAME);
    let bytes = consulted.read(&path);
    let bytes = bytes.map_err(|cause| Diagnostic::io("read", &path, cause))?;
    let manifest = Manifest::parse(FILE_NAME.into(), &bytes, &folder)?;
    let mut tables = manifest.tables.values();
    if !tables.any(|table| table.flags.create_library) {
        let fault = config("spirv-link.toml has no library to export");
        let help = "a library is a `[link.*]` table with `create-library = true`";
        return Err(fault.help(help).into());
    }
    // `links` reaches direct dependents only, so each crate passes on what it was told.
    let exported = direct_dependencies();
    let description = serde_json::to_string(&Crate {
        name,
        folder,
        exported,
    });
    Ok(description.map_err(|cause| Diagnostic::io("export", &path, cause))?)
}

pub(super) fn direct_dependencies() -> Vec<Crate> {
    let described = env::vars_os().filter_map(|(name, value)| {
        let name = name.as_encoded_bytes();
        let ours = name.starts_with(b"DEP_") && name.ends_with(KEY.as_bytes());
        ours.then(|| serde_json::from_slice(value.as_encoded_bytes()).ok())?
    });
    let mut crates: Vec<Crate> = described.collect();
    crates.sort_by(|a, b| a.name.cmp(&b.name));
    crates
}
