//! Turns `[link.*]` tables into outputs: inputs, variants, and the libraries behind `uses`.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::io;
use std::rc::Rc;
use std::sync::Arc;

use super::compilations::{CompilationId, CompileSettings, SelectedFile, Selection};
use super::outputs::{LinkInput, OutputOptions, OutputPlan, file_key};
use super::planner::Planner;
use crate::base::{DebugInfo, Diagnostic, Error, Map, Result, Set, Target, nearest};
use crate::compile::{self, IncludeDir, Language, LanguageTables, ModulePackage};
use crate::host::files::is_missing;
use crate::host::walk::Exclusions;
use crate::host::walk::{self, is_glob};
use crate::host::{Observations, digest_of, files, paths};
use crate::project::manifest::{At, Defines, Input, LinkTable, Optimize};
use crate::project::package::Package;
use crate::project::packages::PackageId;

/// A chain of `uses` longer than this is refused, which bounds the recursion.
const DEEPEST: usize = 200;

/// One output of a table, with its files read and its `uses` found. Any target can use it.
struct ResolvedTable {
    /// Its number among those of this build.
    id: usize,
    package: Arc<ModulePackage>,
    files: Vec<SelectedFile>,
    defines: Defines,
    /// The part of `defines` that the table and its variant set.
    own_defines: Defines,
    own_language_tables: LanguageTables,
    /// Its own folders come first, and then those of the libraries that it uses.
    include_dirs: Vec<IncludeDir>,
    /// Every library that it reaches, each once, depth first.
    libraries: Vec<Rc<ResolvedTable>>,
    allow_pointer_mismatch: bool,
}

/// An output of some package's table.
type OutputAddress = (PackageId, String);

struct UsesResolver<'a, 'b> {
    planner: &'a mut Planner<'b>,
    by_address: Map<OutputAddress, Rc<ResolvedTable>>,
    /// The tables whose `uses` are being followed, outermost first.
    trail: Vec<OutputAddress>,
    /// Each package's own `include-dirs`, checked once.
    include_dirs: Map<PackageId, Vec<IncludeDir>>,
    compilations: HashMap<(usize, Target, DebugInfo), Rc<[CompilationId]>>,
}

/// Faults go to the planner, so that all of them are reported.
pub(super) fn plan(planner: &mut Planner, project: &Package) -> Vec<OutputPlan> {
    if let Err(error) = planner.check_root(project)
        && project.root_location.is_some()
    {
        planner.faults.extend(error.diagnostics);
        return Vec::new();
    }
    let mut resolver = UsesResolver {
        planner,
        by_address: Map::new(),
        trail: Vec::new(),
        include_dirs: Map::new(),
        compilations: HashMap::new(),
    };
    let mut outputs = Map::new();
    for (table_name, table) in &project.manifest.tables {
        for (name, variant) in table.outputs(table_name) {
            let resolved = resolver.resolve((PackageId::PROJECT, name.clone()), table, variant);
            let options = (resolver.planner).output_options(project, &table.settings, table.flags);
            let mut output = resolver.output(name, &resolved, options);
            output.optimize = resolver.planner.optimize(project, &table.settings);
            output.is_variant |= variant.is_some();
            output.family = table.permutations.is_some().then(|| table_name.clone());
            let file = file_key(&output.name);
            if let Some((other, earlier)) = outputs.insert(file, (table_name, output)) {
                let tables = format!("`[link.{other}]` and `[link.{table_name}]`");
                let message = format!("{tables} both write `{}.spv`", earlier.name);
                let offset = variant.map_or(table.offset, |variant| variant.offset);
                resolver.fault(Diagnostic::config(message).into(), project, offset);
            }
        }
    }
    outputs.into_values().map(|(_, output)| output).collect()
}

