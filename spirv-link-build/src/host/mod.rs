//! Files, processes, the environment and Cargo. No other layer touches them.

pub(crate) mod cache;
pub(crate) mod cargo;
pub(crate) mod changes;
pub(crate) mod consulted;
pub(crate) mod dependencies;
pub(crate) mod depfile;
pub(crate) mod facts;
pub(crate) mod files;
pub(crate) mod jobs;
pub(crate) mod out_dir;
pub(crate) mod paths;
pub(crate) mod program;
pub(crate) mod rerun;
pub(crate) mod terminal;
pub(crate) mod trace;
pub(crate) mod walk;
