//! Groups the discovered files that have entry points into outputs.

use crate::base::{Diagnostic, Error, Location, Map, Result, Set, Sort, StageCheck};
use crate::compile::without_extensions;
use crate::project::{CompilationId, Discovery, LinkInput, OutputPlan, PackageId, file_key};
use crate::steps::Objects;

/// Makes one output for each path without its extensions, unless one of its files has failed.
pub(super) fn outputs(discovery: &Discovery, objects: &Objects) -> Result<Vec<OutputPlan>> {
    let root = &objects.packages.get(PackageId::PROJECT).root;
    let path_of = |id: CompilationId| &objects.compilations.get(id).source.path;
    let stem_of = |id| {
        let relative = path_of(id).strip_prefix(root).unwrap_or(path_of(id));
        without_extensions(&relative.to_string_lossy()).to_owned()
    };
    let files = discovery.files.iter().filter(|it| it.is_always_compiled());
    let files = files.map(|it| it.compilation);

    let incomplete = Set::from_iter(
        files
            .clone()
            .filter(|&id| objects.error(id).is_some())
            .map(stem_of),
    );
    let shaders = Set::from_iter(files.filter(|&id| objects.is_shader(id)));

    let (mut groups, mut faults) = (
        Map::<String, (String, Vec<CompilationId>)>::new(),
        Vec::new(),
    );
    for (id, stem) in shaders.iter().map(|&id| (id, stem_of(id))) {
        if incomplete.contains(&stem) {
            continue;
        }
        let name = output_name(&stem);
        let (first_stem, group) = groups
            .entry(file_key(&name))
            .or_insert_with(|| (stem.clone(), Vec::new()));
        if *first_stem == stem {
            group.push(id);
        } else {
            let fault =
                Diagnostic::config(format!("two shaders would both be the output `{name}`"))
                    .at(Location::file(objects.name(id)))
                    .note(format!("the other is {}", objects.name(group[0])));
            faults.push(fault.help("rename one, or name the outputs in `[link.*]` tables"));
        }
    }
    Error::check(faults)?;

    let middle_stages = Vec::from_iter(
        shaders
            .into_iter()
            .filter(|&id| objects.summary(id).is_some_and(|it| it.has_middle_stage)),
    );
    let outputs = groups.into_values().map(|(stem, group)| {
        let mut options = discovery.options.clone();
        // Grouping by name is a guess, and such a stage nearby may belong between this group's.
        let is_nearby =
            |&id: &_| path_of(id).parent() == path_of(group[0]).parent() && !group.contains(&id);
        if middle_stages.iter().any(is_nearby) {
            options.stage_check = StageCheck::Warn;
        }
        OutputPlan {
            name: output_name(&stem),
            family: None,
            is_variant: false,
            members: group.iter().map(|&id| LinkInput::new(id, None)).collect(),
            options,
            optimize: discovery.optimize,
        }
    });
    Ok(outputs.collect())
}

fn output_name(stem: &str) -> String {
    stem.replace(|c: char| c.is_control() || matches!(c, '/' | '\\'), "_")
}

/// Sorts the discovered outputs, which come first, among those of the tables. Two must not share a name.
pub(super) fn sort(outputs: &mut [OutputPlan], objects: &Objects) -> Result<()> {
    outputs.order_by_key(|it| file_key(&it.name));
    let clashes = outputs
        .windows(2)
        .filter(|pair| file_key(&pair[0].name) == file_key(&pair[1].name));
    let faults = clashes.map(|pair| {
        let (file, name) = (objects.name(pair[0].members[0].compilation), &pair[1].name);
        Diagnostic::config(format!(
            "{file} and a table would both be the output `{name}`"
        ))
        .help("add the file to that table's `inputs`, or rename the table")
    });
    Error::check(faults.collect())
}
