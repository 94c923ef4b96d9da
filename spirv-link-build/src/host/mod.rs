//! Files, processes, the environment and Cargo. No other layer touches them.

pub(crate) mod cache;
pub(crate) mod cargo;
pub(crate) mod changes;
pub(crate) mod consulted;
pub(crate) mod depfile;
pub(crate) mod files;
pub(crate) mod jobs;
pub(crate) mod paths;
pub(crate) mod program;
pub(crate) mod terminal;
