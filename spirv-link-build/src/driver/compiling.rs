//! The state of a build's compile actions, and one attempt at an action through the cache.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::BuildContext;
use super::history::Prerequisites;
use super::imports::{Answer, Asker, Inquiry, KnownModules, Need};
use super::objects::{self, Header, IndexEntry, InputList, Object};
use super::scheduling::Lookups;
use super::twins::Twins;
use crate::base::{Diagnostic, Error, ErrorKind, Map, Result, Set};
use crate::compile::{Compilers, Describe, Interface, Language, ModuleFile, Request};
use crate::host::cache::{Cache, Digest, Miss, key_of};
use crate::host::consulted::Consulted;
use crate::host::facts::{Probe, hash_file};
use crate::host::paths::{self, FileNames};
use crate::host::trace::{self, Trace};
use crate::project::discover::{ActionId, Actions, CompileAction, LoadedFile, Selection};

pub(super) struct CompileResult {
    object: Result<Object>,
    headers: Vec<Header>,
    inquiry: Inquiry,
    /// Of all but the headers and answers; `None` for an action that is never cached.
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
    pub build: &'a BuildContext<'a>,
    pub actions: Actions,
    pub names: FileNames,
    pub modules: KnownModules,

    /// The actions whose interfaces are wanted.
    pub imported: Set<ActionId>,
    /// Filled when the first module is read.
    pub sources: HashMap<PathBuf, Arc<LoadedFile>>,
    pub results: Map<ActionId, CompileResult>,
    pub twins: Twins,
    /// Whether a prototype was sought in the files that nothing else needs.
    pub has_searched_reserves: bool,
    pub compilers: Compilers,
    /// The identity of each language that is in use.
    identities: Vec<(Language, Result<Digest>)>,
    /// Each header is hashed once in a build.
    headers: Mutex<Map<String, Option<Header>>>,
}

impl<'a> Objects<'a> {
    pub fn new(build: &'a BuildContext, actions: Actions, lookups: &mut Lookups) -> Self {
        let packages = lookups
            .packages
            .modules()
            .map(|it| (it.key.clone(), it.clone()));
        let mut objects = Self {
            build,
            actions: Actions::default(),
            names: lookups.packages.names.clone(),
            modules: KnownModules {
                packages: packages.collect(),
                ..KnownModules::default()
            },

            imported: Set::new(),
            sources: HashMap::new(),
            results: Map::new(),
            twins: Twins::default(),
            has_searched_reserves: false,
            compilers: Compilers::default(),
            identities: Vec::new(),
            headers: Mutex::default(),
        };
        for action in actions.iter() {
            objects.identify(&action.language, lookups.consulted);
        }
        Self { actions, ..objects }
    }

    /// Looks for the compiler of `language`, once. `None` if there is none.
    pub fn identify(&mut self, language: &Language, consulted: &mut Consulted) -> Option<Digest> {
        if self.identity(language).is_none() {
            let identity = self
                .compilers
                .identity(language, &mut consulted.search)
                .map(|identity| {
                    identity
                        .programs
                        .iter()
                        .for_each(|it| consulted.note_program(it));
                    identity.hash
                });
            self.identities.push((language.clone(), identity));
        }
        self.identity(language)?.as_ref().ok().copied()
    }

    pub fn identity(&self, language: &Language) -> Option<&Result<Digest>> {
        self.identities
            .iter()
            .find(|it| it.0 == *language)
            .map(|it| &it.1)
    }

