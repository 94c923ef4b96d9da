//! What tables and discovery share: reading sources, and the settings that hold for an output.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::compilations::{Compilations, CompileSettings, LoadedFile};
use super::outputs::OutputOptions;
use crate::base::{DebugInfo, Diagnostic, Map, Relocations, Result, StageCheck, Target};
use crate::compile::IncludeDir;
use crate::host::walk::{Globs, suggest_folder};
use crate::host::{Observations, OutDir, paths};
use crate::project::manifest::{At, Defines, Flags, Optimize, Profile, Settings};
use crate::project::package::Package;
use crate::project::packages::Packages;

/// What a [`Builder`](crate::Builder) sets over the project's manifest.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Overrides {
    pub target: Option<Target>,
    pub debug_info: Option<DebugInfo>,
    pub defines: Defines,
    pub profile: Option<Profile>,
    pub live: Option<bool>,
    /// Whether modules are compiled even if no output uses them.
    pub checks_modules: bool,
    /// The texts that it gives as files, by their paths from the root.
    pub modules: Map<String, String>,
}

pub(super) struct Planner<'a> {
    pub packages: &'a mut Packages,
    pub overrides: &'a Overrides,
    pub out: &'a OutDir,
    pub observed: &'a Observations,
    pub globs: Globs<'a>,
    pub sources: HashMap<OsString, Arc<LoadedFile>>,
    pub compilations: Compilations,
    pub faults: Vec<Diagnostic>,
}

impl Planner<'_> {
    pub fn check_root(&mut self, package: &Package) -> Result<()> {
        if self.observed.is_folder(&package.root) || !package.modules.given.is_empty() {
            return Ok(());
        }
        let name = self.packages.names.name(&package.root);
        let message = format!("there is no folder `{name}` to find shaders in");
        let fault = match &package.root_location {
            Some(location) => Diagnostic::config(message).at(location.clone()),
            None => Diagnostic::config(message)
                .note(format!("looked in {}", package.folder.display()))
                .help("create it, or set `root` in spirv-link.toml"),
        };
        Err(suggest_folder(fault, &package.root).into())
    }

    /// `own` is a table's settings, which win over the project's.
    pub fn output_options(&self, project: &Package, own: &Settings, flags: Flags) -> OutputOptions {
        let (common, overrides) = (&project.manifest.settings, self.overrides);
        let target = own
            .target
            .or(overrides.target)
            .or(common.target)
            .unwrap_or_default();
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
            target,
            debug_info: debug_info
                .or(common.debug_info)
                .unwrap_or_default()
                .for_target(target),
            on_collision,
            fixed_constants: common
                .fixed_constants
                .iter()
                .chain(&own.fixed_constants)
                .cloned()
                .collect(),
            pins: pins.map(|(name, at)| (name.clone(), at.value)).collect(),
        }
    }

    /// What a file is compiled with if no table lists it.
    pub fn project_settings(&mut self, project: &Package) -> CompileSettings {
        let options = self.output_options(project, &Settings::default(), Flags::default());
        let mut defines = project.manifest.settings.defines.clone();
        defines.extend(self.overrides.defines.clone());
        CompileSettings {
            defines: defines.into_iter().collect(),
            include_dirs: self.include_dirs(project, &project.manifest.settings),
            language_tables: project.modules.language_tables.clone(),
            package: project.modules.clone(),
            ..CompileSettings::bare(options.target, options.debug_info)
        }
    }

    fn profile<'p>(&self, project: &'p Package) -> &'p Settings {
        &project.manifest.profiles[self.overrides.profile.unwrap_or_default() as usize]
    }

    pub fn optimize(&self, project: &Package, own: &Settings) -> Optimize {
        let common = self
            .profile(project)
            .optimize
            .or(project.manifest.settings.optimize);
        own.optimize.or(common).unwrap_or_default()
    }

    pub fn include_dirs(&mut self, package: &Package, settings: &Settings) -> Vec<IncludeDir> {
        let mut dirs = Vec::new();
        for At { value, offset } in &settings.include_dirs {
            let path = paths::join(&package.root, value);
            let name = self.packages.names.name(&path);
            if !self.observed.is_folder(&path) {
                let message = format!("there is no include folder `{}`", paths::shown(&name));
                let fault = package.manifest.fault(*offset, message);
                let fault = fault.note("`include-dirs` are relative to `root`");
                self.faults.push(suggest_folder(fault, &path));
            }
            dirs.push(IncludeDir { path, name });
        }
        dirs
    }

    pub fn read(&mut self, path: &Path) -> io::Result<Arc<LoadedFile>> {
        if let Some(source) = self.sources.get(path.as_os_str()) {
            return Ok(source.clone());
        }
        let bytes = self.observed.read(path)?;
        let source = LoadedFile::new(path, bytes, &self.packages.names);
        self.sources.insert(path.into(), source.clone());
        Ok(source)
    }

    pub fn unreadable(&self, path: &Path, cause: &io::Error) -> Diagnostic {
        Diagnostic::io("read", self.packages.names.name(path).as_ref(), cause)
    }
}
