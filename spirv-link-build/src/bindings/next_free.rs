//! The policies `next-free` and `keep`. With `error` or no policy, collisions are only reported.

use super::claims::{Claim, Occupancy, can_alias, taken_by};
use crate::base::{
    Diagnostic, Error, ErrorKind, LinkOptions, Map, OnCollision, Result, Set, Target,
};
use crate::module::Module;

/// Returns warnings.
pub(super) fn assign(
    module: &Module,
    claims: &mut [Claim],
    options: &LinkOptions,
) -> Result<Vec<Diagnostic>> {
    let policy = options.on_collision;
    let mut occupants = Occupancy::of_pins(module, claims, options.target)?;
    let keeps = policy == Some(OnCollision::Keep);
    if keeps {
        keep(module, claims, &mut occupants, options.target)?;
    }
    let (mut displaced, mut collisions) = (Vec::new(), Vec::new());
    // One warning for each slot is enough.
    let mut reported = Set::new();
    for (at, claim) in claims
        .iter()
        .enumerate()
        .filter(|(_, claim)| claim.pin.is_none() && !(keeps && claim.is_of_shader))
    {
        let moves = claim.is_split || keeps || policy == Some(OnCollision::NextFree);
        if !moves && policy.is_none() && reported.contains(&claim.declared) {
            continue;
        }
        match occupants.occupant(claim.declared, &claim.visibility.overlapping()) {
            Some(other) if moves => displaced.push((
                at,
                Some(other),
                taken_by(module, claim.declared, &claims[other]),
            )),
            Some(other) => {
                reported.insert(claim.declared);
                collisions.push(collision(module, &claims[other], claim));
            }
            // A pin has moved this sampler's image, and another resource may have declared the slot.
            None if claim.is_split && policy != Some(OnCollision::NextFree) => {
                displaced.push((at, None, "split from its image".into()))
            }
            None => occupants.take(claim.declared, at, &claim.visibility),
        }
    }
    if policy.is_some() {
        Error::check(std::mem::take(&mut collisions))?;
    }

    // Taken slots stay taken, so each search resumes where the last for the same domains ended.
    let mut starts = Map::new();
    for (at, other, reason) in displaced {
        let claim = &mut claims[at];
        claim.displaced_by = other;
        let overlapping = claim.visibility.overlapping();
        let number = starts
            .entry((claim.declared.with_number(0), overlapping.clone()))
            .or_insert(0);
        while occupants
            .occupant(claim.declared.with_number(*number), &overlapping)
            .is_some()
        {
            *number += 1;
        }
        (claim.point, claim.reason) = (claim.declared.with_number(*number), reason);
        occupants.take(claim.point, at, &claim.visibility);
    }
    Ok(collisions)
}

/// Gives the resources of files with entry points the slots that they declare.
fn keep(
    module: &Module,
    claims: &[Claim],
    occupants: &mut Occupancy,
    target: Target,
) -> Result<()> {
    let mut errors = Vec::new();
    for (at, claim) in claims
        .iter()
        .enumerate()
        .filter(|it| it.1.is_of_shader && it.1.pin.is_none())
    {
        if let Some(other) = occupants.occupant(claim.declared, &claim.visibility.overlapping())
            && let other = &claims[other]
            && (other.point != other.declared || !can_alias(module, [other, claim], target))
        {
            let note = match target {
                _ if other.point != other.declared => "a pin has put the first there",
                Target::Wgpu => "`keep` moves neither, and wgpu has no aliases",
                _ => "`keep` moves neither, and they are not of one kind",
            };
            errors.push(collision(module, other, claim).note(note));
        }
        occupants.take(claim.declared, at, &claim.visibility);
    }
    Error::check(errors)
}

fn collision(module: &Module, first: &Claim, second: &Claim) -> Diagnostic {
    let (point, ids) = (second.declared, [first.ids[0], second.ids[0]]);
    let [a, b] = ids.map(|id| module.mention(id));
    Diagnostic::new(
        ErrorKind::Binding,
        format!("{a} and {b} collide on {point}"),
    )
    .label(module.label(ids[1], format!("asks for {point}")))
    .label(module.label(ids[0], "already has it"))
    .help("renumber one, or have that done with the `on-collision` policy `next-free`")
}
