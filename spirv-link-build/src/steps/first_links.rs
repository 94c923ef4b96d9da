//! Learns which slots each output would have if it were linked alone.
//!
//! An output whose resources then move is linked a second time. Most edits leave those moves as they
//! were, so the first link already makes the moves of the last build, and then it is the only one.

use std::path::PathBuf;

use super::context::Pass;
use super::link::link_each;
use super::objects::Objects;
use super::product::Product;
use crate::base::{Map, Relocations, Result, Set, Slot, Sort, Stored};
use crate::host::files;
use crate::project::OutputPlan;
use crate::reflect::Binding;

pub(super) struct FirstLink {
    pub product: Product,
    /// The moves that `product` has been linked with.
    pub relocations: Relocations,
    /// Its resources before those moves.
    pub bindings: Vec<Binding>,
    /// The slots among those that a compiler has chosen.
    pub renumbered: Set<Slot>,
}

impl FirstLink {
    fn without_moves(product: Product) -> Result<Self> {
        let (reflection, info) = product.described()?;
        Ok(Self {
            relocations: Relocations::new(),
            bindings: reflection.bindings.clone(),
            renumbered: info.renumbered.iter().copied().collect(),
            product,
        })
    }

    /// Returns `None` if the moves do not fit the output, so that they cannot be undone.
    fn with_moves(product: Product, relocations: Relocations) -> Option<Self> {
        if product.described().ok()?.1.has_stray_relocations {
            return None;
        }
        let mut link = Self::without_moves(product).ok()?;
        let before = Map::from_iter(relocations.iter().map(|((old, _), (new, _))| (*new, *old)));
        for binding in &mut link.bindings {
            if let Some(&old) = before.get(&binding.slot()) {
                relocations.get(&(old, binding.name.clone()))?;
                (binding.set, binding.binding) = (old.set, old.binding);
            }
        }
        link.bindings.order_by_key(Binding::slot);
        let renumbered = link.renumbered.iter();
        link.renumbered = renumbered.map(|it| *before.get(it).unwrap_or(it)).collect();
        link.relocations = relocations;
        Some(link)
    }

    /// Pairs the link with the moves that it should have. It keeps its own if those differ only in
    /// their reasons, which reach nothing but messages.
    fn with_wanted_moves(self, wanted: Relocations) -> (Self, Relocations) {
        let slots =
            |all: &Relocations| Vec::from_iter(all.iter().map(|(from, to)| (from.clone(), to.0)));
        let relocations = match slots(&wanted) == slots(&self.relocations) {
            true => self.relocations.clone(),
            false => wanted,
        };
        (self, relocations)
    }
}

fn path(objects: &Objects) -> PathBuf {
    objects.context.out.state().join("relocations")
}

/// Keeps the moves of each output for the next build. A failure costs that build only time.
pub(super) fn remember(relocations: &Map<String, Relocations>, objects: &Objects) {
    let _ = files::write(&path(objects), &relocations.to_record());
}

/// The user's passes do not run in these links.
pub(super) fn link(outputs: &[&OutputPlan], objects: &Objects) -> Vec<Result<FirstLink>> {
    let stored = files::read(&path(objects)).unwrap_or_default();
    let last: Map<String, Relocations> = Map::from_record(&stored).unwrap_or_default();
    let with = |at: usize, relocations: &Relocations| {
        let mut plan = outputs[at].clone();
        plan.options.relocations = relocations.clone();
        plan
    };
    let guesses =
        (0..outputs.len()).filter_map(|at| Some((at, with(at, last.get(&outputs[at].name)?))));
    let (places, plans): (Vec<_>, Vec<_>) = guesses.unzip();
    let (products, mut links) = (link_each(&plans, objects, &[]), Map::new());
    for ((at, plan), product) in places.into_iter().zip(plans).zip(products) {
        let link = product
            .ok()
            .and_then(|it| FirstLink::with_moves(it, plan.options.relocations));
        links.extend(link.map(|it| (at, Ok(it))));
    }

    let others = Vec::from_iter((0..outputs.len()).filter(|at| !links.contains_key(at)));
    let plans = Vec::from_iter(others.iter().map(|&at| outputs[at].clone()));
    for (at, product) in others.into_iter().zip(link_each(&plans, objects, &[])) {
        links.insert(at, product.and_then(FirstLink::without_moves));
    }
    links.into_values().collect()
}

/// Gives each output its moves and the user's passes. It is linked again unless its first link has both.
pub(super) fn finish(
    links: Vec<(&OutputPlan, Result<(FirstLink, Relocations)>)>,
    objects: &Objects,
    passes: &[Pass],
) -> Vec<Result<Product>> {
    let mut plans = Vec::new();
    let done = Vec::from_iter(links.into_iter().map(|(output, link)| match link {
        Ok((first, relocations)) if first.relocations != relocations || !passes.is_empty() => {
            let mut plan = output.clone();
            plan.options.relocations = relocations;
            plans.push(plan);
            None
        }
        link => Some(link.map(|it| it.0.product)),
    }));
    let mut again = link_each(&plans, objects, passes).into_iter();
    done.into_iter()
        .filter_map(|it| it.or_else(|| again.next()))
        .collect()
}

/// Links each output by itself, with the moves that `relocate` gives for its resources.
pub(crate) fn link_and_relocate(
    outputs: &[OutputPlan],
    objects: &Objects,
    passes: &[Pass],
    relocate: impl Fn(&OutputPlan, &[Binding]) -> Relocations,
) -> Vec<Result<Product>> {
    let links = link(&Vec::from_iter(outputs), objects);
    let each = outputs.iter().zip(links).map(|(output, link)| {
        let link = link.map(|link| {
            let wanted = relocate(output, &link.bindings);
            link.with_wanted_moves(wanted)
        });
        (output, link)
    });
    finish(each.collect(), objects, passes)
}
