//! The manual stays true to the code.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use regex_lite::Regex;
use spirv_link_tests::cargo::{self, App, product_by_path};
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
    let wgpu =
        "wgpu = { version = '31', default-features = false, features = ['std', 'vulkan', 'wgsl'] }";
    let app = App::new(
        "tutorial",
        &(product_by_path() + ", features = ['watch']"),
        wgpu,
    );
    let steps = Vec::from_iter(include_str!("../../docs/tutorial.md").split("\n## "));
    let [_, plain @ .., for_wgpu, live, test] = &steps[..] else {
        panic!("no steps");
    };
    let printed = |step| examples(step).find(|it| it.0 == "text").unwrap().1;
    assert_eq!(plain.len(), 4);
    for step in plain {
        write_shown(step, &app);
        assert_eq!(app.cargo(&["run"]).ok().text(), printed(step));
    }
    write_shown(for_wgpu, &app);
    assert_eq!(app.cargo(&["run"]).ok().text(), printed(plain[3]));

    write_shown(live, &app);
    app.cargo(&["build"]).ok();
    let mut program = Command::new(cargo::target_dir().join("debug/tutorial"));
    let mut running = program.stdout(Stdio::piped()).spawn().unwrap();
    app.edit("shaders/lib/light.wesl", "0.0", "0.25");
    let (sender, lines) = mpsc::channel();
    let output = BufReader::new(running.stdout.take().unwrap());
    std::thread::spawn(move || output.lines().try_for_each(|it| sender.send(it.unwrap())));
    let said = [(); 2].map(|()| {
        lines
            .recv_timeout(Duration::from_secs(120))
            .unwrap_or_default()
            + "\n"
    });
    running.kill().and_then(|()| running.wait()).unwrap();
    assert_eq!(said.concat(), printed(live));

    for page in [test, include_str!("../../docs/testing.md")] {
        write_shown(page, &app);
        assert!(app.cargo(&["test"]).ok().text().contains("1 passed"));
    }
}

/// The files that a page shows, beside those that `tests/fixtures/manual` has for it.
fn project_of(name: &str) -> Project {
    let fixture = checkout().join("tests/fixtures/manual").join(name);
    let project = if fixture.exists() {
        Project::copy_of(&fixture)
    } else {
        Project::new(&[])
    };
    write_shown(&page(name), &project);
    project
}

fn page(name: &str) -> String {
    pages()
        .find(|it| it.0.file_stem().unwrap() == name)
        .unwrap()
        .1
}

#[test]
fn each_shader_manifest_and_command_in_the_manual_works() {
    for (path, text) in pages() {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let project = project_of(name);
        if !project.path("shaders").exists() && !project.path("src/material.wesl").exists() {
            project.write("shaders/sky.wesl", "@fragment fn paint() {}");
        }
        let mut uses_files = false;
        for (language, example) in examples(&text) {
            let is_named = file_name(example).is_some();
            match language {
                "toml" if !is_named => {
                    project.write("example.toml", example);
                    let built = project.run(&["build", "--manifest", "example.toml"]);
                    assert!(
                        !built.stderr.contains("error"),
                        "{name}:\n{example}\n{}",
                        built.stderr
                    );
                    built.ok();
                }
                "sh" => example.lines().for_each(|line| run_if_ours(line, &project)),
                "wgsl" | "glsl" | "slang" => {
                    assert!(is_named, "{name} has a shader without a path:\n{example}");
                    uses_files = true;
                }
                // The other tests of this file, the doctests and the tests of depfiles take these.
                "toml" | "rust" | "rust,no_run" | "text" | "make" | "ninja" => {}
                _ => panic!("no test takes the example in `{language}` of {name}"),
            }
        }
        if uses_files {
            project.run(&["check"]).ok();
        }
    }
}

fn run_if_ours(line: &str, project: &Project) {
    let words = Vec::from_iter(line.split_whitespace().skip_while(|it| it.contains('=')));
    if let ["spirv-link-build", arguments @ ..] = &words[..] {
        project.run(arguments).ok();
    }
}

#[test]
fn the_page_on_modules_shows_real_errors() {
    let (project, text) = (project_of("modules"), page("modules"));
    project.write(
        "shaders/lib/fog.wesl",
        "import package::lib::math::sqaure;\nfn fog() -> f32 { return sqaure(2.0); }",
    );
    project.write(
        "shaders/sky.wesl",
        "import package::lib::fog::fog;\n@fragment fn paint() { _ = fog(); }",
    );
    project
        .build()
        .fails(&[examples(&text).find(|it| it.0 == "text").unwrap().1]);

    project.write("spirv-link.toml", "defines.BOOST = true");
    project.write(
        "shaders/sky.wesl",
        "@fragment fn paint() { _ = package::lib::exposure::brightness(); }",
    );
    project.build().fails(&["exposure.wesl", "`gain`"]);
}

#[test]
fn the_pages_on_slang_and_on_moving_in_make_the_outputs_that_they_name() {
    for (name, outputs) in [
        ("slang-and-hlsl", &["glow", "post"][..]),
        ("moving-in", &["fine_area", "fine_msaa8", "material"]),
    ] {
        let project = project_of(name);
        assert!(!project.build().ok().stderr.contains("warning"));
        assert_eq!(project.output_names(), outputs);
    }
}

/// The language and the text of each example on a page.
fn examples(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|it| it.split_once('\n'))
}

/// Splits off the first line of an example, if that is a comment with a file's path.
fn file_name(example: &str) -> Option<(&str, &str)> {
    let (first, rest) = example.split_once('\n')?;
    let path = first.strip_prefix("// ").or(first.strip_prefix("# "))?;
    (!path.contains(' ')).then_some((path, rest))
}

/// Writes each example that starts with its file's name, and counts them.
fn write_shown(page: &str, project: &Project) -> usize {
    let shown = examples(page).filter_map(|it| file_name(it.1));
    shown.map(|(path, text)| project.write(path, text)).count()
}

#[test]
fn each_page_with_a_rust_example_is_a_doctest() {
    let example = Regex::new(r"(?m)^```rust(,no_run)?$").unwrap();
    for (path, _) in pages().filter(|(_, text)| example.is_match(text)) {
        let name = path.file_name().unwrap().to_str().unwrap();
        // These show the files of one program, which other tests build.
        assert!(
            ["README.md", "tutorial.md", "testing.md"].contains(&name) || DOCTESTS.contains(name),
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
