//! What a build did, for the caller.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::base::{Diagnostic, Map, OutputForm, stored};
use crate::emit::report::{Stats, read_outputs};
use crate::host::{Digest, OutDir};
use crate::reflect::Reflection;

/// The result of [`Builder::run`](crate::Builder::run).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// How much work this run took.
    pub stats: Stats,
    /// Every output, rebuilt or not, sorted by name.
    pub outputs: Vec<Output>,
    /// The warnings of the compilers and the linker. A cached result repeats its warnings.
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

#[cfg(feature = "watch")]
impl Report {
    pub(super) fn with_products(
        mut self,

        plans: &[crate::project::OutputPlan],
        products: Vec<crate::steps::Product>,
    ) -> Self {
        for ((output, plan), product) in self.outputs.iter_mut().zip(plans).zip(products) {
            output.product.0 = Some((product, plan.options.target));
        }
        self
    }
}

/// The reflections of all outputs. They are parsed when one is first asked for, which most builds never do.
struct Reflections {
    report_json: Vec<u8>,
    parsed: OnceLock<BTreeMap<String, Reflection>>,
}

impl fmt::Debug for Reflections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reflections").finish_non_exhaustive()
    }
}

/// The digest of an output's file, for each form that it has.
pub(crate) type Contents = Map<OutputForm, Digest>;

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
    #[cfg_attr(not(feature = "watch"), expect(dead_code))]
    pub(crate) contents: Contents,
    #[cfg(feature = "watch")]
    pub(crate) product: WatchedProduct,
    reflections: Arc<Reflections>,
}

/// Only a watcher's builds give each output its product, and its target.
#[cfg(feature = "watch")]
#[derive(Clone, Default)]
pub(crate) struct WatchedProduct(pub Option<(crate::steps::Product, crate::base::Target)>);

#[cfg(feature = "watch")]
impl fmt::Debug for WatchedProduct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WatchedProduct").finish_non_exhaustive()
    }
}

impl Output {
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

/// What a build has made, in a form that the next build can report again if nothing has changed.
#[derive(Clone)]
pub(super) struct BuildSummary {
    pub outputs: Vec<OutputSummary>,
    pub warnings: Vec<Diagnostic>,
    /// How many compilations and links it consists of.
    pub results: usize,
}

#[derive(Clone)]
pub(super) struct OutputSummary {
    pub name: String,
    pub contents: Contents,
}

stored! {
    struct BuildSummary { outputs, warnings, results }
    struct OutputSummary { name, contents }
}

impl BuildSummary {
    pub fn into_report(self, stats: Stats, report_json: Vec<u8>, out: &OutDir) -> Report {
        let parsed = OnceLock::new();
        let reflections = Arc::new(Reflections {
            report_json,
            parsed,
        });
        let outputs = self.outputs.into_iter().map(|it| {
            let path = |form: OutputForm| out.path_of(&form.file_name(&it.name));
            Output {
                path: path(OutputForm::Spirv),
                wgsl_path: it
                    .contents
                    .get(&OutputForm::Wgsl)
                    .map(|_| path(OutputForm::Wgsl)),
                name: it.name,
                contents: it.contents,
                #[cfg(feature = "watch")]
                product: WatchedProduct::default(),
                reflections: reflections.clone(),
            }
        });
        Report {
            stats,
            outputs: outputs.collect(),
            warnings: self.warnings,
        }
    }
}
