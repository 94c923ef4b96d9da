//! Runs the steps of a build through the cache. It knows nothing about shaders.
//!
//! A [`Step`] tells a [`Recorder`] about everything that it reads. That one list of inputs is the
//! step's key in the cache and the source of the log's reason for running it again. Its files also
//! join the build's observations, which Cargo watches and the no-change check repeats.

mod history;
mod last_build;
mod recorder;
mod runner;
mod schedule;
mod step;
mod store;
#[cfg(test)]
mod tests;

pub(crate) use last_build::LastBuild;
pub(crate) use recorder::{Recorder, Source};
pub(crate) use runner::Engine;
pub(crate) use schedule::{Next, Schedule};
pub(crate) use step::{Attempt, Outcome, Step};
