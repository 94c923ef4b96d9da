//! In GLSL, `texture()` reads the base level in a stage that has no derivatives. A library was
//! compiled for one that has them, so such a stage calls copies of its functions.

use spirv::{ImageOperands, Op, SourceLanguage};

use super::modes::{Family, Modes, family};
use crate::analysis::{CallGraph, FunctionIndex};
use crate::base::{Map, Result, Set, Stage};
use crate::module::{Field, Id, Inst, Module};
use crate::rewrite::Editor;

/// Returns whether it changed any code.
pub(super) fn make_explicit(
    module: &mut Module,
    graph: &CallGraph,
    entries: &[usize],
    modes: &Modes,
) -> Result<bool> {
    if !module.declares(Op::TypeSampledImage) {
        return Ok(false);
    }
    let mut entries = entries.to_vec();
    entries.retain(|&at| {
        let function = module.entry_points[at].function;
        let is_fragment = module
            .entry_points
            .iter()
            .any(|it| it.function == function && it.stage == Stage::Fragment);
        !is_fragment
            && !modes[&function]
                .iter()
                .any(|&it| family(it) == Family::Derivatives)
    });
    let positions = FunctionIndex::new(module);
    let reached = entries
        .iter()
        .flat_map(|&at| &graph.reaches[at].ids)
        .copied();
    let affected = affected(
        module,
        graph,
        &positions,
        reached.filter(|&id| positions.get(id).is_some()).collect(),
    );
    let starts = Set::from_iter(entries.iter().map(|&at| module.entry_points[at].function));
    let mut editor = Editor::new(module);
    let (mut copies, mut edited) = (Map::new(), Vec::new());
    for &id in &affected {
        if starts.contains(&id) {
            edited.push(positions.of(id));
            continue;
        }
        let copy = editor.clone_function(&editor.functions[positions.of(id)].clone());
        copies.insert(id, copy.def.id);
        edited.push(editor.functions.len());
        editor.module.functions.push(copy);
    }
    for at in edited {
        editor.rewrite_function(at, |editor, inst| {
            if let Some(callee) = editor.callee(inst)
                && let Some(&copy) = copies.get(&callee)
            {
                editor.module.set(inst, Field::CALLEE, copy);
            }
            sample_base_level(editor, inst)
        })?;
    }
    Ok(!affected.is_empty())
}

/// Those of `functions` that sample with an implicit level of detail, and their callers.
fn affected(
    module: &Module,
    graph: &CallGraph,
    positions: &FunctionIndex,
    functions: Set<Id>,
) -> Set<Id> {
    let samples = |&id: &Id| {
        module.is_written_in(id, &[SourceLanguage::GLSL, SourceLanguage::ESSL])
            && module.functions[positions.of(id)]
                .body
                .iter()
                .any(|it| explicit_form(it.op).is_some())
    };
    let calls = functions.iter().flat_map(|&caller| {
        graph
            .uses
            .direct(caller)
            .iter()
            .map(move |&used| (used, caller))
    });
    let mut pending = Vec::from_iter(functions.iter().copied().filter(samples));
    let calls = if pending.is_empty() {
        Set::new()
    } else {
        calls.collect()
    };
    let mut affected = Set::new();
    while let Some(id) = pending.pop() {
        if affected.insert(id) {
            let callers = calls.iter_from(&(id, Id::NONE)).take_while(|it| it.0 == id);
            pending.extend(callers.map(|it| it.1));
        }
    }
    affected
}

/// Each instruction that samples with an implicit level of detail, with its explicit form.
pub(crate) const SAMPLING_FORMS: [(Op, Op); 6] = [
    (Op::ImageSampleImplicitLod, Op::ImageSampleExplicitLod),
    (
        Op::ImageSampleDrefImplicitLod,
        Op::ImageSampleDrefExplicitLod,
    ),
    (
        Op::ImageSampleProjImplicitLod,
        Op::ImageSampleProjExplicitLod,
    ),
    (
        Op::ImageSampleProjDrefImplicitLod,
        Op::ImageSampleProjDrefExplicitLod,
    ),
    (
        Op::ImageSparseSampleImplicitLod,
        Op::ImageSparseSampleExplicitLod,
    ),
    (
        Op::ImageSparseSampleDrefImplicitLod,
        Op::ImageSparseSampleDrefExplicitLod,
    ),
];

fn explicit_form(op: Op) -> Option<Op> {
    Some(SAMPLING_FORMS.iter().find(|it| it.0 == op)?.1)
}

/// A bias or a clamp has no meaning here, in GLSL either. It stays, for the stage's rules to refuse.
fn sample_base_level(editor: &mut Editor, inst: Inst) -> Result<bool> {
    let access = editor.image_access(inst).filter(|it| {
        !it.mask
            .intersects(ImageOperands::BIAS | ImageOperands::MIN_LOD)
    });
    let (Some(op), Some(access)) = (explicit_form(inst.op), access) else {
        return Ok(false);
    };
    let mut words = [access.head, &[(access.mask | ImageOperands::LOD).bits()]].concat();
    let rest = Vec::from_iter(access.operands.map(|id| id.0));
    let float = editor.ty(Op::TypeFloat, &[32]);
    words.push(editor.scalar(float, 0).0);
    let explicit = editor.remake(inst, op, &[words, rest].concat())?;
    editor.code.push(explicit);
    Ok(true)
}
