//! Tells Make, Ninja and their like what a build depends on.

use std::path::{Path, PathBuf};

use crate::base::{Diagnostic, Result};
use crate::host::consulted::Consulted;
use crate::host::{files, paths};

/// Writes the rule for `target` to `path`. Files below the current folder get relative paths.
pub(crate) fn write(path: &Path, target: &Path, consulted: &Consulted) -> Result<()> {
    let home = path.with_file_name(".");
    let created = std::fs::create_dir_all(path.with_file_name(""));
    created.map_err(|cause| Diagnostic::io("write", path, cause))?;
    // A folder's time changes with its entries, which is how a new file is noticed.
    let above_absent = consulted.absent.iter().filter_map(|path| {
        let mut above = path.ancestors().skip(1);
        above.find(|folder| folder.is_dir())
    });
    // Depending on a folder that the build writes to would make it run every time.
    let written = [home, target.with_file_name(".")].map(|it| paths::canonical(&it).ok());
    let folders = consulted.folders.iter().map(PathBuf::as_path);
    let mut paths: Vec<&Path> = folders.chain(above_absent).collect();
    paths.sort_unstable();
    paths.dedup();
    paths.retain(|folder| !written.contains(&paths::canonical(folder).ok()));
    paths.extend(consulted.files.iter().map(PathBuf::as_path));

    let here = paths::canonical(Path::new(".")).unwrap_or_default();
    let mut rule = escaped(target)?;
    rule.push(b':');
    let mut empty_rules = Vec::new();
    for path in paths {
        let path = escaped(match path.strip_prefix(&here) {
            Ok(relative) if relative.as_os_str().is_empty() => Path::new("."),
            Ok(relative) => relative,
            Err(_) => path,
        })?;
        rule.extend([b" \\\n  ", &path[..]].concat());
        // Without a rule for it, Make stops at a file that has been removed.
        empty_rules.extend([b"\n", &path[..], b":\n"].concat());
    }
    files::write_if_changed(path, &[&rule[..], b"\n", &empty_rules].concat())?;
    // An unchanged target must still end up younger than an input that was only touched.
    let file = std::fs::File::options().write(true).open(target);
    let touched = file.and_then(|file| file.set_modified(std::time::SystemTime::now()));
    touched.map_err(|cause| Diagnostic::io("write", target, cause).into())
}

fn escaped(path: &Path) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' => {
                let cause = "a depfile cannot hold a line break";
                return Err(Diagnostic::io("depend on", path, cause).into());
            }
            b'$' => text.extend(b"$$"),
            b' ' | b'#' => text.extend([b'\\', byte]),
            b':' if !cfg!(windows) => text.extend(b"\\:"),
            b'\\' if cfg!(windows) => text.push(b'/'),
            _ => text.push(byte),
        }
    }
    Ok(text)
}
