//! What a build knows so far about its compilations and the modules that they import.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::context::Context;
use super::mentions::Mentions;
use super::object::Object;
use super::paused::PausedCompilations;
use crate::analysis::Summary;
use crate::base::{Diagnostic, Error, Map, Result, Set};
use crate::compile::{
    self, Compiler, ImportStyle, Interface, Language, ModuleFile, ModulePackage, ScannedFiles,
    Support,
};
use crate::host::{Digest, OutDir};
use crate::project::{
    Compilation, CompilationId, Compilations, LoadedFile, ModuleFolders, Packages, Selection,
};

pub(super) struct CompileResult {
    pub object: Result<Arc<Object>>,
    /// The name and the hash of each file that it has read, other than its source.
    pub headers: Vec<(String, Digest)>,
    pub knows_all_inputs: bool,
    /// The modules that it imports and that are compiled apart from it.
    pub linked: Vec<(ModuleFile, CompilationId)>,
    /// The modules that it may have taken in as text.
    pub composed: Vec<ModuleFile>,
    /// The defines that it has read, apart from those that `CompileSettings::common` covers.
    pub defines: Vec<String>,
    pub is_reused: bool,
    /// Whether it has turned out to be another file's header, so that its own result does not count.
    pub is_header: bool,
}

/// The compilations of one build, and their results.
pub(crate) struct Objects<'a> {
    pub context: &'a Context<'a>,
    pub packages: &'a mut Packages,
    pub compilations: Compilations,
    pub(super) results: Map<CompilationId, CompileResult>,
    pub(super) compilers: HashMap<CompilerChoice, Result<Box<dyn Compiler>>>,
    pub(super) mentions: Mentions,
    pub(super) scanned: ScannedFiles,
    pub(super) paused: PausedCompilations,
    pub(super) folders: ModuleFolders<'a>,
    /// The crates that imports have named, by the key of the importing package and the name.
    pub(super) crates: Map<(String, String), Result<Arc<ModulePackage>>>,
    /// The compilation of each module, by the digest of its importer's settings and its file's name.
    pub(super) modules: HashMap<(Digest, String), Result<CompilationId>>,
    /// The error for each import that closes a cycle, by the importer and the module.
    pub(super) cycles: Map<(CompilationId, CompilationId), Diagnostic>,
    /// The files that are imported although they have entry points.
    pub(super) imported_shaders: Set<CompilationId>,
    /// This is filled when the first module is read.
    pub(super) sources: HashMap<PathBuf, Arc<LoadedFile>>,
}

impl<'a> Objects<'a> {
    pub fn new(
        context: &'a Context,
        packages: &'a mut Packages,
        compilations: Compilations,
    ) -> Self {
        Self {
            context,
            packages,
            compilations,
            results: Map::new(),
            compilers: HashMap::new(),
            mentions: Mentions::default(),
            scanned: ScannedFiles::default(),
            paused: PausedCompilations::default(),
            folders: ModuleFolders::new(context.out, context.observed),
            crates: Map::new(),
            modules: HashMap::new(),
            cycles: Map::new(),
            imported_shaders: Set::new(),
            sources: HashMap::new(),
        }
    }

    /// The name of a compilation's file, as messages show it.
    pub fn name(&self, id: CompilationId) -> &str {
        &self.compilations.get(id).source.name
    }

    /// The compilations that have a result.
    pub fn compiled(&self) -> impl Iterator<Item = CompilationId> {
        self.results.keys().copied()
    }

    pub fn is_compiled(&self, id: CompilationId) -> bool {
        self.results.contains_key(&id)
    }

    /// Returns `None` for a file that is not compiled, or that has turned out to be a header.
    pub fn get(&self, id: CompilationId) -> Option<Result<&Object, &Error>> {
        let result = self.results.get(&id).filter(|result| !result.is_header)?;
        Some(result.object.as_deref())
    }

    pub fn summary(&self, id: CompilationId) -> Option<&Summary> {
        Some(&self.get(id)?.ok()?.output.summary)
    }