    /// Runs the actions that are `wanted` and have not run, and gives their faults.
    pub fn compile(
        &mut self,
        wanted: impl Fn(ActionId, &CompileAction) -> bool,
        lookups: &mut Lookups,
    ) -> Vec<Diagnostic> {
        let ids = (0..self.actions.len()).map(ActionId);
        let ids = Vec::from_iter(
            ids.filter(|&id| wanted(id, &self.actions[id.0]) && !self.results.contains_key(&id)),
        );
        self.run(&ids, lookups);

        let headers = self.results.values().flat_map(|result| &result.headers);
        let headers = headers.filter(|header| header.hash.is_some());
        let included: Set<String> = headers.map(|it| paths::shown(&it.name)).collect();
        let mut faults = Vec::new();
        for id in ids {
            let action = &self.actions[id.0];
            if let Some(result) = self.results.get_mut(&id)
                && let Err(error) = &result.object
            {
                result.is_header = action.selection != Selection::Named
                    && action.language != Language::Wgsl
                    && included.contains(&action.source.name);
                if !result.is_header {
                    faults.extend_from_slice(&error.diagnostics);
                }
                // A header fails in every good build, so its failure is worth keeping.
                let is_expected = result.is_header || action.selection == Selection::Reserve;
                if is_expected
                    && !result.cached
                    && !result.inquiry.has_bad_import
                    && is_repeatable(action, error)
                {
                    result.store(&self.build.setup.cache);
                }
            }
        }
        faults
    }

    /// `None` for a source that turned out to be a header.
    pub fn get(&self, id: ActionId) -> Option<Result<&Object, &Error>> {
        let result = self.results.get(&id).filter(|result| !result.is_header)?;
        Some(result.object.as_ref())
    }

    /// With its digest; `None` if the action has yet to give one.
    pub fn interface(&self, id: ActionId) -> Option<Result<(Digest, Arc<Interface>)>> {
        let action = &self.actions[id.0];
        match &self.results.get(&id)?.object {
            Ok(object) if object.lacks_interface(&action.language) => None,
            Ok(object) => Some(object.interface(&action.source.name)),
            Err(error) => Some(Err(error.clone())),
        }
    }

    /// The modules that an action imports and that are compiled apart from it.
    pub fn linked(&self, id: ActionId) -> &[(ModuleFile, ActionId)] {
        self.results.get(&id).map_or(&[], |it| &it.inquiry.linked)
    }

    /// The modules that an action may have composed into its own.
    pub fn composed(&self, id: ActionId) -> &[ModuleFile] {
        self.results.get(&id).map_or(&[], |it| &it.inquiry.composed)
    }

    pub fn answers(&self) -> impl Iterator<Item = &Answer> {
        self.results.values().flat_map(|it| &it.inquiry.answers)
    }

    pub fn successes(&self) -> impl Iterator<Item = (ActionId, &CompileAction, &Object)> {
        let results = self.results.iter();
        results.filter_map(|(&id, it)| Some((id, &self.actions[id.0], it.object.as_ref().ok()?)))
    }

    /// What an action read or sought; `None` if it may have read more.
    pub fn headers_of(&self, id: ActionId) -> Option<&[Header]> {
        self.results
            .get(&id)
            .map_or(Some(&[]), CompileResult::exact_headers)
    }

    /// How many sources were compiled, and how many came from the cache.
    pub fn counts(&self) -> (usize, usize) {
        let sources = self.successes().filter(|it| it.1.language.is_source());
        let (reused, compiled): (Vec<_>, _) = sources.partition(|it| self.results[&it.0].cached);
        (compiled.len(), reused.len())
    }

    /// The cache entries that hold the results; `None` if some result must not be cached.
    pub fn keys(&self) -> Option<Vec<Digest>> {
        let keys = self.results.values().flat_map(|it| &it.keys).copied();
        (self.results.values().all(|it| it.exact)).then(|| keys.collect())
    }

    /// The headers of all actions, each once.
    pub fn all_headers(&self) -> Vec<&Header> {
        let mut seen = HashSet::new();
        let headers = self.results.values().flat_map(|result| &result.headers);
        headers.filter(|&header| seen.insert(header)).collect()
    }

