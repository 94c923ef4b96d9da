//! Finds compilers and other programs, and tells one release of them from another.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::cache::{Digest, digest_of};
use super::observations::{Aspect, Observations};
use super::{paths, program};
use crate::base::{Diagnostic, ErrorKind, Result};

/// Where a program's code lies.
#[derive(Clone, Copy, PartialEq)]
enum Code {
    OwnFile,
    /// The program only starts a shared library, which can be upgraded without it.
    SharedLibrary,
}

/// The programs that we may ask for their version, each with its flag for that.
const KNOWN: [(&str, &str, Code); 5] = [
    ("glslang", "--version", Code::OwnFile),
    ("glslc", "--version", Code::OwnFile),
    ("spirv-opt", "--version", Code::OwnFile),
    ("slangc", "-v", Code::SharedLibrary),
    ("dxc", "--version", Code::SharedLibrary),
];

impl Observations {
    /// The file that running `path` would start, as an absolute path.
    pub fn executable_at(&self, path: &Path) -> Option<PathBuf> {
        let path = std::path::absolute(path).ok()?;
        let found = executable_at(&path);
        self.note(Aspect::Executable, &path, found.as_ref().map(digest_of));
        found
    }

    pub fn executable_in(&self, folder: &Path, names: &[&str]) -> Option<PathBuf> {
        let mut paths = names.iter().map(|name| folder.join(name));
        paths.find_map(|path| self.executable_at(&path))
    }

    /// Every program called `name` in the Vulkan SDK and on `PATH`, in that order.
    pub fn all_programs(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let sdk = self.variable("VULKAN_SDK").map(PathBuf::from);
        let in_sdk = sdk
            .into_iter()
            .flat_map(|it| ["bin", "Bin"].map(|bin| it.join(bin)));
        let on_path = Vec::from_iter(std::env::split_paths(
            &self.variable("PATH").unwrap_or_default(),
        ));
        in_sdk
            .chain(on_path)
            .filter_map(move |folder| self.executable_in(&folder, &[name]))
    }

    /// The first folder of `PATH` that holds one of `names` decides.
    pub fn executable_on_path(&self, names: &[&str]) -> Option<PathBuf> {
        std::env::split_paths(&self.variable("PATH")?)
            .find_map(|folder| self.executable_in(&folder, names))
    }

    /// Finds the program that `variable` names, either itself or as the folder of one of `names`.
    /// If the variable is not set, finds the first of `names` in the Vulkan SDK or on `PATH`.
    pub fn find_program(
        &self,
        variable: &str,
        names: &[&str],
    ) -> Result<Option<PathBuf>, Diagnostic> {
        let Some(given) = self.variable(variable).map(PathBuf::from) else {
            let sdk = self.variable("VULKAN_SDK").map(PathBuf::from);
            let in_sdk = |bin| self.executable_in(&sdk.as_ref()?.join(bin), names);
            let found = ["bin", "Bin"].into_iter().find_map(in_sdk);
            return Ok(found.or_else(|| self.executable_on_path(names)));
        };
        let bare = given.to_str().filter(|_| given.components().count() == 1);
        let found = self
            .executable_at(&given)
            .or_else(|| self.executable_in(&given, names))
            .or_else(|| self.executable_on_path(&[bare?]));
        found.map(Some).ok_or_else(|| {
            let (name, given) = (names[0], given.display());
            let message =
                format!("cannot find {name}: `{variable}` is {given}, which is no program");
            Diagnostic::new(ErrorKind::Io, message).help(format!("correct or unset `{variable}`"))
        })
    }
}

/// The error for a program that [`Observations::find_program`] found with none of `variables`.
pub(crate) fn not_found(message: impl Into<String>, variables: &[&str]) -> Diagnostic {
    let variables = variables.join("`, `");
    Diagnostic::new(ErrorKind::Io, message).note(format!(
        "looked at `{variables}`, in `VULKAN_SDK` and on `PATH`"
    ))
}

fn executable_at(path: &Path) -> Option<PathBuf> {
    let suffixes: &[&str] = if cfg!(windows) {
        &[".exe", "", ".cmd", ".bat"]
    } else {
        &[""]
    };
    suffixes.iter().find_map(|suffix| {
        let mut path = path.as_os_str().to_owned();
        path.push(suffix);
        let metadata = fs::metadata(&path).ok()?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
            return None;
        }
        metadata.is_file().then(|| path.into())
    })
}

/// The shared library `name` that was installed with `program`. Its file may have a version in its name.
pub(crate) fn library_of(program: &Path, name: &str) -> Option<PathBuf> {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    let (real, start) = (
        paths::canonical(program).ok()?,
        format!("{DLL_PREFIX}{name}."),
    );
    ["", "../lib", "../lib64"].into_iter().find_map(|folder| {
        let entries = fs::read_dir(real.parent()?.join(folder)).ok()?.flatten();
        let libraries = entries.filter(|entry| {
            let file = entry.file_name().to_string_lossy().into_owned();
            file.starts_with(&start) && file.contains(DLL_SUFFIX) && entry.path().is_file()
        });
        // The shortest name is the link to the current version.
        libraries
            .map(|it| it.path())
            .min_by_key(|it| (it.as_os_str().len(), it.clone()))
    })
}

/// Works out a digest that changes with the release of some programs. No path or time goes into it.
///
/// A compiler's own file tells its release, unless it is a wrapper: a script, a version manager's
/// shim, or a launcher for a shared library. A wrapper that stands for a known compiler is asked
/// for its version. A user's own script is never run with arguments that it does not expect, so
/// for scripts the programs that they name count too.
pub(crate) struct Release<'a> {
    observed: &'a Observations,
    seen: Vec<PathBuf>,
    digests: Vec<Digest>,
    is_complete: bool,
    has_script: bool,
}

