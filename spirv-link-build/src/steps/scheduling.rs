//! Runs compilations in rounds, each after the modules that it turns out to import.

use std::sync::Arc;

use super::compile::Compile;
use super::imports::Need;
use super::object::Object;
use super::objects::{CompileResult, CompilerChoice, Objects};
use super::query::Query;
use crate::base::{Diagnostic, ErrorKind, Result, Set, Stored};
use crate::compile::{ImportStyle, ModuleFile};
use crate::engine::{Attempt, Next, Outcome, Schedule, Source};
use crate::host::paths;
use crate::project::{CompilationId, LoadedFile, Selection};

impl Objects<'_> {
    /// Gives a result to each of `ids`, and to each module that they import.
    pub fn compile(&mut self, ids: impl IntoIterator<Item = CompilationId>) {
        let mut schedule = Schedule::new(ids.into_iter().filter(|&id| !self.is_compiled(id)));
        while let Some(next) = schedule.next() {
            match next {
                Next::Attempt(ids) => self.round(&ids, &mut schedule),
                Next::RunBatch => {
                    let compilers = self.compilers.values().flatten();
                    compilers.for_each(|it| it.run_batch(self.context.jobs));
                }
                Next::Cycle(cycle) => {
                    let closing = (cycle[cycle.len() - 1], cycle[0]);
                    self.cycles.insert(closing, self.refuse_cycle(&cycle));
                }
            }
        }
        self.mark_headers();
    }

    /// Like [`Self::compile`], but each gets an interface even if it has entry points.
    pub fn describe(&mut self, ids: &[CompilationId]) {
        self.compile(ids.iter().copied());
        ids.iter().for_each(|&id| self.ask_for_interface(id));
        self.compile(ids.iter().copied());
    }

    /// Only a file with entry points is ever compiled without its interface. It is then compiled again.
    fn ask_for_interface(&mut self, id: CompilationId) {
        if self.interface(id).is_none() && self.results.remove(&id).is_some() {
            self.imported_shaders.insert(id);
        }
    }

    fn round(&mut self, ids: &[CompilationId], schedule: &mut Schedule<CompilationId>) {
        ids.iter().for_each(|&id| self.find_compiler(id));
        let (mut steps, mut missing) = (Vec::new(), Vec::new());
        for &id in ids {
            match &self.compilers[&self.compiler_choice(id)] {
                Ok(compiler) => steps.push(Compile {
                    objects: self,
                    id,
                    compiler: &**compiler,
                }),
                Err(error) => missing.push((id, error.clone())),
            }
        }
        let runnable = Vec::from_iter(steps.iter().map(|it| it.id));
        let attempts = self.context.engine.attempt(&steps, &self.packages.names);
        for (id, error) in missing {
            self.results.insert(id, CompileResult::new(Err(error)));
            schedule.finish(id);
        }
        let mut waiting = Vec::new();
        for (id, attempt) in runnable.into_iter().zip(attempts) {
            let object = match &attempt.outcome {
                Outcome::Done(object) => Ok(object.clone()),
                Outcome::Failed(error) => Err(error.clone()),
                Outcome::Waiting(needs) => {
                    waiting.push((id, needs.clone()));
                    continue;
                }
            };
            // The result may have come from the cache, or from another compilation.
            self.paused.take(id);
            self.results.insert(id, self.result_of(id, object, attempt));
            schedule.finish(id);
        }
        for (id, needs) in waiting {
            if let [Need::Batch] = needs[..] {
                schedule.wait_for_batch(id);
            } else {
                let modules = needs.into_iter().filter_map(|need| self.meet(id, need));
                schedule.wait_for(id, modules.collect());
            }
        }
    }

    fn compiler_choice(&self, id: CompilationId) -> CompilerChoice {
        let compilation = self.compilations.get(id);
        (
            compilation.language.clone(),
            compilation.compiler_options().compiler.clone(),
        )
    }

    /// Looks for each compiler once, when the first of its files is compiled.
    fn find_compiler(&mut self, id: CompilationId) {
        let entry = self.compilers.entry(self.compiler_choice(id));
        entry.or_insert_with_key(|(language, choice)| {
            language
                .frontend()
                .find_compiler(choice.as_deref(), self.context.observed)
        });
    }

    /// Reads a compilation's headers and imports off its recorded inputs.
    fn result_of(
        &self,
        id: CompilationId,
        object: Result<Arc<Object>>,
        attempt: Attempt<Arc<Object>, Need>,
    ) -> CompileResult {
        let mut result = CompileResult {
            knows_all_inputs: attempt.knows_all_inputs,
            is_reused: attempt.is_reused,
            ..CompileResult::new(object)
        };
        let language = &self.compilations.get(id).language;
        for input in attempt.inputs {
            let Source::Query(query) = &input.source else {
                let hash = input.digest.filter(|_| input.source == Source::File);
                result.headers.extend(hash.map(|hash| (input.name, hash)));
                continue;
            };
            match Query::from_record(query) {
                Some(Query::Define(name)) => result.defines.push(name),
                Some(Query::File(package, path)) => {
                    let file = self.find_module(&package, &path);
                    result
                        .composed
                        .extend(file.filter(|it| language.composes(&it.language)));
                }
                Some(Query::Interface(package, path, _)) => {
                    if let Some(file) = self.find_module(&package, &path)
                        && let Some(&Ok(module)) = self.module_for(id, &file)
                        && let Some(Ok(_)) = self.interface(module)
                    {
                        result.linked.push((file, module));
                    }
                }
                _ => {}
            }
        }
        result
    }

    /// Returns the compilation that `importer` has to wait for, if there is one. If the need cannot
    /// be met, the importer gets the error at its next attempt.
    fn meet(&mut self, importer: CompilationId, need: Need) -> Option<CompilationId> {
        match need {
            Need::Crate(user, name) => {
                let found = self.packages.imported(&user, &name, self.context.observed);
                self.crates.insert((user, name), found);
                None
            }
            Need::Module(file) => {
                let id = self.add_module(importer, &file).ok()?;
                self.ask_for_interface(id);
                self.interface(id).is_none().then_some(id)
            }
            Need::Batch => None,
        }
    }

    /// The compilation of the module `file` with the settings of `importer`.
    pub fn add_module(
        &mut self,
        importer: CompilationId,
        file: &ModuleFile,
    ) -> Result<CompilationId> {
        if let Some(known) = self.module_for(importer, file) {
            return known.clone();
        }
        let source = self.source_of(file);
        let id = source.map(|source| self.compilations.add_module(importer, file, source));
        let key = (
            self.compilations.get(importer).settings.digest,
            file.name.clone(),
        );
        self.modules.entry(key).or_insert(id).clone()
    }

    /// Reads a module's file once, so that all of a build's compilations of it agree.
    pub fn source_of(&mut self, file: &ModuleFile) -> Result<Arc<LoadedFile>> {
        if self.sources.is_empty() {
            let planned = self.compilations.iter().map(|it| &it.source);
            self.sources
                .extend(planned.map(|it| (it.path.clone(), it.clone())));
        }
        if !self.sources.contains_key(&file.path) {
            let bytes = self.context.observed.read(&file.path);
            let bytes = bytes.map_err(|cause| Diagnostic::io("read", file.name.as_ref(), cause))?;
            let source = LoadedFile::new(&file.path, bytes, &self.packages.names);
            self.sources.insert(file.path.clone(), source);
        }
        Ok(self.sources[&file.path].clone())
    }

    /// A file that the manifest does not name may fail to compile if another file includes it. One that
    /// WGSL includes as text is a header even if it compiles.
    fn mark_headers(&mut self) {
        let is_composed = |id| {
            self.compilations.get(id).language.frontend().import_style() == ImportStyle::Composed
        };
        let has_failures = self.results.values().any(|it| it.object.is_err());
        let mut inclusions = Set::new();
        for (&id, result) in self
            .results
            .iter()
            .filter(|it| has_failures || is_composed(*it.0))
        {
            let modules = Set::from_iter(result.composed.iter().map(|it| &it.name));
            let headers = result.headers.iter().map(|it| paths::shown(&it.0));
            let (includer, headers) = (
                &self.compilations.get(id).source.name,
                headers.filter(|it| !modules.contains(it)),
            );
            let is_built = result.object.is_ok();
            inclusions.extend(headers.map(|it| (includer.clone(), it, is_built)));
        }
        // Two files that include each other are both shaders if they compile.
        let included = inclusions.iter().filter(|(includer, header, _)| {
            !inclusions.contains(&(header.clone(), includer.clone(), true))
        });
        let included = Set::from_iter(included.map(|it| &it.1));
        for (&id, result) in self.results.iter_mut() {
            let compilation = self.compilations.get(id);
            result.is_header = included.contains(&compilation.source.name)
                && compilation.selection != Selection::Named
                && (result.object.is_err()
                    || is_composed(id) && compilation.selection == Selection::Matched);
        }
    }

    fn refuse_cycle(&self, cycle: &[CompilationId]) -> Diagnostic {
        const SHOWN: usize = 12;
        let names = cycle.iter().chain(&cycle[..1]).take(SHOWN);
        let message = "these modules import each other, and not all of them are WGSL";
        Diagnostic::new(ErrorKind::Compile, message)
            .note(Vec::from_iter(names.map(|&id| self.name(id))).join(" imports "))
            .help(
                "move what they share to a third module, or declare one function with a prototype",
            )
    }
}

impl CompileResult {
    fn new(object: Result<Arc<Object>>) -> Self {
        Self {
            object,
            headers: Vec::new(),
            knows_all_inputs: true,
            linked: Vec::new(),
            composed: Vec::new(),
            defines: Vec::new(),
            is_reused: false,
            is_header: false,
        }
    }
}
