//! Groups the outputs into families. A family is one output, or all permutations of one `[link]`
//! table, and becomes one module of `shaders.rs`.

use super::interface::OutputInterface;
use super::key::Key;
use super::merge::{Distinct, PerPermutation};
use super::names::{Case, Identifier, ItemPath, Namer, qualify_repeats};
use super::structs::StructUse;
use crate::base::{Diagnostic, Map, Result, Set, Stage, Target};
use crate::reflect::{Reflection, Shape, StageVariable};

pub const MAX_PIPELINES: usize = 64;

pub struct Family<'a> {
    pub name: &'a str,
    pub key: Key<'a>,
    /// The outputs are in the order of the key's permutations, and have the same entry points.
    pub outputs: Vec<OutputInterface<'a>>,
    pub entries: Vec<Entry<'a>>,
    /// Lists the entry points of each pipeline. This is `None` if there are too many, or if a stage
    /// is not a vertex, fragment or compute stage.
    pub pipelines: Option<Vec<Vec<usize>>>,
}

pub struct Entry<'a> {
    pub name: &'a str,
    pub stage: Stage,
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
    pub fn group(outputs: Vec<OutputInterface<'a>>) -> Result<Vec<Self>> {
        let linked = outputs.iter().map(|it| &it.linked);
        let distinct = Distinct::new(linked.map(|it| (it.family_name(), it.family.is_some())));
        let mut families = Vec::from_iter(distinct.firsts.iter().map(|_| Vec::new()));
        for (output, family) in outputs.into_iter().zip(distinct.groups) {
            families[family].push(output);
        }
        families.into_iter().map(Self::new).collect()
    }

    fn new(mut outputs: Vec<OutputInterface<'a>>) -> Result<Self> {
        let (name, mut key) = (outputs[0].linked.family_name(), Key::default());
        if let Some((_, table)) = outputs[0].linked.family {
            let numbers = Map::from_iter(table.members.iter().map(|it| (&*it.1, it.0)));
            outputs.sort_by_key(|it| numbers[it.linked.name]);
            check_entry_points(name, &outputs)?;
            key = Key::new(table);
        }
        let entries = name_entry_points(outputs[0].reflection, &key);
        Ok(Self {
            name,
            key,
            entries,
            pipelines: find_pipelines(&outputs),
            outputs,
        })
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

fn check_entry_points(family: &str, outputs: &[OutputInterface]) -> Result<()> {
    let list = |output: &OutputInterface| {
        let entries = output.reflection.entry_points.iter();
        Vec::from_iter(entries.map(|it| format!("`{}` ({})", it.name, it.stage)))
    };
    let expected = list(&outputs[0]);
    let Some(odd) = outputs.iter().find(|it| list(it) != expected) else {
        return Ok(());
    };
    let message = format!("the permutations of `{family}` differ in their entry points");
    let mut error = Diagnostic::config(message);
    for output in [&outputs[0], odd] {
        let (name, entries) = (output.linked.name, list(output).join(", "));
        error = error.note(format!("`{name}` has {entries}"));
    }
    let help = "give it `variants` instead, each of which has a module of its own";
    Err(error.help(help).into())
}

/// The stage is added to a name that several entry points have.
fn name_entry_points<'a>(reflection: &'a Reflection, key: &Key) -> Vec<Entry<'a>> {
    let entries = &reflection.entry_points;
    let names = qualify_repeats(entries.iter().map(|it| &*it.name), |at, name| {
        format!("{name} {}", entries[at].stage)
    });
    let constants = Namer::new(Case::Upper).all(names);
    let functions = Namer::new(Case::Snake).all(constants.iter().map(|it| &it.word));
    let each = entries.iter().zip(constants).zip(functions);
    Vec::from_iter(each.map(|((entry, constant), function)| Entry {
        name: &entry.name,
        stage: entry.stage,
        value: key.value_name(&constant.word),
        constant,
        function,
    }))
}

/// Pairs each vertex stage with each fragment stage that it can feed. Any other stage is a pipeline
/// by itself. So is a depth-only vertex stage, one without outputs, if there are several.
fn find_pipelines(outputs: &[OutputInterface]) -> Option<Vec<Vec<usize>>> {
    let entries = &outputs[0].reflection.entry_points;
    let of = |stage| Vec::from_iter((0..entries.len()).filter(|&at| entries[at].stage == stage));
    let [vertex, fragment, compute] = [Stage::Vertex, Stage::Fragment, Stage::Compute].map(of);
    let has_others = vertex.len() + fragment.len() + compute.len() < entries.len();
    if has_others || vertex.len() * fragment.len() > MAX_PIPELINES {
        return None;
    }
    let mut all = Vec::new();
    for &from in &vertex {
        let is_fed = |&&to: &&usize| outputs.iter().all(|it| feeds(it.reflection, from, to));
        all.extend(fragment.iter().filter(is_fed).map(|&to| vec![from, to]));
    }
    let paired = Set::from_iter(all.iter().flatten().copied());
    let is_depth_only =
        |at| vertex.len() > 1 && vertex.contains(&at) && entries[at].outputs.is_empty();
    let alone = (0..entries.len()).filter(|&at| !paired.contains(&at) || is_depth_only(at));
    all.extend(alone.map(|at| vec![at]));
    Some(all)
}

fn feeds(reflection: &Reflection, vertex: usize, fragment: usize) -> bool {
    let components = |it: &StageVariable| match reflection[it.ty].shape {
        Shape::Scalar { scalar } => Some((scalar, 1)),
        Shape::Vector { scalar, components } => Some((scalar, components)),
        _ => None,
    };
    let entries = &reflection.entry_points;
    entries[fragment].inputs.iter().all(|input| {
        entries[vertex].outputs.iter().any(|output| {
            // The linker has already checked types other than scalars and vectors.
            let types = components(output).zip(components(input));
            output.location == input.location && types.is_none_or(|(a, b)| a.0 == b.0 && a.1 >= b.1)
        })
    })
}