    /// Notes the headers, and the folders in which modules were sought.
    pub fn note_inputs(&self, consulted: &mut Consulted) {
        for header in self.all_headers() {
            let path = self.names.path(&header.name);
            consulted.learn(Probe::File, &path, header.hash);
            consulted.note(path, header.hash.is_some());
        }
        self.modules.folders.note(consulted);
    }

    /// The header as it is now; `None` if that cannot be told.
    pub fn header(&self, name: &str) -> Option<Header> {
        let path = self.names.known_path(name)?;
        let mut known = self.headers.lock().ok()?;
        let header = known.entry(name.into()).or_insert_with(|| {
            let hash = hash_file(&path, &mut Vec::new()).ok()?;
            let name = name.into();
            Some(Header { name, hash })
        });
        header.clone()
    }

    /// The result, or what has to be done before there can be one.
    pub fn attempt(&self, id: ActionId) -> Result<CompileResult, Vec<Need>> {
        let action = &self.actions[id.0];
        let identity = match self.identity(&action.language) {
            // Reading a module is as quick as reading an entry.
            Some(Ok(identity)) if action.language != Language::Binary => *identity,
            Some(Err(error)) => {
                return Ok(CompileResult::new(
                    Err(error.clone()),
                    Vec::new(),
                    Inquiry::default(),
                ));
            }
            _ => return self.run_compiler(id),
        };
        let (command, source) = (action.command_key, action.source.hash);
        let key = key_of("action", (command, source, identity));
        let loaded = self.load(id, key)?.and_then(|result| {
            let lacks_interface =
                self.imported.contains(&id) && !result.can_be_imported(&action.language);
            let is_traced = action.language == Language::Wgsl && Trace::folder().is_some();
            if lacks_interface || is_traced {
                Err(Miss::Absent)
            } else {
                Ok(result)
            }
        });
        let miss = loaded.as_ref().err().copied();
        let result = match loaded {
            Ok(result) => result,
            Err(_) => {
                let mut result = CompileResult {
                    index_key: Some(key),
                    ..self.compile_once(id)?
                };
                if result.object.is_ok() {
                    result.store(&self.build.setup.cache);
                }
                result
            }
        };

        let mut deps = Prerequisites::new();
        deps.add("the source", Some(source));
        deps.add("a define, an option or the target", Some(command));
        deps.add("the compiler", Some(identity));
        for header in &result.headers {
            deps.add(&header.name, header.hash);
        }
        for (file, id) in &result.inquiry.linked {
            let digest = self.interface(*id).and_then(Result::ok).map(|it| it.0);
            deps.add(&format!("the interface of {}", file.name), digest);
        }
        let BuildContext { setup, history, .. } = self.build;
        history.record(&setup.console, "compile", &action.source.name, deps, miss);
        Ok(result)
    }

    pub(super) fn run_compiler(&self, id: ActionId) -> Result<CompileResult, Vec<Need>> {
        let CompileAction {
            source,
            settings,
            language,
            options,
            ..
        } = &self.actions[id.0];
        let asker = Asker::new(self, id);
        let compiled = self.compilers.compile(&Request {
            path: &source.path,
            name: &source.name,
            source: &source.bytes,
            language,
            options,
            defines: &settings.defines,
            include_dirs: &settings.include_dirs,
            target: settings.target,
            debug_info: settings.debug_info,
            scratch: &self.build.setup.out.state(),
            package: &settings.package,
            modules: &asker,
            // A library is compiled beside its importers, before they ask. Only GLSL asks for WGSL's.
            describe: match self.identity(&Language::Glsl) {
                _ if self.imported.contains(&id) => Describe::Always,
                Some(_) => Describe::IfLibrary,
                None => Describe::Never,
            },
        });
        let inquiry = asker.finish();
        if !inquiry.needs.is_empty() {
            return Err(inquiry.needs);
        }
        let dependencies = compiled.dependencies.iter();
        let nameable = dependencies.clone().all(|it| it.path.to_str().is_some());
        let headers = dependencies.map(|dependency| Header {
            name: match dependency.is_absolute {
                true => dependency.path.to_string_lossy().into(),
                false => self.names.name(&dependency.path),
            },
            hash: dependency.hash,
        });
        let is_exact = compiled.cacheable && nameable;
        if compiled.is_queued {
            return Err(vec![Need::Compiler(is_exact.then(|| headers.collect()))]);
        }
        let traced = compiled
            .composed
            .map_or(Ok(()), |text| trace::write_composed(&source.name, &text));
        let object = traced
            .and(compiled.output)
            .map(|output| Object::new(output, compiled.warnings, language));
        Ok(CompileResult {
            exact: is_exact,
            ..CompileResult::new(object, headers.collect(), inquiry)
        })
    }

