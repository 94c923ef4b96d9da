//! The output folder, in which a build replaces all of its files or none.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use walkdir::DirEntry;

use crate::base::{Diagnostic, OutputForm, Result, Set};
use crate::host::files::Staged;
use crate::host::paths::absolute;
use crate::host::{cache, files};

/// The folder, inside the output folder, for all that is not an output.
const STATE: &str = ".spirv-link";

/// The folder, inside the output folder, for the headers of modules.
const HEADERS: &str = "include";

pub(crate) struct OutDir {
    /// The folder as the user wrote it.
    path: PathBuf,
    real: PathBuf,
    earlier: OnceLock<Set<String>>,
}

impl OutDir {
    /// Lists the files that builds have written here, one a line. No other is ever removed.
    pub const OUTPUT_LIST: &str = ".spirv-link/outputs";

    /// What an application needs to start its watcher.
    #[cfg(feature = "watch")]
    pub const LIVE: &str = ".spirv-link/live.bin";

    /// The shaders that call each tested function, with a zero byte after each.
    pub const TEST_SHADERS: &str = ".spirv-link/tests.txt";

    pub fn new(path: &Path) -> Self {
        Self {
            path: path.into(),
            real: absolute(path),
            earlier: OnceLock::new(),
        }
    }

    pub fn real(&self) -> &Path {
        &self.real
    }

    pub fn state(&self) -> PathBuf {
        self.real.join(STATE)
    }

    /// The name of the header for a module such as `package/lib/light`.
    pub fn header_of(path: &str) -> String {
        format!("{HEADERS}/{path}.h")
    }

    /// The path of a file in this folder, spelt as the user spelt the folder.
    pub fn path_of(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Whether something among the sources is the work of a build, and so no input.
    /// `seen` has each folder that has been looked at, with the build that writes there.
    pub(super) fn is_built(
        &self,
        entry: &DirEntry,
        seen: &mut HashMap<OsString, Option<Self>>,
    ) -> bool {
        let (path, name) = (entry.path(), entry.file_name());
        if entry.file_type().is_dir() {
            return name == cache::FOLDER || path.join("CACHEDIR.TAG").exists();
        }
        let name = name.to_str().filter(|name| is_module(name));
        let (Some(name), Some(folder)) = (name, path.parent()) else {
            return false;
        };
        let find = || folder.join(STATE).exists().then(|| Self::new(folder));
        match seen.entry(folder.into()).or_insert_with(find) {
            None => false,
            Some(build) if build.real == self.real => self.earlier().contains(name),
            // Another build's modules are inputs only if a pattern names their folder. People keep WGSL
            // of their own beside them, so for that the other build's list must say so.
            Some(other) => {
                entry.depth() > 1 && (name.ends_with(".spv") || other.earlier().contains(name))
            }
        }
    }

    /// The contents of a file, by its path from this folder.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.real.join(name)).ok()
    }

    fn earlier(&self) -> &Set<String> {
        self.earlier.get_or_init(|| {
            let list = self.read(Self::OUTPUT_LIST).unwrap_or_default();
            let list = String::from_utf8_lossy(&list);
            list.lines()
                .filter(|name| is_listed(name))
                .map(str::to_owned)
                .collect()
        })
    }

    pub fn create(&self) -> Result<()> {
        let created = fs::create_dir_all(self.state());
        created.map_err(|cause| Diagnostic::io("create", &self.path, cause).into())
    }

