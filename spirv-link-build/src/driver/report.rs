//! What a build did, for the caller.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::base::Diagnostic;
use crate::emit::report::{Stats, read_outputs};
use crate::host::cache::Digest;
use crate::host::out_dir::OutDir;
use crate::reflect::Reflection;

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

impl Report {
    /// The [`Output::reflection`] of the output `name`, if there is one.
    pub fn reflection(&self, name: &str) -> Option<&Reflection> {
        self.outputs
            .iter()
            .find(|it| it.name == name)
            .map(Output::reflection)
    }
}

/// Those of all outputs, read when one is first asked for: most builds never do.
pub(super) struct Reflections {
    pub(super) report_json: Vec<u8>,
    parsed: OnceLock<BTreeMap<String, Reflection>>,
}

impl Reflections {
    pub(super) fn new(report_json: Vec<u8>) -> Arc<Self> {
        Arc::new(Self {
            report_json,
            parsed: OnceLock::new(),
        })
    }
}

impl fmt::Debug for Reflections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reflections").finish_non_exhaustive()
    }
}

/// The digests of an output's SPIR-V and WGSL, where it has them.
pub(crate) type Contents = [Option<Digest>; 2];

/// One linked module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Its key in `report.json`.
    pub name: String,
    /// Its `.spv` file. There is none if SPIR-V cannot express it: see [`Reflection::forms`].
    pub path: PathBuf,
    /// Its `.wgsl` file, which outputs for wgpu have.
    pub wgsl_path: Option<PathBuf>,
    pub(crate) contents: Contents,
    /// Of what generated code and pipeline layouts depend on.
    pub(crate) interface: Digest,
    reflections: Arc<Reflections>,
}

impl Output {
    pub(super) fn new(
        out: &OutDir,
        name: &str,
        contents: Contents,
        interface: Digest,
        reflections: &Arc<Reflections>,
    ) -> Self {
        let [path, wgsl_path] = out.paths_of(name);
        Self {
            name: name.into(),
            path,
            wgsl_path: contents[1].map(|_| wgsl_path),
            contents,
            interface,
            reflections: reflections.clone(),
        }
    }

    /// Its entry points, final bindings and layouts, with their names, as `report.json` has them.
    pub fn reflection(&self) -> &Reflection {
        let Reflections {
            report_json,
            parsed,
        } = &*self.reflections;
        // The text is this crate's own, and a cached copy has passed its checksum.
        &parsed.get_or_init(|| read_outputs(report_json).unwrap_or_default())[&self.name]
    }
}
