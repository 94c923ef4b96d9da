//! Names and decorations, kept with the id that they describe.

use std::borrow::Cow;

use spirv::{Decoration, Op};

use super::read::grow;
use super::{Id, Inst, Module, encode_string};

/// One circular list for each id, so that appending needs only its last link.
#[derive(Clone)]
pub(super) struct Attached {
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

/// From the words of a name or decoration: the member that it is on, if any, the decoration and
/// its parameters. None for a name.
#[inline(always)]
pub(crate) fn decoration_of(op: Op, words: &[u32]) -> Option<(Option<u32>, u32, &[u32])> {
    match (op, words) {
        (Op::Name | Op::MemberName, _) => None,
        (Op::Decorate | Op::DecorateId | Op::DecorateString, [_, _, kind, rest @ ..]) => {
            Some((None, *kind, rest))
        }
        (_, [_, _, member, kind, rest @ ..]) => Some((Some(*member), *kind, rest)),
        _ => None,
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
        if !matches!(inst.op, Op::Name | Op::MemberName) {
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

    pub(crate) fn retain_attached(&mut self, id: Id, mut keep: impl FnMut(&Self, Inst) -> bool) {
        let kept: Vec<Inst> = self.attached(id).filter(|&inst| keep(self, inst)).collect();
        if let Some(last) = self.attached.last.get_mut(id.index()) {
            *last = 0;
        }
        for inst in kept {
            self.attach_to(id, inst);
        }
    }

    /// Like `attach`, for an instruction whose target word may be stale.
    fn attach_to(&mut self, id: Id, inst: Inst) {
        self.set_word(inst, 1, id.0);
        self.attach(inst);
    }

    /// Gives `to` a copy of each name and decoration of `from` that `keep` accepts.
    pub(crate) fn copy_attached(
        &mut self,
        from: Id,
        to: Id,
        mut keep: impl FnMut(&Self, Inst) -> bool,
    ) {
        let chosen: Vec<Inst> = self
            .attached(from)
            .filter(|&inst| keep(self, inst))
            .collect();
        for inst in chosen {
            let copy = self.duplicate(inst, Id::NONE);
            self.attach_to(to, copy);
        }
    }

    /// The `OpName` of `id`, unless it is empty.
    pub(crate) fn name(&self, id: Id) -> Option<Cow<'_, str>> {
        let inst = self.attached(id).find(|inst| matches!(inst.op, Op::Name))?;
        Some(self.string(inst, 2)).filter(|name| !name.is_empty())
    }

    pub(crate) fn member_name(&self, id: Id, member: u32) -> Option<Cow<'_, str>> {
        let inst = self
            .attached(id)
            .find(|&inst| inst.op == Op::MemberName && self.word(inst, 2) == member)?;
        Some(self.string(inst, 3)).filter(|name| !name.is_empty())
    }

    /// Names `id`, in place of any earlier name.
    pub(crate) fn rename(&mut self, id: Id, name: &str) {
        self.retain_attached(id, |_, inst| inst.op != Op::Name);
        let mut operands = vec![id.0];
        encode_string(name, &mut operands);
        // A name too long for one instruction is of use to nobody.
        if let Ok(inst) = self.try_make(Op::Name, &operands) {
            self.attach(inst);
        }
    }

    /// The parameters of a decoration of `id` itself.
    pub(crate) fn decoration(&self, id: Id, kind: Decoration) -> Option<&[u32]> {
        for inst in self.attached(id) {
            let own = matches!(inst.op, Op::Decorate | Op::DecorateId | Op::DecorateString);
            if own && self.word(inst, 2) == kind as u32 {
                return Some(&self.arena[inst.start as usize + 3..inst.end as usize]);
            }
        }
        None
    }

    /// The first parameter of a decoration of `id` itself.
    pub(crate) fn decoration_value(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decoration(id, kind)?.first().copied()
    }

    /// The parameters of a decoration of one member. It scans all of the struct's decorations.
    pub(crate) fn member_decoration(
        &self,
        id: Id,
        member: u32,
        kind: Decoration,
    ) -> Option<&[u32]> {
        self.attached(id)
            .find_map(|inst| match decoration_of(inst.op, self.words(inst))? {
                (Some(on), found, parameters) if on == member && found == kind as u32 => {
                    Some(parameters)
                }
                _ => None,
            })
    }

    /// Which decoration `inst` applies, to its target or to a member; none for a name.
    pub(crate) fn decoration_kind(&self, inst: Inst) -> Option<Decoration> {
        Decoration::from_u32(decoration_of(inst.op, self.words(inst))?.1)
    }

    /// Decorates `id`, in place of any earlier decoration of that kind.
    pub(crate) fn set_decoration(&mut self, id: Id, kind: Decoration, parameters: &[u32]) {
        self.remove_decoration(id, kind);
        let inst = self.make(Op::Decorate, &[&[id.0, kind as u32], parameters].concat());
        self.attach(inst);
    }

    /// Removes a decoration of `id` itself.
    pub(crate) fn remove_decoration(&mut self, id: Id, kind: Decoration) {
        if self.decoration(id, kind).is_some() {
            self.retain_attached(id, |module, inst| {
                !matches!(decoration_of(inst.op, module.words(inst)), Some((None, found, _)) if found == kind as u32)
            });
        }
    }

    /// The ids that the decorations of `id` take as parameters.
    pub(crate) fn decoration_ids(&self, id: Id, out: &mut Vec<Id>) {
        if self.attached.has_ids {
            out.extend(self.attached(id).flat_map(|inst| self.ids_from(inst, 2)));
        }
    }
}
