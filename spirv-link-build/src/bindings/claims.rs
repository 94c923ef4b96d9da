//! Claims: the resources and constants that need a slot or an id, in order of priority.

use spirv::Op;

use super::visibility::{Domain, Visibility};
use crate::analysis::CallGraph;
use crate::base::{
    BindPoint, Diagnostic, ErrorKind, LinkOptions, Map, OnCollision, Set, Sort, Target,
};
use crate::module::{Id, Module, Role, Sharing, TranslationUnit};
use crate::reflect::kind_of;

/// A resource or specialization constant that an entry point uses, with its aliases.
pub(super) struct Claim {
    pub ids: Vec<Id>,
    pub declared: BindPoint,
    pub pin: Option<BindPoint>,
    pub visibility: Visibility,
    /// Whether it is the sampler of a combined image sampler, which had no slot of its own.
    pub is_split: bool,
    /// Whether a file with an entry point declares it, so that an application may count on its number.
    pub is_of_shader: bool,
    pub point: BindPoint,
    /// Why `point` is not `declared`.
    pub reason: String,
    /// The claim that has taken its declared place.
    pub displaced_by: Option<usize>,
}

pub(super) fn collect(
    module: &Module,
    graph: &CallGraph,
    samplers: &[(Id, Id)],
    options: &LinkOptions,
) -> Vec<Claim> {
    let mut claims = declared(module, samplers, options);
    // For each node of the graph, the position of its claim plus one, or 0.
    let mut claim_of = vec![0; graph.uses.node_count()];
    for (claim, number) in claims.iter().zip(1..) {
        for &id in &claim.ids {
            claim_of[graph.uses.node(id)] = number;
        }
    }
    claim_of[0] = 0;
    let sizes = size_constants(module, graph);
    for (at, (entry, reach)) in module.entry_points.iter().zip(&graph.reaches).enumerate() {
        let size = |owner| match sizes.get(&owner) {
            Some(ids) if entry.stage.has_workgroups() => &ids[..],
            _ => &[],
        };
        for list in [
            &reach.ids[..],
            size(entry.function),
            size(Id::NONE),
            &module.tracked.overrides,
        ] {
            for &id in list {
                if let claim @ 1.. = claim_of[graph.uses.node(id)] {
                    claims[claim - 1].visibility.add(at, entry.stage);
                }
            }
        }
    }
    claims.retain(|claim| !claim.visibility.is_empty());
    // An application sets an output's overrides together, so two modules' must never share an id.
    let is_own_constant =
        |id| module.def(id).is_specializable() && module.sharing(id) == Sharing::Private;
    for claim in claims.iter_mut().filter(|it| is_own_constant(it.ids[0])) {
        claim.visibility = Visibility::default();
        for (at, entry) in module.entry_points.iter().enumerate() {
            claim.visibility.add(at, entry.stage);
        }
    }
    claims
}

/// A claim for all that is declared, used or not, in input order.
fn declared(module: &Module, samplers: &[(Id, Id)], options: &LinkOptions) -> Vec<Claim> {
    let images: Map<Id, Id> = samplers
        .iter()
        .map(|&(image, sampler)| (sampler, image))
        .collect();
    let mut placed: Vec<(Id, BindPoint)> = Vec::new();
    for &global in &module.globals {
        if let Some(point) = module.bind_point(global) {
            placed.push((global.id, point));
        }
    }
    let of_shaders = Set::from_iter(module.tracked.declared_by_shaders.iter().copied());
    let last_shader = module
        .entry_points
        .iter()
        .map(|it| module.file_of(it.function))
        .max()
        .flatten();
    // Ids grow in input order. A module that is composed into one stage comes after all stages.
    placed.order_by_key(|&(id, _)| {
        let first = *images.get(&id).unwrap_or(&id);
        let rank = match module.unit_of(first) {
            TranslationUnit(file, unit)
                if module.has_role(first, Role::Included) && !of_shaders.contains(&first) =>
            {
                (file.max(last_shader), Some((file, unit)))
            }
            TranslationUnit(file, _) => (file, None),
        };
        (rank, first, id != first)
    });

    let roots = alias_roots(module, options);

    let mut claims: Vec<Claim> = Vec::new();
    let pins = Some(&options.bindings.pins).filter(|pins| !pins.is_empty());
    let pin_of = |id| pins?.get(&module.resource_name(id)?).copied();
    let mut by_root: Map<(Id, BindPoint), usize> = Map::new();
    for (id, declared) in placed {
        let pin = pin_of(id).filter(|pin| pin.is_kind_of(declared));
        let mut at = claims.len();
        if let Some(&root) = roots.get(&id) {
            let group = *by_root.entry((root, declared)).or_insert(at);
            // Aliases are separated only if they are pinned to different places.
            if claims
                .get(group)
                .is_none_or(|claim| claim.pin.zip(pin).is_none_or(|(a, b)| a == b))
            {
                at = group;
            }
        }
        if at == claims.len() {
            let (visibility, is_split) = (Visibility::default(), images.contains_key(&id));
            claims.push(Claim {
                ids: Vec::new(),
                declared,
                pin,
                visibility,
                is_split,
                is_of_shader: false,
                point: declared,
                reason: String::new(),
                displaced_by: None,
            });
        }
        claims[at].ids.push(id);
        claims[at].is_of_shader |= of_shaders.contains(&id) && !claims[at].is_split;
        claims[at].pin = claims[at].pin.or(pin);
    }
    claims
}

