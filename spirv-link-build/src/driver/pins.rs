//! Refuses pins that name nothing, which only the whole build can tell.

use crate::base::{Diagnostic, Error, Map, Result};
use crate::project::OutputPlan;
use crate::project::manifest::{Manifest, Settings};
use crate::steps::Product;

pub(super) fn check(
    manifest: &Manifest,
    outputs: &[OutputPlan],
    products: &[Product],
) -> Result<()> {
    let all: Vec<&Product> = products.iter().collect();
    let mut faults = idle_pins(manifest, &manifest.settings, &all, "any output");
    let by_name: Map<&String, _> = outputs.iter().map(|it| &it.name).zip(products).collect();
    for (name, table) in &manifest.tables {
        // A resource may be in only some of a table's variants.
        let outputs = table.outputs(name).into_iter();
        let own = Vec::from_iter(outputs.filter_map(|it| by_name.get(&it.0).copied()));
        let scope = format!("`{name}`");
        faults.extend(idle_pins(manifest, &table.settings, &own, &scope));
    }
    Error::check(faults)
}

fn idle_pins(
    manifest: &Manifest,
    settings: &Settings,
    products: &[&Product],
    scope: &str,
) -> Vec<Diagnostic> {
    let is_used = |name| products.iter().any(|it| it.used_pins.contains(name));
    let idle = settings.pins.iter().filter(|(name, _)| !is_used(*name));
    let faults = idle.map(|(name, pin)| {
        let described = products
            .iter()
            .filter_map(|product| product.described().ok());
        let known = described.flat_map(|(reflection, _)| {
            let resources = reflection.bindings.iter().map(|it| &*it.name);
            resources.chain(reflection.spec_constants.iter().map(|it| &*it.name))
        });
        crate::bindings::idle_pin(name, scope)
            .at(manifest.locate(pin.offset))
            .suggest(name, known)
    });
    faults.collect()
}
