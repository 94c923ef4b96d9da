//! Random programs, each built from several files and compared with the same program as one file.

pub mod glsl;
mod glsl_source;
pub mod slang;
mod slang_source;
pub mod wesl;
mod wesl_source;

use std::collections::BTreeSet;

use crate::gpu::{Resource, Run};
use crate::project::Project;

/// What the uniform buffer with this index holds.
fn contents(index: usize) -> Resource {
    Resource::Uniform((0..256).map(|at| (index * 300 + at) as f32).collect())
}

/// Binds something to each binding that is not `taken`, since wgpu numbers a group without gaps.
fn fill_gaps(run: Run, taken: &BTreeSet<u32>) -> Run {
    let unused = (0..*taken.last().unwrap()).filter(|it| !taken.contains(it));
    unused.fold(run, |run, binding| run.bind(0, binding, contents(0)))
}

/// A failure with all that is needed to repeat it.
fn explain(seed: u64, cause: &str, project: &Project, files: &[(String, String)]) -> String {
    let manifest = String::from_utf8(project.read("spirv-link.toml")).unwrap();
    let files = files
        .iter()
        .map(|(name, text)| format!("\n// {name}\n{text}"));
    format!(
        "seed {seed}: {cause}\n{manifest}\n{}",
        String::from_iter(files)
    )
}
