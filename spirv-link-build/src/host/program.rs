//! Finds, identifies and runs a compiler that is a program of its own.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
pub(crate) use std::process::Output;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::base::{Diagnostic, ErrorKind, Result};
use crate::host::files::TEMPORARY_PREFIX;

/// An environment variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Those of this process, after its own name.
#[cfg(feature = "cli")]
pub(crate) fn arguments() -> impl Iterator<Item = OsString> {
    std::env::args_os().skip(1)
}

/// A folder is no input of a compiler, and a pipe or a device might never end.
pub(crate) fn is_plain_file(path: &Path) -> bool {
    // A fuzzer's `#include`s stay off the disk.
    !cfg!(fuzzing) && path.is_file()
}

/// `None` if there is no plain file.
pub(crate) fn read_plain_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    is_plain_file(path).then(|| fs::read(path)).transpose()
}

/// The file that running `path` would start, as an absolute path.
fn executable_at(path: &Path) -> Option<PathBuf> {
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

/// Whether `program` is called `name`, in any case and with any extension.
pub(crate) fn is_named(program: &Path, name: &str) -> bool {
    program
        .file_stem()
        .is_some_and(|it| it.eq_ignore_ascii_case(name))
}

/// A search for programs, which notes what else would change its outcome.
#[derive(Debug, Default)]
pub(crate) struct Search {
    /// Where a program would have been found if there were one.
    pub missed: Vec<PathBuf>,
    /// Each path that it has tried, with what it found.
    pub tried: Vec<(PathBuf, Option<PathBuf>)>,
    /// The environment variables that it has read.
    pub variables: Vec<String>,
}

impl Search {
    pub fn at(&mut self, path: &Path) -> Option<PathBuf> {
        let found = executable_at(path);
        self.tried.push((path.into(), found.clone()));
        self.missed.extend(
            std::path::absolute(path)
                .ok()
                .filter(|_| found.is_none() && !path.exists()),
        );
        found
    }

    pub fn in_folder(&mut self, folder: &Path, names: &[&str]) -> Option<PathBuf> {
        names.iter().find_map(|name| self.at(&folder.join(name)))
    }

    pub fn variable(&mut self, name: &str) -> Option<OsString> {
        self.variables.push(name.into());
        variable(name)
    }

    /// What `variable` names, as a program or as the folder of one of `names`. If it is not set, the
    /// first of them in the Vulkan SDK or on `PATH`.
    pub fn program(
        &mut self,
        variable: &str,
        names: &[&str],
    ) -> Result<Option<PathBuf>, Diagnostic> {
        let Some(given) = self.variable(variable).map(PathBuf::from) else {
            return Ok(self.in_sdk_or_on_path(names));
        };
        let bare = given.to_str().filter(|_| given.components().count() == 1);
        let found = self
            .at(&given)
            .or_else(|| self.in_folder(&given, names))
            .or_else(|| self.on_path(&[bare?]));
        found.map(Some).ok_or_else(|| {
            let message = format!(
                "cannot find {}: `{variable}` is {}, which is no program",
                names[0],
                given.display()
            );
            Diagnostic::new(ErrorKind::Io, message).help(format!("correct or unset `{variable}`"))
        })
    }

    fn in_sdk_or_on_path(&mut self, names: &[&str]) -> Option<PathBuf> {
        let sdk = self.variable("VULKAN_SDK").map(PathBuf::from);
        let in_sdk = |bin| self.in_folder(&sdk.as_ref()?.join(bin), names);
        let found = ["bin", "Bin"].into_iter().find_map(in_sdk);
        found.or_else(|| self.on_path(names))
    }

    /// The first folder of `PATH` that holds one of `names` decides.
    pub fn on_path(&mut self, names: &[&str]) -> Option<PathBuf> {
        std::env::split_paths(&self.variable("PATH")?)
            .find_map(|folder| self.in_folder(&folder, names))
    }
}

/// A program that was found.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub path: PathBuf,
    pub fingerprint: blake3::Hash,
}

impl Program {
    pub(crate) fn at(path: PathBuf) -> Result<Self> {
        let fingerprint = fingerprint(&path)?;
        Ok(Self { path, fingerprint })
    }
}

/// Hashes a script whole. Of a large binary it takes the size and both ends, where linkers put the
/// build id and the section table: reading it all would cost more than a build with nothing to do.
pub(crate) fn fingerprint(program: &Path) -> Result<blake3::Hash> {
    const END: u64 = 64 * 1024;
    let sample = || -> io::Result<blake3::Hash> {
        let mut file = File::open(program)?;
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
    sample().map_err(|cause| Diagnostic::io("read", program, cause).into())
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

/// Both streams: compilers disagree on which of them takes errors.
pub(crate) fn log(output: &Output) -> String {
    let streams = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    streams.join("\n")
}

/// As many lines of a log as a message shows.
pub(crate) fn first_lines(log: &str) -> Vec<String> {
    let lines = log.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.take(5).map(String::from).collect()
}

/// For a run that has ended with `status`, and left only `log`.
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

/// For when [`Search::program`] has found nothing with any of `variables`.
pub(crate) fn not_found(message: impl Into<String>, variables: &[&str]) -> Diagnostic {
    let variables = variables.join("`, `");
    Diagnostic::new(ErrorKind::Io, message).note(format!(
        "looked at `{variables}`, in `VULKAN_SDK` and on `PATH`"
    ))
}

/// A folder for one run of a compiler, removed when dropped.
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub(crate) fn new(parent: &Path) -> Result<Self> {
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

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.0.join(name);
        fs::write(&path, bytes).map_err(|cause| Diagnostic::io("write", &path, cause).into())
    }

    #[cfg(not(feature = "bundled-glslang"))]
    pub(crate) fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.0.join(name));
    }

    /// Nothing, if the compiler did not write the file.
    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap_or_default()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
