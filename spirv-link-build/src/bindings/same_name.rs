//! Merges resources that share a name and a slot and are used together, if one type extends the
//! other.

use super::claims::{self, Occupancy};
use crate::analysis::CallGraph;
use crate::base::{LinkOptions, Map, Result};
use crate::link::join_resources;
use crate::module::Module;

/// Returns the updated call graph.
pub(crate) fn merge_same_named(
    module: &mut Module,
    graph: CallGraph,
    options: &LinkOptions,
) -> Result<CallGraph> {
    // Without a policy they stay on their slot, which is right as it is.
    if options.on_collision.is_none() || module.files.len() == 1 && module.notes.is_empty() {
        return Ok(graph);
    }
    let claims = claims::collect(module, &graph, &[], options);
    let (mut by_name, mut pairs) = (Map::<_, Occupancy>::new(), Vec::new());
    for (at, claim) in claims.iter().enumerate() {
        let point = claim.pin.unwrap_or(claim.declared);
        for &id in claim.ids.iter().filter(|&&id| module.def(id).is_variable()) {
            let Some(name) = module.resource_name(id) else {
                continue;
            };
            let occupants = by_name.entry(name.clone()).or_default();
            let other = occupants
                .occupant(point, &claim.visibility.overlapping())
                .filter(|&other| other != at);
            let mut others = other.into_iter().flat_map(|other| &claims[other].ids);
            pairs.extend(
                others
                    .find(|&&it| module.resource_name(it).as_ref() == Some(&name))
                    .map(|&kept| [kept, id])
                    .filter(|&pair| module.may_share(pair, &options.files)),
            );
            occupants.take(point, at, &claim.visibility);
        }
    }
    match !pairs.is_empty() && join_resources(module, &pairs)? {
        true => Ok(CallGraph::new(module)),
        false => Ok(graph),
    }
}
