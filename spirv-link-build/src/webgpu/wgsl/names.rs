//! Names at module scope, where WGSL allows each only once.

use naga::keywords::wgsl::RESERVED_SET;

use super::listing::Override;
use super::sources::ItemId;
use crate::base::{LinkOptions, Map, Set, Sort, is_word};
use crate::reflect::{Reflection, SpecConstant, qualify_by_module};

pub(super) type Names = Map<ItemId, String>;

pub(super) struct Namer<'a> {
    /// The built-in names that no declaration may shadow.
    predeclared: Set<&'a str>,
    given: Set<String>,
    counts: Map<String, usize>,
}

impl<'a> Namer<'a> {
    pub fn new(predeclared: impl Iterator<Item = &'a str>) -> Self {
        Self {
            predeclared: predeclared.collect(),
            given: Set::new(),
            counts: Map::new(),
        }
    }

    /// Returns `wanted` if it is a free identifier that `is_hidden` allows, or else a similar one.
    pub fn name(&mut self, wanted: &str, is_hidden: impl Fn(&str) -> bool) -> String {
        let mut stem = wanted.replace(|it: char| it.is_ascii() && !is_word(it), "_");
        if matches!(
            stem.as_bytes(),
            [] | [b'_'] | [b'_', b'_', ..] | [b'0'..=b'9', ..]
        ) {
            stem.insert(0, 'x');
        }
        let mut name = stem.clone();
        while self.predeclared.contains(&*name)
            || self.given.contains(&name)
            || RESERVED_SET.contains(&name)
            || is_hidden(&name)
        {
            let count = self.counts.entry(stem.clone()).or_default();
            *count += 1;
            name = format!("{stem}_{count}");
        }
        self.given.insert(name.clone());
        name
    }

    /// The name that each override should have. Those that several modules declare are named after
    /// them, so that an edit cannot swap their keys.
    pub fn wanted_for_overrides(reflection: &Reflection) -> Vec<String> {
        let constants = reflection.spec_constants.iter();
        let items = Vec::from_iter(constants.map(|it| (&*it.name, &*it.source)));
        let is_repeated = |name| items.iter().filter(|it| it.0 == name).count() > 1;
        let qualified = qualify_by_module(&items).into_iter().zip(&items);
        Vec::from_iter(qualified.map(|(new, it)| {
            if new != it.0 && is_repeated(it.0) {
                new
            } else {
                it.0.into()
            }
        }))
    }

    /// Names each entry point, and says so in `reflection` where the name is new. Those that share
    /// a name get their stages added.
    pub fn entry_points(&mut self, reflection: &mut Reflection) -> Vec<String> {
        let mut counts: Map<String, usize> = Map::new();
        for entry in &reflection.entry_points {
            *counts.entry(entry.name.clone()).or_default() += 1;
        }
        let mut entries = Vec::from_iter(&mut reflection.entry_points);
        entries.order_by_key(|it| counts[&it.name] > 1);
        for entry in entries {
            let name = match counts[&entry.name] {
                1 => self.name(&entry.name, |_| false),
                _ => self.name(&format!("{}_{}", entry.name, entry.stage), |_| false),
            };
            entry.wgsl_name = Some(name).filter(|it| *it != entry.name);
        }
        reflection
            .entry_points
            .iter()
            .map(|it| it.name_in_wgsl().to_owned())
            .collect()
    }
}

/// Records how a pipeline sets an override: by its id if it has an `@id`, and otherwise by `name`.
/// So an `@id` is added only where needed. `source` is its declaration in a WGSL input.
pub(super) fn describe_override(
    constant: &mut SpecConstant,
    source: Option<Override>,
    name: &str,
    options: &LinkOptions,
) {
    let has_id = source.is_none_or(|it| it.has_id)
        || name != constant.name
        || options.bindings.pins.contains_key(name);
    constant.required |= source.is_some_and(|it| it.is_required);
    constant.wgsl_name = (!has_id).then(|| name.into());
}
