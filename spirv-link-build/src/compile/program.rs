//! Finds, identifies and runs a compiler that is a program of its own.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use super::Identity;
use crate::base::{Diagnostic, Result};
use crate::host::files::TEMPORARY_PREFIX;

/// The file that running `path` would start, as an absolute path.
pub(super) fn executable_at(path: &Path) -> Option<PathBuf> {
    let suffixes: &[&str] = if cfg!(windows) {
        &[".exe", "", ".cmd", ".bat"]
    } else {
        &[""]
    };
    let found = suffixes.iter().find_map(|suffix| {
        let mut path = path.as_os_str().to_owned();
        path.push(suffix);
        let metadata = fs::metadata(&path).ok()?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
            return None;
        }
        metadata.is_file().then_some(path)
    });
    std::path::absolute(found?).ok()
}

/// The first folder of `PATH` that holds one of `names` decides.
pub(super) fn find_on_path(names: &[&str]) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders).find_map(|folder| find_in(&folder, names))
}

pub(super) fn find_in(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names
        .iter()
        .find_map(|name| executable_at(&folder.join(name)))
}

/// Hashes a script whole. Of a large binary it takes the size and both ends, where linkers put the
/// build id and the section table: reading it all would cost more than a build with nothing to do.
pub(super) fn identify(program: PathBuf) -> Result<Identity> {
    const END: u64 = 64 * 1024;
    let sample = || -> io::Result<blake3::Hash> {
        let mut file = File::open(&program)?;
        let size = file.metadata()?.len();
        let mut bytes = size.to_le_bytes().to_vec();
        bytes.reserve(2 * END as usize);
        file.by_ref().take(END).read_to_end(&mut bytes)?;
        if size > 2 * END && !bytes[8..].starts_with(b"#!") {
            file.seek(SeekFrom::Start(size - END))?;
        }
        file.read_to_end(&mut bytes)?;
        Ok(blake3::hash(&bytes))
    };
    let hash = sample().map_err(|cause| Diagnostic::io("read", &program, cause))?;
    Ok(Identity {
        hash,
        program: Some(program),
    })
}

/// What a finished program left.
pub(super) struct Finished {
    pub(super) status: ExitStatus,
    pub(super) stdout: Vec<u8>,
    pub(super) stderr: Vec<u8>,
}

impl Finished {
    /// Both streams: compilers disagree on which of them takes errors.
    pub(super) fn log(&self) -> String {
        let streams = [&self.stdout, &self.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        streams.join("\n")
    }
}

pub(super) fn run(command: &mut Command) -> Result<Finished> {
    let output = command.stdin(Stdio::null()).output();
    let output =
        output.map_err(|cause| Diagnostic::io("run", Path::new(command.get_program()), cause))?;
    Ok(Finished {
        status: output.status,
        stdout: output.stdout,
        stderr: output.stderr,
    })
}

/// A folder for one run of a compiler, removed when dropped.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    pub(super) fn new(parent: &Path) -> Result<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let failed = |cause| Diagnostic::io("make a temporary folder in", parent, cause);
        let parent = std::path::absolute(parent).map_err(failed)?;
        loop {
            let count = COUNT.fetch_add(1, Ordering::Relaxed);
            let path = parent.join(format!("{TEMPORARY_PREFIX}{}-c{count}", std::process::id()));
            match fs::create_dir(&path) {
                Ok(()) => return Ok(Self(path)),
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(failed(cause).into()),
            }
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
