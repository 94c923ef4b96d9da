//! Reads the manifest, the folders and the shader crates, and plans what to compile and link.

pub(crate) mod crates;
pub(crate) mod faults;
pub(crate) mod manifest;
pub(crate) mod modules;
pub(crate) mod plan;
