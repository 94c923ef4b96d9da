//! The one list of what a build has found on the machine.
//!
//! The no-change check repeats these observations. Cargo, a depfile and the watcher watch their paths.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::cache::{Digest, digest_of};
use super::given::GivenFiles;
use super::{files, paths, program};
use crate::base::{lock, stored};

/// What a build wants to know about a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Aspect {
    /// The contents of an input file.
    File,
    /// The contents of one of Cargo's configuration files, which Cargo watches by itself.
    CargoConfig,
    /// The contents of a file that the build has written.
    Output,
    /// The names of the files with these extensions, down to a depth below a folder.
    Listing(usize, Vec<String>),
    /// Whether a folder that a listing went through exists. Repeating the listing repeats this.
    ListedFolder,
    /// Where the path leads once symbolic links are followed.
    RealPath,
    /// Which file would start if the path were run.
    Executable,
    /// The fingerprint of a program's file.
    Program,
    /// What a program prints when it is given this flag.
    Version(String),
    /// The value of the environment variable that has the path for its name.
    Variable,
    /// The compiler of this source has read a file that cannot be found, and so cannot be watched.
    UnknownInput,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Observation {
    pub aspect: Aspect,
    /// This is no `PathBuf`, which is slow to hash and compare in an unoptimised build.
    pub path: OsString,
    /// The digest of what was found, or `None` if nothing was there.
    pub digest: Option<Digest>,
}

stored! {
    enum Aspect {
        0 => File,
        1 => CargoConfig,
        2 => Output,
        3 => Listing(depth, extensions),
        4 => ListedFolder,
        5 => RealPath,
        6 => Executable,
        7 => Program,
        8 => Version(flag),
        9 => Variable,
        10 => UnknownInput,
    }
}

/// Looks at the machine on behalf of one build, and remembers what it saw. Threads share it.
#[derive(Debug, Default)]
pub(crate) struct Observations {
    list: Mutex<Vec<Observation>>,
    /// These are not on the machine, so reading one is no observation.
    given: OnceLock<Arc<GivenFiles>>,
}

impl Observations {
    /// Makes reads and listings find `files`. Only the first call counts.
    pub fn give(&self, files: GivenFiles) -> Arc<GivenFiles> {
        self.given.get_or_init(|| files.into()).clone()
    }

    pub fn given(&self) -> Option<&GivenFiles> {
        self.given.get().map(|it| &**it)
    }

    pub fn given_text(&self, path: &Path) -> Option<&String> {
        self.given()?.get(path)
    }

    /// Adds what the caller has found out by itself.
    pub fn note(&self, aspect: Aspect, path: &Path, digest: Option<Digest>) {
        if aspect == Aspect::File && self.given_text(path).is_some() {
            return;
        }
        let path = path.into();
        lock(&self.list).push(Observation {
            aspect,
            path,
            digest,
        });
    }

    pub fn append(&self, other: Self) {
        lock(&self.list).append(&mut lock(&other.list));
    }

    /// The observations in no particular order, and with repeats.
    pub fn all(&self) -> impl std::ops::Deref<Target = Vec<Observation>> {
        lock(&self.list)
    }

    /// Reads a file that the build has observed already.
    pub fn read_again(&self, path: &Path) -> io::Result<Vec<u8>> {
        let given = self.given_text(path);
        given.map_or_else(|| files::read(path), |text| Ok(text.clone().into()))
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let read = self.read_again(path);
        let digest = match &read {
            Ok(bytes) => Some(blake3::hash(bytes)),
            Err(cause) if files::is_missing(cause) => None,
            Err(cause) => Some(digest_of(cause.kind())),
        };
        self.note(Aspect::File, path, digest);
        read
    }

    /// Returns `None` if the variable is unset or empty.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let value = program::variable(name);
        let digest = value.as_ref().map(digest_of);
        self.note(Aspect::Variable, name.as_ref(), digest);
        value
    }

    pub fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        let real = paths::canonical(path);
        let digest = real.as_ref().ok().map(|it| digest_of((it, it.is_dir())));
        self.note(Aspect::RealPath, path, digest);
        real
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.real_path(path).is_ok_and(|real| real.is_dir())
    }
}
