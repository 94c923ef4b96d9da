//! Turns `[link.*]` tables into outputs: inputs, variants, and the libraries behind `uses`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::rc::Rc;
use std::sync::Arc;

use super::walk::is_glob;
use super::{Context, Member, Need, OutputOptions, OutputPlan, Planner, Source, UnitId};
use crate::base::{Diagnostic, Error, Result, Target, nearest};
use crate::compile::{IncludeDir, InputOptions, Language};
use crate::host::consulted::{Consulted, is_missing};
use crate::host::paths;
use crate::project::crates::{Package, PackageId};
use crate::project::manifest::{At, Defines, Input, LinkTable};

/// A chain of `uses` longer than this is refused, which bounds the recursion.
const DEEPEST: usize = 200;

/// One output of a table, with its files read and its `uses` found. Any target can use it.
struct Node {
    files: Vec<File>,
    defines: Defines,
    /// Its own, and then those of the libraries that it uses.
    include_dirs: Vec<IncludeDir>,
    /// Every library that it reaches, each once, depth first.
    libraries: Vec<NodeId>,
    allow_pointer_mismatch: bool,
}

struct File {
    source: Arc<Source>,
    language: Language,
    options: InputOptions,
    need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct NodeId(usize);

/// An output of some package's table.
type Address = (PackageId, String);

struct Graph<'a, 'b> {
    planner: &'a mut Planner<'b>,
    nodes: Vec<Node>,
    by_address: HashMap<Address, NodeId>,
    /// The tables whose `uses` are being followed, outermost first.
    trail: Vec<Address>,
    /// Each package's own `include-dirs`, checked once.
    include_dirs: HashMap<PackageId, Vec<IncludeDir>>,
    units: HashMap<(NodeId, Target, bool), Rc<[UnitId]>>,
}

/// Faults go to the planner, so that all of them are reported.
pub(super) fn plan(planner: &mut Planner, project: &Package) -> Vec<OutputPlan> {
    if let Err(error) = planner.check_root(project)
        && project.manifest.root.is_some()
    {
        planner.faults.extend(error.diagnostics);
        return Vec::new();
    }
    let mut graph = Graph {
        planner,
        nodes: Vec::new(),
        by_address: HashMap::new(),
        trail: Vec::new(),
        include_dirs: HashMap::new(),
        units: HashMap::new(),
    };
    let mut outputs = BTreeMap::new();
    for (table_name, table) in &project.manifest.tables {
        for (name, variant) in table.outputs(table_name) {
            let node = graph.node((PackageId::PROJECT, name.clone()), table, variant);
            let options = graph
                .planner
                .output_options(project, &table.settings, table.flags);
            let output = graph.output(name, node, options);
            let file = super::grouping::file_key(&output.name);
            if let Some((other, earlier)) = outputs.insert(file, (table_name, output)) {
                let message = format!(
                    "`[link.{other}]` and `[link.{table_name}]` both write `{}.spv`",
                    earlier.name
                );
                let offset = variant.map_or(table.offset, |variant| variant.offset);
                graph
                    .planner
                    .faults
                    .push(project.manifest.fault(offset, message));
            }
        }
    }
    outputs.into_values().map(|(_, output)| output).collect()
}

impl Graph<'_, '_> {
    fn output(&mut self, name: String, node: NodeId, mut options: OutputOptions) -> OutputPlan {
        let mut seen = HashSet::new();
        let own = self.units(node, &options);
        let own = own.iter().filter(|&&unit| seen.insert(unit));
        let mut members: Vec<Member> = own.copied().map(Member::unscoped).collect();
        for library in self.nodes[node.0].libraries.clone() {
            options.flags.allow_pointer_mismatch |= self.nodes[library.0].allow_pointer_mismatch;
            // A library keeps the meaning that it has when linked alone.
            let units = self.units(library, &options);
            let mut scope = units.to_vec();
            for below in self.nodes[library.0].libraries.clone() {
                scope.extend(self.units(below, &options).iter());
            }
            let scope: Arc<[UnitId]> = scope.into();
            let new = units.iter().filter(|&&unit| seen.insert(unit));
            members.extend(new.map(|&unit| Member {
                unit,
                looks_first_in: Some(scope.clone()),
            }));
        }
        OutputPlan {
            name,
            members,
            options,
        }
    }

    /// The node's own files, compiled as the output with `options` needs them.
    fn units(&mut self, id: NodeId, options: &OutputOptions) -> Rc<[UnitId]> {
        let (node, planner) = (&self.nodes[id.0], &mut *self.planner);
        let units = self.units.entry((id, options.target, options.debug_info));
        let units = units.or_insert_with(|| {
            let context = Context::new(node.defines.clone(), node.include_dirs.clone(), options);
            let mut bare = None;
            let units = node.files.iter().map(|file| {
                let context = match file.language.is_source() {
                    true => &context,
                    false => {
                        bare.get_or_insert_with(|| Context::new(Defines::new(), vec![], options))
                    }
                };
                planner.unit(
                    &file.source,
                    &file.language,
                    &file.options,
                    context,
                    file.need,
                )
            });
            units.collect()
        });
        units.clone()
    }

