//! What entry points declare: their interface lists and their workgroup sizes.

use spirv::ExecutionMode::{LocalSize, LocalSizeId};
use spirv::{Op, StorageClass};

use super::Editor;
use crate::analysis::{CallGraph, WorkgroupSize};
use crate::base::{Result, Set, Version};
use crate::module::{Id, Inst, Module};

impl Module {
    /// Adds to each list what its entry point reaches and this version wants listed, and removes
    /// repeats.
    pub(crate) fn list_interfaces(&mut self, graph: &CallGraph) {
        let lists_all = self.version >= Version::V1_4;
        let mut listed_by = vec![0; graph.uses.node_count()];
        let listed_by = listed_by.as_mut_slice();
        for (at, reach) in graph.reaches.iter().enumerate() {
            let mut list = std::mem::take(&mut self.entry_points[at].interface);
            let mut is_new =
                |id: Id| std::mem::replace(&mut listed_by[graph.uses.node(id)], at + 1) != at + 1;
            list.retain(|&id| is_new(id));
            for &id in &reach.ids {
                let belongs = match self.storage_class(id) {
                    Some(StorageClass::Input | StorageClass::Output) => true,
                    class => lists_all && class.is_some(),
                };
                if belongs && is_new(id) {
                    list.push(id);
                }
            }
            self.entry_points[at].interface = list;
        }
    }
}

impl Editor<'_> {
    /// Makes the execution mode that gives `function` a size, without placing it.
    pub fn size_mode(&mut self, function: Id, size: WorkgroupSize) -> Result<Inst> {
        let (op, mode, [x, y, z]) = match size {
            WorkgroupSize::Literals(counts) => (Op::ExecutionMode, LocalSize, counts),
            WorkgroupSize::Constants(ids) => (Op::ExecutionModeId, LocalSizeId, ids.map(|id| id.0)),
        };
        self.make(op, &[function.0, mode as u32, x, y, z])
    }

    /// Gives entry functions these sizes, in place of their own.
    pub fn set_workgroup_sizes(&mut self, sizes: &[(Id, WorkgroupSize)]) -> Result<()> {
        let resized = Set::from_iter(sizes.iter().map(|&(function, _)| function));
        self.module.retain_modes(|module, mode| {
            !resized.contains(&module.mode_owner(mode)) || module.workgroup_size(mode).is_none()
        });
        for &(function, size) in sizes {
            let mode = self.size_mode(function, size)?;
            self.module.modes.push(mode);
        }
        Ok(())
    }
}
