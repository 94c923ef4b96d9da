//! Talks to Cargo from a build script.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::base::{Diagnostic, Error, ErrorKind};
use crate::host::consulted::Consulted;

/// `OUT_DIR` alone does not tell, since `cargo run` and `cargo test` set it too.
pub(crate) fn in_build_script() -> bool {
    let set = |name| env::var_os(name).is_some();
    set("OUT_DIR") && set("TARGET") && set("HOST")
}

pub(crate) fn package_folder() -> Option<PathBuf> {
    let folder = env::var_os("CARGO_MANIFEST_DIR");
    folder.filter(|_| in_build_script()).map(PathBuf::from)
}

/// Every line has the prefix, so that no text from a shader can pass for a directive.
fn print_lines(directive: &str, text: &str) {
    for line in text.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        println!("cargo::{directive}={line}");
    }
}

pub(crate) fn warn(text: &str) {
    print_lines("warning", text);
}

/// Reports `error` and ends the process.
pub(crate) fn fail(error: &Error) -> ! {
    if !in_build_script() {
        eprintln!("{error}");
        std::process::exit(1);
    }
    for diagnostic in error.diagnostics() {
        print_lines("error", &diagnostic.to_string());
    }
    // Cargo fails the build for the directive. Any other status makes it dump our output as well.
    std::process::exit(0)
}

/// Watches files that exist.
pub(crate) fn print_files(files: &[PathBuf]) {
    print_paths(files.iter().filter_map(|file| nameable(file)));
}

fn print_paths<'a>(paths: impl IntoIterator<Item = &'a Path>) {
    let line = |path: &Path| format!("cargo::rerun-if-changed={}\n", path.display());
    print!("{}", paths.into_iter().map(line).collect::<String>());
}

/// `path`, or the nearest folder above it that a directive can spell.
fn nameable(path: &Path) -> Option<&Path> {
    path.ancestors().find(|path| {
        let text = path.to_str();
        text.is_some_and(|text| !text.contains(['\n', '\r']) && text.trim() == text)
    })
}

/// Makes Cargo rerun the script when something in `consulted` changes, and at no other time.
///
/// Cargo watches a folder with all below it, so none is watched that holds one of `written`.
/// `scratch` is a folder in `OUT_DIR`. Gives warnings about what cannot be watched.
pub(crate) fn print_rerun(
    consulted: &Consulted,
    written: &[&Path],
    scratch: &Path,
) -> Vec<Diagnostic> {
    let is_quiet = |path: &Path| {
        let real = crate::host::paths::canonical(path).unwrap_or_else(|_| path.into());
        !written.iter().any(|written| written.starts_with(&real))
            && !real.join("target/CACHEDIR.TAG").exists()
    };
    let mut warnings = Vec::new();
    let mut folders: HashSet<&Path> = HashSet::new();
    let is_covered = |folders: &HashSet<&Path>, path: &Path| {
        let inside = path.ancestors().take_while(|path| !path.ends_with(".."));
        !folders.is_empty() && inside.into_iter().any(|path| folders.contains(path))
    };
    // Beside `target/` lie `src/` and `.git/`, so there only folders with shaders are watched.
    let with_files: HashSet<&Path> = consulted
        .files
        .iter()
        .flat_map(|it| it.ancestors())
        .collect();
    let mut noisy: Vec<&Path> = Vec::new();
    for folder in consulted.folders.iter().filter_map(|path| nameable(path)) {
        let in_noisy = noisy.iter().any(|noisy| folder.starts_with(noisy));
        if is_covered(&folders, folder) || (in_noisy && !with_files.contains(folder)) {
            continue;
        } else if is_quiet(folder) {
            folders.insert(folder);
        } else if !in_noisy {
            noisy.push(folder);
            warnings.push(unwatchable(folder));
        }
    }
    let absent = consulted.absent.iter().map(PathBuf::as_path);
    let absent: Vec<&Path> = absent.filter(|path| !is_covered(&folders, path)).collect();
    let links = scratch.join("absent");
    if !absent.is_empty() {
        if nameable(&links) == Some(&links) && link_to_absent(&absent, &links).is_ok() {
            folders.insert(&links);
        } else {
            let above = absent.iter().filter_map(|path| {
                let mut ancestors = nameable(path)?.ancestors();
                ancestors.find(|folder| folder.is_dir())
            });
            folders.extend(above.filter(|folder| is_quiet(folder)));
        }
    }
    let files = consulted.files.iter().filter_map(|file| {
        let path = nameable(file).filter(|path| *path == file || is_quiet(path))?;
        (!is_covered(&folders, path)).then_some(path)
    });
    let mut paths: Vec<&Path> = files.chain(folders.iter().copied()).collect();
    paths.sort_unstable_by_key(|path| path.as_os_str());
    print_paths(paths);
    for name in &consulted.environment {
        println!("cargo::rerun-if-env-changed={name}");
    }
    warnings
}

fn unwatchable(folder: &Path) -> Diagnostic {
    let message = format!("Cargo will not notice new files in {}", folder.display());
    Diagnostic::new(ErrorKind::Config, message)
        .note("the folder also holds what the build writes")
        .help("keep shaders in a folder of their own, or list them by name")
}

/// Fills `folder` with dangling links to `paths`.
///
/// Cargo reruns a script at every build if it watches a missing path. In a watched folder,
/// though, it passes over a dangling link, and follows it once the file is there.
#[cfg(unix)]
fn link_to_absent(paths: &[&Path], folder: &Path) -> io::Result<()> {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder)?;
    for (index, path) in paths.iter().enumerate() {
        // A folder in a header's place counts as absent, but a link to it would not dangle.
        if !path.is_dir() {
            std::os::unix::fs::symlink(path, folder.join(index.to_string()))?;
        }
    }
    // A folder that is younger than the start of the script would count as changed.
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 29);
    fs::File::open(folder)?.set_modified(long_ago)
}

/// Links need privileges here.
#[cfg(not(unix))]
fn link_to_absent(_: &[&Path], folder: &Path) -> io::Result<()> {
    let _ = fs::remove_dir_all(folder);
    Err(io::ErrorKind::Unsupported.into())
}
