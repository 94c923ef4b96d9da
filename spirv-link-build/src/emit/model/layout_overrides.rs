//! Applies `[generate.layout]`.

use std::iter::repeat;

use super::descriptor::Descriptor;
use crate::base::{Diagnostic, Error, ErrorKind, Result, Sort, sampler_name};
use crate::emit::options::{GenerateOptions, LayoutOverride, LinkedOutput, Scope, split_scope};
use crate::reflect::{Binding, BindingKind};

/// An override or a pin for a combined image also applies to the sampler that was split from it.
pub fn is_sampler_of(image: &str, resource: &Binding) -> bool {
    resource.kind == BindingKind::Sampler && resource.name == sampler_name(image)
}

fn takes_count(resource: &Binding) -> bool {
    resource.count == 0 || resource.count_is_specialized
}

impl LayoutOverride {
    fn error(&self, message: String) -> Diagnostic {
        Diagnostic::new(ErrorKind::Config, message).at(self.location.clone())
    }

    /// Each setting must apply to one of the resources that the key names.
    fn check_settings(&self, named: &[&Binding], errors: &mut Vec<Diagnostic>) {
        let key = &self.key;
        let mut refuse = |setting: &str, to: &str| {
            let (kind, source) = (named[0].kind.name(), &named[0].source);
            let error = self.error(format!("`{setting}` applies only to {to}"));
            errors.push(error.note(format!("`{key}` is a {kind} from {source}")));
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
            errors.push(self.error(format!("the `count` of `{key}` must be at least 1")));
        }
    }

    /// Returns `None` unless the key names the resource. A more specific key has a higher rank.
    fn rank(&self, output: &str, resource: &Binding) -> Option<u8> {
        let (scope, name) = split_scope(&self.key, output);
        let is_scoped = scope == Scope::OneOutput;
        let direct = name == resource.name;
        (direct || is_sampler_of(name, resource))
            .then_some(u8::from(is_scoped) * 2 + u8::from(direct))
    }
}

pub fn apply(entry: &mut Descriptor, output: &str, options: &GenerateOptions) {
    let ranked = |it| Some((LayoutOverride::rank(it, output, entry.resource)?, it));
    let mut matching: Vec<_> = options.layout.iter().filter_map(ranked).collect();
    matching.order_by_key(|&(rank, _)| rank);
    for (_, given) in matching {
        entry.stated_filtering = given.filtering.or(entry.stated_filtering);
        entry.filtering = given.filtering.unwrap_or(entry.filtering);
        if entry.size.is_some() {
            entry.dynamic_offset = given.dynamic_offset.unwrap_or(entry.dynamic_offset);
        }
        entry.is_safe_if_unused = given.always_bound.unwrap_or(entry.is_safe_if_unused);
        if takes_count(entry.resource) {
            entry.count = given.count.or(entry.count);
        }
    }
}

/// Refuses an override that would have no effect.
pub fn check(outputs: &[LinkedOutput], options: &GenerateOptions) -> Result<()> {
    let resources = outputs
        .iter()
        .flat_map(|it| repeat(it.family_name()).zip(&it.reflection.bindings));
    let mut errors = Vec::new();
    for given in &options.layout {
        let key = &given.key;
        let named = (resources.clone()).filter(|(output, it)| given.rank(output, it).is_some());
        let named: Vec<_> = named.map(|(_, resource)| resource).collect();
        if named.is_empty() {
            let names =
                |(output, it): (_, &Binding)| [it.name.clone(), format!("{output}::{}", it.name)];
            let known = Vec::from_iter(resources.clone().flat_map(names));
            let error = given.error(format!("no output uses a resource named `{key}`"));
            errors.push(error.suggest(key, known.iter().map(String::as_str)));
        } else {
            given.check_settings(&named, &mut errors);
        }
    }
    Error::check(errors)
}
