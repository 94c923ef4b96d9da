//! What a compiled application expects of its shaders, against which live reload checks each edit.

mod fit;

pub(crate) use fit::Expectations;

use super::report::Contents;
use crate::base::{Map, Relocations, Result, Stored, stored};
use crate::emit::VisibleResource;
use crate::host::crate_identity;
use crate::project::OutputPlan;
use crate::reflect::Binding;
use crate::steps::Product;

/// The outputs as the application was compiled with them, by name.
pub(crate) struct Compiled(pub(super) Map<String, (Contents, Expectations)>);

stored! {
    struct Compiled(outputs)
}

impl Compiled {
    /// Returns the record that the application embeds, and gives back to the watcher. `visible` lists what the
    /// generated layouts let each entry point use, which can be more than it does use.
    pub fn record(
        outputs: &[OutputPlan],
        products: &[Product],
        visible: &[VisibleResource],
    ) -> Result<Vec<u8>> {
        let mut all = Map::new();
        for (output, product) in outputs.iter().zip(products) {
            all.insert(
                output.name.clone(),
                (
                    product.contents(),
                    Expectations::of(product, output.options.target)?,
                ),
            );
        }
        let resources = all.values().flat_map(|it| &it.1.resources);
        let anywhere = Map::from_iter(
            resources.map(|it| ((it.slot, it.name.clone(), it.file.clone()), it.clone())),
        );
        for VisibleResource {
            output,
            entry,
            stage,
            slot,
            name,
            file,
        } in visible
        {
            let Some((_, own)) = all.get_mut(output) else {
                continue;
            };
            let known = own
                .resources
                .iter()
                .position(|it| (it.slot, &it.name) == (Some(*slot), name));
            let at = known.unwrap_or(own.resources.len());
            let other = known
                .is_none()
                .then(|| anywhere.get(&(Some(*slot), name.clone(), file.clone())));
            own.resources.extend(other.flatten().cloned());
            let entries = own
                .entries
                .iter_mut()
                .filter(|it| (&it.name, it.stage) == (entry, *stage));
            entries
                .filter(|_| at < own.resources.len())
                .for_each(|it| it.resources.push(at));
        }
        Ok((crate_identity(), Self(all)).to_record())
    }

    /// Moves resources back to the slots that the application knows. Dropping one resource can free a slot for another.
    pub fn relocations(&self, output: &OutputPlan, bindings: &[Binding]) -> Relocations {
        let Some((_, old)) = self.0.get(&output.name) else {
            return Relocations::new();
        };
        let moves = bindings.iter().map(|it| {
            let slot = old.resources[old.find(&it.name, &it.source)?].slot?;
            Some((
                (it.slot(), it.name.clone()),
                (slot, "the application has it there".into()),
            ))
        });
        // With a new resource the output will not be loaded, and a move could collide with that resource.
        let mut moves: Relocations = moves.collect::<Option<_>>().unwrap_or_default();
        moves.retain(|from, to| from.0 != to.0);
        moves
    }
}
