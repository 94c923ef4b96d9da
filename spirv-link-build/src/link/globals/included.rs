//! Makes one variable of the copies that arise when several files include one header, or have one
//! module compiled into them.

use std::cmp::Ordering;

use spirv::Op;

use super::{Widener, merge_constants, merge_variables, redirect};
use crate::analysis::CallGraph;
use crate::base::{Diagnostic, ErrorKind, LinkOptions, Map, Result, Set, Target};
use crate::link::types::{Equality, Merges, compare};
use crate::module::{Id, Module, Role, Sharing, View};

pub(crate) fn merge_header_variables(module: &mut Module, options: &LinkOptions) -> Result<()> {
    let groups = groups(module, options);
    if groups.is_empty() {
        return Ok(());
    }
    let (mut merges, mut widener) = (Merges::new(module), Widener::default());
    let (mut other_layouts, may_alias) = (Vec::new(), options.target != Target::Wgpu);
    for group in groups {
        if group
            .iter()
            .any(|&id| module.sharing(id) == Sharing::Ambiguous)
        {
            continue;
        }
        let mut forms: Vec<Id> = Vec::new();
        for id in group {
            if !module.is_state(id) {
                let is_merged = forms
                    .iter()
                    .any(|&kept| match module.def(id).is_variable() {
                        true => merge_variables(module, &mut merges, kept, id),
                        false => merge_constants(module, &mut merges, [kept, id], may_alias),
                    });
                forms.extend((!is_merged).then_some(id));
                continue;
            }
            // A length such as `gl_WorkGroupSize.x` is a number in the shader, and computed in its library.
            let is_merged = forms.iter().any(|&kept| {
                merge_variables(module, &mut merges, kept, id)
                    || widener.merge(module, &mut merges, [kept, id], Ordering::is_eq)
            });
            match forms
                .iter()
                .find(|&&kept| !is_merged && differs_only_in_layout(module, kept, id))
            {
                Some(&kept) => other_layouts.push([id, kept]),
                None => forms.extend((!is_merged).then_some(id)),
            }
        }
    }
    merges.apply(module)?;
    redirect(module, &other_layouts).map(drop)
}

/// glslang gives a global's array the stride of an equal array in a block, if it met that one first.
fn differs_only_in_layout(module: &Module, a: Id, b: Id) -> bool {
    let [of_a, of_b] = [a, b].map(|id| module.content_type(id));
    let same_start = match [a, b].map(|id| module.initializer(id)) {
        [Some(a), Some(b)] => are_equal(module, a, b),
        [a, b] => a == b,
    };
    same_start
        && module.storage_class(a) == module.storage_class(b)
        && compare(module, of_a, of_b, Equality::Values).is_some()
}

/// Compares two constants whose types differ at most in layout.
fn are_equal(module: &Module, a: Id, b: Id) -> bool {
    let (mut seen, mut pending) = (Set::new(), vec![[a, b]]);
    while let Some([a, b]) = pending.pop() {
        match [a, b].map(|id| module.view_of(id)) {
            _ if a == b
                || !seen.insert([a, b])
                || [a, b]
                    .iter()
                    .all(|&id| module.def(id).op == Op::ConstantNull) => {}
            [
                View::ConstantComposite { parts },
                View::ConstantComposite { parts: others },
            ] => pending.extend(parts.zip(others).map(<[Id; 2]>::from)),
            _ => return false,
        }
    }
    true
}

/// Refuses an entry point that reaches two copies of an included variable that did not merge.
pub(crate) fn check_header_variables(
    module: &Module,
    graph: &CallGraph,
    options: &LinkOptions,
) -> Result<()> {
    for group in groups(module, options) {
        // Resources and constants that did not merge get a number each, which the application sees.
        if !module.is_state(group[0]) {
            continue;
        }
        for reach in &graph.reaches {
            let reached = Vec::from_iter(reach.ids.iter().copied().filter(|id| group.contains(id)));
            let is_ambiguous = reached
                .iter()
                .any(|&id| module.sharing(id) == Sharing::Ambiguous);
            // One file may well have several variables of an ambiguous name.
            let is_copy =
                |&b: &Id| !is_ambiguous || module.file_of(b) != module.file_of(reached[0]);
            let Some(b) = reached.iter().skip(1).copied().find(is_copy) else {
                continue;
            };
            let a = reached[0];
            if is_ambiguous {
                return Err(cannot_share(module, [a, b]).into());
            }
            let message = format!(
                "{} is not declared alike in all files that include it",
                module.mention(a)
            );
            let mut error = module.fault(ErrorKind::Link, a, message);
            for id in [a, b] {
                let (file, ty) = (
                    module.input_of(id).map_or("", |it| &it.name),
                    module.describe_layout(module.content_type(id)),
                );
                error = error.note(format!("in {file} it is `{ty}`"));
            }
            return Err(error
                .help("let both see the same macros, or declare it in each file")
                .into());
        }
    }
    Ok(())
}

fn cannot_share(module: &Module, copies: [Id; 2]) -> Diagnostic {
    let [a, b] = copies.map(|id| module.input_of(id).map_or("", |it| &it.name));
    let name = module.display_name(copies[0]);
    let name = name.split('@').next().unwrap_or_default();
    let message = format!("{a} and {b} would each have a copy of `{name}`");
    module
        .fault(ErrorKind::Link, copies[0], message)
        .help("declare it outside generic functions and types")
}

/// Groups the globals by name and declaring file. Returns the groups that hold included copies.
fn groups(module: &Module, options: &LinkOptions) -> Vec<Vec<Id>> {
    if !module
        .notes
        .values()
        .any(|note| note.role == Role::Included)
    {
        return Vec::new();
    }
    let mut groups: Map<_, Vec<Id>> = Map::new();
    let globals = module.globals.iter().map(|it| it.id);
    for id in globals.filter(|&id| module.is_state(id) || module.may_be_renumbered(id)) {
        if let Some(name) = module.resource_name(id) {
            let file = module.declaring_file(id, &options.files);
            groups
                .entry((file, name, module.is_state(id)))
                .or_default()
                .push(id);
        }
    }
    let is_shared = |group: &Vec<Id>| {
        group.len() > 1 && group.iter().any(|&id| module.has_role(id, Role::Included))
    };
    groups.into_values().filter(is_shared).collect()
}
