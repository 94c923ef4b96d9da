//! Reads from `Cargo.toml` what a package calls its dependencies, which `links` does not tell.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use crate::base::decode;
use crate::host::observations::Observations;

/// One entry of a `[dependencies]` table.
pub(super) struct Declared {
    /// The name by which the package's code, and its shaders, refer to the dependency.
    pub name: String,
    pub package: String,
}

/// The dependencies of the package in `folder`, for every platform.
pub(super) fn declared(folder: &Path, observed: &Observations) -> Vec<Declared> {
    let text = read(folder, observed);
    let manifest = parse(&text);
    let targets = entries(get(&manifest, &["target"])).map(|it| it.1);
    let tables = targets
        .chain([&manifest])
        .map(|it| get(it, &["dependencies"]));
    let declared = tables.flat_map(entries).map(|(name, entry)| {
        let package = match get(entry, &["workspace"]) {
            Some(_) => inherited_package(folder, name, observed),
            None => package_of(entry),
        };
        Declared {
            name: name.into(),
            package: package.unwrap_or_else(|| name.into()),
        }
    });
    declared.collect()
}

/// Whether `name` is that of the package in `folder`, and of none of its dependencies.
pub(crate) fn is_own_name(folder: &Path, name: &str, observed: &Observations) -> bool {
    let text = read(folder, observed);
    let manifest = parse(&text);
    let is_name = |own: &str| same_crate(own, name);
    let own = ["package", "lib"].map(|table| get(&manifest, &[table, "name"])?.as_str());
    own.into_iter().flatten().any(is_name)
        && !declared(folder, observed)
            .iter()
            .any(|it| is_name(&it.name))
}

/// The `package` key of the entry `name` in the workspace's table, if it has one.
fn inherited_package(folder: &Path, name: &str, observed: &Observations) -> Option<String> {
    folder.ancestors().find_map(|folder| {
        let text = read(folder, observed);
        get(&parse(&text), &["workspace", "dependencies", name]).map(package_of)
    })?
}

fn package_of(entry: &DeValue) -> Option<String> {
    Some(get(entry, &["package"])?.as_str()?.into())
}

pub(super) fn read(folder: &Path, observed: &Observations) -> String {
    decode(
        &observed
            .read(&folder.join("Cargo.toml"))
            .unwrap_or_default(),
    )
    .into()
}

/// Cargo has accepted the file before it runs a build script, so there is no error to report.
pub(super) fn parse(text: &str) -> DeValue<'_> {
    DeValue::Table(DeTable::parse_recoverable(text).0.into_inner())
}

pub(super) fn get<'a>(value: &'a DeValue<'a>, keys: &[&str]) -> Option<&'a DeValue<'a>> {
    keys.iter()
        .try_fold(value, |value, &key| Some(value.get(key)?.get_ref()))
}

pub(super) fn entries<'a>(
    table: Option<&'a DeValue<'a>>,
) -> impl Iterator<Item = (&'a str, &'a DeValue<'a>)> {
    let entries = table.and_then(DeValue::as_table).into_iter().flatten();
    entries.map(|(key, value)| (&**key.get_ref(), value.get_ref()))
}

/// Cargo takes `-` and `_` for the same.
pub(crate) fn same_crate(a: &str, b: &str) -> bool {
    a.replace('-', "_") == b.replace('-', "_")
}
