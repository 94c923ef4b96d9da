//! Lists what wants a number, in the order in which it is served.

use std::collections::BTreeMap;

use spirv::{Decoration, Op};

use super::audience::{Audience, Group};
use super::{BindPoint, OnCollision, declared_place};
use crate::base::{Diagnostic, ErrorKind, LinkOptions, Target};
use crate::link::{Graph, mention};
use crate::module::{Id, Module};

/// A resource or specialization constant that an entry point uses, with its aliases.
pub(super) struct Claim {
    pub ids: Vec<Id>,
    pub declared: BindPoint,
    pub pin: Option<BindPoint>,
    pub audience: Audience,
    /// Whether it is the sampler of a combined image sampler, which had no slot of its own.
    pub is_split: bool,
    pub place: BindPoint,
    /// Why `place` is not `declared`.
    pub reason: String,
}

pub(super) fn collect(
    module: &Module,
    graph: &Graph,
    samplers: &[(Id, Id)],
    options: &LinkOptions,
) -> Vec<Claim> {
    let images: BTreeMap<Id, Id> = samplers
        .iter()
        .map(|&(image, sampler)| (sampler, image))
        .collect();
    let mut placed: Vec<(Id, BindPoint)> = Vec::new();
    for &global in &module.globals {
        if let Some(place) = declared_place(module, global) {
            placed.push((global.id, place));
        }
    }
    // Ids grow in input order.
    placed.sort_by_cached_key(|&(id, _)| {
        let first = *images.get(&id).unwrap_or(&id);
        (module.source_of(first), first, id != first)
    });

    let leaders = alias_leaders(module, options);
    let mut claims: Vec<Claim> = Vec::new();
    // By node of the graph: one more than the position of its claim.
    let mut claim_of = vec![0; graph.uses.node_count()];
    let pins = &options.bindings.pins;
    let pin_of = |id, place| {
        let name = if pins.is_empty() {
            None
        } else {
            module.resource_name(id)
        };
        pins.get(&name?)
            .copied()
            .filter(|pin| pin.is_kind_of(place))
    };
    let mut led_by: BTreeMap<(Id, BindPoint), usize> = BTreeMap::new();
    for (id, declared) in placed {
        let pin = pin_of(id, declared);
        let mut at = claims.len();
        if let Some(&leader) = leaders.get(&id) {
            let group = *led_by.entry((leader, declared)).or_insert(at);
            // Only pins to two places part aliases.
            if claims
                .get(group)
                .is_none_or(|claim| claim.pin.zip(pin).is_none_or(|(a, b)| a == b))
            {
                at = group;
            }
        }
        if at == claims.len() {
            let (audience, is_split) = (Audience::default(), images.contains_key(&id));
            claims.push(Claim {
                ids: Vec::new(),
                declared,
                pin,
                audience,
                is_split,
                place: declared,
                reason: String::new(),
            });
        }
        claims[at].ids.push(id);
        claims[at].pin = claims[at].pin.or(pin);
        claim_of[graph.uses.node(id)] = at + 1;
    }
    claim_of[0] = 0;

    let sizes = size_constants(module, graph);
    for (at, (entry, reach)) in module.entry_points.iter().zip(&graph.reaches).enumerate() {
        let size = |owner| {
            sizes
                .get(&owner)
                .filter(|_| entry.stage.has_workgroups())
                .map_or(&[][..], Vec::as_slice)
        };
        for list in [&reach.ids[..], size(entry.function), size(Id::NONE)] {
            for &id in list {
                if let claim @ 1.. = claim_of[graph.uses.node(id)] {
                    claims[claim - 1].audience.add(at, entry.stage);
                }
            }
        }
    }
    claims.retain(|claim| !claim.audience.is_empty());
    claims
}

