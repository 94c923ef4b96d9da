//! Adds the execution modes that reached library code needs.

use std::collections::BTreeMap;

use spirv::{BuiltIn, Decoration, ExecutionMode};

use crate::base::{Result, Stage};
use crate::link::{Graph, call_chain, conflict, mention};
use crate::module::{Id, Module};

/// Modes of one family exclude each other.
#[derive(PartialEq)]
pub(super) enum Family {
    Interlock,
    Derivatives,
    Alone(ExecutionMode),
}

pub(super) fn family(mode: ExecutionMode) -> Family {
    use ExecutionMode::*;
    match mode {
        PixelInterlockOrderedEXT
        | PixelInterlockUnorderedEXT
        | SampleInterlockOrderedEXT
        | SampleInterlockUnorderedEXT
        | ShadingRateInterlockOrderedEXT
        | ShadingRateInterlockUnorderedEXT => Family::Interlock,
        DerivativeGroupQuadsKHR | DerivativeGroupLinearKHR => Family::Derivatives,
        _ => Family::Alone(mode),
    }
}

/// By entry function.
pub(super) type Modes = BTreeMap<Id, Vec<ExecutionMode>>;

/// Returns the modes that each of `entries` then has.
pub(super) fn add(module: &mut Module, graph: &Graph, entries: &[usize]) -> Result<Modes> {
    let mut modes = Modes::new();
    for &mode in &module.modes {
        modes
            .entry(module.id(mode, 1))
            .or_default()
            .extend(ExecutionMode::from_u32(module.word(mode, 2)));
    }
    for &at in entries {
        let (function, stage) = (
            module.entry_points[at].function,
            module.entry_points[at].stage,
        );
        let present = modes.entry(function).or_default();
        for &id in &graph.reaches[at].ids {
            let mut needed = match module
                .decoration_value(id, Decoration::BuiltIn)
                .and_then(BuiltIn::from_u32)
            {
                Some(BuiltIn::FragDepth) => vec![ExecutionMode::DepthReplacing],
                Some(BuiltIn::FragStencilRefEXT) => vec![ExecutionMode::StencilRefReplacingEXT],
                _ if module.decoration(id, Decoration::XfbBuffer).is_some() => {
                    vec![ExecutionMode::Xfb]
                }
                _ => Vec::new(),
            };
            let declared = module
                .notes
                .get(&id)
                .into_iter()
                .flat_map(|note| &note.modes);
            needed.extend(declared.filter_map(|&mode| ExecutionMode::from_u32(mode)));
            for mode in needed {
                let applies = match family(mode) {
                    Family::Derivatives => stage.has_workgroups(),
                    Family::Alone(ExecutionMode::Xfb) => stage < Stage::Task,
                    _ => stage == Stage::Fragment,
                };
                match present.iter().find(|&&other| family(other) == family(mode)) {
                    _ if !applies => {}
                    Some(&other) if other == mode => {}
                    Some(other) => {
                        let message = format!(
                            "{} needs the execution mode {mode:?}, but {} has {other:?}",
                            mention(module, id),
                            mention(module, function)
                        );
                        return Err(conflict(message)
                            .note(call_chain(module, &graph.reaches[at].chain(id)))
                            .into());
                    }
                    None => {
                        present.push(mode);
                        // A damaged note could name a mode that takes operands.
                        if let Ok(inst) =
                            module.try_make(spirv::Op::ExecutionMode, &[function.0, mode as u32])
                        {
                            module.modes.push(inst);
                        }
                    }
                }
            }
        }
    }
    Ok(modes)
}
