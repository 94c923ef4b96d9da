//! Names and decorations, kept with the id that they describe.

use std::borrow::Cow;

use spirv::{Decoration, Op};

use super::read::grow;
use super::{Field, Id, Inst, Module, View, decode_string};

/// One circular list for each id, so that appending needs only its last link.
#[derive(Clone)]
pub(crate) struct Attached {
    /// By id: its last link, or 0.
    last: Vec<u32>,
    links: Vec<Link>,
    /// Whether any decoration has an id for a parameter.
    pub has_ids: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Link {
    inst: Inst,
    next: u32,
}

impl Attached {
    pub fn new() -> Self {
        Self {
            last: vec![0],
            links: vec![Link {
                inst: Inst::NONE,
                next: 0,
            }],
            has_ids: false,
        }
    }

    /// By id: 0 if nothing is attached.
    pub fn table(&self) -> &[u32] {
        &self.last
    }

    pub fn reserve(&mut self, ids: usize) {
        self.last.reserve(ids);
        self.links.reserve(ids / 2);
    }

    pub fn grow(&mut self, ids: usize) {
        grow(&mut self.last, ids, &[0; 256]);
    }
}

pub(crate) struct Attachments<'a> {
    links: &'a [Link],
    at: u32,
    last: u32,
}

impl Iterator for Attachments<'_> {
    type Item = Inst;

    #[inline(always)]
    fn next(&mut self) -> Option<Inst> {
        if self.at == 0 {
            return None;
        }
        let next = self.links[self.at as usize].next;
        self.at = if next == self.last { 0 } else { next };
        Some(self.links[next as usize].inst)
    }
}

/// A decoration, in any of its opcodes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Decorate<'a> {
    /// A word, since newer decorations than the `spirv` crate knows pass through.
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
        let table = self.attached.last.as_slice();
        let last = if id.index() < table.len() {
            table[id.index()]
        } else {
            0
        };
        Attachments {
            links: self.attached.links.as_slice(),
            at: last,
            last,
        }
    }

    /// Hangs a name or decoration on its target.
    pub(crate) fn attach(&mut self, inst: Inst) {
        let target = self.word(inst, 1) as usize;
        if !inst.is_name() {
            self.attached.has_ids |= self.is_id.as_slice()[inst.end as usize - 1];
        }
        let Attached { last, links, .. } = &mut self.attached;
        let own = links.len() as u32;
        let last = &mut last.as_mut_slice()[target];
        let mut next = own;
        if *last != 0 {
            let tail = &mut links.as_mut_slice()[*last as usize];
            (next, tail.next) = (tail.next, own);
        }
        *last = own;
        links.push(Link { inst, next });
    }

    /// Hangs a name or decoration on `id`, whatever its target was.
    pub(crate) fn attach_to(&mut self, id: Id, inst: Inst) {
        self.set(inst, Field(1), id);
        self.attach(inst);
    }

    /// Removes all names and decorations of `id`.
    pub(crate) fn detach_all(&mut self, id: Id) {
        if let Some(last) = self.attached.last.get_mut(id.index()) {
            *last = 0;
        }
    }

    /// `None` for a name.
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

    /// The first parameter of a decoration of `id` itself.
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