    /// Fails if one of `files` would take the place of one of `inputs`.
    pub fn refuse_to_replace<'a>(
        &self,
        inputs: impl Iterator<Item = &'a Path>,
        files: &[(String, &[u8])],
    ) -> Result<()> {
        let names: Set<&str> = files.iter().map(|(name, _)| &**name).collect();
        // It may be a module that is only imported, which would be lost.
        let is_users = |name: &&&str| {
            name.ends_with(OutputForm::Wgsl.extension())
                && !self.earlier().contains(**name)
                && self
                    .read(name)
                    .is_some_and(|held| files.iter().all(|it| it.1 != held))
        };
        if let Some(name) = names.iter().filter(is_users).min() {
            let message = format!(
                "an output would replace {}, which no build wrote",
                self.path.join(name).display()
            );
            return Err(Diagnostic::config(message)
                .help("choose another output folder, or remove the file")
                .into());
        }
        for input in inputs {
            if let Some(name) = input.file_name().and_then(|name| name.to_str())
                && (names.contains(name) || self.earlier().contains(name))
                && input.parent().map(absolute).as_ref() == Some(&self.real)
            {
                let message = format!("the input {} is also an output", input.display());
                let fault = Diagnostic::config(message);
                return Err(fault.help("choose another output folder").into());
            }
        }
        Ok(())
    }

    /// Writes headers beside those that are there, for an editor to use while the build fails.
    pub fn add_headers(&self, headers: &[(String, String)]) {
        let names = headers.iter().map(|it| &it.0).chain(self.earlier());
        let list = String::from_iter(Set::from_iter(names).into_iter().flat_map(|it| [it, "\n"]));
        for (name, text) in [(Self::OUTPUT_LIST.into(), list)].iter().chain(headers) {
            let path = self.real.join(name);
            // The build's own errors matter more than a failure here.
            let _ = path.parent().map(fs::create_dir_all);
            let _ = files::write_if_changed(&path, text.as_bytes());
        }
    }

    /// Writes those of `files` that differ, and removes the outputs of earlier builds.
    pub fn replace(&self, files: &[(String, &[u8])]) -> Result<()> {
        let failure = |name: &str, cause| Diagnostic::io("write", &self.path.join(name), cause);
        // All is on disk before the first rename, so that a full disk changes nothing.
        let mut staged = Vec::new();
        for (name, bytes) in files {
            let path = self.real.join(name);
            if files::holds(&path, bytes) {
                continue;
            } else if path.is_dir() {
                return Err(failure(name, std::io::ErrorKind::IsADirectory.into()).into());
            }
            let folder = path.parent().filter(|_| name.contains('/'));
            let file = folder
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| Staged::new(&path, bytes));
            staged.push((name, file.map_err(|cause| failure(name, cause))?));
        }
        let names = files.iter().map(|(name, _)| name);
        let now: Set<String> = names.filter(|it| is_listed(it)).cloned().collect();
        let lines = |names: &Set<String>| String::from_iter(names.iter().flat_map(|it| [it, "\n"]));
        let list = self.real.join(Self::OUTPUT_LIST);
        // If the build is killed from here on, the next one knows of both sets.
        files::write_if_changed(
            &list,
            lines(&now.iter().chain(self.earlier()).cloned().collect()).as_bytes(),
        )?;
        for (name, file) in staged {
            file.commit().map_err(|cause| failure(name, cause))?;
        }
        let mut kept = now.clone();
        for name in self.earlier().difference(&now) {
            let path = self.real.join(name);
            // Where names ignore case, an output that was renamed so is still the same file.
            let is_renamed = || now.iter().any(|it| it.eq_ignore_ascii_case(name));
            if !(cfg!(any(windows, target_os = "macos")) && is_renamed())
                && fs::remove_file(&path).is_err()
                && path.is_file()
            {
                kept.insert(name.clone());
            }
        }
        // The outputs are in place, and a list that is too long does no harm.
        let _ = files::write_if_changed(&list, lines(&kept).as_bytes());
        for folder in [&self.real, &self.state()] {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            entries.for_each(|entry| files::remove_if_abandoned(&entry));
        }
        Ok(())
    }
}

/// Whether a build may remove the file once it no longer writes it. A damaged list must not reach
/// outside the folder.
fn is_listed(name: &str) -> bool {
    match name.split_once('/') {
        _ if name.contains('\\') => false,
        Some((folder, rest)) => {
            folder == HEADERS
                && rest.ends_with(".h")
                && !rest.contains("../")
                && !rest.contains(':')
        }
        None => is_module(name),
    }
}

fn is_module(name: &str) -> bool {
    OutputForm::ALL
        .iter()
        .any(|it| name.ends_with(it.extension()))
}