impl UsesResolver<'_, '_> {
    fn output(
        &mut self,
        name: String,
        resolved: &ResolvedTable,
        mut options: OutputOptions,
    ) -> OutputPlan {
        let own = self.compilations(resolved, &options);
        let mut members = Vec::from_iter(own.iter().map(|&id| LinkInput::new(id, None)));
        for library in &resolved.libraries {
            options.flags.allow_pointer_mismatch |= library.allow_pointer_mismatch;
            // A library keeps the meaning that it has when linked alone.
            let compilations = self.compilations(library, &options);
            let mut scope = compilations.to_vec();
            for below in &library.libraries {
                scope.extend(self.compilations(below, &options).iter());
            }
            let scope: Option<Arc<[CompilationId]>> = Some(scope.into());
            members.extend(
                compilations
                    .iter()
                    .map(|&id| LinkInput::new(id, scope.clone())),
            );
        }
        let mut seen = Set::new();
        members.retain(|member| seen.insert(member.compilation));
        OutputPlan {
            name,
            family: None,
            is_variant: !resolved.own_defines.is_empty(),
            members,
            options,
            optimize: Optimize::None,
        }
    }

    /// The table's own files, compiled as the output with `options` needs them.
    fn compilations(
        &mut self,
        resolved: &ResolvedTable,
        options: &OutputOptions,
    ) -> Rc<[CompilationId]> {
        let key = (resolved.id, options.target, options.debug_info);
        let compilations = self.compilations.entry(key).or_insert_with(|| {
            let libraries = resolved
                .libraries
                .iter()
                .rev()
                .filter(|it| !it.own_defines.is_empty());
            let of_libraries = libraries.flat_map(|it| {
                it.files
                    .iter()
                    .map(|file| (file.source.name.clone(), it.own_defines.clone()))
            });
            let bare = || CompileSettings::bare(options.target, options.debug_info);
            let (own, tables) = (&resolved.own_defines, &resolved.own_language_tables);
            let settings = CompileSettings {
                defines: resolved.defines.clone().into_iter().collect(),
                include_dirs: resolved.include_dirs.clone(),
                language_tables: resolved.package.language_tables.with(tables),
                package: resolved.package.clone(),
                library_defines: of_libraries.collect(),
                variant: (!own.is_empty() || !tables.0.is_empty())
                    .then(|| digest_of((own, tables))),
                ..bare()
            };
            let (settings, bare) = (settings.shared(), LazyCell::new(|| bare().shared()));
            let compilations =
                resolved
                    .files
                    .iter()
                    .map(|file| match file.language.is_precompiled() {
                        false => self.planner.compilations.add(file, &settings),
                        true => self.planner.compilations.add(file, &bare),
                    });
            compilations.collect()
        });
        compilations.clone()
    }

    fn resolve(
        &mut self,
        address: OutputAddress,
        table: &LinkTable,
        variant: Option<&At<Defines>>,
    ) -> Rc<ResolvedTable> {
        if let Some(known) = self.by_address.get(&address) {
            return known.clone();
        }
        let (id, package) = (address.0, self.planner.packages.get(address.0));
        let common = &package.manifest.settings;
        let mut defines = common.defines.clone();
        if id == PackageId::PROJECT {
            defines.extend(self.planner.overrides.defines.clone());
        }
        let mut own_defines = table.settings.defines.clone();
        own_defines.extend(variant.into_iter().flat_map(|it| it.value.clone()));
        defines.extend(own_defines.clone());
        let mut include_dirs = self.planner.include_dirs(&package, &table.settings);
        let shared = self.include_dirs.entry(id);
        include_dirs.extend_from_slice(
            shared.or_insert_with(|| self.planner.include_dirs(&package, common)),
        );
        let mut files = Vec::new();
        for input in &table.inputs {
            match select_files(self.planner, &package, &table.settings.exclude, input) {
                Ok(selected) => files.extend(selected),
                Err(error) => self.fault(error, &package, input.pattern.offset),
            }
        }

        let (mut libraries, mut seen) = (Vec::new(), Set::new());
        self.trail.push(address.clone());
        for used in &table.uses {
            let library = match self.library(id, &used.value) {
                Ok(library) => library,
                Err(error) => {
                    self.fault(error, &package, used.offset);
                    continue;
                }
            };
            let reached = [&library].into_iter().chain(&library.libraries);
            libraries.extend(reached.filter(|it| seen.insert(it.id)).cloned());
            for dir in &library.include_dirs {
                if !include_dirs.contains(dir) {
                    include_dirs.push(dir.clone());
                }
            }
        }
        self.trail.pop();

        let resolved = Rc::new(ResolvedTable {
            id: self.by_address.len(),
            package: package.modules.clone(),
            own_defines,
            own_language_tables: table.settings.language_tables.clone(),
            files,
            defines,
            include_dirs,
            libraries,
            allow_pointer_mismatch: table.flags.allow_pointer_mismatch,
        });
        self.by_address.entry(address).or_insert(resolved).clone()
    }

