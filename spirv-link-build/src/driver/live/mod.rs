//! Rebuilds shaders while an application runs.

pub(crate) mod fit;
pub(super) mod serve;
pub(crate) mod watch;
