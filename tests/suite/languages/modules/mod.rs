//! Imports by name: WESL, the headers of modules, and each language from the other.

mod across;
mod blocks;
mod builds;
mod crates;
mod errors;
mod headers;
mod includers;
mod ownership;
mod packages;
mod wesl;

use spirv_link_tests::project::Project;

/// A project whose table lists only the first of `files`.
pub(super) fn importing(files: &[(&str, &str)]) -> Project {
    with_manifest("", files)
}

/// The same, with `top` as further lines of the manifest.
pub(super) fn with_manifest(top: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write(
        super::MANIFEST,
        format!(
            "root = '.'\n{top}\n[link.main]\ninputs = ['{}']\n",
            files[0].0
        ),
    );
    project
}

/// The name and the binding of each resource of `main`.
pub(super) fn bindings(project: &Project) -> Vec<(String, u64)> {
    let report = project.report();
    let listed = report["outputs"]["main"]["bindings"]
        .as_array()
        .unwrap()
        .iter();
    listed
        .map(|it| {
            (
                it["name"].as_str().unwrap().into(),
                it["binding"].as_u64().unwrap(),
            )
        })
        .collect()
}

#[track_caller]
fn assert_bindings(project: &Project, expected: &[(&str, u64)]) {
    let found = bindings(project);
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (&*it.0, it.1))),
        expected
    );
}
