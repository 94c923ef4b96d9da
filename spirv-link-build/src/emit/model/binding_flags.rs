//! Checks the Vulkan layouts against the rules for binding flags, push descriptors and mutable descriptors.

use super::descriptor::Descriptor;
use super::family::Family;
use super::layout::{ApiLayouts, PipelineLayout, SetLayout};
use crate::base::{Diagnostic, Error, Result, Set};
use crate::emit::options::GenerateOptions;
use crate::reflect::BindingKind;

/// Says which descriptor breaks a rule, and how.
type Breach<'a, 'b> = (&'b Descriptor<'a>, String);

/// Takes the layouts as they are after sharing, which can bring other resources into a set.
pub fn check_binding_flags(
    families: &[Family],
    layouts: &[ApiLayouts],
    options: &GenerateOptions,
) -> Result<()> {
    let (mut errors, mut seen) = (Vec::new(), Set::new());
    for (family, layouts) in families.iter().zip(layouts) {
        let Ok(Some(layouts)) = layouts else { continue };
        let breaches = layouts
            .iter()
            .flatten()
            .filter_map(|it| first_breach(it, options));
        for (descriptor, cause) in breaches.filter(|it| seen.insert(it.1.clone())) {
            let mut error = Diagnostic::config(format!("in the output `{}`, {cause}", family.name));
            if let Some(given) = options
                .layout
                .iter()
                .find(|it| it.names(family.name, descriptor.resource))
            {
                error = error.at(given.location.clone());
            }
            errors.push(error);
        }
    }
    Error::check(errors)
}

fn first_breach<'a, 'b>(
    layout: &'b PipelineLayout<'a>,
    options: &GenerateOptions,
) -> Option<Breach<'a, 'b>> {
    let mut pushed = layout
        .sets
        .values()
        .filter_map(|set| set.entries.values().find(|it| it.flags.push));
    if let (Some(one), Some(other)) = (pushed.next(), pushed.next()) {
        let (a, b) = (&one.resource.name, &other.resource.name);
        return Some((
            other,
            format!("`{a}` and `{b}` have `push` in two sets, but Vulkan allows only one such set"),
        ));
    }
    if let Some(mutable) = layout
        .entries()
        .find(|it| it.is_mutable() && options.types.vulkano)
    {
        let (name, source) = (&mutable.resource.name, &mutable.resource.source);
        let cause = format!(
            "`{name}` from {source} holds several kinds of resources, but vulkano has no mutable descriptors"
        );
        return Some((mutable, cause));
    }
    layout.sets.values().find_map(breach_in_set)
}

fn breach_in_set<'a, 'b>(set: &'b SetLayout<'a>) -> Option<Breach<'a, 'b>> {
    let find = |test: fn(&Descriptor) -> bool| set.entries.values().find(|it| test(it));
    let (index, last) = (set.index, set.entries.values().next_back()?);
    if let Some(variable) =
        find(|it| it.flags.variable_count).filter(|it| it.resource.binding != last.resource.binding)
    {
        let (name, later) = (&variable.resource.name, &last.resource.name);
        let cause = format!(
            "`{name}` has `variable-count`, so it must be the last binding of set {index}, but `{later}` comes after it"
        );
        return Some((variable, cause));
    }
    let push = ("has `push`", find(|it| it.flags.push));
    let dynamic = ("has `dynamic-offset`", find(|it| it.dynamic_offset));
    let after_bind = (
        "has `update-after-bind`",
        find(|it| it.flags.update_after_bind),
    );
    let exclusions = [
        (after_bind, dynamic),
        (push, dynamic),
        (push, after_bind),
        (
            push,
            (
                "has `update-unused-while-pending`",
                find(|it| it.flags.update_unused_while_pending),
            ),
        ),
        (
            push,
            ("has `variable-count`", find(|it| it.flags.variable_count)),
        ),
        (
            push,
            (
                "holds several kinds of resources",
                find(|it| it.is_mutable()),
            ),
        ),
    ];
    let both = exclusions
        .into_iter()
        .find_map(|((first, one), (second, other))| {
            let (a, b) = (&one?.resource.name, &other?.resource.name);
            Some((
                one?,
                format!(
                    "`{a}` {first} and `{b}` {second}, but Vulkan does not allow both in one set"
                ),
            ))
        });
    both.or_else(|| {
        let one = find(|it| it.flags.variable_count && it.dynamic_offset);
        let other =
            find(|it| it.flags.update_after_bind && it.kind == BindingKind::InputAttachment);
        let cause = match one {
            Some(_) => "cannot have both `variable-count` and `dynamic-offset`",
            None => "is an input attachment, which cannot have `update-after-bind`",
        };
        one.or(other)
            .map(|it| (it, format!("`{}` {cause}", it.resource.name)))
    })
}
