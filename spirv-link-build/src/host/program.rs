//! Runs other programs.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::{Path, PathBuf};
pub(crate) use std::process::Output;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, io};

use crate::base::{Diagnostic, ErrorKind, Result};
use crate::host::files::TEMPORARY_PREFIX;

/// Returns `None` if the variable is unset or empty.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The arguments of this process, without its own name.
#[cfg(feature = "cli")]
pub(crate) fn arguments() -> impl Iterator<Item = OsString> {
    std::env::args_os().skip(1)
}

/// A folder is no input of a compiler, and a pipe or a device might never end.
pub(crate) fn is_plain_file(path: &Path) -> bool {
    // A fuzzer's `#include`s stay off the disk.
    !cfg!(fuzzing) && path.is_file()
}

/// Returns `None` if there is no plain file.
pub(crate) fn read_plain_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    is_plain_file(path).then(|| fs::read(path)).transpose()
}

/// Runs `program` to its end in `folder`, which may be empty for the current one.
pub(crate) fn run(
    program: &Path,
    arguments: &[impl AsRef<OsStr>],
    folder: &Path,
) -> Result<Output> {
    let mut command = Command::new(program);
    if !folder.as_os_str().is_empty() {
        command.current_dir(folder);
    }
    let output = command.args(arguments).stdin(Stdio::null()).output();
    output.map_err(|cause| Diagnostic::io("run", program, cause).into())
}

/// Joins both output streams, since compilers disagree on which of them takes errors.
pub(crate) fn log(output: &Output) -> String {
    let streams = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    streams.join("\n")
}

/// The lines of a log that an error message shows.
pub(crate) fn first_lines(log: &str) -> Vec<String> {
    let lines = log.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.take(5).map(String::from).collect()
}

/// The error for a run that ended with `status` and wrote nothing but `log`.
pub(crate) fn made_no_module(
    kind: ErrorKind,
    program: impl Display,
    status: ExitStatus,
    log: &str,
) -> Diagnostic {
    let mut failed = Diagnostic::new(kind, format!("{program} made no module ({status})"));
    failed.notes = first_lines(log);
    failed
}

/// A folder for one run of a compiler, removed when dropped.
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub fn new(parent: &Path) -> Result<Self> {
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

    #[cfg(feature = "cli")]
    pub fn in_system_folder() -> Result<Self> {
        Self::new(&std::env::temp_dir())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.0.join(name);
        fs::write(&path, bytes).map_err(|cause| Diagnostic::io("write", &path, cause).into())
    }

    pub fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.0.join(name));
    }

    /// Returns no bytes if the compiler did not write the file.
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap_or_default()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
