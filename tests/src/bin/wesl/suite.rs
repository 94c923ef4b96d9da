//! The cases that WESL's tools share.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use serde::Deserialize;
use spirv_link_tests::project::Project;
use spirv_link_tests::tools::Ran;
use spirv_link_tests::{corpus, tools};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    name: String,
    wesl_src: BTreeMap<String, String>,
    expected_wgsl: String,
}

#[derive(Deserialize)]
struct SyntaxCase {
    src: String,
    #[serde(default)]
    fails: bool,
}

/// A library, since few cases have an entry point.
const MANIFEST: &str = "root = '.'\nlink.main = { inputs = ['main.wgsl'], create-library = true }";

fn read<T: serde::de::DeserializeOwned>(folder: &Path, name: &str) -> Vec<T> {
    let path = folder.join("wesl-testsuite/src/test-cases-json").join(name);
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn build<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> (Project, Ran) {
    let project = Project::new(&Vec::from_iter(files));
    project.write("spirv-link.toml", MANIFEST);
    let ran = tools::run(
        project
            .build_command()
            .env("SPIRV_LINK_TRACE", project.beside("trace")),
    );
    (project, ran)
}

/// Sorted, each as its tokens, without comments and optional commas.
fn declarations(text: &str) -> Vec<String> {
    let token = Regex::new(r"(?s)/\*.*?\*/|//[^\n]*|(\w+|\S)").unwrap();
    let (mut found, mut current, mut depth) = (Vec::new(), String::new(), 0);
    for token in token
        .captures_iter(text)
        .filter_map(|it| Some(it.get(1)?.as_str()))
    {
        current += &format!("{token} ");
        depth += i32::from(token == "{") - i32::from(token == "}");
        if depth == 0 && matches!(token, ";" | "}") {
            found.push(
                std::mem::take(&mut current)
                    .replace(", }", "}")
                    .replace(", )", ")"),
            );
        }
    }
    found.sort();
    found
}

/// Whether the case built. One whose expected text naga refuses must be refused too.
fn check(case: &Case) -> Result<bool, String> {
    let (project, ran) = build(case.wesl_src.iter().map(|(name, text)| (&**name, &**text)));
    let composed = fs::read_to_string(project.beside("trace/main.wgsl.composed.wgsl"));
    let got = declarations(composed.as_ref().unwrap_or(&case.wesl_src["./main.wgsl"]));
    if got != declarations(&case.expected_wgsl) {
        return Err(format!("composed {got:#?}\n{}", ran.stderr));
    }
    let (_, expected) = build([("main.wgsl", &*case.expected_wgsl)]);
    if ran.code != expected.code {
        return Err(format!(
            "{}\nbut for the expected text:\n{}",
            ran.stderr, expected.stderr
        ));
    }
    if ran.code != Some(0) {
        println!(
            "  expects invalid WGSL: {}: {}",
            case.name,
            expected.stderr.lines().next().unwrap_or_default()
        );
        return Ok(false);
    }
    tools::validate(&project.output("main"), "spv1.6").map(|()| true)
}

pub fn run(folder: &Path) {
    let cases = ["importCases.json", "conditionalTranslationCases.json"]
        .map(|name| read::<Case>(folder, name));
    let cases = Vec::from_iter(
        cases
            .into_iter()
            .flatten()
            .map(|it| (PathBuf::from(&it.name), it)),
    );
    let built = std::cell::Cell::new(0);
    corpus::check_each(
        "composed to the expected declarations",
        &cases,
        |_, case| check(case).map(|is_built| built.set(built.get() + usize::from(is_built))),
    );
    println!("  of those, built to a valid module: {}", built.get());

    let cases = read::<SyntaxCase>(folder, "importSyntaxCases.json");
    let cases = Vec::from_iter(cases.into_iter().map(|it| (PathBuf::from(&it.src), it)));
    corpus::check_each(
        "import statements taken or refused as expected",
        &cases,
        |_, case| {
            let (_, ran) = build([("main.wgsl", &*case.src)]);
            (ran.code == Some(case.fails.into()))
                .then_some(())
                .ok_or(ran.stderr)
        },
    );
}
