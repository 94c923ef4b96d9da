//! What the languages share for running a compiler as a separate program.

mod depfile;
pub mod glslang_log;
pub mod inputs;
pub mod log;
