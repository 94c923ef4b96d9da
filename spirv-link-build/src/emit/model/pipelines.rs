//! Decides which entry points of a family form pipelines.

use super::interface::OutputInterface;
use crate::base::{Set, Stage};
use crate::reflect::{Reflection, Shape, StageVariable};

pub const MAX_PIPELINES: usize = 64;

/// Pairs each vertex or mesh stage with each fragment stage that it can feed. Any other stage is a
/// pipeline by itself. So is a depth-only vertex stage, one without outputs, if there are several.
///
/// Returns `None` if there are too many, or if there are stages that cannot be grouped this way.
pub fn find_pipelines(outputs: &[OutputInterface]) -> Option<Vec<Vec<usize>>> {
    let entries = &outputs[0].reflection.entry_points;
    let of = |stage| Vec::from_iter((0..entries.len()).filter(|&at| entries[at].stage == stage));
    let [vertex, task, mesh, fragment, compute] = [
        Stage::Vertex,
        Stage::Task,
        Stage::Mesh,
        Stage::Fragment,
        Stage::Compute,
    ]
    .map(of);
    let mut starts = Vec::from_iter(vertex.iter().map(|&at| vec![at]));
    match (&task[..], &mesh[..]) {
        ([], _) => starts.extend(mesh.iter().map(|&at| vec![at])),
        ([task], [mesh]) => starts.push(vec![*task, *mesh]),
        // Nothing tells which task stage is meant for which mesh stage.
        _ => return None,
    }
    let grouped = starts.iter().flatten().count() + fragment.len() + compute.len();
    if grouped < entries.len() || starts.len() * fragment.len() > MAX_PIPELINES {
        return None;
    }
    let mut all = Vec::new();
    for start in &starts {
        let from = start[start.len() - 1];
        let is_fed = |&&to: &&usize| {
            let with_both = outputs
                .iter()
                .filter(|it| it.has_entry(from) && it.has_entry(to));
            let mut with_both = with_both.peekable();
            with_both.peek().is_some() && with_both.all(|it| feeds(it.reflection, from, to))
        };
        all.extend(
            fragment
                .iter()
                .filter(is_fed)
                .map(|&to| [&start[..], &[to]].concat()),
        );
    }
    let paired = Set::from_iter(all.iter().flatten().copied());
    let has_outputs = |at: usize| {
        outputs
            .iter()
            .any(|it| !it.reflection.entry_points[at].outputs.is_empty())
    };
    let is_depth_only = |at| vertex.len() > 1 && vertex.contains(&at) && !has_outputs(at);
    let alone = (0..entries.len()).filter(|&at| !paired.contains(&at) || is_depth_only(at));
    let with_task = |at| starts.iter().find(|it| it.last() == Some(&at)).cloned();
    all.extend(
        alone
            .filter(|it| !task.contains(it))
            .map(|at| with_task(at).unwrap_or(vec![at])),
    );
    Some(all)
}

fn feeds(reflection: &Reflection, from: usize, fragment: usize) -> bool {
    let components = |it: &StageVariable| match reflection[it.ty].shape {
        Shape::Scalar { scalar } => Some((scalar, 1)),
        Shape::Vector { scalar, components } => Some((scalar, components)),
        _ => None,
    };
    let entries = &reflection.entry_points;
    // The outputs of a mesh stage in WGSL are not reflected, and wgpu checks them.
    entries[from].stage == Stage::Mesh && entries[from].outputs.is_empty()
        || entries[fragment].inputs.iter().all(|input| {
            entries[from].outputs.iter().any(|output| {
                // The linker has already checked types other than scalars and vectors.
                let types = components(output).zip(components(input));
                output.location == input.location
                    && types.is_none_or(|(a, b)| a.0 == b.0 && a.1 >= b.1)
            })
        })
}
