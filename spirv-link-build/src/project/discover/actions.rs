//! Compilations: a file, and all that it is compiled with.

use std::collections::HashMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::{Map, Target};
use crate::compile::{Define, IncludeDir, InputOptions, Language, ModuleFile, ModulePackage};
use crate::host::cache::{Digest, digest_of};
use crate::host::paths::{self, FileNames};
use crate::project::manifest::Defines;

/// An input file, read once: these bytes are both hashed and compiled.
pub(crate) struct LoadedFile {
    pub(crate) path: PathBuf,
    /// As messages show it.
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
    pub(crate) hash: Digest,
    /// Of its exact name, on which the places that its headers are sought in depend.
    name_hash: Digest,
}

impl LoadedFile {
    pub(crate) fn new(path: &Path, bytes: Vec<u8>, names: &FileNames) -> Arc<Self> {
        let name = names.name(path);
        // Two names that are not Unicode can be shown alike.
        let file_name = path.to_str().is_none().then(|| path.file_name());
        Arc::new(Self {
            path: path.into(),
            name_hash: digest_of((&name, file_name)),
            name: paths::shown(&name),
            hash: blake3::hash(&bytes),
            bytes,
        })
    }
}

/// By the name of a file: the defines of the library table through which an output `uses` it.
pub(super) type LibraryDefines = Map<String, Defines>;

pub(crate) type Axes = Arc<[String]>;

/// What all the inputs of one output are compiled with.
pub(crate) struct CompileSettings {
    pub(crate) defines: Vec<(String, Define)>,
    pub(crate) include_dirs: Vec<IncludeDir>,
    pub(crate) target: Target,
    pub(crate) debug_info: bool,
    pub(crate) package: Arc<ModulePackage>,
    library_defines: LibraryDefines,
    /// The names of the defines that tell the permutations of a table apart.
    pub(crate) axes: Axes,
    pub(crate) digest: Digest,
}

impl CompileSettings {
    pub(super) fn new(
        package: &Arc<ModulePackage>,
        (defines, axes): (Defines, Axes),
        library_defines: LibraryDefines,
        include_dirs: Vec<IncludeDir>,
        (target, debug_info): (Target, bool),
    ) -> Arc<Self> {
        let folders: Vec<&String> = include_dirs.iter().map(|dir| &dir.name).collect();
        let digest = digest_of((
            &package.key,
            &package.root.name,
            &defines,
            &library_defines,
            folders,
            target,
            debug_info,
        ));
        Arc::new(Self {
            digest,
            defines: defines.into_iter().collect(),
            include_dirs,
            target,
            debug_info,
            package: package.clone(),
            library_defines,
            axes,
        })
    }

    /// For a module that needs nothing but a target.
    pub(super) fn bare(target: (Target, bool)) -> Arc<Self> {
        Self::new(
            &Arc::default(),
            Default::default(),
            LibraryDefines::new(),
            Vec::new(),
            target,
        )
    }

    /// The same for all permutations of a table.
    pub(crate) fn digest_without_axes(&self) -> Digest {
        let others = self
            .defines
            .iter()
            .filter(|it| self.axes.binary_search(&it.0).is_err());
        let folders = Vec::from_iter(self.include_dirs.iter().map(|it| &it.name));
        digest_of((
            &self.package.key,
            Vec::from_iter(others),
            &self.axes,
            &self.library_defines,
            folders,
            self.target,
            self.debug_info,
        ))
    }

    /// An imported module has its importer's defines, over its crate's and under its library table's.
    pub(crate) fn defines_in(&self, file: &ModuleFile) -> Defines {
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

    fn of_module(&self, file: &ModuleFile) -> Arc<Self> {
        let target = (self.target, self.debug_info);
        let include_dirs = match file.package.key == self.package.key {
            _ if !file.language.is_source() => return Self::bare(target),
            true => &self.include_dirs,
            false => &file.package.include_dirs,
        };
        Self::new(
            &file.package,
            (self.defines_in(file), self.axes.clone()),
            self.library_defines.clone(),
            include_dirs.clone(),
            target,
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ActionId(pub(crate) usize);

/// One compilation. Outputs that need the same one share it.
pub(crate) struct CompileAction {
    pub(crate) source: Arc<LoadedFile>,
    pub(crate) language: Language,
    pub(crate) options: InputOptions,
    pub(crate) settings: Arc<CompileSettings>,
    /// Of all but the source's contents: what stays when the file is edited.
    pub(crate) command_key: Digest,
    pub(crate) selection: Selection,
}

/// How a file was chosen, which tells whether it may be a mere header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Selection {
    /// It is compiled only if an import needs it: it looks like a header, it is a WESL module, or a
    /// table has it too.
    Reserve,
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

/// Those of a build. It dereferences to the list, by [`ActionId`].
#[derive(Default)]
pub(crate) struct Actions {
    list: Vec<CompileAction>,
    by_command_key: HashMap<Digest, ActionId>,
}

impl Deref for Actions {
    type Target = [CompileAction];

    fn deref(&self) -> &Self::Target {
        &self.list
    }
}

impl Actions {
    /// The one compilation of `file` with these settings.
    pub(super) fn add(&mut self, file: &SelectedFile, settings: &Arc<CompileSettings>) -> ActionId {
        let command = match &file.language {
            Language::Other(it) => Some((&it.command, &it.define_flag, &it.include_flag)),
            _ => None,
        };
        let command_key = digest_of((
            file.source.name_hash,
            command,
            &file.options,
            settings.digest,
        ));
        let next = ActionId(self.list.len());
        let id = *self.by_command_key.entry(command_key).or_insert(next);
        match self.list.get_mut(id.0) {
            Some(action) => action.selection = action.selection.max(file.selection),
            None => self.list.push(CompileAction {
                source: file.source.clone(),
                language: file.language.clone(),
                options: file.options.clone(),
                settings: settings.clone(),
                command_key,
                selection: file.selection,
            }),
        }
        id
    }

    /// The compilation of the module `file` that `importer` needs.
    pub(crate) fn add_module(
        &mut self,
        importer: ActionId,
        file: &ModuleFile,
        source: Arc<LoadedFile>,
    ) -> ActionId {
        let options = file
            .package
            .options
            .get(&file.name)
            .cloned()
            .unwrap_or_default();
        let selected = SelectedFile {
            source,
            language: file.language.clone(),
            options,
            selection: Selection::Reserve,
        };
        self.add(&selected, &self.list[importer.0].settings.of_module(file))
    }

    pub(super) fn set_aside(&mut self, id: ActionId) {
        self.list[id.0].selection = Selection::Reserve;
    }
}
