//! Names and decorations, kept with the id that they describe.

use std::borrow::Cow;

use spirv::{Decoration, Op};

use super::attached_lists::Attachments;
use super::{Field, Id, Inst, Module, View, decode_string};

/// A decoration, in any of its opcodes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Decorate<'a> {
    /// This is a raw word, so that decorations newer than the `spirv` crate pass through.
    pub kind: u32,
    pub member: Option<u32>,
    pub parameters: &'a [u32],
}

impl Decorate<'_> {
    #[inline(always)]
    pub fn is(self, kind: Decoration) -> bool {
        self.kind == kind as u32
    }

    pub fn known(self) -> Option<Decoration> {
        Decoration::from_u32(self.kind)
    }

    pub fn value(self) -> Option<u32> {
        self.parameters.first().copied()
    }
}

impl Module {
    /// The names and decorations of `id` and of its members, in the order they were added.
    #[inline(always)]
    pub(crate) fn attached(&self, id: Id) -> Attachments<'_> {
        self.attached.of(id)
    }

    pub(crate) fn attach(&mut self, inst: Inst) {
        if !inst.is_name() {
            self.attached.has_ids |= self.is_id.as_slice()[inst.end as usize - 1];
        }
        self.attached.push(Id(self.word(inst, 1)), inst);
    }

    /// Attaches a name or decoration to `id`, which replaces its former target.
    pub(crate) fn attach_to(&mut self, id: Id, inst: Inst) {
        self.set(inst, Field(1), id);
        self.attach(inst);
    }

    pub(crate) fn detach_all(&mut self, id: Id) {
        self.attached.clear(id);
    }

    /// Returns `None` if `inst` is a name.
    #[inline(always)]
    pub(crate) fn as_decoration(&self, inst: Inst) -> Option<Decorate<'_>> {
        let (member, kind, parameters) = match (inst.op, self.words(inst)) {
            (Op::Name | Op::MemberName, _) => return None,
            (Op::Decorate | Op::DecorateId | Op::DecorateString, [_, _, kind, rest @ ..]) => {
                (None, *kind, rest)
            }
            (_, [_, _, member, kind, rest @ ..]) => (Some(*member), *kind, rest),
            _ => return None,
        };
        Some(Decorate {
            kind,
            member,
            parameters,
        })
    }

    /// The decorations of `id` and of its members.
    pub(crate) fn decorations(&self, id: Id) -> impl Iterator<Item = Decorate<'_>> {
        self.attached(id)
            .filter_map(|inst| self.as_decoration(inst))
    }

    /// Whether `inst` applies a decoration of `kind` to its target itself.
    #[inline(always)]
    pub(crate) fn applies(&self, inst: Inst, kind: Decoration) -> bool {
        matches!(inst.op, Op::Decorate | Op::DecorateId | Op::DecorateString)
            && self.word(inst, 2) == kind as u32
    }

    /// The `OpName` of `id`, unless it is empty.
    pub(crate) fn name(&self, id: Id) -> Option<Cow<'_, str>> {
        let inst = self.attached(id).find(|inst| matches!(inst.op, Op::Name))?;
        Some(decode_string(&self.words(inst)[2..]).0).filter(|name| !name.is_empty())
    }

    /// Each member that has an `OpMemberName`, with the words of its name.
    pub(crate) fn member_names(&self, ty: Id) -> impl Iterator<Item = (u32, &[u32])> {
        self.attached(ty).filter_map(|inst| match self.view(inst) {
            View::MemberName { member, name } => Some((member, name)),
            _ => None,
        })
    }

    pub(crate) fn member_name(&self, ty: Id, member: u32) -> Option<Cow<'_, str>> {
        let (_, name) = self.member_names(ty).find(|&(on, _)| on == member)?;
        Some(decode_string(name).0).filter(|name| !name.is_empty())
    }

    /// The parameters of a decoration of `id` itself.
    pub(crate) fn decoration(&self, id: Id, kind: Decoration) -> Option<&[u32]> {
        for inst in self.attached(id) {
            if self.applies(inst, kind) {
                return Some(&self.arena[inst.start as usize + 3..inst.end as usize]);
            }
        }
        None
    }

    pub(crate) fn is_decorated(&self, id: Id, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    pub(crate) fn decoration_value(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decoration(id, kind)?.first().copied()
    }

    /// A decoration of one member. It scans all of the struct's decorations.
    pub(crate) fn member_decoration(
        &self,
        ty: Id,
        member: u32,
        kind: Decoration,
    ) -> Option<Decorate<'_>> {
        self.decorations(ty)
            .find(|it| it.member == Some(member) && it.is(kind))
    }

    /// Which decoration `inst` applies, to its target or to a member; none for a name.
    pub(crate) fn decoration_kind(&self, inst: Inst) -> Option<Decoration> {
        self.as_decoration(inst)?.known()
    }

    /// The ids that the decorations of `id` take as parameters.
    pub(crate) fn decoration_ids(&self, id: Id, out: &mut Vec<Id>) {
        if self.attached.has_ids {
            out.extend(self.attached(id).flat_map(|inst| self.ids_from(inst, 2)));
        }
    }
}
