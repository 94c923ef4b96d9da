//! What a module has only one of: version, memory model, each instruction set, each entry point.

use std::collections::{HashMap, HashSet};

use spirv::{AddressingModel, Capability, MemoryModel};

use super::conflict;
use crate::base::{Diagnostic, Error, ErrorKind, LinkOptions, Result};
use crate::module::{InputFile, Module, Role};

pub(crate) fn merge_headers(module: &mut Module, options: &LinkOptions) -> Result<()> {
    versions(module, options)?;
    memory_models(module)?;
    entry_points(module)?;
    let is_cut = |file: &&InputFile| {
        file.is_hollow && !file.capabilities.contains(&(Capability::Linkage as u32))
    };
    if let Some(InputFile { name, .. }) = module.files.iter().find(is_cut) {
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

fn memory_models(module: &mut Module) -> Result<()> {
    const LOGICAL: u32 = AddressingModel::Logical as u32;
    const BUFFER_ADDRESSES: u32 = AddressingModel::PhysicalStorageBuffer64 as u32;
    let differ =
        |what: &str, a: &InputFile, b: &InputFile, name: &dyn Fn(&InputFile) -> Option<String>| {
            let [of_a, of_b] = [a, b].map(|file| name(file).unwrap_or("unknown".into()));
            conflict(format!(
                "the {what} of {} is {of_a}, but that of {} is {of_b}",
                a.name, b.name
            ))
        };
    let first = &module.files[0];
    let mut widest = first;
    for file in &module.files {
        match (widest.addressing, file.addressing) {
            (LOGICAL, BUFFER_ADDRESSES) => widest = file,
            (BUFFER_ADDRESSES, LOGICAL) => {}
            (a, b) if a == b => {}
            _ => {
                let name = |s: &InputFile| {
                    AddressingModel::from_u32(s.addressing).map(|model| format!("{model:?}"))
                };
                return Err(differ("addressing model", widest, file, &name).into());
            }
        }
        if file.memory != first.memory {
            let name =
                |s: &InputFile| MemoryModel::from_u32(s.memory).map(|model| format!("{model:?}"));
            let help = "compile both for one model; in GLSL, `#pragma use_vulkan_memory_model` chooses Vulkan's";
            return Err(differ("memory model", first, file, &name).help(help).into());
        }
    }
    module.addressing = widest.addressing;
    Ok(())
}

fn entry_points(module: &mut Module) -> Result<()> {
    let is_spare = |function| module.has_role(function, Role::SpareEntry);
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
            let error = module.clash(ErrorKind::Link, [first, entry.function], message);
            errors.push(error.help("give one another name, as `rename-entry` in a manifest does"));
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
            module.retain_modes(|module, mode| module.mode_owner(mode) != function);
            module.forget_debug_entry_points(function);
        }
    }
    Ok(())
}
