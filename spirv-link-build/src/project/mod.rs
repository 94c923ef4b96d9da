//! Reads the manifest, the folders and the packages, and plans what to compile and link.

pub(crate) mod manifest;
pub(crate) mod modules;
pub(crate) mod package;
mod packages;
pub(crate) mod plan;
mod wgpu_version;

pub(crate) use manifest::{Manifest, Optimize};
pub(crate) use modules::ModuleFolders;
pub(crate) use packages::{PackageId, Packages};
pub(crate) use plan::{
    BuildPlan, Compilation, CompilationId, Compilations, DiscoveredFile, Discovery, LinkInput,
    LoadedFile, OutputPlan, Overrides, Selection, TestPlan, file_key,
};
pub(crate) use wgpu_version::wgpu_version;
