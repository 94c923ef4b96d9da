//! The `shaders` folder of the repository SaschaWillems/Vulkan, for benchmarks and corpus checks.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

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
