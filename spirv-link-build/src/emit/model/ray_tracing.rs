//! Forms the shader groups of a ray-tracing pipeline, and checks that their stages agree.

use super::family::Family;
use super::interface::OutputInterface;
use super::names::{Case, Identifier, ItemPath, Namer};
use crate::base::{Diagnostic, Error, Result, Stage};
use crate::emit::options::HitGroups;
use crate::reflect::module_name;

const HIT_STAGES: [Stage; 3] = [Stage::ClosestHit, Stage::AnyHit, Stage::Intersection];

pub struct RayTracing {
    /// Lists the entry points of the pipeline. Groups refer to their stages by positions in this list.
    pub stages: Vec<usize>,
    /// The ray-generation groups come first, then the miss, hit and callable groups.
    pub groups: Vec<ShaderGroup>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GroupKind {
    RayGeneration,
    Miss,
    Hit,
    Callable,
}

pub struct ShaderGroup {
    pub name: Identifier,
    pub kind: GroupKind,
    pub entries: Vec<usize>,
    /// The struct that its stages read from their record, with its size.
    pub record: Option<(ItemPath, u64)>,
}

/// The error says why a family that has ray-tracing stages gets no groups.
pub type RayTracingItems = std::result::Result<Option<RayTracing>, String>;

/// A fault in groups that the manifest names fails the build. Groups that we chose are only left out.
pub fn ray_tracing(
    family: &Family,
    tables: &[HitGroups],
    types: &Identifier,
) -> Result<RayTracingItems> {
    let table = tables.iter().find(|it| it.output == family.name);
    let stages = Vec::from_iter(
        (0..family.entries.len()).filter(|&at| family.entries[at].stage.is_ray_tracing()),
    );
    if stages.is_empty() && table.is_none() {
        return Ok(Ok(None));
    }
    match (groups(family, table, types), table) {
        (Ok(groups), _) => Ok(Ok(Some(RayTracing { stages, groups }))),
        (Err(cause), None) => Ok(Err(cause)),
        (Err(cause), Some(table)) => {
            let message = format!(
                "cannot form the shader groups of `{}`: {cause}",
                family.name
            );
            Err(Diagnostic::config(message)
                .at(table.location.clone())
                .into())
        }
    }
}

pub fn check_hit_group_tables(families: &[Family], tables: &[HitGroups]) -> Result<()> {
    let unknown = tables
        .iter()
        .filter(|table| !families.iter().any(|it| it.name == table.output));
    Error::check(Vec::from_iter(unknown.map(|table| {
        Diagnostic::config(format!("there is no output named `{}`", table.output))
            .at(table.location.clone())
            .suggest(&table.output, families.iter().map(|it| it.name))
    })))
}

fn groups(
    family: &Family,
    table: Option<&HitGroups>,
    types: &Identifier,
) -> std::result::Result<Vec<ShaderGroup>, String> {
    if family.has_optional_entries() {
        return Err("its permutations differ in their entry points".into());
    }
    let stages = Stages {
        family,
        output: &family.outputs[0],
    };
    let single = |kind, stage| {
        Vec::from_iter(
            stages
                .of(stage)
                .map(|at| (stages.default_name(at), kind, vec![at])),
        )
    };
    let hits = match table {
        Some(table) => stages.named_hit_groups(table)?,
        None => stages.default_hit_groups()?,
    };
    let all = [
        single(GroupKind::RayGeneration, Stage::RayGeneration),
        single(GroupKind::Miss, Stage::Miss),
        Vec::from_iter(
            hits.into_iter()
                .map(|(name, entries)| (name, GroupKind::Hit, entries)),
        ),
        single(GroupKind::Callable, Stage::Callable),
    ];
    let mut groups = Vec::new();
    for of_kind in all {
        let names = Namer::new(Case::Snake).all(of_kind.iter().map(|it| &it.0));
        for ((_, kind, entries), name) in of_kind.into_iter().zip(names) {
            let mut records = Vec::new();
            for output in &family.outputs {
                let stages = Stages { family, output };
                stages.check_group(&name.word, &entries)?;
                records.extend(stages.record(&entries));
            }
            if records.iter().any(|it| *it != records[0]) {
                return Err(format!(
                    "its permutations differ in the shader record of the group `{}`",
                    name.word
                ));
            }
            let record = records.first().map(|(ty, size)| (types.join(ty), *size));
            groups.push(ShaderGroup {
                name,
                kind,
                entries,
                record,
            });
        }
    }
    for output in &family.outputs {
        Stages { family, output }.check_miss_indices()?;
    }
    Ok(groups)
}

/// The entry points of a family, as one of its permutations has them.
struct Stages<'a, 'b> {
    family: &'b Family<'a>,
    output: &'b OutputInterface<'a>,
}

type NamedGroups = std::result::Result<Vec<(String, Vec<usize>)>, String>;

impl Stages<'_, '_> {
    fn of(&self, stage: Stage) -> impl Iterator<Item = usize> {
        (0..self.family.entries.len()).filter(move |&at| self.family.entries[at].stage == stage)
    }

