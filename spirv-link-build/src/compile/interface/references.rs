//! Describes buffer addresses: GLSL's buffer references, and Slang's pointers.

use spirv::{Decoration, Op};

use super::describe::{Describer, is_identifier};
use super::{Reference, Spelling, Struct, StructId, packing};
use crate::analysis::members_of;
use crate::module::{Id, Module};

/// A block has a name of its own. Anything else is called as in `NodePointer` or `F32Pointer`.
fn name_of(module: &Module, pointee: Id) -> String {
    let own = module.name(pointee).filter(|it| is_identifier(it));
    if let Some(name) = own.as_ref().filter(|_| module.is_block(pointee)) {
        return name.to_string();
    }
    let spelt = own.map_or_else(|| module.describe_type(pointee), String::from);
    let words = spelt.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let words = words.filter_map(|word| Some(word.get(..1)?.to_uppercase() + &word[1..]));
    String::from_iter(words) + "Pointer"
}

impl Describer {
    /// `address` is a pointer type, whose pointee is `pointee`.
    pub(super) fn reference(&mut self, module: &Module, address: Id, pointee: Id) -> StructId {
        let name = name_of(module, pointee);
        let same_name = self.references.by_name.entry(name.clone()).or_default();
        if let Some(&(_, id)) = same_name
            .iter()
            .find(|it| module.address_same_memory(it.0, address))
        {
            return id;
        }
        let id = StructId(self.interface.structs.len());
        same_name.push((address, id));
        let count = self.name_counts.entry(name.clone()).or_default();
        *count += 1;
        self.interface.structs.push(Struct {
            name: if *count == 1 {
                name.clone()
            } else {
                format!("{name}_{count}")
            },
            members: Vec::new(),
            fingerprint: name,
            origin: None,
            layout: None,
            reference: Some(Reference::default()),
        });
        self.references.unread.push((pointee, id));
        if !std::mem::replace(&mut self.references.is_reading, true) {
            while let Some((pointee, id)) = self.references.unread.pop() {
                let reference = self
                    .read_pointee(module, pointee, id)
                    .unwrap_or_else(|fault| Reference {
                        fault: Some(fault),
                        ..Reference::default()
                    });
                let own = &self.interface.structs[id.0];
                let fingerprint =
                    self.fingerprint_of(&format!("{} {reference:?}", own.name), &own.members);
                let own = &mut self.interface.structs[id.0];
                (own.fingerprint, own.reference) = (fingerprint, Some(reference));
            }
            self.references.is_reading = false;
        }
        id
    }

    fn read_pointee(&mut self, module: &Module, pointee: Id, id: StructId) -> Spelling<Reference> {
        let facts = members_of(module, pointee);
        let (members, offsets) = match module.def(pointee).op {
            Op::TypeStruct => (
                self.members(module, pointee)?,
                facts.iter().map(|it| it.offset.unwrap_or(0)).collect(),
            ),
            _ => (vec![("value".into(), self.ty(module, pointee)?)], vec![0]),
        };
        let own = &mut self.interface.structs[id.0];
        own.members = members;
        let fit = packing::find(module, pointee).ok_or_else(|| {
            format!("what `{}` points to has a layout that follows neither the scalar rules, std430 nor std140", own.name)
        })?;
        let stated = self
            .facts
            .references
            .get(&*module.name(pointee).unwrap_or_default());
        let has = |kind| facts.iter().any(|it| it.decorations.contains(&kind));
        Ok(Reference {
            packing: fit.packing,
            is_row_major: fit.is_row_major,
            offsets,
            alignment: stated.map_or(fit.alignment, |it| it.alignment),
            is_read_only: !facts.is_empty()
                && facts
                    .iter()
                    .all(|it| it.decorations.contains(&Decoration::NonWritable)),
            is_coherent: has(Decoration::Coherent) || stated.is_some_and(|it| it.is_coherent),
            is_volatile: has(Decoration::Volatile) || stated.is_some_and(|it| it.is_volatile),
            fault: None,
        })
    }
}
