//! The outputs that a build is to link.

use std::sync::Arc;

use super::compilations::CompilationId;
use crate::base::{
    BindPoint, BindingOptions, DebugInfo, LinkOptions, Map, OnCollision, Relocations, Set,
    StageCheck, Target,
};
use crate::project::manifest::{Flags, Optimize};

/// A compilation whose module goes into an output.
#[derive(Clone)]
pub(crate) struct LinkInput {
    pub compilation: CompilationId,
    /// The compilations that its imports are sought in before all others.
    pub looks_first_in: Option<Arc<[CompilationId]>>,
    /// Whether it is there only because another input imports it.
    pub is_internal: bool,
}

impl LinkInput {
    pub fn new(compilation: CompilationId, looks_first_in: Option<Arc<[CompilationId]>>) -> Self {
        Self {
            compilation,
            looks_first_in,
            is_internal: false,
        }
    }

    pub fn imported(compilation: CompilationId) -> Self {
        Self {
            is_internal: true,
            ..Self::new(compilation, None)
        }
    }
}

/// One module to link.
#[derive(Clone)]
pub(crate) struct OutputPlan {
    pub name: String,
    /// The name of its table, if it is a permutation.
    pub family: Option<String>,
    /// Whether it is a variant, a permutation or a table with defines of its own.
    pub is_variant: bool,
    /// The order of these decides which of them keeps a contested binding.
    pub members: Vec<LinkInput>,
    pub options: OutputOptions,
    /// This is kept apart from `options`, since it does not change the link.
    pub optimize: Optimize,
}

impl OutputPlan {
    pub fn compilations(&self) -> impl Iterator<Item = CompilationId> {
        self.members.iter().map(|it| it.compilation)
    }

    /// Its name, or that of its table if it is a permutation.
    pub fn table(&self) -> &str {
        self.family.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct OutputOptions {
    pub flags: Flags,
    pub target: Target,
    pub debug_info: DebugInfo,
    pub on_collision: Option<OnCollision>,
    pub pins: Map<String, BindPoint>,
    pub fixed_constants: Set<String>,
    pub stage_check: StageCheck,
    /// Whether the manifest has `sets = "shared"`.
    pub shares_sets: bool,
    pub relocations: Relocations,
}

impl OutputOptions {
    pub fn for_linker(&self, files: Map<String, String>) -> LinkOptions {
        let flags = self.flags;
        LinkOptions {
            target: self.target,
            create_library: flags.create_library,
            allow_partial_linkage: flags.allow_partial_linkage,
            allow_pointer_mismatch: flags.allow_pointer_mismatch,
            use_highest_version: flags.use_highest_version,
            verify_ids: flags.verify_ids,
            remove_dead_code: flags.remove_dead_code,
            on_collision: Some(self.on_collision.unwrap_or_default()),
            name_ray_shaders: true,
            files,
            fixed_constants: self.fixed_constants.clone(),
            bindings: BindingOptions {
                pins: self.pins.clone(),
                stage_check: self.stage_check,
                warns_of_moves: self.on_collision.is_none() && !self.shares_sets,
                relocations: self.relocations.clone(),
            },
        }
    }
}

/// A key that is equal for two outputs which would be written to one file.
pub(crate) fn file_key(name: &str) -> String {
    if cfg!(any(windows, target_os = "macos")) {
        name.to_lowercase()
    } else {
        name.into()
    }
}
