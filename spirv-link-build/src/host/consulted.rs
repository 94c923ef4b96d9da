//! What a build looked at: Cargo, a depfile and the watcher each start another when it changes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::program::Search;

#[derive(Debug, Default)]
pub(crate) struct Consulted {
    pub(crate) files: Vec<PathBuf>,
    /// Where a file would change the result if there were one.
    pub(crate) absent: Vec<PathBuf>,
    /// Folders whose entries were listed. A folder comes before those inside it.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) environment: Vec<&'static str>,
    /// For compilers. Its places are apart from `absent`, since no folder above them can be watched.
    pub(crate) search: Search,
}

impl Consulted {
    /// Reads a file and notes it, whether or not it is there.
    pub(crate) fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let read = read_file(path);
        let missing = matches!(&read, Err(cause) if is_missing(cause));
        self.note(path.into(), !missing);
        read
    }

    pub(crate) fn note(&mut self, path: PathBuf, exists: bool) {
        if exists {
            self.files.push(path);
        } else {
            self.absent.push(path);
        }
    }

    /// Drops all that lies in `folder`.
    pub(crate) fn forget(&mut self, folder: &Path) {
        let start = folder.as_os_str().as_encoded_bytes();
        // Unoptimised, comparing bytes first saves most of the time.
        let is_inside = |path: &Path| {
            path.as_os_str().as_encoded_bytes().starts_with(start) && path.starts_with(folder)
        };
        for paths in [&mut self.files, &mut self.absent, &mut self.folders] {
            paths.retain(|path| !is_inside(path) || path.iter().any(|part| part == ".."));
        }
    }

    /// Sorts each list and drops repeats.
    pub(crate) fn tidy(&mut self) {
        for paths in [&mut self.files, &mut self.absent, &mut self.folders] {
            paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            paths.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
        }
        self.environment.extend(&self.search.variables);
        self.environment.sort_unstable();
        self.environment.dedup();
    }
}

/// As [`fs::read`], but a pipe or a device, which might never end, is refused.
pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    if found.is_file() {
        fs::read(path)
    } else if found.is_dir() {
        Err(io::ErrorKind::IsADirectory.into())
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

pub(crate) fn is_missing(cause: &io::Error) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    matches!(cause.kind(), NotFound | NotADirectory)
}
