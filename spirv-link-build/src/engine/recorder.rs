//! The list of what one step has read.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::base::{lock, stored};
use crate::host::{Digest, FileNames, Observations, crate_identity, digest_of, files};

/// How an input can be read again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// The step declares it, or it follows from other inputs.
    Value,
    /// It is the file that has the input's name.
    File,
    /// The step answers this query of its own.
    Query(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Input {
    /// What the log calls it. No name holds the project's own place, so a project can move.
    pub name: String,
    pub source: Source,
    /// The digest of what was read, or `None` if there was nothing.
    pub digest: Option<Digest>,
}

stored! { enum Source { 0 => Value, 1 => File, 2 => Query(query) } }
stored! { struct Input { name, source, digest } }

/// The project's files, each of which is hashed once however many steps ask about it.
pub(super) struct Files<'a> {
    pub names: &'a FileNames,
    pub observed: &'a Observations,
    pub known: &'a KnownFiles,
}

#[derive(Default)]
pub(super) struct KnownFiles {
    digests: Mutex<HashMap<String, Option<Digest>>>,
    real_paths: Mutex<HashMap<String, Option<PathBuf>>>,
}

impl Files<'_> {
    /// The outer `None` means that the file's state cannot be told.
    fn digest(&self, name: &str) -> Option<Option<Digest>> {
        if let Some(&known) = lock(&self.known.digests).get(name) {
            return Some(known);
        }
        let path = self.names.known_path(name)?;
        let digest = match self.observed.given_text(&path) {
            Some(text) => Some(blake3::hash(text.as_bytes())),
            None => files::hash(&path, &mut Vec::new()).ok()?,
        };
        Some(
            *lock(&self.known.digests)
                .entry(name.into())
                .or_insert(digest),
        )
    }

    fn real_path(&self, name: &str) -> Option<PathBuf> {
        let find = || self.observed.real_path(&self.names.path(name)).ok();
        let mut known = lock(&self.known.real_paths);
        known.entry(name.into()).or_insert_with(find).clone()
    }
}

/// Collects the inputs of one attempt at a step, in the order in which they are read.
#[derive(Clone)]
pub(crate) struct Recorder<'a> {
    files: &'a Files<'a>,
    pub(super) inputs: Vec<Input>,
    /// The names of the files so far, by their contents.
    by_contents: HashMap<Digest, Vec<String>>,
    pub(super) knows_all_inputs: bool,
    pub(super) keeps_failure: bool,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let mut recorder = Self {
            files,
            inputs: Vec::new(),
            by_contents: HashMap::new(),
            knows_all_inputs: true,
            keeps_failure: false,
        };
        recorder.digest("spirv-link-build", crate_identity());
        recorder
    }

    /// Records a setting, or another step's result.
    pub fn value(&mut self, name: &str, value: impl Hash) {
        self.digest(name, digest_of(value));
    }

    /// Records a value that has been hashed already.
    pub fn digest(&mut self, name: &str, digest: Digest) {
        self.push(name.into(), Source::Value, Some(digest));
    }

    /// Records a file that the step has read, or has looked for in vain if `digest` is `None`.
    pub fn file(&mut self, name: &str, digest: Option<Digest>) {
        self.push(name.into(), Source::File, digest);
        if let Some(digest) = digest {
            self.file_identity(name, digest);
        }
    }

    /// Records whether a file is one of the earlier ones under another name, as a symbolic link
    /// makes it. `#pragma once`, for one, treats a link and a copy differently.
    pub fn file_identity(&mut self, name: &str, contents: Digest) {
        let alike = self.by_contents.entry(contents).or_default();
        let is_same = |other: &&String| self.files.real_path(other) == self.files.real_path(name);
        match alike.iter().find(is_same).cloned() {
            Some(other) => self.value(&format!("the link between {other} and {name}"), ()),
            None => alike.push(name.into()),
        }
    }

    /// Records the answer to a query that only the step can ask again.
    pub fn answer(&mut self, name: String, query: Vec<u8>, digest: Digest) {
        self.push(name, Source::Query(query), Some(digest));
    }

    /// Says that the step may have read more than it has recorded, so its result is never reused.
    pub fn mark_incomplete(&mut self) {
        self.knows_all_inputs = false;
    }

    /// Says that the same inputs would fail again, so the failure may be cached.
    pub fn keep_failure(&mut self) {
        self.keeps_failure = true;
    }

    /// Records the present state of a file that an earlier run has read.
    pub(super) fn file_again(&mut self, name: &str) {
        match self.files.digest(name) {
            Some(digest) => self.file(name, digest),
            None => self.mark_incomplete(),
        }
    }

    pub(super) fn key(&self) -> Digest {
        digest_of(&self.inputs)
    }

    fn push(&mut self, name: String, source: Source, digest: Option<Digest>) {
        self.inputs.push(Input {
            name,
            source,
            digest,
        });
    }
}
