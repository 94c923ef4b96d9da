//! A compilation is one file together with everything that it is compiled with.

use std::collections::HashMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::{DebugInfo, Map, Target};
use crate::compile::{
    CompilerOptions, Define, IncludeDir, InputOptions, Language, LanguageTables, ModuleFile,
    ModulePackage, Modules, Request,
};
use crate::host::{Digest, FileNames, digest_of, paths};
use crate::project::manifest::Defines;

/// An input file, read once: these bytes are both hashed and compiled.
pub(crate) struct LoadedFile {
    pub path: PathBuf,
    /// Its path as messages show it.
    pub name: String,
    pub bytes: Vec<u8>,
    pub hash: Digest,
    /// Its path with any detours, which decide where its headers are sought.
    pub exact_name: String,
}

impl LoadedFile {
    pub fn new(path: &Path, bytes: Vec<u8>, names: &FileNames) -> Arc<Self> {
        let name = names.name(path);
        Arc::new(Self {
            path: path.into(),
            name: paths::shown(&name),
            exact_name: name,
            hash: blake3::hash(&bytes),
            bytes,
        })
    }
}

/// What all the inputs of one output are compiled with.
#[derive(Clone)]
pub(crate) struct CompileSettings {
    /// These are sorted by name.
    pub defines: Vec<(String, Define)>,
    pub include_dirs: Vec<IncludeDir>,
    pub language_tables: LanguageTables,
    pub target: Target,
    pub debug_info: DebugInfo,
    pub package: Arc<ModulePackage>,
    /// Maps each file that the output has through `uses` to the defines of its table.
    pub library_defines: Map<String, Defines>,
    /// The digest of the defines and flags that a table or a variant sets, if it sets any.
    pub variant: Option<Digest>,
    /// The digest of all but the tables and the values of [constants](Define::is_constant), which only
    /// some files read.
    pub common: Digest,
    /// The digest of all the settings.
    pub digest: Digest,
}

impl CompileSettings {
    /// The settings of a module that needs nothing but a target.
    pub(super) fn bare(target: Target, debug_info: DebugInfo) -> Self {
        Self {
            defines: Vec::new(),
            include_dirs: Vec::new(),
            language_tables: LanguageTables::default(),
            target,
            debug_info,
            package: Arc::default(),
            library_defines: Map::new(),
            variant: None,
            common: digest_of(()),
            digest: digest_of(()),
        }
    }

    /// Works out the digests, after which nothing can change.
    pub(super) fn shared(mut self) -> Arc<Self> {
        let folders = Vec::from_iter(self.include_dirs.iter().map(|dir| &dir.name));
        let defines = self.defines.iter();
        let defines = defines.map(|(name, value)| match value {
            Define::LongAxis { features, .. } => (name, None, Some(features)),
            _ => (name, (!value.is_constant()).then_some(value), None),
        });
        self.common = digest_of((
            (&self.package.key, &self.package.root.name),
            (Vec::from_iter(defines), &self.library_defines),
            (folders, self.target, self.debug_info),
        ));
        self.digest = digest_of((self.common, &self.defines, &self.language_tables));
        Arc::new(self)
    }

    /// An imported module has its importer's defines, over its crate's and under its library table's.
    pub fn defines_in(&self, file: &ModuleFile) -> Defines {
        let mut defines = match file.package.key == self.package.key {
            true => Defines::new(),
            false => file.package.defines.clone(),
        };
        defines.extend(self.defines.iter().cloned());
        defines.extend(
            self.library_defines
                .get(&file.name)
                .cloned()
                .unwrap_or_default(),
        );
        defines
    }

