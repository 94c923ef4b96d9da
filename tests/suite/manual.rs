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
fn each_step_of_the_tutorial_prints_what_it_shows() {
    let app = App::new("tutorial", &product_by_path(), "");
    let printed = Regex::new(r"(?s)```text\n(.*?)```").unwrap();
    let steps = Vec::from_iter(include_str!("../../docs/tutorial.md").split("\n## "));
    let [_, steps @ .., draw] = &steps[..] else {
        panic!("no steps");
    };
    assert_eq!(steps.len(), 4);
    for step in steps {
        write_shown(step, &app);
        assert_eq!(
            app.cargo(&["run"]).ok().text(),
            printed.captures(step).unwrap()[1]
        );
    }
    let manifest = draw.split("```").nth(1).unwrap().strip_prefix("toml");
    app.write("spirv-link.toml", manifest.unwrap());
    app.build().ok();
    assert!(app.out_dir().join("terrain.wgsl").exists());
}

#[test]
fn the_files_that_the_page_on_slang_shows_build() {
    let project = Project::new(&[]);
    assert_eq!(
        write_shown(include_str!("../../docs/slang-and-hlsl.md"), &project),
        3
    );
    project.build().ok();
    assert_eq!(project.output_names(), ["glow", "post"]);
}

#[test]
fn the_project_that_moves_in_builds() {
    let project = Project::new(&[]);
    assert_eq!(
        write_shown(include_str!("../../docs/moving-in.md"), &project),
        5
    );
    assert!(!project.build().ok().stderr.contains("warning"));
    assert_eq!(
        project.output_names(),
        ["fine_area", "fine_msaa8", "material"]
    );
}

/// Writes each example that starts with its file's name, and counts them.
fn write_shown(page: &str, project: &Project) -> usize {
    let file = Regex::new(r"(?s)```\S+\n(?://|#) (\S+)\n(.*?)```").unwrap();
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
        // These show the files of one program, which other tests build.
        assert!(
            ["README.md", "tutorial.md"].contains(&name) || DOCTESTS.contains(name),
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
            .replace(['`', ',', '.', '#', '?'], "")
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
