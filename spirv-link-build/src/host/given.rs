//! The files that a build script gives as text. Each stands in for whatever is on disk at its path.

use std::path::{Component, Path, PathBuf};

use crate::base::Map;

/// The texts by their paths, which have no `.` or `..`.
#[derive(Debug, Default)]
pub(crate) struct GivenFiles(Map<PathBuf, String>);

impl GivenFiles {
    /// `texts` are keyed by their paths from `root`.
    pub fn new(root: &Path, texts: &Map<String, String>) -> Self {
        let placed = |(path, text): (&String, &String)| (direct(&root.join(path)), text.clone());
        Self(texts.iter().map(placed).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &Path) -> Option<&String> {
        (!self.is_empty()).then(|| self.0.get(&direct(path)))?
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }

    /// The paths from `folder` of the files that lie at most `depth` levels below it.
    pub fn below(&self, folder: &Path, depth: usize) -> impl Iterator<Item = &Path> {
        let inside = self.paths();
        let inside = inside.filter_map(move |it| it.strip_prefix(direct(folder)).ok());
        inside.filter(move |it| it.iter().count() <= depth)
    }
}

/// Resolves `..` without looking at the disk, where the folders need not exist.
fn direct(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(direct.pop()),
            part => direct.push(part),
        }
    }
    direct
}
