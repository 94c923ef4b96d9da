//! What a worker sends back for one compilation.

use crate::base::{Map, stored};
use crate::compile::hlsl::declarations::Declaration;
use crate::module::Semantic;

#[derive(Default)]
pub struct Reply {
    pub succeeded: bool,
    pub log: String,
    pub code: Vec<u8>,
    /// The files that the compiler has read.
    pub files: Vec<String>,
    pub reflection: Reflection,
}

#[derive(Default)]
pub struct Reflection {
    /// Whether no compiler has described the file, so that its text has to tell.
    pub is_missing: bool,
    pub declarations: Vec<Declaration>,
    /// For each entry point: the semantics of its inputs and outputs, keyed by their names in SPIR-V.
    pub entry_points: Map<String, Map<String, Semantic>>,
    /// The size and the alignment of each loose uniform.
    pub uniforms: Map<String, (u32, u32)>,
}

impl Reply {
    /// A success of which nothing more is known.
    pub fn unreflected() -> Self {
        let reflection = Reflection {
            is_missing: true,
            ..Reflection::default()
        };
        Self {
            succeeded: true,
            reflection,
            ..Self::default()
        }
    }
}

stored! {
    struct Reply { succeeded, log, code, files, reflection }
    struct Reflection { is_missing, declarations, entry_points, uniforms }
    struct Semantic { name, index }
}
