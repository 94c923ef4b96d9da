//! Merges what the files' headers declare: the version, the memory model and the entry points.

use spirv::Capability;

use super::conflict;
use crate::base::{Diagnostic, Error, ErrorKind, LinkOptions, Map, Result, Set, Sort};
use crate::module::{InputFile, Module, Role};

pub(crate) fn merge_headers(module: &mut Module, options: &LinkOptions) -> Result<()> {
    versions(module, options)?;
    super::memory_model::merge(module)?;
    if options.name_ray_shaders {
        name_ray_shaders(module);
    }
    entry_points(module)?;
    let is_cut = |file: &&InputFile| {
        file.is_header_only && !file.capabilities.contains(&(Capability::Linkage as u32))
    };
    if let Some(InputFile { name, .. }) = module.files.iter().find(is_cut) {
        let message = format!("{name} has no entry point and is no library; it may be truncated");
        return Err(Diagnostic::new(ErrorKind::InvalidModule, message).into());
    }

    // Lines such as `OpSource` without a file are the same in many inputs, so drop the repeats.
    let mut seen = Set::new();
    let mut previous: &[u32] = &[];
    let history = module.history.iter().copied().filter(|&inst| {
        let words = module.words(inst);
        std::mem::replace(&mut previous, words) != words && seen.insert(words)
    });
    module.history = history.collect();
    Ok(())
}

fn versions(module: &Module, options: &LinkOptions) -> Result<()> {
    let (target, highest) = (options.target, options.target.highest_version());
    let too_new = module
        .files
        .iter()
        .filter(|file| file.version > highest)
        .map(|file| {
            let message = format!(
                "{} is SPIR-V {}, but {target} loads at most {highest}",
                file.name, file.version
            );
            Diagnostic::new(ErrorKind::Unsupported, message)
                .help("compile it for that target, or raise the target")
        });
    Error::check(too_new.collect())?;

    let first = &module.files[0];
    match module
        .files
        .iter()
        .find(|file| file.version != first.version)
    {
        Some(other) if !options.use_highest_version => Err(conflict(format!(
            "{} is SPIR-V {}, but {} is SPIR-V {}",
            first.name, first.version, other.name, other.version
        ))
        .help("`use-highest-version` upgrades the older modules")
        .into()),
        _ => Ok(()),
    }
}

/// A ray-tracing pipeline has several shaders of a stage, and GLSL calls each `main`. Those that
/// clash get the names of their files, with the folders if need be.
fn name_ray_shaders(module: &mut Module) {
    let mut clashes: Map<_, Vec<usize>> = Map::new();
    for (at, entry) in module.entry_points.iter().enumerate() {
        if entry.stage.is_ray_tracing() && !module.has_role(entry.function, Role::SpareEntry) {
            clashes
                .entry((entry.stage, entry.name.clone()))
                .or_default()
                .push(at);
        }
    }
    for ((_, old), group) in clashes.into_iter().filter(|it| it.1.len() > 1) {
        let file = |&at: &usize| {
            module
                .input_of(module.entry_points[at].function)
                .map_or("", |it| &it.name)
        };
        let paths = Vec::from_iter(group.iter().map(file));
        let named =
            |parts: usize| Vec::from_iter(paths.iter().map(|path| name_after(path, parts, &old)));
        let deepest = paths
            .iter()
            .map(|path| path.split('/').count())
            .max()
            .unwrap_or(1);
        let names = (1..=deepest)
            .map(named)
            .find(|names| Set::<&String>::from_iter(names).len() == names.len());
        for (at, name) in group.into_iter().zip(names.unwrap_or_default()) {
            module.entry_points[at].name = name;
        }
    }
}

/// `shadow` for `main` in `rays/shadow.rmiss`; with two `parts`, `rays_shadow`.
fn name_after(path: &str, parts: usize, entry: &str) -> String {
    let mut words = Vec::from_iter(path.rsplit('/').take(parts));
    words[0] = words[0].split('.').next().unwrap_or_default();
    words.reverse();
    words.extend((entry != "main").then_some(entry));
    words.join("_")
}

fn entry_points(module: &mut Module) -> Result<()> {
    let is_spare = |function| module.has_role(function, Role::SpareEntry);
    let mut owners = Map::new();
    let (mut errors, mut dropped) = (Vec::new(), Vec::new());
    for (at, entry) in module.entry_points.iter().enumerate() {
        let owner = owners.entry((entry.stage, &entry.name)).or_insert(at);
        if *owner == at {
            continue;
        }
        let first = module.entry_points[*owner].function;
        if is_spare(entry.function) {
            dropped.push(at);
        } else if is_spare(first) {
            dropped.push(std::mem::replace(owner, at));
        } else {
            let (a, b) = (module.location(first), module.location(entry.function));
            let message = format!(
                "{a} and {b} both have a {} entry point `{}`",
                entry.stage, entry.name
            );
            let error = module.clash(ErrorKind::Link, [first, entry.function], message);
            errors.push(error.help("give one another name, as `rename-entry` in a manifest does"));
        }
    }
    Error::check(errors)?;

    dropped.order();
    for at in dropped.into_iter().rev() {
        drop_entry_point(module, at);
    }
    Ok(())
}

/// Removes an entry point and its execution modes, but not its function.
pub(super) fn drop_entry_point(module: &mut Module, at: usize) {
    let function = module.entry_points.remove(at).function;
    if !module.is_entry_point(function) {
        module.retain_modes(|module, mode| module.mode_owner(mode) != function);
        module.forget_debug_entry_points(function);
    }
}
