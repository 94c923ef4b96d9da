//! Applies `[generate.layout]`.

use std::iter::repeat;

use super::layout::Descriptor;
use super::options::{GenerateOptions, LayoutOverride, LinkedOutput, unscoped};
use crate::base::{Diagnostic, Error, ErrorKind, Result, Sort, sampler_name};
use crate::reflect::{Binding, BindingKind};

/// Whether `resource` is the sampler that a key or a pin named `image` also holds for.
pub(super) fn is_sampler_of(image: &str, resource: &Binding) -> bool {
    resource.kind == BindingKind::Sampler && resource.name == sampler_name(image)
}

fn takes_count(resource: &Binding) -> bool {
    resource.count == 0 || resource.count_is_specialized
}

impl LayoutOverride {
    fn fault(&self, message: String) -> Diagnostic {
        Diagnostic::new(ErrorKind::Config, message).at(self.location.clone())
    }

    /// Each setting must apply to one of the resources that the key names.
    fn check_settings(&self, named: &[&Binding], faults: &mut Vec<Diagnostic>) {
        let key = &self.key;
        let mut refuse = |setting: &str, to: &str| {
            let (kind, source) = (named[0].kind.name(), &named[0].source);
            let fault = self.fault(format!("`{setting}` applies only to {to}"));
            faults.push(fault.note(format!("`{key}` is a {kind} from {source}")));
        };
        if self.filtering.is_some() && !named.iter().any(|it| it.kind.takes_part_in_sampling()) {
            refuse("filtering", "a sampled image or sampler");
        }
        if self.dynamic_offset.is_some() && !named.iter().any(|it| it.ty.is_some()) {
            refuse("dynamic-offset", "a buffer");
        }
        if self.count.is_some() && !named.iter().any(|it| takes_count(it)) {
            refuse(
                "count",
                "an array without a length, or with a specialization constant for one",
            );
        }
        if self.count == Some(0) {
            faults.push(self.fault(format!("the `count` of `{key}` must be at least 1")));
        }
    }

    /// How closely the key names the resource; `None` if it does not.
    fn rank(&self, output: &str, resource: &Binding) -> Option<u8> {
        let (name, is_scoped) = unscoped(&self.key, output);
        let direct = name == resource.name;
        (direct || is_sampler_of(name, resource))
            .then_some(u8::from(is_scoped) * 2 + u8::from(direct))
    }
}

pub(super) fn apply(entry: &mut Descriptor, output: &str, options: &GenerateOptions) {
    let ranked = |it| Some((LayoutOverride::rank(it, output, entry.resource)?, it));
    let mut matching: Vec<_> = options.layout.iter().filter_map(ranked).collect();
    matching.order_by_key(|&(rank, _)| rank);
    for (_, given) in matching {
        entry.stated_filtering = given.filtering.or(entry.stated_filtering);
        entry.filtering = given.filtering.unwrap_or(entry.filtering);
        if entry.size.is_some() {
            entry.dynamic_offset = given.dynamic_offset.unwrap_or(entry.dynamic_offset);
        }
        entry.is_harmless = given.always_bound.unwrap_or(entry.is_harmless);
        if takes_count(entry.resource) {
            entry.count = given.count.or(entry.count);
        }
    }
}

/// Refuses an override that would have no effect.
pub(super) fn check(outputs: &[LinkedOutput], options: &GenerateOptions) -> Result<()> {
    let resources = outputs
        .iter()
        .flat_map(|it| repeat(it.table()).zip(&it.reflection.bindings));
    let mut faults = Vec::new();
    for given in &options.layout {
        let key = &given.key;
        let named = (resources.clone()).filter(|(output, it)| given.rank(output, it).is_some());
        let named: Vec<_> = named.map(|(_, resource)| resource).collect();
        if named.is_empty() {
            let names =
                |(output, it): (_, &Binding)| [it.name.clone(), format!("{output}::{}", it.name)];
            let known = Vec::from_iter(resources.clone().flat_map(names));
            let fault = given.fault(format!("no output uses a resource named `{key}`"));
            faults.push(fault.suggest(key, known.iter().map(String::as_str)));
        } else {
            given.check_settings(&named, &mut faults);
        }
    }
    Error::check(faults)
}
