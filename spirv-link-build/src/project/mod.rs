//! From the manifest, the folders and the shader crates to a list of outputs.

pub(crate) mod crates;
pub(crate) mod discover;
pub(crate) mod manifest;
