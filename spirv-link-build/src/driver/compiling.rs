//! Runs compile actions through the cache.
//!
//! Which headers an action reads is known only afterwards. So an index entry, keyed on all else,
//! lists those of earlier compilations, and their present contents complete the result's key.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;

use super::BuildContext;
use super::history::Prerequisites;
use crate::base::{Diagnostic, Error, ErrorKind, Result};
use crate::compile::{self, Compilers, Language, Request};
use crate::host::cache::{Cache, Digest, Miss, RecordReader, RecordWriter, digest_of, key_of};
use crate::host::consulted::{Consulted, is_missing, read_file};
use crate::host::paths;
use crate::module::{bytes_of, without_positions, words_of};
use crate::project::discover::{ActionId, CompileAction, Selection};

/// How many lists of headers are kept for one action: about one for each branch in use.
const MOST_LISTS: usize = 8;

/// A file that a compilation read, or looked for in vain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Header {
    pub(super) name: String,
    pub(super) hash: Option<Digest>,
}

/// What an action has compiled.
pub(super) struct Object {
    pub(super) words: Vec<u32>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) digest: Digest,
    /// The same for two objects that differ only in line numbers.
    pub(super) digest_without_lines: Digest,
}

struct CompileResult {
    object: Result<Object>,
    headers: Vec<Header>,
    /// Of all but the headers; `None` for an action that is never cached.
    index_key: Option<Digest>,
    /// The cache entries that hold it.
    keys: Vec<Digest>,
    cached: bool,
    /// Whether `headers` tells truly what it was made of.
    exact: bool,
    /// It failed, but is only another file's header.
    is_header: bool,
}

/// The state of every action.
pub(super) struct Objects<'a> {
    pub(super) build: &'a BuildContext<'a>,
    pub(super) actions: &'a [CompileAction],
    compilers: Compilers,
    /// The identity of each language that is in use.
    identities: Vec<(&'a Language, Result<Digest>)>,
    /// Each header is hashed once in a build.
    headers: Mutex<HashMap<String, Option<Header>>>,
    results: BTreeMap<ActionId, CompileResult>,
}

impl<'a> Objects<'a> {
    pub(super) fn new(
        build: &'a BuildContext,
        actions: &'a [CompileAction],
        consulted: &mut Consulted,
    ) -> Self {
        let compilers = Compilers::default();
        let mut identities: Vec<(&Language, _)> = Vec::new();
        for CompileAction { language, .. } in actions {
            if !identities.iter().any(|(known, _)| *known == language) {
                let identity =
                    compilers
                        .identity(language, &mut consulted.search)
                        .map(|identity| {
                            consulted.files.extend(identity.program);
                            identity.hash
                        });
                identities.push((language, identity));
                if *language == Language::Glsl {
                    consulted.environment.extend(compile::ENVIRONMENT);
                }
            }
        }
        Self {
            build,
            actions,
            compilers,
            identities,
            headers: Mutex::default(),
            results: BTreeMap::new(),
        }
    }

    /// Covers the sources, their settings and the compilers, but not the headers.
    pub(super) fn digest_of_inputs(&self) -> Digest {
        let sources = (self.actions.iter()).map(|it| (&it.command_key, &it.source.hash));
        let compilers = self.identities.iter().map(|it| it.1.as_ref().ok());
        digest_of((Vec::from_iter(sources), Vec::from_iter(compilers)))
    }

    /// Runs the actions that are `wanted` and have not run, and gives their faults.
    pub(super) fn compile(
        &mut self,
        wanted: impl Fn(ActionId, &CompileAction) -> bool,
    ) -> Vec<Diagnostic> {
        let ids = (0..self.actions.len()).map(ActionId);
        let ids = Vec::from_iter(
            ids.filter(|&id| wanted(id, &self.actions[id.0]) && !self.results.contains_key(&id)),
        );
        let setup = self.build.setup;
        let progress = setup.console.progress("Compiling", ids.len());
        let results = setup.jobs.map(&ids, |id| {
            let action = &self.actions[id.0];
            progress.step(&action.source.name);
            self.load_or_compile(action)
        });
        self.results.extend(ids.iter().copied().zip(results));

        let headers = self.results.values().flat_map(|result| &result.headers);
        let headers = headers.filter(|header| header.hash.is_some());
        let included: HashSet<String> = headers.map(|it| paths::shown(&it.name)).collect();
        let mut faults = Vec::new();
        for id in ids {
            let action = &self.actions[id.0];
            if let Some(result) = self.results.get_mut(&id)
                && let Err(error) = &result.object
            {
                result.is_header =
                    action.selection != Selection::Named && included.contains(&action.source.name);
                if !result.is_header {
                    faults.extend_from_slice(&error.diagnostics);
                }
                // A header fails in every good build, so its failure is worth keeping.
                let is_expected = result.is_header || action.selection == Selection::Reserve;
                if is_expected && !result.cached && is_repeatable(action, error) {
                    result.store(&setup.cache);
                }
            }
        }
        faults
    }

