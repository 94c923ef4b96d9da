//! Checks the data that stages hand to each other: task payloads, ray payloads and callable data.

use spirv::{Op, StorageClass};

use crate::analysis::{CallGraph, FunctionIndex};
use crate::base::{Diagnostic, ErrorKind, Stage, stored};
use crate::link::types::{Equality, compare};
use crate::module::{Id, Module};

/// Whether two variables hold the same values. Slang needs a struct where GLSL takes a bare value, so a
/// struct of one member counts as that member.
fn hold_same_values(module: &Module, a: Id, b: Id) -> bool {
    let [a, b] = [a, b].map(|pointer| {
        let mut ty = module.pointee(pointer);
        while let [only, Id::NONE] = module.members(ty).leading()
            && only != Id::NONE
        {
            ty = only;
        }
        ty
    });
    compare(module, a, b, Equality::Values).is_some()
}

/// Returns an error for each payload that a stage reads, and that no stage of the module sends.
pub(super) fn mismatches(module: &Module, graph: &CallGraph) -> Vec<Diagnostic> {
    use StorageClass::*;
    let entries = || module.entry_points.iter().zip(&graph.reaches);
    let mut faults = Vec::new();
    // Without the stage that starts a pipeline, the sender may be in another module.
    for (what, first_stage, sent_in, read_in) in [
        (
            "task payload",
            Stage::Task,
            TaskPayloadWorkgroupEXT,
            TaskPayloadWorkgroupEXT,
        ),
        (
            "ray payload",
            Stage::RayGeneration,
            RayPayloadKHR,
            IncomingRayPayloadKHR,
        ),
        (
            "callable data",
            Stage::RayGeneration,
            CallableDataKHR,
            IncomingCallableDataKHR,
        ),
    ] {
        if !entries().any(|it| it.0.stage == first_stage) {
            continue;
        }
        let senders = entries().filter(|it| it.0.stage != Stage::Mesh);
        let sent = Vec::from_iter(senders.flat_map(|it| module.of_class(&it.1.ids, sent_in)));
        for (entry, reach) in entries().filter(|it| it.0.stage != Stage::Task) {
            for read in module.of_class(&reach.ids, read_in) {
                let is_unused = sent.is_empty() && first_stage != Stage::Task;
                if !is_unused && !sent.iter().any(|&it| hold_same_values(module, it, read)) {
                    faults.push(mismatch(module, (what, entry.stage), read, &sent));
                }
            }
        }
    }
    faults
}

fn mismatch(module: &Module, (what, stage): (&str, Stage), read: Id, sent: &[Id]) -> Diagnostic {
    let spell = |id| module.describe_layout(module.content_type(id));
    let message = format!(
        "the {stage} stage ({}) reads the {what} `{}`, but no stage sends one of that type",
        module.location(read).file,
        spell(read)
    );
    let mut fault =
        Diagnostic::new(ErrorKind::Link, message).label(module.label(read, "read here"));
    for &id in sent.iter().take(4) {
        let note = format!("{} sends `{}`", module.location(id).file, spell(id));
        fault = fault.note(note).label(module.label(id, "sent here"));
    }
    fault.help(format!(
        "declare the {what} once, in a file that all these stages include"
    ))
}

/// What a ray-tracing stage exchanges with others. Equal numbers stand for types that hold the same values.
#[derive(Clone, Default)]
pub(crate) struct RayStage {
    /// The file of the entry point.
    pub file: String,
    pub payload: Option<usize>,
    pub attributes: Option<usize>,
    /// The miss index and the payload of each ray that it traces, where the index is a constant.
    pub rays: Vec<(u64, usize)>,
}

/// Describes each entry point, or none if the module has no ray-tracing stage.
pub(crate) fn ray_stages(module: &Module) -> Vec<RayStage> {
    if !module
        .entry_points
        .iter()
        .any(|it| it.stage.is_ray_tracing())
    {
        return Vec::new();
    }
    let (graph, functions) = (CallGraph::new(module), FunctionIndex::new(module));
    let mut distinct = Vec::new();
    let mut number = |id: Id| {
        let known = distinct
            .iter()
            .position(|&it| hold_same_values(module, it, id));
        known.unwrap_or_else(|| {
            distinct.push(id);
            distinct.len() - 1
        })
    };
    let stages = module
        .entry_points
        .iter()
        .zip(&graph.reaches)
        .map(|(entry, reach)| {
            let [payload, attributes] = [
                StorageClass::IncomingRayPayloadKHR,
                StorageClass::HitAttributeKHR,
            ]
            .map(|class| {
                module
                    .of_class(&reach.ids, class)
                    .first()
                    .map(|&id| number(id))
            });
            let bodies = reach.ids.iter().filter_map(|&id| functions.get(id));
            let code = bodies.flat_map(|at| &module.functions[at].body);
            let rays = code
                .filter(|it| it.op == Op::TraceRayKHR)
                .filter_map(|&trace| {
                    let [_, _, _, _, _, miss_index, _, _, _, _, payload] =
                        module.operands(trace).leading();
                    let is_fixed = module.def(miss_index).op == Op::Constant;
                    Some((
                        module.constant_bits(miss_index).filter(|_| is_fixed)?,
                        number(payload),
                    ))
                });
            RayStage {
                file: module.location(entry.function).file,
                payload,
                attributes,
                rays: rays.collect(),
            }
        });
    stages.collect()
}

stored! {
    struct RayStage { file, payload, attributes, rays }
}
