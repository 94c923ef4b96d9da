//! Adds the execution modes that reached library code needs.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use crate::analysis::CallGraph;
use crate::base::{ErrorKind, Map, Result, Stage};
use crate::module::{Id, Module};
use crate::rewrite::Editor;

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

/// The execution modes of each entry function.
pub(super) type Modes = Map<Id, Vec<ExecutionMode>>;

/// Returns the modes that each of `entries` then has.
pub(super) fn add(module: &mut Module, graph: &CallGraph, entries: &[usize]) -> Result<Modes> {
    let mut modes = Modes::new();
    for (function, mode) in module.execution_modes() {
        modes.entry(function).or_default().push(mode);
    }
    for &at in entries {
        let (entry, reach) = (&module.entry_points[at], &graph.reaches[at]);
        let (function, stage) = (entry.function, entry.stage);
        let present = modes.entry(function).or_default();
        for &id in &reach.ids {
            for mode in needed_by(module, id, stage) {
                match present.iter().find(|&&other| family(other) == family(mode)) {
                    Some(&other) if other == mode => {}
                    Some(other) => {
                        let [user, entry] = [id, function].map(|id| module.mention(id));
                        let message = format!(
                            "{user} needs the execution mode {mode:?}, but {entry} has {other:?}"
                        );
                        let error = module.clash(ErrorKind::Link, [function, id], message);
                        return Err(error.note(module.call_chain(&reach.chain(id))).into());
                    }
                    None => {
                        present.push(mode);
                        // A damaged note could name a mode that takes operands.
                        let inst =
                            Editor::new(module).make(Op::ExecutionMode, &[function.0, mode as u32]);
                        module.modes.extend(inst);
                    }
                }
            }
        }
    }
    Ok(modes)
}

/// The modes that an entry point of `stage` must have if it reaches `id`.
fn needed_by(module: &Module, id: Id, stage: Stage) -> Vec<ExecutionMode> {
    let mut needed = match module.builtin_of(id) {
        Some(BuiltIn::FragDepth) => vec![ExecutionMode::DepthReplacing],
        Some(BuiltIn::FragStencilRefEXT) => vec![ExecutionMode::StencilRefReplacingEXT],
        _ if module.is_decorated(id, Decoration::XfbBuffer) => vec![ExecutionMode::Xfb],
        _ => Vec::new(),
    };
    let declared = module.notes.get(&id).into_iter().flat_map(|it| &it.modes);
    needed.extend(declared.filter_map(|&mode| ExecutionMode::from_u32(mode)));
    needed.retain(|&mode| match family(mode) {
        Family::Derivatives => stage.has_workgroups(),
        Family::Alone(ExecutionMode::Xfb) => stage < Stage::Task,
        _ => stage == Stage::Fragment,
    });
    needed
}
