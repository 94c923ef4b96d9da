//! Refuses code that the stage of an entry point does not allow.

use spirv::{BuiltIn, Decoration, Dim, Op, Scope, StorageClass};

use super::modes::{Family, Modes, family};
use super::stage_tables::{self as tables, takes_derivatives};
use crate::analysis::{CallGraph, FunctionIndex, INTERPOLATION, is_arrayed};
use crate::base::{Error, ErrorKind, Result, Stage, Version};
use crate::module::{Id, Inst, Module, View, grammar};

struct Rules<'a> {
    module: &'a Module,
    stage: Stage,
    families: Vec<Family>,
}

pub(super) fn check(
    module: &Module,
    graph: &CallGraph,
    entries: &[usize],
    modes: &Modes,
) -> Result<()> {
    let positions = FunctionIndex::new(module);
    let mut errors = Vec::new();
    for &at in entries {
        let (entry, reach) = (&module.entry_points[at], &graph.reaches[at]);
        if entry.stage == Stage::Kernel {
            continue;
        }
        let rules = Rules {
            module,
            stage: entry.stage,
            families: modes[&entry.function].iter().copied().map(family).collect(),
        };
        let own = module.unit_of(entry.function);
        let fault = reach.ids.iter().find_map(|&id| {
            let function = &module.functions[positions.get(id)?];
            // The file's own compiler knows of more extensions than the tables do.
            let mut variables = graph
                .uses
                .direct(id)
                .iter()
                .filter(|_| module.unit_of(id) != own);
            let what = function
                .body
                .iter()
                .find_map(|&inst| rules.instruction(inst));
            Some((
                id,
                what.or_else(|| variables.find_map(|&variable| rules.variable(variable)))?,
            ))
        });
        if let Some((function, what)) = fault {
            let message = format!(
                "the {} entry point {} reaches {what}, which that stage does not allow",
                entry.stage,
                module.mention(entry.function)
            );
            let error = module.fault(ErrorKind::Link, function, message);
            errors.push(error.note(module.call_chain(&reach.chain(function))));
        }
    }
    Error::check(errors)
}

impl Rules<'_> {
    /// What is wrong with the instruction, if anything.
    fn instruction(&self, inst: Inst) -> Option<String> {
        let (module, stage) = (self.module, self.stage);
        let is_workgroup = |scope| module.constant_bits(scope) == Some(Scope::Workgroup as u64);
        let is_barrier = || match module.view(inst) {
            View::ControlBarrier { execution, memory } => {
                module.version < Version::V1_3 || is_workgroup(execution) || is_workgroup(memory)
            }
            View::MemoryBarrier { memory } => is_workgroup(memory),
            _ => false,
        };
        let (stages, what) = match inst.op {
            Op::ControlBarrier | Op::MemoryBarrier if is_barrier() => {
                (tables::BARRIERS, "a workgroup barrier")
            }
            Op::ExtInst if module.interpolates(inst) => {
                (tables::ONLY_FRAGMENT, "an interpolation function")
            }
            Op::BeginInvocationInterlockEXT
                if stage == Stage::Fragment && !self.families.contains(&Family::Interlock) =>
            {
                return Some("a fragment interlock with no interlock execution mode".into());
            }
            op => tables::of_instruction(op)?,
        };
        let allowed = stages.contains(stage)
            || takes_derivatives(inst.op) && self.families.contains(&Family::Derivatives);
        (!allowed).then(|| format!("{what} (Op{})", grammar::info(inst.op).name))
    }

    /// What is wrong with using the variable, if anything.
    fn variable(&self, variable: Id) -> Option<String> {
        let (module, stage) = (self.module, self.stage);
        let class = module.storage_class(variable)?;
        let builtins = module.builtins_of(variable);
        for builtin in builtins.iter().filter_map(|&word| BuiltIn::from_u32(word)) {
            if tables::of_builtin(builtin, class).is_some_and(|stages| !stages.contains(stage)) {
                return Some(format!(
                    "the built-in {builtin:?} (`{}`) as an {class:?}",
                    module.display_name(variable)
                ));
            }
        }
        let refuse = |what: &str| Some(format!("{what} `{}`", module.display_name(variable)));
        let has = |kind| module.is_decorated(variable, kind);
        let content = module.def(module.content_type(variable));
        let element = module.without_arrays(content.id);
        let per_vertex = builtins.first().is_none_or(|&first| {
            first == BuiltIn::Position as u32 || first == BuiltIn::PointSize as u32
        });

        match (class, stage) {
            _ if per_vertex
                && is_arrayed(module, variable, stage)
                && content.op != Op::TypeArray =>
            {
                refuse("the single, not per-vertex, variable")
            }
            _ if !builtins.is_empty() => None,
            _ if tables::of_class(class).is_some_and(|stages| !stages.contains(stage)) => {
                refuse(&format!("the {class:?} variable"))
            }
            (StorageClass::Input, Stage::Vertex) | (StorageClass::Output, Stage::Fragment)
                if INTERPOLATION.into_iter().any(has) =>
            {
                refuse("the interpolated variable")
            }
            (StorageClass::Input, Stage::Fragment)
                if module.is_signed(element).is_some()
                    && !has(Decoration::Flat)
                    && !has(Decoration::PerVertexKHR) =>
            {
                refuse("the integer input, not `flat`,")
            }
            _ if stage != Stage::Fragment
                && matches!(
                    module.view_of(element),
                    View::TypeImage {
                        dim: Some(Dim::DimSubpassData),
                        ..
                    }
                ) =>
            {
                refuse("the input attachment")
            }
            _ => None,
        }
    }
}
