//! The lexer and the C-like preprocessor that the languages share.
//!
//! A language adds its own directives and predefined macros through [`preprocessor::Dialect`].

pub mod as_written;
pub mod condition;
pub mod lines;
pub mod macros;
pub mod numbers;
pub mod output;
pub mod preprocessor;
pub mod scanned;
pub mod switches;
pub mod tag;
