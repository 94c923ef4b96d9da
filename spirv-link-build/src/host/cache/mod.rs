//! A folder of checksummed entries that any number of builds may use at once.
//!
//! An entry appears by rename and is checked when read, so there are no locks. No fault here fails
//! a build: what cannot be read is a miss, and what cannot be written is done again next time.

mod evict;
mod key;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

pub(crate) use evict::{DEFAULT_SIZE, parse_size};
pub(crate) use key::{Digest, crate_identity, digest_of, naga_identity};

use crate::host::files::Staged;

/// The folder, inside the one that the user names, that is ours to fill and to evict from.
pub(crate) const FOLDER: &str = "spirv-link-cache";

/// Why there is no entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    Absent,
    Damaged,
}

pub(crate) struct Cache {
    main: PathBuf,
    /// Takes the entries that a shared cache refuses, being read-only or full.
    overflow: Option<PathBuf>,
    size: u64,
    refusal: OnceLock<io::Error>,
}

impl Cache {
    /// `own` is a folder of this build alone. Nothing is created until an entry is stored.
    pub fn new(own: &Path, shared: Option<&Path>, size: u64) -> Self {
        Self {
            main: shared.unwrap_or(own).join(FOLDER),
            overflow: shared.map(|_| own.join("overflow")),
            size,
            refusal: OnceLock::new(),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.main
    }

    /// Why the cache did not take an entry, if that happened.
    pub fn refusal(&self) -> Option<&io::Error> {
        self.refusal.get()
    }

    /// Reads an entry and marks it as used.
    pub fn load(&self, key: Digest) -> Result<Vec<u8>, Miss> {
        self.peek(key).inspect(|_| self.touch(key))
    }

    /// Reads an entry and leaves its time of use.
    pub fn peek(&self, key: Digest) -> Result<Vec<u8>, Miss> {
        // Where both have the key, the overflow's entry is the later one.
        let overflow = self.overflow.as_ref();
        let entry = overflow.and_then(|folder| read_entry(folder, key).ok());
        entry.map_or_else(|| read_entry(&self.main, key), Ok)
    }

    /// The time since a build last used an entry, if there is one.
    pub fn idle(&self, key: Digest) -> Option<Duration> {
        let found = self
            .folders()
            .find_map(|folder| path_of(folder, key).metadata().ok())?;
        Some(
            found
                .modified()
                .ok()
                .and_then(|used| used.elapsed().ok())
                .unwrap_or_default(),
        )
    }

    pub fn store(&self, key: Digest, payload: &[u8]) {
        match (write_entry(&self.main, key, payload), &self.overflow) {
            (Ok(()), None) => {}
            (Ok(()), Some(overflow)) => drop(fs::remove_file(path_of(overflow, key))),
            (Err(cause), overflow) => {
                let _ = self.refusal.set(cause);
                let _ = overflow.as_ref().map(|it| write_entry(it, key, payload));
            }
        }
    }

    /// Marks an entry as used without reading it.
    pub fn touch(&self, key: Digest) {
        for folder in self.folders() {
            let file = File::options().write(true).open(path_of(folder, key));
            let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        }
    }

    /// Evicts down to the size cap, and says how many entries went.
    pub fn trim(&self) -> usize {
        self.folders().map(|it| evict::trim(it, self.size)).sum()
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.main].into_iter().chain(&self.overflow)
    }
}

/// An entry's file is named by its key, and holds a checksum and then the payload.
fn path_of(folder: &Path, key: Digest) -> PathBuf {
    // In an unoptimised build this is many times faster than `to_hex`.
    let [high, low] = bytemuck::cast(*key.as_bytes());
    folder.join(format!(
        "{:032x}{:032x}",
        u128::from_be_bytes(high),
        u128::from_be_bytes(low)
    ))
}

fn read_entry(folder: &Path, key: Digest) -> Result<Vec<u8>, Miss> {
    let mut file = File::open(path_of(folder, key)).map_err(|_| Miss::Absent)?;
    let (mut stated, mut payload) = ([0; blake3::OUT_LEN], Vec::new());
    let read = file.read_exact(&mut stated);
    let read = read.and_then(|()| file.read_to_end(&mut payload));
    if read.is_err() || checksum(key, &payload) != stated {
        return Err(Miss::Damaged);
    }
    Ok(payload)
}

fn write_entry(folder: &Path, key: Digest, payload: &[u8]) -> io::Result<()> {
    let bytes = [checksum(key, payload).as_bytes(), payload].concat();
    let path = path_of(folder, key);
    let staged = Staged::new(&path, &bytes).or_else(|_| {
        fs::create_dir_all(folder)?;
        Staged::new(&path, &bytes)
    });
    staged?.commit()
}

/// Covers the key too, so that a whole entry under another's name is also damaged.
fn checksum(key: Digest, payload: &[u8]) -> Digest {
    blake3::keyed_hash(key.as_bytes(), payload)
}
