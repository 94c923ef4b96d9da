//! What a build is given.

use std::path::PathBuf;
use std::sync::Arc;

use crate::host::{Cache, Console, Jobs, OutDir};
use crate::project::Overrides;
use crate::steps::Pass;

/// Who takes the results.
#[derive(Clone)]
pub(crate) enum Purpose {
    Build,
    /// A watcher needs each product, so no build is skipped for it.
    #[cfg(feature = "watch")]
    Watch,
    /// A running application gets the products from memory, with its resources where it expects them.
    #[cfg(feature = "watch")]
    Serve(Arc<super::expected::Compiled>),
}

pub(super) struct Setup<'a> {
    pub purpose: Purpose,
    /// Whether an application could start this process again, to have its shaders watched.
    pub can_be_started_again: bool,
    /// A manifest, or the folder in which there may be one.
    pub manifest: PathBuf,
    pub overrides: Overrides,
    pub passes: &'a [Pass],
    pub out: OutDir,
    pub cache: Arc<Cache>,
    pub jobs: Jobs,
    pub console: Console,
}

impl Setup<'_> {
    pub fn writes_files(&self) -> bool {
        #[cfg(feature = "watch")]
        return !matches!(self.purpose, Purpose::Serve(_));
        #[cfg(not(feature = "watch"))]
        true
    }
}