    /// Puts what has no place of its own at `offset` in the package's manifest.
    fn fault(&mut self, error: Error, package: &Package, offset: usize) {
        for mut fault in error.diagnostics {
            (fault.location).get_or_insert_with(|| package.manifest.locate(offset));
            self.planner.faults.push(fault);
        }
    }

    /// What one entry of `uses` in the package `user` names.
    fn library(&mut self, user: PackageId, path: &str) -> Result<Rc<ResolvedTable>> {
        let (packages, observed) = (&mut *self.planner.packages, self.planner.observed);
        let (id, name) = match path.split_once("::") {
            Some((krate, name)) => (packages.dependency(user, krate, observed)?, name),
            None => (user, path),
        };
        let package = packages.get(id);
        let (table, variant) = find_library(&package, name)?;
        let address = (id, name.to_owned());
        if let Some(start) = self.trail.iter().position(|other| *other == address) {
            let names: Vec<&str> = self.trail[start..].iter().map(|it| &*it.1).collect();
            let chain = names.join("` uses `");
            return Err(Diagnostic::config(format!(
                "`uses` forms a cycle: `{chain}` uses `{name}`"
            ))
            .into());
        }
        if !table.flags.create_library {
            let help = "add `create-library = true` to its table";
            return Err(Diagnostic::config(format!("`{path}` is not a library"))
                .help(help)
                .into());
        }
        if self.trail.len() >= DEEPEST {
            return Err(Diagnostic::config(format!("`uses` is nested over {DEEPEST} deep")).into());
        }
        Ok(self.resolve(address, table, variant))
    }
}

/// The files that one entry of `inputs` names.
pub(super) fn select_files(
    planner: &mut Planner,
    package: &Package,
    excluded: &Exclusions,
    input: &Input,
) -> Result<Vec<SelectedFile>> {
    let (pattern, compilers) = (&input.pattern.value, &package.manifest.compilers);
    let select = |source, language, selection| SelectedFile {
        source,
        language,
        options: input.options.clone(),
        selection,
    };
    let path = paths::join(&package.root, pattern);
    if !is_glob(pattern) || files::is_file(&path) {
        let source = planner.read(&path).map_err(|cause| match cause.kind() {
            io::ErrorKind::IsADirectory => Diagnostic::config(format!("`{pattern}` is a folder"))
                .help(format!("write `{}/**/*`", pattern.trim_end_matches('/'))),
            _ if is_missing(&cause) => no_match(planner, package, pattern),
            _ => planner.unreadable(&path, &cause),
        })?;
        let language = Language::of_path(&path, compilers).ok_or_else(|| {
            Diagnostic::config(format!("no compiler is known for `{pattern}`"))
                .note(format!(
                    "built in are .{}",
                    compile::extensions(&[]).join(", .")
                ))
                .help("a `[compiler.*]` table adds any other")
        })?;
        return Ok(vec![select(source, language, Selection::Named)]);
    }
    let mut files = Vec::new();
    let (mut paths, exclusions) = (
        planner
            .globs
            .matches(&package.root, pattern, &compile::extensions(compilers))?,
        [&package.manifest.settings.exclude, excluded],
    );
    let count = paths.len();
    paths.retain(|path| !exclusions.iter().any(|it| it.cover(path, &package.root)));
    if paths.is_empty() && count > 0 {
        return Err(Diagnostic::config(format!("`exclude` leaves nothing of `{pattern}`")).into());
    }
    for path in paths {
        if let Some(language) = Language::of_path(&path, compilers) {
            let source = planner.read(&path);
            let source = source.map_err(|cause| planner.unreadable(&path, &cause))?;
            files.push(select(source, language, Selection::Matched));
        }
    }
    match files.is_empty() {
        true => Err(no_match(planner, package, pattern).into()),
        false => Ok(files),
    }
}

