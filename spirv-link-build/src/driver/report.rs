//! What a build did, for the caller and as `report.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::base::Diagnostic;
use crate::host::cache::Digest;
use crate::reflect::Reflection;

pub(crate) const FILE_NAME: &str = "report.json";

/// The result of [`Builder::run`](crate::Builder::run).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// How much work this run took.
    pub stats: Stats,
    /// Every output, rebuilt or not, sorted by name.
    pub outputs: Vec<Output>,
    /// From compilers and the linker. A cached result repeats its warnings.
    pub warnings: Vec<Diagnostic>,
}

/// The `stats` of `report.json`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Source files that were compiled. `.spv` and `.spvasm` inputs are only read.
    pub compiled: usize,
    /// Outputs that were linked.
    pub linked: usize,
    /// Compilations and links that the cache saved.
    pub cached: usize,
}

/// One linked module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Its key in `report.json`.
    pub name: String,
    /// Its `.spv` file.
    pub path: PathBuf,
    pub(crate) contents: Digest,
    /// Of what generated code and pipeline layouts depend on.
    pub(crate) interface: Digest,
}

/// The first lines of `report.json`: all that differs between two builds of the same files.
pub(crate) fn head(stats: Stats) -> String {
    let Stats {
        compiled,
        linked,
        cached,
    } = stats;
    let stats = format!(r#"{{ "compiled": {compiled}, "linked": {linked}, "cached": {cached} }}"#);
    format!("{{\n  \"version\": 1,\n  \"stats\": {stats},\n")
}

/// What follows the [`head`].
pub(crate) fn body(outputs: BTreeMap<&str, &Reflection>) -> serde_json::Result<Vec<u8>> {
    let mut json = serde_json::to_vec_pretty(&BTreeMap::from([("outputs", outputs)]))?;
    json.drain(.."{\n".len());
    json.push(b'\n');
    Ok(json)
}

/// The head and the body of a report's text.
pub(crate) fn split(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let body = text.splitn(4, |&byte| byte == b'\n').nth(3)?;
    Some(text.split_at(text.len() - body.len()))
}
