//! The `next-free` policy, and the two that find the same collisions and move nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::OnCollision;
use super::claims::{Claim, Holders, taken_by};
use crate::base::{Diagnostic, Error, ErrorKind, Result};
use crate::link::mention;
use crate::module::Module;

pub(super) fn assign(
    module: &Module,
    claims: &mut [Claim],
    policy: Option<OnCollision>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    let mut holders = Holders::of_pins(module, claims)?;
    let (mut losers, mut collisions) = (Vec::new(), Vec::new());
    // One warning for each slot is enough.
    let mut reported = BTreeSet::new();
    for (at, claim) in claims
        .iter()
        .enumerate()
        .filter(|(_, claim)| claim.pin.is_none())
    {
        let moves = claim.is_split || policy == Some(OnCollision::NextFree);
        if !moves && policy.is_none() && reported.contains(&claim.declared) {
            continue;
        }
        match holders.rival(claim.declared, &claim.audience.rivals()) {
            Some(rival) if moves => {
                losers.push((at, taken_by(module, claim.declared, &claims[rival])))
            }
            Some(rival) => {
                reported.insert(claim.declared);
                collisions.push(collision(module, &claims[rival], claim));
            }
            // Its image has left by a pin, and the slot may be the declared one of another.
            None if claim.is_split && policy != Some(OnCollision::NextFree) => {
                losers.push((at, "split from its image".into()))
            }
            None => holders.take(claim.declared, at, &claim.audience),
        }
    }
    match policy {
        Some(_) => Error::check(collisions)?,
        None => warnings.extend(collisions),
    }

    // What one audience found taken stays taken, so the next search for it starts further on.
    let mut starts = BTreeMap::new();
    for (at, reason) in losers {
        let claim = &mut claims[at];
        let rivals = claim.audience.rivals();
        let number = starts
            .entry((claim.declared.with_number(0), rivals.clone()))
            .or_insert(0);
        while holders
            .rival(claim.declared.with_number(*number), &rivals)
            .is_some()
        {
            *number += 1;
        }
        (claim.place, claim.reason) = (claim.declared.with_number(*number), reason);
        holders.take(claim.place, at, &claim.audience);
    }
    Ok(())
}

fn collision(module: &Module, first: &Claim, second: &Claim) -> Diagnostic {
    let [a, b] = [first, second].map(|claim| mention(module, claim.ids[0]));
    Diagnostic::new(
        ErrorKind::Binding,
        format!("{a} and {b} collide on {}", second.declared),
    )
    .at(module.location(second.ids[0]))
    .help("renumber one, or have that done with the `on-collision` policy `next-free`")
}
