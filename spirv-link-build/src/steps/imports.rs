//! Answers what a compilation asks about the modules that it imports.
//!
//! Each answer is an input of the compilation. A module's interface is one of them, so an edit that
//! leaves the interface alone recompiles no importer.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use super::objects::Objects;
use super::query::Query;
use crate::base::{Result, lock};
use crate::compile::{Define, Interface, ModuleFile, ModulePackage, Modules, NeededFeatures};
use crate::host::{Digest, digest_of};
use crate::project::CompilationId;

/// What a compilation has to wait for.
#[derive(Clone)]
pub(super) enum Need {
    /// The search for the crate that a package has under a name. That happens between rounds, so
    /// that crates are found in the same order in every build.
    Crate(String, String),
    Module(ModuleFile),
    /// The run of its compiler on all the texts that are queued.
    Batch,
}

/// What one attempt at a compilation has asked.
#[derive(Default)]
pub(super) struct Asked {
    /// Each query that has an answer, once, with the digest of the answer.
    pub answers: Vec<(Query, Digest)>,
    pub needs: Vec<Need>,
    known: HashSet<Query>,
}

/// The modules as one compilation sees them.
pub(super) struct Importer<'a> {
    objects: &'a Objects<'a>,
    id: CompilationId,
    features: &'a NeededFeatures,
    asked: Mutex<Asked>,
}

impl<'a> Importer<'a> {
    pub fn new(objects: &'a Objects, id: CompilationId, features: &'a NeededFeatures) -> Self {
        Self {
            objects,
            id,
            features,
            asked: Mutex::default(),
        }
    }

    /// The queries that have got an answer so far, in order.
    pub fn answered(&self) -> Vec<Query> {
        Vec::from_iter(lock(&self.asked).answers.iter().map(|it| it.0.clone()))
    }

    pub fn finish(self) -> Asked {
        std::mem::take(&mut lock(&self.asked))
    }

    /// Notes the answer to `query`, or what it waits for. A package that is not known yet gets neither.
    pub fn ask(&self, query: &Query) -> Option<()> {
        let package = |key| self.objects.packages.with_key(key);
        match query {
            Query::Define(name) => {
                let defines = &self.objects.compilations.get(self.id).settings.defines;
                let value = defines.iter().find(|it| it.0 == *name);
                self.note(query.clone(), &Ok(value), |it| digest_of(it));
            }
            Query::Crate(user, name) => drop(self.package(package(user)?, name)),
            Query::File(key, path) => drop(self.file(package(key)?, path)),
            Query::OffersUnmarked(key) => drop(self.offers_unmarked(package(key)?)),
            Query::Interface(key, path, _) => {
                drop(self.interface(&self.objects.find_module(key, path)?))
            }
        }
        Some(())
    }

    fn note<T>(&self, query: Query, answer: &Result<T>, digest: impl FnOnce(&T) -> Digest) {
        let mut asked = lock(&self.asked);
        if asked.known.insert(query.clone()) {
            let digest = answer
                .as_ref()
                .map_or_else(|it| digest_of(it.to_string()), digest);
            asked.answers.push((query, digest));
        }
    }

    fn wait<T>(&self, need: Need) -> Result<Option<T>> {
        lock(&self.asked).needs.push(need);
        Ok(None)
    }
}

impl Objects<'_> {
    /// The file of the module at `path` in the package with the key `package`, if there is one.
    pub(super) fn find_module(&self, package: &str, path: &[String]) -> Option<ModuleFile> {
        let package = self.packages.with_key(package)?;
        self.folders.find(package, path, &self.packages.names).ok()
    }

    /// The compilation of `file` for `importer`, once there is one.
    pub(super) fn module_for(
        &self,
        importer: CompilationId,
        file: &ModuleFile,
    ) -> Option<&Result<CompilationId>> {
        let settings = &self.compilations.get(importer).settings;
        self.modules.get(&(settings.digest, file.name.clone()))
    }
}

impl Modules for Importer<'_> {
    fn package(&self, user: &ModulePackage, name: &str) -> Result<Option<Arc<ModulePackage>>> {
        let key = (user.key.clone(), name.to_owned());
        let Some(found) = self.objects.crates.get(&key) else {
            return self.wait(Need::Crate(key.0, key.1));
        };
        self.note(Query::Crate(key.0, key.1), found, |it| {
            digest_of_package(it)
        });
        found.clone().map(Some)
    }

    fn file(&self, package: &Arc<ModulePackage>, segments: &[String]) -> Result<ModuleFile> {
        let objects = self.objects;
        let found = objects
            .folders
            .find(package, segments, &objects.packages.names);
        let language = &objects.compilations.get(self.id).language;
        let digest = |it: &ModuleFile| digest_of((&it.name, language.composes(&it.language)));
        self.note(
            Query::File(package.key.clone(), segments.into()),
            &found,
            digest,
        );
        found
    }

    fn interface(&self, file: &ModuleFile) -> Result<Option<Arc<Interface>>> {
        let objects = self.objects;
        let found = objects
            .module_for(self.id, file)
            .and_then(|module| match module {
                Ok(id) => match objects.cycles.get(&(self.id, *id)) {
                    Some(cycle) => Some(Err(cycle.clone().into())),
                    None => objects.interface(*id),
                },
                Err(unreadable) => Some(Err(unreadable.clone())),
            });
        let Some(found) = found else {
            return self.wait(Need::Module(file.clone()));
        };
        let query = Query::Interface(
            file.package.key.clone(),
            file.segments.clone(),
            file.name.clone(),
        );
        self.note(query, &found, |it| it.0);
        Ok(Some(found?.1))
    }

    fn offers_unmarked(&self, package: &ModulePackage) -> bool {
        let offers = self.objects.folders.offers_unmarked(package);
        self.note(
            Query::OffersUnmarked(package.key.clone()),
            &Ok(offers),
            |it| digest_of(it),
        );
        offers
    }

    fn defines(&self, file: &ModuleFile) -> Vec<(String, Define)> {
        let settings = &self.objects.compilations.get(self.id).settings;
        self.features
            .expand(&Vec::from_iter(settings.defines_in(file)))
            .into_owned()
    }
}

/// Covers all that a crate's manifest says about its modules.
fn digest_of_package(package: &ModulePackage) -> Digest {
    let folders = Vec::from_iter(package.include_dirs.iter().map(|it| &it.name));
    let compilers = package.compilers.iter();
    let compilers = compilers.map(|it| {
        (
            &it.extensions,
            &it.command,
            &it.define_flag,
            &it.include_flag,
        )
    });
    let paths = (&package.key, &package.root.name, folders);
    digest_of((
        paths,
        &package.defines,
        Vec::from_iter(compilers),
        &package.options,
    ))
}
