//! One build, and the ways to start it: from a build script, the command or the watcher.

mod build;
pub(crate) mod builder;
mod defines;
mod excerpts;
#[cfg(feature = "watch")]
pub(crate) mod expected;
mod faults;
#[cfg(feature = "watch")]
pub(crate) mod live;
mod live_file;
mod no_change;
mod pins;
pub(crate) mod report;
pub(crate) mod setup;
mod writing;