/// Whether resources that one file puts on one slot stay together.
pub(crate) fn keeps_aliases(target: Target, policy: Option<OnCollision>) -> bool {
    target != Target::Wgpu && policy != Some(OnCollision::Shift)
}

/// Maps each alias to the id that represents its group.
fn alias_roots(module: &Module, options: &LinkOptions) -> Map<Id, Id> {
    let parts_resources = !keeps_aliases(options.target, options.on_collision);
    let mut roots: Map<Id, Id> = Map::new();
    let root = |roots: &Map<Id, Id>, mut id| {
        while let Some(&next) = roots.get(&id).filter(|&&next| next != id) {
            id = next;
        }
        id
    };
    for pair in module
        .tracked
        .aliases
        .iter()
        .filter(|pair| !(parts_resources && module.def(pair[0]).is_variable()))
    {
        let [a, b] = pair.map(|id| root(&roots, id));
        roots.extend([(a, a.min(b)), (b, a.min(b))]);
    }
    roots.keys().map(|&id| (id, root(&roots, id))).collect()
}

/// The constants in each entry function's workgroup size. The key `Id::NONE` applies to all.
fn size_constants(module: &Module, graph: &CallGraph) -> Map<Id, Vec<Id>> {
    let modes = module
        .modes
        .iter()
        .filter(|mode| matches!(mode.op, Op::ExecutionModeId));
    let operands = modes.flat_map(|&mode| {
        module
            .operands(mode)
            .skip(1)
            .map(move |id| (module.mode_owner(mode), id))
    });
    let mut roots = Vec::from_iter(operands);
    roots.extend(module.workgroup_constants().map(|it| (Id::NONE, it.id)));
    let mut constants: Map<Id, Vec<Id>> = Map::new();
    for (&(owner, _), reach) in roots
        .iter()
        .zip(graph.uses.reach_each(roots.iter().map(|root| root.1)))
    {
        constants.entry(owner).or_default().extend(reach.ids);
    }
    constants
}

/// Which claim holds each point, for each domain.
#[derive(Default)]
pub(super) struct Occupancy(Map<BindPoint, Vec<(Domain, usize)>>);

impl Occupancy {
    pub fn take(&mut self, point: BindPoint, claim: usize, visibility: &Visibility) {
        let occupants = self.0.entry(point).or_default();
        for domain in visibility.domains() {
            if let Err(at) = occupants.binary_search_by_key(&domain, |it| it.0) {
                occupants.insert(at, (domain, claim));
            }
        }
    }

    /// The earliest claim on `point` that is in one of the domains `overlapping`.
    pub fn occupant(&self, point: BindPoint, overlapping: &[Domain]) -> Option<usize> {
        let occupants = self.0.get(&point)?;
        let found = overlapping
            .iter()
            .filter_map(|domain| occupants.binary_search_by_key(domain, |it| it.0).ok());
        found.map(|at| occupants[at].1).min()
    }

    /// Places the pinned claims. Two stages may know one descriptor by two names.
    pub fn of_pins(
        module: &Module,
        claims: &mut [Claim],
        target: Target,
    ) -> Result<Self, Diagnostic> {
        let mut occupants = Self::default();
        for at in 0..claims.len() {
            let Some(pin) = claims[at].pin else { continue };
            let own = &claims[at];
            let needs_own_slot = |other: &usize| !can_alias(module, [&claims[*other], own], target);
            let other = occupants.occupant(pin, &own.visibility.entry_points());
            if let Some(other) = other.or(occupants
                .occupant(pin, &own.visibility.overlapping())
                .filter(needs_own_slot))
            {
                let ids = [other, at].map(|claim| claims[claim].ids[0]);
                let [a, b] = ids.map(|id| module.mention(id));
                let message =
                    format!("{a} and {b} are both pinned to {pin}, and are used together");
                return Err(module.clash(ErrorKind::Binding, ids, message));
            }
            occupants.take(pin, at, &claims[at].visibility);
            (claims[at].point, claims[at].reason) = (pin, "pinned".into());
        }
        Ok(occupants)
    }
}

/// Whether one descriptor, or one value, can serve both.
pub(super) fn can_alias(module: &Module, claims: [&Claim; 2], target: Target) -> bool {
    let [a, b] = claims.map(|claim| claim.ids[0]);
    target != Target::Wgpu
        && match module.def(a).is_variable() {
            true => kind_of(module, a).shared_with(kind_of(module, b)).is_some(),
            false => module.type_of(a) == module.type_of(b),
        }
}

/// The report's reason for a move away from `point`, which `other` has.
pub(super) fn taken_by(module: &Module, point: BindPoint, other: &Claim) -> String {
    let (name, file) = (
        module.display_name(other.ids[0]),
        module.location(other.ids[0]).file,
    );
    let how = other.pin.map_or("taken by", |_| "pinned for");
    format!("{point} is {how} `{name}` ({file})")
}
