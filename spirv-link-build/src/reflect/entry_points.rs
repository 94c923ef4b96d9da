//! Entry points: their workgroup sizes, inputs and outputs.

use std::collections::HashMap;

use spirv::{Decoration, StorageClass};

use super::layout::{TypeTable, members_of};
use super::{Defaults, EntryPoint, StageVariable};
use crate::base::Result;
use crate::module::{Id, Inst, Module};

pub(super) fn entry_points(
    module: &Module,
    defaults: &Defaults<'_>,
    table: &mut TypeTable<'_>,
) -> Result<Vec<EntryPoint>> {
    let constant = module.workgroup_constants().next();
    let modes = module
        .modes
        .iter()
        .filter(|&&mode| module.sets_workgroup_size(mode));
    let modes: HashMap<Id, Inst> = modes.map(|&mode| (module.id(mode, 1), mode)).collect();
    let mut variables: HashMap<Id, Option<StageVariable>> = HashMap::new();

    let mut entries = Vec::new();
    for entry in &module.entry_points {
        // The constant and both modes have their three sizes in the same words.
        let sizes = constant.or_else(|| modes.get(&entry.function).copied());
        let sizes = sizes.filter(|_| entry.stage.has_workgroups());
        let size = |inst: Inst, at: usize| match module.id(inst, at) {
            Id::NONE => module.word(inst, at),
            id => defaults.bits(id).unwrap_or(0) as u32,
        };
        let spec_id =
            |inst: Inst, at| module.decoration_value(module.id(inst, at), Decoration::SpecId);
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for &id in &entry.interface {
            let list = match module.storage_class(id) {
                Some(StorageClass::Input) => &mut inputs,
                Some(StorageClass::Output) => &mut outputs,
                _ => continue,
            };
            if let std::collections::hash_map::Entry::Vacant(vacant) = variables.entry(id) {
                vacant.insert(stage_variable(module, id, table)?);
            }
            list.extend(variables[&id].clone());
        }
        for list in [&mut inputs, &mut outputs] {
            list.sort_by_key(|variable| (variable.location, variable.component));
            list.dedup();
        }
        entries.push(EntryPoint {
            name: entry.name.clone(),
            stage: entry.stage,
            workgroup_size: sizes.map(|inst| [3, 4, 5].map(|at| size(inst, at))),
            workgroup_size_ids: (sizes.map(|inst| [3, 4, 5].map(|at| spec_id(inst, at))))
                .filter(|ids| ids.iter().any(Option::is_some)),
            inputs,
            outputs,
        });
    }
    Ok(entries)
}

/// `None` for a built-in, which has no location.
fn stage_variable(
    module: &Module,
    id: Id,
    table: &mut TypeTable<'_>,
) -> Result<Option<StageVariable>> {
    let ty = module.content_type(id);
    let of_members = || {
        let members = members_of(module, module.without_arrays(ty));
        members.iter().filter_map(|member| member.location).min()
    };
    let Some(location) = module
        .decoration_value(id, Decoration::Location)
        .or_else(of_members)
    else {
        return Ok(None);
    };
    Ok(Some(StageVariable {
        name: module.resource_name(id).unwrap_or_default(),
        location,
        component: module
            .decoration_value(id, Decoration::Component)
            .unwrap_or(0),
        ty: table.add(ty)?,
    }))
}
