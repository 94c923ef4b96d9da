//! Finds shader crates with `cargo metadata`, which here may neither download nor write.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cargo_metadata::{CargoOpt, Dependency, Metadata, MetadataCommand, Package};

use super::remembered::remembered;
use super::{CrateLocation, EXPORT_HELP, cannot_find, same_crate, was_renamed};
use crate::base::Result;
use crate::host::observations::{Aspect, Observations};
use crate::host::{Cache, cargo, files, paths};

/// The project's dependency graph, resolved when it is first needed.
pub(crate) struct CargoMetadata {
    project: PathBuf,
    cache: Arc<Cache>,
    resolved: Option<Result<Metadata, String>>,
}

impl CargoMetadata {
    pub fn new(project: &Path, cache: Arc<Cache>) -> Self {
        Self {
            cache,
            project: project.into(),
            resolved: None,
        }
    }

    /// The crate that the package in `user` depends on under `name`.
    pub fn locate(
        &mut self,
        user: &Path,
        name: &str,
        observed: &Observations,
    ) -> Result<CrateLocation> {
        let question = (self.project.clone(), Some(user), name);
        let found = remembered(&self.cache.clone(), question, observed, |observed| {
            self.ask(user, name, observed).map(Some)
        });
        Ok(found?.ok_or_else(|| cannot_find(name))?)
    }

    /// The crate `name` among all that the project depends on, directly or not.
    pub fn locate_anywhere(
        &mut self,
        name: &str,
        observed: &Observations,
    ) -> Result<Option<CrateLocation>> {
        let question = (self.project.clone(), None::<&Path>, name);
        remembered(&self.cache.clone(), question, observed, |observed| {
            self.ask_anywhere(name, observed)
        })
    }

    fn ask(&mut self, user: &Path, name: &str, observed: &Observations) -> Result<CrateLocation> {
        // A build script's manifest may lie anywhere, but the dependencies are its package's.
        let project = cargo::package_folder().unwrap_or_else(|| self.project.clone());
        let user = if user == self.project { &project } else { user };
        let Some(cargo_toml) = cargo_toml_of(user) else {
            let fault = cannot_find(name).note("there is no Cargo.toml beside the manifest");
            return Err(fault.into());
        };
        let _ = observed.read(&cargo_toml);
        note_surroundings(&cargo_toml, observed);
        let project = cargo_toml_of(&project).unwrap_or(cargo_toml.clone());
        if self.resolved.is_some()
            && let Ok(graph) = self.graph(&project, observed)
            && let Some(package) = resolved_dependency(graph, &cargo_toml, name)
        {
            return Ok(location_of(package));
        }
        // A path needs no resolving, so it is found with no lock file and nothing downloaded.
        if let Ok(alone) = run(command(&cargo_toml).no_deps())
            && let Some(package) = package_at(&alone, &cargo_toml)
        {
            // `workspace = true` takes the dependency from there.
            note_at_root(&alone, "Cargo.toml", observed);
            let mut declared = package.dependencies.iter();
            let Some(dependency) = declared.find(|it| same_crate(name_of(it), name)) else {
                let mut declared = package.dependencies.iter();
                if let Some(renamed) = declared.find(|it| same_crate(&it.name, name)) {
                    return Err(was_renamed(name, name_of(renamed)).into());
                }
                let message = format!("`{}` has no dependency of that name", package.name);
                let known = package.dependencies.iter().map(name_of);
                let fault = cannot_find(name).note(message).suggest(name, known);
                return Err(fault.help(format!("`cargo add {name}` adds it")).into());
            };
            // A vendored crate still has the paths of its repository.
            if let Some(folder) = &dependency.path
                && !cargo_toml.with_file_name(".cargo-checksum.json").exists()
            {
                return Ok(found(&dependency.name, folder.as_std_path()));
            }
        }
        let graph = self.graph(&project, observed).map_err(|cause| {
            let note = format!("`cargo metadata --locked --offline` failed:\n{cause}");
            cannot_find(name)
                .note(note)
                .help("run `cargo fetch` once: it needs crates that a build does not download")
                .help(EXPORT_HELP)
        })?;
        let package = resolved_dependency(graph, &cargo_toml, name).ok_or_else(|| {
            cannot_find(name).note("it is no dependency with these features, on this platform")
        })?;
        Ok(location_of(package))
    }

    fn ask_anywhere(
        &mut self,
        name: &str,
        observed: &Observations,
    ) -> Result<Option<CrateLocation>> {
        let project = cargo::package_folder().unwrap_or_else(|| self.project.clone());
        let graph = cargo_toml_of(&project).and_then(|it| self.graph(&it, observed).ok());
        let packages = graph.iter().flat_map(|it| &it.packages);
        match Vec::from_iter(packages.filter(|it| same_crate(&it.name, name)))[..] {
            [] => Ok(None),
            [package] => Ok(Some(location_of(package))),
            [first, second, ..] => Err(cannot_find(name)
                .note(format!(
                    "the project has both {} and {} of it",
                    first.version, second.version
                ))
                .help("add the one that is meant to `[dependencies]` in Cargo.toml")
                .into()),
        }
    }

