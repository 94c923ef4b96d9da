//! Adds to each output the modules that its files import.

use super::compiling::Objects;
use super::scheduling::Lookups;
use crate::analysis::Summary;
use crate::base::{Map, Result, Set};
use crate::compile::{self, Language};
use crate::host::out_dir::OutDir;
use crate::project::discover::{ActionId, LinkInput, OutputPlan};

/// What the compiled ones of `ids` offer, and need by prototypes.
pub(super) fn summaries(objects: &Objects, ids: &[ActionId]) -> Result<Vec<(ActionId, Summary)>> {
    let compiled = Vec::from_iter(
        ids.iter()
            .filter_map(|&id| Some((id, objects.get(id)?.ok()?))),
    );
    let summaries = objects.build.setup.jobs.map(&compiled, |&(id, object)| {
        let mut summary = object.summary(&objects.actions[id.0].source.name)?;
        summary
            .imports
            .retain(|(_, file)| objects.linked(id).iter().all(|it| it.0.name != *file));
        Ok((id, summary))
    });
    summaries.into_iter().collect()
}

/// Adds the modules that are compiled apart, nearest first.
fn add_linked(output: &mut OutputPlan, objects: &Objects) {
    let mut present = Set::<_>::from_iter(output.members.iter().map(|it| it.action));
    let mut at = 0;
    while let Some(member) = output.members.get(at) {
        let modules = objects.linked(member.action).iter().map(|it| it.1);
        output.members.extend(
            modules
                .filter(|&id| present.insert(id))
                .map(LinkInput::imported),
        );
        at += 1;
    }
}

/// Whether a file of `output` imports a module.
pub(super) fn has_modules(output: &OutputPlan, objects: &Objects) -> bool {
    output
        .members
        .iter()
        .any(|it| it.is_internal || !objects.composed(it.action).is_empty())
}

/// Of a composed module only what is named comes along. So where a prototype needs one of its other
/// functions, it is linked as a library too.
pub(super) fn add_modules(
    outputs: &mut [OutputPlan],
    objects: &mut Objects,
    lookups: &mut Lookups,
) -> Result<()> {
    if objects.answers().next().is_none() {
        return Ok(());
    }
    let (mut known, mut functions) = (Map::new(), Map::new());
    loop {
        outputs
            .iter_mut()
            .for_each(|output| add_linked(output, objects));
        let composes = |output: &OutputPlan| {
            output
                .members
                .iter()
                .any(|it| !objects.composed(it.action).is_empty())
        };
        let members = outputs
            .iter()
            .filter(|it| composes(it))
            .flat_map(|it| &it.members)
            .map(|it| it.action);
        let unknown = Set::<_>::from_iter(members.filter(|id| !known.contains_key(id)));
        known.extend(summaries(objects, &Vec::from_iter(unknown))?);

        let mut added = Set::new();
        for output in &mut *outputs {
            let members = Vec::from_iter(output.members.iter().map(|it| it.action));
            let summaries = || members.iter().filter_map(|id| known.get(id));
            let exports = Set::<_>::from_iter(summaries().flat_map(|it| &it.exports));
            let missing = Set::<_>::from_iter(
                summaries()
                    .flat_map(|it| it.import_names())
                    .filter(|name| !exports.contains(name)),
            );
            for &member in members.iter().filter(|_| !missing.is_empty()) {
                for file in objects.composed(member).to_vec() {
                    let source = objects.source_of(&file, lookups)?;
                    let defined = functions
                        .entry(file.name.clone())
                        .or_insert_with(|| compile::functions_of(&file.language, &source.bytes));
                    if defined.iter().any(|name| missing.contains(name)) {
                        let id = objects.module_action(member, &file, lookups)?;
                        if output
                            .members
                            .iter()
                            .all(|it| objects.actions[it.action.0].source.name != file.name)
                        {
                            output.members.push(LinkInput::imported(id));
                            added.insert(id);
                        }
                    }
                }
            }
        }
        if added.is_empty() {
            return Ok(());
        }
        // Their faults show when their outputs are linked.
        objects.compile(|id, _| added.contains(&id), lookups);
    }
}

/// The header of each module that a GLSL file includes, by its path in the output folder.
pub(super) fn headers(objects: &Objects) -> Vec<(String, String)> {
    let mut headers = Map::new();
    for &id in objects
        .results
        .keys()
        .filter(|id| objects.actions[id.0].language == Language::Glsl)
    {
        for (file, module) in objects.linked(id) {
            let path = OutDir::header_of(&format!(
                "{}/{}",
                file.package.name,
                file.segments.join("/")
            ));
            if let (false, Some(Ok((_, interface)))) =
                (headers.contains_key(&path), objects.interface(*module))
            {
                let is_own_package = file.package.name == compile::ModulePackage::OWN;
                headers.insert(
                    path,
                    compile::glsl_header(&interface, &file.name, is_own_package),
                );
            }
        }
    }
    headers.into_iter().collect()
}
