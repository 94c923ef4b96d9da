//! The outputs that a build is to link.

use std::sync::Arc;

use super::compilations::CompilationId;
use crate::base::{BindPoint, Map, OnCollision, Relocations, StageCheck, Target};
use crate::project::manifest::{Flags, Optimize};

/// A compilation whose module goes into an output.
#[derive(Clone)]
pub(crate) struct LinkInput {
    pub(crate) compilation: CompilationId,
    /// The compilations that its imports are sought in before all others.
    pub(crate) looks_first_in: Option<Arc<[CompilationId]>>,
    /// Whether it is there only because another input imports it.
    pub(crate) is_internal: bool,
}

impl LinkInput {
    pub(crate) fn new(
        compilation: CompilationId,
        looks_first_in: Option<Arc<[CompilationId]>>,
    ) -> Self {
        Self {
            compilation,
            looks_first_in,
            is_internal: false,
        }
    }

    pub(crate) fn imported(compilation: CompilationId) -> Self {
        Self {
            is_internal: true,
            ..Self::new(compilation, None)
        }
    }
}

/// One module to link.
#[derive(Clone)]
pub(crate) struct OutputPlan {
    pub(crate) name: String,
    /// The name of its table, if it is a permutation.
    pub(crate) family: Option<String>,
    /// The order of these decides which of them keeps a contested binding.
    pub(crate) members: Vec<LinkInput>,
    pub(crate) options: OutputOptions,
    /// This is kept apart from `options`, since it does not change the link.
    pub(crate) optimize: Optimize,
}

impl OutputPlan {
    /// Its name, or that of its table if it is a permutation.
    pub(crate) fn table(&self) -> &str {
        self.family.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct OutputOptions {
    pub(crate) flags: Flags,
    pub(crate) target: Target,
    pub(crate) debug_info: bool,
    pub(crate) on_collision: Option<OnCollision>,
    pub(crate) pins: Map<String, BindPoint>,
    pub(crate) stage_check: StageCheck,
    /// Whether the manifest has `sets = "shared"`.
    pub(crate) shares_sets: bool,
    pub(crate) relocations: Relocations,
}

/// A key that is equal for two outputs which would be written to one file.
pub(crate) fn file_key(name: &str) -> String {
    if cfg!(any(windows, target_os = "macos")) {
        name.to_lowercase()
    } else {
        name.into()
    }
}
