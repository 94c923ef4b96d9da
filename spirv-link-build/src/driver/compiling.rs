//! Compiles units through the cache.
//!
//! Which headers a unit reads is known only afterwards. So a first entry, keyed on all else, lists
//! the headers of earlier compilations, and their present contents complete the result's key.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;

use super::Session;
use super::history::Facts;
use crate::cache::{Digest, Miss, Reader, Writer, key_of};
use crate::compile::{self, Compilers, Language, Request};
use crate::consulted::{Consulted, is_missing, read_file};
use crate::discover::{Need, Unit, UnitId};
use crate::error::{Diagnostic, Error, Result};
use crate::files;
use crate::module::without_positions;

/// How many lists of headers are kept for one unit: about one for each branch in use.
const MOST_LISTS: usize = 8;

/// A file that a compilation read, or looked for in vain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Header {
    pub(super) name: String,
    pub(super) hash: Option<Digest>,
}

/// A compiled unit.
pub(super) struct Object {
    pub(super) words: Vec<u32>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) digest: Digest,
    /// The same for two objects that differ only in line numbers.
    pub(super) digest_without_lines: Digest,
}

struct Attempt {
    object: Result<Object>,
    headers: Vec<Header>,
    /// The cache entries that hold it.
    keys: Vec<Digest>,
    cached: bool,
    /// Whether `headers` tells truly what it was made of.
    exact: bool,
    /// It failed, but is only another file's header.
    excused: bool,
}

/// The state of every unit.
pub(super) struct Objects<'a> {
    pub(super) session: &'a Session<'a>,
    pub(super) units: &'a [Unit],
    compilers: Compilers,
    /// The identity of each language that is in use.
    identities: Vec<(&'a Language, Result<Digest>)>,
    /// Each header is hashed once in a build.
    headers: Mutex<HashMap<String, Option<Header>>>,
    attempts: BTreeMap<UnitId, Attempt>,
}