    fn node(
        &mut self,
        address: Address,
        table: &LinkTable,
        variant: Option<&At<Defines>>,
    ) -> NodeId {
        if let Some(&known) = self.by_address.get(&address) {
            return known;
        }
        let (id, package) = (address.0, self.planner.packages.get(address.0));
        let common = &package.manifest.settings;
        let mut defines = common.defines.clone();
        if id == PackageId::PROJECT {
            defines.extend(self.planner.overrides.defines.clone());
        }
        defines.extend(table.settings.defines.clone());
        defines.extend(variant.into_iter().flat_map(|it| it.value.clone()));
        let mut include_dirs = self.planner.include_dirs(&package, &table.settings);
        let shared = self.include_dirs.entry(id);
        include_dirs.extend_from_slice(
            shared.or_insert_with(|| self.planner.include_dirs(&package, common)),
        );
        let mut files = Vec::new();
        for input in &table.inputs {
            if let Err(error) = self.add_files(&package, input, &mut files) {
                self.fault(error, &package, input.pattern.offset);
            }
        }

        let (mut libraries, mut seen) = (Vec::new(), HashSet::new());
        self.trail.push(address.clone());
        for used in &table.uses {
            let library = match self.library(id, &used.value) {
                Ok(library) => library,
                Err(error) => {
                    self.fault(error, &package, used.offset);
                    continue;
                }
            };
            let node = &self.nodes[library.0];
            let reached = [library].into_iter().chain(node.libraries.iter().copied());
            libraries.extend(reached.filter(|&library| seen.insert(library)));
            for dir in &node.include_dirs {
                if !include_dirs.contains(dir) {
                    include_dirs.push(dir.clone());
                }
            }
        }
        self.trail.pop();

        let node = NodeId(self.nodes.len());
        self.nodes.push(Node {
            files,
            defines,
            include_dirs,
            libraries,
            allow_pointer_mismatch: table.flags.allow_pointer_mismatch,
        });
        self.by_address.insert(address, node);
        node
    }

    /// Puts what has no place of its own at `offset` in the package's manifest.
    fn fault(&mut self, error: Error, package: &Package, offset: usize) {
        for mut fault in error.diagnostics {
            fault
                .location
                .get_or_insert_with(|| package.manifest.locate(offset));
            self.planner.faults.push(fault);
        }
    }

    /// What one entry of `uses` in the package `user` names.
    fn library(&mut self, user: PackageId, path: &str) -> Result<NodeId> {
        let (id, name) = match path.split_once("::") {
            Some((krate, name)) => {
                let planner = &mut *self.planner;
                (
                    planner
                        .packages
                        .dependency(user, krate, planner.consulted)?,
                    name,
                )
            }
            None => (user, path),
        };
        let package = self.planner.packages.get(id);
        let (table, variant) = find_library(&package, name)?;
        let address = (id, name.to_owned());
        if let Some(start) = self.trail.iter().position(|other| *other == address) {
            let names: Vec<&str> = self.trail[start..].iter().map(|it| &*it.1).collect();
            let chain = names.join("` uses `");
            return Err(config(format!("`uses` forms a cycle: `{chain}` uses `{name}`")).into());
        }
        if !table.flags.create_library {
            let fault = config(format!("`{path}` is not a library"));
            return Err(fault
                .help("add `create-library = true` to its table")
                .into());
        }
        if self.trail.len() >= DEEPEST {
            return Err(config(format!("`uses` is nested over {DEEPEST} deep")).into());
        }
        Ok(self.node(address, table, variant))
    }

    fn add_files(&mut self, package: &Package, input: &Input, files: &mut Vec<File>) -> Result<()> {
        let (pattern, compilers) = (&input.pattern.value, &package.manifest.compilers);
        let planner = &mut *self.planner;
        let mut add = |source: Arc<Source>, language, need| {
            let options = input.options.clone();
            files.push(File {
                source,
                language,
                options,
                need,
            });
        };
        let path = paths::join(&package.root, pattern);
        if !is_glob(pattern) || path.is_file() {
            let source = planner.read(&path).map_err(|cause| match cause.kind() {
                io::ErrorKind::IsADirectory => config(format!("`{pattern}` is a folder"))
                    .help(format!("write `{}/**/*`", pattern.trim_end_matches('/'))),
                _ if is_missing(&cause) => no_match(planner, package, pattern),
                _ => planner.unreadable(&path, &cause),
            })?;
            let language = Language::of_path(&path, compilers).ok_or_else(|| {
                config(format!("no compiler is known for `{pattern}`"))
                    .note(
                        "built in are .wgsl, .glsl, .spv, .spvasm, and GLSL's stages such as .frag",
                    )
                    .help("a `[compiler.*]` table adds any other")
            })?;
            add(source, language, Need::Named);
            return Ok(());
        }
        let mut matched = false;
        for path in planner
            .walker
            .glob(&package.root, pattern, planner.consulted)?
        {
            if let Some(language) = Language::of_path(&path, compilers) {
                let source = planner.read(&path);
                add(
                    source.map_err(|cause| planner.unreadable(&path, &cause))?,
                    language,
                    Need::Found,
                );
                matched = true;
            }
        }
        match matched {
            true => Ok(()),
            false => Err(no_match(planner, package, pattern).into()),
        }
    }
}

fn config(message: String) -> Diagnostic {
    Diagnostic::new(crate::ErrorKind::Config, message)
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
    let libraries = tables
        .iter()
        .filter(|(_, table)| table.flags.create_library);
    let outputs = libraries.flat_map(|(name, table)| table.outputs(name));
    let known: Vec<String> = outputs.map(|(name, _)| name).collect();
    let fault = match plain {
        Some(_) => config(format!("`{name}` has variants, so `uses` must name one")),
        None => config(format!(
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
    let fault = config(format!("`{pattern}` matches no shader"));
    let fault = fault.note(format!("paths are relative to `root`, which is `{root}`"));
    let listing = planner
        .walker
        .list(&package.root, usize::MAX, &mut Consulted::default());
    let files = listing.iter().flat_map(|listing| listing.iter());
    let files =
        files.filter(|it| Language::of_path(&it.path, &package.manifest.compilers).is_some());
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
