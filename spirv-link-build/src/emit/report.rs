//! Writes `report.json`.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter, Serializer};

use crate::base::{Diagnostic, Map, Result};
use crate::reflect::Reflection;

pub(crate) const FILE_NAME: &str = "report.json";
const BEFORE_OUTPUTS: &[u8] = b"\n  \"outputs\": ";
const AFTER_OUTPUTS: &[u8] = b"\n}\n";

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

/// What `outputs` has for one output, indented as it will stand there.
pub(crate) fn output_json(reflection: &Reflection) -> Result<Vec<u8>> {
    let failed = |cause| Diagnostic::io("write", FILE_NAME.as_ref(), cause);
    let (mut json, mut indented) = (Vec::new(), PrettyFormatter::new());
    for _ in 0..2 {
        let _ = indented.begin_object(&mut std::io::sink());
    }
    let mut serializer = Serializer::with_formatter(&mut json, indented);
    reflection.serialize(&mut serializer).map_err(failed)?;
    Ok(json)
}

/// The value of `outputs`, which is the same in every build of the same files. Each name comes with
/// its [`output_json`].
pub(crate) fn outputs_json<'a>(outputs: impl Iterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let entries = Map::from_iter(outputs).into_iter().map(|(name, json)| {
        [
            format!("\n    {}: ", serde_json::Value::from(name)).as_bytes(),
            json,
        ]
        .concat()
    });
    match Vec::from_iter(entries) {
        entries if entries.is_empty() => b"{}".into(),
        entries => [b"{", &*entries.join(&b','), b"\n  }"].concat(),
    }
}

pub(crate) fn report_json(stats: Stats, outputs_json: &[u8]) -> Vec<u8> {
    let (compiled, linked, cached) = (stats.compiled, stats.linked, stats.cached);
    let stats = format!(r#"{{ "compiled": {compiled}, "linked": {linked}, "cached": {cached} }}"#);
    let start = format!("{{\n  \"version\": 1,\n  \"stats\": {stats},");
    [
        start.as_bytes(),
        BEFORE_OUTPUTS,
        outputs_json,
        AFTER_OUTPUTS,
    ]
    .concat()
}

/// Finds the `outputs_json` that [`report_json`] was given.
pub(crate) fn outputs_json_of(report: &[u8]) -> Option<&[u8]> {
    let start = report
        .windows(BEFORE_OUTPUTS.len())
        .position(|it| it == BEFORE_OUTPUTS)?;
    report[start + BEFORE_OUTPUTS.len()..].strip_suffix(AFTER_OUTPUTS)
}

pub(crate) fn read_outputs(report_json: &[u8]) -> serde_json::Result<BTreeMap<String, Reflection>> {
    #[derive(serde::Deserialize)]
    struct Report {
        outputs: BTreeMap<String, Reflection>,
    }
    serde_json::from_slice(report_json).map(|Report { outputs }| outputs)
}