    pub fn is_shader(&self, id: CompilationId) -> bool {
        self.summary(id).is_some_and(|it| it.has_entry_points)
    }

    pub fn error(&self, id: CompilationId) -> Option<&Error> {
        self.get(id)?.err()
    }

    /// A module's interface and its digest, or `None` if it has yet to be compiled with one.
    pub(super) fn interface(&self, id: CompilationId) -> Option<Result<(Digest, Arc<Interface>)>> {
        match &self.results.get(&id)?.object {
            Ok(object) => object.interface(self.compilations.get(id)),
            Err(error) => Some(Err(error.clone())),
        }
    }

    /// The modules that a compilation imports and that are compiled apart from it.
    pub fn linked(&self, id: CompilationId) -> &[(ModuleFile, CompilationId)] {
        self.results.get(&id).map_or(&[], |it| &it.linked)
    }

    /// The modules that a compilation may have taken in as text.
    pub fn composed(&self, id: CompilationId) -> &[ModuleFile] {
        self.results.get(&id).map_or(&[], |it| &it.composed)
    }

    /// The headers that a compilation has read, or `None` if it may have read more.
    pub fn headers_of(&self, id: CompilationId) -> Option<&[(String, Digest)]> {
        let result = self.results.get(&id);
        result.map_or(Some(&[]), |it| it.knows_all_inputs.then_some(&it.headers))
    }

    /// The headers of all compilations, with repeats.
    pub fn all_headers(&self) -> impl Iterator<Item = &(String, Digest)> {
        self.results.values().flat_map(|result| &result.headers)
    }

    /// Each compilation that has succeeded, with its object and whether that was reused.
    pub fn successes(&self) -> impl Iterator<Item = (&Compilation, &Object, bool)> {
        let is_whole = |id| !self.compilations.get(id).options.only_declarations;
        self.results
            .iter()
            .filter(move |it| is_whole(*it.0))
            .filter_map(|(&id, it)| {
                Some((
                    self.compilations.get(id),
                    it.object.as_deref().ok()?,
                    it.is_reused,
                ))
            })
    }

    /// Whether `other`, a compilation of the same file, would give the result that `done` has given.
    pub(super) fn would_compile_alike(&self, done: CompilationId, other: CompilationId) -> bool {
        let [one, other] = [done, other].map(|id| self.compilations.get(id));
        let value = |of: &Compilation, name: &String| {
            let mut defines = of.settings.defines.iter();
            defines.find(|it| it.0 == *name).map(|it| it.1.clone())
        };
        let mut read = self.results[&done].defines.iter();
        one.language.frontend().support() == Support::BuiltIn
            && (one.settings.common, one.compiler_options())
                == (other.settings.common, other.compiler_options())
            && read.all(|name| value(one, name) == value(other, name))
    }

    /// The faults of the files that have to compile whether or not an output uses them.
    pub fn faults(&self) -> Vec<Diagnostic> {
        let required = self
            .compiled()
            .filter(|&id| self.compilations.get(id).selection != Selection::OnDemand);
        let errors = required.filter_map(|id| self.error(id));
        errors.flat_map(|it| it.diagnostics.clone()).collect()
    }

    /// The header of each module that a file includes, by its path in the output folder.
    pub fn module_headers(&self) -> Map<String, String> {
        let mut headers = Map::new();
        for (&id, result) in &self.results {
            if self.compilations.get(id).language.frontend().import_style() != ImportStyle::Header {
                continue;
            }
            for (file, module) in &result.linked {
                let path = format!("{}/{}", file.package.name, file.segments.join("/"));
                if let Some(Ok((_, interface))) = self.interface(*module) {
                    let sees_unmarked = file.package.name == ModulePackage::OWN
                        || interface.has_unmarked_items()
                            && self.folders.offers_unmarked(&file.package);
                    let header = || compile::module_header(&interface, &file.name, sees_unmarked);
                    headers
                        .entry(OutDir::header_of(&path))
                        .or_insert_with(header);
                }
            }
        }
        headers
    }
}

/// A language, and the compiler that the manifest chooses for it.
pub(super) type CompilerChoice = (Language, Option<String>);
