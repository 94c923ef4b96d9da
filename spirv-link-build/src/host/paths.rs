//! Names for files that stay the same when a project moves: keys, messages and reports use these.

use std::iter::repeat_n;
use std::path::{Component, Path, PathBuf};

use crate::base::stored;

/// A file is named by its path from the manifest's folder, or in a shader crate as `<crate>/path`.
#[derive(Clone, Debug)]
pub(crate) struct FileNames {
    /// This is canonical, so that `..` leads where it seems to.
    project: PathBuf,
    crates: Vec<(String, PathBuf)>,
}

stored! { struct FileNames { project, crates } }

impl FileNames {
    pub fn new(project: PathBuf) -> Self {
        let crates = Vec::new();
        Self { project, crates }
    }

    pub fn add_crate(&mut self, name: &str, folder: &Path) {
        let taken = |prefix: &str| self.crates.iter().any(|(other, _)| other == prefix);
        let mut prefix = format!("<{name}>/");
        if taken(&prefix) {
            prefix = format!("<{name} {}>/", self.crates.len() + 1);
        }
        self.crates.push((prefix, folder.into()));
    }

    /// [`Self::path`] leads back to the file, unless its path is not Unicode.
    pub fn name(&self, path: &Path) -> String {
        let crates = self.crates.iter().map(|it| (&*it.0, &it.1));
        let mut best: Option<(&str, &[u8])> = None;
        for (prefix, folder) in crates.chain([("", &self.project)]) {
            if let Some(rest) = below(path, folder)
                && best.is_none_or(|(_, other)| rest.len() < other.len())
            {
                best = Some((prefix, rest));
            }
        }
        match best {
            Some(("", [])) => ".".into(),
            Some((prefix, rest)) => slashes(prefix.to_owned() + &String::from_utf8_lossy(rest)),
            None => slashes(route(&self.project, path).to_string_lossy().into_owned()),
        }
    }

    /// Returns `None` for a file of a crate that has not been added.
    pub fn known_path(&self, name: &str) -> Option<PathBuf> {
        let is_known =
            !name.starts_with('<') || self.crates.iter().any(|it| name.starts_with(&it.0));
        is_known.then(|| self.path(name))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        let mut crates = self.crates.iter();
        let inside = crates.find_map(|(prefix, folder)| Some((folder, name.strip_prefix(prefix)?)));
        let (folder, rest) = inside.unwrap_or((&self.project, name));
        join(folder, rest)
    }
}

/// The rest of `path` after `folder`. Unoptimised, bytes are many times faster than components.
fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a [u8]> {
    let folder = folder.as_os_str().as_encoded_bytes();
    match path.as_os_str().as_encoded_bytes().strip_prefix(folder)? {
        [] => Some(&[]),
        [first, rest @ ..] if std::path::is_separator(*first as char) => Some(rest),
        _ => None,
    }
}

/// Whether `name` ends in a dot and `extension`, in any letter case.
pub(crate) fn has_extension(name: &str, extension: &str) -> bool {
    let name = name.as_bytes();
    let dot = name.len().wrapping_sub(extension.len() + 1);
    dot < name.len()
        && name[dot] == b'.'
        && name[dot + 1..].eq_ignore_ascii_case(extension.as_bytes())
}

pub(crate) fn slashes(name: String) -> String {
    if cfg!(windows) {
        name.replace('\\', "/")
    } else {
        name
    }
}

/// The way from `folder` to `path`; `path` itself if they are on different drives.
fn route(folder: &Path, path: &Path) -> PathBuf {
    let pairs = folder.components().zip(path.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.into();
    }
    let up = repeat_n(Component::ParentDir, folder.components().count() - shared);
    up.chain(path.components().skip(shared)).collect()
}

/// `folder.join(relative)` without `.` and doubled or trailing slashes.
pub(crate) fn join(folder: &Path, relative: &str) -> PathBuf {
    if Path::new(relative).has_root() {
        return folder.join(relative).components().collect();
    }
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + relative.len() + 1);
    path.push(folder);
    for part in relative.split('/') {
        if !part.is_empty() && part != "." {
            path.push(part);
        }
    }
    path
}

/// Removes detours such as `lib/../`. The result is only for showing, since `lib` may be a symbolic link.
pub(crate) fn shown(name: &str) -> String {
    if !name.contains("/.") {
        return name.into();
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in name.split('/') {
        match parts.last() {
            Some(_) if part == "." => {}
            Some(&last) if part == ".." && last != ".." && !last.starts_with('<') => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// `name` as seen from the folder named `root`. A crate's files keep their names.
pub(crate) fn from_root(name: &str, root: &str) -> String {
    if root == "." || name.is_empty() || name.starts_with('<') {
        return name.into();
    }
    let top = Path::new("/");
    slashes(
        route(&top.join(root), &top.join(name))
            .display()
            .to_string(),
    )
}

/// The real path of something that exists, without the `\\?\` that compilers on Windows refuse.
pub(crate) fn canonical(path: &Path) -> std::io::Result<PathBuf> {
    let real = path.canonicalize()?;
    match real.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
        Some(plain) if !plain.starts_with("UNC") => Ok(plain.into()),
        _ => Ok(real),
    }
}

/// The real path of something that need not exist yet.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut ancestors = path.ancestors();
    let real = ancestors.find_map(|above| {
        let rest = path.strip_prefix(above).ok()?;
        let mut real = canonical(above).ok()?;
        real.extend(rest);
        Some(real)
    });
    real.unwrap_or(path)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn names_lead_back_to_their_files() {
        let mut names = FileNames::new("/w/app".into());
        names.add_crate("noise", Path::new("/w/app/vendor/noise"));
        for (path, name) in [
            ("/w/app/shaders/a.frag", "shaders/a.frag"),
            ("/w/app/../shared/a.h", "../shared/a.h"),
            ("/w/app/vendor/noise/a.h", "<noise>/a.h"),
            ("/w/app/vendor/noise2/a.h", "vendor/noise2/a.h"),
        ] {
            assert_eq!(names.name(Path::new(path)), name);
            assert_eq!(names.path(name), Path::new(path));
        }
        assert_eq!(names.name(Path::new("/w/apple/a.h")), "../apple/a.h");
    }

    #[test]
    fn sources_are_reported_from_the_root() {
        assert_eq!(from_root("shaders/lib/a.glsl", "shaders"), "lib/a.glsl");
        assert_eq!(from_root("../shaders/a.glsl", "../shaders"), "a.glsl");
        assert_eq!(from_root("vendor/a.spv", "shaders"), "../vendor/a.spv");
        assert_eq!(shown("shaders/../vendor/a.spv"), "vendor/a.spv");
    }
}
