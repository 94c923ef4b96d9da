//! Improves the errors for prototypes that nothing has supplied.

use super::search::{Search, prototypes};
use crate::base::{Diagnostic, Error, ErrorKind, Result, Set, decode, mentions, nearest};
use crate::project::{Discovery, LinkInput, OutputPlan, Selection};
use crate::steps::{Objects, Product, link_alone};

impl Search<'_> {
    /// Returns the errors of the fallbacks that did not compile, if one of them may be the cause.
    pub fn explain_unresolved(
        &self,
        outputs: &[OutputPlan],
        products: &mut [Result<Product>],
        objects: &Objects,
    ) -> Vec<Diagnostic> {
        let Some(discovery) = self
            .plan
            .discovery
            .as_ref()
            .filter(|_| products.iter().any(Result::is_err))
        else {
            return Vec::new();
        };
        let failed = discovery
            .files
            .iter()
            .filter(|it| !it.is_listed && objects.error(it.compilation).is_some());
        let failed = failed.map(|it| objects.compilations.get(it.compilation));
        let reported = failed.filter(|it| it.selection != Selection::OnDemand);
        let texts = Vec::from_iter(reported.map(|it| decode(&it.source.bytes)));
        // A library that does not compile would show again as every prototype that it supplies.
        let is_explained = |fault: &Diagnostic| {
            let name = fault
                .subject()
                .filter(|_| fault.kind == ErrorKind::Unresolved);
            name.is_some_and(|name| texts.iter().any(|text| mentions(text, name)))
        };
        let mut is_any_left = false;
        for (output, product) in outputs.iter().zip(products) {
            let Some(error) = product.as_mut().err().filter(|it| is_unresolved(it)) else {
                continue;
            };
            if let Some(wider) = self.with_near_misses(output, discovery, objects)
                && let Some(Err(better)) = link_alone(&[wider], objects).pop()
                && is_unresolved(&better)
            {
                *error = better;
            }
            error.diagnostics.retain(|fault| !is_explained(fault));
            is_any_left |= !error.diagnostics.is_empty();
        }
        let tried = self.fallbacks.tried.iter().filter(|_| is_any_left);
        tried
            .filter_map(|&id| objects.error(id))
            .flat_map(|it| it.diagnostics.clone())
            .collect()
    }

    /// Returns `output` with the libraries that its missing functions may have meant, so that the
    /// linker can suggest their names. Returns `None` if there are no such libraries.
    fn with_near_misses(
        &self,
        output: &OutputPlan,
        discovery: &Discovery,
        objects: &Objects,
    ) -> Option<OutputPlan> {
        let exporters = || {
            self.libraries
                .exporters
                .iter()
                .chain(&self.fallbacks.exporters)
        };
        let first_exporter = |name: &str| Some(exporters().find(|it| it.0 == name)?.1[0]);
        let members = Set::from_iter(output.compilations());
        let missing = members.iter().flat_map(|&id| prototypes(id, objects));
        let near = missing
            .filter(|name| first_exporter(name).is_none())
            .filter_map(|name| {
                let library = first_exporter(nearest(&name, exporters().map(|it| &**it.0))?)?;
                Some(discovery.compiled_for(library, &output.options))
            });
        let (near, mut wider) = (Set::from_iter(near), output.clone());
        wider.members.extend(
            near.difference(&members)
                .map(|&id| LinkInput::new(id, None)),
        );
        (wider.members.len() > output.members.len()).then_some(wider)
    }
}

fn is_unresolved(error: &Error) -> bool {
    error.diagnostics[0].kind == ErrorKind::Unresolved
}
