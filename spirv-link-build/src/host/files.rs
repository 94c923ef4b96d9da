//! Writing files so that a reader, or a later build, sees the old contents or the new, never a part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::base::{Diagnostic, Result};

/// How the name of a file that is still being written starts.
pub(crate) const TEMPORARY_PREFIX: &str = ".spirv-link-tmp-";

/// New contents beside their destination. Dropping them leaves the destination as it was.
pub(crate) struct Staged {
    temporary: Option<PathBuf>,
    destination: PathBuf,
}

impl Staged {
    pub(crate) fn new(destination: &Path, bytes: &[u8]) -> io::Result<Self> {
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

    pub(crate) fn commit(mut self) -> io::Result<()> {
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

/// As [`write`], but a file that already holds `bytes` keeps its time.
pub(crate) fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if holds(path, bytes) {
        Ok(())
    } else {
        write(path, bytes)
    }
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
