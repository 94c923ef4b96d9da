//! What a build looked at: Cargo, a depfile and the watcher each start another when it changes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::cache::Digest;
use super::facts::{Fact, Listing, Probe};
use super::program::{Program, Search};
use crate::base::Sort;

#[derive(Debug, Default)]
pub(crate) struct Consulted {
    pub(crate) files: Vec<PathBuf>,
    /// Where a file would change the result if there were one.
    pub(crate) absent: Vec<PathBuf>,
    /// Folders whose entries were listed. A folder comes before those inside it.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) environment: Vec<String>,
    /// For compilers. Its places are apart from `absent`, since no folder above them can be watched.
    pub(crate) search: Search,
    /// What it found at those places.
    pub(crate) facts: Vec<Fact>,
    pub(crate) listings: Vec<Listing>,
}

impl Consulted {
    /// Reads a file and notes it, whether or not it is there.
    pub(crate) fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let read = read_file(path);
        let missing = matches!(&read, Err(cause) if is_missing(cause));
        self.note(path.into(), !missing);
        self.learn(Probe::File, path, read.as_deref().ok().map(blake3::hash));
        read
    }

    pub(crate) fn learn(&mut self, probe: Probe, path: &Path, answer: Option<Digest>) {
        let path = path.into();
        self.facts.push(Fact {
            probe,
            path,
            answer,
        });
    }

    /// Asks and learns, and says whether anything is there.
    pub(crate) fn probe(&mut self, probe: Probe, path: &Path) -> bool {
        let answer = probe.ask(path, self, &mut Vec::new()).ok().flatten();
        self.learn(probe, path, answer);
        answer.is_some()
    }

    pub(crate) fn note_program(&mut self, program: &Program) {
        self.files.push(program.path.clone());
        self.learn(Probe::Program, &program.path, Some(program.fingerprint));
    }

    /// `names` are what `walk::files_in` gave.
    pub(crate) fn note_files_in(&mut self, folder: &Path, names: Option<&[String]>) {
        match names {
            Some(_) => self.folders.push(folder.into()),
            None => self.note(folder.into(), false),
        }
        self.listings.push(Listing {
            folder: folder.into(),
            depth: None,
            names: names.unwrap_or_default().into(),
        });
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
            paths.order_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            paths.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
        }
        self.environment.extend_from_slice(&self.search.variables);
        self.environment.order();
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
