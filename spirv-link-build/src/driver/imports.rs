//! Answers what a compilation asks about the modules that it imports, and notes each answer.
//!
//! A cached result holds only while the same questions get the same answers. An interface is one
//! such answer, so an edit that leaves it alone recompiles no importer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::compiling::Objects;
use super::objects::Header;
use crate::base::{Diagnostic, Map, RecordReader, RecordWriter, Result, stored};
use crate::compile::{Define, Interface, Language, ModuleFile, ModulePackage, Modules};
use crate::host::cache::{Digest, digest_of};
use crate::project::discover::{ActionId, CompileSettings};
use crate::project::modules::ModuleFolders;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Crate,
    File,
    Interface,
}

stored! { enum Subject { 0 => Crate, 1 => File, 2 => Interface } }

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Question {
    pub subject: Subject,
    /// The key of the package that the crate is a dependency of, or that the module is in.
    pub package: String,
    /// The crate's name alone, or the module's path.
    pub path: Vec<String>,
}

impl Question {
    pub fn of(subject: Subject, file: &ModuleFile) -> Self {
        Self {
            subject,
            package: file.package.key.clone(),
            path: file.segments.clone(),
        }
    }

    pub fn write<'w>(&self, out: &'w mut RecordWriter) -> &'w mut RecordWriter {
        out.value(&self.subject)
            .value(&self.package)
            .value(&self.path)
    }

    pub fn read(reader: &mut RecordReader) -> Option<Self> {
        let (subject, package) = (reader.value()?, reader.value()?);
        let path = reader.value::<Vec<_>>().filter(|it| !it.is_empty())?;
        Some(Self {
            subject,
            package,
            path,
        })
    }
}

/// A question, and the digest of its answer; `None` if that is an error.
pub(super) type Answer = (Question, Option<Digest>);

/// What must be done on the main thread before a question has an answer.
pub(super) enum Need {
    /// By the key of its user, and its name there.
    Crate(String, String),
    Module(ModuleFile),
    /// A run of the compiler on its queued text. It has read these, or more if `None`.
    Compiler(Option<Vec<Header>>),
    /// The result of another permutation, which may serve for this one.
    Twin(ActionId),
}

pub(super) type FoundCrate = Result<Arc<ModulePackage>>;

/// What a build has found out about modules so far.
#[derive(Default)]
pub(super) struct KnownModules {
    pub packages: Map<String, Arc<ModulePackage>>,
    /// By the key of the user, and the name; in the order in which they were first needed.
    pub crates: Vec<((String, String), FoundCrate)>,
    pub folders: ModuleFolders,
    /// By the digest of an importer's settings, and the name of the module's file.
    pub actions: HashMap<(Digest, String), Result<ActionId>>,
    /// The imports that close a cycle, as pairs of importer and module.
    pub cycles: Map<[ActionId; 2], Diagnostic>,
}

impl KnownModules {
    pub fn action(
        &self,
        importer: &CompileSettings,
        file: &ModuleFile,
    ) -> Option<&Result<ActionId>> {
        self.actions.get(&(importer.digest, file.name.clone()))
    }

    pub fn krate(&self, user: &str, name: &str) -> Option<&FoundCrate> {
        self.crates
            .iter()
            .find(|(key, _)| key.0 == user && key.1 == name)
            .map(|it| &it.1)
    }
}

/// Covers all that a crate's manifest says about its modules.
fn digest_of_package(package: &ModulePackage) -> Digest {
    let folders = Vec::from_iter(package.include_dirs.iter().map(|it| &it.name));
    let compilers = Vec::from_iter(package.compilers.iter().map(|it| {
        (
            &it.extensions,
            &it.command,
            &it.define_flag,
            &it.include_flag,
        )
    }));
    digest_of((
        &package.key,
        &package.root.name,
        &package.defines,
        folders,
        compilers,
        &package.options,
    ))
}

fn digest_of_file(file: &ModuleFile) -> Digest {
    digest_of((&file.name, file.language == Language::Wgsl))
}

/// What one attempt at an action has asked.
#[derive(Default)]
pub(super) struct Inquiry {
    pub answers: Vec<Answer>,
    pub needs: Vec<Need>,
    /// The modules whose interfaces it has, which are linked with it.
    pub linked: Vec<(ModuleFile, ActionId)>,
    /// The WGSL modules that it has found.
    pub composed: Vec<ModuleFile>,
    /// Whether a module that it imports has failed, which is no fault of its own to keep.
    pub has_bad_import: bool,
    known: HashMap<Question, Option<Digest>>,
}

