//! Where modules have different structs of one name, names each after the module whose resource holds it.

use super::structs::Structs;
use super::translator::{EndPadding, Translator};
use crate::base::{Map, Set, Sort};
use crate::emit::options::{GenerateOptions, LinkedOutput};
use crate::reflect::{TypeId, qualify_by_module};

/// The new names of structs, keyed by their own names and the files of the blocks that hold them.
pub type StructNames<'a> = Map<(String, &'a str), String>;

/// Keyed by the family's name, since a struct must have one name in all permutations.
pub fn names_by_family<'a>(
    outputs: &[LinkedOutput<'a>],
    options: &GenerateOptions,
) -> Map<&'a str, StructNames<'a>> {
    let mut families = Map::<_, Vec<_>>::new();
    for &output in outputs {
        families
            .entry(output.family_name())
            .or_default()
            .push(output);
    }
    Map::from_iter(
        families
            .iter()
            .map(|(&name, members)| (name, names_by_module(members, options))),
    )
}

fn names_by_module<'a>(outputs: &[LinkedOutput<'a>], options: &GenerateOptions) -> StructNames<'a> {
    let files = Set::from_iter(outputs.iter().flat_map(blocks).map(|it| it.0));
    if files.len() < 2 {
        return Map::new();
    }
    // Only translating shows which structs are equal in Rust.
    let (mut structs, mut uses) = (Structs::new(&options.types), Vec::new());
    for output in outputs {
        // A type is translated only once, so the order of the slots must have no part in this.
        let mut trial = Translator::new(&mut structs, *output, false);
        let mut in_order = Vec::from_iter(blocks(output));
        in_order.order_by_key(|it| (it.0, it.1));
        for (file, name, ty) in in_order {
            trial.block(ty, (name, file), EndPadding::Kept);
        }
        let identifiers = trial.used.into_iter().map(|it| it.identifier);
        uses.extend(trial.origins.into_iter().zip(identifiers));
    }
    // A struct that several modules have is named after the first of them by name.
    uses.order();
    let mut owners = Map::new();
    for ((name, file), identifier) in &uses {
        owners.entry(identifier).or_insert((&**name, *file));
    }
    let qualified = qualify_by_module(&Vec::from_iter(owners.values().copied()));
    let names = Map::from_iter(owners.into_keys().zip(qualified));
    Map::from_iter(
        uses.iter()
            .map(|(origin, identifier)| (origin.clone(), names[identifier].clone())),
    )
}

/// The file, the name and the type of each buffer and push constant block.
fn blocks<'a>(
    output: &LinkedOutput<'a>,
) -> impl Iterator<Item = (&'a str, &'a str, TypeId)> + use<'a> {
    let buffers = output.reflection.bindings.iter();
    let buffers = buffers.filter_map(|it| Some((&*it.source, &*it.name, it.ty?)));
    let pushed = output.reflection.push_constants.iter();
    buffers.chain(pushed.map(|it| (&*it.source, &*it.name, it.ty)))
}
