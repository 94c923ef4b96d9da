//! Groups the outputs into families. A family is one output, or all permutations of one `[link]`
//! table, and becomes one module of `shaders.rs`.

use super::interface::{OutputInterface, VertexInput};
use super::key::Key;
use super::merge::{Distinct, PerPermutation};
use super::names::{Case, Identifier, ItemPath, Namer, qualify_repeats};
use super::pipelines::find_pipelines;
use super::structs::StructUse;
use super::vertex_buffer::VertexBuffer;
use crate::base::{Map, Sort, Stage, Target};
use crate::reflect::Reflection;

pub struct Family<'a> {
    pub name: &'a str,
    pub key: Key<'a>,
    /// The outputs are in the order of the key's permutations, and list the same entry points.
    pub outputs: Vec<OutputInterface<'a>>,
    pub entries: Vec<Entry<'a>>,
    /// Lists the entry points of each pipeline. This is `None` if they cannot be told.
    pub pipelines: Option<Vec<Vec<usize>>>,
    /// With live reload: the name of that module, and the position of the family's first output among all.
    pub live: Option<(Identifier, usize)>,
}

pub struct Entry<'a> {
    pub name: &'a str,
    pub stage: Stage,
    /// Whether only some permutations have it.
    pub is_optional: bool,
    constant: Identifier,
    /// Names its item in the module `entry_points`.
    pub value: Identifier,
    /// Names its function in the module of each API.
    pub function: Identifier,
}

pub struct TypeAlias {
    pub name: Identifier,
    pub target: ItemPath,
}

impl<'a> Family<'a> {
    pub fn group(outputs: Vec<OutputInterface<'a>>) -> Vec<Self> {
        let linked = outputs.iter().map(|it| &it.linked);
        let distinct = Distinct::new(linked.map(|it| (it.family_name(), it.family.is_some())));
        let mut families = Vec::from_iter(distinct.firsts.iter().map(|_| Vec::new()));
        for (output, family) in outputs.into_iter().zip(distinct.groups) {
            families[family].push(output);
        }
        families.into_iter().map(Self::new).collect()
    }

    fn new(mut outputs: Vec<OutputInterface<'a>>) -> Self {
        let (name, mut key) = (outputs[0].linked.family_name(), Key::default());
        if let Some((_, table)) = outputs[0].linked.family {
            let numbers = Map::from_iter(table.members.iter().map(|it| (&*it.1, it.0)));
            outputs.order_by_key(|it| numbers[it.linked.name]);
            key = Key::new(table);
        }
        let entries = name_entry_points(&outputs, &key);
        Self {
            name,
            key,
            entries,
            pipelines: find_pipelines(&outputs),
            live: None,
            outputs,
        }
    }

    pub fn target(&self) -> Target {
        self.outputs[0].linked.target
    }

    pub fn reflections(&self) -> impl ExactSizeIterator<Item = &'a Reflection> {
        self.outputs.iter().map(|it| it.reflection)
    }

    pub fn has_overrides(&self) -> bool {
        self.reflections().any(|it| !it.spec_constants.is_empty())
    }

    pub fn has_optional_entries(&self) -> bool {
        self.entries.iter().any(|it| it.is_optional)
    }

    /// The vertex stages that are no pipeline by themselves. Each gets one that draws only depth.
    pub fn paired_vertex_stages(&self) -> impl Iterator<Item = usize> {
        let is_paired = |&at: &usize| {
            self.pipelines
                .as_ref()
                .is_some_and(|it| !it.contains(&vec![at]))
        };
        let vertex = (0..self.entries.len()).filter(|&at| self.entries[at].stage == Stage::Vertex);
        vertex.filter(is_paired)
    }

    /// Each vertex stage that has inputs, with its buffers by slot.
    pub fn vertex_slots(&self) -> Vec<(&VertexInput<'a>, Vec<PerPermutation<VertexBuffer>>)> {
        let lists = self.outputs.iter().map(|it| &it.vertex_inputs);
        let stages = PerPermutation::merge(lists, |it| it.entry);
        Vec::from_iter(stages.iter().map(|inputs| {
            let lists = (inputs.0.iter()).map(|it| it.map_or(Vec::new(), |it| it.buffers.clone()));
            (
                *inputs.first(),
                PerPermutation::merge(lists, |it| it.element.name.clone()),
            )
        }))
    }

    pub fn join_entries(&self, entries: &[usize]) -> String {
        Vec::from_iter(entries.iter().map(|&at| &*self.entries[at].constant.word)).join(" ")
    }

    /// Gives each struct an alias for its type in the module `types`. A struct that differs between
    /// permutations gets several, which are named after the axis that makes the difference.
    pub fn aliases(
        &self,
        structs: &[PerPermutation<&StructUse>],
        types: &Identifier,
    ) -> Vec<TypeAlias> {
        let (mut names, mut targets) = (Vec::new(), Vec::new());
        for each in structs {
            let distinct = Distinct::new(each.0.iter().map(|it| it.map(|it| &it.identifier)));
            let firsts = distinct.firsts.iter();
            let versions = Vec::from_iter(firsts.filter_map(|&at| Some((at, each.0[at]?))));
            for &(at, StructUse { name, identifier }) in &versions {
                names.push(match versions.len() {
                    1 => name.trim_end().into(),
                    _ => name.clone() + &self.key.distinguish(at, &distinct.groups),
                });
                targets.push(types.join(identifier));
            }
        }
        let aliases = Namer::new(Case::Camel).all(names).into_iter().zip(targets);
        Vec::from_iter(aliases.map(|(name, target)| TypeAlias { name, target }))
    }
}

/// The stage is added to a name that several entry points have.
fn name_entry_points<'a>(outputs: &[OutputInterface<'a>], key: &Key) -> Vec<Entry<'a>> {
    let entries = &outputs[0].reflection.entry_points;
    let names = qualify_repeats(entries.iter().map(|it| &*it.name), |at, name| {
        format!("{name} {}", entries[at].stage)
    });
    let constants = Namer::new(Case::Upper).all(names);
    let functions = Namer::new(Case::Snake).all(constants.iter().map(|it| &it.word));
    let each = entries.iter().zip(constants).zip(functions).enumerate();
    Vec::from_iter(each.map(|(at, ((entry, constant), function))| Entry {
        is_optional: !outputs.iter().all(|it| it.has_entry(at)),
        name: &entry.name,
        stage: entry.stage,
        value: key.value_name(&constant.word),
        constant,
        function,
    }))
}
