//! Decides what to compile and what to link, from the manifest and the files on disk.

mod grouping;
mod search;
mod tables;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use grouping::{ExportIndex, file_key};
pub(crate) use search::Discovery;

use crate::base::{BindPoint, Diagnostic, Error, OnCollision, Result, StageCheck, Target};
use crate::compile::{Define, IncludeDir, InputOptions, Language};
use crate::host::cache::{Digest, digest_of};
use crate::host::consulted::Consulted;
use crate::host::out_dir::OutDir;
use crate::host::walk::{self, Walker};
use crate::host::{files, paths};
use crate::project::config;
use crate::project::crates::{Package, PackageId, Packages};
use crate::project::manifest::{At, Defines, Flags, Settings};

/// What a [`Builder`](crate::Builder) sets over the project's manifest.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Overrides {
    pub(crate) target: Option<Target>,
    pub(crate) debug_info: Option<bool>,
    pub(crate) defines: Defines,
}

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

/// What all the inputs of one output are compiled with.
pub(crate) struct CompileSettings {
    pub(crate) defines: Vec<(String, Define)>,
    pub(crate) include_dirs: Vec<IncludeDir>,
    pub(crate) target: Target,
    pub(crate) debug_info: bool,
    digest: Digest,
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
    /// It is compiled only if an import needs it: it looks like a header, or a table has it too.
    Reserve,
    /// A pattern or discovery found it. It may fail to compile if another file includes it.
    Matched,
    /// The manifest names it.
    Named,
}

/// An action whose module goes into an output.
#[derive(Clone)]
pub(crate) struct LinkInput {
    pub(crate) action: ActionId,
    /// The actions that its imports are sought in before all others.
    pub(crate) looks_first_in: Option<Arc<[ActionId]>>,
}

impl LinkInput {
    fn new(action: ActionId, looks_first_in: Option<Arc<[ActionId]>>) -> Self {
        Self {
            action,
            looks_first_in,
        }
    }
}

/// One module to link.
#[derive(Clone)]
pub(crate) struct OutputPlan {
    pub(crate) name: String,
    /// In input order, which decides who keeps a contested binding.
    pub(crate) members: Vec<LinkInput>,
    pub(crate) options: OutputOptions,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct OutputOptions {
    pub(crate) flags: Flags,
    pub(crate) target: Target,
    pub(crate) debug_info: bool,
    pub(crate) on_collision: Option<OnCollision>,
    pub(crate) pins: BTreeMap<String, BindPoint>,
    pub(crate) stage_check: StageCheck,
}

pub(crate) struct BuildPlan {
    pub(crate) actions: Vec<CompileAction>,
    /// From `[link.*]` tables, sorted by name.
    pub(crate) listed: Vec<OutputPlan>,
    pub(crate) discovery: Option<Discovery>,
}

impl BuildPlan {
    pub(crate) fn new(
        packages: &mut Packages,
        overrides: &Overrides,
        out: &OutDir,
        consulted: &mut Consulted,
    ) -> Result<Self> {
        let project = packages.get(PackageId::PROJECT);
        let mut planner = BuildPlanner {
            packages,
            overrides,
            consulted,
            walker: Walker::new(out),
            sources: HashMap::new(),
            actions: Vec::new(),
            by_command_key: HashMap::new(),
            faults: Vec::new(),
        };
        let has_tables = !project.manifest.tables.is_empty();
        let listed = match has_tables {
            true => tables::plan(&mut planner, &project),
            false => Vec::new(),
        };
        let discovers = project.manifest.discover.unwrap_or(!has_tables);
        let discovery = discovers
            .then(|| planner.discover(&project, &listed))
            .transpose()?;
        Error::check(planner.faults)?;
        Ok(Self {
            actions: planner.actions,
            listed,
            discovery,
        })
    }
}

/// A file that discovery or a table has chosen, before any output's settings apply to it.
struct SelectedFile {
    source: Arc<LoadedFile>,
    language: Language,
    options: InputOptions,
    selection: Selection,
}

struct BuildPlanner<'a> {
    packages: &'a mut Packages,
    overrides: &'a Overrides,
    consulted: &'a mut Consulted,
    walker: Walker<'a>,
    sources: HashMap<OsString, Arc<LoadedFile>>,
    actions: Vec<CompileAction>,
    by_command_key: HashMap<Digest, ActionId>,
    faults: Vec<Diagnostic>,
}

