//! Reads and writes files. A reader sees the old contents of a file or the new, and never a part.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::base::{Diagnostic, Result};

/// The name of a file starts with this while it is still being written.
pub(crate) const TEMPORARY_PREFIX: &str = ".spirv-link-tmp-";

/// New contents beside their destination. Dropping them leaves the destination as it was.
pub(crate) struct Staged {
    temporary: Option<PathBuf>,
    destination: PathBuf,
}

impl Staged {
    pub fn new(destination: &Path, bytes: &[u8]) -> io::Result<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        loop {
            let count = COUNT.fetch_add(1, Ordering::Relaxed);
            let name = format!("{TEMPORARY_PREFIX}{}-{count}", std::process::id());
            let temporary = destination.with_file_name(name);
            // Machines that share a folder can have the same process id.
            let mut file = match File::create_new(&temporary) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => continue,
                file => file?,
            };
            let staged = Self {
                temporary: Some(temporary),
                destination: destination.into(),
            };
            return file.write_all(bytes).map(|()| staged);
        }
    }

    pub fn commit(mut self) -> io::Result<()> {
        if let Some(temporary) = &self.temporary {
            fs::rename(temporary, &self.destination)?;
        }
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            let _ = fs::remove_file(temporary);
        }
    }
}

/// Removes what a killed build was writing. No live build takes an hour over one file.
pub(crate) fn remove_if_abandoned(file: &fs::DirEntry) {
    let name = file.file_name();
    if (name.as_encoded_bytes()).starts_with(TEMPORARY_PREFIX.as_bytes())
        && let Ok(written) = file.metadata().and_then(|found| found.modified())
        && written.elapsed().is_ok_and(|age| age.as_secs() > 3600)
    {
        let _ = fs::remove_file(file.path()).or_else(|_| fs::remove_dir_all(file.path()));
    }
}

/// Replaces `path` atomically. A link is followed, and a device such as `/dev/null` is written to.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        fs::write(path, bytes)
    } else {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        Staged::new(&target, bytes).and_then(Staged::commit)
    };
    written.map_err(|cause| Diagnostic::io("write", path, cause).into())
}

/// Works like [`write`], but a file that already holds `bytes` keeps its time.
pub(crate) fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if holds(path, bytes) {
        Ok(())
    } else {
        write(path, bytes)
    }
}

/// Works like [`fs::read`], but refuses a pipe or a device, which might never end.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    if found.is_file() {
        fs::read(path)
    } else if found.is_dir() {
        Err(io::ErrorKind::IsADirectory.into())
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

/// Returns `None` if there is no plain file. `buffer` is scratch space, to be reused between calls.
pub(crate) fn hash(path: &Path, buffer: &mut Vec<u8>) -> io::Result<Option<blake3::Hash>> {
    let found = match fs::metadata(path) {
        Ok(found) if found.is_file() => found,
        Err(cause) if !is_missing(&cause) => return Err(cause),
        _ => return Ok(None),
    };
    // One call reads it all. One byte more than is expected shows a file that has grown since.
    let length = usize::try_from(found.len()).map_err(io::Error::other)?;
    if buffer.len() <= length {
        *buffer = vec![0; 2 * length + 1];
    }
    if File::open(path)?.read(buffer)? == length {
        return Ok(Some(blake3::hash(&buffer[..length])));
    }
    Ok(Some(blake3::hash(&fs::read(path)?)))
}

pub(crate) fn is_missing(cause: &io::Error) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    matches!(cause.kind(), NotFound | NotADirectory)
}

pub(crate) fn is_file(path: &Path) -> bool {
    path.is_file()
}

pub(crate) fn is_folder(path: &Path) -> bool {
    path.is_dir()
}

pub(crate) fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() == bytes.len() as u64)
        && fs::read(path).is_ok_and(|found| found == bytes)
}
