//! Links WGSL files as text: copies each declaration that is used, and fills in its holes.

use spirv::Decoration;

use super::adapters::Adapter;
use super::listing::{Hole, Kind};
use super::names::{Namer, Names, describe_override};
use super::sources::{ItemId, Program, Sources, number};
use super::text::Text;
use crate::base::{LinkOptions, Map, Result, Set, Sort};
use crate::module::Module;
use crate::reflect::Reflection;

pub(super) struct Composer<'a> {
    sources: &'a Sources,
    module: &'a Module,
    program: Program,
    adapters: Map<ItemId, ItemId>,
    names: Names,
    /// The `@id` of each override that has one.
    ids: Map<ItemId, u32>,
}

impl<'a> Composer<'a> {
    /// Records the WGSL names of entry points and overrides in `reflection`, and drops the
    /// constants that only the SPIR-V has.
    pub fn new(
        sources: &'a Sources,
        module: &'a Module,
        reflection: &mut Reflection,
        options: &LinkOptions,
    ) -> Self {
        let program = sources.program(module);
        let adapters = sources.adapters(module, &program);
        let mut composer = Self {
            sources,
            module,
            program,
            adapters,
            names: Names::new(),
            ids: Map::new(),
        };
        composer.program.reached.order();
        composer.assign_names(reflection, options);
        composer
    }

    /// Entry points and overrides are named first, since applications refer to them by name.
    fn assign_names(&mut self, reflection: &mut Reflection, options: &LinkOptions) {
        let (
            items,
            Program {
                resolved,
                entry_points,
                reached,
            },
        ) = (&self.sources.items, &self.program);
        let predeclared = reached
            .iter()
            .flat_map(|&it| &items[it].declaration.predeclared);
        let mut namer = Namer::new(predeclared.map(String::as_str));
        // For each item, the declarations that use it, whose locals could shadow its new name.
        let mut uses: Map<ItemId, Set<(ItemId, ItemId)>> = Map::new();
        for &user in reached
            .iter()
            .filter(|&&it| !items[it].declaration.locals.is_empty())
        {
            for named in items[user].references() {
                uses.entry(resolved[named])
                    .or_default()
                    .insert((user, named));
            }
        }
        // An adapter may name any struct.
        let of_adapters = Set::from_iter(
            self.adapters
                .keys()
                .flat_map(|&it| &items[it].declaration.locals)
                .map(String::as_str),
        );
        let is_hidden = |item: ItemId, name: &str| {
            let mut uses = uses
                .get(&item)
                .into_iter()
                .flatten()
                .map(|&(user, named)| [user, named].map(|it| &items[it].declaration));
            uses.any(|[user, named]| named.name != name && user.locals.iter().any(|it| it == name))
                || of_adapters.contains(name)
                    && matches!(
                        items[item].declaration.kind,
                        Kind::Struct { .. } | Kind::Function(_)
                    )
        };

        let names = namer.entry_points(reflection);
        self.names.extend(entry_points.iter().copied().zip(names));
        let overrides = reached.iter().filter_map(|&item| {
            let facts = self.sources.as_override(item)?;
            Some((
                number(self.module, item, Decoration::SpecId)?,
                (item, facts),
            ))
        });
        let overrides = Map::from_iter(overrides);
        let mut wanted = Namer::wanted_for_overrides(reflection).into_iter();
        reflection.spec_constants.retain_mut(|constant| {
            let wanted = wanted.next().unwrap_or_default();
            let Some(&(item, facts)) = overrides.get(&constant.id) else {
                return false;
            };
            let name = namer.name(&wanted, |name| is_hidden(item, name));
            describe_override(constant, Some(facts), &name, options);
            self.ids
                .extend(constant.wgsl_name.is_none().then_some((item, constant.id)));
            self.names.insert(item, name);
            true
        });
        let (adapters, others): (Vec<_>, Vec<_>) = reached
            .iter()
            .partition(|it| self.adapters.contains_key(it));
        for item in others.into_iter().chain(adapters) {
            self.names.entry(item).or_insert_with(|| {
                namer.name(&items[item].declaration.name, |name| is_hidden(item, name))
            });
        }
    }

    pub fn has_aliases(&self) -> bool {
        self.program
            .reached
            .iter()
            .any(|&it| matches!(self.sources.items[it].declaration.kind, Kind::Alias(_)))
    }

    pub fn write(&self, expands_aliases: bool) -> Result<Text> {
        let Sources {
            listings, items, ..
        } = self.sources;
        let files = Set::from_iter(self.program.reached.iter().map(|&it| items[it].file));
        let extensions = Set::from_iter(files.iter().flat_map(|&it| &listings[it].extensions));
        let extensions = String::from_iter(extensions.into_iter().flat_map(|it| [it, ";\n"]));
        // A file's diagnostic filters apply only to its own functions.
        let filters = Set::from_iter(files.iter().map(|&it| &listings[it].filters));
        let common = filters.first().filter(|_| filters.len() == 1);
        let mut code = extensions.clone();
        for filter in common.iter().flat_map(|it| it.iter()) {
            code.extend([filter, ";\n"]);
        }

        // wgpu panics on an override that comes after an array whose length is computed from another.
        let mut order = self.program.reached.clone();
        order.order_by_key(|&at| self.sources.as_override(at).is_none());
        for at in order {
            let (item, function) = (&items[at], self.sources.as_function(at));
            code += if code.is_empty() { "" } else { "\n" };
            for &filter in function
                .iter()
                .filter(|_| common.is_none())
                .flat_map(|it| &it.filters)
            {
                code += &format!("@{} ", listings[item.file].filters[filter]);
            }
            match function.zip(self.adapters.get(&at)) {
                Some((function, &definition)) => {
                    self.fill(at, 0..function.body, expands_aliases, &mut code);
                    let adapter = Adapter {
                        sources: self.sources,
                        resolved: &self.program.resolved,
                        names: &self.names,
                    };
                    code += &adapter.body(at, definition)?;
                }
                None => self.fill(
                    at,
                    0..item.declaration.text.len(),
                    expands_aliases,
                    &mut code,
                ),
            }
            code.push('\n');
        }
        Ok(Text { code, extensions })
    }

    /// Writes these bytes of an item, with its holes filled. naga bounds how deeply aliases nest.
    fn fill(
        &self,
        at: ItemId,
        bytes: std::ops::Range<usize>,
        expands_aliases: bool,
        code: &mut String,
    ) {
        let (item, mut copied) = (&self.sources.items[at], bytes.start);
        let number = |kind| number(self.module, at, kind).unwrap_or(0).to_string();
        for (range, hole) in item
            .declaration
            .holes
            .iter()
            .filter(|it| bytes.contains(&it.0.start))
        {
            *code += &item.declaration.text[copied..range.start];
            copied = range.end;
            match *hole {
                Hole::Group => *code += &number(Decoration::DescriptorSet),
                Hole::Binding => *code += &number(Decoration::Binding),
                Hole::Id => code.extend(
                    self.ids
                        .get(&at)
                        .map(|id| format!("@id({id}){}", if range.is_empty() { " " } else { "" })),
                ),
                Hole::Name(index) => {
                    let meant = self.program.resolved[item.sibling(index)];
                    match &self.sources.items[meant].declaration.kind {
                        Kind::Alias(ty) if expands_aliases && meant != at => {
                            self.fill(meant, ty.clone(), true, code)
                        }
                        _ => *code += &self.names[&meant],
                    }
                }
            }
        }
        *code += &item.declaration.text[copied..bytes.end];
    }
}
