//! Rebuilds shaders while an application runs.

pub(super) mod serve;
pub(crate) mod watch;
