//! Files, processes, the environment and Cargo. No other layer touches them.

pub(crate) mod cache;
pub(crate) mod cargo;
pub(crate) mod changes;
pub(crate) mod console;
pub(crate) mod dependencies;
pub(crate) mod depfile;
pub(crate) mod files;
mod given;
pub(crate) mod jobs;
#[cfg(feature = "watch")]
pub(crate) mod live;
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
pub(crate) mod worker;

pub(crate) use cache::{Cache, Digest, Miss, crate_identity, digest_of, naga_identity};
pub(crate) use console::Console;
pub(crate) use given::GivenFiles;
pub(crate) use jobs::Jobs;
pub(crate) use observations::{Aspect, Observations};
pub(crate) use out_dir::OutDir;
pub(crate) use paths::FileNames;
pub(crate) use toolchain::Release;
pub(crate) use trace::Trace;
pub(crate) use watch_list::WatchList;
