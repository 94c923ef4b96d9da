//! The manual stays true to the code.

use std::fs;
use std::path::PathBuf;

use regex_lite::Regex;
use spirv_link_tests::cargo::{App, product_by_path};
use spirv_link_tests::corpus::files;
use spirv_link_tests::project::{Project, checkout};

/// The page on generated code needs the example's shaders, so the example compiles it.
const DOCTESTS: &str = concat!(
    include_str!("../src/manual.rs"),
    include_str!("../../example-app/src/lib.rs")
);

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = files(&checkout().join("docs"), &["md"])
        .into_iter()
        .chain([checkout().join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

#[test]
fn the_files_that_the_readme_shows_make_a_program() {
    let app = App::new("readme", &product_by_path(), "");
    assert_eq!(write_shown(include_str!("../../README.md"), &app), 5);
    app.cargo(&["run"]).ok();
}

#[test]
fn the_files_that_the_page_on_modules_shows_build() {
    let project = Project::new(&[]);
    assert_eq!(
        write_shown(include_str!("../../docs/modules.md"), &project),
        4
    );
    project.build().ok();
    assert_eq!(project.output_names(), ["grass", "rock"]);
}

/// Writes each example that starts with its file's name, and counts them.
fn write_shown(page: &str, project: &Project) -> usize {
    let file = Regex::new(r"(?s)```\S+\n// (\S+)\n(.*?)```").unwrap();
    let shown = file.captures_iter(page);
    shown
        .map(|found| project.write(&found[1], &found[2]))
        .count()
}

#[test]
fn each_page_with_a_rust_example_is_a_doctest() {
    let example = Regex::new(r"(?m)^```rust(,no_run)?$").unwrap();
    for (path, _) in pages().filter(|(_, text)| example.is_match(text)) {
        let name = path.file_name().unwrap().to_str().unwrap();
        // The README's examples are files of one program, which another test builds.
        assert!(
            name == "README.md" || DOCTESTS.contains(name),
            "add {name} to tests/src/manual.rs"
        );
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^:)#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(['`', ',', '.', '#'], "")
            .replace(' ', "-")
    };
    for (path, text) in pages() {
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() {
                path.clone()
            } else {
                path.with_file_name(&found[1])
            };
            assert!(target.exists(), "{}: {}", path.display(), &found[0]);
            if let Some(wanted) = found.get(2) {
                let text = fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|heading| anchor(heading) == wanted.as_str()),
                    "{}: {}",
                    path.display(),
                    &found[0]
                );
            }
        }
    }
}
