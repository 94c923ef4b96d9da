//! What one generated module stands for: an output, or all permutations of a table.

use std::collections::HashMap;

use super::code::Code;
use super::interface::OutputInterface;
use super::key::Key;
use super::layout::MOST_PIPELINES;
use super::names::{Case, Namer};
use crate::base::{Diagnostic, ErrorKind, Map, Result, Set, Sort, Stage};
use crate::reflect::{Reflection, Shape, StageVariable};

pub(super) struct Family<'a> {
    pub(super) name: &'a str,
    pub(super) key: Key<'a>,
    /// In the order of the key's `index`. They have the same entry points.
    pub(super) members: Vec<OutputInterface<'a>>,
    /// The entry points of each pipeline. `None` if there are too many, or stages that wgpu's render
    /// and compute pipelines lack.
    pub(super) pipelines: Option<Vec<Vec<usize>>>,
}

impl<'a> Family<'a> {
    /// In the order of their first outputs.
    pub(super) fn all(outputs: Vec<OutputInterface<'a>>) -> Result<Vec<Self>> {
        let (mut families, mut positions) = (Vec::<Self>::new(), Map::new());
        for output in outputs {
            let (name, key) = match output.linked.family {
                Some((table, permutations)) => (table, Some(permutations)),
                None => (output.linked.name, None),
            };
            let at = *positions
                .entry((name, key.is_some()))
                .or_insert(families.len());
            if at == families.len() {
                families.push(Self {
                    name,
                    key: key.map(Key::new).unwrap_or_default(),
                    members: Vec::new(),
                    pipelines: None,
                });
            }
            families[at].members.push(output);
        }
        for family in &mut families {
            family.sort_members()?;
            family.pipelines = family.find_pipelines();
        }
        Ok(families)
    }

