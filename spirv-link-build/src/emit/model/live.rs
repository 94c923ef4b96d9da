//! Decides what the module `live` holds, and what the generated layouts allow a reloaded shader to use.

use super::family::Family;
use super::layout::{ApiLayouts, PipelineLayout};
use super::names::{Case, Identifier, Namer};
use crate::base::{Slot, Stage, stored};

pub struct LiveModule {
    pub name: Identifier,
    /// A module that is off has the same items, which do nothing.
    pub is_on: bool,
    /// The variant of `Output` for each family.
    pub variants: Vec<Identifier>,
}

impl LiveModule {
    /// Also tells each family where its outputs are among all.
    pub fn new(name: Identifier, is_on: bool, families: &mut [Family]) -> Self {
        let mut first = 0;
        for family in families.iter_mut().filter(|_| is_on) {
            family.live = Some((name.clone(), first));
            first += family.outputs.len();
        }
        let variants = Namer::new(Case::Camel).all(families.iter().map(|it| it.name));
        Self {
            name,
            is_on,
            variants,
        }
    }
}

/// A resource that every generated layout for an entry point lets it use.
#[derive(Clone)]
pub(crate) struct VisibleResource {
    pub output: String,
    pub entry: String,
    pub stage: Stage,
    pub slot: Slot,
    pub name: String,
    pub file: String,
}

stored! {
    struct VisibleResource { output, entry, stage, slot, name, file }
}

/// `by_api` has the family's layouts for each API.
pub fn visible_resources(family: &Family, by_api: [&ApiLayouts; 2]) -> Vec<VisibleResource> {
    let mut found = Vec::new();
    for (position, output) in family.outputs.iter().enumerate() {
        for (at, entry) in family.entries.iter().enumerate() {
            let all = by_api
                .iter()
                .filter_map(|it| it.as_ref().ok()?.as_ref())
                .flat_map(|it| &it[position]);
            let layouts = Vec::from_iter(
                all.filter(|it| it.only_for.as_ref().is_none_or(|it| it.contains(&at))),
            );
            let allows = |layout: &&PipelineLayout, slot: Slot| {
                let descriptor = layout
                    .sets
                    .get(&slot.set)
                    .and_then(|it| it.entries.get(&slot.binding));
                descriptor.is_some_and(|it| it.stages.contains(&entry.stage))
            };
            let resources = layouts
                .first()
                .into_iter()
                .flat_map(|it| it.entries())
                .map(|it| it.resource);
            let allowed =
                resources.filter(|resource| layouts.iter().all(|it| allows(it, resource.slot())));
            found.extend(allowed.map(|it| VisibleResource {
                output: output.linked.name.into(),
                entry: entry.name.into(),
                stage: entry.stage,
                slot: it.slot(),
                name: it.name.clone(),
                file: it.source.clone(),
            }));
        }
    }
    found
}