    fn file(&self, entry: usize) -> &str {
        let stage = self.output.linked.codegen_info.ray_stages.get(entry);
        stage.map_or("", |it| &it.file)
    }

    /// GLSL calls every stage `main`, so there the file tells more.
    fn default_name(&self, entry: usize) -> String {
        match self.family.entries[entry].name {
            "main" => module_name(self.file(entry)).into(),
            name => name.into(),
        }
    }

    fn describe(&self, entry: usize) -> String {
        let described = &self.family.entries[entry];
        format!(
            "the {} stage `{}` of {}",
            described.stage,
            described.name,
            self.file(entry)
        )
    }

    fn default_hit_groups(&self) -> NamedGroups {
        let [closest, any, intersection] = HIT_STAGES.map(|it| Vec::from_iter(self.of(it)));
        if any.is_empty() && intersection.is_empty() {
            return Ok(Vec::from_iter(
                closest.iter().map(|&at| (self.default_name(at), vec![at])),
            ));
        }
        if [&closest, &any, &intersection]
            .iter()
            .any(|it| it.len() > 1)
        {
            return Err(format!(
                "its hit stages can be combined in several ways; list the groups in `[generate.hit-groups.{}]`",
                self.family.name
            ));
        }
        let all = [closest, any, intersection].concat();
        Ok(vec![(self.default_name(all[0]), all)])
    }

    fn named_hit_groups(&self, table: &HitGroups) -> NamedGroups {
        let hit_stages = Vec::from_iter(HIT_STAGES.into_iter().flat_map(|it| self.of(it)));
        let mut groups = Vec::new();
        for (name, members) in &table.groups {
            let mut entries = Vec::new();
            for member in members {
                let is_named = |at: &&usize| {
                    let in_folder = self.file(**at).strip_suffix(&**member);
                    self.family.entries[**at].name == member
                        || in_folder.is_some_and(|it| it.is_empty() || it.ends_with('/'))
                };
                let before = entries.len();
                entries.extend(hit_stages.iter().filter(is_named));
                if entries.len() == before {
                    let known =
                        Vec::from_iter(hit_stages.iter().map(|&at| self.describe(at))).join(", ");
                    let known = if known.is_empty() { "none" } else { &known };
                    return Err(format!(
                        "`{member}` is neither the file nor the name of a hit stage; the output has {known}"
                    ));
                }
            }
            groups.push((name.clone(), entries));
        }
        Ok(groups)
    }

    fn check_group(&self, name: &str, entries: &[usize]) -> std::result::Result<(), String> {
        let facts = &self.output.linked.codegen_info.ray_stages;
        let differ = |a: Option<usize>, b: Option<usize>| a.zip(b).is_some_and(|(a, b)| a != b);
        for (at, &one) in entries.iter().enumerate() {
            for &other in &entries[..at] {
                let cause = match (facts.get(one), facts.get(other)) {
                    _ if self.family.entries[one].stage == self.family.entries[other].stage => {
                        "but a group has only one stage of each kind"
                    }
                    (Some(a), Some(b)) if differ(a.payload, b.payload) => {
                        "whose ray payloads differ"
                    }
                    (Some(a), Some(b)) if differ(a.attributes, b.attributes) => {
                        "whose hit attributes differ"
                    }
                    _ => continue,
                };
                return Err(format!(
                    "the group `{name}` has {} and {}, {cause}",
                    self.describe(other),
                    self.describe(one)
                ));
            }
        }
        Ok(())
    }

    /// The miss groups are in the order of their entry points, which is that of the inputs.
    fn check_miss_indices(&self) -> std::result::Result<(), String> {
        let (facts, misses) = (
            &self.output.linked.codegen_info.ray_stages,
            Vec::from_iter(self.of(Stage::Miss)),
        );
        for (tracer, stage) in facts.iter().enumerate() {
            for &(index, payload) in &stage.rays {
                if let Some(&miss) = misses.get(index as usize)
                    && facts[miss].payload.is_some_and(|it| it != payload)
                {
                    return Err(format!(
                        "{} traces a ray with the miss index {index}, but {} reads another payload; list the \
                         miss stages among the inputs in the order of their indices",
                        self.describe(tracer),
                        self.describe(miss)
                    ));
                }
            }
        }
        Ok(())
    }

    /// A stage may declare only the start of the record, so the longest stands for all.
    fn record(&self, entries: &[usize]) -> Option<(Identifier, u64)> {
        let blocks = self
            .output
            .reflection
            .shader_records
            .iter()
            .zip(&self.output.records);
        let read = blocks.filter(|it| it.0.used_by.iter().any(|it| entries.contains(it)));
        read.filter_map(|it| it.1.clone()).max_by_key(|it| it.1)
    }
}
