//! What a build is given.

use std::path::PathBuf;

use crate::host::{Cache, Console, Jobs, OutDir};
use crate::project::Overrides;
use crate::steps::Pass;

pub(super) struct Setup<'a> {
    /// A manifest, or the folder in which there may be one.
    pub manifest: PathBuf,
    pub overrides: Overrides,
    pub passes: &'a [Pass],
    pub out: OutDir,
    pub cache: Cache,
    pub jobs: Jobs,
    pub console: Console,
}
