//! What all steps of one build share.

use std::fmt;
use std::sync::Arc;

use crate::base::{Result, WgpuVersion};
use crate::engine::Engine;
use crate::host::{Digest, Jobs, Observations, OutDir};
use crate::module::Module;
use crate::project::Manifest;

pub(crate) struct Context<'a> {
    pub engine: &'a Engine<'a>,
    pub out: &'a OutDir,
    pub observed: &'a Observations,
    pub jobs: &'a Jobs,
    pub manifest: &'a Manifest,
    /// The name of the project's shader folder.
    pub root: String,
    pub wgpu_version: WgpuVersion,
    /// Whether the generated code reloads its shaders, if it has the module `live`.
    pub live: Option<bool>,
    pub passes: &'a [Pass],
}

type PassError = Box<dyn std::error::Error + Send + Sync>;
type PassFn = dyn Fn(&str, &mut Module) -> Result<(), PassError> + Send + Sync;

/// A user's function over each linked module.
#[derive(Clone)]
pub(crate) struct Pass {
    pub key: Digest,
    pub run: Arc<PassFn>,
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pass").field(&self.key).finish()
    }
}