    /// `None` for a source that turned out to be a header.
    pub(super) fn get(&self, id: ActionId) -> Option<Result<&Object, &Error>> {
        let result = self.results.get(&id).filter(|result| !result.is_header)?;
        Some(result.object.as_ref())
    }

    pub(super) fn successes(&self) -> impl Iterator<Item = (ActionId, &CompileAction, &Object)> {
        let results = self.results.iter();
        results.filter_map(|(&id, it)| Some((id, &self.actions[id.0], it.object.as_ref().ok()?)))
    }

    /// What an action read or sought; `None` if it may have read more.
    pub(super) fn headers_of(&self, id: ActionId) -> Option<&[Header]> {
        self.results
            .get(&id)
            .map_or(Some(&[]), |it| it.exact.then_some(&it.headers))
    }

    /// How many sources were compiled, and how many came from the cache.
    pub(super) fn counts(&self) -> (usize, usize) {
        let sources = self.successes().filter(|it| it.1.language.is_source());
        let (reused, compiled): (Vec<_>, _) = sources.partition(|it| self.results[&it.0].cached);
        (compiled.len(), reused.len())
    }

    /// The cache entries that hold the results; `None` if some result must not be cached.
    pub(super) fn keys(&self) -> Option<Vec<Digest>> {
        let keys = self.results.values().flat_map(|it| &it.keys).copied();
        (self.results.values().all(|it| it.exact)).then(|| keys.collect())
    }

    /// The headers of all actions, each once.
    pub(super) fn all_headers(&self) -> Vec<&Header> {
        let mut seen = HashSet::new();
        let headers = self.results.values().flat_map(|result| &result.headers);
        headers.filter(|&header| seen.insert(header)).collect()
    }

    pub(super) fn note_headers<'h>(
        &self,
        headers: impl IntoIterator<Item = &'h Header>,
        consulted: &mut Consulted,
    ) {
        for header in headers {
            consulted.note(self.build.names.path(&header.name), header.hash.is_some());
        }
    }

    /// The header as it is now; `None` if that cannot be told.
    pub(super) fn header(&self, name: &str) -> Option<Header> {
        let mut known = self.headers.lock().ok()?;
        let header = known.entry(name.into()).or_insert_with(|| {
            let hash = match read_file(&self.build.names.path(name)) {
                Ok(bytes) => Some(blake3::hash(&bytes)),
                Err(cause) if is_missing(&cause) => None,
                Err(cause) if cause.kind() == std::io::ErrorKind::IsADirectory => None,
                Err(_) => return None,
            };
            let name = name.into();
            Some(Header { name, hash })
        });
        header.clone()
    }

    fn load_or_compile(&self, action: &CompileAction) -> CompileResult {
        let mut identities = self.identities.iter();
        let identity = identities.find(|(language, _)| **language == action.language);
        let identity = match identity.map(|(_, identity)| identity) {
            // Reading a module is as quick as reading an entry.
            Some(Ok(identity)) if action.language != Language::Binary => *identity,
            Some(Err(error)) => return CompileResult::new(Err(error.clone()), Vec::new()),
            _ => return self.run_compiler(action),
        };
        let (command, source) = (action.command_key, action.source.hash);
        let key = key_of("action", (command, source, identity));
        let loaded = self.load(key);
        let miss = loaded.as_ref().err().copied();
        let result = loaded.unwrap_or_else(|_| {
            let mut result = self.run_compiler(action);
            result.index_key = Some(key);
            if result.object.is_ok() {
                result.store(&self.build.setup.cache);
            }
            result
        });
        let mut deps = Prerequisites::new();
        deps.add("the source", Some(source));
        deps.add("a define, an option or the target", Some(command));
        deps.add("the compiler", Some(identity));
        for header in &result.headers {
            deps.add(&header.name, header.hash);
        }
        let BuildContext { setup, history, .. } = self.build;
        history.record(&setup.console, "compile", &action.source.name, deps, miss);
        result
    }

    fn run_compiler(&self, action: &CompileAction) -> CompileResult {
        let (source, settings, names) = (&action.source, &action.settings, self.build.names);
        let compiled = self.compilers.compile(&Request {
            path: &source.path,
            name: &source.name,
            source: &source.bytes,
            language: &action.language,
            options: &action.options,
            defines: &settings.defines,
            include_dirs: &settings.include_dirs,
            target: settings.target,
            debug_info: settings.debug_info,
            scratch: &self.build.setup.out.state(),
        });
        let dependencies = compiled.dependencies.iter();
        let nameable = dependencies.clone().all(|it| it.path.to_str().is_some());
        let headers = dependencies.map(|dependency| Header {
            name: match dependency.is_absolute {
                true => dependency.path.to_string_lossy().into(),
                false => names.name(&dependency.path),
            },
            hash: dependency.hash,
        });
        let object = compiled.words.map(|words| {
            let hash = |words: &[u32]| blake3::hash(&bytes_of(words));
            Object {
                digest: hash(&words),
                digest_without_lines: match action.language {
                    // Any other module may have lines of its own, which a library keeps.
                    Language::Glsl | Language::Wgsl => hash(&without_positions(&words)),
                    _ => hash(&words),
                },
                words,
                warnings: compiled.warnings,
            }
        });
        CompileResult {
            exact: compiled.cacheable && nameable,
            ..CompileResult::new(object, headers.collect())
        }
    }

    fn load(&self, key: Digest) -> Result<CompileResult, Miss> {
        let cache = &self.build.setup.cache;
        let hit = |object, headers, keys| CompileResult {
            keys,
            cached: true,
            ..CompileResult::new(object, headers)
        };
        let index = IndexEntry::load(cache, key)?;
        if let Some(object) = index.object {
            return Ok(hit(object, Vec::new(), vec![key]));
        }
        let mut miss = Miss::Absent;
        for list in index.lists {
            let headers = list.iter().map(|name| self.header(name));
            let Some(headers) = headers.collect::<Option<Vec<_>>>() else {
                continue;
            };
            let full_key = key_of("object", (key, &headers));
            let entry = cache.load(full_key);
            match entry.map(|entry| Object::read(&mut RecordReader(&entry.payload))) {
                Ok(Some(object)) => return Ok(hit(object, headers, vec![key, full_key])),
                Err(Miss::Absent) => {}
                Ok(None) | Err(Miss::Damaged) => miss = Miss::Damaged,
            }
        }
        Err(miss)
    }
}

