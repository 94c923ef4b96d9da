//! The `shift` policy: the numbering of `spirv-opt --resolve-binding-conflicts`.

use spirv::Op;

use super::claims::{Claim, Occupancy, taken_by};
use crate::base::{ErrorKind, Map, Result, Sort, Target};
use crate::module::Module;

/// Raises each claim above all earlier ones that it overlaps. The order never changes, so one pass
/// is enough.
pub(super) fn assign(module: &Module, claims: &mut [Claim], target: Target) -> Result<()> {
    let pins = Occupancy::of_pins(module, claims, target)?;
    let mut order: Vec<usize> = (0..claims.len())
        .filter(|&at| claims[at].pin.is_none())
        .collect();
    order.order_by_key(|&at| {
        let is_sampler = module.def(module.element_type(claims[at].ids[0])).op == Op::TypeSampler;
        (claims[at].declared, is_sampler, at)
    });

    // For each set and domain, the highest number so far and the claim that has it.
    let mut highest = Map::new();
    for at in order {
        let claim = &claims[at];
        let (set, overlapping) = (
            claim.declared.with_number(0),
            claim.visibility.overlapping(),
        );
        let top: Option<(u32, usize)> = overlapping
            .iter()
            .filter_map(|&domain| highest.get(&(set, domain)).copied())
            .max();
        let (mut point, mut reason) = (claim.declared, String::new());
        let mut obstacle = top
            .filter(|&(number, _)| number >= point.number())
            .map(|(_, other)| other);
        let displaced_by = obstacle;
        while let Some(other) = obstacle
            .take()
            .or_else(|| pins.occupant(point, &overlapping))
            .map(|other| &claims[other])
        {
            let Some(next) = other.point.number().checked_add(1) else {
                let (ids, last) = ([other.ids[0], claim.ids[0]], u32::MAX);
                let [other, own] = ids.map(|id| module.mention(id));
                let message = format!("cannot shift {own} past {other}: {last} is the last number");
                return Err(module.clash(ErrorKind::Binding, ids, message).into());
            };
            (point, reason) = (
                point.with_number(next),
                taken_by(module, other.point, other),
            );
        }
        for domain in claim.visibility.domains() {
            let top = highest.entry((set, domain)).or_insert((point.number(), at));
            *top = (point.number(), at).max(*top);
        }
        (claims[at].point, claims[at].reason, claims[at].displaced_by) =
            (point, reason, displaced_by);
    }
    Ok(())
}
