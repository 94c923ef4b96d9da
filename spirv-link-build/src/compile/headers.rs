//! Finds and reads included files, and records every place that was looked at.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::request::{Dependency, IncludeDir, Request};
use super::text::fault;
use crate::base::Diagnostic;
use crate::host::program::read_plain_file;
use crate::host::{GivenFiles, paths};

/// The first words of a module's header that was written for editors. An `#include` skips such a file.
pub(super) const BANNER: &str = "// Written by spirv-link-build, for editors.";

#[derive(Debug)]
pub(crate) struct SourceFile {
    pub path: PathBuf,
    /// The path that messages show.
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl SourceFile {
    pub fn of(request: &Request) -> Self {
        Self {
            path: request.path.into(),
            name: request.name.into(),
            bytes: request.source.into(),
        }
    }

    pub fn folder(&self) -> IncludeDir {
        IncludeDir {
            path: self.path.parent().unwrap_or(Path::new("")).into(),
            name: self
                .name
                .rsplit_once('/')
                .map_or("", |(folder, _)| folder)
                .into(),
        }
    }

    /// The canonical path, which is the same however the file was reached.
    pub fn identity(&self) -> PathBuf {
        paths::canonical(&self.path).unwrap_or_else(|_| paths::absolute(&self.path))
    }
}

/// The operand of an `#include`.
#[derive(Clone, Copy)]
pub(super) struct HeaderName<'a> {
    pub name: &'a str,
    /// `<name>` is looked for only in the include folders.
    pub angled: bool,
}

impl<'a> HeaderName<'a> {
    /// Reads `"name"` or `<name>` at the start of `text`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_start();
        let angled = text.starts_with('<');
        let rest = text.strip_prefix(['"', '<'])?;
        let (name, _) = rest.split_once(if angled { '>' } else { '"' })?;
        Some(Self { name, angled })
    }

    pub fn path(self) -> String {
        self.name.replace('\\', "/")
    }
}

/// Each path is read once, so its hash is that of the bytes that get compiled.
pub(crate) struct Headers<'a> {
    include_dirs: &'a [IncludeDir],
    /// This folder is searched after `include_dirs`.
    last_dir: Option<&'a IncludeDir>,
    given: &'a GivenFiles,
    pub found: FoundHeaders,
}

/// The paths at which one compilation has looked so far, and what it has found there.
#[derive(Default)]
pub(crate) struct FoundHeaders {
    known: HashMap<(PathBuf, bool), Option<Arc<SourceFile>>>,
    pub dependencies: Vec<Dependency>,
}

impl<'a> Headers<'a> {
    pub(super) fn new(include_dirs: &'a [IncludeDir], given: &'a GivenFiles) -> Self {
        Self {
            given,
            include_dirs,
            last_dir: None,
            found: FoundHeaders::default(),
        }
    }

    #[cfg(fuzzing)]
    pub(super) fn remember(&mut self, file: Arc<SourceFile>) {
        self.found
            .known
            .insert((file.path.clone(), false), Some(file));
    }

    pub(super) fn search_also(&mut self, folder: &'a IncludeDir) {
        self.last_dir = Some(folder);
    }

    /// The folders that are searched after those of the includers.
    #[cfg(feature = "wgsl")]
    pub(super) fn folders(&self) -> Vec<&'a IncludeDir> {
        self.include_dirs.iter().chain(self.last_dir).collect()
    }

    /// The name of the file that was read at the canonical path `real`.
    pub(super) fn name_of(&self, real: &Path) -> Option<String> {
        let files = self
            .found
            .known
            .values()
            .flatten()
            .filter(|it| it.identity() == real);
        files
            .map(|it| &it.name)
            .min_by_key(|it| (it.len(), *it))
            .cloned()
    }

    /// The contents of the file that was read under `name`.
    pub(super) fn bytes_of(&self, name: &str) -> Option<&[u8]> {
        let mut files = self.found.known.values().flatten();
        Some(&files.find(|it| it.name == name)?.bytes)
    }

    /// Looks beside each of `includers`, the last one first, and then in the include folders.
    pub(super) fn find(
        &mut self,
        header: HeaderName,
        includers: &[Arc<SourceFile>],
    ) -> Result<Arc<SourceFile>, Diagnostic> {
        let includers = if header.angled { &[] } else { includers };
        let beside = Vec::from_iter(includers.iter().rev().map(|file| file.folder()));
        let folders = beside.iter().chain(self.include_dirs).chain(self.last_dir);
        self.find_in(header.name, folders)
    }

    /// Looks for the file at `path` in each of `folders`.
    pub(super) fn find_in<'f>(
        &mut self,
        path: &str,
        folders: impl Iterator<Item = &'f IncludeDir>,
    ) -> Result<Arc<SourceFile>, Diagnostic> {
        let wanted = path.replace('\\', "/");
        let mut searched: Vec<&str> = Vec::new();
        for IncludeDir { path: folder, name } in folders {
            // The build may search the folder that holds the headers for editors.
            let file = self.read(folder.join(&wanted), join_names(name, &wanted))?;
            if let Some(file) = file.filter(|it| !it.bytes.starts_with(BANNER.as_bytes())) {
                return Ok(file);
            }
            let shown = if name.is_empty() { "." } else { name };
            if !searched.contains(&shown) {
                searched.push(shown);
            }
        }
        let mut missing = fault(format!("cannot find the header `{path}`"));
        if !searched.is_empty() {
            missing = missing.note(format!("looked in {}", searched.join(", ")));
        }
        Err(missing.help("`include-dirs` in spirv-link.toml lists the folders of headers"))
    }

    pub(super) fn read(
        &mut self,
        path: PathBuf,
        name: String,
    ) -> Result<Option<Arc<SourceFile>>, Diagnostic> {
        let is_absolute = Path::new(&name).is_absolute();
        if let Some(file) = self.found.known.get(&(path.clone(), is_absolute)) {
            return Ok(file.clone());
        }
        let read = match self.given.get(&path) {
            Some(text) => Ok(Some(Arc::<[u8]>::from(text.as_bytes()))),
            None => read_plain_file(&path).map(|it| it.map(Arc::from)),
        };
        let bytes = read.as_ref().ok().cloned().flatten();
        self.found.dependencies.push(Dependency {
            path: path.clone(),
            is_absolute,
            hash: bytes.as_deref().map(blake3::hash),
            bytes: bytes.unwrap_or_default(),
        });
        let bytes = read.map_err(|cause| Diagnostic::io("read", Path::new(&name), cause))?;
        let known = self
            .found
            .known
            .entry((path.clone(), is_absolute))
            .or_default();
        *known = bytes.map(|bytes| Arc::new(SourceFile { path, name, bytes }));
        Ok(known.clone())
    }
}

/// Joins `folder` and `name`, and resolves `.` and `..`.
pub(super) fn join_names(folder: &str, name: &str) -> String {
    let first = Path::new(name).components().next();
    if let Some(Component::RootDir | Component::Prefix(_)) = first {
        return name.into();
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if folder.starts_with('/') { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}
