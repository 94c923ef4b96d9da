//! Files, processes, the environment and Cargo. No other layer touches them.

pub(crate) mod cache;
pub(crate) mod cargo;
pub(crate) mod changes;
pub(crate) mod console;
pub(crate) mod dependencies;
pub(crate) mod depfile;
pub(crate) mod files;
pub(crate) mod jobs;
pub(crate) mod observations;
pub(crate) mod out_dir;
pub(crate) mod paths;
pub(crate) mod program;
pub(crate) mod recheck;
pub(crate) mod rerun;
pub(crate) mod terminal;
pub(crate) mod toolchain;
pub(crate) mod trace;
pub(crate) mod walk;
pub(crate) mod watch_list;