impl<'a> Release<'a> {
    pub fn new(observed: &'a Observations) -> Self {
        Self {
            observed,
            seen: Vec::new(),
            digests: Vec::new(),
            is_complete: true,
            has_script: false,
        }
    }

    /// `name` is that of the compiler which `path` stands for. By default it is the file's name.
    pub fn add(&mut self, path: &Path, name: Option<&str>) -> Result<&mut Self> {
        if self.seen.iter().any(|it| it == path) {
            return Ok(self);
        }
        self.seen.push(path.into());
        let (digest, script) = fingerprint(path, self.observed)?;
        self.digests.push(digest);
        self.has_script |= script.is_some();
        if let Some((name, flag, code)) = known(name.map_or(path, Path::new)) {
            let real = paths::canonical(path).unwrap_or_default();
            // Scoop's shims have the compiler's name, and a `.shim` file that says what to run.
            let is_shim = known(&real).is_none_or(|it| it.0 != name)
                || cfg!(windows) && path.with_extension("shim").is_file();
            if script.is_some() || is_shim || code == Code::SharedLibrary {
                self.digests.push(version(path, flag, self.observed));
                // The version stands for whatever program the script works out.
                let is_complete = self.is_complete;
                self.add_named_in(&script.unwrap_or_default())?.is_complete = is_complete;
                return Ok(self);
            }
        }
        self.add_named_in(&script.unwrap_or_default())
    }

    /// Adds the programs that a script names by an absolute path, and the known compilers that it names.
    pub fn add_named_in(&mut self, script: &str) -> Result<&mut Self> {
        let code = script
            .lines()
            .filter(|it| !it.trim_start().starts_with('#'));
        self.is_complete &= !code.clone().any(starts_computed_program);
        let ends_word = |it: char| it.is_whitespace() || "\"'`=;,()[]|&".contains(it);
        for word in code.flat_map(|line| line.split(ends_word)).map(Path::new) {
            let found = match word.components().count() {
                _ if word.is_absolute() => executable_at(word),
                1 if known(word).is_some() => {
                    self.observed.executable_on_path(&[&word.to_string_lossy()])
                }
                _ => None,
            };
            match found {
                Some(path) => drop(self.add(&path, None)?),
                None => self.is_complete &= known(word).is_none(),
            }
        }
        Ok(self)
    }

    pub fn digest(&self) -> Digest {
        digest_of(&self.digests)
    }

    /// The programs that were added, and those that scripts among them name.
    pub fn programs(&self) -> &[PathBuf] {
        &self.seen
    }

    pub fn has_script(&self) -> bool {
        self.has_script
    }

    /// This is false if a script starts a program that its text does not lead us to.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}

/// Whether a command on a line of a script is named by a variable or by a relative path.
fn starts_computed_program(line: &str) -> bool {
    let is_prefix = |word: &&str| ["exec", "call", "then", "else", "do"].contains(word);
    line.split([';', '&', '|']).any(|command| {
        let program = command.split_whitespace().find(|it| !is_prefix(it));
        let program = program.unwrap_or_default().trim_start_matches(['"', '@']);
        // `"$@"` runs the command's own arguments, which are looked at by themselves.
        !program.starts_with("$@")
            && ["$", "%", "./", "../"]
                .iter()
                .any(|it| program.starts_with(it))
    })
}

/// The row of [`KNOWN`] for a file such as `glslangValidator` or `slangc.exe`.
fn known(program: &Path) -> Option<(&'static str, &'static str, Code)> {
    let name = program.file_stem()?.to_string_lossy().to_lowercase();
    let name = name.trim_end_matches("validator");
    KNOWN.into_iter().find(|it| it.0 == name)
}

/// Returns the digest of a program's file, and its text if it is a script.
///
/// Of a large binary only the size and both ends are hashed, where linkers put the build id and the
/// section table. Reading all of it would cost more than a whole build with nothing to do.
pub(super) fn fingerprint(
    program: &Path,
    observed: &Observations,
) -> Result<(Digest, Option<String>)> {
    const END: u64 = 64 * 1024;
    let sample = || -> io::Result<_> {
        let mut file = File::open(program)?;
        let (size, mut bytes) = (file.metadata()?.len(), Vec::with_capacity(2 * END as usize));
        file.by_ref().take(END).read_to_end(&mut bytes)?;
        let is_script = bytes.starts_with(b"#!") || !bytes.contains(&0);
        if size > 2 * END && !is_script {
            file.seek(SeekFrom::Start(size - END))?;
        }
        file.read_to_end(&mut bytes)?;
        let script = is_script.then(|| String::from_utf8_lossy(&bytes).into());
        Ok((digest_of((size, blake3::hash(&bytes))), script))
    };
    let found = sample().map_err(|cause| Diagnostic::io("read", program, cause))?;
    observed.note(Aspect::Program, program, Some(found.0));
    Ok(found)
}

/// The digest of what a program prints for `flag`. If it cannot run, its first real use reports that.
pub(super) fn version(path: &Path, flag: &str, observed: &Observations) -> Digest {
    let finished = program::run(path, &[flag], Path::new("")).ok();
    let digest = digest_of(finished.as_ref().map(program::log));
    observed.note(Aspect::Version(flag.into()), path, Some(digest));
    digest
}
