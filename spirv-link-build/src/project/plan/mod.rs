//! Decides what to compile and what to link, from the manifest and the files on disk.

mod compilations;
mod discovery;
mod outputs;
mod planner;
mod tables;
mod tested_modules;

pub(crate) use compilations::{Compilation, CompilationId, Compilations, LoadedFile, Selection};
pub(crate) use discovery::{DiscoveredFile, Discovery};
pub(crate) use outputs::{LinkInput, OutputPlan, file_key};
pub(crate) use planner::Overrides;
use planner::Planner;
pub(crate) use tested_modules::TestPlan;

use crate::base::{Error, Result};
use crate::host::walk::Globs;
use crate::host::{Observations, OutDir};
use crate::project::packages::{PackageId, Packages};

pub(crate) struct BuildPlan {
    /// The outputs of the `[link.*]` tables, sorted by name.
    pub listed: Vec<OutputPlan>,
    pub discovery: Option<Discovery>,
    /// Every module below the root, if the build is to check them all.
    pub modules: Vec<CompilationId>,
    pub tests: TestPlan,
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
    let modules = match overrides.checks_modules {
        true => discovery::modules(&mut planner, &project)?,
        false => Vec::new(),
    };
    let tests = tested_modules::plan(&mut planner, &project);
    Error::check(planner.faults)?;
    Ok((
        BuildPlan {
            listed,
            discovery,
            modules,
            tests,
        },
        planner.compilations,
    ))
}
