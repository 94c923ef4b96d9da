//! Pairs the stages of HLSL and Slang by their semantics. Their compilers number each stage by itself.

use spirv::{Decoration, StorageClass};

use super::stage_match::producers_of;
use crate::analysis::cells_of;
use crate::base::{Diagnostic, Error, ErrorKind, Map, Result, Set, Stage, StageCheck};
use crate::module::{EntryPoint, Id, Module, Semantic};

/// A variable that passes between two stages.
#[derive(Clone)]
struct Varying {
    id: Id,
    location: u32,
    length: u32,
    semantic: Option<Semantic>,
}

impl Varying {
    /// An array or a matrix has a semantic for each of its locations.
    fn semantics(&self) -> impl Iterator<Item = (Semantic, u32)> {
        let each = self
            .semantic
            .iter()
            .flat_map(|first| (0..self.length).map(move |at| (first, at)));
        each.map(|(first, at)| {
            (
                Semantic {
                    name: first.name.clone(),
                    index: first.index.saturating_add(at),
                },
                self.location + at,
            )
        })
    }
}

/// The outputs or the inputs of one entry point.
struct Side {
    varyings: Vec<Varying>,
    locations: Map<Semantic, u32>,
}

impl Side {
    fn new(module: &Module, entry: &EntryPoint, class: StorageClass) -> Self {
        let varyings = module
            .of_class(&entry.interface, class)
            .into_iter()
            .filter_map(|id| {
                let locations = Set::from_iter(
                    cells_of(module, id, entry.stage)
                        .iter()
                        .map(|it| it.0.location),
                );
                let semantic = module.notes.get(&id).and_then(|it| it.semantic.clone());
                Some(Varying {
                    id,
                    location: *locations.first()?,
                    length: locations.len() as u32,
                    semantic,
                })
            });
        let varyings = Vec::from_iter(varyings);
        Self {
            locations: varyings.iter().flat_map(Varying::semantics).collect(),
            varyings,
        }
    }

    fn supplies(&self, inputs: &Self) -> bool {
        inputs
            .locations
            .keys()
            .all(|it| self.locations.contains_key(it))
    }

    fn agrees_with(&self, inputs: &Self) -> bool {
        inputs
            .locations
            .iter()
            .all(|(semantic, at)| self.locations.get(semantic) == Some(at))
    }
}

/// Returns warnings. Each entry point must have its own variables still.
pub(crate) fn pair_semantics(module: &mut Module, check: StageCheck) -> Result<Vec<Diagnostic>> {
    if module.notes.values().all(|it| it.semantic.is_none()) {
        return Ok(Vec::new());
    }
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for stage in Set::from_iter(module.entry_points.iter().map(|it| it.stage)) {
        let consumers = Vec::from_iter(module.entry_points.iter().filter(|it| it.stage == stage));
        let writers = producers_of(module, stage)
            .into_iter()
            .map(|it| Side::new(module, it, StorageClass::Output));
        let writers = Vec::from_iter(writers.filter(|it| !it.locations.is_empty()));
        let mut readers = Vec::from_iter(
            consumers
                .iter()
                .map(|it| Side::new(module, it, StorageClass::Input)),
        );
        readers.retain(|it| !it.locations.is_empty() && !writers.is_empty());
        let faults = readers
            .iter()
            .filter_map(|it| unwritten(module, stage, &writers, it));
        match check {
            StageCheck::Refuse if consumers.len() == 1 => errors.extend(faults),
            StageCheck::Off => {}
            _ => warnings.extend(faults),
        }
        let pairs = writers
            .iter()
            .flat_map(|writer| readers.iter().map(move |reader| (writer, reader)));
        if pairs
            .filter(|it| it.0.supplies(it.1))
            .any(|it| !it.0.agrees_with(it.1))
        {
            let paired = writers
                .iter()
                .filter(|writer| readers.iter().any(|it| writer.supplies(it)));
            let paired = paired.chain(
                readers
                    .iter()
                    .filter(|reader| writers.iter().any(|it| it.supplies(reader))),
            );
            renumber(module, &Vec::from_iter(paired.flat_map(|it| &it.varyings)))?;
        }
    }
    Error::check(errors).map(|()| warnings)
}

/// The fault of a stage that reads a semantic which no stage before it writes along with its others.
fn unwritten(module: &Module, stage: Stage, writers: &[Side], reader: &Side) -> Option<Diagnostic> {
    let missing = |writer: &Side| {
        let all = reader
            .varyings
            .iter()
            .flat_map(|it| it.semantics().map(|(semantic, _)| (it.id, semantic)));
        Vec::from_iter(all.filter(|it| !writer.locations.contains_key(&it.1)))
    };
    let nearest = writers.iter().min_by_key(|it| missing(it).len())?;
    let (id, semantic) = missing(nearest).into_iter().next()?;
    let written = Vec::from_iter(nearest.locations.keys().map(|it| format!("`{it}`"))).join(", ");
    let message = format!(
        "the {stage} stage reads the semantic `{semantic}` as {}, which the stage before it does not write",
        module.mention(id)
    );
    let fault = module
        .fault(ErrorKind::Link, id, message)
        .note(format!("that stage writes {written}"));
    Some(fault.help("give both sides one semantic, or pair them with `[[vk::location(N)]]`"))
}

/// Gives each semantic one location. The first variable that has it keeps its own, if that is free.
fn renumber(module: &mut Module, varyings: &[&Varying]) -> Result<()> {
    let fixed = varyings.iter().filter(|it| it.semantic.is_none());
    let mut taken = Set::from_iter(fixed.flat_map(|it| it.location..it.location + it.length));
    let mut placed = Map::<Semantic, u32>::new();
    for varying in varyings.iter().filter(|it| it.semantic.is_some()) {
        let semantics = Vec::from_iter(varying.semantics().map(|it| it.0));
        let fits = |&start: &u32| {
            (start..).zip(&semantics).all(|(at, semantic)| {
                placed
                    .get(semantic)
                    .map_or(!taken.contains(&at), |&it| it == at)
            })
        };
        let known = semantics
            .iter()
            .zip(0..)
            .find_map(|(it, at)| Some(placed.get(it)?.checked_sub(at)));
        let start = match known {
            Some(start) => start.filter(fits),
            None => [varying.location].into_iter().chain(0..).find(fits),
        };
        let start = start.ok_or_else(|| {
            let message = format!(
                "{} needs its semantics in a row, and another stage has them apart",
                module.mention(varying.id)
            );
            module
                .fault(ErrorKind::Link, varying.id, message)
                .help("declare it alike in both stages")
        })?;
        taken.extend(start..start + varying.length);
        placed.extend(semantics.into_iter().zip(start..));
        module.set_decoration(varying.id, Decoration::Location, &[start]);
    }
    Ok(())
}
