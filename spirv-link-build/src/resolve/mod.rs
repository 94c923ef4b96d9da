//! Decides what goes into each output: which discovered files belong together, and which modules
//! and libraries their imports and prototypes bring in.

mod candidates;
mod grouping;
mod precedence;
mod search;
mod unresolved;

pub(crate) use search::Search;
