//! Naming and decorating.

use spirv::{Decoration, Op};

use crate::module::{Id, Inst, Module, Note, Role, encode_string};

impl Module {
    fn attached_where(&self, id: Id, keep: &dyn Fn(&Self, Inst) -> bool) -> Vec<Inst> {
        self.attached(id).filter(|&inst| keep(self, inst)).collect()
    }

    pub(crate) fn retain_attached(&mut self, id: Id, keep: impl Fn(&Self, Inst) -> bool) {
        let kept = self.attached_where(id, &keep);
        self.detach_all(id);
        for inst in kept {
            self.attach_to(id, inst);
        }
    }

    /// Gives `to` a copy of each name and decoration of `from` that `keep` accepts.
    pub(crate) fn copy_attached(&mut self, from: Id, to: Id, keep: impl Fn(&Self, Inst) -> bool) {
        for inst in self.attached_where(from, &keep) {
            let copy = self.duplicate(inst, Id::NONE);
            self.attach_to(to, copy);
        }
    }

    /// Copies the names and decorations of the struct `from` to `to`, where its members are at
    /// `positions`.
    pub(crate) fn copy_attached_to_members(&mut self, from: Id, to: Id, positions: &[u32]) {
        for inst in Vec::from_iter(self.attached(from)) {
            let copy = self.duplicate(inst, Id::NONE);
            self.map_member(copy, |at| positions.get(at as usize).copied().unwrap_or(at));
            self.attach_to(to, copy);
        }
        self.inherit(to, from);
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

    /// Decorates `id`, in place of any earlier decoration of that kind.
    pub(crate) fn set_decoration(&mut self, id: Id, kind: Decoration, parameters: &[u32]) {
        self.remove_decoration(id, kind);
        let inst = self.make(Op::Decorate, &[&[id.0, kind as u32], parameters].concat());
        self.attach(inst);
    }

    /// Sets or removes a decoration that has no parameters.
    pub(crate) fn set_flag(&mut self, id: Id, kind: Decoration, is_set: bool) {
        match is_set {
            true => self.set_decoration(id, kind, &[]),
            false => self.remove_decoration(id, kind),
        }
    }

    /// Removes a decoration of `id` itself.
    pub(crate) fn remove_decoration(&mut self, id: Id, kind: Decoration) {
        if self.is_decorated(id, kind) {
            self.retain_attached(id, |module, inst| !module.applies(inst, kind));
        }
    }

    /// Records that the new id `derived` stands for what the user declared as `original`.
    pub(crate) fn inherit(&mut self, derived: Id, original: Id) {
        let declared = *self.derived_from.get(&original).unwrap_or(&original);
        self.derived_from.insert(derived, declared);
        if let Some(note) = self.notes.get(&original) {
            let note = Note {
                role: Role::Declaration,
                directions: None,
                ..note.clone()
            };
            self.notes.insert(derived, note);
        }
    }
}
