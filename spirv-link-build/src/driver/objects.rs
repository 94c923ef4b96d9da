//! Compiled objects, and their entries in the cache.
//!
//! Which headers an action reads, and what it asks about modules, is known only afterwards. So an
//! index entry, keyed on all else, lists those of earlier compilations, and their present contents
//! and answers complete the result's key.

use std::sync::{Arc, OnceLock};

use super::imports::{Answer, Question};
use crate::analysis::Summary;
use crate::base::{Diagnostic, Error, RecordReader, RecordWriter, Result, Stored};
use crate::compile::{Interface, Language, Output, describe_binary};
use crate::host::cache::{Cache, Digest, Miss, key_of};
use crate::module::{Module, bytes_of, without_positions, words_of};

/// How many lists are kept for one action: about one for each branch in use.
const MOST_LISTS: usize = 8;

/// A file that a compilation read, or looked for in vain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Header {
    pub name: String,
    pub hash: Option<Digest>,
}

/// What an action has compiled.
#[derive(Clone)]
pub(super) struct Object {
    pub words: Vec<u32>,
    /// See [`Output::listing`].
    pub listing: Vec<u8>,
    /// See [`Output::source_info`].
    pub source_info: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
    pub digest: Digest,
    /// The same for two objects that differ only in line numbers.
    pub digest_without_lines: Digest,
    /// Unless only its words can tell.
    summary: Option<Summary>,
    /// The interface that its compiler gave, as a record; empty if it gave none.
    described: Vec<u8>,
    interface: OnceLock<Result<(Digest, Arc<Interface>)>>,
}

/// Whether the interface comes from compiling, and not from the module's words.
fn is_described_by_compiler(language: &Language) -> bool {
    language.is_source() && !matches!(language, Language::Other(_))
}

impl Object {
    pub fn new(
        Output {
            words,
            summary,
            interface,
            listing,
            source_info,
        }: Output,
        warnings: Vec<Diagnostic>,
        language: &Language,
    ) -> Self {
        let hash = |words: &[u32]| {
            blake3::Hasher::new()
                .update(&bytes_of(words))
                .update(&listing)
                .update(&source_info)
                .finalize()
        };
        let digest = hash(&words);
        Self {
            digest,
            // Any other module may have lines of its own, which a library keeps.
            digest_without_lines: if is_described_by_compiler(language) {
                hash(&without_positions(&words))
            } else {
                digest
            },
            words,
            listing,
            source_info,
            warnings,
            summary,
            described: interface.map(|it| it.to_record()).unwrap_or_default(),
            interface: OnceLock::new(),
        }
    }

    /// `name` is that of its file.
    pub fn summary(&self, name: &str) -> Result<Summary> {
        self.summary.clone().map_or_else(
            || Ok(Summary::of(&Module::read_words(name, &self.words)?)),
            Ok,
        )
    }

    /// Whether it must be compiled again before it can be imported.
    pub fn lacks_interface(&self, language: &Language) -> bool {
        self.described.is_empty() && is_described_by_compiler(language)
    }

    /// With its digest. `name` is that of its file.
    pub fn interface(&self, name: &str) -> Result<(Digest, Arc<Interface>)> {
        let read = || {
            let interface = Interface::from_record(&self.described)
                .map_or_else(|| describe_binary(name, &self.words), Ok)?;
            Ok((blake3::hash(&interface.to_record()), Arc::new(interface)))
        };
        self.interface.get_or_init(read).clone()
    }

    /// A failure is written as a module of no words.
    fn write(result: &Result<Self>, out: &mut RecordWriter) {
        match result {
            Ok(it) => {
                out.bytes(bytes_of(&it.words))
                    .value(&it.warnings)
                    .bytes(&it.described)
                    .bytes(&it.listing)
                    .bytes(&it.source_info);
                out.digest(it.digest).digest(it.digest_without_lines);
                out.value(&it.summary)
            }
            Err(error) => out.bytes([]).value(&error.diagnostics),
        };
    }

    fn read(reader: &mut RecordReader) -> Option<Result<Self>> {
        let (words, diagnostics) = (words_of(reader.bytes()?), reader.value()?);
        if words.is_empty() {
            return Error::check(diagnostics).err().map(Err);
        }
        Some(Ok(Self {
            words,
            warnings: diagnostics,
            described: reader.bytes()?.into(),
            listing: reader.bytes()?.into(),
            source_info: reader.bytes()?.into(),
            digest: reader.digest()?,
            digest_without_lines: reader.digest()?,
            summary: reader.value()?,
            interface: OnceLock::new(),
        }))
    }
}

/// The names of a compilation's headers, and its questions.
#[derive(PartialEq)]
pub(super) struct InputList {
    pub headers: Vec<String>,
    pub questions: Vec<Question>,
}

/// What the cache has under a key that leaves out the headers and the answers.
pub(super) struct IndexEntry {
    /// Of earlier compilations, newest first.
    pub lists: Vec<InputList>,
    /// The result itself, if it has no such inputs.
    pub object: Option<Result<Object>>,
}

impl IndexEntry {
    pub fn load(cache: &Cache, key: Digest) -> Result<Self, Miss> {
        let entry = cache.load(key)?;
        let mut reader = RecordReader(&entry);
        let lists = reader.list(|list| {
            Some(InputList {
                headers: list.list(|name| name.text().map(str::to_owned))?,
                questions: list.list(Question::read)?,
            })
        });
        Ok(Self {
            lists: lists.ok_or(Miss::Damaged)?,
            object: Object::read(&mut reader),
        })
    }
}

pub(super) fn full_key(index_key: Digest, headers: &[Header], answers: &[Answer]) -> Digest {
    key_of("object", (index_key, headers, answers))
}

pub(super) fn load(cache: &Cache, full_key: Digest) -> Result<Result<Object>, Miss> {
    Object::read(&mut RecordReader(&cache.load(full_key)?)).ok_or(Miss::Damaged)
}

/// Returns the keys of the entries that hold it.
pub(super) fn store(
    cache: &Cache,
    key: Digest,
    object: &Result<Object>,
    headers: &[Header],
    answers: &[Answer],
) -> Vec<Digest> {
    let (mut index, mut keys) = (RecordWriter::default(), vec![key]);
    if headers.is_empty() && answers.is_empty() {
        Object::write(object, index.number(0));
    } else {
        let (full_key, mut entry) = (full_key(key, headers, answers), RecordWriter::default());
        Object::write(object, &mut entry);
        cache.store(full_key, &entry.0);
        keys.push(full_key);
        let list = InputList {
            headers: headers.iter().map(|it| it.name.clone()).collect(),
            questions: answers.iter().map(|it| it.0.clone()).collect(),
        };
        let mut lists = IndexEntry::load(cache, key).map_or(Vec::new(), |it| it.lists);
        lists.retain(|other| *other != list);
        lists.insert(0, list);
        lists.truncate(MOST_LISTS);
        index.list(&lists, |out, list| {
            out.list(&list.headers, |out, name| out.bytes(name))
                .list(&list.questions, |out, it| it.write(out))
        });
    }
    cache.store(key, &index.0);
    keys
}