impl<'a> Objects<'a> {
    pub(super) fn new(session: &'a Session, units: &'a [Unit], consulted: &mut Consulted) -> Self {
        let compilers = Compilers::default();
        let mut identities: Vec<(&Language, _)> = Vec::new();
        for Unit { language, .. } in units {
            if !identities.iter().any(|(known, _)| *known == language) {
                let identity = compilers.identity(language).map(|identity| {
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
            session,
            units,
            compilers,
            identities,
            headers: Mutex::default(),
            attempts: BTreeMap::new(),
        }
    }

    pub(super) fn identities(&self) -> Vec<Option<&Digest>> {
        self.identities
            .iter()
            .map(|it| it.1.as_ref().ok())
            .collect()
    }

    /// Compiles the units that are `wanted`, and gives their faults.
    pub(super) fn compile(&mut self, wanted: impl Fn(&Unit) -> bool) -> Vec<Diagnostic> {
        let ids = (0..self.units.len()).filter(|&index| wanted(&self.units[index]));
        let ids: Vec<UnitId> = ids.map(UnitId).collect();
        let setup = self.session.setup;
        let progress = setup.console.progress("Compiling", ids.len());
        let attempts = setup.jobs.map(&ids, |id| {
            let unit = &self.units[id.0];
            progress.step(&unit.source.name);
            self.attempt(unit)
        });
        self.attempts.extend(ids.iter().copied().zip(attempts));

        let headers = self.attempts.values().flat_map(|attempt| &attempt.headers);
        let headers = headers.filter(|header| header.hash.is_some());
        let included: HashSet<String> = headers.map(|it| crate::names::shown(&it.name)).collect();
        let mut faults = Vec::new();
        for id in ids {
            let unit = &self.units[id.0];
            if let Some(attempt) = self.attempts.get_mut(&id)
                && let Err(error) = &attempt.object
            {
                attempt.excused = unit.need != Need::Named && included.contains(&unit.source.name);
                if !attempt.excused {
                    faults.extend_from_slice(&error.diagnostics);
                }
            }
        }
        faults
    }

    /// `None` for a unit that turned out to be a header.
    pub(super) fn get(&self, id: UnitId) -> Option<Result<&Object, &Error>> {
        let attempt = self.attempts.get(&id).filter(|attempt| !attempt.excused)?;
        Some(attempt.object.as_ref())
    }

    pub(super) fn successes(&self) -> impl Iterator<Item = (UnitId, &Unit, &Object)> {
        let attempts = self.attempts.iter();
        attempts.filter_map(|(&id, it)| Some((id, &self.units[id.0], it.object.as_ref().ok()?)))
    }

    /// How many sources were compiled, and how many came from the cache.
    pub(super) fn counts(&self) -> (usize, usize) {
        let sources = self
            .successes()
            .filter(|(_, unit, _)| unit.language.is_source());
        let cached: Vec<bool> = sources.map(|(id, ..)| self.attempts[&id].cached).collect();
        let reused = cached.iter().filter(|&&cached| cached).count();
        (cached.len() - reused, reused)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Digest> {
        self.attempts.values().flat_map(|it| &it.keys).copied()
    }

    pub(super) fn all_exact(&self) -> bool {
        self.attempts.values().all(|attempt| attempt.exact)
    }

    /// The headers of all units, each once.
    pub(super) fn all_headers(&self) -> Vec<&Header> {
        let mut seen = HashSet::new();
        let headers = self.attempts.values().flat_map(|attempt| &attempt.headers);
        headers.filter(|&header| seen.insert(header)).collect()
    }

    pub(super) fn note_dependencies(&self, consulted: &mut Consulted) {
        for header in self.all_headers() {
            consulted.note(self.session.names.path(&header.name), header.hash.is_some());
        }
    }

    /// The header as it is now; `None` if that cannot be told.
    pub(super) fn header(&self, name: &str) -> Option<Header> {
        let mut known = self.headers.lock().ok()?;
        let header = known.entry(name.into()).or_insert_with(|| {
            let hash = match read_file(&self.session.names.path(name)) {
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

    fn attempt(&self, unit: &Unit) -> Attempt {
        let mut identities = self.identities.iter();
        let identity = identities.find(|(language, _)| **language == unit.language);
        let identity = match identity.map(|(_, identity)| identity) {
            // Reading a module is as quick as reading an entry.
            Some(Ok(identity)) if unit.language != Language::Binary => *identity,
            Some(Err(error)) => return Attempt::new(Err(error.clone()), Vec::new()),
            _ => return self.run_compiler(unit),
        };
        let key = key_of("unit", (unit.recipe, unit.source.hash, identity));
        let (attempt, miss) = match self.load(key) {
            Ok(attempt) => (attempt, None),
            Err(miss) => {
                let mut attempt = self.run_compiler(unit);
                self.store(key, &mut attempt);
                (attempt, Some(miss))
            }
        };
        let mut facts = Facts::new();
        facts.add("the source", Some(unit.source.hash));
        facts.add("a define, an option or the target", Some(unit.recipe));
        facts.add("the compiler", Some(identity));
        for header in &attempt.headers {
            facts.add(&header.name, header.hash);
        }
        let Session { setup, history, .. } = self.session;
        history.record(&setup.console, "compile", &unit.source.name, facts, miss);
        attempt
    }

    fn run_compiler(&self, unit: &Unit) -> Attempt {
        let (source, context, names) = (&unit.source, &unit.context, self.session.names);
        let compiled = self.compilers.compile(&Request {
            path: &source.path,
            name: &source.name,
            source: &source.bytes,
            language: &unit.language,
            options: &unit.options,
            defines: &context.defines,
            include_dirs: &context.include_dirs,
            target: context.target,
            debug_info: context.debug_info,
            scratch: &self.session.setup.out.state(),
        });
        let dependencies = compiled.dependencies.iter();
        let nameable = dependencies.clone().all(|it| it.path.to_str().is_some());
        let headers = dependencies.map(|dependency| Header {
            name: names.name(&dependency.path),
            hash: dependency.hash,
        });
        let object = compiled.words.map(|words| {
            let hash = |words: &[u32]| blake3::hash(&files::bytes_of(words));
            Object {
                digest: hash(&words),
                digest_without_lines: hash(&without_positions(&words)),
                words,
                warnings: compiled.warnings,
            }
        });
        Attempt {
            exact: compiled.cacheable && nameable,
            ..Attempt::new(object, headers.collect())
        }
    }

    /// The lists of headers under `key`, newest first, and the object if there are no headers.
    fn load_first(&self, key: Digest) -> Result<(Vec<Vec<String>>, Option<Object>), Miss> {
        let entry = self.session.setup.cache.load(key)?;
        let mut reader = Reader(&entry.payload);
        let lists = reader.list(|list| list.list(|name| name.text().map(str::to_owned)));
        Ok((lists.ok_or(Miss::Damaged)?, Object::read(&mut reader)))
    }

    fn load(&self, key: Digest) -> Result<Attempt, Miss> {
        let hit = |object, headers, keys| Attempt {
            keys,
            cached: true,
            ..Attempt::new(Ok(object), headers)
        };
        let (lists, object) = self.load_first(key)?;
        if let Some(object) = object {
            return Ok(hit(object, Vec::new(), vec![key]));
        }
        let mut miss = Miss::Absent;
        for list in lists {
            let headers = list.iter().map(|name| self.header(name));
            let Some(headers) = headers.collect::<Option<Vec<_>>>() else {
                continue;
            };
            let full_key = key_of("object", (key, &headers));
            let entry = self.session.setup.cache.load(full_key);
            match entry.map(|entry| Object::read(&mut Reader(&entry.payload))) {
                Ok(Some(object)) => return Ok(hit(object, headers, vec![key, full_key])),
                Err(Miss::Absent) => {}
                Ok(None) | Err(Miss::Damaged) => miss = Miss::Damaged,
            }
        }
        Err(miss)
    }

    fn store(&self, key: Digest, attempt: &mut Attempt) {
        let (Ok(object), true) = (&attempt.object, attempt.exact) else {
            return;
        };
        let cache = &self.session.setup.cache;
        let mut first = Writer::default();
        if attempt.headers.is_empty() {
            object.write(first.number(0));
        } else {
            let full_key = key_of("object", (key, &attempt.headers));
            let mut second = Writer::default();
            object.write(&mut second);
            cache.store(full_key, &second.0);
            attempt.keys.push(full_key);

            let list: Vec<String> = attempt.headers.iter().map(|it| it.name.clone()).collect();
            let mut lists = self.load_first(key).map_or(Vec::new(), |(lists, _)| lists);
            lists.retain(|other| *other != list);
            lists.insert(0, list);
            lists.truncate(MOST_LISTS);
            first.list(&lists, |out, list| {
                out.list(list, |out, name| out.bytes(name))
            });
        }
        cache.store(key, &first.0);
        attempt.keys.push(key);
    }
}

impl Attempt {
    fn new(object: Result<Object>, headers: Vec<Header>) -> Self {
        Self {
            object,
            headers,
            keys: Vec::new(),
            cached: false,
            exact: true,
            excused: false,
        }
    }
}

impl Object {
    fn write(&self, out: &mut Writer) {
        out.bytes(files::bytes_of(&self.words)).json(&self.warnings);
        out.digest(self.digest).digest(self.digest_without_lines);
    }

    fn read(reader: &mut Reader) -> Option<Self> {
        Some(Self {
            words: files::words_of(reader.bytes()?),
            warnings: reader.json()?,
            digest: reader.digest()?,
            digest_without_lines: reader.digest()?,
        })
    }
}
