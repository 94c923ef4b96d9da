//! Within one entry point, two variables on one built-in, location or push-constant range are
//! one variable, or an error.

use spirv::{BuiltIn, Decoration, StorageClass};

use crate::analysis::{Cell, Reach, cells_of, is_singleton};
use crate::base::{Diagnostic, ErrorKind, Map, Result};
use crate::link::Merges;
use crate::link::globals::{Widener, merge_variables, names_agree};
use crate::module::{Id, Module};

/// What only one variable of a storage class can have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Exclusive {
    Class,
    BuiltIn(u32),
    Cell(Cell),
}

/// The interface list must be complete.
pub(super) fn entry_point(
    module: &mut Module,
    merges: &mut Merges,
    at: usize,
    reach: &Reach,
) -> Result<()> {
    let stage = module.entry_points[at].stage;
    let only_one = |module: &Module, id| module.storage_class(id).is_some_and(is_singleton);
    let reached: Vec<Id> = reach
        .ids
        .iter()
        .copied()
        .filter(|&id| only_one(module, id))
        .collect();
    // If two compete for a storage class, the one that is only listed is dropped.
    let mut listed = std::mem::take(&mut module.entry_points[at].interface);
    listed.retain(|&id| {
        reached.contains(&id)
            || reached
                .iter()
                .all(|&other| module.storage_class(other) != module.storage_class(id))
    });
    module.entry_points[at].interface.clone_from(&listed);

    let mut widener = Widener::default();
    let mut owners: Map<(StorageClass, Exclusive), Id> = Map::new();
    for variable in listed.into_iter().chain(reached) {
        let Some(class) = module.storage_class(variable) else {
            continue;
        };
        let claims: Vec<Exclusive> = match class {
            StorageClass::Input | StorageClass::Output => {
                let cells = cells_of(module, variable, stage)
                    .into_iter()
                    .map(|(cell, _)| Exclusive::Cell(cell));
                module
                    .builtins_of(variable)
                    .into_iter()
                    .map(Exclusive::BuiltIn)
                    .chain(cells)
                    .collect()
            }
            _ if is_singleton(class) => vec![Exclusive::Class],
            _ => continue,
        };
        for claim in claims {
            let owner = *owners.entry((class, claim)).or_insert(variable);
            let is_related =
                class != StorageClass::PushConstant || names_agree(module, owner, variable);
            let pair = [owner, variable];
            let is_one = is_related && merge_variables(module, merges, owner, variable)
                || is_distances(claim)
                    && are_always_together(module, pair)
                    && widener.merge(module, merges, pair, |_| true);
            if !is_one {
                return Err(explain(module, reach, (class, claim), [owner, variable]).into());
            }
        }
    }
    mixed_workgroup_layouts(module, reach)
}

/// Whether it is an array that each file sizes by the elements that it writes.
fn is_distances(claim: Exclusive) -> bool {
    [BuiltIn::ClipDistance, BuiltIn::CullDistance]
        .iter()
        .any(|&it| claim == Exclusive::BuiltIn(it as u32))
}

/// An entry point that had only the shorter array would get distances that it never writes.
fn are_always_together(module: &Module, [a, b]: [Id; 2]) -> bool {
    let mut lists = module.entry_points.iter().map(|entry| &entry.interface);
    lists.all(|list| list.contains(&a) == list.contains(&b))
}

/// Shared memory is laid out either all by the driver or all by its blocks.
fn mixed_workgroup_layouts(module: &Module, reach: &Reach) -> Result<()> {
    let shared = module
        .of_class(&reach.ids, StorageClass::Workgroup)
        .into_iter();
    let (blocks, plain): (Vec<Id>, Vec<Id>) =
        shared.partition(|&id| module.is_decorated(module.content_type(id), Decoration::Block));
    let Some(&block) = blocks.first() else {
        return Ok(());
    };
    let foreign = blocks
        .iter()
        .find(|&&other| module.unit_of(other) != module.unit_of(block));
    match plain.first().or(foreign) {
        None => Ok(()),
        Some(&other) => {
            let [entry, a, b] = [reach.ids[0], block, other].map(|id| module.mention(id));
            let message = format!(
                "{entry} reaches the explicitly laid out shared block {a} and the shared variable {b}"
            );
            let error = module.clash(ErrorKind::Link, [block, other], message);
            Err(error
                .note("such a block overlaps all other shared memory")
                .into())
        }
    }
}

fn explain(
    module: &Module,
    reach: &Reach,
    (class, claim): (StorageClass, Exclusive),
    variables: [Id; 2],
) -> Diagnostic {
    let what = match claim {
        Exclusive::Class if class == StorageClass::PushConstant => {
            "push-constant blocks".to_owned()
        }
        Exclusive::Class => format!("{class:?} variables"),
        Exclusive::BuiltIn(word) => match BuiltIn::from_u32(word) {
            Some(builtin) => format!("declarations of the built-in {builtin:?}"),
            None => format!("declarations of the built-in {word}"),
        },
        Exclusive::Cell(cell) => format!(
            "{}s on location {}",
            format!("{class:?}").to_lowercase(),
            cell.location
        ),
    };
    let [a, b] = variables.map(|id| module.mention(id));
    let entry = module.mention(reach.ids[0]);
    let message = format!("{entry} reaches two different {what}: {a} and {b}");
    let mut error = module.clash(ErrorKind::Link, variables, message);
    let types = variables.map(|id| module.describe_layout(module.content_type(id)));
    for (variable, ty) in variables.iter().zip(&types) {
        error = error.note(format!("{} is `{ty}`", module.mention(*variable)));
    }
    if types[0] == types[1] {
        error = error.note("their decorations differ, such as in interpolation or component");
    }
    let chain = reach.chain(variables[1]);
    if chain.len() > 2 {
        error = error.note(format!("the second is {}", module.call_chain(&chain)));
    }
    error.help("declare it in one place that both share, such as a header")
}