    pub fn of_module(&self, file: &ModuleFile) -> Arc<Self> {
        if file.language.is_precompiled() {
            return Self::bare(self.target, self.debug_info).shared();
        }
        let mut settings = self.clone();
        if file.package.key != self.package.key {
            settings.include_dirs = file.package.include_dirs.clone();
            settings.language_tables = file.package.language_tables.clone();
        }
        settings.defines = self.defines_in(file).into_iter().collect();
        settings.package = file.package.clone();
        settings.shared()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CompilationId(pub(crate) usize);

/// One compilation. Outputs that need the same one share it.
pub(crate) struct Compilation {
    pub source: Arc<LoadedFile>,
    pub language: Language,
    pub options: InputOptions,
    pub settings: Arc<CompileSettings>,
    pub selection: Selection,
}

impl Compilation {
    pub fn compiler_options(&self) -> &CompilerOptions {
        self.settings.language_tables.of(&self.language)
    }

    pub fn request<'a>(
        &'a self,
        defines: &'a [(String, Define)],
        scratch: &'a Path,
        modules: &'a dyn Modules,
        always_describes: bool,
    ) -> Request<'a> {
        let Self {
            source, settings, ..
        } = self;
        Request {
            path: &source.path,
            name: &source.name,
            source: &source.bytes,
            options: &self.options,
            flags: &self.compiler_options().flags,
            defines,
            include_dirs: &settings.include_dirs,
            target: settings.target,
            debug_info: settings.debug_info,
            package: &settings.package,
            scratch,
            modules,
            always_describes,
        }
    }
}

/// How a file was chosen, which tells whether it may be a mere header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Selection {
    /// It is compiled only if an import or a prototype needs it.
    OnDemand,
    /// A pattern or discovery found it. It may fail to compile if another file includes it.
    Matched,
    /// The manifest names it.
    Named,
}

/// A file that has been chosen, before any output's settings apply to it.
pub(super) struct SelectedFile {
    pub source: Arc<LoadedFile>,
    pub language: Language,
    pub options: InputOptions,
    pub selection: Selection,
}

/// All compilations of a build. It dereferences to their list.
#[derive(Default)]
pub(crate) struct Compilations {
    list: Vec<Compilation>,
    by_digest: HashMap<Digest, CompilationId>,
}

impl Deref for Compilations {
    type Target = [Compilation];

    fn deref(&self) -> &Self::Target {
        &self.list
    }
}

impl Compilations {
    /// The one compilation of `file` with these settings.
    pub(super) fn add(
        &mut self,
        file: &SelectedFile,
        settings: &Arc<CompileSettings>,
    ) -> CompilationId {
        let digest = digest_of((
            file.source.path.as_os_str(),
            &file.language,
            &file.options,
            settings.digest,
        ));
        let next = CompilationId(self.list.len());
        let id = *self.by_digest.entry(digest).or_insert(next);
        match self.list.get_mut(id.0) {
            Some(compilation) => compilation.selection = compilation.selection.max(file.selection),
            None => self.list.push(Compilation {
                source: file.source.clone(),
                language: file.language.clone(),
                options: file.options.clone(),
                settings: settings.clone(),
                selection: file.selection,
            }),
        }
        id
    }

    /// The compilation of the module `file` that `importer` needs.
    pub fn add_module(
        &mut self,
        importer: CompilationId,
        file: &ModuleFile,
        source: Arc<LoadedFile>,
    ) -> CompilationId {
        let options = file
            .package
            .options
            .get(&file.name)
            .cloned()
            .unwrap_or_default();
        let settings = self.list[importer.0].settings.of_module(file);
        self.add_on_demand(source, file.language.clone(), options, &settings)
    }

    pub fn add_on_demand(
        &mut self,
        source: Arc<LoadedFile>,
        language: Language,
        options: InputOptions,
        settings: &Arc<CompileSettings>,
    ) -> CompilationId {
        let selected = SelectedFile {
            source,
            language,
            options,
            selection: Selection::OnDemand,
        };
        self.add(&selected, settings)
    }

    /// Raises the selection of a compilation to at least `selection`.
    pub fn select(&mut self, id: CompilationId, selection: Selection) {
        self.list[id.0].selection = self.list[id.0].selection.max(selection);
    }

    pub fn get(&self, id: CompilationId) -> &Compilation {
        &self.list[id.0]
    }
}
