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

/// Refuses an entry point that reaches code which was compiled for another layout than it has.
pub(super) fn check_assumed(module: &Module, graph: &CallGraph, entries: &[usize]) -> Result<()> {
    for &at in entries {
        let (entry, reach) = (module.entry_points[at].function, &graph.reaches[at]);
        let own = std::cell::LazyCell::new(|| module.layout_modes(entry));
        // The last function on the way is the one that reads the layout.
        for &id in reach
            .ids
            .iter()
            .rev()
            .filter(|&&id| module.unit_of(id) != module.unit_of(entry))
        {
            let mut assumed = module
                .notes
                .get(&id)
                .into_iter()
                .flat_map(|it| &it.assumed_modes);
            let is_unknown =
                |mode: &[u32]| mode[0] == ExecutionMode::LocalSize as u32 && mode.contains(&0);
            let Some(mode) = assumed.find(|it| !own.contains(it) || is_unknown(it)) else {
                continue;
            };
            let ([user, caller], what) = ([id, entry].map(|id| module.mention(id)), describe(mode));
            let message = format!("{user} was compiled for {what}, which {caller} does not have");
            let error = module.clash(ErrorKind::Link, [entry, id], message);
            return Err(error
                .note(module.call_chain(&reach.chain(id)))
                .help("state the shader's `layout(...) in;` and `layout(...) out;` in both files, or in a shared header")
                .into());
        }
    }
    Ok(())
}

/// Says in GLSL's words what a mode and its operands state.
fn describe(mode: &[u32]) -> String {
    match (ExecutionMode::from_u32(mode[0]), &mode[1..]) {
        (Some(ExecutionMode::LocalSize), size) if size.contains(&0) => {
            "the `gl_WorkGroupSize` of its own file".into()
        }
        (Some(ExecutionMode::LocalSize), [x, y, z]) => {
            format!("a `gl_WorkGroupSize` of ({x}, {y}, {z})")
        }
        (Some(ExecutionMode::OutputVertices), [count]) => format!("{count} output vertices"),
        (Some(ExecutionMode::OutputPrimitivesEXT), [count]) => format!("{count} output primitives"),
        (Some(primitive), _) => format!("the input primitive {primitive:?} in `gl_in`"),
        (None, _) => "an unknown layout".into(),
    }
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
