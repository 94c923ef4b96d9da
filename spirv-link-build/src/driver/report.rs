//! What a build did, for the caller.

use std::path::PathBuf;

use crate::base::Diagnostic;
use crate::emit::report::Stats;
use crate::host::cache::Digest;
use crate::host::out_dir::OutDir;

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

impl Output {
    pub(super) fn new(out: &OutDir, name: &str, contents: Digest, interface: Digest) -> Self {
        Self {
            name: name.into(),
            path: out.path_of(name),
            contents,
            interface,
        }
    }
}
