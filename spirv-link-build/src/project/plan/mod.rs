//! Decides what to compile and what to link, from the manifest and the files on disk.

mod compilations;
mod discovery;
mod outputs;
mod planner;
mod tables;

pub(crate) use compilations::{Compilation, CompilationId, Compilations, LoadedFile, Selection};
pub(crate) use discovery::{DiscoveredFile, Discovery};
pub(crate) use outputs::{LinkInput, OutputPlan, file_key};
pub(crate) use planner::Overrides;
use planner::Planner;

use crate::base::{Error, Result};
use crate::host::walk::Globs;
use crate::host::{Observations, OutDir};
use crate::project::packages::{PackageId, Packages};

pub(crate) struct BuildPlan {
    /// The outputs of the `[link.*]` tables, sorted by name.
    pub listed: Vec<OutputPlan>,
    pub discovery: Option<Discovery>,
}

pub(crate) fn plan(
    packages: &mut Packages,
    overrides: &Overrides,
    out: &OutDir,
    observed: &Observations,
) -> Result<(BuildPlan, Compilations)> {
    let project = packages.get(PackageId::PROJECT);
    let mut planner = Planner {
        packages,
        overrides,
        out,
        observed,
        globs: Globs::new(out, observed),
        sources: Default::default(),
        compilations: Compilations::default(),
        faults: Vec::new(),
    };
    let has_tables = !project.manifest.tables.is_empty();
    let listed = match has_tables {
        true => tables::plan(&mut planner, &project),
        false => Vec::new(),
    };
    let discovers = project.manifest.discover.unwrap_or(!has_tables);
    let discovery = discovers.then(|| discovery::discover(&mut planner, &project, &listed));
    let discovery = discovery.transpose()?;
    Error::check(planner.faults)?;
    Ok((BuildPlan { listed, discovery }, planner.compilations))
}
