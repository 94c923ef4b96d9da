//! What a cached step has to provide, and how an attempt at one ends.

use super::recorder::{Input, Recorder};
use crate::base::{Error, Result, Stored};
use crate::host::Digest;

/// A piece of work whose result depends only on the inputs that it records.
pub(crate) trait Step: Sync {
    type Output: Stored + Clone + Send + Sync;
    /// Names something that the step can wait for.
    type Need: Clone + Send + Sync;

    /// What the progress line says while such steps run, such as `Compiling`.
    const ACTIVITY: &'static str;

    /// A verb and its object, such as `compile` and `sky.frag`, for the log.
    fn title(&self) -> (&'static str, &str);

    /// Records the inputs that are known before the step runs. Their names tell kinds of step apart.
    fn declare(&self, recorder: &mut Recorder);

    /// Does the work, and records each input that it discovers on the way.
    fn run(&self, recorder: &mut Recorder) -> Outcome<Self::Output, Self::Need>;

    /// Records today's answer to a query that an earlier run gave to [`Recorder::answer`]. If there
    /// is no answer yet, returns what the step has to wait for.
    fn ask_again(&self, _query: &[u8], _recorder: &mut Recorder) -> Vec<Self::Need> {
        Vec::new()
    }

    /// Tells apart steps that declare the same inputs but may discover different ones. It only
    /// says where to look for the step's list of inputs, and is no part of the result's key.
    fn variant(&self) -> Option<Digest> {
        None
    }
}

#[derive(Clone)]
pub(crate) enum Outcome<T, N> {
    Done(T),
    Failed(Error),
    /// The step has to be attempted again once all of these are there.
    Waiting(Vec<N>),
}

impl<T, N> From<Result<T>> for Outcome<T, N> {
    fn from(result: Result<T>) -> Self {
        result.map_or_else(Self::Failed, Self::Done)
    }
}

/// How one attempt at a step has ended.
pub(crate) struct Attempt<T, N> {
    pub outcome: Outcome<T, N>,
    pub inputs: Vec<Input>,
    /// Whether the outcome came from the cache, or from another step with the same inputs.
    pub is_reused: bool,
    /// This is false if the step may have read more than `inputs`.
    pub knows_all_inputs: bool,
}

impl<T> Attempt<T, std::convert::Infallible> {
    /// The result of a step that has nothing to wait for.
    pub fn into_result(self) -> Result<T> {
        match self.outcome {
            Outcome::Done(value) => Ok(value),
            Outcome::Failed(error) => Err(error),
            Outcome::Waiting(_) => unreachable!("a step waits only for a need that it names"),
        }
    }
}
