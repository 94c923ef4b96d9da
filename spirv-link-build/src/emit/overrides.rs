//! Applies `[generate.layout]`.

use super::layout::Entry;
use super::options::{GenerateOptions, LayoutOverride, Output};
use crate::base::{Diagnostic, Error, ErrorKind, Result, sampler_name};
use crate::reflect::{Binding, BindingKind};

/// Whether `resource` is the sampler that a key or a pin named `image` also holds for.
pub(super) fn is_sampler_of(image: &str, resource: &Binding) -> bool {
    resource.kind == BindingKind::Sampler && resource.name == sampler_name(image)
}

impl LayoutOverride {
    /// How closely the key names the resource; `None` if it does not.
    fn rank(&self, output: &str, resource: &Binding) -> Option<u8> {
        let scoped = self
            .key
            .strip_prefix(output)
            .and_then(|key| key.strip_prefix("::"));
        let name = scoped.unwrap_or(&self.key);
        let direct = name == resource.name;
        (direct || is_sampler_of(name, resource))
            .then_some(u8::from(scoped.is_some()) * 2 + u8::from(direct))
    }
}

pub(super) fn apply(entry: &mut Entry<'_>, output: &Output<'_>, options: &GenerateOptions) {
    let ranked = |given| {
        Some((
            LayoutOverride::rank(given, output.name, entry.resource)?,
            given,
        ))
    };
    let mut matching: Vec<_> = options.layout.iter().filter_map(ranked).collect();
    matching.sort_by_key(|&(rank, _)| rank);
    for (_, given) in matching {
        entry.filtering = given.filtering.unwrap_or(entry.filtering);
        if entry.size.is_some() {
            entry.dynamic_offset = given.dynamic_offset.unwrap_or(entry.dynamic_offset);
        }
        if entry.resource.count == 0 {
            entry.count = given.count.or(entry.count);
        }
    }
}

/// Refuses an override that would have no effect.
pub(super) fn check(outputs: &[Output<'_>], options: &GenerateOptions) -> Result<()> {
    use BindingKind::{CombinedImageSampler, SampledImage, Sampler};
    let resources = || {
        outputs.iter().flat_map(|output| {
            output
                .reflection
                .bindings
                .iter()
                .map(|resource| (output.name, resource))
        })
    };
    let mut faults = Vec::new();
    for given in &options.layout {
        let key = &given.key;
        let fault =
            |message| Diagnostic::new(ErrorKind::Config, message).at(given.location.clone());
        let named = resources().filter(|(output, resource)| given.rank(output, resource).is_some());
        let named: Vec<_> = named.map(|(_, resource)| resource).collect();
        if named.is_empty() {
            let known: Vec<_> = resources()
                .flat_map(|(output, r)| [r.name.clone(), format!("{output}::{}", r.name)])
                .collect();
            let message = format!("no output uses a resource named `{key}`");
            faults.push(fault(message).suggest(key, known.iter().map(String::as_str)));
            continue;
        }
        let filters =
            |r: &&Binding| matches!(r.kind, Sampler | SampledImage | CombinedImageSampler);
        for (setting, is_set, applies, to) in [
            (
                "filtering",
                given.filtering.is_some(),
                named.iter().any(filters),
                "a sampled image or sampler",
            ),
            (
                "dynamic-offset",
                given.dynamic_offset.is_some(),
                named.iter().any(|r| r.ty.is_some()),
                "a buffer",
            ),
            (
                "count",
                given.count.is_some(),
                named.iter().any(|r| r.count == 0),
                "an array without a length",
            ),
        ] {
            if is_set && !applies {
                let note = format!(
                    "`{key}` is a {} from {}",
                    named[0].kind.name(),
                    named[0].source
                );
                faults.push(fault(format!("`{setting}` applies only to {to}")).note(note));
            }
        }
        if given.count == Some(0) {
            faults.push(fault(format!("the `count` of `{key}` must be at least 1")));
        }
    }
    Error::check(faults)
}
