//! Finds which major version of a crate the project depends on, without running Cargo.

use std::path::Path;

use toml::de::DeValue;

use super::names::{entries, get, parse, read};
use crate::base::{Set, decode};
use crate::host::observations::Observations;

/// The major versions of the crate `name` that the package in or above `folder` may mean. There are
/// several only if it is no direct dependency, and the lock file has them all.
pub(crate) fn major_versions(folder: &Path, name: &str, observed: &Observations) -> Set<u32> {
    let mut above = folder.ancestors();
    let folder = above
        .find(|it| it.join("Cargo.toml").is_file())
        .unwrap_or(folder);
    let text = read(folder, observed);
    let manifest = parse(&text);
    // The lock file comes second, since watching it reruns the build script for every update.
    match required(&manifest, folder, name, observed) {
        Some(major) => Set::from([major]),
        None if text.is_empty() => Set::new(),
        None => locked(&manifest, folder, name, observed),
    }
}

/// The major version in the package's own requirement, if that allows only one.
fn required(manifest: &DeValue, folder: &Path, name: &str, observed: &Observations) -> Option<u32> {
    let targets = entries(get(manifest, &["target"])).map(|it| it.1);
    let owners = Vec::from_iter([manifest].into_iter().chain(targets));
    let mut kinds = ["dependencies", "dev-dependencies"].into_iter();
    let entry = kinds.find_map(|kind| owners.iter().find_map(|it| get(it, &[kind, name])))?;
    let of_entry = |entry: &DeValue| {
        let text = get(entry, &["version"]).unwrap_or(entry).as_str()?;
        major(text.trim_start_matches(['^', '~', '=', ' ']))
    };
    if get(entry, &["workspace"]).is_none() {
        return of_entry(entry);
    }
    folder.ancestors().find_map(|folder| {
        let text = read(folder, observed);
        get(&parse(&text), &["workspace", "dependencies", name]).map(of_entry)
    })?
}

fn locked(manifest: &DeValue, folder: &Path, name: &str, observed: &Observations) -> Set<u32> {
    let mut places = folder.ancestors().map(|it| it.join("Cargo.lock"));
    let path = places.find(|it| it.is_file());
    let path = path.unwrap_or_else(|| folder.join("Cargo.lock"));
    let bytes = observed.read(&path).unwrap_or_default();
    let text = decode(&bytes);
    // Parsing all of a game's lock file would take longer than the rest of a small build.
    let packages = |name: &str| {
        let line = format!("name = \"{name}\"");
        let all = text.split("[[package]]");
        Vec::from_iter(
            all.filter(|it| it.trim_start().starts_with(&line))
                .map(parse),
        )
    };
    // Where there are several versions, each dependent has its own after the name.
    let own = get(manifest, &["package", "name"]).and_then(DeValue::as_str);
    let own = own.map(packages).unwrap_or_default();
    let lists = own
        .iter()
        .filter_map(|it| get(it, &["dependencies"])?.as_array());
    let direct = lists.flat_map(|it| it.iter());
    let direct = direct.filter_map(|it| {
        major(
            it.get_ref()
                .as_str()?
                .strip_prefix(name)?
                .strip_prefix(' ')?,
        )
    });
    let direct = Set::from_iter(direct);
    if !direct.is_empty() {
        return direct;
    }
    let version = |it: &DeValue| major(get(it, &["version"])?.as_str()?);
    packages(name).iter().filter_map(version).collect()
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}
