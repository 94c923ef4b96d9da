//! Entry points: their workgroup sizes, inputs and outputs.

use spirv::{Decoration, StorageClass};

use super::model::{EntryPoint, StageVariable};
use super::type_list::TypeList;
use crate::analysis::{Defaults, Leaves, WorkgroupSize};
use crate::base::{Map, Result, Sort};
use crate::module::{Id, Module};

pub(super) fn entry_points(
    module: &Module,
    defaults: &Defaults<'_>,
    types: &mut TypeList<'_>,
) -> Result<Vec<EntryPoint>> {
    let constant = module
        .workgroup_constants()
        .find_map(|it| module.workgroup_size(it));
    let modes: Map<Id, WorkgroupSize> = module.workgroup_modes().collect();
    let formulas = module.workgroup_formulas();
    let mut variables: Map<Id, Option<StageVariable>> = Map::new();

    let mut entries = Vec::new();
    for entry in &module.entry_points {
        let size = constant.or_else(|| modes.get(&entry.function).copied());
        let size = size.filter(|_| entry.stage.has_workgroups());
        let workgroup_size = size.map(|size| match size {
            WorkgroupSize::Literals(counts) => counts,
            WorkgroupSize::Constants(ids) => ids.map(|id| defaults.bits(id).unwrap_or(0) as u32),
        });
        let ids = [0, 1, 2].map(|axis| formulas.get(&entry.function)?[axis].id());
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for &id in &entry.interface {
            let list = match module.storage_class(id) {
                Some(StorageClass::Input) => &mut inputs,
                Some(StorageClass::Output) => &mut outputs,
                _ => continue,
            };
            if !variables.contains_key(&id) {
                variables.insert(id, stage_variable(module, id, types)?);
            }
            list.extend(variables[&id].clone());
        }
        for list in [&mut inputs, &mut outputs] {
            list.order_by_key(|variable| (variable.location, variable.component));
            list.dedup();
        }
        entries.push(EntryPoint {
            workgroup_size,
            workgroup_size_ids: (ids != [None; 3]).then_some(ids),
            inputs,
            outputs,
            ..EntryPoint::new(entry.name.clone(), entry.stage)
        });
    }
    Ok(entries)
}

/// Returns `None` for a built-in, which has no location.
fn stage_variable(
    module: &Module,
    id: Id,
    list: &mut TypeList<'_>,
) -> Result<Option<StageVariable>> {
    let ty = module.content_type(id);
    let of_members = || {
        let leaves = Leaves::new(module, id, module.without_arrays(ty)).list;
        leaves.iter().map(|leaf| leaf.location).min()
    };
    let own = module.decoration_value(id, Decoration::Location);
    let Some(location) = own.or_else(of_members) else {
        return Ok(None);
    };
    Ok(Some(StageVariable {
        name: module.resource_name(id).unwrap_or_default(),
        location,
        component: module
            .decoration_value(id, Decoration::Component)
            .unwrap_or(0),
        ty: list.add(ty)?,
    }))
}
