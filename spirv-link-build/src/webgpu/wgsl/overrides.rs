//! Gives a translated output the defaults of overrides that follow others, which naga cannot read from
//! SPIR-V. They are copied from the text of the WGSL inputs.

use spirv::Decoration;

use super::listing::{Hole, Kind};
use super::sources::{ItemId, Sources, number};
use super::text::inexpressible;
use crate::base::{Map, Result, Set};
use crate::module::Module;

/// Replaces the default of each override whose id is among `followers`, in `code` as naga has written it.
/// `names` has the name of each override, by its id.
pub(super) fn restore_defaults(
    code: &mut String,
    followers: &Set<u32>,
    names: &Map<u32, String>,
    (sources, module): (&Sources, &Module),
) -> Result<()> {
    let mut copier = Copier {
        sources,
        module,
        names,
        pending: Vec::new(),
        seen: Set::new(),
    };
    let overrides = sources.overrides(module);
    for (id, name) in names.iter().filter(|it| followers.contains(it.0)) {
        let written = code.find(&format!("override {name}: ")).and_then(|start| {
            let end = start + code[start..].find(';')? + 1;
            Some(start + code[start..end].find("= ")? + 2..end)
        });
        let (Some(&(item, facts)), Some(written)) = (overrides.get(id), written) else {
            let message = format!(
                "the default of `{name}` follows another constant, and its WGSL is no input"
            );
            return Err(inexpressible(message).into());
        };
        code.replace_range(written, &copier.text(item, facts.default));
    }
    while let Some(item) = copier.pending.pop() {
        code.extend(["\n", &copier.text(item, 0), "\n"]);
    }
    Ok(())
}

struct Copier<'a> {
    sources: &'a Sources,
    module: &'a Module,
    names: &'a Map<u32, String>,
    /// The constants and types that the copies name, and that are yet to be copied themselves.
    pending: Vec<ItemId>,
    seen: Set<ItemId>,
}

impl Copier<'_> {
    /// The text of an item from the offset `start`.
    fn text(&mut self, at: ItemId, start: usize) -> String {
        let (item, mut text, mut copied) = (&self.sources.items[at], String::new(), start);
        for (range, hole) in item
            .declaration
            .holes
            .iter()
            .filter(|it| it.0.start >= start)
        {
            if let Hole::Name(index) = *hole {
                text += &item.declaration.text[copied..range.start];
                text += &self.name(item.sibling(index));
                copied = range.end;
            }
        }
        text + &item.declaration.text[copied..]
    }

    fn name(&mut self, item: ItemId) -> String {
        let declaration = &self.sources.items[item].declaration;
        if let Kind::Override(_) = declaration.kind {
            let id = number(self.module, item, Decoration::SpecId);
            let name = id.and_then(|id| self.names.get(&id));
            return name.unwrap_or(&declaration.name).clone();
        }
        self.pending.extend(self.seen.insert(item).then_some(item));
        format!("spirv_link_{item}_{}", declaration.name)
    }
}