/// For each alias: one id that stands for all of its group.
fn alias_leaders(module: &Module, options: &LinkOptions) -> BTreeMap<Id, Id> {
    let parts_resources =
        options.target == Target::Wgpu || options.on_collision == Some(OnCollision::Shift);
    let mut leaders: BTreeMap<Id, Id> = BTreeMap::new();
    let root = |leaders: &BTreeMap<Id, Id>, mut id| {
        while let Some(&next) = leaders.get(&id).filter(|&&next| next != id) {
            id = next;
        }
        id
    };
    for pair in module
        .aliases
        .iter()
        .filter(|pair| !(parts_resources && module.def(pair[0]).is_variable()))
    {
        let [a, b] = pair.map(|id| root(&leaders, id));
        leaders.extend([(a, a.min(b)), (b, a.min(b))]);
    }
    leaders.keys().map(|&id| (id, root(&leaders, id))).collect()
}

/// By entry function, or `Id::NONE` for all: the constants that its workgroup size is made of.
fn size_constants(module: &Module, graph: &Graph) -> BTreeMap<Id, Vec<Id>> {
    let modes = module
        .modes
        .iter()
        .filter(|mode| matches!(mode.op, Op::ExecutionModeId));
    let mut roots: Vec<(Id, Id)> = modes
        .flat_map(|&mode| {
            module
                .ids_from(mode, 3)
                .map(move |id| (module.id(mode, 1), id))
        })
        .collect();
    for global in &module.globals {
        if matches!(global.op, Op::SpecConstantComposite)
            && module.decoration(global.id, Decoration::BuiltIn).is_some()
        {
            roots.push((Id::NONE, global.id));
        }
    }
    let mut constants: BTreeMap<Id, Vec<Id>> = BTreeMap::new();
    for (&(owner, _), reach) in roots
        .iter()
        .zip(graph.uses.reach_each(roots.iter().map(|root| root.1)))
    {
        constants.entry(owner).or_default().extend(reach.ids);
    }
    constants
}

/// Which claim holds each place, for each group.
#[derive(Default)]
pub(super) struct Holders(BTreeMap<BindPoint, Vec<(Group, usize)>>);

impl Holders {
    pub fn take(&mut self, place: BindPoint, claim: usize, audience: &Audience) {
        let holders = self.0.entry(place).or_default();
        for group in audience.groups() {
            if let Err(at) = holders.binary_search_by_key(&group, |holder| holder.0) {
                holders.insert(at, (group, claim));
            }
        }
    }

    /// The earliest claim on `place` that is in one of the groups `rivals`.
    pub fn rival(&self, place: BindPoint, rivals: &[Group]) -> Option<usize> {
        let holders = self.0.get(&place)?;
        let found = rivals
            .iter()
            .filter_map(|group| holders.binary_search_by_key(group, |holder| holder.0).ok());
        found.map(|at| holders[at].1).min()
    }

    /// Places the pinned claims.
    pub fn of_pins(module: &Module, claims: &mut [Claim]) -> Result<Self, Diagnostic> {
        let mut holders = Self::default();
        for at in 0..claims.len() {
            let Some(pin) = claims[at].pin else { continue };
            if let Some(rival) = holders.rival(pin, &claims[at].audience.rivals()) {
                let [a, b] = [rival, at].map(|claim| mention(module, claims[claim].ids[0]));
                return Err(Diagnostic::new(
                    ErrorKind::Binding,
                    format!("{a} and {b} are both pinned to {pin}, and are used together"),
                ));
            }
            holders.take(pin, at, &claims[at].audience);
            (claims[at].place, claims[at].reason) = (pin, "pinned".into());
        }
        Ok(holders)
    }
}

/// The reason for leaving `place` to `rival`.
pub(super) fn taken_by(module: &Module, place: BindPoint, rival: &Claim) -> String {
    let (name, file) = (
        module.display_name(rival.ids[0]),
        module.location(rival.ids[0]).file,
    );
    format!(
        "{place} is {} `{name}` ({file})",
        if rival.pin.is_some() {
            "pinned for"
        } else {
            "taken by"
        }
    )
}
