//! Describes one binding of a set, from its resource and from `[generate.layout]`.

use super::interface::BufferSize;
use crate::base::{Diagnostic, Error, Result, Set, Sort, Stage, sampler_name};
use crate::emit::options::{BindingFlags, LayoutOverride, LinkedOutput, Scope, split_scope};
use crate::reflect::{Binding, BindingKind, DESCRIPTOR_HEAP};

#[derive(Clone)]
pub struct Descriptor<'a> {
    /// Vulkan allows several resources at one binding. This is the first, and `aliases` names the others.
    pub resource: &'a Binding,
    pub aliases: Vec<&'a str>,
    pub kind: BindingKind,
    /// A mutable descriptor holds these kinds too.
    pub other_kinds: Vec<BindingKind>,
    pub flags: BindingFlags,
    pub stages: Set<Stage>,
    /// `None` leaves the length of an array to the application.
    pub count: Option<u32>,
    pub filtering: bool,
    pub stated_filtering: Option<bool>,
    /// wgpu lets a pass have the resource bound without using it.
    pub is_safe_if_unused: bool,
    pub dynamic_offset: bool,
    pub size: Option<BufferSize>,
}

impl Descriptor<'_> {
    pub fn apply_overrides(&mut self, output: &str, overrides: &[LayoutOverride]) {
        let ranked = |it| Some((LayoutOverride::rank(it, output, self.resource)?, it));
        let mut matching = Vec::from_iter(overrides.iter().filter_map(ranked));
        matching.order_by_key(|&(rank, _)| rank);
        for (_, given) in matching {
            self.stated_filtering = given.filtering.or(self.stated_filtering);
            self.filtering = given.filtering.unwrap_or(self.filtering);
            if self.size.is_some() {
                self.dynamic_offset = given.dynamic_offset.unwrap_or(self.dynamic_offset);
            }
            self.is_safe_if_unused = given.always_bound.unwrap_or(self.is_safe_if_unused);
            self.flags = self
                .flags
                .merge(given.flags, |own, given| given.unwrap_or(own));
            if takes_count(self.resource) {
                self.count = given.count.or(self.count);
            } else {
                self.flags.variable_count = false;
            }
        }
    }

    pub fn is_mutable(&self) -> bool {
        !self.other_kinds.is_empty()
    }

    pub fn kinds(&self) -> impl Iterator<Item = BindingKind> {
        [self.kind]
            .into_iter()
            .chain(self.other_kinds.iter().copied())
    }

    /// Whether it is meant to hold several kinds, even where one output uses only one of them.
    pub fn is_heap(&self) -> bool {
        self.is_mutable() || self.resource.name == DESCRIPTOR_HEAP
    }

    /// The application fills such an array element by element, and not with the rest of its set.
    pub fn is_written_apart(&self) -> bool {
        self.resource.array
            && (self.flags.partially_bound || self.flags.variable_count || self.is_heap())
    }

    /// Lets it hold the kinds of `other` too. An element of another kind counts as unbound.
    pub fn add_kinds(&mut self, other: &Self) {
        let new = Vec::from_iter(
            other
                .kinds()
                .filter(|&it| !self.kinds().any(|own| own == it)),
        );
        self.other_kinds.extend(new);
        self.flags.partially_bound |= self.is_mutable();
    }

    /// Widens the descriptor so that it can also stand for `other`.
    pub fn absorb(&mut self, other: &Self) {
        self.stages.extend(&other.stages);
        self.count = self.count.zip(other.count).map(|(a, b)| a.max(b));
        self.filtering |= other.filtering;
        self.dynamic_offset |= other.dynamic_offset;
        self.size = self.size.max(other.size);
        self.flags = self.flags.merge(other.flags, |a, b| a || b);
    }
}

/// An override or a pin for a combined image also applies to the sampler that was split from it.
pub fn is_sampler_of(image: &str, resource: &Binding) -> bool {
    resource.kind == BindingKind::Sampler && resource.name == sampler_name(image)
}

fn takes_count(resource: &Binding) -> bool {
    resource.is_unsized_array() || resource.count_is_specialized
}

impl LayoutOverride {
    fn error(&self, message: String) -> Diagnostic {
        Diagnostic::config(message).at(self.location.clone())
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
        for (setting, is_given) in [
            ("count", self.count.is_some()),
            ("variable-count", self.flags.variable_count.is_some()),
        ] {
            if is_given && !named.iter().any(|it| takes_count(it)) {
                refuse(
                    setting,
                    "an array without a length, or with a specialization constant for one",
                );
            }
        }
        if self.count == Some(0) {
            errors.push(self.error(format!("the `count` of `{key}` must be at least 1")));
        }
    }

    pub(super) fn names(&self, output: &str, resource: &Binding) -> bool {
        self.rank(output, resource).is_some()
    }

    /// Returns `None` unless the key names the resource. A more specific key has a higher rank.
    fn rank(&self, output: &str, resource: &Binding) -> Option<impl Ord + Copy + use<>> {
        let (scope, name) = split_scope(&self.key, output);
        let is_direct = name == resource.name;
        (is_direct || is_sampler_of(name, resource))
            .then_some((scope == Scope::OneOutput, is_direct))
    }
}

/// Refuses a `count` that leaves out an element which the output reads by a constant index.
fn check_counts(output: &LinkedOutput, overrides: &[LayoutOverride], errors: &mut Vec<Diagnostic>) {
    for resource in &output.reflection.bindings {
        let Some(&index) = output.codegen_info.highest_indices.get(&resource.slot()) else {
            continue;
        };
        let with_count = overrides.iter().filter(|it| it.count.is_some());
        let ranked =
            with_count.filter_map(|it| Some((it.rank(output.family_name(), resource)?, it)));
        if let Some((_, given)) = ranked.max_by_key(|it| it.0)
            && let Some(count) = given.count.filter(|&it| u64::from(it) <= index)
        {
            let (key, name) = (&given.key, output.name);
            let error = given.error(format!(
                "the `count` of `{key}` is {count}, but the output `{name}` uses element {index}"
            ));
            errors.push(error.note(format!("`{}` is from {}", resource.name, resource.source)));
        }
    }
}

/// Refuses an override that would have no effect, or that the code of an output contradicts.
pub fn check_layout_overrides(
    outputs: &[LinkedOutput],
    overrides: &[LayoutOverride],
) -> Result<()> {
    let mut errors = Vec::new();
    for given in overrides {
        let (key, mut named) = (&given.key, Vec::new());
        for output in outputs {
            let resources = output.reflection.bindings.iter();
            named.extend(resources.filter(|it| given.names(output.family_name(), it)));
        }
        if !named.is_empty() {
            given.check_settings(&named, &mut errors);
            continue;
        }
        let mut known = Vec::new();
        for output in outputs {
            for Binding { name, .. } in &output.reflection.bindings {
                known.extend([name.clone(), format!("{}::{name}", output.family_name())]);
            }
        }
        let error = given.error(format!("no output uses a resource named `{key}`"));
        errors.push(error.suggest(key, known.iter().map(String::as_str)));
    }
    for output in outputs {
        check_counts(output, overrides, &mut errors);
    }
    Error::check(errors)
}
