//! From the manifest, the folders and the shader crates to a list of outputs.

pub(crate) mod crates;
pub(crate) mod discover;
pub(crate) mod manifest;
pub(crate) mod modules;

use crate::base::{Diagnostic, ErrorKind};

fn config(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(ErrorKind::Config, message)
}
