//! Writes `report.json`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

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
    let mut json = Vec::new();
    let indented = Indented {
        line_start: b",\n    ".to_vec(),
        is_empty: false,
    };
    let mut serializer = Serializer::with_formatter(&mut json, indented);
    reflection.serialize(&mut serializer).map_err(failed)?;
    Ok(json)
}

/// Lays out JSON as serde_json's pretty printer does, but can start at any depth and writes a whole
/// indent at once. Writing it level by level took 8% of an unoptimised build after a library edit.
struct Indented {
    /// A comma, a line break, and the indent of the present level.
    line_start: Vec<u8>,
    /// Whether the innermost array or object has no member yet.
    is_empty: bool,
}

impl Indented {
    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.line_start.extend_from_slice(b"  ");
        self.is_empty = true;
        out.write_all(bracket)
    }

    fn member(&mut self, out: &mut (impl Write + ?Sized), is_first: bool) -> io::Result<()> {
        self.is_empty = false;
        out.write_all(&self.line_start[usize::from(is_first)..])
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.line_start.truncate(self.line_start.len() - 2);
        if !std::mem::take(&mut self.is_empty) {
            out.write_all(&self.line_start[1..])?;
        }
        out.write_all(bracket)
    }
}

impl Formatter for Indented {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.member(out, first)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.member(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }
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