    fn graph(&mut self, project: &Path, observed: &Observations) -> Result<&Metadata, &String> {
        let graph = self
            .resolved
            .get_or_insert_with(|| resolve(project))
            .as_ref()?;
        // An update of a dependency moves its files, and Cargo reruns no build script for that.
        note_at_root(graph, "Cargo.toml", observed);
        note_at_root(graph, "Cargo.lock", observed);
        note_surroundings(project, observed);
        for local in graph.packages.iter().filter(|it| it.source.is_none()) {
            note_unwatched(local.manifest_path.as_std_path(), observed);
        }
        // A `[patch]` or a vendored source there moves a crate, and leaves the lock file as it is.
        let homes = project.ancestors().skip(1).map(|it| it.join(".cargo"));
        let of_user = env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cargo")));
        for home in homes.chain(of_user) {
            note_unwatched(&home.join("config.toml"), observed);
            note_unwatched(&home.join("config"), observed);
        }
        Ok(graph)
    }
}

/// A manifest that appears in any folder above can make the package a member of its workspace.
fn note_surroundings(cargo_toml: &Path, observed: &Observations) {
    for folder in cargo_toml.ancestors().skip(2) {
        note_unwatched(&folder.join("Cargo.toml"), observed);
    }
}

fn note_unwatched(path: &Path, observed: &Observations) {
    let digest = files::hash(path, &mut Vec::new()).ok().flatten();
    observed.note(Aspect::CargoConfig, path, digest);
}

fn location_of(package: &Package) -> CrateLocation {
    found(
        &package.name,
        &package.manifest_path.as_std_path().with_file_name(""),
    )
}

/// The name that a package has for one of its dependencies.
fn name_of(dependency: &Dependency) -> &str {
    dependency.rename.as_ref().unwrap_or(&dependency.name)
}

fn found(name: &str, folder: &Path) -> CrateLocation {
    CrateLocation {
        name: name.into(),
        folder: folder.into(),
        exported: Vec::new(),
    }
}

fn cargo_toml_of(folder: &Path) -> Option<PathBuf> {
    let mut candidates = folder.ancestors().map(|folder| folder.join("Cargo.toml"));
    candidates.find(|path| path.is_file())
}

fn command(cargo_toml: &Path) -> MetadataCommand {
    let mut command = MetadataCommand::new();
    // Cargo looks for its configuration, and so for vendored sources, from where it runs.
    command.current_dir(cargo_toml.with_file_name(""));
    command.manifest_path(cargo_toml);
    command.other_options(["--locked".into(), "--offline".into()]);
    command
}

fn run(command: &MetadataCommand) -> Result<Metadata, String> {
    command.exec().map_err(|fault| match fault {
        cargo_metadata::Error::CargoMetadata { stderr } => stderr.trim().into(),
        other => other.to_string(),
    })
}

/// A nested Cargo inherits neither the features nor the platform of the build.
fn resolve(cargo_toml: &Path) -> Result<Metadata, String> {
    let mut command = command(cargo_toml);
    let mut platform = "host-tuple".to_owned();
    if cargo::in_build_script() {
        platform = env::var("TARGET").unwrap_or(platform);
        if let Ok(features) = env::var("CARGO_CFG_FEATURE") {
            let features = features.split_terminator(',').map(str::to_owned);
            command.features(CargoOpt::NoDefaultFeatures);
            command.features(CargoOpt::SomeFeatures(features.collect()));
        }
    }
    // Unfiltered, Cargo wants the crates of every platform on disk. Not every name filters.
    let options = ["--locked", "--offline", "--filter-platform", &platform];
    run(command.clone().other_options(options.map(str::to_owned))).or_else(|_| run(&command))
}

fn note_at_root(graph: &Metadata, name: &str, observed: &Observations) {
    let path = graph.workspace_root.as_std_path().join(name);
    if path.is_file() {
        let _ = observed.read(&path);
    }
}

fn package_at<'a>(graph: &'a Metadata, cargo_toml: &Path) -> Option<&'a Package> {
    graph.packages.iter().find(|package| {
        let path = package.manifest_path.as_std_path();
        path == cargo_toml || paths::canonical(path).is_ok_and(|real| real == cargo_toml)
    })
}

fn resolved_dependency<'a>(graph: &'a Metadata, user: &Path, name: &str) -> Option<&'a Package> {
    let user = package_at(graph, user)?;
    let mut nodes = graph.resolve.as_ref()?.nodes.iter();
    let edges = &nodes.find(|node| node.id == user.id)?.deps;
    let by_alias = edges.iter().find(|edge| same_crate(&edge.name, name));
    // An edge has the name of the dependency's library, which may differ from its package's.
    let is_renamed = |edge: &str| {
        let mut renames = user.dependencies.iter().flat_map(|it| &it.rename);
        renames.any(|it| same_crate(it, edge))
    };
    let mut others = edges.iter().filter(|edge| !is_renamed(&edge.name));
    let by_name = || others.find(|edge| same_crate(&graph[&edge.pkg].name, name));
    Some(&graph[&by_alias.or_else(by_name)?.pkg])
}
