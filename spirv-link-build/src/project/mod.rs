//! Reads the manifest, the folders and the shader crates, and plans what to compile and link.

pub(crate) mod crates;
pub(crate) mod manifest;
pub(crate) mod modules;
pub(crate) mod plan;

pub(crate) use crates::{PackageId, Packages};
pub(crate) use manifest::{Manifest, Optimize};
pub(crate) use modules::ModuleFolders;
pub(crate) use plan::{
    BuildPlan, Compilation, CompilationId, Compilations, DiscoveredFile, Discovery, LinkInput,
    LoadedFile, OutputPlan, Overrides, Selection, file_key,
};