/// The table that has an output called `name`, and the variant if it is one.
fn find_library<'a>(
    package: &'a Package,
    name: &str,
) -> Result<(&'a LinkTable, Option<&'a At<Defines>>)> {
    let tables = &package.manifest.tables;
    let plain = tables.get(name);
    if let Some(table) = plain.filter(|table| table.variants.is_empty()) {
        return Ok((table, None));
    }
    for (at, _) in name.match_indices('_') {
        if let Some(table) = tables.get(&name[..at])
            && let Some(variant) = table.variants.get(&name[at + 1..])
        {
            return Ok((table, Some(variant)));
        }
    }
    let libraries = tables.iter().filter(|it| it.1.flags.create_library);
    let outputs = libraries.flat_map(|(name, table)| table.outputs(name));
    let known: Vec<String> = outputs.map(|(name, _)| name).collect();
    let fault = match plain {
        Some(_) => Diagnostic::config(format!("`{name}` has variants, so `uses` must name one")),
        None => Diagnostic::config(format!(
            "there is no library `{name}` in {}",
            package.manifest.file.name
        )),
    };
    Err(match nearest(name, known.iter().map(String::as_str)) {
        Some(near) if plain.is_none() => fault.help(format!("did you mean `{near}`?")),
        _ if known.is_empty() => fault.help("a library is a table with `create-library = true`"),
        _ => fault.note(format!("the libraries are {}", known.join(", "))),
    }
    .into())
}

/// The error for a pattern that matches no shader, with the nearest one that is there.
fn no_match(planner: &mut Planner, package: &Package, pattern: &str) -> Diagnostic {
    let root = planner.packages.names.name(&package.root);
    let fault = Diagnostic::config(format!("`{pattern}` matches no shader"));
    let fault = fault.note(format!("paths are relative to `root`, which is `{root}`"));
    let (extensions, unobserved) = (
        compile::extensions(&package.manifest.compilers),
        Observations::default(),
    );
    let files = walk::list(
        &package.root,
        usize::MAX,
        &extensions,
        planner.out,
        &unobserved,
    );
    let files = files.iter().flatten();
    let last = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    let mut known: Vec<String> = files.map(|file| file.relative.clone()).collect();
    if is_glob(pattern) {
        let wildcard = if pattern.contains("**") { "**/*" } else { "*" };
        for path in &mut known {
            let folder = &path[..path.rfind('/').map_or(0, |at| at + 1)];
            let extension = path.rsplit('.').next().unwrap_or_default();
            *path = format!("{folder}{wildcard}.{extension}");
        }
        known.dedup();
    }
    let elsewhere = known.iter().find(|path| last(path) == last(pattern));
    let near = nearest(pattern, known.iter().map(String::as_str));
    match near.or(elsewhere.map(String::as_str)) {
        Some(near) if near != pattern => fault.help(format!("did you mean `{near}`?")),
        _ => fault,
    }
}
