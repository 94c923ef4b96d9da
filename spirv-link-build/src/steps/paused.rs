//! Keeps the work of compilations that wait for a batch, so that they need not do it a second time.

use std::sync::Mutex;

use super::query::Query;
use crate::base::{Map, lock};
use crate::compile::{NeededFeatures, PausedWork};
use crate::project::CompilationId;

/// The most memory that kept work may take. A compilation that does not fit starts again after the batch.
const MAX_BYTES: usize = 256 << 20;

pub(super) struct Paused {
    pub work: PausedWork,
    pub features: NeededFeatures,
    /// What the work has asked about modules. The answers are inputs of its result.
    pub queries: Vec<Query>,
}

/// The threads of one build share this.
#[derive(Default)]
pub(super) struct PausedCompilations(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    by_id: Map<CompilationId, Paused>,
    bytes: usize,
}

impl PausedCompilations {
    pub fn keep(&self, id: CompilationId, paused: Paused) {
        let mut kept = lock(&self.0);
        if kept.bytes + paused.work.size <= MAX_BYTES {
            kept.bytes += paused.work.size;
            kept.by_id.insert(id, paused);
        }
    }

    pub fn take(&self, id: CompilationId) -> Option<Paused> {
        let mut kept = lock(&self.0);
        let paused = kept.by_id.remove(&id)?;
        kept.bytes -= paused.work.size;
        Some(paused)
    }
}
