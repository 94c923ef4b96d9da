//! Checks the outputs of each stage of a pipeline against the inputs of the next.

use spirv::StorageClass;

use super::{payloads, push_constants};
use crate::analysis::{CallGraph, Cell, cells_of};
use crate::base::{Diagnostic, Error, ErrorKind, Map, Result, Stage, StageCheck};
use crate::module::{EntryPoint, Id, Module};

/// The stages that can come directly before `stage`, nearest first.
fn predecessors(stage: Stage) -> &'static [Stage] {
    use Stage::*;
    match stage {
        TessellationControl => &[Vertex],
        TessellationEvaluation => &[TessellationControl],
        Geometry => &[TessellationEvaluation, Vertex],
        Fragment => &[Geometry, TessellationEvaluation, Vertex, Mesh],
        _ => &[],
    }
}

/// The entry points of the nearest stage before `stage` that the module has.
pub(super) fn producers_of(module: &Module, stage: Stage) -> Vec<&EntryPoint> {
    let of_stage =
        |&stage: &Stage| Vec::from_iter(module.entry_points.iter().filter(|it| it.stage == stage));
    let nearest = predecessors(stage)
        .iter()
        .map(of_stage)
        .find(|it| !it.is_empty());
    nearest.unwrap_or_default()
}

/// Returns warnings.
pub(crate) fn match_stages(
    module: &Module,
    graph: &CallGraph,
    check: StageCheck,
) -> Result<Vec<Diagnostic>> {
    if check == StageCheck::Off {
        return Ok(Vec::new());
    }
    let of_stage = |stage| {
        module
            .entry_points
            .iter()
            .filter(move |entry| entry.stage == stage)
    };
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for (consumer, reach) in module.entry_points.iter().zip(&graph.reaches) {
        let producers = producers_of(module, consumer.stage);
        if producers.is_empty() {
            continue;
        }
        let inputs = module.of_class(&reach.ids, StorageClass::Input);
        // With several to choose from, the application knows which go together.
        let faults = producers
            .into_iter()
            .map(|producer| mismatches(module, producer, consumer, &inputs))
            .min_by_key(Vec::len);
        let is_sure = check == StageCheck::Refuse && of_stage(consumer.stage).count() == 1;
        let list = if is_sure { &mut errors } else { &mut warnings };
        list.extend(faults.into_iter().flatten());
    }
    let list = if check == StageCheck::Refuse {
        &mut errors
    } else {
        &mut warnings
    };
    list.extend(payloads::mismatches(module, graph));
    list.extend(push_constants::mismatches(module, graph));
    Error::check(errors).map(|()| warnings)
}

fn mismatches(
    module: &Module,
    producer: &EntryPoint,
    consumer: &EntryPoint,
    inputs: &[Id],
) -> Vec<Diagnostic> {
    let mut written: Map<Cell, (Id, Id)> = Map::new();
    for output in module.of_class(&producer.interface, StorageClass::Output) {
        for (cell, scalar) in cells_of(module, output, producer.stage) {
            written.insert(cell, (output, scalar));
        }
    }
    let (from, to) = (
        module.location(producer.function).file,
        module.location(consumer.function).file,
    );
    let spell = |id| {
        format!(
            "`{}: {}`",
            module.display_name(id),
            module.describe_type(module.content_type(id))
        )
    };
    let faults = inputs.iter().filter_map(|&input| {
        let cells = cells_of(module, input, consumer.stage);
        let &(cell, _) = cells
            .iter()
            .find(|(cell, scalar)| written.get(cell).is_none_or(|found| found.1 != *scalar))?;
        let output = written.get(&cell).or(written.get(&Cell {
            component: 0,
            ..cell
        }));
        let message = format!(
            "the {} stage ({to}) reads {} at location {}, where the {} stage ({from}) writes {}",
            consumer.stage,
            spell(input),
            cell.location,
            producer.stage,
            output.map_or("nothing".into(), |&(output, _)| spell(output)),
        );
        let mut fault =
            Diagnostic::new(ErrorKind::Link, message).label(module.label(input, "read here"));
        if let Some(&(id, _)) = output {
            fault = fault.label(module.label(id, "written here"));
        }
        Some(fault)
    });
    faults.collect()
}