impl BuildPlanner<'_> {
    fn check_root(&mut self, package: &Package) -> Result<()> {
        if files::is_folder(&package.root) {
            return Ok(());
        }
        self.consulted.note(package.root.clone(), false);
        let name = self.packages.names.name(&package.root);
        let message = format!("there is no folder `{name}` to find shaders in");
        let fault = match &package.manifest.root {
            Some(root) => package.manifest.fault(root.offset, message),
            None => config(message)
                .note(format!("looked in {}", package.folder.display()))
                .help("create it, or set `root` in spirv-link.toml"),
        };
        Err(suggest_folder(fault, &package.root).into())
    }

    /// `own` is a table's settings, which win over the project's.
    fn output_options(&self, project: &Package, own: &Settings, flags: Flags) -> OutputOptions {
        let (common, overrides) = (&project.manifest.settings, self.overrides);
        let target = own.target.or(overrides.target).or(common.target);
        let debug_info = own.debug_info.or(overrides.debug_info);
        let on_collision = own.on_collision.or(common.on_collision);
        let pins = common.pins.iter().chain(&own.pins);
        OutputOptions {
            stage_check: StageCheck::Refuse,
            flags,
            target: target.unwrap_or_default(),
            debug_info: debug_info.or(common.debug_info).unwrap_or_default(),
            on_collision,
            pins: pins.map(|(name, at)| (name.clone(), at.value)).collect(),
        }
    }

    fn include_dirs(&mut self, package: &Package, settings: &Settings) -> Vec<IncludeDir> {
        let mut dirs = Vec::new();
        for At { value, offset } in &settings.include_dirs {
            let path = paths::join(&package.root, value);
            let name = self.packages.names.name(&path);
            if !files::is_folder(&path) {
                let message = format!("there is no include folder `{}`", paths::shown(&name));
                let fault = package.manifest.fault(*offset, message);
                let fault = fault.note("`include-dirs` are relative to `root`");
                self.faults.push(suggest_folder(fault, &path));
                self.consulted.note(path.clone(), false);
            }
            dirs.push(IncludeDir { path, name });
        }
        dirs
    }

    fn read(&mut self, path: &Path) -> io::Result<Arc<LoadedFile>> {
        if let Some(source) = self.sources.get(path.as_os_str()) {
            return Ok(source.clone());
        }
        let bytes = self.consulted.read(path)?;
        let name = self.packages.names.name(path);
        // Two names that are not Unicode can be shown alike.
        let file_name = path.to_str().is_none().then(|| path.file_name());
        let source = Arc::new(LoadedFile {
            path: path.into(),
            name_hash: digest_of((&name, file_name)),
            name: paths::shown(&name),
            hash: blake3::hash(&bytes),
            bytes,
        });
        self.sources.insert(path.into(), source.clone());
        Ok(source)
    }

    fn unreadable(&self, path: &Path, cause: &io::Error) -> Diagnostic {
        Diagnostic::io("read", self.packages.names.name(path).as_ref(), cause)
    }

    /// The one compilation of `file` with these settings.
    fn action(&mut self, file: &SelectedFile, settings: &Arc<CompileSettings>) -> ActionId {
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
        let next = ActionId(self.actions.len());
        let id = *self.by_command_key.entry(command_key).or_insert(next);
        match self.actions.get_mut(id.0) {
            Some(action) => action.selection = action.selection.max(file.selection),
            None => self.actions.push(CompileAction {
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
}

impl CompileSettings {
    fn new(defines: Defines, include_dirs: Vec<IncludeDir>, options: &OutputOptions) -> Arc<Self> {
        let (target, debug_info) = (options.target, options.debug_info);
        let folders: Vec<&String> = include_dirs.iter().map(|dir| &dir.name).collect();
        Arc::new(Self {
            digest: digest_of((&defines, folders, target, debug_info)),
            defines: defines.into_iter().collect(),
            include_dirs,
            target,
            debug_info,
        })
    }
}

/// Adds "did you mean" if a folder beside the missing one has a similar name.
fn suggest_folder(fault: Diagnostic, missing: &Path) -> Diagnostic {
    let known = walk::folders_beside(missing);
    let name = missing.file_name().unwrap_or_default().to_string_lossy();
    fault.suggest(&name, known.iter().map(String::as_str))
}
