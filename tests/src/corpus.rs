//! The `shaders` folder of the repository SaschaWillems/Vulkan, for benchmarks and corpus checks.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::tools;

/// A subcommand's name, and what runs on the corpus folder. It panics if it fails.
pub type Task = (&'static str, fn(&Path));

/// Reads the arguments `CORPUS [NAME]...`, and runs the named tasks, or all of them.
pub fn run_tasks(program: &str, tasks: &[Task]) -> ExitCode {
    let mut words = std::env::args_os().skip(1);
    let corpus = PathBuf::from(words.next().unwrap_or_default());
    let chosen: Vec<OsString> = words.collect();
    let names: Vec<&str> = tasks.iter().map(|&(name, _)| name).collect();
    let known = |word: &OsString| names.iter().any(|name| word == name);
    if !corpus.is_dir() || !chosen.iter().all(known) {
        eprintln!("usage: {program} CORPUS [{}]...", names.join(" | "));
        return ExitCode::from(2);
    }
    let corpus = std::path::absolute(corpus).unwrap();
    for (name, run) in tasks {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("{name}");
            run(&corpus);
        }
    }
    ExitCode::SUCCESS
}

/// The files below `folder` that have one of `extensions`, sorted.
pub fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path, extensions));
        } else if (path.extension()).is_some_and(|own| extensions.iter().any(|one| own == *one)) {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// Each `.spv` file below `folder` that `spirv-val` passes in `env`, with its contents.
pub fn valid_modules(folder: &Path, env: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = files(folder, &["spv"]).into_iter();
    let all = paths.map(|path| (path.clone(), fs::read(path).unwrap()));
    all.filter(|(_, module)| tools::validate(module, env).is_ok())
        .collect()
}

/// Runs `check` on each item, prints each fault and the count, and panics if there was a fault.
pub fn check_each<T>(
    what: &str,
    items: &[(PathBuf, T)],
    check: impl Fn(&Path, &T) -> Result<(), String>,
) {
    let mut passed = 0;
    for (path, item) in items {
        match check(path, item) {
            Ok(()) => passed += 1,
            Err(fault) => println!("  {}: {}", path.display(), fault.trim_end()),
        }
    }
    println!("  {what}: {passed} of {}", items.len());
    assert!(passed == items.len() && passed > 0, "the check failed");
}

/// glslang alone on one shader, for the build's default target.
pub fn glslang_command(shader: &Path, output: &Path) -> Command {
    let mut command = Command::new(tools::GLSLANG);
    command.args(["--target-env", "vulkan1.2", "-o"]);
    command.args([output, shader]);
    command
}

/// Of every `step`th GLSL shader below `folder`: those that [`glslang_command`] compiles to a valid
/// module, each with that module.
pub fn compiled_glsl(folder: &Path, step: usize) -> Vec<(PathBuf, Vec<u8>)> {
    const STAGES: [&str; 14] = [
        "vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh", "rgen", "rint", "rahit",
        "rchit", "rmiss", "rcall",
    ];
    let scratch = tempfile::tempdir().unwrap();
    let output = scratch.path().join("out.spv");
    let compile = |path: PathBuf| {
        let ran = tools::run(&mut glslang_command(&path, &output));
        let module = fs::read(&output).ok().filter(|_| ran.code == Some(0))?;
        tools::validate(&module, "vulkan1.2").ok()?;
        Some((path, module))
    };
    let shaders = files(folder, &STAGES).into_iter().step_by(step);
    shaders.filter_map(compile).collect()
}

/// A manifest that makes the outputs `shader0`, `shader1` and so on of `shaders`, below `root`.
pub fn manifest_of<'a>(root: &Path, shaders: impl IntoIterator<Item = &'a Path>) -> String {
    let quoted = |path: &Path| toml::Value::from(path.to_str().unwrap());
    let tables = shaders.into_iter().enumerate().map(|(index, path)| {
        let input = quoted(path.strip_prefix(root).unwrap());
        format!("[link.shader{index}]\ninputs = [{input}]\n")
    });
    format!("root = {}\n{}", quoted(root), String::from_iter(tables))
}

/// Prints how many files each group has, and the first of them.
pub fn print_groups(folder: &Path, groups: &BTreeMap<impl Display, Vec<PathBuf>>) {
    for (title, paths) in groups {
        let first = paths[0].strip_prefix(folder).unwrap().display();
        println!("  {:5} {title} (first: {first})", paths.len());
    }
}
