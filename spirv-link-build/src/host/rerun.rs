//! Tells Cargo when to run the build script again.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::watch_list::WatchList;
use crate::base::{Diagnostic, Set, Sort};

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

/// Makes Cargo rerun the script when something in `watched` changes.
///
/// Cargo watches a folder with all below it, so none is watched that holds one of `written`.
/// `scratch` is a folder in `OUT_DIR`. Gives warnings about what cannot be watched.
pub(crate) fn print_rerun(
    watched: &WatchList,
    written: &[&Path],
    scratch: &Path,
) -> Vec<Diagnostic> {
    let is_quiet = |path: &Path| {
        let real = crate::host::paths::canonical(path).unwrap_or_else(|_| path.into());
        !written.iter().any(|written| written.starts_with(&real))
            && !real.join("target/CACHEDIR.TAG").exists()
    };
    let (mut warnings, holders) = (Vec::new(), holders(&watched.files));
    let mut folders: HashSet<&Path> = HashSet::new();
    let is_covered = |folders: &HashSet<&Path>, path: &Path| {
        let inside = path.ancestors().take_while(|path| !path.ends_with(".."));
        !folders.is_empty() && inside.into_iter().any(|path| folders.contains(path))
    };
    // Beside `target/` lie `src/` and `.git/`, so there only folders with shaders are watched.
    let with_files: HashSet<&Path> = watched.files.iter().flat_map(|it| it.ancestors()).collect();
    let mut noisy: Vec<&Path> = Vec::new();
    for folder in watched.folders.iter().filter_map(|path| nameable(path)) {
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
    for folder in holders.iter().filter(|&it| nameable(it) == Some(it)) {
        if !is_covered(&folders, folder) && is_quiet(folder) && is_small(folder) {
            folders.insert(folder);
        }
    }
    let absent = watched.absent.iter().map(PathBuf::as_path);
    let absent: Vec<&Path> = absent.filter(|path| !is_covered(&folders, path)).collect();
    let links = scratch.join("absent");
    let sought = watched.absent_programs.iter().map(PathBuf::as_path);
    let linked = Vec::from_iter(absent.iter().copied().chain(sought));
    if !linked.is_empty() {
        if nameable(&links) == Some(&links) && link_to_absent(&linked, &links).is_ok() {
            folders.insert(&links);
        } else {
            let above = absent.iter().filter_map(|path| {
                let mut ancestors = nameable(path)?.ancestors();
                ancestors.find(|folder| folder.is_dir())
            });
            folders.extend(above.filter(|folder| is_quiet(folder)));
        }
    }
    let files = watched.files.iter().filter_map(|file| {
        let path = nameable(file).filter(|path| *path == file || is_quiet(path))?;
        (!is_covered(&folders, path)).then_some(path)
    });
    let mut paths: Vec<&Path> = files.chain(folders.iter().copied()).collect();
    // Cargo runs a script in every build if it watches a missing path.
    let missing = scratch.join("unknown-input");
    paths.extend(nameable(&missing).filter(|_| watched.is_incomplete));
    paths.order_by_key(|path| path.as_os_str());
    print_paths(paths);
    for name in watched.variables.iter().map(|it| it.display()) {
        println!("cargo::rerun-if-env-changed={name}");
    }
    warnings
}

/// The folders that hold `files` and the links to them, and the links among those folders' parents.
///
/// Cargo compares times. When an older file takes the place of another, or a symbolic link comes to
/// point at one, only the folder or the link has a new time.
fn holders(files: &[PathBuf]) -> BTreeSet<PathBuf> {
    const MOST_LINKS: usize = 8;
    let follow = |path: &PathBuf| Some(path.with_file_name(fs::read_link(path).ok()?));
    let hops = files
        .iter()
        .flat_map(|file| std::iter::successors(Some(file.clone()), follow).take(MOST_LINKS));
    let parents = Set::from_iter(hops.filter_map(|hop| Some(hop.parent()?.as_os_str().to_owned())));
    let links = parents
        .iter()
        .flat_map(|it| Path::new(it).ancestors())
        .filter(|it| it.is_symlink());
    links
        .chain(parents.iter().map(Path::new))
        .map(Path::to_owned)
        .collect()
}

/// Whether a folder is small enough for Cargo to scan at every build, and is not a whole package.
fn is_small(folder: &Path) -> bool {
    const MOST_ENTRIES: usize = 5000;
    let is_package = ["Cargo.toml", ".git"]
        .iter()
        .any(|name| folder.join(name).exists());
    !is_package
        && WalkDir::new(folder)
            .follow_links(true)
            .into_iter()
            .nth(MOST_ENTRIES)
            .is_none()
}

fn unwatchable(folder: &Path) -> Diagnostic {
    let message = format!("Cargo will not notice new files in {}", folder.display());
    Diagnostic::config(message)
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