    fn load(&self, id: ActionId, key: Digest) -> Result<Result<CompileResult, Miss>, Vec<Need>> {
        let cache = &self.build.setup.cache;
        let hit = |object, headers, inquiry, keys| {
            Ok(Ok(CompileResult {
                keys,
                cached: true,
                ..CompileResult::new(object, headers, inquiry)
            }))
        };
        let lists = match IndexEntry::load(cache, key) {
            Ok(IndexEntry {
                object: Some(object),
                ..
            }) => return hit(object, Vec::new(), Inquiry::default(), vec![key]),
            Ok(index) => index.lists,
            Err(miss) => return Ok(Err(miss)),
        };
        let mut miss = Miss::Absent;
        for InputList { headers, questions } in lists {
            let asker = Asker::new(self, id);
            questions.iter().for_each(|question| asker.repeat(question));
            let inquiry = asker.finish();
            if !inquiry.needs.is_empty() {
                return Err(inquiry.needs);
            }
            let Some(headers) = headers
                .iter()
                .map(|name| self.header(name))
                .collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            let full_key = objects::full_key(key, &headers, &inquiry.answers);
            match objects::load(cache, full_key) {
                Ok(object) => return hit(object, headers, inquiry, vec![key, full_key]),
                Err(Miss::Absent) => {}
                Err(Miss::Damaged) => miss = Miss::Damaged,
            }
        }
        Ok(Err(miss))
    }
}

/// Whether a failure is the source's own, and no crash. Other compilers name no headers if they fail.
fn is_repeatable(action: &CompileAction, error: &Error) -> bool {
    let is_in_source = |fault: &Diagnostic| {
        fault.kind == ErrorKind::Compile && fault.location.as_ref().is_some_and(|at| at.line > 0)
    };
    action.language == Language::Glsl && error.diagnostics.iter().any(is_in_source)
}

impl CompileResult {
    fn new(object: Result<Object>, headers: Vec<Header>, inquiry: Inquiry) -> Self {
        Self {
            object,
            headers,
            inquiry,
            index_key: None,
            keys: Vec::new(),
            cached: false,
            exact: true,
            is_header: false,
        }
    }

    pub(super) fn answers(&self) -> &[Answer] {
        &self.inquiry.answers
    }

    pub(super) fn exact_headers(&self) -> Option<&[Header]> {
        self.exact.then_some(&self.headers)
    }

    /// Whether it has all that an importer needs.
    pub(super) fn can_be_imported(&self, language: &Language) -> bool {
        !self
            .object
            .as_ref()
            .is_ok_and(|it| it.lacks_interface(language))
    }

    /// The same for another action, which has asked `inquiry`. It counts as reused.
    pub(super) fn copy_with(&self, inquiry: Inquiry) -> Self {
        Self {
            cached: true,
            exact: self.exact,
            ..Self::new(self.object.clone(), self.headers.clone(), inquiry)
        }
    }

    fn store(&mut self, cache: &Cache) {
        if let (Some(key), true) = (self.index_key, self.exact) {
            self.keys = objects::store(
                cache,
                key,
                &self.object,
                &self.headers,
                &self.inquiry.answers,
            );
        }
    }
}