/// Whether a failure is the source's own, and no crash. Other compilers name no headers if they fail.
fn is_repeatable(action: &CompileAction, error: &Error) -> bool {
    let is_in_source = |fault: &Diagnostic| {
        fault.kind == ErrorKind::Compile && fault.location.as_ref().is_some_and(|at| at.line > 0)
    };
    action.language == Language::Glsl && error.diagnostics.iter().any(is_in_source)
}

/// What the cache has under a key that leaves out the headers.
struct IndexEntry {
    /// The names of the headers of earlier compilations, newest first.
    lists: Vec<Vec<String>>,
    /// The result itself, if there are no headers.
    object: Option<Result<Object>>,
}

impl IndexEntry {
    fn load(cache: &Cache, key: Digest) -> Result<Self, Miss> {
        let entry = cache.load(key)?;
        let mut reader = RecordReader(&entry.payload);
        let lists = reader.list(|list| list.list(|name| name.text().map(str::to_owned)));
        Ok(Self {
            lists: lists.ok_or(Miss::Damaged)?,
            object: Object::read(&mut reader),
        })
    }
}

impl CompileResult {
    fn new(object: Result<Object>, headers: Vec<Header>) -> Self {
        Self {
            object,
            headers,
            index_key: None,
            keys: Vec::new(),
            cached: false,
            exact: true,
            is_header: false,
        }
    }

    fn store(&mut self, cache: &Cache) {
        let (Some(key), true) = (self.index_key, self.exact) else {
            return;
        };
        let mut index = RecordWriter::default();
        if self.headers.is_empty() {
            Object::write(&self.object, index.number(0));
        } else {
            let full_key = key_of("object", (key, &self.headers));
            let mut entry = RecordWriter::default();
            Object::write(&self.object, &mut entry);
            cache.store(full_key, &entry.0);
            self.keys.push(full_key);

            let list: Vec<String> = self.headers.iter().map(|it| it.name.clone()).collect();
            let mut lists = IndexEntry::load(cache, key).map_or(Vec::new(), |it| it.lists);
            lists.retain(|other| *other != list);
            lists.insert(0, list);
            lists.truncate(MOST_LISTS);
            index.list(&lists, |out, list| {
                out.list(list, |out, name| out.bytes(name))
            });
        }
        cache.store(key, &index.0);
        self.keys.push(key);
    }
}

impl Object {
    /// A failure is written as a module of no words.
    fn write(result: &Result<Self>, out: &mut RecordWriter) {
        match result {
            Ok(it) => {
                out.bytes(bytes_of(&it.words)).json(&it.warnings);
                out.digest(it.digest).digest(it.digest_without_lines)
            }
            Err(error) => out.bytes([]).json(&error.diagnostics),
        };
    }

    fn read(reader: &mut RecordReader) -> Option<Result<Self>> {
        let (words, diagnostics) = (words_of(reader.bytes()?), reader.json()?);
        if words.is_empty() {
            return Error::check(diagnostics).err().map(Err);
        }
        Some(Ok(Self {
            words,
            warnings: diagnostics,
            digest: reader.digest()?,
            digest_without_lines: reader.digest()?,
        }))
    }
}
