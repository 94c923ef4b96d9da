//! What a module has only one of: version, memory model, each instruction set, each entry point.

use std::collections::{HashMap, HashSet};

use spirv::{AddressingModel, Capability, MemoryModel};

use super::{LinkOptions, conflict};
use crate::base::{Diagnostic, Error, ErrorKind, Result};
use crate::module::{Module, Role, Source};

pub(super) fn merge(module: &mut Module, options: &LinkOptions) -> Result<()> {
    versions(module, options)?;
    memory_models(module)?;
    entry_points(module)?;
    let is_cut = |source: &&Source| {
        source.is_hollow && !source.capabilities.contains(&(Capability::Linkage as u32))
    };
    if let Some(Source { name, .. }) = module.sources.iter().find(is_cut) {
        let message = format!("{name} has no entry point and is no library; it may be truncated");
        return Err(Diagnostic::new(ErrorKind::InvalidModule, message).into());
    }

    // A line that names no file says the same of every input.
    let mut seen = HashSet::new();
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
        .sources
        .iter()
        .filter(|source| source.version > highest)
        .map(|source| {
            let message = format!(
                "{} is SPIR-V {}, but {target} loads at most {highest}",
                source.name, source.version
            );
            Diagnostic::new(ErrorKind::Unsupported, message)
                .help("compile it for that target, or raise the target")
        });
    Error::check(too_new.collect())?;

    let first = &module.sources[0];
    match module
        .sources
        .iter()
        .find(|source| source.version != first.version)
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

fn memory_models(module: &mut Module) -> Result<()> {
    const LOGICAL: u32 = AddressingModel::Logical as u32;
    const BUFFER_ADDRESSES: u32 = AddressingModel::PhysicalStorageBuffer64 as u32;
    let differ = |what: &str, a: &Source, b: &Source, name: &dyn Fn(&Source) -> Option<String>| {
        let [of_a, of_b] = [a, b].map(|source| name(source).unwrap_or("unknown".into()));
        conflict(format!(
            "the {what} of {} is {of_a}, but that of {} is {of_b}",
            a.name, b.name
        ))
    };
    let first = &module.sources[0];
    let mut widest = first;
    for source in &module.sources {
        match (widest.addressing, source.addressing) {
            (LOGICAL, BUFFER_ADDRESSES) => widest = source,
            (BUFFER_ADDRESSES, LOGICAL) => {}
            (a, b) if a == b => {}
            _ => {
                let name = |s: &Source| {
                    AddressingModel::from_u32(s.addressing).map(|model| format!("{model:?}"))
                };
                return Err(differ("addressing model", widest, source, &name).into());
            }
        }
        if source.memory != first.memory {
            let name =
                |s: &Source| MemoryModel::from_u32(s.memory).map(|model| format!("{model:?}"));
            let help = "compile both for one model; in GLSL, `#pragma use_vulkan_memory_model` chooses Vulkan's";
            return Err(differ("memory model", first, source, &name)
                .help(help)
                .into());
        }
    }
    module.addressing = widest.addressing;
    Ok(())
}

fn entry_points(module: &mut Module) -> Result<()> {
    let is_spare = |function| {
        module
            .notes
            .get(&function)
            .is_some_and(|note| note.role == Role::SpareEntry)
    };
    let mut owners = HashMap::with_capacity(module.entry_points.len());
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
            errors.push(
                conflict(message)
                    .at(b)
                    .help("give one another name, as `rename-entry` in a manifest does"),
            );
        }
    }
    Error::check(errors)?;

    dropped.sort_unstable();
    for at in dropped.into_iter().rev() {
        let function = module.entry_points.remove(at).function;
        if module
            .entry_points
            .iter()
            .all(|entry| entry.function != function)
        {
            module.modes = module
                .modes
                .iter()
                .copied()
                .filter(|&mode| module.id(mode, 1) != function)
                .collect();
            module.forget_debug_entry_points(function);
        }
    }
    Ok(())
}