impl Inquiry {
    /// Returns whether the question is new.
    fn note(&mut self, question: Question, digest: Option<Digest>) -> bool {
        let is_new = self.known.insert(question.clone(), digest).is_none();
        self.answers.extend(is_new.then_some((question, digest)));
        is_new
    }
}

pub(super) struct Asker<'a> {
    objects: &'a Objects<'a>,
    id: ActionId,
    inquiry: Mutex<Inquiry>,
}

impl<'a> Asker<'a> {
    pub fn new(objects: &'a Objects, id: ActionId) -> Self {
        Self {
            objects,
            id,
            inquiry: Mutex::default(),
        }
    }

    pub fn finish(self) -> Inquiry {
        self.inquiry
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn inquiry(&self) -> std::sync::MutexGuard<'_, Inquiry> {
        self.inquiry.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks what an earlier compilation asked. A package that is not known yet is passed over.
    pub fn repeat(
        &self,
        Question {
            subject,
            package,
            path,
        }: &Question,
    ) {
        let Some(package) = self.objects.modules.packages.get(package) else {
            return;
        };
        // The answers are noted, errors too.
        let _ = match subject {
            Subject::Crate => self.package(package, &path[0]).map(drop),
            Subject::File => self.file(package, path).map(drop),
            Subject::Interface => self
                .file(package, path)
                .and_then(|file| self.interface(&file))
                .map(drop),
        };
    }
}

impl Modules for Asker<'_> {
    fn package(&self, user: &ModulePackage, name: &str) -> Result<Option<Arc<ModulePackage>>> {
        let Some(found) = self.objects.modules.krate(&user.key, name) else {
            self.inquiry()
                .needs
                .push(Need::Crate(user.key.clone(), name.into()));
            return Ok(None);
        };
        let question = Question {
            subject: Subject::Crate,
            package: user.key.clone(),
            path: vec![name.into()],
        };
        let mut inquiry = self.inquiry();
        if !inquiry.known.contains_key(&question) {
            inquiry.note(
                question,
                found.as_ref().ok().map(|it| digest_of_package(it)),
            );
        }
        found.clone().map(Some)
    }

    fn file(&self, package: &Arc<ModulePackage>, segments: &[String]) -> Result<ModuleFile> {
        let found = self
            .objects
            .modules
            .folders
            .find(package, segments, &self.objects.names);
        let question = Question {
            subject: Subject::File,
            package: package.key.clone(),
            path: segments.into(),
        };
        let mut inquiry = self.inquiry();
        if inquiry.note(question, found.as_ref().ok().map(digest_of_file))
            && self.objects.actions[self.id.0].language == Language::Wgsl
        {
            inquiry.composed.extend(
                found
                    .iter()
                    .filter(|it| it.language == Language::Wgsl)
                    .cloned(),
            );
        }
        found
    }

    fn interface(&self, file: &ModuleFile) -> Result<Option<Arc<Interface>>> {
        let (objects, modules) = (self.objects, &self.objects.modules);
        let found = match modules.action(&objects.actions[self.id.0].settings, file) {
            Some(&Ok(id)) => match modules.cycles.get(&[self.id, id]) {
                Some(cycle) => Some(Err(cycle.clone().into())),
                None => objects
                    .interface(id)
                    .map(|found| found.map(|found| (id, found))),
            },
            Some(Err(unreadable)) => Some(Err(unreadable.clone())),
            None => None,
        };
        let mut inquiry = self.inquiry();
        let Some(found) = found else {
            inquiry.needs.push(Need::Module(file.clone()));
            return Ok(None);
        };
        inquiry.has_bad_import |= found.is_err();
        let (id, (digest, interface)) = found?;
        if inquiry.note(Question::of(Subject::Interface, file), Some(digest)) {
            inquiry.linked.push((file.clone(), id));
        }
        Ok(Some(interface))
    }

    fn defines(&self, file: &ModuleFile) -> Vec<(String, Define)> {
        self.objects.actions[self.id.0]
            .settings
            .defines_in(file)
            .into_iter()
            .collect()
    }
}
