//! Tells Make, Ninja and their like what a build depends on.

use std::path::{Path, PathBuf};

use crate::base::{Diagnostic, Result, Sort};
use crate::host::watch_list::WatchList;
use crate::host::{files, paths};

/// Writes the rule for `target` to `path`. Files below the current folder get relative paths.
pub(crate) fn write(path: &Path, target: &Path, watched: &WatchList) -> Result<()> {
    let home = path.with_file_name(".");
    let created = std::fs::create_dir_all(path.with_file_name(""));
    created.map_err(|cause| Diagnostic::io("write", path, cause))?;
    // A folder's time changes with its entries, which is how a new file is noticed.
    // Ninja writes its logs beside the manifest, so a second manifest there is not looked for.
    let is_manifest = |path: &Path| path.extension().is_some_and(|it| it == "toml");
    let manifests = Vec::from_iter(watched.files.iter().filter(|it| is_manifest(it)));
    let is_second_manifest =
        |path: &Path| is_manifest(path) && manifests.iter().any(|it| it.parent() == path.parent());
    let absent = watched.absent.iter().filter(|it| !is_second_manifest(it));
    let above_absent = absent.filter_map(|path| {
        let mut above = path.ancestors().skip(1);
        above.find(|folder| folder.is_dir())
    });
    // Depending on a folder that the build writes to would make it run every time.
    let written = [home, target.with_file_name(".")].map(|it| paths::canonical(&it).ok());
    let folders = watched.folders.iter().map(PathBuf::as_path);
    let mut paths: Vec<&Path> = folders.chain(above_absent).collect();
    paths.order();
    paths.dedup();
    paths.retain(|folder| !written.contains(&paths::canonical(folder).ok()));
    paths.extend(watched.files.iter().map(PathBuf::as_path));

    let here = paths::canonical(Path::new(".")).unwrap_or_default();
    let links = path.with_file_name(format!(
        ".{}.links",
        path.file_name().unwrap_or_default().display()
    ));
    let _ = std::fs::remove_dir_all(&links);
    let unspeakable = |path: &Path| {
        Diagnostic::io(
            "name",
            path,
            "Make or Ninja would take a character of it for syntax",
        )
    };
    let mut rule = escaped(target).ok_or_else(|| unspeakable(target))?;
    rule.push(b':');
    let mut empty_rules = Vec::new();
    for (index, path) in paths.into_iter().enumerate() {
        let short = match path.strip_prefix(&here) {
            Ok(relative) if relative.as_os_str().is_empty() => Path::new("."),
            Ok(relative) => relative,
            Err(_) => path,
        };
        let stand_in = || escaped(&link_to(path, &links, index)?);
        let path = escaped(short)
            .or_else(stand_in)
            .ok_or_else(|| unspeakable(path))?;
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

/// Returns `None` for a path that Make and Ninja cannot both read from one spelling.
fn escaped(path: &Path) -> Option<Vec<u8>> {
    let bytes = path.as_os_str().as_encoded_bytes();
    // A home folder, and a member of an archive.
    (!bytes.starts_with(b"~") && !bytes.ends_with(b")")).then_some(())?;
    let mut text = Vec::new();
    for &byte in bytes {
        match byte {
            b'$' => text.extend(b"$$"),
            b' ' | b'#' => text.extend([b'\\', byte]),
            b':' if !cfg!(windows) => text.extend(b"\\:"),
            b'\\' if cfg!(windows) => text.push(b'/'),
            // Old versions of Ninja stop at these, but without links it is they or nothing.
            b'\'' | b'&' | b'[' | b']' if !cfg!(unix) => text.push(byte),
            _ if byte.is_ascii_alphanumeric()
                || !byte.is_ascii()
                || b"/._-+,:@~!(){}".contains(&byte) =>
            {
                text.push(byte)
            }
            _ => return None,
        }
    }
    Some(text)
}

/// Makes a link with a plain name, which has the time of `path` and goes missing with it.
#[cfg(unix)]
fn link_to(path: &Path, folder: &Path, index: usize) -> Option<PathBuf> {
    let link = folder.join(index.to_string());
    std::fs::create_dir_all(folder).ok()?;
    std::os::unix::fs::symlink(
        paths::absolute(path.parent()?).join(path.file_name()?),
        &link,
    )
    .ok()?;
    Some(link)
}

/// Links need privileges here.
#[cfg(not(unix))]
fn link_to(_: &Path, _: &Path, _: usize) -> Option<PathBuf> {
    None
}