    fn sort_members(&mut self) -> Result<()> {
        let Some((table, permutations)) = self.first().linked.family else {
            return Ok(());
        };
        let numbers = Map::<_, _>::from_iter(permutations.members.iter().map(|it| (&*it.1, it.0)));
        self.members.order_by_key(|it| numbers[it.linked.name]);
        let entries = |it: &OutputInterface<'a>| {
            Vec::from_iter(
                it.reflection
                    .entry_points
                    .iter()
                    .map(|entry| (&entry.name, entry.stage)),
            )
        };
        let Some(odd) = self
            .members
            .iter()
            .find(|it| entries(it) != entries(self.first()))
        else {
            return Ok(());
        };
        let message = format!("the permutations of `{table}` differ in their entry points");
        let mut fault = Diagnostic::new(ErrorKind::Config, message);
        for output in [self.first(), odd] {
            let names = entries(output)
                .into_iter()
                .map(|(name, stage)| format!("`{name}` ({stage})"));
            fault = fault.note(format!(
                "`{}` has {}",
                output.linked.name,
                Vec::from_iter(names).join(", ")
            ));
        }
        Err(fault
            .help("give it `variants` instead, each of which has a module of its own")
            .into())
    }

    pub(super) fn first(&self) -> &OutputInterface<'a> {
        &self.members[0]
    }

    /// An expression for what `value` gives the permutation `key`.
    pub(super) fn select(
        &self,
        code: &Code,
        value: impl Fn(&OutputInterface<'a>) -> String,
    ) -> String {
        self.key.select(code, self.members.iter().map(value))
    }

    /// Every item that some member has, in the order of their first appearance, with what each member
    /// has for it. Two of one member with one `identity` stay two.
    pub(super) fn union<'s, T: Copy, I: IntoIterator<Item = T>, K: Eq + std::hash::Hash>(
        &'s self,
        items: impl Fn(&'s OutputInterface<'a>) -> I,
        identity: impl Fn(T) -> K,
    ) -> Vec<(T, Vec<Option<T>>)> {
        let (mut all, mut positions) = (Vec::new(), HashMap::new());
        for (member, output) in self.members.iter().enumerate() {
            let mut repeats = HashMap::<K, u32>::new();
            for item in items(output) {
                let repeat = repeats
                    .entry(identity(item))
                    .and_modify(|it| *it += 1)
                    .or_default();
                let at = *positions
                    .entry((identity(item), *repeat))
                    .or_insert(all.len());
                if at == all.len() {
                    all.push((item, vec![None; self.members.len()]));
                }
                all[at].1[member] = Some(item);
            }
        }
        all
    }

    /// Each compute stage, each vertex stage with each fragment stage that it can feed, and what is
    /// left of those alone. So is a vertex stage that passes nothing on, beside others.
    fn find_pipelines(&self) -> Option<Vec<Vec<usize>>> {
        let entries = &self.first().reflection.entry_points;
        let of =
            |stage| Vec::from_iter((0..entries.len()).filter(|&at| entries[at].stage == stage));
        let [vertex, fragment, compute] = [Stage::Vertex, Stage::Fragment, Stage::Compute].map(of);
        let is_known = vertex.len() + fragment.len() + compute.len() == entries.len();
        (is_known && vertex.len() * fragment.len() <= MOST_PIPELINES).then_some(())?;
        let pairs = vertex
            .iter()
            .flat_map(|&first| fragment.iter().map(move |&second| vec![first, second]));
        let mut all = Vec::from_iter(pairs.filter(|pair| {
            self.members
                .iter()
                .all(|it| feeds(it.reflection, pair[0], pair[1]))
        }));
        let paired = Set::from_iter(all.iter().flatten().copied());
        let is_for_depth =
            |at: &usize| vertex.len() > 1 && vertex.contains(at) && entries[*at].outputs.is_empty();
        all.extend(
            (0..entries.len())
                .filter(|at| !paired.contains(at) || is_for_depth(at))
                .map(|at| vec![at]),
        );
        Some(all)
    }

    /// Words for some of its entry points.
    pub(super) fn name_entries(&self, entries: &[usize]) -> String {
        Vec::from_iter(entries.iter().map(|&at| &*self.first().entry_constants[at])).join(" ")
    }

    /// The function of each entry point.
    pub(super) fn entry_functions(&self) -> Vec<String> {
        Namer::new(Case::Snake).all(&self.first().entry_constants)
    }

    /// A type alias for each struct, which is given with its identifier in `types` for each permutation.
    /// One that differs between those gets several, named after what decides.
    pub(super) fn write_aliases(
        &self,
        structs: Vec<(&str, Vec<Option<&str>>)>,
        types: &str,
        code: &mut Code,
    ) {
        let mut aliases = Vec::new();
        for (name, each) in &structs {
            let mut seen = Set::new();
            let firsts = Vec::from_iter(
                each.iter()
                    .enumerate()
                    .filter_map(|(at, it)| Some((at, (*it)?)))
                    .filter(|it| seen.insert(it.1)),
            );
            let distinction = |at| {
                if firsts.len() > 1 {
                    self.key.distinction(each, at)
                } else {
                    String::new()
                }
            };
            aliases.extend(firsts.iter().map(|&(at, identifier)| {
                (
                    format!("{name} {}", distinction(at)).trim_end().to_owned(),
                    identifier,
                )
            }));
        }
        let names = Namer::new(Case::Camel).all(&Vec::from_iter(aliases.iter().map(|it| &it.0)));
        for (name, (_, identifier)) in names.iter().zip(&aliases) {
            code.doc("The same type in every output that declares it alike.");
            code.line(format!(
                "pub type {name} = {}{types}::{identifier};",
                code.root()
            ));
        }
    }

    pub(super) fn has_overrides(&self) -> bool {
        self.members
            .iter()
            .any(|it| !it.reflection.spec_constants.is_empty())
    }
}

fn feeds(reflection: &Reflection, vertex: usize, fragment: usize) -> bool {
    let covers = |output: &StageVariable, input: &StageVariable| {
        let numbers = |it: &StageVariable| match reflection[it.ty].shape {
            Shape::Scalar { scalar } => Some((scalar, 1)),
            Shape::Vector { scalar, components } => Some((scalar, components)),
            _ => None,
        };
        // Of other types the link has checked what it can.
        output.location == input.location
            && numbers(output)
                .zip(numbers(input))
                .is_none_or(|(a, b)| a.0 == b.0 && a.1 >= b.1)
    };
    let (outputs, inputs) = (
        &reflection.entry_points[vertex].outputs,
        &reflection.entry_points[fragment].inputs,
    );
    inputs
        .iter()
        .all(|input| outputs.iter().any(|output| covers(output, input)))
}
