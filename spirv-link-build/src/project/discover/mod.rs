//! Decides what to compile and what to link, from the manifest and the files on disk.

mod actions;
mod grouping;
mod search;
mod tables;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

pub(crate) use actions::{
    ActionId, Actions, CompileAction, CompileSettings, LoadedFile, Selection,
};
use actions::{Axes, SelectedFile};
pub(crate) use grouping::{ExportIndex, file_key};
pub(crate) use search::Discovery;

use crate::base::{
    BindPoint, Diagnostic, Error, Map, OnCollision, Relocations, Result, StageCheck, Target,
};
use crate::compile::IncludeDir;
use crate::host::consulted::Consulted;
use crate::host::facts::Probe;
use crate::host::out_dir::OutDir;
use crate::host::paths;
use crate::host::walk::{self, Walker};
use crate::project::config;
use crate::project::crates::{Package, PackageId, Packages};
use crate::project::manifest::{At, Defines, Flags, Optimize, Profile, Settings};

/// What a [`Builder`](crate::Builder) sets over the project's manifest.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Overrides {
    pub(crate) target: Option<Target>,
    pub(crate) debug_info: Option<bool>,
    pub(crate) defines: Defines,
    pub(crate) profile: Option<Profile>,
}

/// An action whose module goes into an output.
#[derive(Clone)]
pub(crate) struct LinkInput {
    pub(crate) action: ActionId,
    /// The actions that its imports are sought in before all others.
    pub(crate) looks_first_in: Option<Arc<[ActionId]>>,
    /// Whether it is there only because another input imports it.
    pub(crate) is_internal: bool,
}

impl LinkInput {
    fn new(action: ActionId, looks_first_in: Option<Arc<[ActionId]>>) -> Self {
        Self {
            action,
            looks_first_in,
            is_internal: false,
        }
    }

    pub(crate) fn imported(action: ActionId) -> Self {
        Self {
            is_internal: true,
            ..Self::new(action, None)
        }
    }
}

/// One module to link.
#[derive(Clone)]
pub(crate) struct OutputPlan {
    pub(crate) name: String,
    /// The table of which it is a permutation.
    pub(crate) family: Option<String>,
    /// In input order, which decides who keeps a contested binding.
    pub(crate) members: Vec<LinkInput>,
    pub(crate) options: OutputOptions,
    /// Apart from `options`, since it does not shape the link.
    pub(crate) optimize: Optimize,
}

impl OutputPlan {
    /// Its name, or that of its table if it is a permutation.
    pub(crate) fn table(&self) -> &str {
        self.family.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct OutputOptions {
    pub(crate) flags: Flags,
    pub(crate) target: Target,
    pub(crate) debug_info: bool,
    pub(crate) on_collision: Option<OnCollision>,
    pub(crate) pins: Map<String, BindPoint>,
    pub(crate) stage_check: StageCheck,
    /// `sets = "shared"`
    pub(crate) shares_sets: bool,
    pub(crate) relocations: Relocations,
}

pub(crate) struct BuildPlan {
    /// From `[link.*]` tables, sorted by name.
    pub(crate) listed: Vec<OutputPlan>,
    pub(crate) discovery: Option<Discovery>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl BuildPlan {
    pub(crate) fn new(
        packages: &mut Packages,
        overrides: &Overrides,
        out: &OutDir,
        consulted: &mut Consulted,
    ) -> Result<(Self, Actions)> {
        let project = packages.get(PackageId::PROJECT);
        let mut planner = BuildPlanner {
            packages,
            overrides,
            consulted,
            walker: Walker::new(out),
            sources: HashMap::new(),
            actions: Actions::default(),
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
        Ok((
            Self {
                listed,
                discovery,
                warnings: Vec::new(),
            },
            planner.actions,
        ))
    }
}

struct BuildPlanner<'a> {
    packages: &'a mut Packages,
    overrides: &'a Overrides,
    consulted: &'a mut Consulted,
    walker: Walker<'a>,
    sources: HashMap<OsString, Arc<LoadedFile>>,
    actions: Actions,
    faults: Vec<Diagnostic>,
}

impl BuildPlanner<'_> {
    fn check_root(&mut self, package: &Package) -> Result<()> {
        if self.consulted.probe(Probe::Folder, &package.root) {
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
        let debug_info = own
            .debug_info
            .or(overrides.debug_info)
            .or(self.profile(project).debug_info);
        let on_collision = own.on_collision.or(common.on_collision);
        let pins = common.pins.iter().chain(&own.pins);
        OutputOptions {
            stage_check: StageCheck::Refuse,
            shares_sets: project.manifest.generate.shares_sets,
            relocations: Relocations::new(),
            flags,
            target: target.unwrap_or_default(),
            debug_info: debug_info.or(common.debug_info).unwrap_or_default(),
            on_collision,
            pins: pins.map(|(name, at)| (name.clone(), at.value)).collect(),
        }
    }

    fn profile<'p>(&self, project: &'p Package) -> &'p Settings {
        &project.manifest.profiles[self.overrides.profile.unwrap_or_default() as usize]
    }

    fn optimize(&self, project: &Package, own: &Settings) -> Optimize {
        let common = self
            .profile(project)
            .optimize
            .or(project.manifest.settings.optimize);
        own.optimize.or(common).unwrap_or_default()
    }

    fn include_dirs(&mut self, package: &Package, settings: &Settings) -> Vec<IncludeDir> {
        let mut dirs = Vec::new();
        for At { value, offset } in &settings.include_dirs {
            let path = paths::join(&package.root, value);
            let name = self.packages.names.name(&path);
            if !self.consulted.probe(Probe::Folder, &path) {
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
        let source = LoadedFile::new(path, bytes, &self.packages.names);
        self.sources.insert(path.into(), source.clone());
        Ok(source)
    }

    fn unreadable(&self, path: &Path, cause: &io::Error) -> Diagnostic {
        Diagnostic::io("read", self.packages.names.name(path).as_ref(), cause)
    }
}

/// Adds "did you mean" if a folder beside the missing one has a similar name.
pub(super) fn suggest_folder(fault: Diagnostic, missing: &Path) -> Diagnostic {
    let known = walk::folders_beside(missing);
    let name = missing.file_name().unwrap_or_default().to_string_lossy();
    fault.suggest(&name, known.iter().map(String::as_str))
}
