//! The `shift` policy: the numbering of `spirv-opt --resolve-binding-conflicts`.

use std::collections::HashMap;

use spirv::Op;

use super::claims::{Claim, Holders, taken_by};
use crate::base::{Diagnostic, ErrorKind, Result};
use crate::link::mention;
use crate::module::Module;

/// The order never changes, so raising each claim above all earlier ones that it meets settles
/// in one pass.
pub(super) fn assign(module: &Module, claims: &mut [Claim]) -> Result<()> {
    let pins = Holders::of_pins(module, claims)?;
    let mut order: Vec<usize> = (0..claims.len())
        .filter(|&at| claims[at].pin.is_none())
        .collect();
    order.sort_by_cached_key(|&at| {
        let content = module.without_arrays(module.content_type(claims[at].ids[0]));
        (
            claims[at].declared,
            module.def(content).op == Op::TypeSampler,
            at,
        )
    });

    // By set and group: the highest number so far, and the claim that has it.
    let mut highest = HashMap::new();
    for at in order {
        let claim = &claims[at];
        let (set, rivals) = (claim.declared.with_number(0), claim.audience.rivals());
        let top: Option<(u32, usize)> = rivals
            .iter()
            .filter_map(|&group| highest.get(&(set, group)).copied())
            .max();
        let (mut place, mut reason) = (claim.declared, String::new());
        let mut obstacle = top
            .filter(|&(number, _)| number >= place.number())
            .map(|(_, rival)| rival);
        while let Some(rival) = obstacle
            .take()
            .or_else(|| pins.rival(place, &rivals))
            .map(|rival| &claims[rival])
        {
            let Some(next) = rival.place.number().checked_add(1) else {
                let [own, other] = [claim, rival].map(|claim| mention(module, claim.ids[0]));
                let message = format!(
                    "cannot shift {own} past {other}: {} is the last number",
                    u32::MAX
                );
                return Err(Diagnostic::new(ErrorKind::Binding, message)
                    .at(module.location(claim.ids[0]))
                    .into());
            };
            (place, reason) = (
                place.with_number(next),
                taken_by(module, rival.place, rival),
            );
        }
        for group in claim.audience.groups() {
            let top = highest.entry((set, group)).or_insert((place.number(), at));
            *top = (place.number(), at).max(*top);
        }
        (claims[at].place, claims[at].reason) = (place, reason);
    }
    Ok(())
}
